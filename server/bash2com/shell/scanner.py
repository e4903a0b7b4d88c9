"""Turns source into skeleton tokens, and checks that they are in an order that Bash accepts."""

import re

from bash2com.shell.escapes import ansi_decoded
from bash2com.shell.grammar import MAY_BE_EMPTY, OPENED_STATES, TRANSITIONS, Expect, Frame
from bash2com.shell.leaves import read_conditional, read_redirect, read_simple, read_word
from bash2com.shell.lexer import (
    BLANKS,
    CONTINUATION,
    FLAT_PIECE,
    NAME,
    SPLICE,
    WORD_BREAK,
    Fault,
    Lexer,
    TooDeep,
    joined,
    one_of,
)
from bash2com.shell.limits import MAX_NESTING
from bash2com.shell.tokens import CASE, FOR, LEAF, PATTERN, Heredoc, Scan, Token
from bash2com.shell.tree import Redirect, Word

_KEYWORDS = "if then elif else fi while until for select do done case esac in function time coproc"
_RESERVED = one_of(f"{_KEYWORDS} {{ }} ! [[ ]]") + WORD_BREAK
_OPERATOR = rf"{one_of(';;& ;; ;& ; && || |& |')}|&(?!{SPLICE}>)|[()]"
_FLAT_ITEM = rf"(?:(?:>>|[<>]&?)[ \t]*+)?(?!#|{NAME}\[)(?>(?:{FLAT_PIECE})+)"
# Most commands are flat, and one match is several times faster than reading them word by word.
_FLAT_COMMAND = rf"(?>(?:[ \t]*+{_FLAT_ITEM})+)(?=[ \t]*+(?:[;|\n)#]|&(?![>\\])|\r\n|\Z))"
_NEXT = re.compile(
    rf"{BLANKS}(?:(?P<newline>\r?\n)|(?P<comment>#[^\n]*+)|(?P<reserved>{_RESERVED})"
    rf"|(?P<operator>{_OPERATOR})|(?P<flat>{_FLAT_COMMAND})"
    r"|(?P<end>\Z)|(?P<other>))"
)
_EMPTY_PARENTHESES = re.compile(rf"{BLANKS}\({BLANKS}\)")
_COMPOUND = rf"(?:\(|(?:if|while|until|for|select|case|\{{|\[\[){WORD_BREAK})"
_STARTS_COMPOUND = re.compile(_COMPOUND)
_COPROCESS_NAME = re.compile(rf"{BLANKS}(?!{_COMPOUND})({NAME}){WORD_BREAK}{BLANKS}(?={_COMPOUND})")
_TIME_OPTION = re.compile(rf"{BLANKS}(-p|--){WORD_BREAK}")
_NO_COMMAND = re.compile(rf"{BLANKS}(?:[;\n#]|\r\n|\Z)")
_IN = re.compile(one_of("in") + WORD_BREAK)
_SECOND_PARENTHESIS = re.compile(rf"\({SPLICE}(?=\()")
_QUOTING = re.compile(
    rf"""{CONTINUATION}|\\(.)|\$'((?:[^'\\]|\\.)*)'|'([^']*)'|\$?"((?:[^"\\]|\\.)*)["]"""
)


def new_lexer(text: str, end: int) -> Lexer:
    return Lexer(text, end, _substitution_end)


def _substitution_end(lexer: Lexer, start: int, depth: int, closer: str) -> int:
    return Scanner(lexer, start, depth, closer).run(to_end=True).end


def _unquoted(quoting: re.Match[str]) -> str:
    escaped, ansi, single, double = quoting.groups("")
    return escaped + ansi_decoded(ansi) + single + re.sub(r'\\([$`"\\])', r"\1", double)


