"""The effects of the programs whose arguments are a language, or a command with a gap in it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bash2com.glossary.effects import Rule
from bash2com.semantics import terms
from bash2com.semantics.arguments import Call
from bash2com.semantics.declared import READ
from bash2com.semantics.facts import ITEMS, UNDECLARED, Effect, Facts, Nested, effect_on
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import Value

_COMMAND = Rule("run", how="command")
_SCRIPT = Rule("run", how="script")


def _given(words: Sequence[Value], mark: str | None, item: Term) -> list[Value]:
    """A command with an item in place of each mark or, without one, after its arguments."""
    if mark is None:
        return [*words, replace(Value.holding(item), splat=True)]
    filled = []
    for word in words:
        pieces: list[str | Unknown] = []
        for piece in word.term:
            first, *rest = piece.split(mark) if isinstance(piece, str) else [piece]
            pieces += [first, *(each for text in rest for each in (*item, text))]
        changed = mark in word.text
        filled.append(Value.holding(terms.joined(pieces), word.start) if changed else word)
    return filled


def find(call: Call, arguments: Sequence[Value]) -> Facts:
    return Facts(call, [Effect(UNDECLARED)])


def _xargs(call: Call, facts: Facts) -> None:
    facts.effects += (effect_on(READ, value) for value in call.values("-a"))
    marks = call.values("-I") or call.values("-i") or call.values("-J")
    mark = marks[-1].text or None if marks else "{}" if call.has("-i") else None
    if call.operands:
        words = _given(call.operands, mark, (ITEMS,))
        facts.nested.append(Nested(_COMMAND, words, gets_input=call.has("-a"), certain=False))


def _parallel(call: Call, facts: Facts) -> None:
    texts = [word.text for word in call.operands]
    end = next((i for i, text in enumerate(texts) if text.startswith(":::")), len(texts))
    words, inputs = call.operands[:end], call.operands[end + 1 :]
    listed = texts[end : end + 1] == [":::"] and not any(":::" in word.text for word in inputs)
    mark = call.values("-I")[-1].text if call.has("-I") else "{}"
    has_mark = any(mark in text for text in texts[:end])
    if not words and not inputs:
        facts.nested.append(Nested(_SCRIPT, ()))
    for item in [word.term for word in inputs] if listed else [(ITEMS,)] if words else []:
        job = _given(words, mark if mark and has_mark else None, item)
        facts.nested.append(Nested(_SCRIPT, job, gets_input=False, certain=listed))


READERS: dict[str, Callable[[Call, Facts], None]] = {"xargs": _xargs, "parallel": _parallel}
