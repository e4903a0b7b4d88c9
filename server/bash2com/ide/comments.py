"""Where a comment may go, and its exact lines. Adding one never changes what a script does."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bash2com.shell.lexer import is_continued
from bash2com.shell.script import Script, Statement
from bash2com.shell.tree import Arm, Branch, Function
from bash2com.shell.trivia import (
    SHELLCHECK,
    Span,
    comments_above,
    is_directive,
    line_begun_by,
    line_ending,
)
from bash2com.text.prose import Text, printable

_RULE_WIDTH = 39
_MIN_TEXT_WIDTH = 20  # However deep the indentation.

# A word, in which a code span counts as one letter.
_UNBREAKABLE = re.compile(r"(?:(`+)(?!`).*?(?<!`)\1(?!`)|`+|[^ `]+)+")
# The character that would make a line a modeline or a coding cookie, or join it to the next.
_ACTIVE = re.compile(
    r"(?:^| )(?:[vV]im(?:[<=>]?\d+)?|vi|ex|kate):|Local Variables:|coding[:=]|-\*(?=-)|\\$"
)
_TOOL_PREFIX = re.compile(r"^(?:shellcheck|SBATCH|PBS|BSUB|chkconfig:|!)", re.IGNORECASE)

_HAZARDS = {
    "reads": "may read the script's own text",
    "counts": "counts lines from `$LINENO`",
    "data": "starts data that is kept in the script",
}
_reasons: WeakKeyDictionary[Script, str | None] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Site:
    offset: int  # The start of a line.
    indentation: str
    line_ending: str
    # For a function's header: the headings and lines that follow the sentence.
    sections: Callable[[], list[tuple[str, list[str]]]] | None = field(default=None, kw_only=True)
    inert: tuple[str, str] | None = (
        None  # What the file must not hold there, and what may stand for it.
    )


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def applied(text: str, edits: Sequence[Edit]) -> str:
    """The edits are in order, and do not overlap."""
    pieces, copied = [], 0
    for start, end, new_text in edits:
        pieces += [text[copied:start], new_text]
        copied = end
    return "".join([*pieces, text[copied:]])


def left_alone(script: Script) -> str | None:
    """Why no line may be added anywhere in the script, if that is so."""
    if script not in _reasons:
        from bash2com.flow.self_reading import self_reading  # No hover needs it.

        reason = None
        if found := self_reading(script):
            cause = f"line {script.line_of(found.offset) + 1} {_HAZARDS[found.kind]}"
            reason = f"It was left alone: {cause}, so new lines could change what it does."
        _reasons[script] = reason
    return _reasons[script]


def left_alone_below(script: Script) -> str | None:
    """Why the script's last statements get no comments, if that is so."""
    rest = script.statements_between(script.certain_end, len(script.text))
    first = next((each for each in rest if each.start >= script.certain_end), None)
    if first is None or first.problem:
        return None
    cause = (
        "the script ends before it, so it may be data"
        if script.certain_end == script.run_end
        else "it may be quoted text"
    )
    return f"All from line {first.line} on was left alone: {cause}."


def comment_site(script: Script, statement: Statement, careful: bool = True) -> Site | None:
    """Where a comment for the statement goes; None if it has one, or no place is safe.

    Without `careful` the rest of the script is not read, so the answer is not fit for an edit.
    """
    node = statement.node
    if not node or statement.start >= script.certain_end or (careful and left_alone(script)):
        return None
    begins_list = statement.start - statement.offset == node.start
    if not begins_list and not isinstance(statement.header, Branch | Arm):
        return None
    outline, offset = script.outline_at(statement.start)
    text, comments = outline.source, outline.comments
    start, end = statement.start - offset, statement.end - offset
    line = line_begun_by(text, start)
    if line is None:
        return None
    line_end = outline.line_end(end)
    beside = comments[bisect_left(comments, (start,)) : bisect_left(comments, (line_end,))]
    top = _top_directive(text, comments, start, offset == 0)
    above = comments_above(text, comments, start) + comments_above(text, comments, top)
    if any(not is_directive(text[slice(*span)]) for span in beside + above):
        return None
    # Shebangs and modelines work only on a file's first lines, so none may be pushed down.
    passed = comments[bisect_left(comments, (top,)) : bisect_left(comments, (start,))]
    if any(is_directive(text[a:b]) and not SHELLCHECK.match(text, a) for a, b in passed):
        return None
    site = line_begun_by(text, top)
    assert site is not None
    if site and is_continued(text, site) and not _ends_comment(comments, site - 1):
        return None
    header = statement.header
    spans_lines = isinstance(header, Function) and text.find("\n", header.start, header.end) >= 0
    return Site(
        site + offset,
        text[line:start],
        line_ending(script.text, site + offset),
        sections=partial(_sections, script, statement) if spans_lines else None,
    )


def _sections(script: Script, statement: Statement) -> list[tuple[str, list[str]]]:
    from bash2com.ide.headers import sections  # No light bulb needs it.

    return sections(script, statement)


def _top_directive(text: str, comments: list[Span], start: int, at_file_start: bool) -> int:
    """The first ShellCheck directive that applies to the statement at `start`, or else `start`."""
    above = comments_above(text, comments, start, across_blank_lines=True)
    if above and at_file_start and above[0] == comments[0]:
        is_first_command = not text[: above[0][0]].strip("\ufeff \t\r\n")
        if is_first_command:  # Directives set apart above it are about the whole file.
            above = comments_above(text, comments, start)
    return next((begin for begin, _ in above if SHELLCHECK.match(text, begin)), start)


def _ends_comment(comments: list[Span], offset: int) -> bool:
    index = bisect_left(comments, (offset,))
    return index > 0 and comments[index - 1][1] == offset


def insertion(site: Site, summary: Text, width: int) -> Edit:
    return Edit(site.offset, site.offset, comment_text(site, summary.plain(), width))


def comment_text(site: Site, sentence: str, width: int) -> str:
    """The lines to insert at the site, at most `width` columns wide where words allow."""
    room = max(width - len(site.indentation.expandtabs(4)) - len("# "), _MIN_TEXT_WIDTH)
    while site.inert and site.inert[0] in sentence:
        sentence = sentence.replace(*site.inert)
    lines = [f"# {_inert(line)}" for line in _wrapped(sentence, room)]
    if site.sections:
        for heading, entries in site.sections():
            lines.append(f"# {heading}:")
            for entry in entries:
                first, *rest = map(_inert, _wrapped(entry, room - 4))
                lines += [f"#   {first}", *(f"#     {line}" for line in rest)]
        rule = "#" * min(_RULE_WIDTH, room + len("# "))
        lines = [rule, *lines, rule]
    return "".join(f"{site.indentation}{line}{site.line_ending}" for line in lines)


def _wrapped(sentence: str, room: int) -> list[str]:
    lines: list[str] = []
    for match in _UNBREAKABLE.finditer(printable(sentence)):
        for word in [match[0]] if len(match[0]) <= room else match[0].split(" "):
            if lines and len(_inert(f"{lines[-1]} {word}")) <= room:
                lines[-1] += f" {word}"
            elif word:
                lines.append(word)
    return lines


def _inert(line: str) -> str:
    """Spell out or quote whatever another program would take for an instruction."""
    line = _ACTIVE.sub(lambda match: f"{match[0][:-1]}\\x{ord(match[0][-1]):02x}", line.rstrip())
    return _TOOL_PREFIX.sub(r"`\g<0>`", line)
