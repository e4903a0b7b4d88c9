"""Paths, names and quoted code that the code no longer has, while it has another in their place."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from bash2com.ide.stale.claims import CODE_SPAN, Claim, Contradiction, words_of
from bash2com.ide.stale.evidence import Evidence
from bash2com.shell.trivia import Span
from bash2com.text.prose import code_span

_EXTENSIONS = (
    "sh|bash|conf|cfg|ini|json|ya?ml|toml|xml|txt|log|csv|md|html|py|rb|pl|js|sql|db|pem|crt|key"
    "|env|list|lock|pid|bak|tmp|old|gz|tgz|bz2|xz|zst|zip|tar|deb|rpm|jar|png|jpe?g|service|sock"
)
_PIECE = r"(?:[\w.*+@-]|\$\{\w+\}|\$\w)"
_PATH = re.compile(
    rf"(?<![\w.*/$}}:<>~-])(?:(?:~|\.\.?|\$\{{?\w+\}}?)?(?:/{_PIECE}+)+/?"
    rf"|(?:{_PIECE}+/)*{_PIECE}*\.(?:{_EXTENSIONS})\b|\.[a-z][a-z_]{{2,}}\b)"
)
_VARIABLE = re.compile(r"\$\{?(?P<name>[A-Za-z_]\w*)\}?")
_IDENTIFIER = re.compile(
    r"(?<![\w$/.{-])(?<!::)_*[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+(?![\w*/-]|\.\w)"
)
_OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]+")
_USED = re.compile(r"\$\{?[#!]?([A-Za-z_]\w*)|(?<![\w-])([A-Za-z_]\w*)\+?=|(?<![\w/.-])(\w+_\w+)")
_WORD = re.compile(r"\w*_\w*")
_TOKEN = re.compile(r"\w+")
_NEVER_MEANT = re.compile(r"/dev/|^/\w?$")
_PLACEHOLDER = re.compile(r"(?i:^var(?:name)?$|\b(?:foo|bar|xx+)\b)|X\.Y|<\w+>|_$")
_MOST_RIVALS = 40
_ALIKE = 0.5


class _Name(NamedTuple):
    kind: str
    text: str
    span: Span
    is_marked: bool  # As code, by backticks or a dollar sign.


def wrong_names(claim: Claim, evidence: Evidence) -> Iterator[Contradiction]:
    named = [name for name in _named(claim) if not _PLACEHOLDER.search(name.text)]
    for name in named:
        if _is_in(name, evidence.close_support(claim)) or _is_elsewhere(name, evidence):
            continue
        rivals = [
            rival
            for rival in dict.fromkeys(_of_its_kind(name, evidence))
            if not _is_in(name._replace(text=rival, is_marked=True), claim.text)
        ][:_MOST_RIVALS]
        alike = [rival for rival in rivals if _are_alike(name, rival)]
        near = [] if evidence.function else [r for r in rivals if r in _plain(evidence.first)]
        if not _is_replaced(name, claim, evidence, alike, near):
            continue
        if not alike and _may_be_in(name, evidence.close_support(claim)):
            continue
        if _is_in(name, evidence.implied):
            continue
        match alike or near:
            case [rival] if name.kind != "code":
                said = claim.text[slice(*name.span)]
                is_sure = rival in near and alike and name.text in said and "$" not in rival
                mend = said.replace(name.text, rival) if is_sure else None
                yield claim.against(name.span, f"has {code_span(rival)}", mend)
            case _:
                yield claim.against(name.span, "does not have it")


def _is_replaced(
    name: _Name, claim: Claim, evidence: Evidence, alike: list[str], near: list[str]
) -> bool:
    """`alike` are the paragraph's names that resemble it, and `near` the first statement's."""
    quoted = [each for each in _named(claim) if each.is_marked]
    shared = [each for each in quoted if _is_in(each, evidence.first)]
    retells = claim.is_instruction and bool(shared) and not evidence.function
    if name.kind == "code":
        return retells and len(shared) + 2 >= len(quoted) and len(name.text) > 3
    if name.kind == "name" and any(name.text.strip("_").lower() in each.lower() for each in near):
        return False  # Comments shorten names.
    before = claim.prose[: name.span[0]]
    is_aside = before.count("(") > before.count(")") or before.endswith(" via ")
    if is_aside or (claim.is_negated and not name.is_marked):
        return False
    is_gone = not _is_in(name, evidence.surroundings.code)
    if any(rival in near for rival in alike) or (alike and is_gone and claim.is_instruction):
        # It may say what a new variable is made from, or for.
        is_source = not is_gone and evidence.first.startswith(tuple(f"{each}=" for each in alike))
        return not is_source or claim.is_instruction
    if name.kind == "option" or not near or not claim.is_instruction:
        return False
    if name.kind == "path":
        is_whole = name.text.startswith(("/", "~", "$")) or "/" not in name.text
        return is_whole and (retells or len(near) == 1) and not _is_in(name, evidence.support)
    return name.is_marked or (len(near) == 1 and not _is_in(name, evidence.support))


def _is_elsewhere(name: _Name, evidence: Evidence) -> bool:
    """Whether it names what comments cite from afar: a function, or a variable of the shell's."""
    functions = evidence.surroundings.script.function_names
    if name.text in functions:
        return not any(words[0].text in functions for words, _ in evidence.facts[:1])
    return name.text in ("PWD", "HOME", "PATH", "PPID")


