"""A jq filter, step by step."""

from collections.abc import Mapping

from bash2com.languages.jq import tree
from bash2com.languages.parsing import Hole, Node, children, walk
from bash2com.phrasing.clause import say
from bash2com.phrasing.context import Piece
from bash2com.phrasing.pieces import formats
from bash2com.phrasing.programs import jq_vocabulary as vocabulary
from bash2com.phrasing.programs.jq_steps import Steps, quietly
from bash2com.phrasing.programs.jq_terms import (
    bare,
    chained,
    is_atom,
    is_path,
    may_give_many,
    steps_of,
)
from bash2com.phrasing.programs.written import PASTED
from bash2com.text.wording import Wording, listed, separated

_TIME_FORMATS = ("strftime/1", "strflocaltime/1")


class Pieces:
    def __init__(self, words: Steps, preset: Mapping[str, Wording]) -> None:
        """`preset` says what the variables are that the command line sets."""
        self.words = words
        bindings = (node for node in words.nodes if isinstance(node, tree.Bind))
        bound = [n for binding in bindings for pattern in binding.patterns for n in walk(pattern)]
        own = {node.name for node in bound if isinstance(node, tree.Variable)}
        own |= {p for node in words.nodes if isinstance(node, tree.Define) for p in node.parameters}
        known = {**vocabulary.VARIABLES, **preset}
        self.variables = {name: meaning for name, meaning in known.items() if name not in own}

    def steps(self, node: Node) -> list[Piece]:
        node = bare(node)
        return [
            self._step(step) for step in (node.steps if isinstance(node, tree.Pipe) else [node])
        ]

    def _step(self, node: Node) -> Piece:
        inner = bare(node)
        if isinstance(inner, tree.Pipe):
            return self.words.piece(node, self.words.step(inner), self.steps(inner))
        if isinstance(inner, tree.Variable) and inner.name in self.variables:
            return self.words.piece(node, self.variables[inner.name])
        return self.words.piece(node, self._meaning(inner), self._operands(inner))

    def _meaning(self, node: Node) -> Wording:
        steps = node.steps if isinstance(node, tree.Path) and is_path(node) else ()
        keys = [step.key for step in steps if isinstance(step, tree.Index)]
        if not keys or any(isinstance(key, Hole) for key in keys):
            return self.words.step(node)
        if keys[1:] and all(isinstance(key, tree.Key) for key in keys):
            found = ("the value under the nested keys ", listed(map(self.words.code, keys)))
        else:
            found = ("the ", separated(map(self._key, keys), ", and from that the "))
        return ("take ", found, ", or null if there is none", quietly(", and", steps))

    def _key(self, key: Node) -> Wording:
        match key:
            case tree.Constant("0"):
                return "first item"
            case tree.Negate(tree.Constant("1")):
                return "last item"
            case tree.Constant():
                return ("item at index ", self.words.number(key), " (the first is at 0)")
            case tree.Negate(back):
                return ("item number ", self.words.number(back), " from the end")
            case tree.String():
                return ("value of the key ", self.words.inside(key).quote)
            case tree.Key():
                return ("value of the key ", self.words.code(key))
        return ("value at the key or index that ", self.words.code(key), " gives")

    def _operands(self, node: Node) -> list[Piece]:
        words = self.words
        match node:
            case tree.Call(name, (tree.String() as first, *rest)) if is_atom(first):
                key = words.builtin(node)
                others = [piece for argument in rest for piece in self._within(argument)]
                if key in _TIME_FORMATS:
                    return formats.pieces(words.inside(first), "date")
                if key and name in vocabulary.REGEX_FLAGS and key != "split/1":
                    flags = node.arguments[vocabulary.REGEX_FLAGS[name] :]
                    if all(flag in (tree.String(("i",)), tree.String(("g",))) for flag in flags):
                        return [words.regex_piece(first, "perl", in_string=True), *others]
            case tree.Binary("+" | "and" | "or" as operator):
                terms = chained(node, operator)
                if operator != "+" or any(isinstance(term, tree.String) for term in terms):
                    return [piece for term in terms for piece in self._within(term)]
            case tree.Call("select", (test,)) if words.condition(test) and not steps_of(test)[1:]:
                return self._operands(bare(test))
            case tree.Path(tree.Call("env")) if is_atom(node):
                return []
            case tree.String(parts):
                return [self._insert(part) for part in parts if isinstance(part, Node)]
            case tree.If(branches):
                return [self._branch(branch, branch is branches[0]) for branch in branches]
            case tree.Bind(source):
                return self._within(source)
            case tree.Fold(_, binding):
                operands = [binding.source, *children(node)[1:]]
                return [piece for operand in operands for piece in self._within(operand)]
            case tree.Define(_, _, body):
                return self.steps(body)
        return [piece for child in children(node) for piece in self._within(child)]

    def _insert(self, part: Node) -> Piece:
        if isinstance(part, Hole):
            return self.words.piece(part, PASTED)
        return self.words.piece(part, ("fill in ", self.words.term(part)), self._within(part))

    def _branch(self, branch: tree.Branch, first: bool) -> Piece:
        return self.words.piece(branch, self.words.branch(branch, first), self._operands(branch))

    def _within(self, node: Node) -> list[Piece]:
        """The pieces of an operand. A constant or a plain path speaks for itself."""
        words = self.words
        written = node
        match node := bare(node):
            case Hole():
                return [words.piece(node, PASTED)]
            case tree.Variable(name) if name in self.variables:
                return [words.piece(node, self.variables[name])]
            case tree.Entry(key, None) if not isinstance(key, tree.Variable):
                return [words.piece(node, say("copy the key {0} from the input", words.key(node)))]
            case tree.Entry(_, None):
                meaning = say("set the key {0} to the variable of that name", words.key(node))
                return [words.piece(node, meaning)]
            case tree.Entry(key, Node() as value):
                named = "named by " if isinstance(key, tree.Group | tree.Variable) else ""
                meaning = say("set the key {0} to {1}", (named, words.key(node)), words.term(value))
                repeats = ", making one object for each result" if may_give_many(value) else ""
                return [words.piece(node, (meaning, repeats), self._operands(node))]
            case tree.Pipe():
                return self.steps(node) if written is node else [self._step(written)]
            case tree.Path(Node()) if is_atom(node):
                return [self._step(node)]
            case tree.Comma() | tree.Index() | tree.Slice() | tree.Each() | tree.Quiet():
                return self._operands(node)
        return self._operands(node) if is_atom(node) or is_path(node) else [self._step(node)]
