"""A function's main effects, as short imperatives. Like goes with like."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions import deeds
from bash2com.flow.functions.deeds import Deed
from bash2com.flow.functions.steps import always_reached
from bash2com.flow.outcome import COMPUTED
from bash2com.phrasing import targets
from bash2com.semantics import terms
from bash2com.semantics.values import value_of
from bash2com.shell import tree, walk
from bash2com.shell.words import segments
from bash2com.text.wording import Quote, Wording, listed

# By kind and manner, where the glossary's rule has no words.
ON_A_TARGET = {
    ("delete", ""): "delete {}",
    ("delete", "empty"): "remove the empty directory {}",
    ("delete", "moved"): "move {}",
    ("write", ""): "write {}",
    ("write", "append"): "append to {}",
    ("write", "edit"): "edit {}",
    ("write", "create"): "create {}",
    ("permissions", ""): "change the permissions or owner of {}",
    ("run", "file"): "run {}",
    ("unknown", "source"): "source {}",
    ("unknown", "program"): "run {}",
    ("unknown", "computed"): "run {}",
}
# In the order in which they are told.
_BY_KIND = {
    "install": "install software",
    "uninstall": "uninstall software",
    "upload": "send data",
    "download": "download data",
    "process": "control processes or services",
    "configure": "change settings",
    "delete": "delete files",
    "write": "write files",
    "run": "run other code",
    "unknown": "run other commands",
    "permissions": "change permissions",
}
_LONGEST_TARGET = 48
_POSITIONAL = re.compile(r"\$\{?[\d@*]")


class Point(NamedTuple):
    """One thing that a function does."""

    wording: Wording
    sure: bool
    brief: Wording | None = None  # What must still be said where there is no room.
    deep: bool = False
    opaque: bool = False  # It runs something of which nothing is known.
    trails: bool = False  # Whatever followed it would seem to be part of it.


def points(definition: Definition, arm: tree.Arm | None, most_named: int = 2) -> list[Point]:
    groups: dict[tuple[str, str, object], list[Deed]] = {}
    found = deeds.main_effects(definition, arm)
    near = {deed.effect.kind for deed in found if deed.reach != "deep"}
    for deed in found:
        effect = deed.effect
        if deed.reach != "deep":
            groups.setdefault((effect.kind, _template(deed), effect.place), []).append(deed)
        elif effect.kind != "unknown" and (effect.kind not in near or _deletes(deed)):
            groups.setdefault((effect.kind, "", _by_kind(deed)), []).append(deed)
    vague = [key for key in groups if key[0] in ("run", "unknown") and not key[1]]
    if any(key[0] in ("run", "unknown") and key[1] for key in groups):
        groups = {key: group for key, group in groups.items() if key not in vague}
    order = list(_BY_KIND)
    keys = sorted(groups, key=lambda key: (groups[key][0].reach == "deep", order.index(key[0])))
    return [_point(definition, arm, key[1], groups[key], most_named) for key in keys]


def possible_deletions(found: Iterable[Deed]) -> list[Wording]:
    return [_by_kind(deed) for deed in found if _deletes(deed)]


def _deletes(deed: Deed) -> bool:
    return deed.effect.kind == "delete" and not deed.effect.rule.how


def _template(deed: Deed) -> str:
    rule = deed.effect.rule
    return rule.say or ON_A_TARGET.get((rule.does, rule.how), "")


def _by_kind(deed: Deed) -> Wording:
    rule = deed.effect.rule
    if rule.does in ("delete", "write") and rule.on:
        return "delete data" if rule.does == "delete" else "change data"
    if rule.does == "delete" and rule.how:
        return "move files" if rule.how == "moved" else "remove empty directories"
    return _BY_KIND[rule.does]


def target_of(deed: Deed) -> Wording | None:
    """As the function spells it. None if it would tell a reader nothing, or mislead."""
    effect = deed.effect
    target = effect.target
    if target is None:
        return None
    shown, is_own = terms.shown(target), deed.reach == "own"
    node = deed.step.node if deed.step and is_own else None
    if (
        effect.rule is COMPUTED
        and isinstance(node, tree.Simple)
        and deed.step
        and deed.step.name is None
    ):
        usual = re.fullmatch(r'"?\$\{\w+:?-([\w.-]+)\}"?', node.words[0].text)
        effect = effect._replace(written=usual[1] if usual else node.words[0].text, certain=False)
    elif node and not effect.rule.on_path and _may_be_options(effect.written, node):
        return None
    is_plain = terms.literal(target) is not None and effect.certain
    if is_own and effect.written and not (is_plain and len(shown) <= _LONGEST_TARGET):
        word = tree.Word(effect.written, 0)
        shown = value_of(word, segments(word)).text
    elif any(isinstance(piece, terms.Unknown) and "{}" in piece.shown for piece in target):
        return targets.named(target)
    # Another function's `$1` is not this one's.
    words = walk.words(deed.step.node) if deed.step and deed.step.node else []
    spelled = (is_own and effect.written) or any(_POSITIONAL.search(word.text) for word in words)
    foreign = _POSITIONAL.search(shown) and (not spelled or len(effect.through) > 1)
    if shown in ("", ".", "$@") or len(shown) > _LONGEST_TARGET or foreign:
        return None
    return Quote(re.sub(r"\$\{(\w+)\}(?![\w\[])", r"$\1", shown))


def _may_be_options(word: str, node: tree.Command) -> bool:
    """An unquoted variable before other operands, as in `docker run $ports "$image"`."""
    earlier = [each.text for each in walk.words(node)[:-1]]
    return word in earlier and re.fullmatch(r"\$\{?\w+\}?", word) is not None


def _point(
    definition: Definition, arm: tree.Arm | None, template: str, group: Sequence[Deed], most: int
) -> Point:
    first = group[0]
    by_target: dict[Wording | None, list[Deed]] = {}
    seen = set()
    for deed in group:
        # Of the values that one word may have, the first will do.
        place = deed.effect.spot, deed.effect.through, deed.effect.written
        vague = not deed.effect.certain and terms.literal(deed.effect.target or ()) is None
        if vague and place in seen and not _deletes(deed):
            continue
        seen.add(place)
        by_target.setdefault(target_of(deed) if "{}" in template else None, []).append(deed)
    named = [target for target in by_target if target is not None]
    if not template or ("{}" in template and not named):
        wording: Wording = _by_kind(first)
        sure = _is_sure(definition, arm, group)
    else:
        shown = named[:most] if len(by_target) > most + 1 else named
        sure = all(_is_sure(definition, arm, by_target[each]) for each in shown or by_target)
        more = ["more"] if shown and len(shown) < len(by_target) else []
        wording = targets.filled(template, [*shown, *more])
    if first.reach == "own" and first.effect.kind in ("download", "upload"):
        tools = list(dict.fromkeys(deed.program for deed in group if deed.program))
        if len(tools) == 2:
            wording = (wording, " with ", listed(map(Quote, tools), "or"))
    if first.reach != "deep":
        wording = (wording, " as root" * all(deed.as_root for deed in group))
        wording = (wording, targets.where(first.effect.place))
    brief = _by_kind(first) if any(map(_deletes, group)) else None
    return Point(
        wording, sure, brief, first.reach == "deep", first.effect.kind in ("run", "unknown")
    )


def _is_sure(definition: Definition, arm: tree.Arm | None, group: Sequence[Deed]) -> bool:
    steps = [deed.step for deed in group if deed.step and deed.effect.certain]
    return bool(steps) and always_reached(definition, steps, arm)
