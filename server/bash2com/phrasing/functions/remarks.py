"""What the author says of a function, in the comment above it."""

import re

from bash2com.flow import writes
from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface
from bash2com.flow.functions.steps import body_of, command_of, once, sole_command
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
_OUR_RULE = "#" * 39
_DESCRIPTIONS = ("desc", "description", "about", "_about")
_DESCRIBES = re.compile(r"(?i)^@?(?:description|purpose|summary|brief)\b\s*:?\s*")
_SYNOPSIS = re.compile(r"(?i)^usage\b| [\[<]\w|^[\[<]\w")
_ASIDE = re.compile(
    r"(?i)^(?:usage|todo|fixme|note|xxx|params?|parameters?|arg\w*|examples?|ie|eg|see)\b\s*:"
    r"|^(?:todo|fixme|usage|also|note|see|ref)\b|^(?:https?:|[$@*<\[-])"
    r"|^\w+(?: +[\[<]?[a-z_]\w*[\]>]?)* +[\[<]\w"
)
_GOES_ON = re.compile(r"(?:,|\b(?:the|an?|of|to|for|in|on|by|with|from|and|or|if|is|that|as))$")
_LONGEST_GIST = 200
_SHORTEST_WRAPPED_LINE = 50
_MOST_HEADING_WORDS = 4
_MOST_LINES = 60
_LONGEST_LINE = 200


def comment_of(definition: Definition) -> str:
    return prose("\n".join(_comment(definition)))


@once
def _comment(definition: Definition) -> list[str]:
    """Empty if what stands there is a heading, a licence, old code or the file's own header."""
    lines = _lines_above(definition.outer.module.script, definition.spot.offset)
    lines = [line for line in lines if not is_directive(line) or line.startswith("#!")]
    if (
        not lines
        or any(map(_LICENCE.search, lines))
        or (lines[0].startswith("#!") and "#" in lines)
    ):
        return []
    section = next((index for index, line in enumerate(lines) if _SECTION.match(line)), None)
    lines = lines[:section]
    apart = [i for i, line in enumerate(lines) if _BANNER.fullmatch(line) or _CODE.fullmatch(line)]
    lines = lines[apart[-1] + 1 :] if apart else lines
    rules = [index for index, line in enumerate(lines) if _RULE.fullmatch(line)]
    if rules and section is None:
        # Words below a box are about the function. A few words in it are a heading.
        if prose("\n".join(lines[rules[-1] :])):
            return lines[rules[-1] :]
        if len(prose("\n".join(lines)).split()) <= _MOST_HEADING_WORDS:
            return []
    # Our own header, which may be of an earlier body, quotes code.
    return [] if lines[:1] == [_OUR_RULE] and any("`" in line for line in lines) else lines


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


def declared(definition: Definition) -> str:
    """The description that its body starts with, as in `declare desc="..."`."""
    labels = interface.labels(definition)
    texts = [text for name, text in labels.items() if name.lower() in _DESCRIPTIONS]
    name, given = command_of(sole_command(body_of(definition)[:1]))
    if name in _DESCRIPTIONS and len(given) == 1:
        texts.append(writes.plain(given[0]) or "")
    return _first_sentence(texts[0]) if texts else ""


def gist(definition: Definition) -> str:
    """The first sentence of its comment, past lines that only show how it is called."""
    lines = [prose(line) for line in _comment(definition)]
    labelled = [i for i, line in enumerate(lines) if _DESCRIBES.match(line)]
    kept: list[str] = []
    for line in lines[labelled[0] if labelled else 0 :]:
        line = _DESCRIBES.sub("", line)
        is_aside = not line or _ASIDE.search(line) or _shows_a_call(line, definition.name)
        # A line that ends well before the margin was not wrapped.
        is_new = bool(kept and line) and (
            line[0].isupper() or len(kept[-1]) < _SHORTEST_WRAPPED_LINE
        )
        if kept and (is_aside or (is_new and not _GOES_ON.search(kept[-1]))):
            break
        if is_aside and line and not _SYNOPSIS.search(line) and definition.name not in line:
            break
        kept += [] if is_aside else [line]
    words = " ".join(kept).split()
    lists_arguments = len(words) == len(interface.arguments(definition)) and all(
        map(str.islower, words)
    )
    return "" if lists_arguments else _first_sentence(" ".join(kept))


def _shows_a_call(line: str, name: str) -> bool:
    """`f` or `Synopsis: f version`, but not a sentence that starts with the name."""
    first = re.findall(r"[\w:.-]*\w", line)[: 1 + line.split()[0].endswith(":")]
    return name in first and len(line.split()) <= _MOST_HEADING_WORDS


def _first_sentence(text: str) -> str:
    first = re.split(r"(?<!e\.g)(?<!i\.e)\.(?:\s|$)", text)[0].rstrip(" :,")
    is_cut_short = first != text.partition(".")[0] and _GOES_ON.search(first)
    return (
        first
        if " " in first and not is_cut_short and first[0] != "(" and len(first) <= _LONGEST_GIST
        else ""
    )
