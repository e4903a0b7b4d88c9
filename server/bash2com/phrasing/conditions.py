"""The expressions of `test`, `[ ]` and `[[ ]]`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from bash2com.phrasing import expansions, idioms, known_values, subjects
from bash2com.phrasing.arithmetic import COMPARISONS
from bash2com.phrasing.clause import Clause, Test, say
from bash2com.phrasing.context import Context
from bash2com.phrasing.explanation import Role
from bash2com.phrasing.redirections import STREAMS
from bash2com.semantics.values import VARIABLE, Value, joined
from bash2com.shell.tree import Conditional, Segment, Word
from bash2com.text.features import Feature, agreeing, has
from bash2com.text.wording import Quote, Wording, listed, phrase, separated


def _is(quality: str) -> tuple[str, str]:
    return f"is {quality}", f"is not {quality}"


_UNARY = {
    "-a": ("exists", "does not exist"),
    "-b": _is("a block device"),
    "-c": _is("a character device"),
    "-d": _is("a directory"),
    "-e": ("exists", "does not exist"),
    "-f": ("exists as a regular file", "does not exist as a regular file"),
    "-g": ("has the setgid bit", "lacks the setgid bit"),
    "-h": _is("a symbolic link"),
    "-k": ("has the sticky bit", "lacks the sticky bit"),
    "-n": ("is not empty", "is empty"),
    "-o": _is("an enabled shell option"),
    "-p": _is("a named pipe"),
    "-r": _is("readable"),
    "-s": ("exists and is not empty", "is missing or empty"),
    "-t": _is("a terminal"),
    "-u": ("has the setuid bit", "lacks the setuid bit"),
    "-v": _is("set"),
    "-w": _is("writable"),
    "-x": _is("executable"),
    "-z": _is("empty"),
    "-G": _is("owned by the current group"),
    "-L": _is("a symbolic link"),
    "-N": ("was modified since it was last read", "was not modified since it was last read"),
    "-O": _is("owned by the current user"),
    "-R": _is("a name reference"),
    "-S": _is("a socket"),
}
_SUBJECTS = {
    "-n": "text",
    "-z": "text",
    "-o": "name",
    "-v": "variable",
    "-R": "variable",
    "-t": "file descriptor",
}
_NUMERIC = {"-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}
_BINARY: dict[str, tuple[Wording, Wording]] = {
    **{operator: COMPARISONS[symbol] for operator, symbol in _NUMERIC.items()},
    "=": ("is", "is not"),
    "==": ("is", "is not"),
    "!=": ("is not", "is"),
    "<": ("sorts before", "does not sort before"),
    ">": ("sorts after", "does not sort after"),
    "=~": ("matches the regular expression", "does not match the regular expression"),
    "-nt": _is("newer than"),
    "-ot": _is("older than"),
    "-ef": _is("the same file as"),
}
_GLOBBED = " (which the shell first replaces with the paths that match it)"
_AS_WRITTEN = " (taken literally, not as a pattern)"
_MAX_NESTING = 16


class _Malformed(Exception):
    pass


def either(tests: Sequence[Test], conjunction: str) -> Test:
    """Join tests with "and" or "or". Those that are joins themselves are put in parentheses."""
    if len(tests) == 1:
        return tests[0]

    def side(wordings: Sequence[Wording], word: str) -> Wording:
        if merged := _merged(wordings, word):
            return merged
        other = Feature.AND if word == "or" else Feature.OR
        clear = [("(", w, ")") if has(w, other) else w for w in wordings]
        return separated(clear, f" {word} ") if len(clear) < 4 else listed(clear, word)

    opposite = "or" if conjunction == "and" else "and"
    return Test(
        side([t.holds for t in tests], conjunction), side([t.fails for t in tests], opposite)
    )


def _merged(comparisons: Sequence[Wording], conjunction: str) -> Wording | None:
    """ "`x` is `a` or `x` is `b`" as "`x` is `a` or `b`", and likewise "is not `a` or `b`"."""
    verb = "is" if conjunction == "or" else "is not"
    rows = [row for row in comparisons if isinstance(row, tuple) and row[2:4] == (verb, " ")]
    if len(rows) < len(comparisons) or len({phrase(row[0]) for row in rows}) > 1:
        return None
    return (*rows[0][:4], listed((row[4] for row in rows), "or"))


def test_command(context: Context, name: Value, arguments: Sequence[Value]) -> Clause:
    context.note(name, "command", "evaluate a condition; the exit status is 0 if it holds")
    if name.text.endswith("["):
        if not arguments or arguments[-1].text != "]":
            if all(word.literal or word.segments[-1].quoted for word in arguments[-1:]):
                text = "fail with an error, as the test {0} does not end with the word {1}"
                return Clause(say(text, joined([name, *arguments], as_written=True), Quote("]")))
            return _unread([name, *arguments])
        arguments = arguments[:-1]
    clause = _evaluated(context, arguments, extended=False)
    if clause.known or not _is_no_test(arguments):
        return clause
    text = "fail with an error, as {0} is no expression that {1} can test"
    return Clause(say(text, joined(arguments, as_written=True), name))


def _is_no_test(words: Sequence[Value]) -> bool:
    """Whether words that could not be read are wrong, whatever their variables hold."""
    if len(words) == 3 and words[1].text == "=~":
        return True
    operators = {*_BINARY, "-a", "-o"}
    return (
        len(words) > 1
        and words[0].literal
        and words[0].text[:1].isalpha()
        and words[1].literal
        and words[1].text not in operators
    )


def conditional(context: Context, node: Conditional) -> Clause:
    meaning = "evaluate a condition, without splitting or globbing its words"
    context.note(Word("[[", node.start), "keyword", meaning)
    words = [context.value(word) for word in node.words]
    clause = _evaluated(context, words, extended=True)
    remarks = []
    for index, (operator, word) in enumerate(pairwise(words[:_MAX_NESTING]), 1):
        matches = operator.written in ("=~", "=", "==", "!=")
        pattern = known_values.pattern(context, node, word) if matches else None
        if pattern and (operator.text == "=~" or expansions.is_pattern(pattern)):
            words[index] = pattern
            remarks.append(say("{0} is {1}", word, pattern))
    if not remarks or clause.test is None:
        return clause
    clause = _evaluated(context.scratch(), words, extended=True)
    return replace(clause, modifiers=(("as ", listed(remarks)),))


def _unread(words: Sequence[Value]) -> Clause:
    what = (" ", joined(words, as_written=True)) if words else ()
    return Clause(say("evaluate the condition{0}", what), known=False, obvious=True)


def _evaluated(context: Context, words: Sequence[Value], extended: bool) -> Clause:
    expression = _Expression(context, words, extended)
    try:
        test = expression.joined("or", 0)
    except _Malformed:
        return _unread(words)
    if expression.position < len(words):
        return _unread(words)
    for note in expression.notes:
        context.note(*note)
    return Clause(test=test)


def _stated(subject: Wording, verbs: Sequence[Wording], *rest: Wording) -> Test:
    return Test(*((subject, " ", agreeing(subject, verb), *rest) for verb in verbs))


def _may_be_empty(segment: Segment) -> bool:
    if segment.kind == "literal":
        return not segment.inner
    return segment.kind == "command" or (
        segment.kind == "parameter"
        and segment.inner not in ("#", "?", "$")
        and not segment.inner.startswith("#")
    )


class _Expression:
    def __init__(self, context: Context, words: Sequence[Value], extended: bool) -> None:
        self.context, self.words, self.extended = context, words, extended
        self.position = 0
        # The parts are only known to be right once the whole expression has been read.
        self.notes: list[tuple[Value, Role, Wording]] = []
        self.joins = {"or": "||", "and": "&&"} if extended else {"or": "-o", "and": "-a"}

    def _note(self, word: Value, role: Role, meaning: Wording) -> None:
        self.notes.append((word, role, meaning))

    def _peek(self, ahead: int = 0) -> str | None:
        """An upcoming word as an operator. In `[[ ]]`, a quoted word is never one."""
        if self.position + ahead >= len(self.words):
            return None
        word = self.words[self.position + ahead]
        return word.written if self.extended else word.text

    def _next(self) -> Value:
        if self.position >= len(self.words):
            raise _Malformed
        self.position += 1
        return self.words[self.position - 1]

    def joined(self, conjunction: str, depth: int) -> Test:
        tests = []
        while True:
            tests.append(self.joined("and", depth) if conjunction == "or" else self._primary(depth))
            if self._peek() != self.joins[conjunction]:
                return either(tests, conjunction)
            sides = "either side holds" if conjunction == "or" else "both sides hold"
            self._note(self._next(), "operator", f"true if {sides}")

    def _primary(self, depth: int) -> Test:
        if depth > _MAX_NESTING:
            raise _Malformed
        first, second = self._peek(), self._peek(1)
        # Of three words, the middle one is the operator if it can be: `[ ! -a f ]` always holds.
        joins = not self.extended and len(self.words) == 3 and second in ("-a", "-o")
        if joins:
            return self._word(self._next())
        if second in _BINARY and self._peek(2) is not None and (self.extended or second != "=~"):
            return self._idiom(self._binary(self._next(), self._next(), self._next()), 3)
        if first == "!" and second is not None:
            self._note(self._next(), "operator", "true if what follows is false")
            return self._primary(depth + 1).negated()
        if first == "(" and second is not None:
            self._note(self._next(), "operator", "groups the conditions up to its `)`")
            test = self.joined("or", depth + 1)
            if self._next().text != ")":
                raise _Malformed
            return test
        if first in _UNARY and second is not None:
            return self._idiom(self._unary(self._next(), self._next()), 2)
        return self._idiom(self._word(self._next()), 1)

    def _idiom(self, literal: Test, length: int) -> Test:
        words = self.words[self.position - length : self.position]
        return idioms.test(self.context, words, self.extended) or literal

    def _word(self, word: Value) -> Test:
        if word.splat and word.text != "$*":
            raise _Malformed
        self._note(word, "operand", "true if this text is not empty")
        test = _stated(subjects.subject(self.context, word), _UNARY["-n"])
        if all(map(_may_be_empty, word.segments)):
            return test
        return Test((test.holds, " (always true)"), (test.fails, " (never true)"))

    def _unary(self, operator: Value, operand: Value) -> Test:
        verbs = _UNARY[operator.text]
        kind = _SUBJECTS.get(operator.text, "path")
        self._note(operator, "option", f"true if the {kind} {verbs[0]}")
        self._note(operand, "operand", f"the {kind} to test")
        subject = (
            subjects.subject(self.context, operand)
            if kind == "text"
            else subjects.output(self.context, operand)
        )
        if operator.text == "-t":
            subject = STREAMS.get(operand.text) or say("file descriptor {0}", operand)
        if kind == "variable" and not operand.literal and not re.match(r"\w+\[", operand.text):
            subject = expansions.variable_named(operand)
        if kind == "path" and set("*?") & set(operand.unquoted):
            subject = (subject, _AS_WRITTEN if self.extended else _GLOBBED)
        if operator.text == "-n" and not self.extended and re.fullmatch(VARIABLE, operand.written):
            # With no quotes an empty value leaves `[ -n ]`, which holds.
            holds = say("{0} is not empty (unquoted, it passes when empty too)", operand)
            fails = say(
                "the test {0} fails (unquoted, it passes even when {1} is empty)",
                joined([operator, operand], as_written=True),
                operand,
            )
            return Test(holds, fails)
        return _stated(subject, verbs)

    def _binary(self, left: Value, operator: Value, right: Value) -> Test:
        verbs = _BINARY[operator.text]
        textual = operator.text in ("=", "==", "!=")
        globbed = self.extended and textual and expansions.is_pattern(right)
        if globbed:
            noun = "" if right.expansion and right.expansion.kind == "command" else " the pattern"
            matching = (f"matches{noun}", f"does not match{noun}")
            verbs = matching[::-1] if operator.text == "!=" else matching
        if operator.text == "=~" and all(segment.quoted for segment in right.segments):
            verbs = ("contains", "does not contain")
        kind = (
            "number" if operator.text in _NUMERIC else "file" if operator.text[0] == "-" else "text"
        )
        meaning = (f"true if the {kind} on the left ", verbs[0], " the one on the right")
        if operator.text == "=~" or globbed:
            meaning = ("true if the text on the left ", verbs[0], " on the right")
        self._note(operator, "option" if operator.text[0] == "-" else "operator", meaning)
        for side in (left, right):
            self._note(side, "operand", f"{kind} to compare")
        from bash2com.phrasing.pieces import shell_patterns

        if operator.text == "=~":
            return shell_patterns.regex_test(
                self.context, subjects.subject(self.context, left), right
            )
        if globbed and (
            test := shell_patterns.glob_test(
                self.context, subjects.subject(self.context, left), [right]
            )
        ):
            return test.negated() if operator.text == "!=" else test
        # The old guard against empty operands: `[ "x$a" = xb ]`.
        if textual and left.text[:2] in ("x$", "X$") and right.text[:1] == left.text[0]:
            left, right = left.slice(1), right.slice(1)
        if kind == "file":
            return Test(*((left.quote, " ", verb, " ", right.quote) for verb in verbs))
        if kind == "number":
            return self._numeric(left, verbs, right)
        other = (
            subjects.output(self.context, right)
            if right.text
            else "empty"
            if textual
            else "an empty string"
        )
        if not self.extended and set("*?") & set(right.unquoted):
            other = (other, _GLOBBED)
        return _stated(subjects.subject(self.context, left), verbs, " ", other)

    def _numeric(self, left: Value, verbs: Sequence[Wording], right: Value) -> Test:
        """`[[ ]]` evaluates each side as arithmetic, and `[ ]` wants decimal integers."""
        other = right.number if right.text.isdigit() else None
        other = other or (subjects.output(self.context, right) if right.text else "an empty string")
        if self.extended and re.fullmatch("0+[0-7]{2,9}", right.text) and int(right.text) > 7:
            other = (other, f" (octal, so {int(right.text, 8)})")
        if self.extended and right.text.isidentifier():
            other = ("the number in the variable ", other)
        test = _stated(subjects.subject(self.context, left), verbs, " ", other)
        wrong = [
            v for v in (left, right) if v.literal and not re.fullmatch(r"\s*[-+]?\d+\s*", v.text)
        ]
        if self.extended or not wrong:
            return test
        error = say(" (an error, as {0} is not an integer)", wrong[0])
        return Test((test.holds, error), (test.fails, error))
