"""The values that one step gives a variable."""

import re
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

from bash2com.flow import words, writes
from bash2com.flow.graph import Step
from bash2com.flow.words import INPUT, Items, Lookup
from bash2com.flow.writes import ARGUMENTS, NOCLOBBER
from bash2com.semantics import terms
from bash2com.semantics.terms import Term, Unknown
from bash2com.shell import tree
from bash2com.shell.words import assignment, segments

if TYPE_CHECKING:
    from bash2com.flow.frame import Frame

KEPT: Items = ((Unknown("", "kept"),),)  # The variable may keep what it had.
ON: Items = (("on",),)
_NAME = re.compile(r"\$[A-Za-z_]\w*|\$\{[A-Za-z_]\w*\}|~")


def assigned(frame: "Frame", step: Step, key: str, looping: bool = False) -> list[Items]:
    """With `looping`, whatever the step takes from other variables counts as unknown."""
    lookup: Lookup = (lambda name: (words.unknown(name),)) if looping else frame.lookup(step)
    node = step.node
    if key not in step.sets:
        return _by_unread_code(frame, step, key)
    found: list[Items] | None = None
    if isinstance(node, tree.For) and node.variable.text == key:
        found = _in_turn(frame, node, lookup)
    elif isinstance(node, tree.Simple) and not node.words:
        found = by_assignments(frame, node.assignments, key, lookup)
    elif isinstance(node, tree.Simple):
        found = _by_builtin(frame, step, writes.unwrapped(node.words), key, lookup)
    if found is None:
        found = _by_default(frame, step, key, lookup)
    if found is None:
        return [words.unknown(key)]
    return [_named(key, items, looping) for items in found]


def _named(key: str, items: Items, looping: bool) -> Items:
    """An unknown value is best known by the variable that holds it."""
    if looping and any(terms.literal(term) is None for term in items):
        return words.unknown(key, items)
    only = terms.lone(items[0]) if len(items) == 1 else None
    if only is None or key == ARGUMENTS or (only.spread and only.symbol):
        return items
    return items if _NAME.fullmatch(only.shown) else ((only._replace(shown="$" + key),),)


def _by_unread_code(frame: "Frame", step: Step, key: str) -> list[Items]:
    """`source`, `eval` and their like."""
    assert isinstance(step.node, tree.Simple)
    name, *arguments = writes.unwrapped(step.node.words)
    if included := frame.module.flow.included(frame.spot(step)):
        return included.leaves(key)
    code = " ".join(word.text for word in arguments)
    computed = re.search(r"[$`]", code) or name.text in writes.SOURCES
    if key in (ARGUMENTS, NOCLOBBER, "IFS"):
        changes = name.text == "eval" and key == ARGUMENTS and re.search(r"\b(set|shift)\b", code)
        return [words.unknown(key)] if changes else [KEPT]
    return [words.unknown(key), KEPT] if computed or key in code else [KEPT]


def _by_default(frame: "Frame", step: Step, key: str, lookup: Lookup) -> list[Items] | None:
    """`${x:=y}`."""
    for segment in step.expansions:
        if segment.kind == "parameter" and re.match(rf"{re.escape(key)}:?=", segment.inner):
            pattern = frame.with_holes(words.pattern([segment]))
            return [(text,) for text in words.texts(pattern, lookup)]
    return None


def _fields(frame: "Frame", given: Sequence[tree.Word], lookup: Lookup) -> list[Items]:
    patterns = [frame.with_holes(each) for word in given for each in words.patterns(word)]
    return [tuple(spreading(t) for t, _ in way) for way in words.fields(patterns, lookup)]


def spreading(field: Term) -> Term:
    """A field that may yet be any number of them."""
    only = terms.lone(field)
    if only and only.splits and not only.symbol:
        return (only._replace(splits=False, spread=True),)
    return field


def _in_turn(frame: "Frame", loop: tree.For, lookup: Lookup) -> list[Items] | None:
    if loop.keyword.text == "select":
        return None
    lists = lookup(ARGUMENTS) or () if loop.items is None else _fields(frame, loop.items, lookup)
    return [each for items in lists for each in words.each_of(items, "$" + loop.variable.text)]


def by_assignments(
    frame: "Frame", nodes: Sequence[tree.Assignment], key: str, lookup: Lookup, in_turn: bool = True
) -> list[Items] | None:
    """The values after the last of some assignments that names the variable."""
    index = next(
        (i for i in reversed(range(len(nodes))) if nodes[i].name.partition("[")[0] == key), None
    )
    if index is None or nodes[index].name != key or index > words.MOST_VALUES * 2:
        return None
    node = nodes[index]

    def so_far(name: str) -> words.Values | None:
        earlier = nodes[:index] if in_turn else ()
        if not any(each.name.partition("[")[0] == name for each in earlier):
            return lookup(name)
        found = by_assignments(frame, earlier, name, lookup) if index < 4 else None
        return words.merged(name, found or ())

    if node.elements is None:
        pattern = frame.with_holes(words.pattern(segments(node.value)))
        if node.appends:
            pattern = (Unknown("$" + key, key), *pattern)
        return [(text,) for text in words.texts(pattern, so_far)]
    if any(element.text.startswith("[") for element in node.elements):
        return None
    before = (so_far(key) or ()) if node.appends else ((),)
    return [old + new for old, new in product(before, _fields(frame, node.elements, so_far))]


def _by_builtin(
    frame: "Frame", step: Step, command: Sequence[tree.Word], key: str, lookup: Lookup
) -> list[Items] | None:
    name, arguments = writes.plain(command[0]), command[1:]
    texts = [word.text for word in arguments]
    if name in writes.DECLARATIONS:
        nodes = [node for word in arguments if (node := assignment(word))]
        if key not in texts:
            return by_assignments(frame, nodes, key, lookup, in_turn=False)
        fresh = sum(key in each.sets for each in frame.graph.steps[: step.order]) == 0
        return [()] if fresh and frame.is_body and not step.scope.loops else None
    if name == "unset":
        return [()] if key in texts and key not in frame.graph.locals else None
    if name in ("read", "mapfile", "readarray"):
        return [words.unknown(key, (term for items in lookup(INPUT) or () for term in items))]
    if name == "shift" and key == ARGUMENTS and re.fullmatch(r"\d{0,3}", "".join(texts)):
        count = int("".join(texts) or 1)
        # With too few arguments, `shift` fails and drops none.
        rests = [
            items if len(items) < count and not any(map(terms.lone, items)) else rest
            for items in lookup(key) or ()
            for rest in [words.skipped(items, count)]
        ]
        return [words.unknown(key) if rest is None else rest for rest in rests]
    if name == "set" and key == NOCLOBBER:
        signs = re.findall(r"(?:^| )([-+])(?:\w*C|\w*o noclobber)", " ".join(texts))
        return [ON if signs[-1] == "-" else ()] if signs else None
    if name == "set" and key == ARGUMENTS and texts[0] == "--":
        return _fields(frame, arguments[1:], lookup)
    if name == "cd" and key == "PWD" and arguments:
        places = [items[0] for items in _fields(frame, arguments[-1:], lookup) if items]
        folders = [words.located(place, "$PWD") for place in places]
        return [((folder,),) if folder else words.unknown(key) for folder in folders] or None
    return None
