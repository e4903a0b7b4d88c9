"""jq's filters in words, as instructions about "it", the input."""

from collections.abc import Sequence

from bash2com.languages.jq import tree
from bash2com.languages.parsing import Hole, Node
from bash2com.phrasing.clause import say
from bash2com.phrasing.programs import jq_vocabulary as vocabulary
from bash2com.phrasing.programs.jq_terms import (
    Terms,
    bare,
    chained,
    is_atom,
    is_path,
    items_of,
    may_give_many,
)
from bash2com.phrasing.programs.written import PASTED, in_order, within
from bash2com.text.wording import Quote, Wording, listed, separated

_SMALL = 14
AVERAGE = tree.Binary("/", tree.Call("add"), tree.Call("length"))


def quietly(lead: str, steps: Sequence[Node]) -> Wording:
    """A `?` guards only the step before it."""
    marks = sum(isinstance(step, tree.Quiet) for step in steps)
    what = "that" if 2 * marks >= len(steps) else ("a step marked ", Quote("?"))
    return (lead, " nothing where ", what, " would fail") if marks else ()


class Steps(Terms):
    def step(self, node: Node) -> Wording:
        """A filter as an instruction."""
        node = bare(node)
        if (condition := self.condition(node)) is not None and self.builtin(node) != "not/0":
            return ("check whether ", condition)
        match node:
            case tree.Path(None, ()):
                return "leave it as it is"
            case tree.Path() if is_atom(node):
                return ("take ", self.term(node))
            case tree.Path(_, steps):
                return ("take ", self.reached(node, None), quietly(", giving", steps))
            case tree.Call():
                return self._call(node)
            case tree.Pipe() if within(node, _SMALL):
                return in_order([self.step(step) for step in node.steps])
            case tree.Pipe():
                return "pass each result of one step to the next"
            case tree.Comma(items):
                return ("give ", self.terms(items), ", one after the other")
            case tree.Array(Node() as inner):
                if isinstance(bare(inner), tree.Comma) or is_path(inner) or is_atom(inner):
                    return ("build an array of ", self.terms(items_of(inner)))
                return say("collect the results of {0} in an array", self.code(inner))
            case tree.Object((_, *_) as entries):
                keys = [self.key(entry) for entry in entries]
                return say(
                    "build an object with {0} {1}",
                    "the keys" if keys[1:] else "the key",
                    listed(keys),
                )
            case tree.String(_, format) if not is_atom(node):
                escaped = say(
                    ", each passed through {0}",
                    self.program.slice(node.start, node.start + len(format)),
                )
                return (
                    "build the string ",
                    self.code(node),
                    " by filling in its values",
                    escaped if format else (),
                )
            case tree.Binary():
                return self._binary(node)
            case tree.Negate(operand) if not is_atom(node):
                return ("take the negative of ", self.term(operand))
            case tree.Variable():
                return ("take the variable ", self.code(node))
            case Hole():
                return PASTED
        return self._control(node) or ("give ", self.code(node))

    def key(self, entry: tree.Entry) -> Wording:
        key = entry.key
        if isinstance(key, tree.Variable) and entry.value is None:
            return self.program.slice(key.start + 1, key.end).quote
        return (
            self.inside(key).quote
            if isinstance(key, tree.String) and is_atom(key)
            else self.code(key)
        )

    def _call(self, call: tree.Call) -> Wording:
        key = self.builtin(call)
        if (selection := self.selection(call)) is not None:
            return ("keep it only if ", selection)
        match key, call.arguments:
            case "map/1", (inner,) if (selection := self.selection(inner)) is not None:
                return ("keep only its items where ", selection)
            case "map/1", (inner,) if is_path(inner) and inner != tree.IDENTITY:
                return say("take {0} from each item, as an array", self.code(inner))
            case "map/1", (inner,) if within(inner, _SMALL) and not isinstance(inner, tree.If):
                return ("make an array from its items (for each, ", self.step(inner), ")")
            case "with_entries/1", (inner,) if (selection := self.selection(inner)) is not None:
                return ("keep only the object's entries where ", selection)
            case "limit/2", (tree.Constant("1"), inner):
                return say(vocabulary.STEPS["first/1"], (), self.code(inner))
            case "sort_by/1", (tree.Negate(inner),):
                return say("sort its items by {0}, largest first", self.code(inner))
        if key in vocabulary.STEPS:
            return self.filled(vocabulary.STEPS[key], call)
        name = self.program.slice(call.start, call.start + len(call.name))
        return say("apply the function {0}" if key else "apply the filter's own {0}", name)

    def _binary(self, node: tree.Binary) -> Wording:
        operator, left, right = node.operator, self.term(node.left), self.term(node.right)
        if operator in vocabulary.ASSIGNMENTS:
            operator = "=" if operator == "|=" and is_atom(node.right) else operator
            value = self.code(node.right) if operator == "|=" else right
            return say(vocabulary.ASSIGNMENTS[operator][0], left, value)
        if operator == "//":
            other = "nothing" if self.builtin(node.right) == "empty/0" else right
            return say("take {0}, or {1} if that is null, false or missing", left, other)
        parts = list(chained(node, operator))
        if operator == "+" and any(isinstance(part, tree.String) for part in parts):
            return say("join {0} into one string", self.terms(parts))
        if operator == "+" and isinstance(node.right, tree.Object):
            return say("add the keys of {1} to {0}, replacing any that it has", left, right)
        if operator == "+" and isinstance(node.right, tree.Array):
            return say("append the items of {1} to {0}", left, right)
        if node == AVERAGE:
            return "take the average of its items"
        text, other = vocabulary.OPERATORS[operator]
        numeric = any(isinstance(side, tree.Constant) for side in (node.left, node.right))
        return (say(text, left, right), f" ({other})" if other and not numeric else "")

    def _control(self, node: Node) -> Wording | None:
        match node:
            case tree.Bind(source, patterns):
                named = isinstance(patterns[0], tree.Variable) and not patterns[1:]
                text = "store {0} in {1}" if named else "unpack {0} into {1}"
                each = "each result of " if may_give_many(source) else ""
                stored = say(
                    text, (each, self.term(source)), listed(map(self.code, patterns), "or")
                )
                return (stored, ", and carry on with the same input")
            case tree.Define():
                return "define a function, for use in what follows"
            case tree.Import(module):
                return ("load the module ", self.code(module))
            case tree.Label(word):
                return (
                    "mark a place for `break`"
                    if word == "label"
                    else "stop giving results, back to that label"
                )
            case tree.If(branches):
                unchanged = ["otherwise leave it as it is"] if branches[-1].condition else []
                worded = [self.branch(branch, branch is branches[0]) for branch in branches]
                return separated([*worded, *unchanged], ", and ")
            case tree.Try(body, handler):
                rescue = (
                    say("apply {0} to the error", self.code(handler))
                    if handler
                    else "ignore the error"
                )
                return say("try {0}, and if that fails, {1}", self.code(body), rescue)
            case tree.Fold(word, binding, first, update, extract):
                text = "start with {0}, and for each result of {1}, called {2}, update that by {3}"
                fields = first, binding.source, binding.patterns[0], update
                output: Wording = ", giving the final value"
                if word == "foreach":
                    output = (
                        ", giving ",
                        self.code(extract) if extract else "the value",
                        " each time",
                    )
                return (say(text, *map(self.code, fields)), output)
        return None

    def branch(self, branch: tree.Branch, first: bool) -> Wording:
        nested = isinstance(bare(branch.result), tree.If | tree.Pipe)
        short = within(branch.result, _SMALL) and not nested
        result = self.step(branch.result) if short else ("apply ", self.code(branch.result))
        when = ("if ", self.test(branch.condition), ", ") if branch.condition else ()
        return ("" if first else "otherwise ", when, result)
