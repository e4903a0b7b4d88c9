"""What a command means, in the grammatical shapes that sentences are built from."""

from collections.abc import Callable, Iterable, Sequence
from enum import Flag, auto
from typing import NamedTuple, TypeAlias

from bash2com.glossary.templates import Field, PhraseName, Template, template
from bash2com.phrasing.explanation import Example, Fact, Part
from bash2com.records import record
from bash2com.semantics.values import Value, enumerated
from bash2com.text.features import Feature, has, marked, opens_with, word_count
from bash2com.text.forks import Path
from bash2com.text.wording import Details, Wording, separated

# A command by its program, main options and operands. None if there is more to it than those.
Tokens: TypeAlias = tuple[str | Value, ...] | None
# Giving up here keeps a huge statement's cost linear.
_MAX_TOKENS = 256
AFTER_THAT = marked(Feature.RESUMES, "; after that, ")
OTHERWISE = marked(Feature.RESUMES, "otherwise, ")


class Setting(Flag):
    """How a command stands to the shell that starts it."""

    PLAIN = 0
    ELEVATED = auto()  # It runs as another user, which its redirections do not.
    ELSEWHERE = auto()  # It runs a command on another host or in a container.
    DIVERTED = auto()  # Its output is redirected, so nothing can capture it.
    SILENT = auto()  # It puts its result in a file, where its like would print it.


class Test(NamedTuple):
    holds: Wording
    fails: Wording

    def negated(self) -> "Test":
        return Test(self.fails, self.holds)


@record
class Clause:
    say: Wording | None = None  # "delete `x`"
    gives: Wording | None = None  # "the last line of `x`"
    test: Test | None = None  # "`x` exists", "`x` does not exist"
    lead: Wording = ()  # The earlier stages of a pipeline: "take `x`, then ".
    modifiers: tuple[Wording, ...] = ()
    # Modifiers that say where messages go, which a condition or a captured value leaves out.
    asides: tuple[Wording, ...] = ()
    inputs: tuple[Value, ...] = ()  # The files that it reads as a filter.
    tokens: Tokens = None
    program: str = ""
    known: bool = True  # False if it only names a program.
    obvious: bool = False
    reads_input: bool = False  # Its words make clear that it works on its standard input.
    cannot_fail: bool = False
    setting: Setting = Setting.PLAIN
    # It tells of several commands, so words put after it would seem to belong to the last alone.
    compound: bool = False

    @property
    def elsewhere(self) -> bool:
        return Setting.ELSEWHERE in self.setting

    def action(self) -> Wording:
        """The clause as an instruction."""
        return self.modified(self.bare_action())

    def nested(self, followed: bool = False) -> Wording:
        """The action as the body of a branch or a loop, bracketed if its end would be unclear."""
        action = self.action()
        unclear = (Feature.SEMICOLON, Feature.CONDITION, Feature.LOOP) if followed else ()
        if self.compound and has(action, Feature.RESUMES, *unclear):
            return ("do this (", action, ")")
        return action

    def bare_action(self) -> Wording:
        if self.say is not None:
            return self.say
        if self.gives is not None:
            return say("print {0}", self.gives)
        assert self.test is not None
        return say("check whether {0}", self.test.holds)

    def modified(self, head: Wording) -> Wording:
        added = (*self.modifiers, *self.asides)
        if self.compound and added:
            link = "while " if opens_with(added[0], Feature.GERUND) else ""
            whole = marked(Feature.RESUMES, "; do all this ")
            return (self.lead, head, whole, link, separated(added, ", "))
        return (self.lead, head, _modifiers(self.modifiers), _modifiers(self.asides))

    def output(self) -> Wording | None:
        """What it prints, if printing that is all that it does."""
        only_prints = self.say is None or opens_with(self.say, Feature.SHOWS)
        return self.gives if only_prints else None

    def condition(self) -> Test | None:
        """The clause as something that holds or fails, if its exit status has a meaning."""
        if self.test is None or not self.modifiers:
            return self.test
        note = (" (", separated(self.modifiers, ", "), ")")
        return Test((self.test.holds, note), (self.test.fails, note))


def _modifiers(modifiers: Sequence[Wording]) -> Wording:
    adverbs = [m for m in modifiers if opens_with(m, Feature.ADVERB) and word_count(m) == 1]
    others = [(", ", m) for m in modifiers if m not in adverbs]
    first = [(" ", adverb) for adverb in adverbs[:1]]
    return Details((*first, *((", ", adverb) for adverb in adverbs[1:]), *others))


@record
class Reading:
    wording: Wording
    parts: tuple[Part, ...]
    risks: tuple[Wording, ...]
    known: bool
    informative: bool
    example: Example | None = None
    facts: tuple[Fact, ...] = ()
    headlines: Sequence[Path] = ()  # The rules' best first.


def say(text: str, *fields: Wording | Value | list[Value]) -> Wording:
    """Fill a template whose fields are numbered, as in `"copy {0} to {1}"`."""
    wordings = [
        enumerated(f) if isinstance(f, list) else f.quote if isinstance(f, Value) else f
        for f in fields
    ]
    return filled(template(text), lambda field: wordings[int(field.name)])


def filled(pieces: Template, fill: Callable[[Field], Wording]) -> Wording:
    wordings: list[Wording] = []
    for piece in pieces:
        assert not isinstance(piece, PhraseName)
        if isinstance(piece, Field):
            wordings.append(fill(piece))
        else:
            wordings.append(piece)
    return tuple(wordings)


def concatenated(*runs: Iterable[str | Value] | None) -> Tokens:
    """Join runs of tokens. If one is None, so is the whole."""
    if any(run is None for run in runs):
        return None
    tokens = tuple(token for run in runs for token in run or ())
    return tokens if len(tokens) <= _MAX_TOKENS else None


def in_sequence(steps: Sequence[Wording], apart: bool = False) -> tuple[Wording, ...]:
    """`a, then b`; `a, b, then c`; with semicolons where the steps have commas of their own."""
    *rest, last = steps
    if not rest:
        return (last,)
    if apart:
        # A plain "then" would seem to continue the condition or the loop.
        return (separated(rest, AFTER_THAT), AFTER_THAT, last)
    pause = "; " if len(rest) > 1 and any(has(step, Feature.COMMA) for step in steps) else ", "
    return (separated(rest, pause), pause, "then ", last)


def one_after_another(clauses: Sequence[Clause]) -> Wording:
    apart = any(clause.compound or clause.elsewhere for clause in clauses[:-1])
    return in_sequence([clause.action() for clause in clauses], apart)
