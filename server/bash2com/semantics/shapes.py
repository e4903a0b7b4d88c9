"""A normal form of the tree, in which ways of writing the same thing are equal."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from typing import Literal, NamedTuple, TypeAlias

from bash2com.glossary import entries
from bash2com.records import record
from bash2com.semantics.arguments import read_call
from bash2com.semantics.values import Value, value_of
from bash2com.shell import tree
from bash2com.shell.tree import Body, Segment, Word
from bash2com.shell.walk import readable
from bash2com.shell.words import PARAMETER, heredoc_segments, segments

# Where a word stands decides which of its unquoted characters are more than text.
Place: TypeAlias = Literal["argument", "text", "pattern", "regex"]
_ACTIVE = {"argument": "*?[{", "text": "", "pattern": "*?[(", "regex": ".*+?[](){}|^$"}
_SYSTEM_FOLDER = re.compile(r"^(?:/usr)?/s?bin/")
# The order of their words matters, or dashes in them mean nothing.
_VERBATIM = ("echo", "expr", "find", "kill", "set", "true", "xargs")
_OPPOSITES = {"!=": "=", "-ne": "-eq", "-ge": "-lt", "-le": "-gt"}
_COMPARISONS = {"==": "-eq", "!=": "-ne", "<=": "-le", ">=": "-ge", "<": "-lt", ">": "-gt"}
_TERM = r"\s*(\$?\w+|\$[#?]|\$\{[^{}]*\}|\$\([^()]*\))\s*"
_COMPARED = re.compile(rf"{_TERM}(==|!=|<=|>=|<|>){_TERM}")
_NULL = "/dev/null"


@record
class Shape:
    kind: str
    items: tuple["Shape | str", ...] = ()  # In a word, each string is one character.
    text: str = field(default="", compare=False)  # How an expansion is written.
    source: Word | tree.Pipeline | None = field(default=None, compare=False)


def negated(shape: Shape) -> Shape:
    if shape.kind != "not":
        return Shape("not", (shape,))
    assert isinstance(shape.items[0], Shape)
    return shape.items[0]


def _literal(text: str) -> Shape:
    return Shape("word", tuple(text))


def _sequence(steps: Sequence[Shape]) -> Shape:
    return steps[0] if len(steps) == 1 else Shape("sequence", tuple(steps))


class Normaliser(NamedTuple):
    is_function: Callable[[str], bool]

    def body(self, body: Body) -> Shape:
        """Commands that are run for what they do, so that `a || b` is `if ! a; then b; fi`."""
        steps = []
        for shape in map(self.status, body):
            if shape.kind in ("&&", "||"):
                first, second = shape.items
                assert isinstance(first, Shape)
                shape = Shape("if", (first if shape.kind == "&&" else negated(first), second))
            steps.append(shape)
        return _sequence(steps)

    def status(self, node: tree.AndOr) -> Shape:
        shape, *rest = map(self.pipeline, node.pipelines)
        for operator, following in zip(node.operators, rest, strict=True):
            shape = Shape(operator.text, (shape, following))
        return Shape("&", (shape,)) if node.background else shape

    def pipeline(self, node: tree.Pipeline) -> Shape:
        stages: list[Shape | str] = []
        for stage in map(self._command, node.stages):
            stages += stage.items if stage.kind == "|" and not stages else [stage]
        others = [word.text for word in (*node.prefixes, *node.pipes) if word.text not in "!|"]
        shape = Shape("|", (*stages, *others))
        if len(shape.items) == 1 and isinstance(stages[0], Shape):
            shape = stages[0]
        if all(isinstance(stage, tree.Simple) and stage.words for stage in node.stages):
            shape = replace(shape, source=node._replace(prefixes=()))
        return negated(shape) if sum(word.text == "!" for word in node.prefixes) % 2 else shape

    def _command(self, node: tree.Command) -> Shape:
        if isinstance(node, tree.Function):
            return Shape("function")
        shape = self._simple(node) if isinstance(node, tree.Simple) else self._compound(node)
        redirects = list(self._redirects(node.redirects))
        if redirects == [Shape("1>", (_literal(_NULL),))] and shape.items[:1] == ("grep",):
            # `grep >/dev/null` is `grep -q`.
            assert isinstance(node, tree.Simple)
            return self._simple(
                node._replace(words=(node.words[0], Word("-q", 0), *node.words[1:]))
            )
        fed = redirects.pop(0) if redirects and redirects[0].kind == "0<<<" else None
        shape = Shape("redirected", (shape, *redirects)) if redirects else shape
        return Shape("|", (Shape("call", ("echo", *fed.items)), shape)) if fed else shape

    def _redirects(self, redirects: Sequence[tree.Redirect]) -> Iterator[Shape]:
        """Hidden errors are left out: they change nothing that an idiom tells of."""
        silent = False
        for redirect in redirects:
            target, operator = self.word(redirect.target), redirect.operator
            number = redirect.descriptor or ("0" if operator[0] == "<" else "1")
            null = target == _literal(_NULL) and operator in (">", ">>", "&>", "&>>", ">&")
            if number == "2" and (null or (silent and (operator, target.items) == (">&", ("1",)))):
                continue
            silent = silent or (null and number == "1")
            if null:
                yield Shape(number + ">", (target,))
            elif number in ("0", "1", "2"):
                yield Shape(number + operator, (target,))
            else:
                yield Shape(operator, (_literal(number.strip("{}")), target))

    def _compound(self, node: tree.Command) -> Shape:
        match node:
            case tree.Conditional():
                return self.test(node.words, extended=True)
            case tree.Arithmetic():
                return self._arithmetic(node.expression.text)
            case tree.Group():
                inner = self.body(node.body)
                return Shape("subshell" if node.subshell else "group", (inner,))
            case tree.If():
                pairs = ((self._condition(b.condition), self.body(b.body)) for b in node.branches)
                return Shape("if", tuple(shape for pair in pairs for shape in pair))
            case tree.While():
                test = self._condition(node.condition)
                test = test if node.keyword.text == "while" else negated(test)
                return Shape("while", (test, self.body(node.body)))
            case tree.For() if node.items is not None:
                # Here quotes decide how often the loop runs.
                items = [Shape(str('"' in w.text[:1]), (self.word(w),)) for w in node.items]
                name = _literal(node.variable.text)
                return Shape(node.keyword.text, (name, self.body(node.body), *items))
            case tree.Case():
                return Shape("case", (self.word(node.subject, "text"), *map(self._arm, node.arms)))
        return Shape("other")

    def _condition(self, body: Body) -> Shape:
        return _sequence([self.status(one) for one in body])

    def _arm(self, arm: tree.Arm) -> Shape:
        patterns = (self.word(word, "pattern") for word in arm.patterns)
        ending = arm.terminator.text if arm.terminator else ";;"
        done = self.body(arm.body) if arm.body else Shape("call", ("true",))
        return Shape(ending, (done, *patterns))

    def _arithmetic(self, expression: str) -> Shape:
        found = _COMPARED.fullmatch(expression)
        if not found:
            return self._calculation(expression)
        left, right = (f"${side}" if side.isidentifier() else side for side in found.group(1, 3))
        return self.primary([Word(w, 0) for w in (left, _COMPARISONS[found[2]], right)], True)

    def _calculation(self, expression: str) -> Shape:
        atoms: list[Shape | str] = []
        for segment in heredoc_segments(Word(expression, 0)):
            plain = segment.kind == "parameter" and segment.inner.isidentifier()
            if plain or segment.kind == "literal":
                atoms += "".join(segment.inner.split())
            else:
                atoms.append(self._expansion(segment))
        return Shape("arithmetic", tuple(atoms))

    def _simple(self, node: tree.Simple) -> Shape:
        settings = [self.word(one.word, "text") for one in node.assignments]
        if any(one.elements is not None for one in node.assignments):
            return Shape("other")
        call = self._call(*node.words) if node.words else Shape("nothing")
        return Shape("with", (call, *settings)) if settings else call

    def _call(self, first: Word, *words: Word) -> Shape:
        value = _value(first)
        name = {":": "true", ".": "source"}.get(value.text) or _SYSTEM_FOLDER.sub("", value.text)
        if not value.literal or self.is_function(value.text):
            return Shape("indirect call", tuple(map(self.word, (first, *words))))
        if name == "test" or (name == "[" and words and words[-1].text == "]"):
            return self.test(words[:-1] if name == "[" else words, extended=False)
        if name == "printf" and len(words) == 2 and _value(words[0]).text == "%s\\n":
            name, words = "echo", words[1:]
        if name == "eval":
            atoms = [atom for word in words for atom in (" ", *self.word(word, "text").items)]
            return Shape("call", (name, Shape("word", tuple(atoms[1:]))))
        if name == "trap" and words and (code := readable(_value(words[0]).text)):
            return Shape("call", (name, self.body(code), *map(self.word, words[1:])))
        entry = None if name in _VERBATIM else entries.lookup(name)
        call = entry and read_call(entry, value, [_value(word) for word in words])
        if not call or not call.certain or call.option_variables:
            return Shape("call", (name, *map(self.word, words)))
        options, minor, operands = [], [], call.operands
        for given in call.given:
            assert given.option is not None
            if (
                name in ("sed", "grep")
                and "-e" in given.option.spellings
                and len(call.values("-e")) == 1
            ):
                operands = [*given.values, *operands]
            elif given.option.minor:
                minor.append(given.option.spellings[0])
            else:
                options.append(Shape(given.option.spellings[0], self._arguments(given.values)))
        options.sort(key=lambda option: option.kind)
        options.append(Shape("minor options", tuple(minor)))
        return Shape("call", (call.entry.name, *options, *self._arguments(operands)))

    def _arguments(self, values: Sequence[Value]) -> tuple[Shape, ...]:
        return tuple(
            _literal(value.text)
            if value.literal and not value.written
            else self.word(Word(value.written or value.text, value.start))
            for value in values
        )

    def test(self, words: Sequence[Word], extended: bool) -> Shape:
        inverted = len(words) in (2, 3, 4) and words[0].text == "!"
        if inverted and (len(words) != 3 or re.fullmatch("-[^ao]", words[1].text)):
            return negated(self.primary(words[1:], extended))
        return self.primary(words, extended)

    def primary(self, words: Sequence[Word], extended: bool) -> Shape:
        """One test of `[ ]` or `[[ ]]`, as the plainest operator or its opposite."""
        place: Place = "text" if extended else "argument"
        texts = [word.text for word in words]
        if len(words) == 2 and texts[0] == "-n" and not extended and texts[1][0] in "$`":
            return Shape("other")  # Without quotes, it holds for empty text too.
        if len(words) in (1, 2):
            operator = texts[0] if texts[1:] else "-n"
            shape = Shape(operator.replace("-z", "-n"), (self.word(words[-1], place),))
            return negated(shape) if operator == "-z" else shape
        if len(words) != 3:
            return Shape("other")
        written = texts[1].replace("==", "=")
        operator = _OPPOSITES.get(written, written)
        matching: dict[str, Place] = {"=": "pattern", "=~": "regex"} if extended else {}
        left, right = self.word(words[0], place), self.word(words[2], matching.get(operator, place))
        shape = _compared(left, operator, right)
        if not extended and (operator == "=~" or any(_kind(a) == "active" for a in right.items)):
            return Shape("other")
        # In `[[ ]]` each side is arithmetic, so `$x -eq $x` is no test for a number.
        if extended and left == right:
            return Shape("other")
        return negated(shape) if written in _OPPOSITES else shape

    def word(self, word: Word, place: Place = "argument") -> Shape:
        atoms: list[Shape | str] = []
        for segment in segments(word):
            if segment.kind != "literal":
                atom = self._expansion(segment)
                own_path = segment.inner in ("0", "BASH_SOURCE", "BASH_SOURCE[0]")
                active = place in ("pattern", "regex") and not (segment.quoted or own_path)
                atoms.append(Shape("active", (atom,), atom.text) if active else atom)
                continue
            special = "" if segment.quoted else _ACTIVE[place]
            for character in segment.inner:
                active = character in special or (
                    character == "~" and not atoms and not segment.quoted
                )
                atoms.append(Shape("active", (character,), character) if active else character)
        return Shape("word", tuple(atoms), source=word)

    def _expansion(self, segment: Segment) -> Shape:
        written = segment.source.text
        if segment.kind == "arithmetic":
            return replace(self._calculation(segment.inner), text=written)
        if segment.kind != "parameter":
            code = None if segment.in_this_shell else readable(segment.inner)
            return Shape(segment.kind, (self.body(code),) if code else (), written)
        found = PARAMETER.fullmatch(segment.inner)
        if not found:
            return Shape("other", text=written)
        prefix, name, index, operator, rest = found.groups("")
        if (name, index) == ("BASH_SOURCE", "0"):
            index = ""
        if operator in ("-", ":-") and rest in ("", '""', "''"):
            operator, rest = "", ""  # It only keeps `set -u` quiet.
        place: Place = "pattern" if operator[:1] in ("#", "%", "/") else "text"
        pieces = (_literal(name), _literal(index), self.word(Word(rest, 0), place))
        return Shape("parameter", (prefix, operator, *pieces), written)


def _value(word: Word) -> Value:
    return value_of(word, segments(word))


def _kind(atom: Shape | str) -> str:
    return atom.kind if isinstance(atom, Shape) else ""


def _weight(word: Shape) -> tuple[bool, bool]:
    kinds = set(map(_kind, word.items))
    return "command" in kinds, "parameter" in kinds


def _compared(left: Shape, operator: str, right: Shape) -> Shape:
    if operator != "=":
        return Shape(operator, (left, right))
    if _weight(right) > _weight(left) and "active" not in map(_kind, right.items):
        left, right = right, left
    # The old guard against empty operands: `[ "x$a" = xb ]`.
    if left.items[:1] == right.items[:1] in (("x",), ("X",), ("_",)) and any(
        map(_kind, left.items[1:2])
    ):
        left, right = Shape("word", left.items[1:]), Shape("word", right.items[1:])
    if not right.items:
        return negated(Shape("-n", (left,)))
    digits = "".join(atom if isinstance(atom, str) else "$" for atom in right.items)
    return Shape("-eq" if re.fullmatch("0|[1-9][0-9]*", digits) else "=", (left, right))
