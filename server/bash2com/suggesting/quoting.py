"""Writes a word so that the shell, and then the program, receive a user's text as text."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

_PLAIN = re.compile(r"[\w@%+=:,./-]+")
_VARIABLE = re.compile(r"(\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\}|[1-9](?!\d)))")
_WILDCARD = re.compile(r"([*?]+|\[[\w!^-]+\]|\{\w+\.\.\w+\}|\{[\w.-]*(?:,[\w.-]*)+\})")


class Run(NamedTuple):
    """`text` must arrive unchanged, `bare` stays unquoted, and `live` is an expansion."""

    text: str
    mode: Literal["text", "bare", "live"]


def expanding(text: str, variables: bool, wildcards: bool, home: bool) -> Iterator[Run]:
    """Leave active only what the caller allows. A command substitution never is."""
    if home and (tilde := re.match(r"~\w*(/|$)", text)):
        yield Run(tilde[0], "bare")
        text = text[tilde.end() :]
    for index, part in enumerate(_VARIABLE.split(text) if variables else [text]):
        if index % 2:
            yield Run(part, "live")
        else:
            for place, piece in enumerate(_WILDCARD.split(part) if wildcards else [part]):
                yield Run(piece, "bare" if place % 2 else "text")


def is_plain(text: str) -> bool:
    """Whether it means the same with quotes and without."""
    return bool(_PLAIN.fullmatch(text))


def word_of(runs: Sequence[Run]) -> str:
    written = []
    for bare, group in groupby((run for run in runs if run.text), lambda run: run.mode == "bare"):
        alike = list(group)
        written.append("".join(run.text for run in alike) if bare else _quoted(alike))
    return "".join(written) or "''"


def _quoted(runs: Sequence[Run]) -> str:
    whole = "".join(run.text for run in runs)
    if all(run.mode == "text" for run in runs):
        if is_plain(whole):
            return whole
        if "'" not in whole or re.search(r'["$`\\!]', whole):
            return "'" + whole.replace("'", r"'\''") + "'"
    inside = ""
    for index, (text, mode) in enumerate(runs):
        following = "".join(run.text for run in runs[index + 1 :])
        if mode == "text":
            # An interactive shell takes `!` between double quotes for history.
            inside += re.sub(r'["$`\\]', r"\\\g<0>", text).replace("!", "\"'!'\"")
        elif re.fullmatch(r"\$\w+", text) and re.match(r"\w", following):
            inside += f"${{{text[1:]}}}"
        else:
            inside += text
    return f'"{inside}"'


def as_regex(text: str, extended: bool) -> str:
    """A POSIX regular expression that matches the text itself."""
    return re.sub(r"[\\.[*^$+?(){|]" if extended else r"[\\.[*^$]", r"\\\g<0>", text)
