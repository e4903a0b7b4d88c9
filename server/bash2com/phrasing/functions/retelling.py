"""Says what a short function does by reading what is left of it without its plumbing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions import deeds, interface, naming, printing
from bash2com.flow.functions.steps import alone, command_of, fails, once, sole_command
from bash2com.flow.view import View
from bash2com.phrasing import lists
from bash2com.phrasing.chains import MAX_STEPS
from bash2com.phrasing.clause import Clause, Test, one_after_another
from bash2com.phrasing.context import Input
from bash2com.phrasing.functions import binding, names, results
from bash2com.phrasing.functions.body import Body
from bash2com.phrasing.functions.brevity import MOST_WORDS, length
from bash2com.phrasing.functions.pruning import Pruner, assigns
from bash2com.phrasing.functions.rewriting import as_a_condition, printed_at_once
from bash2com.phrasing.functions.verdicts import verdict
from bash2com.phrasing.reader import Reader
from bash2com.semantics.values import Value, shortened
from bash2com.shell import tree, walk
from bash2com.shell.walk import Source, readable
from bash2com.text.features import Feature, has
from bash2com.text.wording import Quote, Wording, phrase

_MOST_STEPS = 48
_MOST_CHARACTERS = 6000
_MOST_COMMANDS = 8
_MOST_ONLY_NAMED = 2
_MOST_DEPTH = 3
_LONGEST_MESSAGE = 60
_UNLESS = {
    "returns": "unless it returns early",
    "fails": "unless a check fails first",
    "stumbles": "stopping on failure",
}


class Setting(NamedTuple):
    """What surrounds a call."""

    fed: bool = False  # Its standard input is a pipe, a file or a heredoc.
    source: Value | None = None  # The file or text that it is fed.
    capturing: bool = False
    depth: int = 0  # How many functions are being retold around it.

    def input(self) -> Input:
        return Input(self.fed, self.source)


class Retold(NamedTuple):
    clause: Clause
    returns: bool  # It speaks of returning, which would mislead in a caller's sentence.
    names_input: bool


class Reteller(Reader):
    """Reads a pruned body. A `terse` one names the functions that it cannot say in a few words."""

    def __init__(self, source: Source, owner: Definition, pruner: Pruner, setting: Setting) -> None:
        super().__init__(source, View(owner.outer.module, None), brief=True)
        self.owner, self.pruner, self.setting = owner, pruner, setting
        self.capturing = setting.capturing
        self.terse = self.is_bound = self.returns = self.could_be_terser = False
        self.commands = 0  # How many it is to read.
        self.only_named = 0  # How many of them it could only name.

    def call(
        self,
        definitions: Sequence[Definition],
        node: tree.Simple,
        words: Sequence[Value],
        stdin: Input,
    ) -> Clause:
        from bash2com.phrasing.functions.calls import nested_call

        self.could_be_terser = True
        return nested_call(self, definitions, words, stdin)

    def command(self, node: tree.Command, stdin: Input) -> Clause:
        name, given = command_of(node)
        if name not in ("exit", "return") or not isinstance(node, tree.Simple):
            if given and not self.is_function(name) and naming.suggests_logging(name):
                return Clause(
                    ("pass the message ", self.value(given[-1]).quote, " to ", Quote(name))
                )
            self.only_named += naming.is_unknown(name) and not self.is_function(name)
            return self._text(node) or super().command(node, stdin)
        self.returns |= name == "return"
        clause = super().command(node, stdin)
        if name == "return" and not given:
            clause = replace(clause, say="return", tokens=None)
        if name == "return" and given and given[0].text in ("0", "1"):
            clause = replace(
                clause, say="return failure" if fails(node) else "return success", tokens=None
            )
        said = [
            printing.text_of(*command_of(each))
            for each in self.pruner.last_words.get(node.start, ())
            if "debug" not in command_of(each)[0].lower()
        ]
        if not (said := list(filter(None, said))):
            return clause
        self.could_be_terser = True
        what: Wording = "an error" if fails(node) else "a message"
        shown = printing.DECORATION.sub("", said[0]).strip()
        if any(printing.kind_of(text) == "usage" for text in said):
            what = "the usage text"
        elif len(said) == 1 and len(shown) <= _LONGEST_MESSAGE and not self.terse:
            what = Quote(shortened(shown)) if self.is_bound or "$" not in shown else what
        return replace(clause, say=("print ", what, " and ", clause.bare_action()), tokens=None)

    def _text(self, node: tree.Command) -> Clause | None:
        """A long text is known by its kind, or else by how it starts."""
        name, given = command_of(node)
        if not isinstance(node, tree.Simple) or name not in ("cat", "echo", "printf"):
            return None
        heredoc = next((each.body for each in node.redirects if each.body), None)
        if any(not each.body and each.target.text != "2" for each in node.redirects):
            return None
        text = heredoc.text if heredoc and not given else printing.text_of(name, given)
        helps = "\n" in text and names.speaks_of_help(self.owner.name)
        if (helps or printing.kind_of(text) == "usage") and (heredoc or name != "cat"):
            return Clause("print the usage text", cannot_fail=True)
        if heredoc and name == "cat" and not given and text.strip():
            start = Quote(shortened(text.strip().partition("\n")[0].strip()))
            return Clause(gives=("a text that starts with ", start), cannot_fail=True)
        return None


@once
def retold(
    definition: Definition, arm: tree.Arm | None, given: tuple[str, ...] | None, setting: Setting
) -> Retold | None:
    """With the `given` words for arguments, or else in general. None if it would be too long."""
    if setting.depth >= _MOST_DEPTH or not _may_be_short(definition, arm):
        return None
    try:
        code, spent = binding.bound(definition, arm, given)
    except binding.Unbound:
        return None
    source = Source(binding.tidied(code))
    body = readable(source.text) if len(code) <= _MOST_CHARACTERS else None
    for drops_guards in (False, True) if body else ():
        pruner = Pruner(partial(_definitions, definition), spent, drops_guards)
        pruner.is_captured = setting.capturing
        pruner.keeps_shift = given is None and _uses_shifted_arguments(definition)
        pruned = pruner.whole(body or ())
        count = sum(map(_takes_words, source.walk(pruned)))
        if count > _MOST_COMMANDS or (drops_guards and not pruner.skipped):
            continue
        said = {command_of(each)[0] for each in source.walk(pruned)}
        for terse in (False, True):
            reader = Reteller(source, definition, pruner, setting)
            reader.terse, reader.is_bound, reader.commands = terse, given is not None, count
            stdin = setting.input()
            clause = _told(reader, pruned, stdin)
            if reader.only_named > _MOST_ONLY_NAMED or (pruner.chats and "read" in said):
                return None
            if clause and not clause.known and _has_a_main_effect(definition):
                return None
            if clause and length(clause.action()) <= MOST_WORDS:
                return Retold(clause, reader.returns, stdin.named)
            if not reader.could_be_terser:
                break
    return None


@once
def _may_be_short(definition: Definition, arm: tree.Arm | None) -> bool:
    """Spares each call of a long function the attempt."""
    if len(definition.steps(arm)) > _MOST_STEPS:
        return False
    if results.falls_back(Body(definition)):
        return False
    kinds = [each.kind for each in printing.prints(definition)]
    if arm is None and "usage" in kinds and len(kinds) > 2 and printing.changes_nothing(definition):
        return False  # Its odd lines would be retold, and its prose left out.
    code, spent = binding.bound(definition, arm, None)
    steps = [step.node for step in definition.steps(arm) if step.node]
    is_plainly_short = sum(map(_takes_words, steps)) < 2 * _MOST_COMMANDS
    if is_plainly_short and not definition.frame.graph.definitions:
        return len(code) <= _MOST_CHARACTERS
    body = readable(code) if len(code) <= _MOST_CHARACTERS else None
    pruned = Pruner(partial(_definitions, definition), spent, True).whole(body or ())
    return bool(body) and sum(map(_takes_words, Source(code).walk(pruned))) <= 2 * _MOST_COMMANDS


def _has_a_main_effect(definition: Definition) -> bool:
    return any(
        deed.is_own and deed.effect.kind in ("install", "uninstall")
        for deed in deeds.changes(definition)
    )


def _uses_shifted_arguments(definition: Definition) -> bool:
    copies = {alias.step for alias in interface.aliases(definition).values()}
    return any(
        interface.shifted(definition, step) != 0
        for step in definition.frame.graph.steps
        if step not in copies
        and any(each.inner[:1] in tuple("123456789@*") for each in step.expansions)
    )


def _takes_words(node: tree.Command) -> bool:
    return not walk.bodies(node) and command_of(node)[0] != "return"


def _definitions(caller: Definition, name: str) -> Sequence[Definition]:
    return caller.outer.module.flow.definitions(name, None)[0]


def _told(reader: Reteller, body: tree.Body, stdin: Input) -> Clause | None:
    pruner = reader.pruner
    if not body:
        return Clause("do nothing", cannot_fail=True) if pruner.is_idle else None
    bodies = (inner for command in reader._source.walk(body) for inner in walk.bodies(command))
    if any(len(each) > MAX_STEPS for each in (body, *bodies)):
        return None
    clause = None if pruner.hides_status else _as_test(reader, body)
    if clause is None:
        name, given = command_of(sole_command(body[-1:]))
        ends_well = name == "return" and [word.text for word in given] in ([], ["0"], ["$?"])
        masked = pruner.hides_status or (ends_well and bool(given) and given[0].text == "0")
        said = [each for node in pruner.last_words.get(body[-1].start, ()) for each in alone(node)]
        body = (body[:-1] or tuple(said)) if ends_well else body
        if not body and masked:
            return Clause("return success", cannot_fail=True)
        body = printed_at_once(as_a_condition(pruner, body), reader.owner)
        clause = lists.body(reader, body, stdin if len(body) == 1 else Input(stdin.open))
        clause = _same_everywhere(reader, body) or clause
        if masked and clause.test is not None:
            clause = Clause((clause.action(), ", ignoring the outcome"), cannot_fail=True)
    if pruner.chats and clause.gives is not None:
        clause = replace(clause, say=clause.bare_action(), gives=None)
    if clause.test and clause.say is None and clause.gives is None:
        clause = replace(clause, asides=())
    endings = [text for ending, text in _UNLESS.items() if ending in pruner.skipped]
    if not endings:
        return clause
    pause = "; " if clause.compound or has(clause.action(), Feature.SEMICOLON) else ", "
    return lists.block((clause.action(), pause, endings[0]), [clause])


def _as_test(reader: Reteller, body: tree.Body) -> Clause | None:
    """A function that returns 0 or 1, perhaps after it has put some values in variables."""
    count = next((i for i, each in enumerate(body) if not assigns(each)), 0)
    names = {command_of(each)[0] for each in reader._source.walk(body)}
    if names.isdisjoint(("return", "false")):
        return None
    found = verdict(reader, body[count:])
    if not isinstance(found, Test):
        return None
    steps = [lists.body(reader, (each,), Input()) for each in body[:count]]
    return Clause(test=found, lead=(one_after_another(steps), ", then ") if steps else ())


def _same_everywhere(reader: Reteller, body: tree.Body) -> Clause | None:
    """Branches that differ only in how they do it, as for one system and another."""
    only = sole_command(body)
    if not isinstance(only, tree.If) or only.branches[-1].condition or only.redirects:
        return None
    if not all(reader.pruner.only_tests(branch.condition) for branch in only.branches):
        return None
    ways = [lists.body(reader, branch.body, Input(reader.setting.fed)) for branch in only.branches]
    return ways[0] if len({phrase(way.action()) for way in ways}) == 1 else None
