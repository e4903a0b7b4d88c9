"""Applies the effects that a glossary entry declares to one call."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product

from bash2com.glossary.effects import STANDARD_INPUT, Rule
from bash2com.semantics import terms
from bash2com.semantics.arguments import Call
from bash2com.semantics.conditions import Roles, Subject
from bash2com.semantics.facts import Effect, Facts, Nested, Place, effect_on
from bash2com.semantics.roles import bind, is_before_the_address
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import Value

READ = Rule("read")
_ANY = Unknown("*")


def declared(call: Call, piped: bool) -> Facts:
    facts = Facts(call)
    usual = usual_roles(call, piped)
    inputs = usual.get("input", ())
    facts.effects += (effect_on(READ, value) for value in inputs if value.text != "-")
    facts.ignores_input = bool(inputs) and all(map(names_a_file, inputs)) and call.certain
    bound: dict[str | None, tuple[Roles | None, bool]] = {None: (usual, True)}
    for rule in call.entry.effects or ():
        if rule.target.startswith("-") and not call.occurrences(rule.target):
            continue
        if rule.operands is not None and rule.operands not in bound:
            bound[rule.operands] = _bound(rule.operands, call)
        roles, exact = bound[rule.operands]
        if roles is not None:
            _apply(rule, Subject(call, roles, piped, any_value=True), exact, facts)
    return facts


def names_a_file(value: Value) -> bool:
    """Whether it is sure to be a file, and not standard input or nothing at all."""
    return value.literal and value.text != "-" and not value.text.startswith("/dev/")


def usual_roles(call: Call, piped: bool) -> Roles:
    """The roles of the first form that takes these operands, whether or not it can be worded."""
    bound: dict[str, Roles | None] = {}
    for form in call.entry.forms if call.operands else ():
        if form.operands not in bound:
            bound[form.operands] = bind(form.operands, call)
        roles = bound[form.operands]
        if roles is not None and Subject(call, roles, piped).holds(form.when, {}):
            return roles
    return {}


def _bound(pattern: str, call: Call) -> tuple[Roles | None, bool]:
    """The operands by role, and whether that is the only way to share them out."""
    roles = bind(pattern, call)
    if roles is not None or not any(value.splat for value in call.operands):
        return roles, True
    # `"$@"` may fill one role, or two.
    for copies in (1, 2):
        operands = [
            replace(value, splat=False)
            for value in call.operands
            for _ in range(copies if value.splat else 1)
        ]
        if (roles := bind(pattern, replace(call, operands=operands))) is not None:
            break
    return roles, False


def _apply(rule: Rule, subject: Subject, exact: bool, facts: Facts) -> None:
    groups: dict[str, Value] = {}
    if not subject.holds(rule.when, groups):
        return
    named = rule.target not in ("", STANDARD_INPUT)
    values = list(_targets(rule, subject, groups)) if named else []
    if named and not values:
        return
    if rule.does == "run":
        at = _values(rule.at, subject, groups) if rule.at else ()
        place = Place(rule.place, at[0].term if at else None) if rule.place else None
        gets_input = subject.holds(rule.input, {})
        # Each `-c` or `-e` is a program of its own, but operands make one together.
        runs = [[value] for value in values] if rule.target.startswith("-") else [values]
        certain = exact and not rule.possible
        facts.nested += (Nested(rule, words, place, gets_input, certain) for words in runs)
    elif named:
        streams = ("-",) if rule.on_path else ()
        facts.effects += (effect_on(rule, v, exact) for v in values if v.text not in streams)
    else:
        facts.effects.append(Effect(rule, certain=exact and not rule.possible))


def _targets(rule: Rule, subject: Subject, groups: dict[str, Value]) -> Iterator[Value]:
    values = _values(rule.target, subject, groups)
    for value in values:
        if rule.target in ("url", "urls") and is_before_the_address(value, values):
            continue
        if not rule.match:
            yield value
        elif found := re.fullmatch(rule.match, value.text, re.DOTALL):
            yield value.group(found, 1) if found.lastindex else value


def _values(name: str, subject: Subject, groups: dict[str, Value]) -> Sequence[Value]:
    if "`" not in name:
        return [groups[name]] if name in groups else subject.values(name)
    # Fixed text may hold fields, as in `{files}.gz`, and `*` for a stretch that is not known.
    choices: list[list[Term]] = []
    for text, field in re.findall(r"([^{]*)(?:\{([^}]+)\})?", name.strip("`")):
        choices.append([tuple(_ANY if each == "*" else each for each in re.split(r"(\*)", text))])
        if field:
            choices.append([value.term for value in _values(field, subject, groups)])
    return [Value.holding(terms.joined(chain(*parts))) for parts in product(*choices)]
