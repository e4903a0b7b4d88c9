"""xargs, and the stand-in for the items that it, or `find -exec`, hands to a command."""

from collections.abc import Sequence
from dataclasses import replace

from bash2com.phrasing.clause import Clause, concatenated, say
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.filters import count
from bash2com.phrasing.programs.xargs_input import layout
from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value
from bash2com.text.prose import Code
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


def _batching(call: Call) -> tuple[str | None, bool, list[Wording]]:
    """The mark, whether items go one by one, and the size of a batch. The last option wins."""
    kinds = {call.entry.option(spelling): spelling for spelling in ("-I", "-i", "-n", "-L", "-l")}
    mark, batch = None, None
    for given in call.given:
        kind = kinds.get(given.option) if given.option else None
        value = given.values[0] if given.values else Value.of("{}" if kind == "-i" else "1", 0, 0)
        if kind in ("-I", "-i"):
            mark, batch = value.text, None
        elif kind and not (mark is not None and (kind, value.text) == ("-n", "1")):
            mark, batch = None, (value, "item" if kind == "-n" else "line")
    if batch is None or (batch[0].text, batch[1]) == ("1", "item"):
        return mark, mark is not None or batch is not None, []
    amount = count(*batch)
    if amount is None:
        raise Unfit
    return None, False, [(amount, " at a time")]


def _misreading(filling: Filling, whole_lines: bool) -> list[Wording]:
    """How the items differ from the names that the pipe seems to bring."""
    call = filling.call
    arrives = None if call.has("-a") else layout(filling.stdin.earlier)
    delimiters = {value.text for value in call.values("-d")}
    at_nul = call.has("-0") or bool(delimiters & {"\\0", ""})
    if arrives == "nul" and not at_nul and not delimiters:
        return [say("though without {0} it misreads such a list and loses names", Code("-0"))]
    if arrives == "lines" and call.has("-0") and not delimiters:
        return ["though all the lines arrive as one single item"]
    if arrives != "table" or at_nul or delimiters - {"\n", "\\n"}:
        return []
    if whole_lines or delimiters:
        return ["taking each whole line, with all its columns, as one item"]
    return ["taking every word of each line, in every column, as an item"]


def read(filling: Filling) -> Clause:
    call = filling.call
    mark, one_by_one, modifiers = _batching(call)
    filling.use("-I", "-i", "-n", "-L", "-l", "-a")
    if [value.text for value in call.values("-P")] == ["0"]:
        filling.use("-P")
        modifiers.append("running as many at once as possible")
    if call.operands:
        modifiers += _misreading(filling, whole_lines=mark is not None)
    source = call.values("-a") or list(filter(None, [filling.stdin.source]))
    filling.stdin.named = not call.has("-a")
    lead = say("take the items listed in {0} and ", source) if source else ()
    if not call.operands:
        if mark is not None:
            raise Unfit  # With no argument for the mark to stand in, only empty lines come out.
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
        known=inner.known,
        compound=inner.compound,
        reads_input=True,
    )
    clause = filling.finished(clause)
    return replace(clause, tokens=concatenated(filling.tokens(()), inner.tokens))
