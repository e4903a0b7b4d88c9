"""The values that one step gives a variable."""

import re
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

from bash2com.flow import words, writes
from bash2com.flow.cycles import FILE
from bash2com.flow.graph import Step
from bash2com.flow.words import INPUT, Items, Lookup
from bash2com.flow.writes import ARGUMENTS, NOCLOBBER, SEPARATORS
from bash2com.semantics import terms
from bash2com.semantics.terms import Term, Unknown
from bash2com.shell import tree
from bash2com.shell.words import assignment, segments

if TYPE_CHECKING:
    from bash2com.flow.frame import Frame

KEPT: Items = ((Unknown("", "kept"),),)  # The variable may keep what it had.
ON: Items = (("on",),)
_CHANGED_BY = {ARGUMENTS: r"\b(set|shift)\b", NOCLOBBER: r"\bset\b", SEPARATORS: r"\bIFS\b"}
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
    # A local variable of the same name hides what `declare -g` does.
    hidden = [KEPT] if frame.is_body and writes.declares_globally(node) else []
    return [*(_named(key, items, looping) for items in found), *hidden]


def for_command(frame: "Frame", step: Step, key: str) -> words.Values:
    """What the code that a step runs finds in a variable, which `x=1 command` may have set."""
    prefixes = step.node.assignments if isinstance(step.node, tree.Simple) else ()
    if any(each.name == key for each in prefixes):
        return words.merged(key, by_assignments(frame, prefixes, key, frame.lookup(step)) or ())
    return frame.value(step, key)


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
    flow = frame.module.flow
    if name.text in writes.SOURCES and (included := flow.included(frame.spot(step))):
        returns = frame.is_body and flow.cycles.joins(frame.owner, FILE + included.path)
        if frame.holes is None and frame.reach != "none" and not returns:
            return included.leaves(key)
        return [words.unknown(key), KEPT]
    code = " ".join(word.text for word in arguments)
    is_eval = name.text == "eval"
    calls = is_eval and any(map(flow.is_function, re.findall(r"[\w:.-]+", code)))
    others = [words.unknown(key)] if calls and flow.globals.setters(key, True) else []
    if is_eval and re.search(r"(?:^|[\s;&|'\"])(?:\.|source)\s", code):
        return [words.unknown(key), KEPT]
    if key in _CHANGED_BY:
        changes = is_eval and re.search(_CHANGED_BY[key], code)
        return [words.unknown(key)] if changes else [KEPT, *others]
    computed = re.search(r"[$`]", code) or name.text in writes.SOURCES
    return [words.unknown(key), KEPT] if computed or key in code else [KEPT, *others]


def _by_default(frame: "Frame", step: Step, key: str, lookup: Lookup) -> list[Items] | None:
    """`${x:=y}`."""
    for segment in step.expansions:
        if segment.kind == "parameter" and re.match(rf"{re.escape(key)}:?=", segment.inner):
            pattern = frame.with_holes(words.pattern([segment]))
            return [_first_item(frame, key, text) for text in words.texts(pattern, lookup)]
    return None


def _first_item(frame: "Frame", key: str, text: Term) -> Items:
    """Given a text, an array keeps its other items."""
    return (text, *words.unknown(key)) if frame.module.flow.may_be_array(key) else (text,)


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
        pattern = frame.with_holes(words.pattern(segments(node.value), quoted=True))
        if node.appends:
            pattern = (Unknown("$" + key, key), *pattern)
        return [_first_item(frame, key, text) for text in words.texts(pattern, so_far)]
    if any(element.text.startswith("[") for element in node.elements):
        return None
    before = (so_far(key) or ()) if node.appends else ((),)
    return [old + new for old, new in product(before, _fields(frame, node.elements, so_far))]


def _shifted(items: Items, count: int) -> Items:
    """With too few arguments, `shift` fails and drops none."""
    if len(items) < count and not any(terms.is_many(p) for term in items for p in term):
        return items
    rest = words.skipped(items, count)
    only = terms.lone(rest[0]) if rest and count > 1 and len(items) <= count else None
    if only and only.symbol and len(items) == 1:
        return ((only._replace(marks=only.marks | {words.SHIFTED}),),)
    return words.unknown(ARGUMENTS) if rest is None or (only and len(items) > 1) else rest


def _by_builtin(
    frame: "Frame", step: Step, command: Sequence[tree.Word], key: str, lookup: Lookup
) -> list[Items] | None:
    name, arguments = writes.plain(command[0]), command[1:]
    texts = [word.text for word in arguments]
    if name in writes.DECLARATIONS:
        nodes = [node for word in arguments if (node := assignment(word))]
        if key not in texts:
            return by_assignments(frame, nodes, key, lookup, in_turn=False)
        fresh = frame.is_body and frame.graph.first_to_set[key] is step and not step.scope.rounds
        inherits = writes.declares_globally(step.node) or frame.module.flow.globals.is_shadowed(key)
        return [()] if fresh and not inherits else None
    if name == "unset":
        # Unsetting a caller's local variable uncovers the one that it hid.
        inside = (
            frame.is_body or frame.holes is not None or frame.module is not frame.module.flow.root
        )
        uncovers = key in frame.graph.locals or (
            inside and frame.module.flow.globals.is_shadowed(key)
        )
        return [()] if key in texts and not uncovers else None
    if name in ("read", "mapfile", "readarray"):
        return [words.unknown(key, (term for items in lookup(INPUT) or () for term in items))]
    if name == "shift" and key == ARGUMENTS and re.fullmatch(r"\d{0,3}", "".join(texts)):
        count = int("".join(texts) or 1)
        return [_shifted(items, count) for items in lookup(key) or ()]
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
