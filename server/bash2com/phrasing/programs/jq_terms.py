"""jq's filters in words: as values and as conditions."""

from collections.abc import Sequence

from bash2com.languages.jq import tree
from bash2com.languages.parsing import Hole, Node, children, walk
from bash2com.phrasing.arithmetic import COMPARISONS
from bash2com.phrasing.clause import say
from bash2com.phrasing.programs import jq_vocabulary as vocabulary
from bash2com.phrasing.programs.written import TEXT_ORDER, Written
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, listed, separated

IT = "it"
_MOST_LISTED = 8
_TRUTH = {True: " is neither false nor null", False: " is false or null"}


def bare(node: Node) -> Node:
    while isinstance(node, tree.Group):
        node = node.inner
    return node


def steps_of(node: Node) -> list[Node]:
    """The steps of a pipe, less those that change nothing."""
    node = bare(node)
    steps = node.steps if isinstance(node, tree.Pipe) else (node,)
    return [bare(step) for step in steps if bare(step) != tree.IDENTITY]


def items_of(node: Node) -> Sequence[Node]:
    node = bare(node)
    return node.items if isinstance(node, tree.Comma) else (node,)


def is_path(node: Node) -> bool:
    """Whether it is a path from the input to one value, by keys that are written out."""
    return isinstance(node, tree.Path) and not node.base and all(map(is_key, node.steps))


def is_key(step: Node) -> bool:
    return isinstance(step, tree.Quiet) or (isinstance(step, tree.Index) and is_atom(step.key))


def is_atom(node: Node) -> bool:
    match node:
        case tree.String(parts, ""):
            return not any(isinstance(part, tree.Group) for part in parts)
        case tree.Negate(operand):
            return isinstance(operand, tree.Constant)
        case tree.Array(None) | tree.Object(()):
            return True
        case tree.Path(tree.Call("env") | tree.Variable(), steps):
            return all(map(is_key, steps))
    return isinstance(node, tree.Constant | tree.Variable | tree.Key | Hole)


def may_give_many(node: Node) -> bool:
    if isinstance(node, tree.Array):
        return False
    if isinstance(node, tree.Call) and node.name in ("any", "all", "IN", "map", "first", "last"):
        return False
    generates = isinstance(node, tree.Call) and node.name in vocabulary.GENERATORS
    several = generates or isinstance(node, tree.Each | tree.Comma)
    return several or any(map(may_give_many, children(node)))


