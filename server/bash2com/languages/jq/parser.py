"""jq's filters, read by precedence climbing."""

import json
import re
from collections.abc import Callable

from bash2com.languages.jq import tree
from bash2com.languages.parsing import HOLE, Cursor, Hole, Malformed, Node, bounded
from bash2com.languages.source import Program

_KEYWORDS = frozenset({
    "as", "def", "if", "then", "elif", "else", "end", "and", "or", "reduce", "foreach", "try",
    "catch", "label", "break", "import", "include", "module",
})  # fmt: skip
_DEFAULT, _ASSIGN, _OR, _AND, _COMPARE, _ADD, _TIMES = range(7)
_LEVELS = {
    "//": _DEFAULT, **dict.fromkeys(tree.ASSIGNMENTS, _ASSIGN), "or": _OR, "and": _AND,
    **dict.fromkeys(tree.COMPARISONS, _COMPARE),
    "+": _ADD, "-": _ADD, "*": _TIMES, "/": _TIMES, "%": _TIMES,
}  # fmt: skip
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_NAME = re.compile(r"[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*", re.ASCII)
_STRING_PART = re.compile(r'\0+|(?:[^"\\\0]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})++|\\\(')


def parse(program: Program) -> Node | None:
    """The tree of a filter, or None if it is malformed, very long or very deep."""
    return bounded(program, lambda source: _Parser(source).filter())


