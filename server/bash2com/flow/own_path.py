"""Follows a script's own path through its commands, to find a use that may read the file.

Order is ignored: a variable that ever holds the path always does. Every use counts as reading,
unless it is known not to be.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise

from bash2com.flow import file_uses as uses
from bash2com.shell import tree, walk
from bash2com.shell.script import Script
from bash2com.shell.tree import Body, Command, Redirect, Segment, Word
from bash2com.shell.words import assignment, heredoc_segments, segments

OWN_PATH = (
    r"\$\{?0|BASH_SOURCE|BASH_ARGV0|ZSH_ARGZERO|ZSH_SCRIPT|\.sh\.file|\(%\):-%[xN]|/fd/255|LINENO"
)
_OWN_VARIABLES = ("0", "BASH_SOURCE", "BASH_ARGV0", "ZSH_ARGZERO", "ZSH_SCRIPT", ".sh.file")
_PARAMETER = re.compile(r"(?:\([^)]*\))?!?([\w.]+|[@*]|)(?:\[[^\]]*\])?(.*)", re.DOTALL)
_TO_DIRECTORY = re.compile(r"""%%?["']?[/\\]+.*|(?::[aAP])*:h.*""")
_TO_NAME = re.compile(r"##\*\\?/|/#?\*\\/+|(?::[aAP])*:t.*")
_LINE_ARITHMETIC = re.compile(r"""\bLINENO\b["}\s]*[-+]|\+["\s${]*LINENO\b""")
_SHELL_VARIABLE = re.compile(r"(?:\w*_)?(?:shell|bash|sh|zsh|ksh)(?:_\w*)?")
_DEEPEST_CODE = 12


class Holds(IntEnum):
    """How much of the script's path a value holds."""

    NOTHING = 0
    TEXT = 1  # Among other words, as in a message.
    NAME = 2  # Its last part, which is mostly a label, so only a known reader reads it.
    PATH = 3
    CODE = 4  # Inside a command that reads it.


class ReadsItself(Exception):
    pass


class CountsLines(Exception):
    pass


