"""What in a statement would stop a reader who knows some Bash, told from its tree alone."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from bash2com.glossary import entries
from bash2com.semantics import idioms
from bash2com.semantics.shapes import Normaliser
from bash2com.shell import tree
from bash2com.shell.walk import SUBSTITUTIONS, Source, expansions
from bash2com.shell.words import PARAMETER

HARD = 3
_MOST_COMMANDS = 5
_WRAPPERS = ("sudo", "command", "builtin", "exec", "env", "xargs")
_REGEX = re.compile(r"\\[\w(<{]|\[[^\]]+\]|\.[*+]|\(.*\|.*\)|\^.*\$")
_TEXT = r"\^?(?:[\w :,=#-]|\$\{\w+\}|\$)*"
_PLAIN_PROGRAM = re.compile(
    rf"\{{ ?print \$\w+;? ?\}}|[.\w\[\]]+|s(.){_TEXT}\1{_TEXT}\1g?|/{_TEXT}/ ?d"
)
# A sentence must allow that the value has several lines, and is then harder to read than the code.
_FILTERS_A_VALUE = re.compile(r"\b(?:echo|printf) [^|]*\|(?!\|)|<<<")
# Everyone knows their options, or they say what they do.
_FAMILIAR = frozenset(
    [":", "[", "apk", "apt", "apt-get", "cat", "cd", "cp", "curl", "declare", "dnf", "docker",
     "echo", "exit", "export", "grep", "head", "kubectl", "ln", "local", "ls", "make", "mkdir",
     "mv", "printf", "read", "return", "rm", "tar", "test", "unset", "wc", "wget", "yum"]
)  # fmt: skip
# By program: how hard it is, if its arguments match.
_OBSCURE = {
    "shopt": (HARD, r"^-s \w+$"),
    "set": (HARD, r"^[-+]f$|^-a$|noclobber"),
    "trap": (2, r"ERR|RETURN|DEBUG|^- |^''|^\"\"| [0-9]+$"),
    "umask": (HARD, r"^\d"),
    "tr": (2, r"-\w*[cs]|\\\d"),
    "cut": (1, r""),
    "sort": (2, r"-\w*[ktV]"),
    "tail": (2, r"\+\d"),
    "head": (2, r"-n ?-\d"),
    "find": (2, r"-(?:[acm](?:time|min)|perm|prune|newer|size|regex)"),
    "stat": (HARD, r"%"),
    "kill": (HARD, r"^-0"),
    "read": (2, r"-\w*[adnstu]\b"),
    "declare": (HARD, r"^-\w*[nF]"),
    "tput": (HARD, r"^(?!cols|lines|bold)"),
    "stty": (HARD, r""),
    "git": (2, r"^(?:rev-|symbolic-ref|for-each-ref|diff-|ls-|show-ref|cat-file|update-)|%\w"),
}
_PLAIN_IDIOMS = re.compile(
    r"\$[#?]|\b(?:command -v|which|type|hash)\b"
    r"|^(?:eval|printf|while|IFS|\w+=\"?\$IFS)|(?:[=!]=|=~) "
    r"|dirname|basename|FOLDER_|UID\b|id -u|uuid|cpu|_VALUE_ \| _[LU]"
)


# Whatever is hard has one of these, and they are far cheaper to look for.
_SIGNS = re.compile(
    r"\$\{[!\w@*\[\]]+[#%/^,:@]|\$\{!|=~|[3-9}][<>]|\b(?:exec|sed|g?awk|jq|yq|e?grep|"
    + "|".join(_OBSCURE)
    + r")\b|\s-[a-zA-Z0]{1,4}\s.*\||[$<]\(|`|\$0|BASH_SOURCE|UID\b|-t [012]"
)


class Difficulty(NamedTuple):
    kind: str  # Two of one kind are the same trick.
    weight: int
    cryptic: str = ""  # Words that quote this have not explained it.


def may_be_hard(code: str) -> bool:
    return _SIGNS.search(code) is not None


def is_known(command: tree.Simple, is_function: Callable[[str], bool]) -> bool:
    name = command.words[0].text if command.words else ":"
    return not is_function(name) and (name in entries.names() or name in (":", ".", "["))


def difficulties(
    source: Source, body: tree.Body, is_function: Callable[[str], bool]
) -> list[Difficulty]:
    """None are given for code that is too long, or not known enough, to be said in a sentence."""
    commands = list(source.walk(body))
    if len(commands) > _MOST_COMMANDS:
        return []
    found: list[Difficulty] = []
    bodies = [body]
    filters_a_value = body and _FILTERS_A_VALUE.search(source.text, body[0].start, body[-1].end)
    for command in commands:
        words = [word.text for word in getattr(command, "words", ())]
        if isinstance(command, tree.Simple) and words:
            if not is_known(command, is_function):
                return []
            found += () if filters_a_value and words[0] != "read" else _of_program(words)
        elif isinstance(command, tree.Conditional) and "=~" in words[:-1]:
            found += _of_regex(words[words.index("=~") + 1])
        for segment in expansions(command):
            if segment.source.start >= command.end:
                continue  # It is in a heredoc.
            if segment.kind == "parameter":
                found += _of_parameter(segment)
            elif segment.kind in SUBSTITUTIONS:
                bodies.append(source.inside(segment) or ())
        for redirect in getattr(command, "redirects", ()):
            if words == ["exec"] or redirect.descriptor not in ("", "0", "1", "2"):
                spelled = source.text[redirect.start : redirect.end]
                found.append(Difficulty("descriptors", HARD, spelled))
    for each in filter(None, bodies):
        found += idiom_of(source, each, is_function)
    return found


def idiom_of(
    source: Source, body: tree.Body, is_function: Callable[[str], bool]
) -> Iterator[Difficulty]:
    code = source.text[body[0].start : body[-1].end]
    tried = idioms.candidates(code, idioms.opening(body))
    if tried := [each for each in tried if not _PLAIN_IDIOMS.search(each.code)]:
        normaliser = Normaliser(is_function)
        match = idioms.find(
            tried,
            lambda idiom: (
                normaliser.status(body[0])
                if idiom.tests and len(body) == 1
                else normaliser.body(body)
            ),
        )
        if match:
            yield Difficulty(f"idiom {match.idiom.name}", HARD)


def _of_program(words: Sequence[str]) -> Iterator[Difficulty]:
    while len(words) > 1 and words[0] in _WRAPPERS and not words[1].startswith("-"):
        words = words[1:]
    name, *arguments = words
    operands = [word.strip("'\"") for word in arguments if not word.startswith("-")]
    if name in ("sed", "awk", "gawk", "jq", "yq"):
        program = max(operands, key=lambda word: len(re.findall(r"[^\w$/.]", word)), default="")
        if program and not _PLAIN_PROGRAM.fullmatch(program):
            yield Difficulty(f"{name} {_shape(program)}", HARD, program)
    elif name in ("grep", "egrep") and operands:
        yield from _of_regex(operands[0])
    elif name in _OBSCURE:
        weight, pattern = _OBSCURE[name]
        if found := re.search(pattern, " ".join(arguments)):
            yield Difficulty(f"{name} {found[0]}", weight)
    letters = "".join(word[1:] for word in arguments if re.fullmatch(r"-[a-zA-Z0]{1,4}", word))
    if letters and name not in _FAMILIAR and name not in ("sed", "awk", "jq", "set", "find"):
        yield Difficulty(f"{name} -{letters}", min(len(letters), 2))


def _of_regex(written: str) -> Iterator[Difficulty]:
    if _REGEX.search(written):
        yield Difficulty(f"regex {_shape(written)}", HARD, written)


def _of_parameter(segment: tree.Segment) -> Iterator[Difficulty]:
    found = PARAMETER.fullmatch(segment.inner)
    if not found:
        return
    operator, rest = found["operator"], found["rest"]
    if found["prefix"] == "!" or operator == "@":
        weight = HARD
    elif operator == ":":
        weight = HARD if re.search(r"[-@*]", segment.inner) else 1
    elif operator[:1] in ("#", "%"):
        weight = HARD if re.search(r"[*?\[]", rest) else 1
    elif operator[:1] == "/":
        weight = HARD if "[" in rest else 1
    else:
        return
    yield Difficulty(f"${found['prefix'] or ''}{operator}{_shape(rest)}", weight, segment.inner)


def _shape(code: str) -> str:
    return re.sub(r"\$\{?\w+\}?|[\w\s\"']+", "", code)
