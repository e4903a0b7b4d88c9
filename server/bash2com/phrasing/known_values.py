"""Reads a command with the values of its variables, where those change what it does.

The sentence then ends with the value that it assumes. Of several values that hold options it takes
the shortest, and names the others. Plain operands keep their variables' names.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from bash2com.flow.view import Expansions
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.context import Context
from bash2com.phrasing.filters import separators
from bash2com.semantics import terms
from bash2com.semantics.terms import Term
from bash2com.semantics.values import Value, shortened
from bash2com.shell.tree import Command, Segment, Word
from bash2com.text.wording import Quote, Wording, listed, separated, without_quotes

Read: TypeAlias = Callable[[Context, Sequence[Value]], Clause]
_Attempt: TypeAlias = Callable[[Sequence["_Known"]], Clause]

# A name, a path or a count, which no program takes for anything else.
_ORDINARY = re.compile(r"[1-9]\d?|1\d\d|[A-Za-z_./~][\w./-]*(?<![/.])")
_OPTION = re.compile(r"--?[A-Za-z]")
_PLAIN_VARIABLE = re.compile(r"\w+(?:\[[@*]\])?")
_MOST_VARIABLES = 6
_MOST_WORDS = 64
_MOST_OPERANDS = 5
_LONGEST_SHOWN = 48
_LONGEST_VALUE = 2000


class _Known(NamedTuple):
    word: Value
    ways: Sequence[Sequence[Term]]  # The first is the one that the command is read with.
    sure: bool  # It can expand in no other way.

    @property
    def holds_options(self) -> bool:
        firsts = (way[0] for way in self.ways if way)
        return self.word.text[0] != "-" and any(_OPTION.match(terms.shown(f)) for f in firsts)

    @property
    def is_certain(self) -> bool:
        return self.sure and len(self.ways) == 1

    @property
    def moves_the_others(self) -> bool:
        return self.holds_options or len(self.ways[0]) != 1

    @property
    def is_ordinary(self) -> bool:
        way = self.ways[0]
        if re.match(r"-[A-Za-z]*\$", self.word.text) and not terms.shown(way[0])[-1].isdigit():
            return False  # It may spell more options.
        if len(way) <= _MOST_OPERANDS and len(way) != 1:
            return False
        texts = ["".join(p if isinstance(p, str) else "x" for p in field) for field in way]
        return all(_ORDINARY.fullmatch(self.own(text)) for text in texts)

    def own(self, text: str) -> str:
        """Of what `s/a/$new/` becomes, the part that its one variable gives."""
        if len(self.word.holes) != 1 or len(self.ways[0]) != 1:
            return text
        (hole,) = self.word.holes
        before, after = self.word.text[: hole.start], self.word.text[hole.end :]
        return text.removeprefix(before).removesuffix(after)


def read(context: Context, node: Command, words: Sequence[Value], reader: Read) -> Clause:
    """`reader` is also given scratch contexts, to find out which values matter."""
    known = _known(context, node, words[1:])
    chosen = _telling(known, lambda some: reader(context.scratch(), _spelled(words, some)))
    settled = [each.word for each in known if each.sure]
    spelled = [replace(w, settled=True) if w in settled else w for w in _spelled(words, chosen)]
    clause = reader(context, spelled)
    if not chosen:
        return clause
    for each in chosen:
        if not each.ways[0]:
            context.note(each.word, "expansion", "gives no argument at all when it is empty")
    remarks = [(word, _remarks(chosen, sure)) for word, sure in (("as ", True), ("if ", False))]
    added = tuple((word, listed(told)) for word, told in remarks if told)
    if clause.compound:
        worded = (clause.action(), " (", separated(added, ", "), ")")
        return Clause(worded, known=clause.known, compound=True, setting=clause.setting)
    # A test keeps its modifiers when it becomes a condition, and drops its asides.
    if clause.test is not None:
        return replace(clause, modifiers=(*clause.modifiers, *added), tokens=None, obvious=False)
    return replace(clause, asides=(*clause.asides, *added), tokens=None, obvious=False)


def _telling(known: Sequence[_Known], attempt: _Attempt) -> list[_Known]:
    """Those whose values make the command read differently."""
    if not known:
        return []
    first = attempt([])
    known = [each for each in known if not (first.known and each.is_ordinary)]
    chosen = [each for each in known if each.moves_the_others]
    clause = attempt(chosen) if chosen else first
    for each in known:
        if not each.moves_the_others and (
            _differs(other := attempt([*chosen, each]), clause) or _is_a_regex(each, first)
        ):
            chosen, clause = [*chosen, each], other
    if not (_differs(clause, first) or any(_is_a_regex(each, first) for each in chosen)):
        return []
    return [] if first.known and _agree(chosen, first, attempt) else chosen


def _is_a_regex(known: _Known, clause: Clause) -> bool:
    """One that reads the same with its value, but has pieces to show."""
    text = known.own(" ".join(map(terms.shown, known.ways[0])))
    return clause.program == "grep" and known.is_certain and bool(re.search(r"^\^|\[.+\]", text))


def pattern(context: Context, node: Command, word: Value) -> Value | None:
    """The regex or glob that a variable without quotes is sure to hold."""
    run = word.expansion
    known = _known(context, node, [word]) if run and not run.quoted else []
    if not known or not _is_exact(known[0]):
        return None
    value = _value(word, known[0].ways[0][0])
    return replace(value, written=value.text) if value.literal and value.text else None


def _known(context: Context, node: Command, words: Sequence[Value]) -> list[_Known]:
    variables = [word for word in words[:_MOST_WORDS] if _is_of_variables(word)]
    if context.view is None:
        return []
    found = []
    for word in variables[:_MOST_VARIABLES]:
        each = _chosen(word, context.view.expansions(node, Word(word.written, word.start)))
        if each and (each.holds_options or _is_exact(each)):
            found.append(each)
    return found


def _is_of_variables(word: Value) -> bool:
    kinds = {segment.kind for segment in word.segments}
    return bool(word.written) and "parameter" in kinds and kinds <= {"parameter", "literal"}


def _chosen(word: Value, found: Expansions) -> _Known | None:
    ways = [way for way in found.ways if _is_told(way)]
    if len(ways) == len(found.ways):
        return _Known(word, sorted(ways, key=len), found.sure) if ways else None
    # Where it may be anything, the command is read without it.
    may_vanish = word.splat or (word.expansion is not None and not word.expansion.quoted)
    return _Known(word, [(), *filter(None, ways)], False) if may_vanish else None


def _is_told(way: Sequence[Term]) -> bool:
    """Whether what flow knows of it is enough to tell which words are options."""
    if len(way) > _MOST_WORDS or sum(len(terms.shown(field)) for field in way) > _LONGEST_VALUE:
        return False
    unknowns = [piece for field in way for piece in field if not isinstance(piece, str)]
    if unknowns and not (way[0] and isinstance(way[0][0], str)):
        return False
    return all(piece.shown and not piece.spread for piece in unknowns)


def _is_exact(known: _Known) -> bool:
    """An expansion that does something is better told by what it does."""
    runs = (run for run in known.word.segments if run.kind == "parameter")
    plain = all(_PLAIN_VARIABLE.fullmatch(run.inner) for run in runs)
    fields = known.ways[0]
    # One unknown in place of another tells nothing.
    changes = len(fields) != 1 or _outline(fields[0]) != _outline(known.word.term)
    return known.is_certain and plain and changes


def _outline(term: Term) -> list[str | None]:
    return [piece if isinstance(piece, str) else None for piece in term]


def _spelled(words: Sequence[Value], chosen: Sequence[_Known]) -> list[Value]:
    known = {id(each.word): each.ways[0] for each in chosen}
    return [
        value
        for word in words
        for value in ([_value(word, f) for f in known[id(word)]] if id(word) in known else [word])
    ]


def _value(word: Value, field: Term) -> Value:
    """A field, quoted as its word was, so that what is special in it stays so."""
    pieces = [*field]
    for index, (piece, following) in enumerate(pairwise(field)):
        joins = isinstance(following, str) and re.match(r"\w", following)
        if joins and not isinstance(piece, str):
            pieces[index] = piece._replace(shown=re.sub(r"^\$(\w+)$", r"${\1}", piece.shown))
    value = Value.holding(tuple(pieces), word.start, word.end)
    runs = [run for run in word.segments if run.kind == "parameter"]
    quoted = all(run.quoted for run in runs)
    written = f"'{value.text}'" if " " in value.text else value.text
    at = Word(value.text, word.start)
    literal = (Segment("literal", at, value.text, word.start, quoted),) if value.literal else ()
    return replace(value, segments=literal, written=written if value.literal else "")


def _head(clause: Clause) -> Wording:
    return without_quotes((clause.say or (), clause.gives or (), tuple(clause.test or ())))


def _differs(one: Clause, other: Clause) -> bool:
    if not any(each.known or each.program or not each.obvious for each in (one, other)):
        return False
    shapes = [(_head(each), without_quotes(each.action())) for each in (one, other)]
    return shapes[0] != shapes[1]


def _agree(chosen: Sequence[_Known], first: Clause, attempt: _Attempt) -> bool:
    """Whether options that are not known for sure only add to what is said without them."""
    if any(each.is_certain for each in chosen):
        return False
    variants = (
        [other._replace(ways=[way]) if other is each else other for other in chosen]
        for each in chosen
        for way in each.ways
    )
    return all(_head(attempt(variant)) == _head(first) for variant in variants)


def _shown(way: Sequence[Term]) -> Wording:
    text = " ".join(map(terms.shown, way))
    return Quote(shortened(text)) if text.strip() else separators(text) if text else "empty"


def _remarks(chosen: Sequence[_Known], sure: bool) -> list[Wording]:
    return [_remark(each) for each in chosen if each.is_certain == sure]


def _remark(known: _Known) -> Wording:
    word, (way, *others) = known.word, known.ways
    name, text = word.quote, " ".join(map(terms.shown, way))
    if len(word.holes) == 1 and len(way) == 1 and not others:
        name, text = Quote(word.holes[0].content.shown), known.own(text)
        way = [(text,)]
    if not way and known.is_certain:
        return say("{0} expands to nothing", name)
    if len(text) > _LONGEST_SHOWN and not others:
        return say("{0} has the value that the script gives it", name)
    rest = [*map(_shown, others), *([] if known.sure or not others else ["something else"])]
    also = (" (it may also be ", listed(rest, "or"), ")") if rest else ()
    quotes = known.moves_the_others and re.search("['\"]", text)
    return (say("{0} is {1}", name, _shown(way)), also, ", quotes and all" if quotes else "")
