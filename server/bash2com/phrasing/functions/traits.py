"""Each thing that can be said of a long function, the most telling first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bash2com.flow.calls import Definition
from bash2com.flow.functions import deeds, interface, printing
from bash2com.flow.functions.printing import Printed
from bash2com.flow.functions.steps import always_reached, called_by, command_of, fails
from bash2com.flow.graph import Step
from bash2com.phrasing import targets
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Input
from bash2com.phrasing.functions import effects, names
from bash2com.phrasing.functions.brevity import cited, few, length
from bash2com.phrasing.functions.effects import Point
from bash2com.phrasing.reader import Reader
from bash2com.semantics import terms
from bash2com.shell import tree
from bash2com.shell.words import segments
from bash2com.text.features import Feature, has
from bash2com.text.wording import Quote, Wording, listed, quotes

_MOST_RESULTS = 4
_MOST_WORDS_OF_A_TEST = 12
_MOST_WORDS_OF_A_SOURCE = 7
_LONGEST_VALUE = 32
_LONGEST_MESSAGE = 60
_PRINTS_A_RESULT = ("awk", "basename", "cut", "dirname", "head", "jq", "sed", "sort", "tail", "tr")
_CHANGES = ("install", "uninstall", "process", "configure", "delete", "write")
# They shape text, and say nothing of where it comes from.
_FILTERS = frozenset(
    ["awk", "basename", "cat", "cut", "dirname", "egrep", "expr", "grep", "head", "sed", "sort",
     "tail", "tee", "tr", "uniq", "wc", "xargs", "sudo", "env", "sleep", "seq", "mktemp",
     "dialog", "whiptail", "tput"]
)  # fmt: skip


class Traits:
    def __init__(self, definition: Definition, arm: tree.Arm | None) -> None:
        self.definition, self.arm = definition, arm
        self.steps = definition.steps(arm)
        self.prints = printing.prints(definition, arm)
        self.values = [p for p in self.prints if p.kind == "value" and "output" in p.streams]
        self.results = interface.results(definition, arm)
        self.callees = deeds.callees(definition, arm)
        self.deeds = deeds.main_effects(definition, arm)
        self.statuses = interface.statuses(definition, arm)
        self.filters = [step for step in self.steps if self._gives_output(step)]
        acts = any(deed.reach != "deep" and deed.effect.kind in _CHANGES for deed in self.deeds)
        chatty = any(p.kind == "message" and "output" in p.streams for p in self.prints)
        if (acts or chatty) and not printing.is_captured(definition):
            self.values, self.filters = [], []
        self.asks = [step for step in self.steps if self._asks(step)]

    def _gives_output(self, step: Step) -> bool:
        name, given = command_of(step.node)
        if step.output is not self.definition.frame.graph.output:
            return False
        quiet = any(re.fullmatch(r"-\w*[qi].*|--quiet|--in-place.*", word.text) for word in given)
        if called := called_by(self.definition, step):
            kinds = {each.kind for callee in called for each in printing.prints(callee)}
            used = all(map(printing.is_captured, called)) or step.scope.stage is not None
            return step.name in self.callees and kinds == {"value"} and used and not quiet
        return name in _PRINTS_A_RESULT and not quiet

    def _asks(self, step: Step) -> bool:
        name, given = command_of(step.node)
        prompts = any(re.fullmatch(r"-[a-z]*p", word.text) for word in given)
        fed = self.definition.frame.is_fed(step)
        return (name == "read" and prompts and not fed) or name in ("dialog", "whiptail")

    def sure(self, steps: Sequence[Step]) -> bool:
        return always_reached(self.definition, steps, self.arm)

    def kinds(self) -> set[str]:
        found: set[str] = {deed.effect.kind for deed in self.deeds}
        found |= {deed.effect.rule.say.partition(" ")[0] for deed in self.deeds}
        found |= {deed.effect.rule.how for deed in self.deeds if deed.effect.kind == "write"}
        last = self.steps[-1].node if self.steps else None
        tests = isinstance(last, tree.Conditional | tree.Arithmetic) or command_of(last)[0] in (
            "[",
            "test",
            "grep",
        )
        holding = {
            "value": self.values or self.filters,
            "prints": self.prints,
            "tests": any(isinstance(step.node, tree.If | tree.Case) for step in self.steps),
            "sets": self.results,
            "options": interface.options(self.definition, self.arm),
            "status": tests or self.statuses.exited or set(self.statuses.returned) - {"0"},
            "asks": self.asks or any(step.name == "read" for step in self.steps),
            "waits": any(step.name in ("sleep", "wait") for step in self.steps),
            "program": "unknown" in found,
        }
        return found | {kind for kind, holds in holding.items() if holds}

    def points(self) -> Iterator[Point]:
        """The most telling first."""
        definition, arm = self.definition, self.arm
        done = effects.points(definition, arm)
        near = [point for point in done if not point.deep and not point.opaque]
        opaque = [point for point in done if not point.deep and point.opaque]
        yield from self._usage()
        yield from self._choices()
        if options := interface.options(definition, arm):
            noun = "option" if len(options) == 1 else "options"
            yield Point((f"parse the {noun} ", few(options, 2)), True)
        if self.asks:
            dialog = all(step.name != "read" for step in self.asks)
            yield Point("show a dialog" if dialog else "prompt for input", self.sure(self.asks))
        yield from near[:2]
        yield from self._in_the_shell()
        is_scratch = near and len(self.results) > _MOST_RESULTS
        worked_out = [*self._values(), *(() if is_scratch else self._results())]
        if worked_out and not near:
            worked_out[0] = worked_out[0]._replace(wording=(worked_out[0].wording, self._sources()))
        yield from worked_out
        yield from () if worked_out and not near else opaque
        if not near and not self.values:
            yield from self._test()
        yield from () if any(self._usage()) else self._announcement()
        yield from near[2:]
        yield from self._calls()
        yield from (point for point in done if point.deep)
        if worked_out and not near:
            told = set(quotes(worked_out[0].wording))
            yield from (point for point in opaque if told.isdisjoint(quotes(point.wording)))
        if not near and not opaque and not worked_out and not any(self._usage()):
            yield from self._looks()

    def _usage(self) -> Iterator[Point]:
        usage = [each.step for each in self.prints if each.kind == "usage"]
        texts = [each.step for each in self.prints if each.kind in ("text", "message")]
        if usage and self.sure(usage):
            yield Point("print the usage text", True)
        elif texts and names.speaks_of_help(self.definition.name):
            yield Point("print the help text", self.sure(texts))

    def _choices(self) -> Iterator[Point]:
        choices = [] if self.arm else interface.choices(self.definition)
        dispatch = self.definition.dispatch
        if len(choices) > 1 and dispatch and isinstance(dispatch[0].node, tree.Case):
            subject = targets.as_written(dispatch[0].node.subject.text)
            words = few([word for word, _ in choices], 3, "or")
            yield Point(("choose by ", subject, " (", words, ")"), True)

    def _in_the_shell(self) -> Iterator[Point]:
        inner = [step for step in self.steps if isinstance(step.node, tree.Function)]
        if inner:
            defined = [
                step.node.name.text for step in inner if isinstance(step.node, tree.Function)
            ]
            yield Point(
                ("define ", few(list(dict.fromkeys(defined)), 2)),
                all(self.sure([s]) for s in inner[:3]),
            )
        moves = [step for step in self.steps if step.name == "cd" and not step.scope.subshell]
        if len(moves) == 1 and not self.deeds and (given := command_of(moves[0].node)[1]):
            yield Point(("change to ", targets.as_written(given[-1].text)), self.sure(moves))
        pauses = [step for step in self.steps if step.name == "sleep"]
        if pauses and all(step.scope.rounds for step in pauses):
            yield Point("loop with pauses", self.sure(pauses))

    def _read(self, step: Step) -> Clause:
        assert step.node and not isinstance(step.node, tree.Function)
        reader = Reader(self.definition.frame.graph.source, None, brief=True)
        return reader.command(replace(step.node, redirects=()), Input())

    def _test(self) -> Iterator[Point]:
        """Of a function that is named for a test, the last and outermost thing that it tests."""
        if not names.speaks_of_testing(self.definition.name):
            return
        tests = [
            step
            for step in self.steps
            if isinstance(step.node, tree.Conditional) or step.name in ("[", "test")
        ]
        for step in sorted(tests, key=lambda step: (step.scope.depth, -step.order))[:3]:
            if any(each.kind == "command" or each.inner in "?#" for each in step.expansions):
                continue
            test = self._read(step).test
            if test and length(test.holds) <= _MOST_WORDS_OF_A_TEST:
                opening = "test such things as whether " if len(tests) > 1 else "test whether "
                yield Point((opening, test.holds), self.sure([step]), trails=True)
                return

    def _values(self) -> Iterator[Point]:
        steps = [*(each.step for each in self.values), *self.filters]
        if not steps:
            return
        texts = list(dict.fromkeys(text for each in self.values for text in self._texts(each)))
        short = [text for text in texts if len(text) <= _LONGEST_VALUE and "$(" not in text]
        if len(steps) == len(short) == len(texts) == 1:
            what: Wording = Quote(short[0])
        elif len(short) > 1:
            what = ("values such as ", listed(map(Quote, short[:2])))
        else:
            what = ("a result such as ", Quote(short[0])) if short else "a result"
        yield Point(("print ", what), self.sure(steps))

    def _texts(self, printed: Printed) -> list[str]:
        """What a variable is known to hold tells more than its name."""
        _, given = command_of(printed.step.node)
        name = re.fullmatch(r"\$\{?(\w+)\}?", printed.text)
        if name and name[1] in self.definition.frame.graph.locals:
            held = self.definition.frame.texts(printed.step, segments(given[-1]))
            if len(known := list(filter(None, map(terms.literal, held)))) > 1:
                return known
        return [printed.text]

    def _results(self) -> Iterator[Point]:
        if not self.results:
            return
        setters = interface.globals_set(self.definition, self.arm)
        sure = [name for name in self.results[:8] if self.sure(setters[name])]
        leads = self.results[0] in sure
        yield Point(("set ", few(sure if leads else self.results, 2)), leads)

    def _origins(self) -> list[Wording]:
        read = map(effects.target_of, deeds.files_read(self.definition, self.arm))
        files = [each for each in read if isinstance(each, Quote) and len(each.text) > len("$0")]
        run = deeds.programs(self.definition, self.arm)
        programs = [self._output(name, step) for name, step in run.items() if name not in _FILTERS]
        return list(dict.fromkeys([*programs[:2], *files]))[:3]

    def _output(self, program: str, step: Step) -> Wording:
        """What a command gives tells more than the name of its program."""
        is_plain = step.name == program and not self.definition.frame.is_fed(step)
        gives = self._read(step).output() if is_plain and step.scope.subshell else None
        short = gives and length(gives) <= _MOST_WORDS_OF_A_SOURCE and not has(gives, Feature.COMMA)
        return gives if gives and short else Quote(program)

    def _sources(self) -> Wording:
        run = deeds.programs(self.definition, self.arm)
        asked = [name for name, steps in self.callees.items() if steps[0].scope.subshell]
        others = [*asked, *(name for name in run if name in ("awk", "sed"))]
        origins: Sequence[Wording] = self._origins() or [Quote(name) for name in others[:2]]
        return (" (using ", listed(origins), ")") if origins else ()

    def _announcement(self) -> Iterator[Point]:
        """A message that it always prints often says what it is about."""
        for each in self.prints[:6]:
            text = message_of(each.text) if each.kind == "message" else ""
            quiet = "debug" in (each.step.name or "").lower()
            if text and not quiet and self.sure([each.step]):
                yield Point(("report ", cited(text)), True)
                return

    def _calls(self) -> Iterator[Point]:
        told = {deed.step for deed in self.deeds if deed.reach == "asked"}
        others = {
            name: called
            for name, steps in self.callees.items()
            for called in [called_by(self.definition, steps[0])]
            if not all(map(printing.only_gives_up, called)) and not told.issuperset(steps)
            if names.words_of(name)[-1:] not in ([each] for each in _FILTERS)
        }
        weighty = [n for n, each in others.items() if not all(map(printing.changes_nothing, each))]
        if weighty or (others and not (self.deeds or self.values or self.results)):
            called = weighty or list(others)
            sure = all(self.sure(self.callees[name]) for name in called[:3])
            yield Point(("call ", few(called, 2)), sure)

    def _looks(self) -> Iterator[Point]:
        """What is left to say of a function that changes nothing."""
        if origins := self._origins():
            yield Point(("use ", listed(origins)), False)
        told = [each for each in self.prints if each.kind != "blank"]
        if told and not any(self._usage()) and not any(self._announcement()):
            steps = [each.step for each in told]
            first = next(filter(None, (message_of(each.text) for each in told)), "")
            opening = "report " if len(told) == 1 else "print messages such as "
            yield Point((opening, cited(first)) if first else "print text", self.sure(steps))
        if not any(self._test()) and any(s.name == "return" and fails(s.node) for s in self.steps):
            yield Point("return a failure", False)

    def ending(self) -> Point | None:
        exits = self.statuses.exited
        if not exits:
            return None
        (status, *others) = exits
        told = f"exit with status {status}" if status.isdigit() and not others else "exit"
        return Point(told, any(exits.values()))


def message_of(text: str) -> str:
    """A message without the colours and marks around it; empty if it is no short sentence."""
    bare = printing.DECORATION.sub("", text[: 4 * _LONGEST_MESSAGE])
    trimmed = re.sub(r"^(?:\\+[a-z]|[^\w$'\"])+", "", bare).rstrip(" .:")
    plain = len(trimmed) <= _LONGEST_MESSAGE and not re.search(r'\$\(|["\n\\`]', trimmed)
    return trimmed if plain and " " in trimmed and trimmed[0].isalpha() else ""


def gives_value(definition: Definition) -> bool:
    facts = Traits(definition, None)
    return bool(facts.values or facts.filters)
