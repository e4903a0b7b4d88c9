"""The texts that a value is built from, where flow knows too many to keep them.

The order of commands is ignored, so these are what a script mentions, not what it is sure to use.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from bash2com.flow import words, writes
from bash2com.flow.survey.census import Census, Command
from bash2com.flow.writes import ARGUMENTS
from bash2com.semantics import terms
from bash2com.semantics.terms import Term, Unknown
from bash2com.shell import tree
from bash2com.shell.words import segments

_MOST = 12
_LONGEST = 400
_MOST_SETTERS = 24
_MOST_DEPTH = 12
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:\[[@*]\])?\})")
_CALL = re.compile(r"\$\(\s*([\w:.-]+)[^|;&]*\)")
# These name a place better than whatever a script may give them.
_AS_THEY_ARE = ("HOME", "PWD", "PATH", "TMPDIR", "USER")


class Spellings:
    def __init__(self, census: Census) -> None:
        self._census = census
        self._known: dict[tuple[str, str], list[Term]] = {}
        self._depth = census.flow.deeper

    def of(self, term: Term, function: str) -> list[Term]:
        """The known texts that may take the place of the unknown at the start of a term."""
        first = term[0] if term else ""
        if isinstance(first, str) or first.marks - {terms.NOT_EMPTY} or first.known:
            return []
        if variable := _VARIABLE.fullmatch(first.shown):
            name = variable[1] or variable[2]
            setters = self._census.setters_for(name, function)[:_MOST_SETTERS]
            # A name that goes through the arguments is often used again for something else.
            nodes = (each.step.node for each in setters)
            is_argument = any(isinstance(node, tree.For) and node.items is None for node in nodes)
            starts = [] if is_argument else self.of_variable(name, function)
        elif call := _CALL.fullmatch(first.shown):
            starts = self._printed_by(call[1])
        else:
            starts = []
        return [start for start in starts if _has_text(start) and _is_legible(start)]

    def is_constant(self, term: Term) -> bool:
        """Whether a term starts with a variable that the script sets once, and always."""
        variable = _VARIABLE.fullmatch(terms.shown(term[:1]))
        name = variable[1] or variable[2] if variable else ""
        setters = self._census.setters.get(name, [])
        if len(setters) != 1 or setters[0].function or setters[0].step.scope.depth:
            return False
        return len(self.of_variable(name, "")) == 1

    def of_variable(self, name: str, function: str) -> list[Term]:
        if (name, function) not in self._known:
            self._known[name, function] = [(Unknown("$" + name),)]  # For `x="$x y"`.
            setters = self._census.setters_for(name, function)
            if setters and len(setters) <= _MOST_SETTERS and name not in _AS_THEY_ARE:
                found = (term for each in setters for term in self._given(each, name))
                self._known[name, function] = _few(found)
        return self._known[name, function]

    def _given(self, command: Command, name: str) -> Iterator[Term]:
        node = command.step.node
        given: list[tree.Word] = []
        for each in command.assignments():
            if each.name == name:
                given += [each.value] if each.elements is None else each.elements
        if isinstance(node, tree.For):
            given += node.items or ()
        for word in given:
            yield from self._expanded(words.pattern(segments(word)), command)
        for segment in command.step.expansions:
            if segment.kind == "parameter" and segment.inner.startswith(f"{name}:="):
                yield from self._expanded(words.pattern([segment]), command)
        if node and not given and not writes.declares_locally(node):
            yield (Unknown("$" + name),)

    def _expanded(self, pattern: Term, at: Command) -> list[Term]:
        """Only its start is given each of its values. Later ones would multiply them."""
        with self._depth as allowed:
            if not allowed or self._depth.level > _MOST_DEPTH or not pattern:
                return [terms.joined(pattern)]
            starts, *others = (self._values(piece, at) for piece in pattern)
        rest: list[str | Unknown] = []
        for piece, values in zip(pattern[1:], others, strict=True):
            known = [value for value in values if _has_text(value)]
            rest += known[0] if len(known) == 1 and len(values) <= 2 else (piece,)
        return [terms.joined((*start, *rest)) for start in starts or [pattern[:1]]]

    def _values(self, piece: str | Unknown, at: Command) -> list[Term]:
        if isinstance(piece, str) or not piece.symbol or piece.symbol == ARGUMENTS:
            return [(piece,)]
        if piece.symbol[0] == "(":
            found = at.frame.graph.substitutions.get(int(piece.symbol[1:]))
            printers = [Command(at.frame, step) for step in found.output.printers] if found else []
            return self._printed(printers) or [(piece,)]
        operator, operand = piece.operation or ("-", ())
        if operator[-1] not in "-=?":
            return [(piece,)]
        own = self.of_variable(piece.symbol, at.function)
        return _few(
            iter([*own, *(self._expanded(operand, at) if operand and "?" not in operator else ())])
        )

    def _printed_by(self, function: str) -> list[Term]:
        if ("", function) not in self._known:
            self._known["", function] = []
            self._known["", function] = self._printed(
                [
                    Command(each.frame, step)
                    for each in self._census.flow.definitions(function, None)[0]
                    for step in each.frame.graph.output.printers[:_MOST_SETTERS]
                ]
            )
        return self._known["", function]

    def _printed(self, commands: Sequence[Command]) -> list[Term]:
        return _few(term for command in commands for term in self._printed_by_one(command))

    def _printed_by_one(self, command: Command) -> Iterator[Term]:
        name, *given = [word.text for word in command.words] or [""]
        arguments = command.words[1:]
        if name in ("echo", "printf"):
            plain = name == "echo" or re.fullmatch(r"""["']?%s(\\+n)?["']?""", "".join(given[:1]))
            if plain and len(given) == 1 + (name == "printf"):
                yield from self._expanded(words.pattern(segments(arguments[-1])), command)
            return
        for term in self._printed_by(name) if self._census.flow.is_function(name) else ():
            first = term[0] if term else ""
            if isinstance(first, str) or first.symbol != ARGUMENTS:
                yield term
            elif first.item < len(arguments):
                starts = self._expanded(words.pattern(segments(arguments[first.item])), command)
                yield from (terms.joined((*start, *term[1:])) for start in starts)


def _has_text(term: Term) -> bool:
    return any(isinstance(piece, str) and piece.strip() for piece in term)


def _is_legible(term: Term) -> bool:
    text = terms.shown(term)
    return len(text) <= _LONGEST and not text.startswith(("$(", "/$"))


def _few(found: Iterator[Term]) -> list[Term]:
    """Those with text in them come first."""
    distinct = {terms.shown(term): term for term in islice(found, 4 * _MOST) if term}
    return sorted(distinct.values(), key=lambda term: not _has_text(term))[:_MOST]
