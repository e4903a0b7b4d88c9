"""The main path of a long function, and the short readings of its commands."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions import deeds, interface, printing
from bash2com.flow.functions.main_path import ANY, Given, main_path
from bash2com.flow.functions.steps import always_reached, called_by, command_of
from bash2com.flow.graph import Step
from bash2com.flow.view import View
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Input
from bash2com.phrasing.functions.brevity import length
from bash2com.phrasing.reader import Reader
from bash2com.semantics.values import Value, joined
from bash2com.shell import tree
from bash2com.text.features import Feature, has
from bash2com.text.wording import Quote, Wording

# They shape text, and say nothing of where it comes from.
FILTERS = frozenset(
    ["awk", "basename", "cat", "cut", "dirname", "egrep", "expr", "grep", "head", "jq", "sed",
     "sort", "numfmt", "tail", "tr", "uniq", "wc"]
)  # fmt: skip
_ONLY_CHECKS_ORDER = re.compile(r"-[A-Za-z]*[cC][A-Za-z]*|--check.*")
_ONLY_EXITS = re.compile(r"(?s)(?!.*print).*\bexit\b.*")
_MOST_WORDS_OF_A_COMMAND = 13
_LONGEST_CODE = 72


class Point(NamedTuple):
    """One thing that a function does."""

    wording: Wording
    sure: bool
    rank: int  # How likely a maintainer is to mention it, from 1 to 10.
    order: int = 0
    kinds: frozenset[str] = frozenset()  # What it bears out, as `names` has it.
    stays: bool = False  # It is said whatever the length.
    whole: bool = False  # It has the words of the name in it, or needs none.


class _Skimmer(Reader):
    """Names the functions that a command calls, and does not look into them."""

    def call(
        self,
        definitions: Sequence[Definition],
        node: tree.Simple,
        words: Sequence[Value],
        stdin: Input,
    ) -> Clause:
        return Clause(("call ", joined(words)), known=False)


class Body:
    def __init__(self, definition: Definition, given: Given = ANY) -> None:
        self.definition, self.given = definition, given
        self.path = main_path(definition, given)
        self.steps = self.path.steps
        self.graph = definition.frame.graph

    def sure(self, steps: Sequence[Step]) -> bool:
        return bool(steps) and always_reached(self.definition, steps)

    def reader(self) -> Reader:
        frame = self.definition.frame
        return _Skimmer(self.graph.source, View(frame.module, frame.origin.offset), brief=True)

    def read(self, step: Step, capturing: bool = False) -> Clause:
        assert step.node and not isinstance(step.node, tree.Function)
        reader = self.reader()
        reader.capturing = capturing
        return reader.command(step.node._replace(redirects=()), Input(self.is_fed(step)))

    def is_fed(self, step: Step) -> bool:
        return self.definition.frame.is_fed(step)

    def sentence(self, step: Step) -> Wording | None:
        """What a command does, without its options' details, if that is short."""
        if not isinstance(step.node, tree.Simple) or called_by(self.definition, step):
            return None
        clause = self.read(step)
        action = clause.bare_action()
        if not clause.known or clause.compound or clause.elsewhere or not is_short(action):
            return None
        # An aside may say that the program is only what a variable might hold.
        return action if step.name else None

    def code(self, step: Step) -> Wording:
        """A command as it is written if that is short, and else by its first plain words."""
        assert isinstance(step.node, tree.Simple)
        whole = " ".join(word.text for word in step.node.words)
        if len(whole) <= _LONGEST_CODE and not re.search(r"\$\(|[`\n]", whole):
            return Quote(whole)
        name, given = command_of(step.node)
        words = (word.text.strip("\"'") for word in given[:3])
        plain = takewhile(re.compile(r"-{0,2}[A-Za-z][\w.:-]*").fullmatch, words)
        text = " ".join([name or step.node.words[0].text.replace('"', ""), *plain])
        return Quote(re.sub(r"(?: -\S+)+$", "", text))

    @cached_property
    def prints(self) -> list[printing.Printed]:
        steps = set(self.steps)
        return [each for each in printing.prints(self.definition) if each.step in steps]

    @cached_property
    def givers(self) -> list[Step]:
        """The commands that print what it gives as a result."""
        if not printing.is_captured(self.definition):
            chatty = any(p.kind == "message" and "output" in p.streams for p in self.prints)
            acts = any(
                deed.effect.kind not in ("download", "run", "unknown")
                and not deeds.is_scratch(deed.effect)
                for deed in deeds.changes(self.definition, self.given)
            )
            if chatty or acts:
                return []
        values = {p.step for p in self.prints if p.kind == "value" and "output" in p.streams}
        prompts = {s.order - 1 for s in self.steps if s.name == "read" and not self.is_fed(s)}
        found = (step for step in self.steps if step in values or self._gives_output(step))
        return [step for step in found if step.order not in prompts]

    def _gives_output(self, step: Step) -> bool:
        name, given = command_of(step.node)
        if step.output is not self.graph.output:
            return False
        if any(re.fullmatch(r"-\w*[qi].*|--quiet|--in-place.*", word.text) for word in given):
            return False
        if name == "sort" and any(_ONLY_CHECKS_ORDER.fullmatch(word.text) for word in given):
            return False
        if called := called_by(self.definition, step):
            kinds = {each.kind for callee in called for each in printing.prints(callee)}
            used = all(map(printing.is_captured, called)) or step.scope.stage is not None
            used &= not any(map(interface.runs_arguments, called))
            return kinds <= {"value"} and used and not deeds.is_talk(self.definition, step)
        if name == "awk" and any(_ONLY_EXITS.fullmatch(word.text) for word in given):
            return False
        return name in FILTERS and (name != "cat" or bool(given))


def is_short(wording: Wording, most: int = _MOST_WORDS_OF_A_COMMAND) -> bool:
    return length(wording) <= most and not has(wording, Feature.SEMICOLON, Feature.THEN)
