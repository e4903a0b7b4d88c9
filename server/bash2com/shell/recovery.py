"""Scans a command line that Bash would refuse, and repairs its skeleton as it goes.

Whatever cannot be read becomes one stand-in command, and whatever is left open is closed, so
tree-sitter always gets a valid skeleton. Each repair is noted as damage to one statement.
"""

import re

from bash2com.shell.grammar import TRANSITIONS, Frame
from bash2com.shell.lexer import WORD_BREAK, Fault, TooDeep, is_continued
from bash2com.shell.limits import MAX_NESTING
from bash2com.shell.scanner import Scanner
from bash2com.shell.tokens import CASE, FOR, LEAF, PATTERN, Damage, Token
from bash2com.shell.tree import Redirect, Word

_CLOSER = re.compile(rf"(?:then|elif|else|fi|do|done|esac|\}}){WORD_BREAK}|;;&?|;&|\)")
# The end of an unreadable line that still says what it opens or closes.
_RESUMABLE = re.compile(
    r"(?:;[ \t]*+(?P<keyword>then|do|fi|done|esac|\})(?:[ \t]*+;;)?|(?P<arm>;;&?|;&)"
    r"|(?P<group>(?:&&|\|\|)[ \t]*+\{))\Z"
)
_LIKE_AN_ARM = re.compile(r"\(?[^(\n]{0,1000}\)|[^\n]{0,1000};;")
_QUOTED = re.compile(r"""\\[\s\S]|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+["]|`[^`\n]*+`""")
# A `#` may start a comment, in which a closer would close nothing.
_LEFT_OPEN = re.compile(r"""['"`\\]|(?<!<)<<(?!<)|[(\[{].{0,200}\s#""")
_PARENTHESES = re.compile(r"[ \t]*\([ \t]*\)")

_MISSING_KEYWORDS = {"if": "then", "loop": "do", "for": "do"}
_MISSING_CLOSERS = {
    "then": "fi",
    "else": "fi",
    "do": "done",
    "for {": "}",
    "{": "}",
    "(": ")",
    "case": "esac",
    "arm": "esac",
}


def _may_span_lines(code: str) -> bool:
    """Whether unreadable code may leave a quote, a bracket or a heredoc open."""
    bare = _QUOTED.sub("_", code)
    return bool(_LEFT_OPEN.search(bare)) or any(
        text.count(opener) > text.count(closer) or text.rfind(opener) > text.rfind(closer)
        for text in (code, bare)
        for opener, closer in (("(", ")"), ("[", "]"), ("${", "}"))
    )


