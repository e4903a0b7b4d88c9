"""Expands words. A word becomes a pattern with symbols in it, which values then fill.

The same filling completes a function's effects at each call.
"""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from bash2com.flow import splitting
from bash2com.flow.splitting import QUOTED, USUAL_MODE, Mode, Run
from bash2com.flow.splitting import Items as Items
from bash2com.flow.splitting import Lookup as Lookup
from bash2com.flow.splitting import Values as Values
from bash2com.flow.writes import ARGUMENTS
from bash2com.semantics import terms
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import Value, brace_expanded, shortened, value_of
from bash2com.shell.tree import Segment, Word
from bash2com.shell.words import segments

INPUT = "<"
EACH: tuple[str, Term] = ("each", ())
OWN = "own"  # Marks the arguments of a function that is looked at without a call.
SHIFTED = "shifted"  # Marks those after a `shift` that drops none if there are too few.
MOST_VALUES = 6
_MOST_WAYS = 12
_MOST_ITEMS = 64
_LONGEST_TEXT = 20_000
_LONGEST_OPERAND = 300
_PARAMETER = re.compile(
    r"(?P<name>[A-Za-z_]\w*|\d{1,3}|[@*])(?:\[(?P<index>[@*]|\d{1,3})\])?"
    r"(?:(?P<operator>:?[-=?+]|%/\*$)(?P<rest>.*)|:(?P<skip>\d{1,3}))?",
    re.DOTALL,
)
_HOME = Unknown("~", marks=frozenset({terms.NOT_EMPTY}))
_PLAIN = re.compile(r"""[^$`'"\\<>~{\r]+""")


def unknown(name: str, inputs: Iterable[Term] = (), marks: terms.Marks = terms.NO_MARKS) -> Items:
    """The value of a variable of which nothing is known but where it comes from."""
    if inputs == ():
        return ((Unknown("$" + name, marks=marks, spread=True),),)
    return ((terms.derived("$" + name, inputs, marks)._replace(spread=True),),)


def symbolic(name: str) -> Items:
    return ((Unknown("$" + name, name, spread=True),),)


def merged(name: str, values: Iterable[Items]) -> Values:
    kept = tuple(dict.fromkeys(values))
    if 0 < len(kept) <= MOST_VALUES and all(len(items) <= _MOST_ITEMS for items in kept):
        return kept
    return (unknown(name, (term for items in kept for term in items)),)


def patterns(word: Word) -> Sequence[Term]:
    """A command's word as patterns: several, if it has a list in braces."""
    if _PLAIN.fullmatch(word.text):
        return [(word.text,)]
    runs = segments(word)
    whole = pattern(runs)
    if "{" not in word.text or not any(run.kind == "literal" and "{" in run.inner for run in runs):
        return [whole]
    value = replace(Value.holding(whole), segments=runs, shown=value_of(word, runs).shown)
    made = brace_expanded(value)
    if len(made) == 1 and made[0].splat and not value.splat:
        return [(Unknown(value.text, spread=True),)]
    return [each.term or ("",) for each in made]


def pattern(runs: Sequence[Segment], quoted: bool = False) -> Term:
    pieces: list[str | Unknown] = []
    for run in runs:
        splits = not (run.quoted or quoted)
        if run.kind == "parameter":
            pieces.append(_parameter(run.inner, run.source.text, run.inner_start, splits))
        elif run.kind == "arithmetic":
            pieces.append(Unknown(run.source.text, marks=_HOME.marks))
        elif run.kind != "literal":
            symbol = f"({run.inner_start}"
            splits = splits and run.kind == "command"
            pieces.append(Unknown(shortened(run.source.text), symbol, splits=splits))
        elif not pieces and not run.quoted and re.match(r"~(/|\Z)", run.inner):
            pieces += [_HOME, run.inner[1:]]
        else:
            pieces.append(run.inner)
    return tuple(pieces)


