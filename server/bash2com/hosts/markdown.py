"""Fenced shell code in Markdown, and the commands of console transcripts."""

import re
from collections.abc import Iterator
from functools import cache, partial

from markdown_it import MarkdownIt

from bash2com.hosts.regions import Code, Region
from bash2com.hosts.traced import Expression, Traced
from bash2com.shell.tree import Dialect

_SCRIPTS: dict[str, Dialect] = {
    **dict.fromkeys(("sh", "bash", "shell", "shellscript", "shell-script"), "bash"),
    "zsh": "zsh",
    "ksh": "ksh",
}
_TRANSCRIPTS = (
    "console",
    "terminal",
    "shell-session",
    "shellsession",
    "sh-session",
    "bash-session",
)
_PROMPT = re.compile(r" *(?:\([\w.-]+\) )?(?:\$|(?:[\w.-]+@[\w.-]+:\S*?|\[[\w.-]+@[^\]]*\])[$#]) +")
_GOES_ON = re.compile(r"(?:\\|\||&&)\s*$")
_QUOTED_OR_BLANK = r"""'[^'\n]*'|"[^"\n]*"|(<[A-Za-z](?:[\w .:/|,-]*[\w.])?>)"""


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable(["inline", "text_join"])


def regions(text: str, path: str) -> Iterator[Region]:
    if "```" not in text and "~~~" not in text:
        return
    ends = [ending.start() for ending in re.finditer(r"\r\n?|\n|\Z", text)]
    for token in _parser().parse(text.removeprefix("\ufeff")):
        if token.type != "fence" or not token.map or not token.content:
            continue
        contents = token.content.removesuffix("\n").split("\n")
        # What the fence holds is the end of each line, after any indentation and `>`.
        spans = [
            (end - len(line if text.endswith(line, 0, end) else line.lstrip(" ")), end)
            for line, end in zip(contents, ends[token.map[0] + 1 :][: len(contents)], strict=False)
        ]
        language = re.split(r"[\s,{:]", token.info.strip().lstrip("{.").lower())[0].rstrip("}")
        prompts = [_PROMPT.match(text, *span) for span in spans]
        if language in _SCRIPTS and not any(prompts):
            read = partial(_code, text, spans)
            yield Region(
                spans[0][0],
                spans[-1][1],
                read,
                dialect=_SCRIPTS[language],
                in_steps=False,
                doubtful="lines",
                comments="shell",
            )
        elif language in (*_SCRIPTS, *_TRANSCRIPTS) or (language in ("", "text") and prompts[0]):
            for typed in _typed(text, spans):
                read = partial(_code, text, typed)
                yield Region(typed[0][0], typed[-1][1], read, in_steps=False)


def _typed(text: str, spans: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    """The lines of each command. All else is output."""
    commands: list[list[tuple[int, int]]] = []
    goes_on = False
    for start, end in spans:
        if prompt := _PROMPT.match(text, start, end):
            commands.append([(prompt.end(), end)])
        elif goes_on:
            commands[-1].append((start + 2 * text.startswith("> ", start, end), end))
        else:
            continue
        goes_on = bool(_GOES_ON.search(text, start, end))
    return commands


def _code(text: str, spans: list[tuple[int, int]]) -> Code:
    shell = Traced.joined(
        piece
        for start, end in spans
        for piece in (Traced.of(text, start, end), Traced.standing_for("\n", end))
    )
    if "<<" in shell.text:
        return Code(shell)
    blanks = (found for found in re.finditer(_QUOTED_OR_BLANK, shell.text) if found[1])
    meaning = "a placeholder, for the reader to fill in"
    return Code(shell.replaced((*each.span(), Expression(each[0], meaning)) for each in blanks))
