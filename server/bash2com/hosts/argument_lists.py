"""Commands that a host gives as lists of arguments, so that no shell reads them."""

import json
import re
from collections.abc import Sequence

from bash2com.hosts.regions import Above, Code, Region, shell_options
from bash2com.hosts.traced import EMPTY, OPAQUE, Traced

JSON_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_PLAIN = re.compile(rf"(?!\w+=)[\w@%+=:,./{OPAQUE}-]+")


def json_string(source: Traced) -> Traced:
    """The value of a string with its quotes; empty if it is not valid."""
    try:
        value = json.loads(source.text)
    except ValueError:
        return EMPTY
    inner = Traced.decoded(value, source.text, 1, len(source) - 1, '"')
    starts = [source.starts[offset] for offset in inner.starts]
    return Traced(inner.text, starts, [source.ends[offset - 1] for offset in inner.ends])


def argument(value: Traced, start: int, end: int) -> Traced:
    """The shell word that gives exactly this value. The host spells it at `start:end`."""
    if _PLAIN.fullmatch(value.text):
        return value
    opening, closing = (
        Traced.standing_for("'", start, start + 1),
        Traced.standing_for("'", end - 1, end),
    )
    if value and (value.starts[0], value.ends[-1]) == (start, end):
        return value.sub("'", "'\\''").between("'", "'")
    return Traced.joined([opening, value.sub("'", "'\\''"), closing])


def command(
    values: Sequence[tuple[Traced, int, int]],
    added: Sequence[Traced] = (),
    above: Above | None = None,
) -> Region | None:
    """The region of a program and its arguments, each with its span in the host's text.

    `added` are arguments that follow them, but are written elsewhere.
    """
    if not values or not values[0][0] or values[0][0].text.startswith("-"):
        return None
    start, end = values[0][1], values[-1][2]
    *launcher, code = [value for value, _, _ in values]
    options = shell_options([word.text for word in launcher])
    if options is not None and re.fullmatch(r"-[a-z]*c[a-z]*", launcher[-1].text) and not added:
        return Region(start, end, lambda: Code(code), options, above=above)
    words = [argument(*each) for each in values]
    for value in added:
        word = argument(value, end, end).text
        if OPAQUE in word:
            return None
        words.append(Traced.standing_for(word, end))
    shell = Traced.joined(word.between("", " ") for word in words)
    return Region(start, end, lambda: Code(shell, is_list=True), above=above)