class Scanner:
    """Scans from `start`, and raises `Fault` at the first thing that Bash would refuse."""

    def __init__(self, lexer: Lexer, start: int, depth: int = 0, closer: str = "") -> None:
        self.lexer = lexer
        self.position = start
        self.scan = Scan()
        self.tokens = self.scan.tokens
        self.frames: list[Frame] = []
        self.expect: Expect = "list"
        self.pending: list[Redirect] = []  # Heredocs whose bodies start on the next line.
        self.prefixes: tuple[Word, ...] = ()
        self.function: tuple[int, Word] | None = None
        self.done = False
        self._to_end = False
        self._outer_depth = depth
        self._closer = closer  # Of the substitution that is being read, if any.
        self._substituted = bool(closer)

    @property
    def depth(self) -> int:
        return self._outer_depth + len(self.frames)

    def run(self, to_end: bool = False) -> Scan:
        """Scan one top-level command line, or all the text."""
        self._to_end = to_end
        while not self.done:
            self.step()
        self.scan.end = self.position
        return self.scan

    def step(self) -> None:
        match = _NEXT.match(self.lexer.text, self.position, self.lexer.end)
        assert match and match.lastgroup
        kind = match.lastgroup
        start, end = match.span(kind)
        self.position = start
        state = self.frames[-1].state if self.frames else ""
        if kind == "newline":
            self._end_line(end)
        elif kind == "comment":
            self.scan.comments.append((start, end))
            self.position = end
        elif kind == "end":
            self.finish()
        elif self._closer and not self.frames and self.lexer.at(self._closer, start):
            if self.is_dangling() or self.pending:
                raise self.unexpected(start)
            self.position, self.done = start + 1, True
        elif state == "case" and joined(match[kind]) != "esac":
            self.read_patterns(start)
        elif kind == "reserved" or kind == "operator":
            self._punctuate(joined(match[kind]), start, end, state)
        elif self.expect in ("operator", "body") or state == "for":
            raise self.unexpected(start)
        elif kind == "flat":
            self.add_leaf(start, end, ())
        else:
            self._read_simple(start)

    def unexpected(self, start: int) -> Fault:
        problem = "A substitution is not closed or not valid." if self._substituted else None
        return Fault(start, problem or "This is not valid Bash syntax.")

    def finish(self) -> None:
        if self.frames or self.pending or self._substituted or self.is_dangling():
            raise self.unexpected(self.position)
        self.end_list()
        self.done = True

    def is_dangling(self) -> bool:
        return self.expect not in ("list", "operator")

    def end_list(self) -> None:
        if self.expect == "operator":
            self.tokens.append(Token(";", self.position, self.position))
            self.expect = "list"

    def _end_line(self, end: int) -> None:
        self.end_list()
        self.position = end
        while self.pending:
            self.read_heredoc(self.pending.pop(0))
        if self.expect != "list":
            return
        if not self.frames:
            self.done = bool(self.tokens) and not self._to_end
            if not self._substituted:
                return
        elif not self.frames[-1].first_break:
            self.frames[-1].first_break = len(self.tokens), self.position
        lines = self.scan.inner_lines
        if len(self.frames) == 1 and not (lines and lines[-1][0] == len(self.tokens)):
            lines.append((len(self.tokens), self.position))
        takes_commands = not self.frames or self.frames[-1].state not in ("for", "case")
        is_whole_from = self.lexer.is_whole_from
        if takes_commands and is_whole_from and is_whole_from(self.position):
            self.position = self.lexer.end  # What is open stays open, so skip to that fault.

    def read_heredoc(self, redirect: Redirect) -> None:
        written = redirect.target.text
        ends = self.lexer.heredoc_end(
            self.position,
            _QUOTING.sub(_unquoted, written),
            quoted=any(match.lastindex for match in _QUOTING.finditer(written)),
            strips_tabs=redirect.operator == "<<-",
            substituted=self._closer == ")",
        )
        if not ends:
            raise Fault(redirect.start, "This heredoc has no closing line.", self.lexer.end)
        self.scan.heredocs.append(Heredoc(redirect.start, self.position, *ends))
        self.position = ends[1]

    def _punctuate(self, word: str, start: int, end: int, state: str) -> None:
        if (state, word) in TRANSITIONS:
            self.advance(word, start, end)
        elif self.expect == "operator":
            if word not in (";", "&", "&&", "||", "|", "|&"):
                raise self.unexpected(start)
            self.tokens.append(Token(word, start, end))
            self.position = end
            if word in (";", "&"):
                self.expect = "list"
            else:
                self.expect = "pipeline" if word in ("&&", "||") else "stage"
        elif state == "for":
            raise self.unexpected(start)
        elif _STARTS_COMPOUND.match(word):
            self._open_compound(word, start, end)
        elif self.expect == "body":
            raise self.unexpected(start)
        elif word == "function":
            self._read_function(start, end)
        elif word in ("!", "time", "coproc"):
            self._read_prefix(word, start, end)
        else:
            raise self.unexpected(start)

    def advance(self, word: str, start: int, end: int) -> None:
        """Take a keyword that continues or closes the innermost compound."""
        frame = self.frames[-1]
        is_empty = frame.latest == len(self.tokens) - 1
        if self.is_dangling() or (is_empty and frame.state not in MAY_BE_EMPTY):
            raise self.unexpected(start)
        if self.is_outdented(word, start):
            self.scan.outdented = True
        self.end_list()
        state = TRANSITIONS[frame.state, word]
        skeleton = ";;" if state == "case" else word
        if "for {" in (state, frame.state):
            skeleton = "do" if state else "done"
        self.tokens.append(Token(skeleton, start, end))
        self.position = end
        if state:
            self.enter(state)
        else:
            self.close_frame()

    def is_outdented(self, word: str, start: int) -> bool:
        """Whether a keyword stands further left than the compound that it continues."""
        lexer, opener = self.lexer, self.tokens[self.frames[-1].opener].start
        if word[0] == ";" or not lexer.begins_line(start):
            return False
        return lexer.indentation(start) < lexer.indentation(opener)

    def enter(self, state: str) -> None:
        frame = self.frames[-1]
        frame.state, frame.latest, frame.first_break = state, len(self.tokens) - 1, None
        self.expect = "list"

    def close_frame(self) -> None:
        self.frames.pop()
        self.expect = "operator"
        self._read_redirects()

    def add_command(self, token: Token) -> None:
        if self.prefixes or self.function:
            token.prefixes, token.function = self.prefixes, self.function
            self.prefixes, self.function = (), None
        self.tokens.append(token)
        self.position = token.end

    def add_leaf(self, start: int, end: int, parts: tuple[object, ...]) -> None:
        self.add_command(Token(LEAF, start, end, parts))
        self.expect = "operator"

    def open_frame(self, state: str, token: Token) -> None:
        self.check_depth(token.start)
        self.add_command(token)
        self.scan.compounds += not self.frames
        self.frames.append(Frame(state, len(self.tokens) - 1, len(self.tokens) - 1))
        self.expect = "list"

    def check_depth(self, start: int) -> None:
        if self.depth >= MAX_NESTING:
            raise TooDeep(start)

    def _read_simple(self, start: int) -> None:
        words, redirects, end = read_simple(self.lexer, start, self.depth)
        if end == start:
            raise self.unexpected(start)
        after = self.lexer.skip(_EMPTY_PARENTHESES, end)
        if after > end and len(words) == 1 and not redirects:
            self._name_function(start, words[0], after)
        else:
            self.pending += (each for each in redirects if each.operator in ("<<", "<<-"))
            self.add_leaf(start, end, ("simple", words, redirects))

    def _read_redirects(self) -> None:
        lexer, redirects = self.lexer, []
        while redirect := read_redirect(lexer, lexer.skip_blanks(self.position), self.depth):
            redirects.append(redirect)
            self.position = redirect.end
        self.pending += (each for each in redirects if each.operator in ("<<", "<<-"))
        self.tokens[-1].redirects = tuple(redirects)

    def _read_function(self, start: int, end: int) -> None:
        name = read_word(self.lexer, self.lexer.skip_blanks(end), self.depth)
        if not name:
            raise self.unexpected(start)
        self._name_function(start, name, self.lexer.skip(_EMPTY_PARENTHESES, name.end))

    def _name_function(self, start: int, name: Word, end: int) -> None:
        self.function = start, name
        self.scan.functions.append(self.function)
        self.position, self.expect = end, "body"

    def _read_prefix(self, word: str, start: int, end: int) -> None:
        lexer = self.lexer
        in_pipeline = self.expect == "stage"
        if word == "!" and in_pipeline:
            raise self.unexpected(start)
        prefixes = [Word(word, start)]
        if word == "coproc" and (name := _COPROCESS_NAME.match(lexer.text, end, lexer.end)):
            prefixes.append(Word(name[1], name.start(1)))
        while word == "time" and (option := _TIME_OPTION.match(lexer.text, end, lexer.end)):
            prefixes.append(Word(option[1], option.start(1)))
            end = option.end()
        # After a pipe `time` is the program, and with no command it has nothing to be a prefix of.
        if (word == "time" and in_pipeline) or _NO_COMMAND.match(lexer.text, end, lexer.end):
            self._read_simple(start)
            return
        self.prefixes += tuple(prefixes)
        self.position = max(end, prefixes[-1].end)
        self.expect = "stage" if word == "coproc" else "pipeline"

    def _open_compound(self, word: str, start: int, end: int) -> None:
        lexer = self.lexer
        second = lexer.skip(_SECOND_PARENTHESIS, start)
        if second > start and (close := lexer.arithmetic_end(second - 1, self.depth)):
            expression = Word(lexer.text[second + 1 : close - 2], second + 1)
            self.add_leaf(start, close, ("arithmetic", expression))
            self._read_redirects()
        elif word == "[[":
            words, close = read_conditional(lexer, start, self.depth)
            self.add_leaf(start, close, ("conditional", words))
            self._read_redirects()
        elif word == "case":
            self.read_case(start, end)
        elif word in ("for", "select"):
            self.read_for(start, end)
        else:
            self.open_frame(OPENED_STATES[word], Token(word, start, end))

    def read_case(self, start: int, end: int) -> None:
        lexer = self.lexer
        subject = read_word(lexer, lexer.skip_blanks(end), self.depth)
        keyword = subject and _IN.match(lexer.text, lexer.skip_lines(subject.end), lexer.end)
        if not keyword:
            raise Fault(start, "This `case` needs a word and then `in`.")
        self.open_frame("case", Token(CASE, start, keyword.end(), (subject,)))

    def read_for(self, start: int, end: int) -> None:
        lexer = self.lexer
        keyword = Word(joined(lexer.text[start:end]), start)
        position = lexer.skip_blanks(end)
        parts: tuple[object, ...]
        if lexer.at("((", position) and (close := lexer.arithmetic_end(position, self.depth)):
            parts, end = (Word(lexer.text[position + 2 : close - 2], position + 2),), close
        elif variable := read_word(lexer, position, self.depth):
            end, items = variable.end, None
            if match := _IN.match(lexer.text, lexer.skip_lines(end), lexer.end):
                end, items = match.end(), []
                while item := read_word(lexer, lexer.skip_blanks(end), self.depth):
                    items.append(item)
                    end = item.end
            parts = keyword, variable, None if items is None else tuple(items)
        else:
            raise Fault(start, f"This `{keyword.text}` is not complete.")
        self.open_frame("for", Token(FOR, start, end, parts))
        if lexer.at(";", position := lexer.skip_blanks(end)):
            self.position = position + 1

    def read_patterns(self, start: int) -> None:
        lexer = self.lexer
        position = start + lexer.at("(", start)
        patterns = []
        while pattern := read_word(lexer, lexer.skip_blanks(position), self.depth):
            patterns.append(pattern)
            position = lexer.skip_blanks(pattern.end) + 1
            if lexer.at(")", position - 1):
                self.tokens.append(Token(PATTERN, start, position, tuple(patterns)))
                self.position = position
                self.enter("arm")
                return
            if not lexer.at("|", position - 1):
                break
        raise Fault(start, "This pattern has no closing `)`.")