def _named(claim: Claim) -> Iterator[_Name]:
    for span in CODE_SPAN.finditer(claim.text):
        text = span[2].strip()
        if variable := _VARIABLE.fullmatch(text):
            yield _Name("name", variable["name"], span.span(), True)
        elif _TOKEN.search(text) and "…" not in text:
            kinds = {"path": _PATH, "option": _OPTION, "name": _WORD}
            kind = next((kind for kind in kinds if kinds[kind].fullmatch(text)), "code")
            yield _Name(kind, text, span.span(), True)
            yield from (
                _Name("name", f["name"], span.span(), True) for f in _VARIABLE.finditer(text)
            )
    rest = CODE_SPAN.sub(lambda span: " " * len(span[0]), claim.text)
    for found in _PATH.finditer(rest):
        text = found[0].rstrip(".")
        if not _NEVER_MEANT.match(text) and text.lower() != "node.js":
            yield _Name("path", text, (found.start(), found.start() + len(text)), False)
    rest = _PATH.sub(lambda path: " " * len(path[0]), rest)
    yield from (_Name("name", f["name"], f.span(), True) for f in _VARIABLE.finditer(rest))
    yield from (_Name("name", f[0], f.span(), False) for f in _IDENTIFIER.finditer(rest))
    yield from (_Name("option", f[0], f.span(), False) for f in _OPTION.finditer(rest))


def _plain(code: str) -> str:
    """With one spelling for each variable and for the home directory, and no quotes."""
    code = re.sub(r"\$\{(\w+)\}", r"$\1", re.sub(r"""["'\\]""", "", code))
    return code.replace("$HOME/", "~/")


def _is_in(name: _Name, code: str) -> bool:
    text = _plain(name.text).lower().rstrip("/").removeprefix("./")
    if name.kind in ("name", "code") and name.is_marked and text.isidentifier():
        is_exact = name.kind == "name"
        tokens = _TOKEN.findall(f"{code} {_plain(code)}")
        return name.text in tokens if is_exact else text in map(str.lower, tokens)
    # A comment may break its lines anywhere.
    return "".join(text.strip("_").split()) in "".join(_plain(code).lower().split())


def _may_be_in(name: _Name, code: str) -> bool:
    """Whether the code may put it together from pieces."""
    if name.kind == "name":
        return False
    tokens = _TOKEN.findall(name.text.lower())
    if name.kind == "path":
        last = re.escape(_plain(name.text).rstrip("/").rpartition("/")[2])
        if re.search(rf"[$)][\w.]*(?:/[\w.-]+)*/{last}", _plain(code)):
            return True
    code = code.lower()
    return all(re.search(rf"(?:(?<!\w)|(?<=[-\\]\w)){token}(?!\w)", code) for token in tokens)


def _of_its_kind(name: _Name, evidence: Evidence) -> Iterator[str]:
    code = evidence.paragraph
    if name.kind == "path":
        for found in _PATH.finditer(re.sub("[<>]", " ", _plain(code))):
            is_whole = found[0].startswith(("/", "~")) or "$" in name.text
            # A leading dot alone may be jq's.
            ending = r"\.\w+$" if name.text.startswith(".") else r".\.\w+$"
            is_file = re.search(ending, found[0]) and re.search(ending, name.text)
            if (is_whole and "/" in name.text) or is_file:
                yield from [] if _NEVER_MEANT.match(found[0]) else [found[0]]
    elif name.kind == "option":
        yield from _OPTION.findall(code)
    elif name.kind == "name":
        for used in map("".join, _USED.findall(code)):
            if name.is_marked or used.isupper() == name.text.isupper():
                yield used
    else:
        yield from _TOKEN.findall(evidence.first)


def _are_alike(name: _Name, rival: str) -> bool:
    if name.kind == "code":
        return False
    if name.kind != "path":
        ours, theirs = words_of(name.text), words_of(rival)
        # Prose has underscores too, so there more must be the same.
        is_code = name.is_marked or name.text.isupper() or ours[:1] == theirs[:1]
        return is_code and SequenceMatcher(None, ours, theirs).ratio() >= _ALIKE
    ours, theirs = (text.rstrip("/").split("/") for text in (_plain(name.text), rival))
    if len(ours) == 1:
        (stem, _, kind), (other, _, its_kind) = (p[-1].rpartition(".") for p in (ours, theirs))
        return "$" not in theirs[-1] and bool(stem) and (stem == other or kind == its_kind)
    differences = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    is_literal = not any(re.search(r"[$*{]", each) for _, each in differences)
    return len(theirs) >= len(ours) > 1 + (not ours[0]) and len(differences) == 1 and is_literal
