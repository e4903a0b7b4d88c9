"""Reads the arguments of find: its start points, and its expression with the real precedence.

Every position here is an index into the words given, which do not include `find` itself.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from bash2com.languages.source import Program

RUNS = frozenset(("-exec", "-execdir", "-ok", "-okdir"))
WRITES = frozenset(("-fprint", "-fprint0", "-fprintf", "-fls"))
PRINTS = frozenset(("-print", "-print0", "-printf", "-ls"))
# With none of these, find prints whatever the whole expression is true for.
ACTIONS = RUNS | WRITES | PRINTS | {"-delete"}
# These are true wherever they stand. The last four affect only what follows them.
OPTIONS = {
    "-H", "-L", "-P", "-D", "-E", "-O", "-maxdepth", "-mindepth", "-depth", "-d", "-xdev", "-mount",
    "-noleaf", "-files0-from", "-ignore_readdir_race", "-noignore_readdir_race", "-warn", "-nowarn",
    "-daystart", "-follow", "-regextype",
}  # fmt: skip
_WITH_A_VALUE = {
    "-D", "-maxdepth", "-mindepth", "-files0-from", "-regextype", "-amin", "-anewer", "-atime",
    "-cmin", "-cnewer", "-ctime", "-context", "-fstype", "-gid", "-group", "-ilname", "-iname",
    "-inum", "-ipath", "-iregex", "-iwholename", "-links", "-lname", "-mmin", "-mtime", "-name",
    "-newer", "-path", "-perm", "-regex", "-samefile", "-size", "-type", "-uid", "-used", "-user",
    "-wholename", "-xtype", "-printf", "-fprint", "-fprint0", "-fls",
} | {f"-newer{own}{other}" for own in "aBcm" for other in "aBcmt"}  # fmt: skip
# BSD has more options before the start points, and lets them be bundled.
_LEADING = r"-[HLPEXdsxf]{1,4}|-D|-O\d"
_KNOWN = {
    "-empty", "-executable", "-false", "-nogroup", "-nouser", "-readable", "-true", "-writable",
    "-prune", "-quit",
} | ACTIONS | OPTIONS | _WITH_A_VALUE  # fmt: skip
_OPERATORS: tuple[tuple[Literal["list", "or", "and"], tuple[str, ...]], ...] = (
    ("list", (",",)),
    ("or", ("-o", "-or")),
    ("and", ("-a", "-and")),
)
_NEGATIONS = ("!", "-not")
_ENDS_OPERAND = (",", "-o", "-or", "-a", "-and", ")")
_MAX_DEPTH = 30
_MOST_STARTS = 16
_EITHER = frozenset((True, False))


@dataclass(frozen=True)
class Primary:
    """A test, an action or an option. An unknown one has the words up to the next primary."""

    at: int
    name: str
    values: range = range(0)  # For `-exec` and its kin, the words of the command.
    ending: int | None = None  # The `;` or `+` after that command.
    known: bool = True


@dataclass(frozen=True)
class Hole:
    """A word that may hold any tests, actions and operators."""

    at: int


@dataclass(frozen=True)
class Operation:
    """`marks` are the operators' own words. An `and` may have none, and a `group` has two."""

    kind: Literal["list", "or", "and", "not", "group"]
    operands: tuple["Node", ...]
    marks: tuple[int, ...]


Node = Primary | Hole | Operation


def walk(node: Node | None) -> Iterator[Node]:
    """A node, then all those inside it, in the order written."""
    if node is not None:
        yield node
        for operand in node.operands if isinstance(node, Operation) else ():
            yield from walk(operand)


