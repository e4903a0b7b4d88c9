"""The tests of a find expression, however they are combined, as the files that they choose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bash2com.languages.find import OPTIONS, Node, Operation, Primary, Search
from bash2com.phrasing.clause import say
from bash2com.phrasing.filling import Unfit
from bash2com.phrasing.programs import find_tests
from bash2com.semantics.values import Value
from bash2com.text.wording import Quote, Wording, separated, shorter

_SHARE_WORDS = ("-name", "-iname", "-path", "-ipath", "-user")


def _ungrouped(node: Node) -> Node:
    while isinstance(node, Operation) and node.kind == "group":
        node = node.operands[0]
    return node


def conjuncts(node: Node) -> list[Node]:
    """What must all hold, in order, without what always does."""
    node = _ungrouped(node)
    if isinstance(node, Operation) and node.kind == "and":
        return [item for operand in node.operands for item in conjuncts(operand)]
    return [] if isinstance(node, Primary) and node.name in (*OPTIONS, "-true") else [node]


def alternatives(node: Node) -> list[Node]:
    items = conjuncts(node)
    if len(items) == 1 and isinstance(items[0], Operation) and items[0].kind == "or":
        return [side for operand in items[0].operands for side in alternatives(operand)]
    return [node]


@dataclass
class Choice:
    kinds: Value | None = None
    empty: bool = False
    qualifiers: list[Wording] = field(default_factory=list)
    adjectives: list[Wording] = field(default_factory=list)  # For some of the qualifiers.
    remarks: list[Wording] = field(default_factory=list)
    may_be_full_directory: bool = True

    @property
    def only_directories(self) -> bool:
        return self.kinds is not None and self.kinds.text == "d"

    def found(self, where: Wording) -> Wording:
        noun = find_tests.kind(self.kinds) if self.kinds else "files and directories"
        first, others = self.qualifiers[:1], self.qualifiers[1:]
        chosen = (" ", *first, *((" and ", q) for q in others)) if first else ()
        whole = ("the ", "empty " * self.empty, noun, where, chosen)
        noun = noun if self.kinds else "files"
        rest = len(self.qualifiers) - len(self.adjectives)
        short = ("certain " * bool(rest), "empty " * self.empty, *self.adjectives, noun, where)
        return shorter(whole, (short, 0.4 * len(self.qualifiers) + 0.8 * bool(rest)))


class Chooser:
    def __init__(self, search: Search, words: Sequence[Value]) -> None:
        self.words = words
        self.starts = [words[index] for index in search.starts] or [Value.of(".", 0, 0)]
        self.by_calendar = any(primary.name == "-daystart" for primary in search.options())

    def values(self, primary: Primary) -> list[Value]:
        return [self.words[index] for index in primary.values]

    def choice(self, tests: Sequence[Node]) -> Choice:
        choice = Choice()
        for test in tests:
            name = test.name if isinstance(test, Primary) else ""
            negated = _negated(test)
            if isinstance(test, Primary) and name == "-type" and choice.kinds is None:
                choice.kinds = self.values(test)[0]
            elif name == "-empty":
                choice.empty = True
            elif isinstance(negated, Operation):
                choice.remarks.append(say("leaving out those {0}", self._worded(negated)))
            else:
                choice.qualifiers.append(self._worded(test))
                self._add_adjective(choice, test)
            choice.may_be_full_directory &= not self._rules_out_full_directories(test)
            if isinstance(subject := negated or test, Primary):
                choice.remarks += self._never_matches(subject)
        return choice

    def _add_adjective(self, choice: Choice, test: Node) -> None:
        if not isinstance(test, Primary) or len(test.values) != 1:
            return
        text = self.values(test)[0].text
        if test.name in ("-name", "-iname") and re.fullmatch(r"\*(\.\w+)+", text):
            choice.adjectives.append((Quote(text[1:]), " "))
        elif test.name in ("-mtime", "-mmin") and text[:1] in ("+", "-"):
            choice.adjectives.insert(0, "old " if text[0] == "+" else "recent ")

    def _rules_out_full_directories(self, test: Node) -> bool:
        negated = _negated(test)
        if isinstance(negated, Primary):
            return negated.name == "-type" and self.values(negated)[0].text == "d"
        if isinstance(test, Primary) and test.name in ("-type", "-xtype"):
            return "d" not in self.values(test)[0].text
        return isinstance(test, Primary) and test.name in ("-empty", "-lname", "-ilname")

    def _never_matches(self, test: Primary) -> list[Wording]:
        if test.name not in ("-name", "-iname", "-path", "-wholename"):
            return []
        (pattern,) = self.values(test)
        fixed = re.split(r"[*?\[\\~]", pattern.text)[0]
        if not pattern.literal or pattern.prose is not None:
            return []
        if test.name in ("-name", "-iname"):
            slash = "/" in pattern.text and pattern.text != "/" and "[" not in pattern.text
            return [say("though {0} never matches, as no name holds a slash", pattern)] * slash
        if self.starts[8:] or any(
            not s.literal or s.prose or set("*?[~") & set(s.text) for s in self.starts
        ):
            return []
        possible = any(s.text.startswith(fixed) or fixed.startswith(s.text) for s in self.starts)
        why = "though {0} never matches, as each path begins with its starting point"
        return [] if possible else [say(why, pattern)]

    def either(self, sides: Sequence[Sequence[Node]]) -> Wording:
        """Alternatives, each a list of tests that must all hold."""
        sides = [
            inner
            for side in sides
            for inner in (map(conjuncts, alternatives(side[0])) if len(side) == 1 else [side])
        ]
        if not all(sides):
            raise Unfit
        singles = [side[0] for side in sides if len(side) == 1 and isinstance(side[0], Primary)]
        names = {single.name for single in singles}
        if len(singles) == len(sides) and len(names) == 1 and singles[0].name in _SHARE_WORDS:
            return find_tests.qualifier(names.pop(), [self.values(one)[0] for one in singles])
        worded = [self._all_of(side, bracketed=len(sides) > 1) for side in sides]
        return ("either ", separated(worded, " or ")) if len(worded) > 1 else worded[0]

    def _all_of(self, tests: Sequence[Node], bracketed: bool) -> Wording:
        joined = separated(map(self._worded, tests), " and ")
        return ("(", joined, ")") if bracketed and len(tests) > 1 else joined

    def _worded(self, test: Node) -> Wording:
        negated = _negated(test)
        subject = negated or test
        if isinstance(subject, Primary):
            values = self.values(subject)
            return find_tests.qualifier(subject.name, values, negated is not None, self.by_calendar)
        if not isinstance(subject, Operation) or subject.kind == "list":
            raise Unfit
        if negated:
            return ("not (", self._worded(negated), ")")
        return self.either([conjuncts(side) for side in alternatives(subject)])


def _negated(test: Node) -> Node | None:
    is_negation = isinstance(test, Operation) and test.kind == "not"
    return _ungrouped(test.operands[0]) if isinstance(test, Operation) and is_negation else None
