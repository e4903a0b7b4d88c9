"""An awk program's rules in one form, sorted by when they run."""

from collections.abc import Sequence
from typing import NamedTuple

from bash2com.languages.awk import tree
from bash2com.languages.parsing import Node, walk
from bash2com.phrasing.clause import say
from bash2com.phrasing.programs import awk_vocabulary as vocabulary
from bash2com.phrasing.programs.awk_statements import PRINT, Statements, statements
from bash2com.phrasing.programs.awk_terms import ONE, bare
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording


class Rule(NamedTuple):
    pattern: Node | None
    body: Sequence[Node]


def _plain(rule: tree.Rule) -> Rule:
    """A rule in one form, whichever way it is written."""
    pattern = rule.pattern and bare(rule.pattern)
    body = [PRINT] if rule.action is None else statements(rule.action)
    pattern = None if pattern == ONE else pattern
    match pattern, body:
        case None, [tree.If(condition, then, None)]:
            return Rule(bare(condition), statements(then))
    return Rule(pattern, body)


def is_of_line(node: Node) -> bool:
    """Whether a value depends on the current line alone, and changes nothing."""
    nodes = list(walk(node))
    names = [n.name for n in nodes if isinstance(n, tree.Name)]
    calls = [f"{n.name}/{len(n.arguments)}" for n in nodes if isinstance(n, tree.Call)]
    used = names or "length/0" in calls or any(isinstance(n, tree.Field) for n in nodes)
    known = set(names) <= {"NF", "NR", "FNR"} and set(calls) <= set(vocabulary.VALUES)
    return bool(used) and known and is_pure(node)


def is_pure(node: Node | None) -> bool:
    return node is None or not any(tree.written(n) for n in walk(node))


class Rules:
    def __init__(self, words: Statements, inputs: list[Value], rules: list[tree.Rule]) -> None:
        self.words, self.say, self.inputs = words, words.say, inputs
        self.source = say(" of {0}", inputs) if inputs else ()
        self.begin: list[Node] = []
        self.end: list[Node] = []
        self.main: list[Rule] = []
        for rule in map(_plain, rules):
            if isinstance(rule.pattern, tree.Phase):
                (self.begin if rule.pattern.word == "BEGIN" else self.end).extend(rule.body)
            elif rule.pattern is None and self.main and self.main[-1].pattern is None:
                self.main[-1] = Rule(None, [*self.main[-1].body, *rule.body])
            else:
                self.main.append(rule)

    def lines(self, pattern: Node | None, lines: str = "the lines") -> Wording:
        which = (" ", self.words.which(pattern)) if pattern else ()
        return (self.say(lines), self.source, which)
