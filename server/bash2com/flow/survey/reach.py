"""All the effects of a script, those of functions that nothing calls included, and their calls."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from bash2com.flow import calls
from bash2com.flow.calls import Definition
from bash2com.flow.ledger import Ledger
from bash2com.flow.outcome import COMPUTED, FUNCTION, PAST_A_BOUND, RECURSION
from bash2com.flow.survey.census import Census, Command
from bash2com.flow.survey.guesses import guessed
from bash2com.flow.survey.spellings import Spellings
from bash2com.semantics.facts import Effect, Spot

# A function that logs or cleans up may have thousands, and the nearest tell the most.
_MOST_CALLS = 24


class Reached(NamedTuple):
    entry: Spot  # The command of the script's own file by which it was first found.
    called: bool  # Whether the top level is seen to lead to it.


class Reach:
    def __init__(self, census: Census, spellings: Spellings) -> None:
        self._census, self._flow = census, census.flow
        self.effects: dict[Effect, Reached] = {}
        self._waiting: set[Effect] = set()
        self._spots: set[Spot | None] = set()
        self._calls: dict[str, dict[Spot, None]] = {}  # By function, or by sourced file.
        self._stops: list[Effect] = []
        self._callers: dict[str, list[Spot]] = {}
        self._take(census.bodies[""], called=True)
        self._take_past_bounds()
        self.called = set(self._calls)
        # Callers go first, since they know what their callees are given.
        for definition in sorted(census.definitions, key=lambda each: each.name in census.calls):
            self._take(self._left_over(definition), called=False)
        self._guess(spellings)

    def _take_past_bounds(self) -> None:
        """Flow follows a chain of calls only so far. Go on from each call at which it stopped."""
        calls_at = {call.spot: name for name, found in self._census.calls.items() for call in found}
        while stopped := [e for e in self._stops if e.spot in calls_at]:
            self._stops = []
            for effect in stopped:
                assert effect.spot
                name = calls_at[effect.spot]
                self._calls.setdefault(name, {})[effect.spot] = None
                self._take(self._census.bodies.get(name, ()), called=True)

    def _guess(self, spellings: Spellings) -> None:
        lost = {e.spot: reached for e, reached in self.effects.items() if e.rule is COMPUTED}
        for command in self._census.commands:
            if command.step.name in (None, "eval") and (reached := lost.get(command.spot)):
                for effect in guessed(command, spellings):
                    self._add(effect, reached)

    def _left_over(self, definition: Definition) -> list[Command]:
        frame = definition.frame
        commands = [Command(frame, step) for step in frame.graph.steps]
        if (
            definition.name in self._calls
            and len(self._flow.definitions(definition.name, None)[0]) == 1
        ):
            # A call covers all but the arms that its arguments rule out.
            case = definition.dispatch and definition.dispatch[0]
            commands = [c for c in commands if c.step.scope.arm and c.step.scope.arm[0] is case]
        return [command for command in commands if command.spot not in self._spots]

    def _take(self, commands: Iterable[Command], called: bool) -> None:
        for command in commands:
            self._census.pause()
            frame, step = command
            fresh = {}
            for waits, group in frame.effects(step).groups.items():
                if new := set(group) - self._waiting:
                    self._waiting |= new
                    whole = len(new) == len(group)
                    kept = group if whole else filter(new.__contains__, group)
                    fresh[waits] = dict.fromkeys(kept, True)
            if not fresh:
                continue
            reached = Reached(command.spot, called)
            for group in calls.closed(frame, step, Ledger(fresh)).groups.values():
                for effect in group:
                    if effect.rule is not RECURSION:
                        self._add(effect, reached)

    def _add(self, effect: Effect, reached: Reached) -> None:
        spot = effect.spot
        assert spot
        self._spots.add(spot)
        if effect.rule is FUNCTION and effect.target:
            self._calls.setdefault(str(effect.target[0]), {})[spot] = None
            return
        if effect.kind == "run" and (module := self._flow.included(spot)):
            self._calls.setdefault(module.path, {})[spot] = None
        if effect.rule is PAST_A_BOUND and effect not in self.effects:
            self._stops.append(effect)
        self.effects.setdefault(effect, reached)

    def offsets(self, effect: Effect) -> tuple[list[int], list[int]]:
        """Where in the script's own file an effect is written, and the calls that lead there."""
        assert effect.spot
        root = self._flow.root.path
        chain = (effect.spot, *effect.through)
        own = [spot.offset for spot in chain if spot.path == root]
        outer = chain[-1]
        calls = [spot.offset for spot in self._leading_to(outer) if spot.path == root]
        if own:
            return own[:2], own[2:] + calls
        return calls[:1] or [self.effects[effect].entry.offset], calls[1:]

    def _leading_to(self, spot: Spot) -> list[Spot]:
        start = self._holder(spot)
        if start not in self._callers:
            found: list[Spot] = []
            holders = [start]
            for holder in holders:
                if len(found) >= _MOST_CALLS or self._dispatches(holder):
                    continue
                for call in islice(self._calls.get(holder, ()), _MOST_CALLS - len(found)):
                    found.append(call)
                    if self._holder(call) not in holders:
                        holders.append(self._holder(call))
            self._callers[start] = found
        return self._callers[start]

    def _holder(self, spot: Spot) -> str:
        return spot.function or spot.path

    def _dispatches(self, function: str) -> bool:
        """Whether a call of a function need not reach all of it."""
        return any(each.dispatch for each in self._flow.definitions(function, None)[0])