@lru_cache(maxsize=2048)
def _parameter(inner: str, written: str, start: int, splits: bool) -> Unknown:
    found = _PARAMETER.fullmatch(inner)
    if not found or (found["skip"] and found["name"] not in ("@", "*")):
        base = re.match(r"[A-Za-z_]\w*", inner)
        sources = (Unknown("", base[0]),) if base else ()
        spread = "[@]" in inner or inner.startswith("@")
        return Unknown(shortened(written), splits=splits, sources=sources, spread=spread)
    name, index, operator = found["name"], found["index"] or "", found["operator"]
    symbol, item = name, int(index) if index.isdigit() else 0
    if name in ("@", "*") or (name.isdigit() and int(name)):
        symbol, item = ARGUMENTS, max(int(name if name.isdigit() else found["skip"] or 1) - 1, 0)
    operation = None
    if operator:
        rest = segments(Word(found["rest"], start + found.start("rest"))) if found["rest"] else ()
        has_words = splits and any(run.quoted for run in rest)
        operation = operator, _words(rest) if has_words else terms.joined(pattern(rest, True))
    elif "*" in (name, index) and not splits:
        operation = "*", ()
    spread = name in ("@", "*") or index in ("@", "*")
    return Unknown(written, symbol, splits=splits, item=item, spread=spread, operation=operation)


def _words(runs: Sequence[Segment]) -> Term:
    pieces: list[str | Unknown] = [QUOTED]
    for run in runs:
        if run.kind == "literal" and not run.quoted:
            pieces += (QUOTED if t.isspace() else t for t in re.findall(r"\s+|\S+", run.inner))
        else:
            pieces += pattern([run])
    return tuple(pieces)


def fields(words: Iterable[Term], lookup: Lookup) -> list[list[tuple[Term, int]]]:
    """Each way that some words may expand: their fields, each with the number of its word."""
    words = list(words)
    splits = any(not isinstance(piece, str) and piece.splits for word in words for piece in word)
    ways: list[list[tuple[Term, int]]] = []
    for mode in splitting.modes(lookup) if splits else [USUAL_MODE]:
        ways += [way for way in _fields(words, lookup, mode) if way not in ways]
    return ways


