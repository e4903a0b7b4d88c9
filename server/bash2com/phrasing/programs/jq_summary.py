"""What a whole jq filter gives: a name for the result, or else its steps in order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bash2com.languages.jq import tree
from bash2com.languages.parsing import Hole, Node, walk
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.programs import jq_vocabulary as vocabulary
from bash2com.phrasing.programs.jq_steps import AVERAGE, Steps
from bash2com.phrasing.programs.jq_terms import (
    bare,
    is_atom,
    is_path,
    items_of,
    may_give_many,
    steps_of,
)
from bash2com.phrasing.programs.written import in_order, within
from bash2com.text.wording import Wording, listed

_MOST_NAMED = 5
_MOST_TOLD = 6
# A step with more nodes would be told by quoting most of it.
_MOST_NODES = 36
_EACH = tree.Path(None, (tree.Each(),))


class _Result(NamedTuple):
    name: Wording
    plain: bool = False  # It is the input itself.
    each: bool = False  # Its name starts with "each item", so "where" may follow.
    chosen: bool = False  # Its name ends with a condition.
    closed: bool = False  # Its name ends with words that a further step would make unclear.
    many: bool = False  # It stands for several values.
    plural: Wording | None = None  # Those values, or its items, as what follows "the number of".
    items: Wording | None = None  # What the array that it is holds.


def summary(words: Steps, subject: Wording, many: bool = False) -> Clause | None:
    """`many` says that the subject names several inputs."""
    steps = steps_of(words.root)
    if any(_hides_meaning(words, node) for node in words.nodes) or any(map(_is_pasted, steps)):
        return None
    result, rest = _Namer(words).followed(_Result(subject, plain=True, many=many), steps)
    if not rest:
        return Clause(gives=result.name)
    if len(rest) > _MOST_TOLD or not all(_is_told(step) for step in rest):
        return None
    told = [("take ", result.name), *map(words.step, rest), "print the result"]
    return Clause(in_order(told, "; "))


def gist(words: Steps) -> Wording | None:
    """The summary as the meaning of the filter itself."""
    clause = summary(words, "the input")
    if clause is None:
        return None
    return ("gives ", clause.gives) if clause.gives else clause.say


def _is_pasted(node: Node) -> bool:
    """Whether a hole stands where it may hold whole steps."""
    return isinstance(bare(node), Hole)


def _hides_meaning(words: Steps, node: Node) -> bool:
    if isinstance(node, tree.Call):
        key = words.builtin(node)
        known = key in vocabulary.STEPS or key in vocabulary.TESTS or key == "select/1"
        return not known or node.name in ("input", "inputs")
    return isinstance(node, tree.Define | tree.Import | tree.Label)


def _is_told(step: Node) -> bool:
    listing = (
        isinstance(step, tree.Array) and step.items and all(map(is_path, items_of(step.items)))
    )
    return bool(listing) or within(step, _MOST_NODES)


class _Namer:
    def __init__(self, words: Steps) -> None:
        self.words = words

    def followed(self, result: _Result, steps: Sequence[Node]) -> tuple[_Result, Sequence[Node]]:
        """Name the result of as many steps as one phrase can hold, and return the others."""
        for _ in range(_MOST_NAMED):
            if not steps:
                break
            found = (
                self._ranking(result, steps)
                or self._edits(result, steps)
                or self._row(result, steps)
            )
            following, taken = found or (self._after(result, steps[0]), 1)
            if following is None or (following.closed and steps[taken:]):
                break
            many = result.many or any(map(may_give_many, steps[:taken]))
            result, steps = following._replace(many=many), steps[taken:]
        return result, steps

    def _ending(self, result: _Result, words: Wording) -> _Result:
        return _Result((result.name, " " if result.plain else ", ", words), closed=True)

    def _ranking(self, result: _Result, steps: Sequence[Node]) -> tuple[_Result, int] | None:
        """`sort_by(.k) | reverse | .[:3]`, perhaps between `to_entries` and `from_entries`."""
        entries = steps[0] == tree.Call("to_entries")
        rest = list(steps[entries:])
        match rest:
            case [tree.Call("sort_by", (key,)), *rest]:
                largest = isinstance(key, tree.Negate)
                key = key.operand if isinstance(key, tree.Negate) else key
            case _:
                return None
        if rest[:1] == [tree.Call("reverse")]:
            largest, rest = not largest, rest[1:]
        count: tree.Constant | None = None
        match rest[:1]:
            case [
                tree.Path(None, (tree.Slice(None | tree.Constant("0"), tree.Constant() as count),))
            ]:
                pass
            case [tree.Path(None, (tree.Slice(tree.Negate(tree.Constant() as count), None),))] if (
                count.text != "0"
            ):
                largest = not largest
            case [tree.Call("first", ()) | tree.Path(None, (tree.Index(tree.Constant("0")),))]:
                pass
            case [
                tree.Call("last", ())
                | tree.Path(None, (tree.Index(tree.Negate(tree.Constant("1"))),))
            ]:
                largest = not largest
            case _:
                return None
        if not is_path(key):
            return None
        rebuilt = entries and count is not None and rest[1:2] == [tree.Call("from_entries")]
        one, several = ("entry", "entries") if entries else ("item", "items")
        chosen = (self.words.number(count), " ", several) if count else one
        by_value = entries and key == tree.Path(None, (tree.Index(tree.Key("value")),))
        measure = ("values" if count else "value") if by_value else self.words.code(key)
        extreme = "largest" if largest else "smallest"
        name = say("the {0} with the {1} {2} in {3}", chosen, extreme, measure, result.name)
        return _Result(name), len(steps) - len(rest) + 1 + rebuilt

    def _edits(self, result: _Result, steps: Sequence[Node]) -> tuple[_Result, int] | None:
        """Assignments and deletions, which give the whole of their input."""
        changes = []
        for step in steps:
            match step:
                case tree.Call("del", (paths,)) if _is_told(step):
                    changes.append(self.words.filled("{1} removed", step))
                case tree.Binary(operator, paths, value) if operator in tree.ASSIGNMENTS:
                    operator = "=" if operator == "|=" and is_atom(value) else operator
                    if may_give_many(value) or not _is_told(step) or paths == tree.IDENTITY:
                        return None
                    new = self.words.code(value) if operator == "|=" else self.words.term(value)
                    changes.append(
                        say(vocabulary.ASSIGNMENTS[operator][1], self.words.code(paths), new)
                    )
                case _:
                    return None
        if len(changes) > _MOST_TOLD:
            return None
        return self._ending(result, ("with ", listed(changes, "and then"))), len(steps)

    def _row(self, result: _Result, steps: Sequence[Node]) -> tuple[_Result, int] | None:
        match steps:
            case [tree.Array(Node() as cells), tree.Call("@csv" | "@tsv" as name)]:
                if (values := self._values(result, items_of(cells))) is not None:
                    pause = ", " if result.chosen else " "
                    return _Result((values, f"{pause}as a {name[1:].upper()} row"), closed=True), 2
        return None

    def _values(self, result: _Result, nodes: Sequence[Node]) -> Wording | None:
        if not all(within(node, _MOST_NODES // 2) and node != tree.IDENTITY for node in nodes):
            return None
        link = "from" if not any(map(is_atom, nodes)) else "for"
        return say(f"{{0}} {link} {{1}}", self.words.terms(nodes), result.name)

    def _after(self, result: _Result, step: Node) -> _Result | None:
        words, subject = self.words, result.name
        if not _is_told(step):
            return None
        if (selection := words.selection(step)) is not None:
            return self._selected(result, step, selection)
        if (condition := words.condition(step, subject=subject)) is not None:
            return (
                None
                if result.many or result.chosen
                else _Result(("whether ", condition), closed=True)
            )
        match step:
            case tree.Path(None, steps) if all(map(self._is_plain_step, steps)):
                last = [one for one in steps if not isinstance(one, tree.Quiet)][-1:]
                if steps == (tree.Each(),) and result.items is not None:
                    return _Result(result.items)
                # Of items of items, "where" would seem to pick the outer ones.
                once = steps.count(tree.Each()) == 1 and not result.many and not result.chosen
                if not once or last != [tree.Each()]:
                    return _Result(words.reached(step, subject))
                holder = words.reached(
                    replace(step, steps=steps[: steps.index(tree.Each())]), subject
                )
                return _Result(
                    words.reached(step, subject), each=True, plural=("items of ", holder)
                )
            case tree.Path(tree.Call("keys" | "to_entries" as name, ()), (tree.Each(),)):
                one = "key" if name == "keys" else "key-value entry"
                return _Result(
                    (f"each {one} of ", subject), each=not result.many and not result.chosen
                )
            case tree.Call():
                return self._called(result, step)
            case tree.Binary() if step == AVERAGE and not result.many:
                return _Result(("the average of ", result.items or ("the items of ", subject)))
            case tree.Comma(items):
                values = self._values(result, items)
                return None if values is None else _Result(values, closed=True)
            case tree.Array(Node() as inner):
                return self._collected(result, steps_of(inner))
            case tree.Object((_, *_) as entries):
                return self._object(result, entries)
            case tree.String(parts, "") if not is_atom(step):
                if all(is_path(p.inner) for p in parts if isinstance(p, tree.Group)):
                    pause = "," if result.chosen else ""
                    text = say("{0}{1} in the format {2}", subject, pause, words.inside(step))
                    return _Result(text, closed=True)
                text = say("the string {0} filled in from {1}", words.inside(step), subject)
                return _Result(text, closed=True)
            case tree.Binary("//", left, right) if is_path(left) and not may_give_many(right):
                other = "nothing" if right == tree.Call("empty") else words.term(right)
                text = say(
                    "{0} from {1} ({2} if it is null or false)",
                    words.code(left),
                    subject,
                    other,
                )
                return _Result(text, closed=True)
        return None

    @staticmethod
    def _is_plain_step(step: Node) -> bool:
        return not any(
            isinstance(node, tree.Call | tree.Pipe) and node != tree.Call("env")
            for node in walk(step)
        )

    def _selected(self, result: _Result, step: Node, condition: Wording) -> _Result | None:
        if result.each:
            either = any(isinstance(n, tree.Binary) and n.operator == "or" for n in walk(step))
            link = ", and where " if result.chosen else " where "
            plural = result.plural and (result.plural, link, condition)
            return _Result(
                (result.name, link, condition), each=not either, chosen=True, plural=plural
            )
        return _Result((result.name, " if ", condition), closed=True) if result.plain else None

    def _called(self, result: _Result, call: tree.Call) -> _Result | None:
        words, key, items = self.words, self.words.builtin(call), result.items
        if result.many and call.name in vocabulary.ON_ARRAYS:
            return None
        selection = words.selection(bare(call.arguments[0])) if key == "map/1" else None
        match key:
            case "map/1" if not selection:
                return self._collected(result, [_EACH, *steps_of(call.arguments[0])])
            case "map/1" if selection and not result.chosen:
                plural = say("items of {0} where {1}", result.name, selection)
                return _Result(("the ", plural), chosen=True, plural=plural)
            case "add/0":
                added = (items, ",") if items else ("the items of ", result.name)
                return _Result((added, " added together"), closed=True)
            case "length/0" if result.plural and not result.many:
                return _Result(("the number of ", result.plural))
            case "max/0" | "min/0" if items:
                which = "largest" if key == "max/0" else "smallest"
                return _Result((f"the {which} value among ", items))
        if key in vocabulary.RESULTS:
            return _Result(words.filled(vocabulary.RESULTS[key], call, result.name))
        if key not in vocabulary.ENDINGS or tree.Negate in map(type, call.arguments):
            return None
        named = result._replace(name=items) if items and key == "join/1" else result
        return self._ending(named, words.filled(vocabulary.ENDINGS[key], call))

    def _collected(self, result: _Result, steps: Sequence[Node]) -> _Result | None:
        # Of several inputs, each gets an array of its own, which one phrase would run together.
        if result.many:
            return None
        inner, rest = self.followed(result, steps)
        if rest or inner.closed:
            return None
        plural = inner.plural if inner.many else None
        return _Result(
            ("an array of ", inner.name), chosen=inner.chosen, plural=plural, items=inner.name
        )

    def _object(self, result: _Result, entries: Sequence[tree.Entry]) -> _Result | None:
        if not all(is_atom(entry.key) and not may_give_many(entry) for entry in entries):
            return None
        keys = listed(map(self.words.key, entries))
        if all(
            entry.value is None and not isinstance(entry.key, tree.Variable) for entry in entries
        ):
            return _Result(say("an object with only {0} from {1}", keys, result.name), closed=True)
        return _Result(say("an object with {0}, built from {1}", keys, result.name), closed=True)
