"""Finds where words, quotes, expansions and heredoc bodies end.

Extended globs are always accepted. A line may be continued inside an operator, a keyword or a name,
but not between a `$` and its bracket or inside a heredoc's closing line.
"""

import re
from collections.abc import Callable
from functools import cached_property

from bash2com.shell.limits import MAX_NESTING, TOO_DEEP


def _any_of(*pieces: str) -> str:
    """A pattern for any run of the pieces, which never backtracks.

    It is an atomic group because `(...)*+` matches wrongly before Python 3.11.5.
    """
    return f"(?>(?:{'|'.join(pieces)})*)"


CONTINUATION = r"\\\r?\n"
# The shell removes a continuation before it looks for tokens, so one may stand inside any.
SPLICE = _any_of(CONTINUATION)
IN_THIS_SHELL = ("${ ", "${\t", "${\n", "${\r\n", "${|")
BLANKS = _any_of(r"[ \t]++", CONTINUATION)
WORD_BREAK = rf"(?={SPLICE}(?:[ \t\n|&;()]|[<>](?!\()|\r\n|\Z))"
NAME = r"[A-Za-z_][A-Za-z0-9_]*+"

_ESCAPE = r"\\[\s\S]"
FLAT_PARAMETER = r"""\$\{(?![\s|])[^}'"`$\\\n]*+\}|\$\$"""
_PLAIN_DOLLAR = r"""\$\$|\$(?![({\['"])"""
_IN_QUOTES = rf"{_ESCAPE}|{FLAT_PARAMETER}|\$(?![({{\[])"
FLAT_QUOTE = r"'[^'\n]*+'|" + '"' + _any_of(r'[^"`$\\\n]++', _IN_QUOTES) + '"'
# A piece of a word that nests nothing and holds no line end.
FLAT_PIECE = "|".join(
    [
        r"""[^ \t\r\n|&;()<>'"`$\\]++""",
        r"\\[^\r\n]",
        FLAT_QUOTE,
        FLAT_PARAMETER,
        _PLAIN_DOLLAR,
    ]
)

_FLAT = re.compile(
    _any_of(FLAT_PIECE, r"\\?\r(?!\n)", r"\\\Z", rf"(?!{WORD_BREAK})(?:{CONTINUATION})+")
)
_QUOTED_TEXT = re.compile(_any_of(r'[^"`$\\]++', _IN_QUOTES))
_SINGLE_QUOTED = re.compile(r"'[^']*+'")
_ANSI_QUOTED = re.compile(r"\$'" + _any_of(r"[^'\\]++", _ESCAPE) + "'")
_BACKTICKED = re.compile("`" + _any_of(r"[^`\\]++", _ESCAPE) + "`")
_BRACKETED_TEXT = {
    closer: re.compile(_any_of(rf"""[^{brackets}'"`$\\]++""", _ESCAPE, _PLAIN_DOLLAR))
    for closer, brackets in {")": "()", "]": r"\[\]", "}": "}"}.items()
}
_OPENER = re.compile(r"""\$\(\(|[$<>]\(|\$[{\['"]|.""", re.DOTALL)
_ARRAY_NAME = re.compile(rf"{NAME}(?:\[.*\])?\+?=(?:{CONTINUATION})*", re.DOTALL)
_SUBSCRIPTED = re.compile(rf"{NAME}\[")
_BLANKS = re.compile(BLANKS)
_INDENTATION = re.compile(r"[ \t]*")
_TABS = re.compile(r"\t*")
_LINE_GAP = re.compile(_any_of(r"[ \t\n]++", r"\r\n", CONTINUATION, r"#[^\n]*+"))


def one_of(tokens: str) -> str:
    """A pattern for the first of the space-separated tokens that fits, however it is continued."""
    return f"(?:{'|'.join(SPLICE.join(map(re.escape, token)) for token in tokens.split())})"


def joined(token: str) -> str:
    return re.sub(CONTINUATION, "", token) if "\\" in token else token


class Fault(Exception):
    """A syntax error. `position` is on the line to blame; `reach` is where it came to light."""

    def __init__(self, position: int, problem: str, reach: int | None = None) -> None:
        self.position = position
        self.problem = problem
        self.reach = position if reach is None else reach


class TooDeep(Fault):
    def __init__(self, position: int) -> None:
        super().__init__(position, TOO_DEEP)