class Terms(Written):
    def __init__(self, program: Value, root: Node) -> None:
        super().__init__(program)
        self.root = root
        self.nodes = list(walk(root))
        definitions = [node for node in self.nodes if isinstance(node, tree.Define)]
        self.defined = {f"{node.name}/{len(node.parameters)}" for node in definitions}
        self.parameters = {f"{p.lstrip('$')}/0" for node in definitions for p in node.parameters}

    def builtin(self, node: Node) -> str:
        """The name and arity of a call, unless the filter gives that name a meaning of its own."""
        key = f"{node.name}/{len(node.arguments)}" if isinstance(node, tree.Call) else ""
        return "" if key in self.defined or key in self.parameters else key

    def filled(self, template: str, call: Node, subject: Wording = IT) -> Wording:
        assert isinstance(call, tree.Call)
        fields = [self._argument(call, argument) for argument in call.arguments]
        position = vocabulary.REGEX_FLAGS.get(call.name, len(fields))
        if position >= len(fields):
            return say(template, subject, *fields)
        caseless = call.arguments[position] == tree.String(("i",))
        flags = " (ignoring case)" if caseless else (" (with the flags ", fields[position], ")")
        return (say(template, subject, *fields), flags)

    def _argument(self, call: tree.Call, argument: Node) -> Wording:
        if isinstance(argument, tree.String) and is_atom(argument):
            return self.string(argument)
        listing = call.name in ("del", "pick") and len(items_of(argument)) <= _MOST_LISTED
        return listed(map(self.code, items_of(argument))) if listing else self.code(argument)

    def term(self, node: Node, in_test: bool = False) -> Wording:
        """A value inside another phrase."""
        node = bare(node)
        match steps_of(node):
            case []:
                return IT
            case [
                tree.Path(
                    tree.Call("env") | tree.Variable("$ENV"), (tree.Index(tree.Key() as key),)
                )
            ]:
                return ("the environment variable ", self.code(key))
            case [tree.Constant() as constant] if in_test:
                return self.number(constant)
            case [tree.Call("length") as last] if self.builtin(last):
                return "its length"
            case [path, last] if is_path(path) and self.builtin(last) in vocabulary.RESULTS:
                return self.filled(vocabulary.RESULTS[self.builtin(last)], last, self.code(path))
        return self.code(node)

    def terms(self, nodes: Sequence[Node]) -> Wording:
        named = [self.term(node) for node in nodes]
        if len(named) > _MOST_LISTED:
            named[_MOST_LISTED - 3 :] = [f"{len(named) - _MOST_LISTED + 3} more"]
        return listed(named)

    def test(self, node: Node, holds: bool = True, subject: Wording = IT) -> Wording:
        """A condition as a clause, or its opposite."""
        worded = self.condition(node, holds, subject)
        if worded is not None:
            return worded
        named = self.term(node) if subject == IT else say("{0} of {1}", self.code(node), subject)
        if any(self.condition(last) for last in steps_of(node)[1:][-1:]):
            return (named, " is true" if holds else " is false")
        return (named, _TRUTH[holds])

    def condition(self, node: Node, holds: bool = True, subject: Wording = IT) -> Wording | None:
        """The same, but only for a filter that gives true or false."""
        match steps_of(node):
            case [*before, last] if self.builtin(last) == "not/0":
                if not before:
                    return (subject, _TRUTH[not holds])
                written = [step for step in children(bare(node)) if step.end <= last.start]
                inner = tree.Pipe(tuple(before), start=written[0].start, end=written[-1].end)
                return self.test(inner if before[1:] else before[0], not holds, subject)
            case [tree.Binary("and" | "or" as operator) as joined] if subject == IT:
                terms = [self._joined_term(term, holds) for term in chained(joined, operator)]
                return separated(terms, " and " if (operator == "and") == holds else " or ")
            case [tree.Binary(operator, left, right)] if operator in tree.COMPARISONS:
                return self._comparison(operator, left, right, holds, subject)
            case [tree.Call(_, arguments) as call] if self.builtin(call) in vocabulary.TESTS:
                # An argument is worked out from the subject, which its quote would not show.
                if subject == IT or call.name in ("any", "all") or all(map(is_atom, arguments)):
                    return self.filled(
                        vocabulary.TESTS[self.builtin(call)][not holds], call, subject
                    )
            case [tree.Path() | tree.Variable() as first, last] if subject == IT:
                return self.condition(last, holds, self.code(first))
        return None

    def _comparison(
        self, operator: str, left: Node, right: Node, holds: bool, subject: Wording
    ) -> Wording | None:
        if subject == IT:
            named = self.term(left, in_test=True)
        elif not is_atom(right):
            return None
        elif left == tree.IDENTITY:
            named = subject
        elif self.builtin(left) in vocabulary.RESULTS:
            named = self.filled(vocabulary.RESULTS[self.builtin(left)], left, subject)
        elif is_path(left):
            named = say("{0} from {1}", self.code(left), subject)
        else:
            return None
        texts = operator in TEXT_ORDER and tree.String in (type(left), type(right))
        verb = (TEXT_ORDER if texts else COMPARISONS)[operator][not holds]
        return (named, f" {verb} ", self.term(right, in_test=True), " as text" if texts else "")

    def _joined_term(self, node: Node, holds: bool) -> Wording:
        steps = steps_of(node)
        mixed = any(isinstance(s, tree.Binary) and s.operator in ("and", "or") for s in steps)
        return ("(", self.test(node, holds), ")") if mixed else self.test(node, holds)

    def selection(self, node: Node) -> Wording | None:
        """The condition of `select`."""
        if not isinstance(node, tree.Call) or self.builtin(node) != "select/1":
            return None
        (condition,) = node.arguments
        repeats = " (once for each value that fits)" if may_give_many(condition) else ""
        return (self.test(condition), repeats)

    def reached(self, path: tree.Path, subject: Wording | None) -> Wording:
        """What a path gives: "`.id` of each item of `.rows` in" the subject."""
        result = subject
        steps = [step for step in path.steps if not isinstance(step, tree.Quiet)]
        cuts = [index for index, step in enumerate(steps) if not isinstance(step, tree.Index)]
        start, first = path.start, 0
        for cut in (*cuts, len(steps)):
            if first < cut or (path.base and not first):
                end = steps[cut - 1].end if cut else path.base.end if path.base else start
                keys = self.program.slice(start, end).quote
                link = "of" if first else "in" if cuts else "from"
                result = keys if result is None else say(f"{{0}} {link} {{1}}", keys, result)
            if cut < len(steps):
                whole = result is None and steps[cut] == tree.Each()
                result = (
                    "each item" if whole else say("{0} {1}", self._part(steps[cut]), result or IT)
                )
                first = cut + 1
                start = steps[first].start if first < len(steps) else path.end
        return result or IT

    def _part(self, step: Node) -> Wording:
        if not isinstance(step, tree.Slice):
            return "each item of"
        match step.first, step.stop:
            case None | tree.Constant("0"), tree.Constant() as stop:
                return say("the first {0} items or characters of", self.number(stop))
            case tree.Negate(tree.Constant() as back), None if back.text != "0":
                return say("the last {0} items or characters of", self.number(back))
            case None | tree.Constant("0"), tree.Negate(tree.Constant() as back) if (
                back.text != "0"
            ):
                return say("all but the last {0} items or characters of", self.number(back))
            case tree.Constant() as first, None:
                return say("all but the first {0} items or characters of", self.number(first))
        low = ("index ", self.number(step.first)) if step.first else "the start"
        high = ("just before index ", self.number(step.stop)) if step.stop else "the end"
        return say("the part from {0} to {1} of", low, high)

    def number(self, node: Node) -> Wording:
        return self.at(node).number or self.code(node)


def chained(node: Node, operator: str) -> list[Node]:
    """The terms of `a and b and c`."""
    if isinstance(node, tree.Binary) and node.operator == operator:
        return [*chained(node.left, operator), node.right]
    return [node]
