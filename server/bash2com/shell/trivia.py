"""Comments: which stand above a line, and which of them are meant for a tool."""

import re
from bisect import bisect_left
from collections.abc import Sequence

Span = tuple[int, int]

SHELLCHECK = re.compile(r"#[ \t]*shellcheck[ \t]+[a-z-]+=")
_OTHER_DIRECTIVE = re.compile(
    r"^#!|^#(?:SBATCH|PBS|BSUB|\$|compdef|autoload)\s|-\*-.*-\*-|coding[:=][ \t]*[-\w.]+[ \t]*$"
    r"|[ \t#](?:[vV]im(?:[<=>]?\d+)?|vi|ex):[ \t]*(?:set? |\w+[=:]|\w+ \w+=)"
)
_RULE = re.compile(r"[-=*#~_+]{3,}")


def is_directive(comment: str) -> bool:
    """Whether a comment is a shebang, a modeline or some other instruction to a program."""
    return bool(SHELLCHECK.match(comment) or _OTHER_DIRECTIVE.search(comment[:500].rstrip("\r")))


def line_begun_by(text: str, offset: int) -> int | None:
    """The start of the line, if only blanks stand between it and `offset`."""
    while offset and text[offset - 1] in " \t":
        offset -= 1
    if offset == 0 or text[offset - 1] == "\n" or (offset == 1 and text[0] == "\ufeff"):
        return offset
    return None


def line_ending(text: str, offset: int) -> str:
    newline = text.find("\n", offset)
    after = newline + 1 if newline >= 0 else offset
    return "\r\n" if text.endswith("\r\n", 0, after) else "\n"


def comments_above(
    text: str, comments: Sequence[Span], offset: int, across_blank_lines: bool = False
) -> list[Span]:
    """The comment lines right above the thing that begins its line at `offset`."""
    high = low = bisect_left(comments, (offset,))
    while low:
        start, end = comments[low - 1]
        line = line_begun_by(text, offset)
        if line is None or line_begun_by(text, start) is None:
            break
        if end + 1 != line and not (across_blank_lines and _is_blank(text, end, line)):
            break
        low, offset = low - 1, start
    return list(comments[low:high])


def _is_blank(text: str, start: int, end: int) -> bool:
    while end > start and text[end - 1] in " \t\r\n":
        end -= 1
    return end <= start


def prose(comment_lines: str) -> str:
    """What comment lines say, as one line."""
    words: list[str] = []
    for line in comment_lines.split("\n"):
        if not is_directive(line := line.strip()):
            words += (word for word in line.lstrip("#").split() if not _RULE.fullmatch(word))
            if line.endswith(" #") and words and words[-1] == "#":  # The side of a box.
                words.pop()
    return " ".join(words)
