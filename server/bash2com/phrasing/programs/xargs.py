"""xargs, and the stand-in for the items that it, or `find -exec`, hands to a command."""

from collections.abc import Sequence
from dataclasses import replace

from bash2com.phrasing.clause import Clause, concatenated, say
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.filters import count
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording


def run_on_items(
    context: Context, words: Sequence[Value], mark: str | None, one_by_one: bool
) -> Clause:
    """A command that is given items in place of a mark or, without one, after its arguments."""

    def items(at: Value) -> Value:
        stand_in = Value.of("{}", at.start, at.end, "each one" if one_by_one else "them")
        return replace(stand_in, splat=not one_by_one, literal=False)

    if mark is None:
        given = [*words, items(replace(words[-1], start=words[-1].end))]
    else:
        inside = any(mark in word.text and word.text != mark for word in words)
        given = [items(word) if word.text == mark and not inside else word for word in words]
    clause = context.wrapped(given, Input())
    if mark is None or any(value.prose is not None for value in given):
        return clause
    if any(mark in word.text for word in words):
        explained = say("where {0} stands for each one", Value.of(mark, 0, 0))
        return replace(clause, modifiers=(*clause.modifiers, explained), tokens=None)
    return (
        replace(clause, modifiers=(*clause.modifiers, "once for each of them"))
        if one_by_one
        else clause
    )


def read(filling: Filling) -> Clause:
    call = filling.call
    marks = call.values("-I") or call.values("-i")
    mark = marks[-1].text if marks else "{}" if call.has("-i") else None
    batch = call.values("-n")
    one_by_one = mark is not None or [value.text for value in batch] == ["1"]
    filling.use("-I", "-i", "-n", "-L", "-a")
    modifiers: list[Wording] = []
    for values, noun in ((() if one_by_one else batch, "item"), (call.values("-L"), "line")):
        for value in values:
            amount = count(value, noun)
            if amount is None:
                raise Unfit
            modifiers.append((amount, " at a time"))
    source = call.values("-a") or list(filter(None, [filling.stdin.source]))
    filling.stdin.named = not call.has("-a")
    lead = say("take the items listed in {0} and ", source) if source else ()
    if not call.operands:
        worded = "print each item on its own line" if one_by_one else "join the items with spaces"
        return filling.finished(
            Clause((lead, worded), modifiers=tuple(modifiers), reads_input=True)
        )
    inner = run_on_items(filling.context, call.operands, mark, one_by_one)
    if not source and not filling.stdin.open:
        lead = "take the items on standard input and "
    clause = Clause(
        (lead, inner.lead, inner.bare_action()),
        modifiers=(*inner.modifiers, *modifiers),
        risks=inner.risks,
        known=inner.known,
        compound=inner.compound,
        reads_input=True,
    )
    clause = filling.finished(clause)
    return replace(clause, tokens=concatenated(filling.tokens(()), inner.tokens))