class Repairer(Scanner):
    def step(self) -> None:
        try:
            super().step()
        except Fault as fault:
            self._repair(fault)

    def finish(self) -> None:
        if self.frames and self.frames[-1].first_break:
            self._cut(*self.frames[-1].first_break)
        while self.pending:
            self.read_heredoc(self.pending.pop())
        self._complete_command()
        while self.frames:
            self._unwind()
        super().finish()

    def _cut(self, token_count: int, position: int) -> None:
        """End here, because what follows a compound that never closes is not part of it."""
        scan = self.scan
        del scan.tokens[token_count:]
        scan.heredocs = [each for each in scan.heredocs if each.redirect < position]
        scan.comments = [each for each in scan.comments if each[0] < position]
        scan.functions = [each for each in scan.functions if each[0] < position]
        scan.damage = [each for each in scan.damage if each.start < position]
        if scan.guessed_at is not None and scan.guessed_at >= position:
            scan.guessed_at = None
        self.position, self.expect = position, "list"
        self.pending, self.prefixes, self.function = [], (), None

    def read_heredoc(self, redirect: Redirect) -> None:
        try:
            super().read_heredoc(redirect)
        except Fault as fault:
            self.scan.damage.append(Damage(redirect.start, redirect.end, fault.problem))
            self._guess(redirect.start)

    def read_for(self, start: int, end: int) -> None:
        try:
            super().read_for(start, end)
        except Fault:
            keyword = Word(self.lexer.text[start:end], start)
            self.open_frame("for", Token(FOR, start, end, (keyword, Word("", end), None)))
            raise

    def read_case(self, start: int, end: int) -> None:
        try:
            super().read_case(start, end)
        except Fault as fault:
            stop, resume = self._skip_line(start, fault)
            self.open_frame("case", Token(CASE, start, stop, (Word("", end),)))
            self.position = resume

    def advance(self, word: str, start: int, end: int) -> None:
        # A compound without its closer would take that of the one around it.
        if self.is_outdented(word, start) and self._owner(word, start) is not self.frames[-1]:
            raise self.unexpected(start)
        super().advance(word, start, end)

    def check_depth(self, start: int) -> None:
        """Let it nest: `close_frame` folds what is too deep, once its end is known."""

    def close_frame(self) -> None:
        self._fold_if_too_deep()
        super().close_frame()

    def _fold_if_too_deep(self) -> None:
        if len(self.frames) == MAX_NESTING + 1:
            index = self.frames[-1].opener
            first, end = self.tokens[index], self.tokens[-1].end
            first.skeleton, first.end, first.parts = LEAF, end, ("broken",)
            del self.tokens[index + 1 :]
            self.scan.damage.append(Damage(first.start, end, TooDeep(end).problem))

    def _repair(self, fault: Fault) -> None:
        start = self.position
        closer = _CLOSER.match(self.lexer.text, start, self.lexer.end)
        if closer and self._take_closer(closer[0], start, closer.end()):
            return
        state = self.frames[-1].state if self.frames else ""
        begins_line = self.lexer.begins_line(start)
        if state == "for" and self.frames[-1].first_break:
            self._supply_keyword(self.frames[-1])
        elif state == "case":
            self._repair_patterns(start, fault)
        elif begins_line and (self.expect == "body" or (closer and self.is_dangling())):
            self._complete_command()
            self.end_list()
        else:
            if closer and not self.is_dangling():
                fault.problem = f"Nothing is open for `{closer[0]}` to follow."
            self._skip_command(start, fault, in_header=state == "for")

    def _take_closer(self, word: str, start: int, end: int) -> bool:
        """Repair what stands between a keyword and the compound that it belongs to, if any."""
        frame = self._owner(word, start)
        if not frame:
            return False
        self._complete_command()
        while frame is not self.frames[-1]:
            self._unwind()
        if (frame.state, word) not in TRANSITIONS:
            self._supply_keyword(frame)
        if frame.state not in ("for", "case"):
            self._fill(frame, f"There is no command before `{word}`.")
        self.position = start
        return True

    def _owner(self, word: str, start: int) -> Frame | None:
        """The open compound that a keyword belongs to, going by indentation where it can."""
        frames = [
            frame
            for frame in self.frames[: -MAX_NESTING - 1 : -1]
            if (frame.state, word) in TRANSITIONS
            or (_MISSING_KEYWORDS.get(frame.state), word) in TRANSITIONS
        ]
        if not frames or word[0] == ";" or not self.lexer.begins_line(start):
            return frames[0] if frames else None
        own = self.lexer.indentation(start)
        offsets = [self.lexer.indentation(self.tokens[each.opener].start) - own for each in frames]
        if offsets[0] > 0 and 0 in offsets:
            return frames[offsets.index(0)]
        return frames[0] if offsets[0] >= 0 or frames[0] is self.frames[-1] else None

    def _complete_command(self) -> None:
        """Supply the command that an operator, a prefix or a function's name is waiting for."""
        if not self.is_dangling():
            return
        if self.function:
            start, name = self.function
            end, problem = self.lexer.skip(_PARENTHESES, name.end), "This function has no body."
        else:
            last = self.prefixes[-1] if self.prefixes else self.tokens[-1]
            start, end = last.start, last.end
            problem = f"No command follows `{self.lexer.text[start:end][:20]}`."
        position = self.position
        self.add_leaf(end, end, ("broken",))
        self.position = position
        self.scan.damage.append(Damage(start, end, problem))

    def _fill(self, frame: Frame, problem: str) -> None:
        """Put a command of no length in a list that must not be empty."""
        if frame.latest == len(self.tokens) - 1:
            end = self.tokens[-1].end
            self.tokens += Token(LEAF, end, end, ("broken",)), Token(";", end, end)
            if frame.state != "arm":
                self._blame(frame, problem)

    def _blame(self, frame: Frame, problem: str) -> None:
        opener = self.tokens[frame.opener]
        self.scan.damage.append(Damage(opener.start, opener.end, problem))

    def _last_end(self, token_count: int) -> int:
        token = self.tokens[token_count - 1]
        if token.skeleton == ";":
            token = self.tokens[token_count - 2]
        return token.redirects[-1].end if token.redirects else token.end

    def _supply_keyword(self, frame: Frame) -> None:
        """End a header that lacks its `then` or `do` where its line ends."""
        keyword = _MISSING_KEYWORDS[frame.state]
        self.end_list()
        index = frame.first_break[0] if frame.first_break else len(self.tokens)
        end, latest = self._last_end(index), self.tokens[frame.latest]
        supplied = [Token(keyword, end, end)]
        if index == frame.latest + 1 and frame.state != "for":
            supplied[:0] = Token(LEAF, end, end, ("broken",)), Token(";", end, end)
        self.tokens[index:index] = supplied
        self.scan.damage.append(Damage(latest.start, latest.end, f"`{keyword}` is missing."))
        frame.state, frame.latest, frame.first_break = keyword, index + len(supplied) - 1, None

    def _unwind(self) -> None:
        """Close the innermost compound, which the source does not."""
        frame = self.frames[-1]
        if frame.state in _MISSING_KEYWORDS:
            self._supply_keyword(frame)
        closer = _MISSING_CLOSERS[frame.state]
        self._blame(frame, f"The closing `{closer}` is missing.")
        self.end_list()
        if frame.state != "case":
            self._fill(frame, f"The closing `{closer}` is missing.")
        end = self._last_end(len(self.tokens))
        self.tokens.append(Token("done" if frame.state == "for {" else closer, end, end))
        self._fold_if_too_deep()
        self.frames.pop()
        self.expect = "operator"
        self.end_list()

    def _repair_patterns(self, start: int, fault: Fault) -> None:
        opener = self.tokens[self.frames[-1].opener]
        if (
            self.lexer.begins_line(start)
            and self.lexer.indentation(start) <= self.lexer.indentation(opener.start)
            and not _LIKE_AN_ARM.match(self.lexer.text, start)
        ):
            self._unwind()
            return
        stop, self.position = self._skip_line(start, fault)
        self.tokens.append(Token(PATTERN, start, stop, (Word("", start),)))
        self.enter("arm")

    def _skip_command(self, start: int, fault: Fault, in_header: bool) -> None:
        stop, resume = self._skip_line(start, fault)
        if in_header:
            self.tokens[-1].end = stop
        else:
            if self.expect == "operator":  # Join it to the command that it spoils.
                self.tokens.append(Token("|", start, start))
            self.add_leaf(start, stop, ("broken",))
            if not self.lexer.at(("&&", "||"), resume):
                self.end_list()
        self.position = resume

    def _skip_line(self, start: int, fault: Fault) -> tuple[int, int]:
        """Give up on the rest of the line at fault. Gives its end, and where to go on from."""
        text, limit = self.lexer.text, self.lexer.end
        blamed = resume = max(start, fault.position)
        while (resume := text.find("\n", resume, limit)) >= 0 and is_continued(text, resume + 1):
            resume += 1
        resume = limit if resume < 0 else resume
        stop = start + len(text[start:resume].rstrip(" \t\r"))
        if _may_span_lines(text[start:stop]):
            self._guess(start)
        if ending := _RESUMABLE.search(text, max(blamed + 1, stop - 200), stop):
            resume = ending.start(ending.lastgroup or 0)
            stop = start + len(text[start : ending.start()].rstrip(" \t"))
        self.scan.damage.append(Damage(min(start, stop - 1), stop, fault.problem))
        return stop, resume

    def _guess(self, position: int) -> None:
        if self.scan.guessed_at is None or position < self.scan.guessed_at:
            self.scan.guessed_at = position
