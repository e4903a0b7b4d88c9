"""What sed's `s` does, told from the shapes of its regex and its replacement."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from bash2com.languages.patterns import (
    AnyCharacter,
    Character,
    Group,
    Node,
    Regex,
    Repeat,
    Series,
    Set,
)
from bash2com.languages.sed_tree import Atom, Command, Substitution
from bash2com.phrasing.clause import say
from bash2com.phrasing.pieces import characters
from bash2com.phrasing.pieces.patterns import Describer, is_any_text
from bash2com.phrasing.programs.sed_lines import EVERY_LINE, Lines, selected
from bash2com.phrasing.programs.sed_shapes import (
    anchored,
    blanks,
    excluded,
    inside,
    literal_text,
    unbounded,
)
from bash2com.phrasing.programs.sed_source import Source, spelled
from bash2com.phrasing.programs.sed_verbs import (
    ADD,
    EMPTY,
    PUT,
    REDUCE,
    REMOVE,
    REPLACE,
    Edit,
    Verb,
)
from bash2com.text.prose import Code
from bash2com.text.wording import Wording, listed

_UNSEEN = {" ": "space", "\t": "tab", "\n": "newline", "\r": "carriage return", "\0": "NUL"}
_CASES = {"U": "uppercase", "L": "lowercase"}


def edit(source: Source, command: Command, lines: Lines) -> Edit:
    substitution = command.substitution
    assert substitution is not None
    addressed = [address.pattern for address in command.addresses if address.pattern]
    from_the_top = len(command.addresses) == 1 or any(a.number == 0 for a in command.addresses)
    if not substitution.pattern.program.text and addressed and from_the_top:
        substitution = replace(substitution, pattern=addressed[0])
    once = len(addressed) == 1 and command.addresses[0].number == 0 and not command.negated
    wanted = substitution.pattern.program, substitution.pattern.ignores_case
    if once and wanted == (addressed[0].program, addressed[0].ignores_case):
        line = "the first line that has a match"
        lines = Lines(line, line) if lines == selected(source, command) else lines
    if source.never_matches(substitution.pattern):
        why = "nothing (a line is read without its newline, so {0} never matches)"
        return Edit(Verb("change", "changing"), say(why, source.regex_value(substitution.pattern)))
    return _Reader(source, substitution, lines).edit()


def _is_text(atoms: Sequence[Atom]) -> bool:
    return all(atom.kind in ("text", "hole") for atom in atoms)


class _Reader:
    def __init__(self, source: Source, substitution: Substitution, lines: Lines) -> None:
        self.source, self.substitution, self.lines = source, substitution, lines
        self.pattern, self.new = substitution.pattern, substitution.replacement
        self.value = source.regex_value(self.pattern)
        self.parsed = source.regex(self.pattern) or Regex("", Series(0, 0, ()))
        self.shape = anchored(source, self.pattern) if self.value.text else None
        self.every = substitution.has("g")
        self.case = " (in any case)" * self.pattern.ignores_case

    def edit(self) -> Edit:
        special = None
        if self.shape and self.substitution.occurrence == 1 and not self.case:
            starts, items, ends = self.shape
            open_start = bool(items) and is_any_text(items[0])
            open_end = len(items) > open_start and is_any_text(items[-1])
            inner = items[open_start : len(items) - open_end]
            if not items:
                special = self._at_edge(starts, ends)
            elif open_start or open_end or any(isinstance(item, Group) for item in inner):
                special = self._extraction(inner, open_start, open_end)
                if special is None and (open_start or open_end):
                    special = self._to_an_edge(inner, open_start, open_end)
            elif starts != ends and not self.new:
                special = self._trimming(items, starts)
        return special or self._general()

    def _thing(self, items: Sequence[Node]) -> Wording:
        """What may follow "the first" or "every"."""
        written = self.value.slice(items[0].start, items[-1].end)
        text = literal_text(items, self.parsed)
        if text is None or not (text.isprintable() or text in _UNSEEN):
            return ("match of ", written.quote)
        if text in _UNSEEN:
            return _UNSEEN[text]
        return written.quote if text == written.text else _code(text)

    def _some(self, items: Sequence[Node]) -> Wording:
        """The same, standing alone."""
        if text := literal_text(items, self.parsed):
            return spelled(text)
        phrase = Describer(self.parsed).phrase(items[0]) if len(items) == 1 else None
        return phrase or ("a match of ", self.value.slice(items[0].start, items[-1].end).quote)

    def _many(self, character: Node) -> Wording:
        noun = Describer(self.parsed).noun(character)
        assert noun is not None
        return blanks(character) or noun.many

    def _lines_that(self, condition: Wording) -> Wording:
        if self.lines is EVERY_LINE:
            return ("each line that ", condition)
        return (self.lines.each, " (if it ", condition, ")")

    def _at_edge(self, starts: bool, ends: bool) -> Edit | None:
        if not self.new or not _is_text(self.new):
            return None
        text = self.source.text(self.new)
        if starts and ends:
            return Edit(PUT, (text, " on ", self._lines_that("is empty")))
        return Edit(ADD, (text, f" to the {'start' if starts else 'end'} of ", self.lines.each))

    def _trimming(self, items: Sequence[Node], starts: bool) -> Edit | None:
        edge = "start" if starts else "end"
        where = (f" at the {edge} of ", self.lines.each)
        match items:
            case [run] if character := unbounded(run):
                kind = blanks(character)
                trims = (kind, starts) if kind and self.lines is EVERY_LINE else None
                return Edit(REMOVE, ("the ", self._many(character), where), trims=trims)
            case _ if all(isinstance(item, AnyCharacter) for item in items):
                which = "first" if starts else "last"
                amount = f"{len(items)} characters" if items[1:] else "character"
                long_enough = " (if it has that many)" if items[1:] else ""
                return Edit(REMOVE, (f"the {which} {amount} of ", self.lines.each, long_enough))
            case [Character(character="\r")]:
                return Edit(REMOVE, ("the carriage return", where))
            case [run, Character(character=mark)] if starts and excluded(run) == mark:
                text = "everything up to and including the first {0} on {1}"
                return Edit(REMOVE, say(text, self._thing(items[1:]), self.lines.each))
            case [Character(character=mark), run] if not starts and excluded(run) == mark:
                text = "everything from the last {0} onward on {1}"
                return Edit(REMOVE, say(text, self._thing(items[:1]), self.lines.each))
        literal = literal_text(items, self.parsed)
        phrase = (
            spelled(literal) if literal else Describer(self.parsed).phrase(Series(0, 0, (*items,)))
        )
        rest = (phrase or self._some(items), f" from the {edge} of ", self.lines.each)
        yields = say("what follows {0} on the lines that start with it", self._some(items))
        return Edit(REMOVE, rest, yields if starts and self.lines is EVERY_LINE else None)

    def _to_an_edge(self, inner: Sequence[Node], open_start: bool, open_end: bool) -> Edit | None:
        """`.*` takes the match to the start of the line, to its end, or to both."""
        assert self.shape is not None
        starts, _, ends = self.shape
        if not inner or not _is_text(self.new):
            return self._acting_on(self.lines.each) if not inner else None
        text = self.source.text(self.new)
        if (open_start or starts) and (open_end or ends):
            verb = "starts with" if not open_start else "contains" if open_end else "ends with"
            chosen = self._lines_that((verb, " ", self._some(inner)))
            if not self.new:
                return Edit(EMPTY, chosen)
            return Edit(REPLACE, (chosen, " with ", text))
        if open_end:
            part = say("everything from the first {0} onward", self._thing(inner))
        else:
            part = say("everything up to and including the last {0}", self._thing(inner))
        follows = say("what follows the last {0} on the lines that have one", self._thing(inner))
        if self.new:
            return Edit(REPLACE, (part, " on ", self.lines.each, " with ", text))
        plain = open_start and self.lines is EVERY_LINE and literal_text(inner, self.parsed)
        return Edit(REMOVE, (part, " on ", self.lines.each), follows if plain else None)

    def _extraction(self, inner: Sequence[Node], open_start: bool, open_end: bool) -> Edit | None:
        """The match is the whole line, and one group is all that is kept."""
        assert self.shape is not None
        starts, _, ends = self.shape
        kept = self.new[0].value if [atom.kind for atom in self.new] == ["group"] else ""
        places = [i for i, n in enumerate(inner) if isinstance(n, Group) and str(n.number) == kept]
        if not places:
            return None
        before, after = inner[: places[0]], inner[places[0] + 1 :]
        body = inside(inner[places[0]])
        anything = len(body) == 1 and is_any_text(body[0])
        from_start = starts or open_start or (anything and not before)
        if not from_start or not (ends or open_end or (anything and not after)):
            return None
        # Of what surrounds the group, only the stretch up to the nearest `.*` marks it out.
        near_before = tuple(takewhile(lambda item: not is_any_text(item), before[::-1]))[::-1]
        near_after = tuple(takewhile(lambda item: not is_any_text(item), after))
        floats = open_start or near_before != tuple(before)
        part = None
        if len(body) == 1 and (near_before or not floats) and (near_after or not after):
            part = self._part(near_before, body[0], near_after, open_end, near_after == (*after,))
        if part is None:
            part = say(f"what group {kept} of {{0}} captures", self.value)
        elif floats:
            part = (part, " (the last such, if there are several)")
        everywhere = self.lines is EVERY_LINE
        yields = (part, ", on the lines that match") if everywhere else None
        if before and anything and not (floats or after) and everywhere:
            yields = (part, " on the lines that start with it")
        return Edit(REDUCE, (self._lines_that("matches"), " to ", part), yields)

    def _part(
        self, before: Sequence[Node], kept: Node, after: Sequence[Node], open_end: bool, alone: bool
    ) -> Wording | None:
        """`alone` says that nothing more is asked of the line than `after`."""
        opening = self._some(before) if before else "the start of the line"
        mark, character = excluded(kept), unbounded(kept)
        closing: Wording = self._some(after) if after else "the end of the line"
        if is_any_text(kept) and not after:
            return ("what follows ", opening) if before else None
        if is_any_text(kept) and alone and literal_text(after, self.parsed):
            closing = ("the last " if open_end else "the final ", self._thing(after))
        elif mark and literal_text(after, self.parsed) == mark:
            closing = ("the next " if before else "the first ", self._thing(after))
        elif mark and not after and open_end:
            name = _UNSEEN.get(mark) or Code(mark)
            closing = ("the next " if before else "the first ", name, " (or the end of the line)")
        elif character and not after and open_end:
            return ("the ", self._many(character), " just after ", opening)
        elif character and not (mark and literal_text(after[:1], self.parsed) == mark):
            return ("the ", self._many(character), " between ", opening, " and ", closing)
        elif not (mark or is_any_text(kept)):
            counted = None if before or after else Describer(self.parsed).phrase(kept)
            return (counted, " at its start") if counted and open_end else None
        if not before:
            return ("what precedes ", closing)
        return ("what stands between ", opening, " and ", closing)

    def _general(self) -> Edit:
        number = self.substitution.occurrence
        items = self.shape.items if self.shape and not (self.shape[0] or self.shape[2]) else ()
        thing = self._thing(items) if items else ("match of ", self.value.quote)
        thing = thing if self.value.text else "match of the last regex used"
        within = () if self.lines is EVERY_LINE else (" in ", self.lines.all)
        character = self._run(items)
        if self.every and number == 1 and not self.new and not self.case and len(items) == 1:
            single = items[0] if isinstance(items[0], Set) else unbounded(items[0])
            if single:
                return Edit(REMOVE, ("all ", self._many(single), within))
        thing = ("run of ", self._many(character)) if character else thing
        if self.shape and self.shape.items and (self.shape.starts or self.shape.ends):
            text = literal_text(self.shape.items, self.parsed)
            if text and number == 1 and self.shape.starts != self.shape.ends:
                edge = "start" if self.shape.starts else "end"
                at_edge = (spelled(text), self.case, f" at the {edge} of ", self.lines.each)
                return self._acting_on(at_edge)
        if self.every and number == 1:
            return self._acting_on(("every ", thing, self.case, within))
        if number > 1:
            later = " and all later ones" * self.every
            which = self.value.quote if self.value.text else "the last regex used"
            thing = (f"match number {number}{later} of ", which)
        first = "the first " * (number == 1)
        return self._acting_on((first, thing, self.case, " on ", self.lines.each))

    def _run(self, items: Sequence[Node]) -> Node | None:
        """The character of `c+`, or of `cc*`."""
        match items:
            case [Repeat(least=1) as run]:
                return unbounded(run)
            case [Character() | Set() as one, Repeat(least=0) as run] if unbounded(run):
                texts = {self.parsed.text[node.start : node.end] for node in (one, run.body)}
                same = len(texts) == 1 or (blanks(one) and blanks(one) == blanks(run.body))
                return one if same else None
        return None

    def _acting_on(self, matched: Wording) -> Edit:
        new, text = self.new, self.source.text
        if not new:
            whole = matched is self.lines.each
            return Edit(EMPTY if whole else REMOVE, matched)
        if _is_text(new):
            return Edit(REPLACE, (matched, " with ", text(new)))
        items = self.parsed.root.items if isinstance(self.parsed.root, Series) else ()
        inner = self.shape.items if self.shape else items
        itself = ("0", "1") if len(inner) == 1 and isinstance(inner[0], Group) else ("0",)
        special = [index for index, atom in enumerate(new) if not _is_text([atom])]
        last = new[special[-1]]
        if last.kind == "group" and last.value in itself:
            before, after = new[: special[-1]], new[special[-1] + 1 :]
            if len(special) == 1 and (before or after):
                sides = [(text(before), " before")] if before else []
                sides += [(text(after), " after")] if after else []
                return Edit(PUT, (listed(sides), " ", matched))
            if len(new) == 2 and new[0].kind == "case" and new[0].value in _CASES:
                return Edit(Verb("convert", "converting"), (matched, " to ", _CASES[new[0].value]))
        if len(new) == 1 and last.kind == "group" and last.value != "0":
            return Edit(REPLACE, (matched, f" with just what its group {last.value} matched"))
        if self._swaps(inner):
            return Edit(Verb("swap", "swapping"), ("the two groups in ", matched))
        written = self.source.slice(new[0].start, new[-1].end)
        return Edit(REPLACE, (matched, " with ", written.quote, " (", self._legend(), ")"))

    def _swaps(self, items: Sequence[Node]) -> bool:
        if len(items) < 2 or self.parsed.groups != 2 or len(self.new) < 2:
            return False
        ends = [(atom.kind, atom.value) for atom in (self.new[0], self.new[-1])]
        between = "".join(atom.value for atom in self.new[1:-1])
        return (
            isinstance(items[0], Group)
            and isinstance(items[-1], Group)
            and ends == [("group", "2"), ("group", "1")]
            and _is_text(self.new[1:-1])
            and literal_text(items[1:-1], self.parsed) == between
        )

    def _legend(self) -> Wording:
        groups = sorted({atom.value for atom in self.new if atom.kind == "group"})
        numbered = [Code("\\" + number) for number in groups if number != "0"]
        whole = [self.source.of(a).quote for a in self.new if a[2:] == ("group", "0")]
        legend: list[Wording] = [(whole[0], " being the matched text")] if whole else []
        if numbered:
            which = "those groups" if numbered[1:] else "that group"
            legend.append((listed(numbered), f" being what {which} matched"))
        if cases := dict.fromkeys(Code("\\" + a.value) for a in self.new if a.kind == "case"):
            legend.append((listed(cases), " setting the case"))
        return listed(legend)


def _code(text: str) -> Wording:
    return Code(text) if len(text) == 1 else characters.literal(text)
