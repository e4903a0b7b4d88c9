"""Goes through a file's comments, and asks of each whether its code contradicts it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bash2com.errors import LimitError
from bash2com.hosts.files import File
from bash2com.hosts.shells import Passage
from bash2com.ide.sites import comment_above
from bash2com.ide.stale import interfaces, names, numbers, opposites
from bash2com.ide.stale.claims import Claim, Contradiction, claims_of
from bash2com.ide.stale.evidence import Evidence, Surroundings
from bash2com.shell.trivia import Span

_CHECKS = (
    opposites.false_dry_run,
    opposites.wrong_direction,
    numbers.wrong_numbers,
    names.wrong_names,
    opposites.wrong_senses,
    opposites.wrong_condition,
)
# A longer comment is an essay or a file's preamble.
_MOST_LINES = 4
_LONGEST_HEADER = 3000
_LONGEST_CLAIM = 600
_SECTION = re.compile(r"(?m)^[ \t]*(?:[A-Z][A-Za-z ]{2,20}:|\$\d|@\w+)")
_RULE = re.compile(r"(?m)^[ \t]*[-=*#~_+]{3,}[ \t]*$")


@dataclass(frozen=True, slots=True)
class Stale:
    span: Span  # Of the whole comment, from its first `#`.
    contradiction: Contradiction
    evidence: Evidence


def stale_comments(file: File) -> Iterator[Stale]:
    """At most one for each comment, in order."""
    return filter(None, verdicts(file))


def verdicts(file: File) -> Iterator[Stale | None]:
    """One for each statement, so that a caller can pause between any two."""
    for shell in file.shells():
        surroundings = Surroundings(shell)
        for passage in shell.passages_between(0, len(file.text)):
            yield judged(passage, surroundings)


def stale_at(file: File, offset: int) -> Stale | None:
    """The comment that holds an offset, if it is stale."""
    below = file.passages_between(offset, offset + _LONGEST_HEADER)
    passage = next((each for each in below if each.start > offset), None)
    stale = passage and judged(passage, Surroundings(passage.shell))
    return stale if stale and stale.span[0] <= offset else None


def judged(passage: Passage, surroundings: Surroundings) -> Stale | None:
    is_code = not passage.problem and passage.statement.start < passage.shell.script.certain_end
    if not is_code or not (lines := comment_above(passage)):
        return None
    start, end = lines[0][0], lines[-1][1]
    if end - start > _LONGEST_HEADER:
        return None
    evidence = Evidence(passage, surroundings)
    try:
        found = contradiction_in(blanked(passage.shell.file_text[start:end]), start, evidence)
    except LimitError:
        return None
    return Stale((start, end), found[0], evidence) if found else None


def contradiction_in(
    text: str, start: int, evidence: Evidence
) -> tuple[Contradiction, Claim | None] | None:
    """The first, with its sentence. An entry of a function's header has none."""
    for contradiction in interfaces.wrong_interface(text, start, evidence):
        return contradiction, None
    if evidence.function and (section := _SECTION.search(text)):
        text = text[: section.start()]
    if evidence.function:
        text = _RULE.sub(lambda rule: " " * len(rule[0]), text)
    if (
        evidence.is_cut
        or text.strip().count("\n") >= _MOST_LINES
        or len(text.strip()) > _LONGEST_CLAIM
    ):
        return None
    for claim in claims_of(text, start):
        for check in _CHECKS:
            for contradiction in check(claim, evidence):
                return contradiction, claim
    return None


def blanked(comment: str) -> str:
    """With blanks for its marks and margins, so that every word keeps its offset."""
    return re.sub(r"(?m)^[ \t>]*#|\r$", lambda mark: " " * len(mark[0]), comment)