@dataclass(frozen=True)
class Search:
    words: tuple[Program, ...]
    leading: tuple[Primary, ...]  # The options before the start points, such as `-L`.
    starts: range  # With none, find starts at `.`, unless it has `-files0-from`.
    expression: Node | None

    def primaries(self) -> list[Primary]:
        return [*self.leading, *(n for n in walk(self.expression) if isinstance(n, Primary))]

    def options(self) -> list[Primary]:
        return [primary for primary in self.primaries() if primary.name in OPTIONS]

    def actions(self) -> list[Primary]:
        return [primary for primary in self.primaries() if primary.name in ACTIONS]

    def option(self, name: str) -> Program | None:
        """The value of an option such as `-maxdepth`. The last one wins."""
        found = [primary for primary in self.options() if primary.name == name and primary.values]
        return self.words[found[-1].values[0]] if found else None

    @property
    def opaque(self) -> bool:
        """Whether it has a hole or an unknown primary, and so may do more than is seen."""
        return any(
            isinstance(node, Hole) or (isinstance(node, Primary) and not node.known)
            for node in (*self.leading, *walk(self.expression))
        )

    def start_reaches(self, action: Primary | None = None, start: int | None = None) -> bool:
        """Whether a start point itself may get to an action, or with none, be printed by default.

        A start point is taken for a small directory. One whose name is a hole is taken not to
        match a pattern that asks for more than `*`. Without `start`, any of them will do.
        """
        least = self.option("-mindepth")
        if least is not None and not least.holes and least.text.strip("0"):
            return False
        chosen = self.starts if start is None else [start]
        if len(chosen) > _MOST_STARTS:
            return True
        for path in [self.words[index] for index in chosen] or [Program(".")]:
            reached: set[int] = set()
            outcomes = self._outcomes(self.expression, path, reached)
            if action.at in reached if action else True in outcomes:
                return True
        return False

    def _outcomes(self, node: Node | None, path: Program, reached: set[int]) -> Collection[bool]:
        if node is None:
            return {True}
        if not isinstance(node, Operation):
            reached.add(node.at)
            answer = self._test(node, path) if isinstance(node, Primary) else None
            return _EITHER if answer is None else {answer}
        if node.kind == "not":
            return {not outcome for outcome in self._outcomes(node.operands[0], path, reached)}
        deciding = {"and": False, "or": True}.get(node.kind)
        decided: set[bool] = set()
        outcomes: Collection[bool] = ()
        for operand in node.operands:
            outcomes = self._outcomes(operand, path, reached)
            decided.update(outcome for outcome in outcomes if outcome is deciding)
            if all(outcome is deciding for outcome in outcomes):
                break
        return decided.union(outcomes)

    def _test(self, primary: Primary, path: Program) -> bool | None:
        name = primary.name
        if name in OPTIONS | PRINTS | WRITES | {"-true", "-false", "-prune"}:
            return name != "-false"
        if not primary.known or not primary.values:
            return None
        value = self.words[primary.values[0]]
        if name in ("-type", "-xtype"):
            return None if value.holes else "d" in value.text.split(",")
        if name in ("-name", "-iname"):
            return _matches(value, _last_name(path), name == "-iname")
        if name in ("-path", "-ipath", "-wholename", "-iwholename"):
            return _matches(value, path, name.startswith("-i"))
        if name == "-size":
            return False if re.fullmatch(r"\+[1-9]\d*[MG]", value.text) else None
        selective = name in ("-regex", "-iregex") and value.text.strip(".*^$+")
        return False if selective or name in ("-lname", "-ilname") else None


def _last_name(path: Program) -> Program:
    text = path.text.rstrip("/")
    name = posixpath.basename(text) or "/"
    hidden = any(end > len(text) - len(name) for _, end in path.holes)
    return Program(name, ((0, len(name)),) if hidden else ())


def _matches(pattern: Program, subject: Program, any_case: bool) -> bool:
    if pattern.text == subject.text or (pattern.text and not pattern.text.strip("*")):
        return True
    if pattern.holes or len(pattern.text) > 200:
        return False
    fold = str.lower if any_case else str
    return fnmatchcase(fold(subject.text), fold(pattern.text).replace("[^", "[!"))


