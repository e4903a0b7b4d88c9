"""What the author says of a function, in the comment above it."""

import re

from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface
from bash2com.flow.functions.steps import once
from bash2com.semantics.values import shortened
from bash2com.shell.script import Script
from bash2com.shell.trivia import is_directive, line_begun_by, prose

_SECTION = re.compile(r"#\s*(Globals|Arguments|Outputs|Returns|Args|Parameters):\s*$")
_RULE = re.compile(r"#\s*[-=*#~_+]{3,}[\s#]*")
_BANNER = re.compile(r"#\s*[-=*#~_+]{2,}.*\w.*[-=*#~_+]{2,}\s*|#{2,}\s*[\w ]+#+\s*|.*\{\{\{\d?\s*")
_LICENCE = re.compile(r"copyright|licen[sc]ed? (under|:)|licen[sc]e:|SPDX-|warranty", re.IGNORECASE)
_CODE = re.compile(
    r"#\s*(?:[\w:.-]+\s*\(\)\s*\{.*|function [\w:.-]+.*\{|[{}]|fi|done|esac|else|.*; *(?:then|do)"
    r"|(?:local |export )?\w+=\S*|(?:local |export )?\w+=[\"'$].*|(?:echo|printf) [-\"'$].*"
    r"|set [-+]\w+.*|(?:rm|cd|mv|cp|mkdir|source|\.) [-/~\"$].*|.* (?:&&|\|\|) .*|.*(?:;;|\\))\s*"
)
_MOST_HEADING_WORDS = 4
_MOST_LINES = 60
_LONGEST_LINE = 200


@once
def comment_of(definition: Definition) -> str:
    """Empty if what stands there is a heading, a licence, old code or the file's own header."""
    lines = _lines_above(definition.outer.module.script, definition.spot.offset)
    lines = [line for line in lines if not is_directive(line) or line.startswith("#!")]
    if (
        not lines
        or any(map(_LICENCE.search, lines))
        or (lines[0].startswith("#!") and "#" in lines)
    ):
        return ""
    section = next((index for index, line in enumerate(lines) if _SECTION.match(line)), None)
    lines = lines[:section]
    apart = [i for i, line in enumerate(lines) if _BANNER.fullmatch(line) or _CODE.fullmatch(line)]
    lines = lines[apart[-1] + 1 :] if apart else lines
    rules = [index for index, line in enumerate(lines) if _RULE.fullmatch(line)]
    if rules and section is None:
        # Words below a box are about the function. A few words in it are a heading.
        if below := prose("\n".join(lines[rules[-1] :])):
            return below
        if len(prose("\n".join(lines)).split()) <= _MOST_HEADING_WORDS:
            return ""
    return prose("\n".join(lines))


def _lines_above(script: Script, offset: int) -> list[str]:
    """By their text alone: a tree of the block around them may be one of the whole file."""
    found: list[str] = []
    number = script.line_of(offset) if line_begun_by(script.text, offset) is not None else 0
    for above in reversed(range(max(number - _MOST_LINES, 0), number)):
        line = script.text[script.line_start(above) : script.line_start(above + 1)].strip()
        if not line.startswith("#"):
            break
        found.append(line[:_LONGEST_LINE])
    return found[::-1]


def gist(comment: str, definition: Definition) -> str:
    """Its first sentence, unless that only lists the arguments."""
    first = re.split(r"\.(?:\s|$)", comment)[0]
    words = first.lower().split()
    named = {each.name.lower().strip("_") for each in interface.arguments(definition)}
    lists = any(word.strip("_[]<>$") in named for word in words[:1]) or first.lower().startswith(
        "usage"
    )
    return "" if len(words) < 3 or lists or re.search(r" [\[<]\w", first) else shortened(first)
