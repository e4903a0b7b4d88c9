"""Words code by the idiom that it is. Its parts still come from the ordinary reading."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from bash2com.glossary.templates import Field, template
from bash2com.phrasing import expansions, subjects
from bash2com.phrasing.clause import Clause, Test, filled
from bash2com.phrasing.context import Context
from bash2com.phrasing.filters import FILTERS
from bash2com.semantics.idioms import WORD, Match, Pattern, candidates, find, opening
from bash2com.semantics.shapes import Normaliser
from bash2com.semantics.values import Value
from bash2com.shell.tree import Body, Pipeline, Word
from bash2com.text.features import Feature, has, opens_with
from bash2com.text.wording import Quote, Wording


def _normaliser(context: Context) -> Normaliser:
    return Normaliser(context.is_function)


def _candidates(context: Context, code: str, start: str) -> list[Pattern]:
    return [
        pattern
        for pattern in candidates(code, start)
        if (context.capturing or not pattern.idiom.captured)
        # In `sh -c`, `$0` is an argument and not the script.
        and not (context.embedded and "$0" in pattern.cues)
    ]


def commands(
    context: Context, body: Body, literal: Clause, read: Callable[[Pipeline], Clause]
) -> Clause | None:
    """The clause of an idiom that is all of `body`. `read` words a command that it holds."""
    code = context.source[body[0].start : body[-1].end]
    tried = _candidates(context, code, opening(body))
    if not tried:
        return None
    normaliser = _normaliser(context)
    shape = cache(lambda judged: normaliser.status(body[0]) if judged else normaliser.body(body))
    match = find(tried, lambda idiom: shape(bool(idiom.tests) and len(body) == 1))
    if match is None:
        return None
    inner = read(match.command) if match.command else None
    tested = inner and inner.test and not inner.lead and match.idiom.say_of_test
    say, gives = (
        None if text is None or match.negated else _worded(context, match, text, inner)
        for text in (tested or match.idiom.say, match.idiom.gives)
    )
    return Clause(
        say,
        gives,
        _test(context, match),
        program="idiom",
        known=inner is None or inner.known,
        reads_input=literal.reads_input,
        cannot_fail=literal.cannot_fail,
        compound=inner is not None or has(say or (), Feature.CONDITION, Feature.SEMICOLON),
    )


def test(context: Context, words: Sequence[Value], extended: bool) -> Test | None:
    """One test among those of a `[ ]` or a `[[ ]]`."""
    written = [Word(word.written or word.text, word.start) for word in words]
    tried = _candidates(context, " ".join(word.text for word in written), "test")
    shape = _normaliser(context).primary(written, extended) if tried else None
    match = find(tried, lambda _: shape) if shape else None
    return _test(context, match) if match else None


def described(context: Context, value: Value) -> Wording:
    """What a word expands to."""
    tried = [] if value.literal else _candidates(context, value.written, WORD)
    shape = _normaliser(context).word(Word(value.written, value.start), "text") if tried else None
    match = find(tried, lambda _: shape) if shape else None
    if match and match.idiom.value:
        return _worded(context, match, match.idiom.value)
    return expansions.described(value)


def _test(context: Context, match: Match) -> Test | None:
    if match.idiom.tests is None:
        return None
    found = Test(*(_worded(context, match, text) for text in match.idiom.tests))
    return found.negated() if match.negated else found


def _worded(context: Context, match: Match, text: str, inner: Clause | None = None) -> Wording:
    def field(piece: Field) -> Wording:
        if piece.name == "COMMAND" and inner:
            if piece.filter == "holds" and (condition := inner.condition()):
                return condition.holds
            return replace(inner, compound=inner.compound or bool(inner.lead)).nested()
        value = match.values[piece.name]
        if piece.filter == "variable":
            return expansions.value_of_variable(value.text)
        if piece.filter == "subject":
            worded = subjects.subject(context, value)
            return value.quote if opens_with(worded, Feature.SEVERAL) else worded
        return FILTERS[piece.filter]([value], piece.argument) or _unread(value, piece)

    return filled(template(text), field)


def _unread(value: Value, piece: Field) -> Wording:
    unit = f" {piece.argument}s" if piece.filter == "count" else ""
    return (Quote(value.text), unit)
