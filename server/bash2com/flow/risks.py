"""Risks: the effects that a reader should be warned of."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, get_args

from bash2com.flow import origins
from bash2com.flow.origins import path_of
from bash2com.glossary import hazards
from bash2com.glossary.effects import Harm
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect
from bash2com.semantics.terms import Term, Unknown

if TYPE_CHECKING:
    from bash2com.flow.project import Flow

HARMS: tuple[Harm, ...] = get_args(Harm)


class Risk(NamedTuple):
    harm: Harm
    words: str  # The glossary's template for it.
    effect: Effect
    subject: Term | None  # What fills the template: usually the effect's target.


def may_be_a_risk(effect: Effect) -> bool:
    return effect.rule.does not in ("call", "read") or effect.rule.harm is not None


def risks_of(flow: "Flow", effects: Iterable[Effect]) -> list[Risk]:
    """Worst first."""
    known = flow.memory.risks
    found: list[Risk] = []
    for effect in effects:
        if may_be_a_risk(effect):
            if effect not in known:
                known[effect] = list(_risks(flow, effect))
            found += known[effect]
    return sorted(found, key=lambda risk: HARMS.index(risk.harm))


def named(name: str, effect: Effect, subject: Term | None = None) -> Risk:
    return Risk(*hazards.risk(name), effect, subject or effect.target)


def _risks(flow: "Flow", effect: Effect) -> Iterator[Risk]:
    rule = effect.rule
    own = [Risk(rule.harm, rule.risk, effect, effect.target)] if rule.harm else []
    if rule.on_path and effect.target and rule.does != "read":
        yield from _on_path(effect, effect.target, own)
        return
    yield from own
    if rule.does in ("run", "unknown") and rule.how != "sql":
        yield from _of_code(flow, effect)
    elif rule.does in ("upload", "download"):
        yield from _of_sending(flow, effect)


def _on_path(effect: Effect, target: Term, own: list[Risk]) -> list[Risk]:
    rule, path = effect.rule, path_of(target)
    temporary = terms.TEMPORARY in terms.marks(target[:1]) and "/.." not in terms.shown(target)
    found = [*_by_hazard(effect, path)]
    if rule.does == "write":
        if hazards.among("disks", path) and rule.how != "create":
            return own if rule.harm == "disk" else [named("disk", effect)]
        if rule.tree and rule.how != "create" and path == "/":
            found.append(named("over_root", effect))
        return found if temporary or hazards.among("streams", path) else found + own
    is_system = hazards.among("system", path)
    if rule.does == "permissions":
        return found + own + ([named("permissions", effect)] if is_system and rule.tree else [])
    if rule.how == "moved" and is_system and not own:
        found.append(named("moved_system", effect))
    if own or rule.how:
        return found + own
    if is_system and (rule.tree or path.endswith("*")):
        found.append(named("system", effect))
    match target:
        case (Unknown() as base, str(rest)) if _may_be_empty(base) and rest.startswith("/"):
            if hazards.among("system", path_of((rest,))) and (rule.tree or rest.endswith("*")):
                found.append(named("empty", effect, (base,)))
    return found if temporary else [*found, named("tree" if rule.tree else "file", effect)]


def _may_be_empty(value: Unknown) -> bool:
    return not value.marks & {terms.NOT_EMPTY, terms.ITEM} and path_of((value,)) != "~"


def _by_hazard(effect: Effect, path: str) -> Iterator[Risk]:
    rule = effect.rule
    if rule.how == "create" and not rule.tree:
        return
    replaces = rule.does == "write" and not rule.how
    for hazard in hazards.of_path(path, rule.does, "replace" if replaces else ""):
        if re.search(hazard.content, terms.shown(effect.content)):
            yield Risk(hazard.harm, hazard.risk, effect, effect.target)
            return


def _of_code(flow: "Flow", effect: Effect) -> Iterator[Risk]:
    for mark in (terms.DOWNLOADED, terms.DECODED):
        if mark in terms.marks(effect.content):
            yield named(mark, effect)
            return
    files = terms.files(effect.content)
    made_here = terms.TEMPORARY in terms.marks(effect.target or ())
    names_file = effect.rule.how in ("file", "source") or (
        effect.rule.how == "computed" and made_here
    )
    if names_file and effect.target and not effect.place:
        files.append(effect.target)
    for file in files:
        # A setting that is saved with a downloaded value does not make its file downloaded code.
        texts = filter(terms.whole, origins.contents(flow, file, effect))
        marks = {mark for text in texts for mark in terms.marks(text)}
        for mark in [mark for mark in (terms.DOWNLOADED, terms.DECODED) if mark in marks][:1]:
            yield named(f"{mark}_file", effect, file)


def _of_sending(flow: "Flow", effect: Effect) -> Iterator[Risk]:
    sent = terms.files(effect.content)
    contents = [text for file in sent for text in origins.contents(flow, file, effect)]
    for file in (*sent, *(file for text in contents for file in terms.files(text))):
        if hazards.among("secrets", path_of(file)):
            yield named("secret", effect, file)
    if any(terms.SECRET in terms.marks(text) for text in (effect.content, *contents)):
        yield named("environment", effect)
    if any(terms.CREDENTIAL in terms.marks(text) for text in (effect.content, *contents)):
        yield named("credential", effect)
