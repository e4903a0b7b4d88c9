"""Chooses the glossary form that fits a call."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from bash2com.glossary.entries import Form
from bash2com.phrasing.clause import Clause, Test
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.records import record
from bash2com.semantics.arguments import Call
from bash2com.semantics.roles import bind
from bash2com.semantics.values import Value
from bash2com.text.features import Feature, mentions_the, opens_with, word_count
from bash2com.text.wording import Wording


@record
class Fit:
    form: Form
    filling: Filling
    clause: Clause


def choose(context: Context, call: Call, stdin: Input) -> Fit | None:
    """The first form that accounts for the whole call."""
    # A form that names the redirected input is better than one for any standard input.
    redirected = stdin.source is not None and not _names_its_input(context, call)
    for source in [stdin.source, None] if redirected else [None]:
        for form in call.entry.forms:
            roles = bind(form.operands, call, source)
            if roles is None:
                continue
            filling = Filling(context, call, stdin, roles)
            try:
                clause = _worded(form, filling)
            except Unfit:
                continue
            if source is not None:
                stdin.named = True
            return Fit(form, filling, clause)
    return None


def _names_its_input(context: Context, call: Call) -> bool:
    """In `uniq f < g`, `f` is still the input, though it could also be read as the output."""
    bindings = ((form, bind(form.operands, call) or {}) for form in call.entry.forms)
    return any(
        roles.get("input") and Filling(context, call, Input(), roles).holds(form.when, {})
        for form, roles in bindings
    )


def _worded(form: Form, filling: Filling) -> Clause:
    groups: dict[str, Value] = {}
    if not filling.holds(form.when, groups):
        raise Unfit
    action, gives, holds, fails = _shapes(form, filling, groups)
    if action is None and gives is None and fails is None:
        raise Unfit
    call = filling.call
    values = [*call.operands, *(value for given in call.given for value in given.values)]
    clause = Clause(
        action,
        gives,
        Test(holds, fails) if holds is not None and fails is not None else None,
        obvious=form.obvious,
        reads_input=any(value.text == "-" for value in values)
        or call.entry.filter
        or ("input" in call.entry.operands and not filling.roles.get("input"))
        or mentions_the(action or (), Feature.INPUT),
    )
    return _through_wrapper(form, filling, groups, filling.finished(clause))


def _shapes(form: Form, filling: Filling, groups: Mapping[str, Value]) -> list[Wording | None]:
    """The form's `say`, `gives` and `tests`. The first must fit; the others must say as much."""
    required = set(filling.used)
    shapes: list[Wording | None] = []
    for text in (form.say, form.gives, *(form.tests or (None, None))):
        shapes.append(None)
        if text is not None and not any(shapes):
            shapes[-1] = filling.fill(text, groups)
        elif text is not None:
            other = replace(filling, used=set(required))
            with suppress(Unfit):
                worded = other.fill(text, groups)
                if all(option.minor for option in filling.used - other.used):
                    shapes[-1] = worded
    return shapes


def _through_wrapper(
    form: Form, filling: Filling, groups: Mapping[str, Value], clause: Clause
) -> Clause:
    """Let `sudo cmd` keep the shapes of `cmd`, by making the wrapper's words a modifier."""
    opening = re.match(r"\{command\}|\{[\w-]+(:script)\}", form.say or "")
    if not opening or len(filling.inner) != 1:
        return clause
    ((inner, _),) = filling.inner.values()
    if opening[1] and not inner.compound:
        return clause
    rest = opening.string[opening.end() :].lstrip(", ")
    suffix = replace(filling, used=set()).fill(rest, groups)
    if opens_with(suffix, Feature.COMMA, Feature.AND, Feature.THEN) or form.gives or form.tests:
        return clause
    if inner.elsewhere and word_count(suffix):
        return replace(clause, say=(suffix, " here, ", inner.action()))
    added = (suffix,) if word_count(suffix) and suffix not in inner.modifiers else ()
    return replace(
        clause,
        say=inner.say,
        gives=inner.gives,
        test=inner.test,
        modifiers=(*inner.modifiers, *added, *clause.modifiers),
        inputs=() if inner.elsewhere else inner.inputs,
        lead=inner.lead,
        asides=inner.asides,
        program=inner.program,
        compound=inner.compound,
    )