def _fields(words: Sequence[Term], lookup: Lookup, mode: Mode) -> list[list[tuple[Term, int]]]:
    ways: list[list[tuple[Term, int]]] = [[]]
    for number, word in enumerate(words):
        if len(word) == 1 and isinstance(word[0], str):
            for way in ways:
                way.append((word if word[0] else (), number))
            continue
        options = list(map(_cut, _runs(word or ("",), lookup, _MOST_WAYS // len(ways), mode)))
        if len(options) == 1:
            for way in ways:
                way += [(field, number) for field in options[0]]
        else:
            ways = [way + [(field, number) for field in each] for way in ways for each in options]
    return ways


def texts(term: Term, lookup: Lookup) -> list[Term]:
    """Each text that a pattern may become where nothing is split, as in an assignment."""
    if Unknown not in map(type, term):
        return [terms.joined(term)]
    whole = [p if isinstance(p, str) or not p.splits else p._replace(splits=False) for p in term]
    made = (
        splitting.guarded(
            terms.joined(" " if p is None else p for p in run), splitting.SPACED_FIELDS
        )
        for run in _runs(tuple(whole), lookup, MOST_VALUES, None)
    )
    return list(dict.fromkeys(map(_bounded, made)))


def _bounded(term: Term, longest: int = _LONGEST_TEXT) -> Term:
    return term if _size(term) <= longest else (terms.derived("…", [term]),)


def _size(term: Term) -> int:
    return sum(
        len(piece) if isinstance(piece, str) else 20 + _size((piece.operation or EACH)[1])
        for piece in term
    )


def _cut(run: Run) -> list[Term]:
    groups: list[list[str | Unknown]] = [[]]
    for piece in run:
        if piece is None:
            groups.append([])
        else:
            groups[-1].append(piece)
    return [terms.joined(group) for group in groups if group]


def _runs(word: Term, lookup: Lookup, room: int, mode: Mode | None) -> list[Run]:
    """Without a `mode`, the word is to stay one text."""
    runs: list[Run] = [[]]
    for piece in word:
        if isinstance(piece, str):
            options: list[Run] = [[piece]]
        else:
            values = _resolved(piece, lookup)
            # Many values inside a longer word, or an empty one, make texts that help nobody.
            inside = len(word) > 1 and (len(values) > 3 or any(not any(v) for v in values))
            if len(values) > 1 and (len(values) * len(runs) > room or inside):
                made = terms.derived(piece.shown, (term for items in values for term in items))
                values = [((made._replace(spread=piece.spread),),)]
            if mode and len(word) > 1 and len(runs) * len(values) <= room:
                values = [each for items in values for each in splitting.edges(items, piece)]
            options = [splitting.laid_out(items, piece, mode or USUAL_MODE) for items in values]
        if len(options) == 1:
            for run in runs:
                run += options[0]
        else:
            runs = [run + option for run in runs for option in options]
    return runs


def _resolved(piece: Unknown, lookup: Lookup) -> list[Items]:
    values = lookup(piece.symbol) if piece.symbol else None
    if values is None:
        return [((_refreshed(piece, lookup),),)]
    found: dict[Items, None] = {}
    for items in values:
        if piece.operation == EACH:
            rest = _chosen(items, piece._replace(spread=True))
            found.update(dict.fromkeys(each_of(rest, piece.shown)))
            continue
        chosen = _chosen(items, piece)
        if not piece.operation:
            found[chosen] = None
            continue
        is_set = bool(chosen) and not any(terms.is_many(p) for term in items for p in term)
        found.update(dict.fromkeys(_applied(chosen, piece, lookup, is_set)))
    return list(found)


def each_of(items: Items, label: str) -> list[Items]:
    """The values that a loop's variable takes, going through some items."""
    found: list[Items] = []
    for term in items:
        only = terms.lone(term)
        if only and only.symbol and only.spread and not only.operation and not only.splits:
            # A call's arguments will tell what the loop works on.
            term = (only._replace(shown=label, spread=False, splits=False, operation=EACH),)
        elif any(map(terms.is_many, term)):
            term = (terms.derived(label, [term]),)
        found.append((term,))
    return found or [((Unknown(label),),)]


def _refreshed(piece: Unknown, lookup: Lookup) -> Unknown:
    """An unknown that stays one, with what it is made from filled in."""
    if piece.file:
        return terms.content_of(texts(piece.file, lookup)[0])
    if piece.operation and piece.operation[1]:
        operator, operand = piece.operation
        piece = piece._replace(operation=(operator, _operand(operand, lookup, piece.shown)))
    if not piece.sources:
        return piece
    inputs = (term for each in piece.sources for items in _resolved(each, lookup) for term in items)
    made = terms.derived("", inputs, piece.marks)
    return piece._replace(marks=made.marks, sources=made.sources)


def _operand(operand: Term, lookup: Lookup, label: str) -> Term:
    """An operand in terms of the symbols alone."""
    found = _operands(operand, lookup)
    if len(found) > 1:
        made = terms.derived(label, (term for items in found for term in items))
        return (made._replace(splits=operand[0] == QUOTED),)
    return _bounded(tuple(piece for term in found[0] for piece in term), _LONGEST_OPERAND)


def _operands(operand: Term, lookup: Lookup) -> list[Items]:
    if operand[:1] != (QUOTED,):
        return [(text,) for text in texts(operand, lookup)]
    groups = _cut([None if piece == QUOTED else piece for piece in operand])
    return [tuple((QUOTED, *term) for term, _ in way) for way in fields(groups or [()], lookup)]


def skipped(items: Items, count: int) -> Items | None:
    """The items after the first few; None if it is not known which those are."""
    for index, term in enumerate(items[:count]):
        each = terms.lone(term)
        if any(map(terms.is_many, term)):
            if each is None or each.operation or each.splits or index + 1 < len(items):
                return None
            return ((each._replace(item=each.item + count - index),),)
    return items[count:]


def _chosen(items: Items, piece: Unknown) -> Items:
    """The items of a value that a symbol stands for."""
    rest = skipped(items, piece.item)
    first = terms.lone(rest[0]) if rest else None
    if SHIFTED in piece.marks and items and len(items) < piece.item and rest == ():
        rest = None
    if rest is None or (first and terms.is_many(first) and rest[1:] and not piece.spread):
        return ((terms.derived(piece.shown, items)._replace(spread=piece.spread),),)
    if piece.spread:
        return rest
    if first is None or not first.spread or (first.symbol and (first.splits or first.operation)):
        return tuple(_first_field(term) for term in rest[:1])
    label = f"${first.item + 1}" if first.shown == "$@" else first.shown
    if OWN in first.marks or (first.item and first.shown != "$@"):
        label = piece.shown
    return ((first._replace(shown=label, spread=False, marks=first.marks | piece.marks),),)


def _first_field(term: Term) -> Term:
    if any(isinstance(p, Unknown) and p.symbol and p.spread and not p.operation for p in term):
        term = tuple(p._replace(splits=True) if terms.is_many(p) else p for p in term)  # type: ignore[union-attr]
    return splitting.guarded(term, splitting.ONE_FIELD)


def _applied(items: Items, piece: Unknown, lookup: Lookup, is_set: bool) -> list[Items]:
    assert piece.operation
    operator, operand = piece.operation
    only = terms.lone(items[0]) if len(items) == 1 else None
    if is_set and operator in ("-", "=", "+"):
        return _operands(operand, lookup) if operator == "+" else [items]
    if operator == "*" and (items[1:] or (only and only.spread)) and not splitting.is_usual(lookup):
        return [((terms.derived(piece.shown, items),),)]
    if only and only.symbol and not only.operation and not only.splits:
        waiting = only._replace(operation=piece.operation, marks=only.marks | _marks_of(operator))
        label = only.shown if not operand and operator[-1] in "-?" else piece.shown
        return [((_refreshed(waiting._replace(shown=label), lookup),),)]
    if operator in splitting.GUARDS:
        return [splitting.passed(operator, items, piece.shown, lookup)]
    if operator == "*":
        return splitting.as_one_text(items)
    if operator == "%/*":
        return [((folder_of(only, piece.shown) or terms.derived(piece.shown, items),),)]
    if operator[-1] == "?":
        if not items or (operator == ":?" and not any(items)):
            return [((Unknown(piece.shown, marks=_marks_of(operator)),),)]  # The shell ends here.
        marked = only._replace(marks=only.marks | _marks_of(operator)) if only else None
        return [((marked,),) if marked else items]
    has_text = any(isinstance(p, str) or terms.NOT_EMPTY in p.marks for t in items for p in t)
    if not any(items):
        missing = {not items or operator[0] == ":"}
    else:
        missing = {False} if has_text else {False, True}
    others = _operands(operand, lookup)
    if operator[-1] == "+":
        return [*(others if False in missing else ()), *([()] if True in missing else ())]
    if False not in missing:
        return others
    return [items, *others] if True in missing and operand else [items]


def _marks_of(operator: str) -> terms.Marks:
    return _HOME.marks if operator == ":?" else terms.NO_MARKS


def located(path: Term, label: str) -> Unknown | None:
    """A path that is known from where the script lies."""
    match path:
        case (Unknown(known=("script" | "folder", _)) as only,):
            return only._replace(shown=label)
        case (Unknown(known=("folder", folder)), str(rest)) if rest.startswith("/"):
            whole = posixpath.normpath(folder + rest)
            return Unknown(label, marks=_HOME.marks, known=("folder", whole))
    return None


def folder_of(path: Unknown | None, label: str) -> Unknown | None:
    """The folder that holds a script, or the one above that."""
    if path is None or path.known is None or path.known[0] == "program":
        return None
    above = posixpath.normpath(posixpath.join(path.known[1], ".."))
    return Unknown(label, marks=_HOME.marks, known=("folder", above))
