"""Where a statement's comment goes in its file, in that file's own syntax."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from bash2com.hosts.files import File
from bash2com.hosts.shells import Passage
from bash2com.ide import comments
from bash2com.ide.comments import Site
from bash2com.shell.trivia import Span, comments_above, is_directive, line_ending

NO_PLACE = "This kind of file has no place there for a comment that changes nothing."

_Place = tuple[int, str]  # The start of a line, and what a comment there is indented with.
_MARGIN = re.compile(r"[ \t>]*")  # Markdown may quote a block of code.
_STEP = re.compile(r"([ \t]*)(?:&& *|[@+-]*)")


class Target(NamedTuple):
    passage: Passage
    site: Site


def left_alone(file: File) -> str | None:
    """Why no line may be added anywhere in the file, if that is so."""
    return comments.left_alone(file.script) if file.script else None


def site_of(passage: Passage, careful: bool = True) -> Site | None:
    """None if the statement has a comment, or no place is safe. See `comments.comment_site`."""
    shell, region = passage.shell, passage.shell.region
    if region is None:
        return comments.comment_site(shell.script, passage.statement, careful)
    if passage.problem:
        return None
    text = shell.file_text
    if region.comments == "shell":
        site = comments.comment_site(shell.script, passage.statement, careful)
        if site is None:
            return None
        start, _ = shell.in_file(*[site.offset + len(site.indentation)] * 2)
        place = _above(text, min(start, passage.start))
    else:
        place = _in_host(passage)
    if place is None:
        return None
    # A directive of the host's, such as a linter's, may have to stay right above its line.
    above = _line_before(text, place[0]).lstrip("\ufeff \t")
    if above.startswith("#") and not (region.comments == "shell" and is_directive(above.rstrip())):
        return None
    return Site(*place, line_ending(text, place[0]), region.inert)


def targets_of(passages: Iterable[Passage]) -> list[Target]:
    return [Target(each, site) for each in passages if (site := site_of(each))]


def has_no_place(passage: Passage) -> bool:
    """Whether the file's syntax is what keeps a comment from the statement's line."""
    region = passage.shell.region
    if region is None or region.comments == "shell" or passage.problem:
        return False
    text = passage.shell.file_text
    line = text.rfind("\n", 0, passage.start) + 1
    return _in_host(next(passage.shell.passages_between(line, passage.end))) is None


def comment_above(passage: Passage) -> list[Span]:
    """The lines of the comment right above a statement, each from its `#`, without directives."""
    shell, statement, text = passage.shell, passage.statement, passage.shell.file_text
    lines: list[Span] = []
    if shell.region is None or shell.region.comments == "shell":
        outline, offset = shell.script.outline_at(statement.start)
        above = comments_above(outline.source, outline.comments, statement.start - offset)
        lines = [shell.in_file(start + offset, end + offset) for start, end in above]
    if not lines and (place := _under_hosts_comment(passage)):
        start, indentation = place
        while (line := _line_before(text, start)).startswith(("#", f"{indentation}#")):
            lines.insert(0, (start - len(line) + line.index("#"), start - 1))
            start -= len(line)
    lines = [(start, end - text.endswith("\r", start, end)) for start, end in lines]
    while lines and is_directive(text[slice(*lines[-1])]):
        lines.pop()
    apart = [i for i, (a, b) in enumerate(lines) if text[a] != "#" or is_directive(text[a:b])]
    return lines[apart[-1] + 1 :] if apart else lines


def _under_hosts_comment(passage: Passage) -> _Place | None:
    """The line above which a comment would be the host's, and so be missing from the script."""
    region, text = passage.shell.region, passage.shell.file_text
    if region is None:
        return None
    line = text.rfind("\n", 0, passage.start) + 1
    opening = _STEP.fullmatch(text, line, passage.start)
    if opening and region.comments and (region.comments == "host" or line <= region.start):
        return line, opening[1]
    return _in_host(passage)


def _in_host(passage: Passage) -> _Place | None:
    shell, region = passage.shell, passage.shell.region
    assert region is not None
    own_line = _above(shell.file_text, passage.start) if region.comments == "host" else None
    is_first = next(shell.passages_between(region.start, region.end)) is passage
    return own_line or (region.above if is_first else None)


def _above(text: str, offset: int) -> _Place | None:
    line = text.rfind("\n", 0, offset) + 1 or int(text.startswith("\ufeff"))
    return (line, text[line:offset]) if _MARGIN.fullmatch(text, line, offset) else None


def _line_before(text: str, line_start: int) -> str:
    return text[text.rfind("\n", 0, max(line_start - 1, 0)) + 1 : line_start]
