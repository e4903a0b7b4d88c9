"""Notes the parts of a call: its names, options and operands."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bash2com.phrasing.clause import say
from bash2com.phrasing.context import ITEM_PRONOUNS, Context
from bash2com.phrasing.filling import Filling
from bash2com.phrasing.filters import FILTERS
from bash2com.semantics.arguments import Call, Given
from bash2com.semantics.roles import bind
from bash2com.semantics.values import Value
from bash2com.text.prose import Code
from bash2com.text.wording import Wording, marked_up

_VOID = "it has no effect here, because of its place, its value or a later option"


def note_options(context: Context, call: Call) -> None:
    if context.brief:
        return
    for name, entry in call.names:
        context.note(name, "command", entry.purpose or None)
    for given in call.given:
        note_option(context, given)
    for given in call.overridden:
        means = f"{_meaning(given)}; {_VOID}"
        void = given.option and replace(given.option, means=means, means_if={})
        note_option(context, given._replace(option=void))
    for variable in call.option_variables:
        context.note(variable, "option", "a variable that, by its name, holds more options")
    if call.separator:
        context.note(call.separator, "option", "ends the options: what follows is not one")


def note_option(context: Context, given: Given) -> None:
    at, values = given.at, given.values
    attached = bool(values) and (given.spelling == "-" or values[0].start < at.end)
    label = context.source[at.start : at.end] if attached else given.spelling
    rest = values[1:] if attached else values
    if rest and rest[0].origin.argument == at.origin.argument:
        # A space would change the meaning: `-i.tmp` is not `-i .tmp`.
        label += _as_attached(context.source, at, rest[0])
        at, rest = replace(at, end=max(at.end, rest[0].end)), rest[1:]
    text = " ".join([label, *(value.written or value.text for value in rest)])
    if rest and not context.source[at.end : rest[0].start].strip("\\\r\n\t "):
        at = replace(at, end=rest[-1].end)
    else:
        for value in rest:
            context.note(value, "operand", ("the value of ", Code(given.spelling)))
    context.note(at, "option", _meaning(given), text)


def _as_attached(source: str, option: Value, value: Value) -> str:
    written = source[option.end : value.end]
    for mark in "'\"":
        if written.removeprefix("$").startswith(mark) and written.count(mark) == 1:
            return written + mark
    return f"'{value.text}'" if value.text != value.text.strip() else value.text


def _meaning(given: Given) -> str | None:
    if given.option is None:
        return None
    text = given.values[0].text if given.values else ""
    rows = given.option.means_if.items()
    return next((means for when, means in rows if re.fullmatch(when, text)), given.option.means)


def note_roles(context: Context, call: Call, filling: Filling) -> None:
    if context.brief:
        return
    embedded = {value for _, values in filling.inner.values() for value in values}
    unnoted = set(call.operands) - embedded
    for role, values in filling.roles.items():
        meaning = next((e.operands[role] for e in call.entry.lineage() if role in e.operands), None)
        for value in values:
            if value in unnoted:
                note_operand(context, value, _mode(value, meaning) if role == "mode" else meaning)


def _mode(value: Value, meaning: str | None) -> Wording | None:
    change = FILTERS["chmod"]([value], "")
    return change or (FILTERS["mode"]([value], "") if value.text.isdigit() else meaning)


def note_operand(context: Context, value: Value, meaning: Wording | None) -> None:
    if meaning is not None and set("*?") & set(value.unquoted):
        known = marked_up(meaning) if isinstance(meaning, str) else meaning
        meaning = say("{0}; the shell replaces the pattern with the matching paths", known)
    if value.prose is None or value.prose in ITEM_PRONOUNS:
        context.note(value, "operand", meaning, value.written or value.text)


def note_operands(context: Context, call: Call) -> None:
    """Note the operands of a call that no form words. A role is certain if all forms agree."""
    entry = call.entry
    if context.brief or not call.certain or "command" in entry.operands:
        note_unknown(context, call.operands)
        return
    bindings = list(filter(None, (bind(form.operands, call) for form in entry.forms)))
    roles: dict[Value, set[str]] = {value: set() for value in call.operands}
    for bound in bindings:
        for role, values in bound.items():
            for value in values:
                roles[value].add(role)
    for value in call.operands:
        meanings = [entry.operands.get(role) for role in roles[value]] or list(
            entry.operands.values()
        )
        note_operand(context, value, meanings[0] if len(meanings) == 1 else None)


def note_unknown(context: Context, arguments: Sequence[Value]) -> None:
    for value in arguments:
        option = value.text.startswith("-") and value.text != "-"
        context.note(value, "option" if option else "operand", None, value.written or value.text)
