"""What Bash's parameter expansions make of a text."""

from bash2com.languages.matching import Unsure, ends, matches_whole
from bash2com.languages.patterns import Character, Regex, options


def trimmed(text: str, operator: str, glob: Regex) -> str:
    """For `#`, `##`, `%` and `%%`."""
    longest = len(operator) == 2
    if operator[0] == "#":
        return text[(max if longest else min)(ends(glob, text), default=0) :]
    return text[: (min if longest else max)(_suffixes(text, glob), default=len(text))]


def replaced(text: str, operator: str, glob: Regex, new: str) -> str:
    """For `/`, `//`, `/#` and `/%`."""
    # Bash takes a literal star at the end for a wildcard when it checks for a match at all.
    if matches_whole(glob, "") or _ends_with_literal_star(glob):
        raise Unsure
    if operator == "/%":
        starts = _suffixes(text, glob)
        return text[: min(starts)] + new if starts else text
    result, position = "", 0
    while position < len(text):
        end = max(ends(glob, text, position), default=None)
        result += text[position] if end is None else new
        position = end or position + 1
        if operator == "/#" or (operator == "/" and end):
            break
    return result + text[position:]


def _ends_with_literal_star(glob: Regex) -> bool:
    last = options(glob.root)[0].items[-1]
    return isinstance(last, Character) and last.character == "*"


def substring(text: str, offset: int, length: int | None) -> str:
    start = offset if offset >= 0 else len(text) + offset
    end = len(text) if length is None else start + length if length >= 0 else len(text) + length
    if not 0 <= start <= min(end, len(text)):
        raise Unsure
    return text[start:end]


def _suffixes(text: str, glob: Regex) -> list[int]:
    return [start for start in range(len(text) + 1) if len(text) in ends(glob, text, start)]