class Tracer:
    def __init__(self, script: Script) -> None:
        self._script = script
        # By `$variable`, `function(` for its arguments, `function)` for its output, and `/file`.
        self._known = {f"${name}": Holds.PATH for name in _OWN_VARIABLES}
        self._exported: set[str] = set()
        self._function = ""
        self._marks: Sequence[int] = ()
        self._depth = 0
        self.news: set[str] = set()  # Patterns for the places that are still to be looked at.
        self.position = 0  # Of the statement in hand.
        self._learn("/", script.name, Holds.NAME)

    def trace(self, body: Body, marks: Sequence[int], after: tree.AndOr | None) -> None:
        """Look at the statements that hold one of the sorted offsets. `after` follows them."""
        self._marks = marks
        self._body(body, Holds.NOTHING, after)

    def _learn(self, sort: str, name: str, holds: Holds) -> None:
        if holds > self._recall(sort, name) and (name or sort == "("):
            self._known[sort + name] = holds
            self.news.add(rf"{re.escape(name)}(?!\w)" if name else r"\$\{?[1-9@*]")

    def _recall(self, sort: str, name: str) -> Holds:
        return self._known.get(sort + name, Holds.NOTHING)

    def _body(self, body: Body, stdin: Holds, after: tree.AndOr | None = None) -> Holds:
        """What the commands print."""
        printed = Holds.NOTHING
        whole = stdin or (self._function and self._recall("(", self._function))
        for one, following in pairwise((*body, after)):
            assert one
            if not self._depth:
                index = bisect_left(self._marks, one.start)
                if not whole and (index == len(self._marks) or self._marks[index] >= one.end):
                    continue
                self.position = one.start
            first, second = _sole_assignment(one), following and _sole_assignment(following)
            if first and second and first.name == second.name:
                self._reassign(first, second)
                continue
            for pipeline in one.pipelines:
                flowing = stdin
                for stage in pipeline.stages:
                    flowing = self._command(stage, flowing)
                printed = max(printed, flowing)
        return printed

    def _code(self, code: str, stdin: Holds = Holds.NOTHING) -> Holds:
        body = walk.readable(code) if self._depth < _DEEPEST_CODE else None
        if body is None:
            if re.search(OWN_PATH, code):
                raise ReadsItself
            return Holds.NOTHING
        self._depth += 1
        printed = self._body(body, stdin)
        self._depth -= 1
        return printed

    def _command(self, command: Command, stdin: Holds) -> Holds:
        if isinstance(command, tree.Function):
            outer, self._function = self._function, command.name.text
            self._learn(")", self._function, self._command(command.body, Holds.NOTHING))
            self._function = outer
            return Holds.NOTHING
        stdin = max([stdin, *map(self._redirect, command.redirects)])
        if isinstance(command, tree.Simple):
            given = max(map(self._assign, command.assignments), default=Holds.NOTHING)
            printed = self._call(command.words, stdin, command.redirects, given)
        else:
            if isinstance(command, tree.Arithmetic):
                _check_arithmetic(command.expression.text)
            held = max(map(self._word, walk.words(command)), default=Holds.NOTHING)
            if isinstance(command, tree.For):
                held = self._recall("(", self._function) if command.items is None else held
                self._learn("$", command.variable.text, held)
            elif isinstance(command, tree.Conditional) and "=~" in (w.text for w in command.words):
                self._learn("$", "BASH_REMATCH", min(held, Holds.NAME))
            printed = max((self._body(b, stdin) for b in walk.bodies(command)), default=stdin)
        elsewhere = any(r.operator == ">&" and r.target.text == "2" for r in command.redirects)
        return Holds.NOTHING if elsewhere else printed

    def _redirect(self, redirect: Redirect) -> Holds:
        """What it puts on standard input."""
        if redirect.body is not None:
            expands = walk.expands(redirect)
            return self._joined(heredoc_segments(redirect.body) if expands else ())
        held = self._word(redirect.target)
        if redirect.operator == "<<<" or redirect.target.text.startswith("<("):
            return held
        if redirect.operator in ("<", "<>") and held >= Holds.NAME:
            raise ReadsItself
        return Holds.NOTHING

    def _assign(self, assigned: tree.Assignment) -> Holds:
        values = assigned.elements or (assigned.value,)
        held = max(self._word(value, splits=False) for value in values)
        self._learn("$", assigned.name.partition("[")[0], held)
        return held

    def _reassign(self, first: tree.Assignment, second: tree.Assignment) -> None:
        """In `dir=$0; dir=$(dirname "$dir")`, only the second statement sees the path."""
        before = self._recall("$", first.name)
        self._known[f"${first.name}"] = max(before, self._word(first.value))
        held = self._word(second.value, splits=False)
        self._known[f"${first.name}"] = before
        self._learn("$", first.name, held)

    def _word(self, word: Word, splits: bool = True) -> Holds:
        runs = segments(word)
        held = self._joined(runs)
        is_split = splits and len(runs) == 1 and not runs[0].quoted
        return Holds.NAME if held is Holds.TEXT and is_split else held

    def _joined(self, runs: Sequence[Segment]) -> Holds:
        held, before = Holds.NOTHING, ""
        holdings = list(map(self._segment, runs))
        if not any(holdings):
            return held
        spaced = any(run.kind == "literal" and re.search(r"\s", run.inner) for run in runs)
        for index, (run, own) in enumerate(zip(runs, holdings, strict=True)):
            after = "".join(map(uses.spelling, runs[index + 1 : index + 3])) if own else ""
            if run.kind == "literal":
                before += run.inner
            # `$0.log` is another file, but `${0%.*}.sh` is the same one.
            if re.match(r"[\w./-]", after) and not re.fullmatch(r"\.(?:ba|k|z)?sh", after):
                own = Holds.NOTHING
            if own and spaced:
                own = Holds.CODE if uses.READING_CODE.search(before) else _within_text(own)
            elif own is Holds.NAME:
                own = self._placed(before, run)
            held = max(held, own)
            before = (before + ("" if run.kind == "literal" else "$"))[-200:]
        return held

    def _placed(self, before: str, name: Segment) -> Holds:
        """What the script's name amounts to after a prefix, in which `$` is any expansion."""
        if name.kind == "literal":
            before = re.sub(r"[^/=]*\Z", "", before)
        if "://" in before or re.search(r"[\w.-]\Z", before):
            return Holds.NOTHING
        is_telling = name.kind != "literal" or "." in self._script.name
        return Holds.PATH if is_telling and before in ("./", "$/") else Holds.NAME

    def _segment(self, run: Segment) -> Holds:
        if run.kind == "literal":
            if run.inner.endswith("/fd/255"):
                return Holds.PATH
            return self._recall("/", run.inner.rpartition("/")[2].rpartition("=")[2])
        if run.kind in walk.SUBSTITUTIONS:
            backticked = run.source.text.startswith("`")
            return self._code(re.sub(r"\\([`$\\])", r"\1", run.inner) if backticked else run.inner)
        if run.kind == "arithmetic":
            _check_arithmetic(run.inner)
            self._word(Word(run.inner, 0))
            return Holds.NOTHING
        parameter = _PARAMETER.fullmatch(run.inner)
        assert parameter
        name, operation = parameter.groups()
        is_argument = name in ("@", "*") or (name.isdecimal() and name != "0")
        held = self._recall("(", self._function) if is_argument else self._recall("$", name)
        if not name and operation in (":-%x", ":-%N"):
            return Holds.PATH
        if not operation:
            return held
        operand = self._word(Word(operation.lstrip(":-=+#"), 0), splits=False)
        if re.match(r":?=", operation):
            self._learn("$", name, operand)
        if re.match(r":?[-=+]", operation) or (not name and operation.startswith("$")):
            held = max(held, operand)
        if _TO_DIRECTORY.fullmatch(operation):
            return Holds.NOTHING
        return min(held, Holds.NAME) if _TO_NAME.fullmatch(operation) else held

    def _call(
        self, words: Sequence[Word], stdin: Holds, redirects: Sequence[Redirect], given: Holds
    ) -> Holds:
        """What a simple command prints. `given` is what its own variables hold."""
        held = [self._word(word) for word in words]
        start = uses.past_wrappers(words)
        if Holds.CODE in held[: start + 1]:
            raise ReadsItself
        if start >= len(words):
            return Holds.NOTHING
        name, arguments = uses.program(words[start]), words[start + 1 :]
        if [word.text for word in words[:2]] in (["command", "-v"], ["command", "-V"]):
            return Holds.PATH if any(held) else Holds.NOTHING
        if held[start] and (held[start] > Holds.NAME or "$" in words[start].text):
            return Holds.NOTHING  # It runs itself.
        given = max(
            [given, *(h for w, h in zip(words[:start], held, strict=False) if uses.sets(w))]
        )
        held = held[start + 1 :]
        most = max(held, default=Holds.NOTHING)
        if name in ("let", "expr"):
            _check_arithmetic(" ".join(word.text for word in arguments))
        if name in self._script.function_names:
            self._learn("(", name, Holds.NOTHING if most is Holds.TEXT else most)
            return max(stdin, self._recall(")", name))
        if name in uses.SHELLS or _SHELL_VARIABLE.fullmatch(name):
            return self._shell(arguments, held, stdin, redirects)
        if name in ("eval", "trap"):
            return self._code(" ".join(map(uses.unquoted, arguments)), stdin)
        if (printed := self._harmless(name, arguments, most, stdin)) is not None:
            return printed
        if name == "xargs":
            run = arguments[uses.past_options(arguments, 0, "-n -I -P -L -d") :]
            fed = [Word("$0", 0)] if run and stdin >= Holds.NAME else []
            return self._call([*run, *fed], Holds.NOTHING, (), given) if run else stdin
        name = name if name in uses.READERS else name.rstrip("0123456789.")
        if name in uses.INTERPRETERS:
            code = " ".join(w.text for w in (*arguments, *(r.body for r in redirects if r.body)))
            is_program = any(redirect.body for redirect in redirects)
            if (is_program and stdin) or self._exported.intersection(re.findall(r"\w+", code)):
                raise ReadsItself
            most = Holds.NAME if most and "awk" not in name else most
        if max(most, given) >= Holds.PATH or (most is Holds.NAME and name in uses.READERS):
            raise ReadsItself
        if stdin >= Holds.NAME and name in uses.TAKES_NAMES:
            raise ReadsItself
        return stdin

    def _harmless(
        self, name: str, arguments: Sequence[Word], most: Holds, stdin: Holds
    ) -> Holds | None:
        """What a program that reads none of its arguments prints; None for any other."""
        texts = [word.text for word in arguments]
        if name in uses.DECLARERS:
            for assigned in filter(None, map(assignment, arguments)):
                self._assign(assigned)
            if name == "export" or "-x" in texts:
                names = {text.partition("=")[0] for text in texts}
                fresh = {n for n in names - self._exported if self._recall("$", n) >= Holds.PATH}
                self._exported |= fresh
                self.news |= set(map(re.escape, fresh))
        elif name in ("read", "mapfile", "readarray"):
            for variable in [text for text in texts if text.isidentifier()] or ["REPLY", "MAPFILE"]:
                self._learn("$", variable, stdin)
        elif name == "set":
            self._learn("(", self._function, most)
        elif name == "printf" and texts[:1] == ["-v"] and len(texts) > 1:
            self._learn("$", uses.unquoted(arguments[1]), most)
        elif name in uses.COPIERS:
            if any(self._word(word) >= Holds.PATH for word in arguments[:-1]):
                for last in segments(arguments[-1])[-1:]:
                    sort = "/" if last.kind == "literal" else "$"
                    self._learn(sort, last.inner.rpartition("/")[2], Holds.NAME)
        elif name in uses.PRINTERS:
            return most
        elif name in uses.RESOLVERS:
            return Holds.PATH if most >= Holds.NAME else Holds.NOTHING
        elif name == "basename":
            return min(most, Holds.NAME)
        elif name not in uses.NEVER_READ and not uses.LOGGER.fullmatch(name):
            return None
        return Holds.NOTHING

    def _shell(
        self,
        arguments: Sequence[Word],
        held: Sequence[Holds],
        stdin: Holds,
        redirects: Sequence[Redirect],
    ) -> Holds:
        """A shell may run the script, but code that is handed its path may do anything."""
        first = uses.past_options(arguments, 0, "-o -O")
        is_code = any(re.fullmatch(r"-[a-z]*c[a-z]*", word.text) for word in arguments[:first])
        reruns = not is_code and any(held[first : first + 1])
        if Holds.CODE in (stdin, *held) or (not reruns and Holds.PATH in held[first + 1 :]):
            raise ReadsItself
        if is_code and first < len(arguments):
            return self._code(uses.unquoted(arguments[first]), stdin)
        for redirect in redirects:
            if redirect.body:
                self._code(redirect.body.text)
        return Holds.NOTHING


def _sole_assignment(one: tree.AndOr) -> tree.Assignment | None:
    match one.pipelines:
        case [tree.Pipeline(stages=[tree.Simple(assignments=[sole], words=[], redirects=[])])]:
            is_plain = sole.name.isidentifier() and sole.elements is None and not sole.appends
            return sole if is_plain else None
    return None


def _within_text(held: Holds) -> Holds:
    return held if held is Holds.CODE else Holds.TEXT


def _check_arithmetic(expression: str) -> None:
    if _LINE_ARITHMETIC.search(expression):
        raise CountsLines