class _Parser(Cursor):
    blank = re.compile(r"(?:[ \t\r\n]+|#[^\n]*)*+")
    tokens = re.compile(
        rf"[$@]?\w*+\0[\w\0]*+|{_NUMBER.pattern}|[$@]?{_NAME.pattern}"
        r"|\.\.|\?//|//=?|[-+*/%|!<>=]=",
        re.ASCII,
    )

    def filter(self) -> Node:
        node = self._pipe() if self.token else tree.Path(None, ())
        if self.token:
            raise Malformed
        return node

    def _pipe(self, step: Callable[[], Node] | None = None, *first: Node) -> Node:
        """Steps after the `first` ones. What a `def` or an `as` opens runs on to the end."""
        start, steps = first[0].start if first else self.start, [*first]
        while True:
            while self.token in ("def", "import", "include"):
                steps.append(self.placed(self.start, self._declaration()))
            if not self.token and steps and isinstance(steps[-1], tree.Define):
                break
            node = (step or self._comma)()
            steps += node.steps if isinstance(node, tree.Pipe) else [node]
            if not self.accept("|"):
                break
        return self.placed(start, tree.Pipe(tuple(steps))) if steps[1:] else steps[0]

    def _declaration(self) -> Node:
        node: Node
        if self.take() == "def":
            name = self._word()
            parameters = [self._word("$")] if self.accept("(") else []
            while parameters and not self.accept(")"):
                self.expect(";")
                parameters.append(self._word("$"))
            self.expect(":")
            with self.nested():
                node = tree.Define(name, tuple(parameters), self._pipe())
        else:
            node = tree.Import(self._string(self.start))
            if self.accept("as"):
                self._word("$")
        self.expect(";")
        return node

    def _word(self, sign: str = "") -> str:
        if not _NAME.fullmatch(self.token.removeprefix(sign)):
            raise Malformed
        return self.take()

    def _comma(self) -> Node:
        start, items = self.start, [self._binary()]
        while self.accept(","):
            items.append(self._binary())
        return self.placed(start, tree.Comma(tuple(items))) if items[1:] else items[0]

    def _binary(self, level: int = _DEFAULT) -> Node:
        with self.nested():
            start = self.start
            left = self._operand()
            while (found := _LEVELS.get(self.token, -1)) >= level:
                operator = self.take()
                right = self._binary(found if found == _DEFAULT else found + 1)
                left = self.placed(start, tree.Binary(operator, left, right))
                if found in (_ASSIGN, _COMPARE) and _LEVELS.get(self.token) == found:
                    raise Malformed
            return left

    def _operand(self) -> Node:
        start = self.start
        if self.accept("-"):
            return self.placed(start, tree.Negate(self._binary(_TIMES)))
        if self.token == "def":
            return self._pipe()
        if self.accept("try"):
            body = self._binary(_TIMES + 1)
            handler = self._binary(_TIMES + 1) if self.accept("catch") else None
            return self.placed(start, tree.Try(body, handler))
        opener: Node
        if self.accept("label"):
            opener = self.placed(start, tree.Label("label", self._word("$")))
        else:
            term = self._term()
            if self.token != "as":
                return term
            opener = self._binding(term)
        self.expect("|")
        return self._pipe(None, opener)

    def _binding(self, source: Node) -> tree.Bind:
        self.expect("as")
        patterns = [self._pattern()]
        while self.accept("?//"):
            patterns.append(self._pattern())
        return self.placed(source.start, tree.Bind(source, tuple(patterns)))

    def _pattern(self) -> Node:
        if not self.token.startswith(("$", "[", "{", HOLE)):
            raise Malformed
        with self.nested():
            return self._primary()

    def _term(self) -> Node:
        start = self.start
        base = None if self.token == "." else self._primary()
        steps: list[tree.Index | tree.Slice | tree.Each | tree.Quiet] = []
        while self.token in (".", "[", "?"):
            at = self.start
            if self.accept("?"):
                steps.append(self.placed(at, tree.Quiet()))
            elif self.accept(".") and (key := self._dotted_key()):
                steps.append(self.placed(at, tree.Index(key)))
            elif self.accept("["):
                steps.append(self.placed(at, self._subscript()))
            elif at != start or self.token == ".":
                raise Malformed
        return base if base and not steps else self.placed(start, tree.Path(base, tuple(steps)))

    def _dotted_key(self) -> Node | None:
        if self.token == '"':
            return self._string(self.start)
        return self._bare_key() if self.start == self.end else None

    def _bare_key(self) -> Node | None:
        if HOLE in self.token:
            return self.placed(self.start, Hole(self.take()))
        return self.placed(self.start, tree.Key(self.take())) if _NAME.match(self.token) else None

    def _subscript(self) -> tree.Index | tree.Slice | tree.Each:
        first = None if self.token in (":", "]") else self._pipe()
        node: tree.Index | tree.Slice | tree.Each = tree.Index(first) if first else tree.Each()
        if self.accept(":"):
            node = tree.Slice(first, None if first and self.token == "]" else self._pipe())
        self.expect("]")
        return node

    def _primary(self) -> Node:
        start, token = self.start, self.token
        node: Node
        if HOLE in token:
            node = Hole(self.take())
        elif token == '"':
            return self._string(start)
        elif _NUMBER.fullmatch(token) or token in ("true", "false", "null"):
            node = tree.Constant(self.take())
        elif token.startswith("$"):
            node = tree.Variable(self._word("$"))
        elif token.startswith("@"):
            name = self._word("@")
            node = self._string(start, name) if self.token == '"' else tree.Call(name)
        elif self.accept("("):
            node = tree.Group(self._closed(")"))
        elif self.accept("["):
            node = tree.Array(None if self.accept("]") else self._closed("]"))
        elif self.accept("{"):
            node = self._object()
        elif self.accept("if"):
            node = self._if(start)
        elif token in ("reduce", "foreach"):
            node = self._fold()
        elif self.accept("break"):
            node = tree.Label("break", self._word("$"))
        elif token in _KEYWORDS:
            raise Malformed
        else:
            node = (
                tree.Call("..") if self.accept("..") else tree.Call(self._word(), self._arguments())
            )
        return self.placed(start, node)

    def _closed(self, closer: str) -> Node:
        inner = self._pipe()
        self.expect(closer)
        return inner

    def _arguments(self) -> tuple[Node, ...]:
        arguments = [self._pipe()] if self.accept("(") else []
        while arguments and not self.accept(")"):
            self.expect(";")
            arguments.append(self._pipe())
        return tuple(arguments)

    def _object(self) -> Node:
        entries = []
        while not self.accept("}"):
            start, key = self.start, self._bare_key()
            if not key and not self.token.startswith(("$", "@", '"', "(")):
                raise Malformed
            key = key or self._primary()
            value = self._pipe(self._binary) if self.accept(":") else None
            entries.append(self.placed(start, tree.Entry(key, value)))
            if self.token != "}":
                self.expect(",")
        return tree.Object(tuple(entries))

    def _if(self, start: int) -> Node:
        branches: list[tree.Branch] = []
        while not branches or self.accept("elif"):
            branches.append(self.placed(start, tree.Branch(self._closed("then"), self._pipe())))
            start = self.start
        if self.accept("else"):
            branches.append(self.placed(start, tree.Branch(None, self._pipe())))
        self.expect("end")
        return tree.If(tuple(branches))

    def _fold(self) -> Node:
        word = self.take()
        with self.nested():
            binding = self._binding(self._term())
        match self._arguments():
            case (first, update):
                return tree.Fold(word, binding, first, update, None)
            case (first, update, extract) if word == "foreach":
                return tree.Fold(word, binding, first, update, extract)
        raise Malformed

    def _string(self, start: int, format: str = "") -> Node:
        if self.token != '"':
            raise Malformed
        parts: list[str | Node] = []
        at = self.start + 1
        while found := _STRING_PART.match(self.masked, at):
            if found[0] == "\\(":
                self.move_to(found.end())
                inner = self._pipe()
                if self.token != ")":
                    raise Malformed
                parts.append(tree.Group(inner, start=at, end=self.start + 1))
                at = self.start + 1
                continue
            if found[0].startswith(HOLE):
                parts.append(Hole(self.text[at : found.end()], start=at, end=found.end()))
            else:
                parts.append(json.loads(f'"{found[0]}"', strict=False))
            at = found.end()
        if not self.masked.startswith('"', at):
            raise Malformed
        self.move_to(at + 1)
        return self.placed(start, tree.String(tuple(parts), format))