class Lexer:
    """Reads `text[:end]`. A method takes the offset where a thing starts and gives its end.

    `depth` is how many constructs enclose that offset. Commands nest inside words, so the scanner
    passes in `read_commands`, which gives the end of the bracket that closes a substitution.
    """

    def __init__(
        self, text: str, end: int, read_commands: Callable[["Lexer", int, int, str], int]
    ) -> None:
        self.text = text
        self.end = end
        self._read_commands = read_commands
        self._open_heredocs = 0
        # Whether the text from an offset on is known to be whole commands, which close nothing.
        self.is_whole_from: Callable[[int], bool] | None = None
        self.reset()

    def reset(self, distrusted: int = -1) -> None:
        """Forget what was read. The opener at `distrusted` will count as never closed."""
        self._distrusted = distrusted
        # `$((` may have to be read twice, which without this would double at every level.
        self._known: dict[int, int] = {}
        self.multiline: list[tuple[int, int]] = []  # Quotes and brackets that span lines.

    def at(self, prefix: str | tuple[str, ...], position: int) -> bool:
        return self.text.startswith(prefix, position, self.end)

    def skip(self, pattern: re.Pattern[str], position: int) -> int:
        match = pattern.match(self.text, position, self.end)
        return match.end() if match else position

    def skip_blanks(self, position: int) -> int:
        return self.skip(_BLANKS, position)

    def skip_lines(self, position: int) -> int:
        """Skip blanks, comments and line ends."""
        return self.skip(_LINE_GAP, position)

    def indentation(self, position: int) -> int:
        """The width of the blanks that begin the line of `position`."""
        line = self.text.rfind("\n", 0, position) + 1
        return len(self.text[line : self.skip(_INDENTATION, line)].expandtabs())

    def begins_line(self, position: int) -> bool:
        text = self.text
        while position and text[position - 1] in " \t":
            position -= 1
        return not position or (text[position - 1] == "\n" and not is_continued(text, position))

    def word_end(self, start: int, depth: int, may_assign: bool = False) -> int:
        """The end of the word at `start`, which is `start` itself if none begins there."""
        text, position = self.text, start
        if start >= self.end or text[start] in "#\n;|&)":
            return start
        if may_assign and (name := _SUBSCRIPTED.match(text, start, self.end)):
            position = self.bracket_end(name.end(), "]", depth + 1)
        while (position := self.skip(_FLAT, position)) < self.end:
            char = text[position]
            if char in "'\"`$" or (char in "<>" and self.at("(", position + 1)):
                position = self.nested_end(position, depth)
            elif char != "(" or position == start:
                break
            elif text[position - 1] in "?*+@!":
                position = self.bracket_end(position + 1, ")", depth + 1)
            elif _ARRAY_NAME.fullmatch(text, start, position):
                position = self.array(position, depth + 1)[1]
            else:
                break
        return position

    def regex_end(self, start: int, depth: int) -> int:
        """The end of the pattern after `=~`, in which bars and parentheses are ordinary."""
        position = self.word_end(start, depth)
        while self.at(("(", "|"), position):
            if self.at("(", position):
                position = self.bracket_end(position + 1, ")", depth + 1)
            else:
                position += 1
            while self.at("#", position):
                position += 1
            position = self.word_end(position, depth)
        return position

    def array(self, start: int, depth: int) -> tuple[list[tuple[int, int]], int]:
        """The spans of the elements of `(...)`, and its end."""
        if depth > MAX_NESTING:
            raise TooDeep(start)
        if start == self._distrusted:
            raise self._unclosed(start, "(")
        elements = []
        position = start + 1
        while not self.at(")", position := self.skip_lines(position)):
            end = position
            try:
                if self.at("[", position):
                    end = self.bracket_end(position + 1, "]", depth + 1)
                end = self.word_end(end, depth)
            except Fault as fault:
                fault.position = start
                raise
            if end == position:
                raise Fault(start, "This array's `(` is not closed.", position)
            elements.append((position, end))
            position = end
        return elements, self._note(start, position + 1)

    def nested_end(self, start: int, depth: int) -> int:
        """The end of the quote, expansion or substitution that opens at `start`."""
        if start not in self._known:
            try:
                self._known[start] = self._note(start, self._read_nested(start, depth))
            except Fault as fault:
                fault.position = start
                raise
        return self._known[start]

    def _read_nested(self, start: int, depth: int) -> int:
        inside = self.skip(_OPENER, start)
        opener = self.text[start:inside]
        if start == self._distrusted:
            raise self._unclosed(start, opener)
        if opener == "$((" and (end := self.arithmetic_end(start + 1, depth)):
            return end
        if opener.endswith("(") or self.at(IN_THIS_SHELL, start):
            if depth >= MAX_NESTING:
                raise TooDeep(start)
            closer = "}" if opener == "${" else ")"
            return self._read_commands(self, start + 2 + self.at("${|", start), depth + 1, closer)
        if opener == "$[":
            return self.bracket_end(inside, "]", depth + 1)
        if opener == "${":
            end = self.bracket_end(inside, "}", depth + 1)
        elif opener.endswith('"'):
            end = self._double_quote_end(inside, depth)
        else:
            pattern = {"'": _SINGLE_QUOTED, "$'": _ANSI_QUOTED}.get(opener, _BACKTICKED)
            end = self.skip(pattern, start)
        if end <= start:
            raise self._unclosed(start, opener)
        return end

    def _note(self, start: int, end: int) -> int:
        if self.text.find("\n", start, end) >= 0:
            self.multiline.append((start, end))
        return end

    def _unclosed(self, start: int, opener: str) -> Fault:
        name = "quote" if opener[-1] in "'\"" else "backtick" if opener == "`" else f"`{opener}`"
        return Fault(start, f"A {name} is not closed.", self.end)

    def _double_quote_end(self, position: int, depth: int) -> int:
        while self.at(("$", "`"), position := self.skip(_QUOTED_TEXT, position)):
            position = self.nested_end(position, depth)
        return position + 1 if self.at('"', position) else 0

    def arithmetic_end(self, start: int, depth: int) -> int | None:
        """The end of `((...))`, or None if the parentheses are two separate ones."""
        end = self.bracket_end(start + 2, ")", depth + 1)
        return end + 1 if self.at(")", end) else None

    def bracket_end(self, inside: int, closer: str, depth: int) -> int:
        """The end of the bracket that opens just before `inside`."""
        opener = self.text[inside - 1]
        position, level = inside, 0
        while (position := self.skip(_BRACKETED_TEXT[closer], position)) < self.end:
            char = self.text[position]
            if depth + level > MAX_NESTING:
                raise TooDeep(inside - 1)
            if char in (opener, closer):
                position += 1
                level += 1 if char == opener else -1
                if level < 0:
                    return position
            elif char == "\\":
                break
            else:
                try:
                    position = self.nested_end(position, depth + level)
                except Fault as fault:
                    fault.position = inside - 1
                    raise
        raise Fault(inside - 1, f"A `{opener}` is not closed.", self.end)

    def heredoc_end(
        self, start: int, delimiter: str, *, quoted: bool, strips_tabs: bool, substituted: bool
    ) -> tuple[int, int] | None:
        """The ends of the body that begins at `start` and of its closing line, if it has one."""
        text = self.text
        # Without this, a file full of open heredocs would be searched once for each.
        if self._open_heredocs > 8 and delimiter not in self._possible_delimiters:
            return None
        # After a line that ends in LF alone, a carriage return is data, as it is to Bash.
        ends = ("\n", "\r\n") if text.endswith("\r\n", 0, start) else ("\n",)
        position = start
        while position < self.end and (found := text.find(delimiter, position, self.end)) >= 0:
            line = text.rfind("\n", 0, found) + 1
            if not delimiter and strips_tabs:
                found = self.skip(_TABS, found)
            after = found + len(delimiter)
            position = text.find("\n", after, self.end) + 1 or self.end
            if line != found and not (strips_tabs and self.skip(_TABS, line) == found):
                continue
            if not quoted and line > start and is_continued(text, line):
                continue
            if after == self.end or self.at(ends, after):
                return line, position
            if substituted and self.at(")", after):
                return line, after
        self._open_heredocs += 1
        return None

    @cached_property
    def _possible_delimiters(self) -> set[str]:
        lines = set(self.text[: self.end].replace("\r\n", "\n").split("\n"))
        lines |= {line.lstrip("\t") for line in lines}
        return lines | {line.partition(")")[0] for line in lines}


def is_continued(text: str, line_start: int) -> bool:
    """Whether the line before `line_start` ends in a backslash that is not itself escaped."""
    end = position = line_start - (2 if text.endswith("\r\n", 0, line_start) else 1)
    while position > 0 and text[position - 1] == "\\":
        position -= 1
    return (end - position) % 2 == 1
