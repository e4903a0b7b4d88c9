"""How the value of an expansion without quotes is cut into fields, which `IFS` decides."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from bash2com.flow.writes import SEPARATORS
from bash2com.semantics import terms
from bash2com.semantics.terms import Term, Unknown

Items: TypeAlias = tuple[Term, ...]  # One value: no item if it is unset, several for an array.
Values: TypeAlias = tuple[Items, ...]  # Each value that a variable may have.
Lookup: TypeAlias = Callable[[str], Values | None]  # None leaves the symbol as it is.
Run: TypeAlias = list[str | Unknown | None]  # None ends a field.

BLANKS = " \t\n"
USUAL: Values = (((BLANKS,),),)
INHERITED = "IFS*"  # The key for whatever `IFS` may hold when a function starts.
UNSPLIT = "unsplit"  # Marks a variable in zsh, which drops it if it is empty but never cuts it.
QUOTED = Unknown("", marks=frozenset({"quoted"}))  # Starts each word in `${x:+-o "$x"}`.
# Operations on a symbol whose fields have become one text. Each keeps a value only if cutting it
# would have changed nothing: one field, fields with a space between them, or any items at all.
ONE_FIELD, SPACED_FIELDS, SOME_ITEMS = GUARDS = "field", "fields", "items"


class Mode(NamedTuple):
    separators: str | None  # None if they are not known.
    defers: bool = True  # A symbol can be cut at the call, where `IFS` is the same.


USUAL_MODE = Mode(BLANKS)


def modes(lookup: Lookup) -> list[Mode]:
    """Each way that a command may cut its words."""
    values, inherited = lookup(SEPARATORS), lookup(INHERITED) or USUAL
    if values in (USUAL, None) and inherited == USUAL:
        return [USUAL_MODE]
    found: list[Mode] = []
    for items in values or (((Unknown("", SEPARATORS),),),):
        only = terms.lone(items[0]) if items else None
        defers = only is not None and only.symbol == SEPARATORS and not only.operation
        for each in inherited if defers else (items,):
            found.append(Mode(terms.literal(each[0]) if each else BLANKS, defers))
    if any(mode.separators in (None, BLANKS) for mode in found):
        # The usual reading stays among them, so that no risk is lost, and alone gives names.
        found = [
            USUAL_MODE,
            *(m if m.separators == BLANKS else Mode(None, m.defers) for m in found),
        ]
    return list(dict.fromkeys(found))


def is_usual(lookup: Lookup) -> bool:
    return all(mode.separators == BLANKS for mode in modes(lookup))


def laid_out(items: Items, piece: Unknown, mode: Mode) -> Run:
    """The value of one expansion in a word."""
    run: Run = []
    unsplit = piece.marks & {UNSPLIT}
    for number, term in enumerate(items):
        run += [None] if number else []
        if not piece.splits or term[:1] == (QUOTED,):
            run += [part for part in term if part != QUOTED] or [""]
            continue
        for part in term:
            if isinstance(part, str):
                run += _cut(part, "" if unsplit else mode.separators, piece.shown)
            elif part.symbol and not mode.defers and not unsplit:
                run.append(terms.derived(part.shown, [(part,)])._replace(splits=True))
            else:
                run.append(part._replace(splits=True, marks=part.marks | unsplit))
    return run if items or piece.splits or piece.spread else [""]


def edges(items: Items, piece: Unknown) -> list[Items]:
    """In `a$@b`, the text joins the next item if the one at the edge turns out to be no field."""

    def may_vanish(term: Term) -> bool:
        return all(isinstance(p, Unknown) and (piece.splits or terms.is_many(p)) for p in term)

    if len(items) < 2:
        return [items]
    start, end = may_vanish(items[0]), len(items) - may_vanish(items[-1])
    return list(dict.fromkeys([items, items[start:], items[:end], items[start:end] or items]))


def _cut(text: str, separators: str | None, label: str) -> Run:
    if separators is None:
        # Nobody separates with letters or digits.
        return [text] if re.fullmatch(r"\w+", text) else [Unknown(label, splits=True)]
    if not any(each in text for each in separators):
        return [text]
    many = "" if separators.strip(BLANKS) else "+"
    fields = re.split(f"[{re.escape(separators)}]{many}", text)
    if not many and not all(fields):
        return [Unknown(label, splits=True)]
    return [each for field in fields for each in (None, field) if each != ""][1:]


def guarded(term: Term, guard: str) -> Term:
    """Fields as one text: the symbols in them can no longer be cut at a call."""
    return tuple(
        _guarded(piece, guard if piece.splits else SOME_ITEMS)
        if isinstance(piece, Unknown) and piece.symbol and terms.is_many(piece)
        else piece
        for piece in term
    )


def _guarded(piece: Unknown, guard: str) -> Unknown:
    if UNSPLIT in piece.marks:
        guard = SOME_ITEMS
    if piece.operation:
        whole = terms.derived(piece.shown, [(piece,)])._replace(splits=True)
        return piece if piece.operation[0] in (*GUARDS, "*") and not piece.splits else whole
    return piece._replace(splits=False, operation=(guard, ()))


def passed(guard: str, items: Sequence[Term], label: str, lookup: Lookup) -> Items:
    """The value of a guarded symbol."""
    texts = ["".join(p if isinstance(p, str) else "x" for p in term) for term in items]
    layout = r"\S+( \S+)*" if guard == SPACED_FIELDS else r"\S+"
    if guard == SOME_ITEMS:
        kept = bool(items)
    else:
        enough = len(items) == 1 or (bool(items) and guard == SPACED_FIELDS)
        plain = all(re.fullmatch(r"\w+", text) for text in texts) or is_usual(lookup)
        kept = enough and plain and all(re.fullmatch(layout, text) for text in texts)
    if not kept:
        return ((terms.derived(label, items)._replace(splits=True),),)
    if guard != SOME_ITEMS:
        items = [
            tuple(p if isinstance(p, str) else p._replace(splits=True) for p in t) for t in items
        ]
    return (guarded(spaced(items), guard if guard == ONE_FIELD else SPACED_FIELDS),)


def spaced(items: Sequence[Term]) -> Term:
    return terms.joined([piece for term in items for piece in (" ", *term)][1:])


def as_one_text(items: Items) -> list[Items]:
    """`"$*"`, which has no space for an item that turns out to be no field."""
    sure = tuple(term for term in items if not term or not all(map(terms.is_many, term)))
    ways = (items, sure) if sure and sure != items else (items,)
    return [(guarded(spaced(way), SPACED_FIELDS),) for way in ways]
