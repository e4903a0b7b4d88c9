"""Where a command runs, and what comes of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from bash2com.flow.graph import Step
from bash2com.flow.ledger import Ledger
from bash2com.glossary.effects import Rule
from bash2com.semantics.facts import Effect, Spot
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import Value

if TYPE_CHECKING:
    from bash2com.flow.calls import Definition
    from bash2com.flow.frame import Frame
    from bash2com.flow.project import Flow

PROGRAM = Rule("call", how="program")
FUNCTION = Rule("call", how="function")
COMPUTED = Rule("unknown", how="computed")
UNSEEN_FILE = Rule("unknown", how="source")
UNREADABLE = Rule("unknown", how="unreadable")
PAST_A_BOUND = Rule("unknown", how="bound")
# What a function runs, where that depends on the call. No caller of `Flow` sees these.
WAITING_COMMAND = Rule("unknown", how="waiting")
WAITING_PROGRAM = Rule("unknown", how="waiting")
WAITING_CODE = Rule("unknown", how="waiting")
WAITING_EVAL = Rule("unknown", how="waiting")
RECURSION = Rule("unknown", how="recursion")
_MOST_RUNS = 500
_AIMLESS = ("call", "unknown", "read")  # Which call led to these is of no interest.


def unknown_text() -> list[Term]:
    return [(Unknown(""),)]


@dataclass(slots=True)
class Outcome:
    effects: Ledger = field(default_factory=Ledger)
    output: list[Callable[[], list[Term]]] = field(default_factory=list)  # Any one of these.
    exits: dict[str, bool] = field(default_factory=dict)  # By status: whether it is certain.
    may_stop: bool = False  # What follows it may not run.
    # What is not used as it seems: a kind, and the name or option concerned.
    misused: list[tuple[str, str]] = field(default_factory=list)
    ways: Sequence[Sequence[Value]] = ()  # Its words, in each way that they may expand.
    called: list["Definition"] = field(default_factory=list)
    waits: bool = False
    may_end: bool = False  # The shell may end in a way that `exits` lacks, as by `exec`.

    @classmethod
    def one_of(cls, ways: Sequence["Outcome"]) -> "Outcome":
        if len(ways) == 1:
            return ways[0]
        always_exits = all(any(way.exits.values()) for way in ways)
        return cls(
            Ledger.one_of([way.effects for way in ways]),
            [make for way in ways for make in way.output or [lambda: [()]]],
            {s: sure and always_exits for way in ways for s, sure in way.exits.items()},
            any(way.may_stop for way in ways),
            [each for each in ways[0].misused if all(each in way.misused for way in ways)],
            called=[definition for way in ways for definition in way.called],
            may_end=any(way.may_end for way in ways),
        )

    def is_empty(self) -> bool:
        """Whether it leaves no trace on what follows it."""
        return not (self.effects.groups or self.exits or self.may_stop or self.may_end)

    def follow(self, part: "Outcome", certain: bool) -> None:
        """Add what the next command does, which runs only if no earlier one has stopped."""
        certain = certain and not self.may_stop
        self.effects.merge(part.effects, certain)
        for status, sure in part.exits.items():
            self.exits[status] = self.exits.get(status) or (sure and certain)
        self.may_stop |= part.may_stop
        self.may_end |= part.may_end

    def ending(self, may_end: bool = True) -> "Outcome":
        self.may_stop |= may_end
        self.may_end |= may_end
        return self

    def absorb(self, inner: "Outcome") -> None:
        """Take over what a command that this one runs does."""
        self.effects.merge(inner.effects)
        self.output += inner.output
        self.misused += inner.misused
        self.waits |= inner.waits

    def within(self, around: Effect) -> "Outcome":
        """Add what a wrapper changes about its effects: where, as whom, when and how surely."""
        effects = Ledger()
        if not (around.place or around.elevated or around.doubt or around.later or around.through):
            effects.merge(self.effects, around.certain)
        else:
            for effect in self.effects:
                effects.add(
                    effect._replace(
                        place=effect.place or around.place,
                        elevated=effect.elevated or around.elevated,
                        doubt=around.doubt or effect.doubt,
                        later=effect.later or around.later,
                        through=effect.through
                        or around.through * (bool(effect.words) or effect.kind not in _AIMLESS),
                    ),
                    around.certain,
                )
        self.effects = effects
        return self


class Site(NamedTuple):
    frame: "Frame"
    step: Step
    spot: Spot
    piped: bool
    input: Callable[[], list[Term]]
    runs: Iterator[int] | None = None  # Counts the code that one command of the script leads to.

    def is_spent(self) -> bool:
        """Code that runs itself twice would otherwise cost double at each level."""
        return self.runs is not None and next(self.runs) > _MOST_RUNS

    @property
    def flow(self) -> "Flow":
        return self.frame.module.flow

    def definitions(self, name: str) -> tuple[Sequence["Definition"], bool]:
        """The functions that a name may mean here, and whether it surely means one of them."""
        return self.frame.definitions(name, self.step)

    def without_input(self) -> "Site":
        return self._replace(piped=False, input=unknown_text)

    def only(self, effect: Effect) -> Outcome:
        """An outcome of one effect, with output that is not known."""
        outcome = Outcome(output=[unknown_text])
        outcome.effects.add(effect._replace(spot=self.spot))
        return outcome

    def past_a_bound(self) -> Outcome:
        return self.only(Effect(PAST_A_BOUND))
