"""What a script can do: each effect in a sentence, and like with like for the page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bash2com.flow import writes
from bash2com.phrasing import targets
from bash2com.phrasing.overview import folding
from bash2com.phrasing.overview.claims import EffectClaim, Lines, in_order
from bash2com.phrasing.overview.findings import Findings, Found
from bash2com.phrasing.overview.folding import Row, quoted, spelled
from bash2com.phrasing.risks import DOUBTS, TIMES
from bash2com.phrasing.targets import ON_A_TARGET
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Place
from bash2com.semantics.terms import Term
from bash2com.text.wording import Quote, Wording, listed, sentence


class _Kind(NamedTuple):
    weight: int  # Of its first row.
    topic: str


# In the page's order.
KINDS = {
    "privilege": _Kind(5, "other users"),
    "download": _Kind(8, "downloads"),
    "upload": _Kind(9, "uploads"),
    "install": _Kind(9, "installations"),
    "uninstall": _Kind(5, "removals"),
    "write": _Kind(9, "writes"),
    "permissions": _Kind(3, "permissions"),
    "delete": _Kind(7, "deletions"),
    "configure": _Kind(7, "settings"),
    "process": _Kind(6, "processes"),
    "run": _Kind(3, "other code"),
    "decode": _Kind(2, "decoding"),
    "read": _Kind(2, "reads"),
}
_WORDS = ON_A_TARGET | {
    ("read", ""): "read {}",
    ("write", ""): "write to {}",  # It may be a folder.
    ("run", "sql"): "run SQL",
    ("decode", ""): "decode data",
}
_ON_TREES = ("delete", "permissions")
_USERS = {"root": ", as root", "other": ", as another user"}
_ROOM = 105
_MOST_EXPLAINED = 4


class Group(NamedTuple):
    """What the effects in one row share."""

    kind: str
    words: str
    place: Place | None
    user: str
    later: str
    doubt: str


def words_for(found: Found) -> str:
    effect = found.sighting.effect
    rule = effect.rule
    if rule.say:
        return rule.say
    if rule.does == "privilege":
        return "act as root" if found.sighting.user == "root" else "act as the user {}"
    if is_source(found):
        return "source {}"
    words = _WORDS.get((rule.does, rule.how))
    if rule.does == "run" and not (words and (effect.target or rule.how == "sql")):
        return "run code that is not read here"
    words = words or f"{rule.does} {{}}"
    return f"{words} recursively" if rule.tree and rule.does in _ON_TREES else words


def is_source(found: Found) -> bool:
    spot, flow = found.sighting.effect.spot, found.part.survey.flow
    if found.sighting.effect.kind != "run" or spot is None or not flow.included(spot):
        return False
    step = flow.modules[spot.path].step_at(spot.offset)[1]
    return step is not None and step.name in (*writes.SOURCES, "command", "builtin")


def is_temporary(effect: Effect) -> bool:
    first = effect.target[0] if effect.target and effect.rule.on_path else ""
    is_made = effect.rule.on.startswith("temporary") and effect.rule.how == "create"
    return is_made or (not isinstance(first, str) and terms.TEMPORARY in first.marks)


def grouped(findings: Findings) -> dict[Group, list[Found]]:
    """An effect that may be with root or without counts once, as with it."""
    acts = [each for each in findings.effects if each.sighting.effect.kind in KINDS]
    users = {_identity(each): each.sighting.user for each in acts if each.sighting.user}
    groups: dict[Group, list[Found]] = {}
    for each in sorted(acts, key=lambda each: each.lines):
        effect = each.sighting.effect
        user = "" if effect.kind == "privilege" else users.get(_identity(each), "")
        doubt = effect.doubt.replace("value", "")
        group = Group(effect.kind, words_for(each), effect.place, user, effect.later, doubt)
        groups.setdefault(group, []).append(each)
    order = list(KINDS)
    return dict(
        sorted(
            groups.items(), key=lambda pair: (order.index(pair[0].kind), -len(own_lines(pair[1])))
        )
    )


def _identity(found: Found) -> object:
    effect = found.sighting.effect
    return found.lines, effect.rule, effect.target, effect.place


def circumstances(group: Group) -> Wording:
    return (
        targets.where(group.place),
        _USERS.get(group.user, ""),
        TIMES.get(group.later, ""),
        DOUBTS.get(group.doubt, ""),
    )


def whereabouts(found: Sequence[Found], uncalled: bool = True) -> Wording:
    """The sourced files that some effects stand in, and the calls that they all wait for."""
    files = list(dict.fromkeys(each.sighting.file.rpartition("/")[2] for each in found))
    named = folding.some(map(Quote, filter(None, files)), 30)
    functions = list(dict.fromkeys(each.sighting.uncalled for each in found))
    if not uncalled or "" in functions:
        waits: Wording = ()
    elif len(functions) == 1:
        waits = (", if ", Quote(functions[0]), " is called")
    else:
        waits = ", in functions that nothing is seen to call"
    return ((", in " if all(files) else ", partly in ", listed(named)) if named else (), waits)


def all_lines(found: Iterable[Found]) -> Lines:
    return in_order(line for each in found for line in (*each.lines, *each.calls))


def own_lines(found: Iterable[Found]) -> Lines:
    return in_order(line for each in found for line in each.lines)


def claims(groups: dict[Group, list[Found]]) -> Iterator[EffectClaim]:
    for group, members in groups.items():
        alike: dict[tuple[str, str], list[Found]] = {}
        for each in members:
            alike.setdefault((each.name, each.sighting.file), []).append(each)
        for (name, _), found in alike.items():
            target = found[0].sighting.effect.target
            named = [targets.named(target)] if target else []
            said = targets.filled(group.words, named), circumstances(group), whereabouts(found)
            text = sentence((said, _origin(found, set(), 1000)))
            yield EffectClaim(group.kind, name or None, text, all_lines(found))


def without_variants(found: Iterable[Found]) -> list[Found]:
    """Of the vague names that one operand may have, the one that tells the most."""
    kept: dict[object, Found] = {}
    for each in found:
        effect = each.sighting.effect
        target = effect.target or ()
        vague = bool(target) and folding.vagueness(target) > 2 and folding.is_plain(target)
        operand = effect.written or (terms.shown(target[1:]) if vague else "")
        key = (each.lines, operand) if vague and operand else each.name
        if key not in kept or len(each.sighting.spellings) > len(kept[key].sighting.spellings):
            kept[key] = each
    return list(kept.values())


def named_by(group: Group, found: Sequence[Found]) -> list[tuple[Wording, int]]:
    """The targets of a row. A list of packages in a variable is taken apart."""
    named: list[Term] = []
    for each in without_variants(found):
        target, spellings = each.sighting.effect.target, each.sighting.spellings
        if _is_list(group, each):
            named += ((name,) for text in spellings for name in _packages(text))
        elif target:
            named.append(plainest(target, each))
    if group.kind not in ("install", "uninstall"):
        return folding.together(named)
    # Packages from a variable are what a script is about, more often than its prerequisites are.
    written = {each.sighting.effect.target for each in found}
    named.sort(key=lambda target: (target in written, bool(terms.lone(target))))
    return folding.together(named, paths=False)


def plainest(target: Term, found: Found) -> Term:
    """A target with the value of the constant that it starts with."""
    sighting = found.sighting
    if sighting.constant and target == sighting.effect.target:
        return terms.joined((*sighting.spellings[0], *target[1:]))
    return target


def _is_list(group: Group, found: Found) -> bool:
    sighting = found.sighting
    is_package = group.kind in ("install", "uninstall") and "package {}" in group.words
    whole = is_package and terms.lone(sighting.effect.target)
    return bool(whole) and any(_packages(text) for text in sighting.spellings)


def _packages(text: Term) -> list[str]:
    """The names in a list, without their versions where those are not known."""
    marked = "".join(piece if isinstance(piece, str) else "…" for piece in text)
    names = (re.sub(r"[-=]*….*", "…", name) for name in marked.split())
    return [name for name in names if name[0] not in "-…"]


def _origin(found: Sequence[Found], told: set[str], room: int) -> Wording:
    """What the first variable that has not been explained yet may come from."""
    for each in found:
        spellings, target = each.sighting.spellings, each.sighting.effect.target
        texts = set(map(spelled, spellings))
        if target and texts - told:
            told |= texts
            values = folding.within(folding.together(spellings), room)
            alone = len(target) == 1 and all(other.name == each.name for other in found)
            subject = () if alone else (quoted(spelled(target[:1])), " ")
            return (" (", subject, "may come from ", listed(values, "or"), ")")
    return ()


def rows(findings: Findings, groups: dict[Group, list[Found]], elsewhere: bool) -> Iterator[Row]:
    told: set[str] = set()
    ranks = dict.fromkeys(KINDS, 0)
    temporary: list[Found] = []
    harmful = {id(found) for risk, found in findings.risks if risk.harm not in ("loss", "removal")}
    for group, members in groups.items():
        if (group.place is not None) != elsewhere:
            continue
        temporary += (each for each in members if is_temporary(each.sighting.effect))
        found = [each for each in members if _is_worth_a_row(group, each)]
        if not found:
            continue
        every = named_by(group, found)
        vague = (
            e for e in without_variants(found) if not (e.sighting.constant or _is_list(group, e))
        )
        origin = _origin(list(vague), told, _ROOM) if len(every) <= _MOST_EXPLAINED else ()
        named = folding.within(every, _ROOM // 2 if origin else _ROOM + 20)
        said = filled(group.words, named), circumstances(group), origin
        weight = KINDS[group.kind].weight / (1 + ranks[group.kind])
        ranks[group.kind] += 1
        weight += 2 * any(id(each) in harmful for each in found)
        weight += 2 * any(each.sighting.spellings for each in found if group.kind == "download")
        weight -= 2 * bool(found[0].sighting.effect.rule.on)
        weight += 9 * (group.kind == "privilege" and found[0].sighting.user == "root")
        yield Row(
            (said, whereabouts(found, not findings.is_library)),
            own_lines(found),
            weight,
            KINDS[group.kind].topic,
        )
    if temporary:
        yield Row("use temporary files of its own", own_lines(temporary), 0, "temporary files")


def filled(words: str, named: Sequence[Wording]) -> Wording:
    """A template with targets that have been folded already."""
    return targets.filled(words, named, most=len(named))


def _is_worth_a_row(group: Group, found: Found) -> bool:
    effect = found.sighting.effect
    if group.kind == "read":
        return not effect.target or folding.vagueness(effect.target) < 3
    # Code that is not read has a section of its own.
    is_unseen = group.kind == "run" and not effect.rule.say and effect.rule.how != "sql"
    return not is_temporary(effect) and (not is_unseen or found.part.survey.is_sourced(effect))