class _Invalid(Exception):
    pass


def parse(words: Sequence[Program], splitting: Collection[int] | None = None) -> Search | None:
    """None if find would refuse the shape of the expression.

    `splitting` gives the words that the shell may turn into several. After the first start point,
    such a word is a `Hole` if it is nothing but an expansion. By default any word may be one.
    """
    try:
        return _Parser(tuple(words), splitting).search()
    except _Invalid:
        return None


class _Parser:
    def __init__(self, words: tuple[Program, ...], splitting: Collection[int] | None) -> None:
        self.words, self.splitting, self.at = words, splitting, 0

    def _next(self) -> str | None:
        return self.words[self.at].text if self.at < len(self.words) else None

    def _is_operand(self) -> bool:
        text = self._next()
        return text is not None and not re.match(r"-.|[(!]\Z", text, re.DOTALL)

    def search(self) -> Search:
        leading = []
        while (text := self._next()) and re.fullmatch(_LEADING, text):
            if re.fullmatch(r"-[HLPDEd]|-O\d", text):
                leading.append(self._primary(text[:2]))
            else:
                self.at += 1
                leading.append(Primary(self.at - 1, text, range(self.at, self.at), known=False))
        self.at += self._next() == "--"
        first = self.at
        while self._is_operand():
            word = self.words[self.at]
            splits = self.splitting is None or self.at in self.splitting
            if self.at > first and splits and word.holes == ((0, len(word.text)),):
                break
            self.at += 1
        starts = range(first, self.at)
        expression = None if self._next() is None else self._operation(0, 0)
        if self._next() is not None:
            raise _Invalid
        return Search(self.words, tuple(leading), starts, expression)

    def _operation(self, level: int, depth: int) -> Node:
        if level == len(_OPERATORS):
            return self._operand(depth)
        kind, spellings = _OPERATORS[level]
        operands, marks = [self._operation(level + 1, depth)], []
        while True:
            if self._next() in spellings:
                marks.append(self.at)
                self.at += 1
            elif kind != "and" or self._next() in (None, *_ENDS_OPERAND):
                break
            operands.append(self._operation(level + 1, depth))
        return Operation(kind, tuple(operands), tuple(marks)) if operands[1:] else operands[0]

    def _operand(self, depth: int) -> Node:
        start, text = self.at, self._next()
        if text is None or text in _ENDS_OPERAND or depth > _MAX_DEPTH:
            raise _Invalid
        if text in _NEGATIONS:
            self.at += 1
            return Operation("not", (self._operand(depth + 1),), (start,))
        if text == "(":
            self.at += 1
            inner = self._operation(0, depth + 1)
            if self._next() != ")":
                raise _Invalid
            self.at += 1
            return Operation("group", (inner,), (start, self.at - 1))
        if not self._is_operand():
            return self._primary(text)
        if not self.words[start].holes:
            raise _Invalid
        self.at += 1
        return Hole(start)

    def _primary(self, name: str) -> Primary:
        start = self.at
        self.at += 1
        if name in RUNS:
            return self._run(start, name)
        # BSD's `-depth` may take a number, and is then a test.
        known = name in _KNOWN and not (name == "-depth" and (self._next() or "").isdigit())
        if known:
            self.at += 2 if name == "-fprintf" else name in _WITH_A_VALUE
        while not known and self._is_operand() and self._next() not in _ENDS_OPERAND:
            self.at += 1
        if self.at > len(self.words):
            raise _Invalid
        return Primary(start, name, range(start + 1, self.at), known=known)

    def _run(self, start: int, name: str) -> Primary:
        while (text := self._next()) != ";":
            if text is None:
                raise _Invalid
            if text == "+" and self.words[self.at - 1].text == "{}" and "exec" in name:
                break
            self.at += 1
        if self.at == start + 1:
            raise _Invalid
        self.at += 1
        return Primary(start, name, range(start + 1, self.at - 1), self.at - 1)
