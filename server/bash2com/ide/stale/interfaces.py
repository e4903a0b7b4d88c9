"""A function's header against the arguments and globals that the function uses."""

import re
from collections.abc import Iterator
from itertools import pairwise

from bash2com.flow.functions import interface
from bash2com.ide.stale.claims import Contradiction, words_of
from bash2com.ide.stale.evidence import Evidence
from bash2com.shell.trivia import Span
from bash2com.text.prose import code_span

_LABEL = re.compile(r"(?m)^[ \t]*([A-Z][A-Za-z ]{2,20}):")
_ARGUMENT = re.compile(r"(?<![\w$])\$\{?([1-9])\}?`?(?![\w$.])([^\n$]*)")
_STARTS_ENTRY = re.compile(r"\s*(?:[-*@]\w* +|(?i:arg\w*|param\w*|takes|inputs?): *)?`?")
_GLOBAL = re.compile(r"(?m)(?:^|,)[ \t]*(?:[-*] +)?`?\$?([A-Z_][A-Z0-9_]{2,}|\w+_\w+)\b(?![*<])")
_ANY_NUMBER = re.compile(r"\$\{?[@*#]|\$\{!|\b(?:shift|getopts|eval)\b|\bfor \w+\s*(?:;|do\b)")
_POSITIONAL = re.compile(r"\$\{?#?([1-9])")
_KEPT = re.compile(r"(\w+)=\"?\$\{?([1-9])\b")
_ARGUMENT_LABELS = ("arguments", "args", "parameters", "params")
_GLOBAL_LABELS = ("globals", "global variables")
_USUAL_WORDS = 3


def wrong_interface(text: str, start: int, evidence: Evidence) -> Iterator[Contradiction]:
    """`text` is the comment with its marks blanked out. A mend is an entry that is missing."""
    if evidence.function is None:
        return
    labels = [*_LABEL.finditer(text), None]
    sections = {
        label[1].lower(): (label.end(), following.start() if following else len(text))
        for label, following in pairwise(labels)
        if label
    }
    for (low, high), reason, mend in (
        *_arguments(text, sections, evidence),
        *_globals(text, sections, evidence),
    ):
        yield Contradiction((start + low, start + high), f"The header {reason}.", mend)


def _listed(text: str, sections: dict[str, Span]) -> Iterator[re.Match[str]]:
    """The arguments that begin a line, or that go on with a list that does."""
    last_line = None
    for found in _ARGUMENT.finditer(text):
        line = text.rfind("\n", 0, found.start()) + 1
        label = next((name for name, (a, b) in sections.items() if a <= found.start() < b), "")
        goes_on = line == last_line and text[: found.start()].rstrip(" `").endswith((",", ";"))
        is_entry = goes_on or _STARTS_ENTRY.fullmatch(text, line, found.start())
        if is_entry and not label.startswith(("example", "usage", "return", "output")):
            last_line = line
            yield found


def _arguments(text: str, sections: dict[str, Span], evidence: Evidence) -> Iterator[Contradiction]:
    body = evidence.paragraph
    listed = list(_listed(text, sections))
    described = {found[1]: set(words_of(found[2])) for found in listed}
    kept = {position: set(words_of(name)) for name, position in _KEPT.findall(body)}
    for found in [] if evidence.is_cut or _ANY_NUMBER.search(body) else listed:
        position, span = found[1], (found.start(), found.end(1))
        said = set(words_of(found[2])[:_USUAL_WORDS])
        if position not in _POSITIONAL.findall(body) and not said & {"unused", "ignored"}:
            yield Contradiction(span, f"lists `${position}`, but the function does not use it")
        elif position in kept and not kept[position] & described[position]:
            for other, name in kept.items():
                if name and name <= said and not name & described.get(other, set()):
                    taken = f"has as `${position}` what the function takes as `${other}`"
                    yield Contradiction(span, taken)
    for label in sections.keys() & _ARGUMENT_LABELS:
        low, high = sections[label]
        content = text[low:high].strip(" \n#")
        known = set(map(int, _POSITIONAL.findall(content)))
        is_list = known or content.lower().rstrip(".") == "none"
        if is_list and not re.search(r"\.\.|…|\$[@*]", content) and evidence.definition:
            used = {a.position for a in interface.arguments(evidence.definition) if not a.onwards}
            for position in sorted(used - known - set(range(10, 100)))[:1]:
                lacks = f"lacks `${position}`, which the function uses"
                yield Contradiction((low - len(label) - 1, low - 1), lacks, f"${position}")


def _globals(text: str, sections: dict[str, Span], evidence: Evidence) -> Iterator[Contradiction]:
    for label in sections.keys() & _GLOBAL_LABELS:
        low, high = sections[label]
        for found in _GLOBAL.finditer(text[low:high]):
            name = found[1]
            is_used = name == "NONE" or re.search(rf"\b{name}\b", evidence.support)
            if not is_used and not _may_hide_globals(evidence):
                reason = f"lists {code_span(name)}, but the function does not use it"
                yield Contradiction((low + found.start(1), low + found.end(1)), reason)


def _may_hide_globals(evidence: Evidence) -> bool:
    """Whether a function of another file, or a computed name, may be what uses a global."""
    own = evidence.surroundings.script.function_names
    return (
        evidence.is_cut
        or re.search(r"\$\{!|\beval\b", evidence.paragraph) is not None
        or any(
            facts.call is None and words[0].text not in own and re.search(r"[_:$]", words[0].text)
            for words, facts in evidence.facts
        )
    )
