"""A collection of effects, kept so that a call can take over most of them without a look."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from bash2com.semantics import terms
from bash2com.semantics.facts import Effect


@dataclass(slots=True)
class Ledger:
    # By the symbols that they wait for: each effect, and whether it is certain.
    groups: dict[frozenset[str], dict[Effect, bool]] = field(default_factory=dict)

    def add(self, effect: Effect, certain: bool = True) -> None:
        pieces = effect.content + (effect.target or ())
        for term in (effect.place and effect.place.name, *effect.words):
            pieces += term or ()
        group = self.groups.setdefault(frozenset(terms.symbols(pieces)), {})
        key = effect if effect.certain else effect._replace(certain=True)
        if certain and effect.certain:
            group[key] = True
        else:
            group.setdefault(key, False)

    def take(self, waits: frozenset[str], effects: dict[Effect, bool], certain: bool) -> None:
        group = self.groups.setdefault(waits, {})
        group.update(effects if certain else dict.fromkeys(effects, False))

    def merge(self, other: "Ledger", certain: bool = True) -> None:
        for waits, effects in other.groups.items():
            self.take(waits, effects, certain)

    def parted(
        self, chosen: Callable[[Effect], bool], among: frozenset[str] | None = None
    ) -> tuple["Ledger", "Ledger"]:
        """Some of the effects that wait, for any symbol or one among those given, and the rest."""
        taken, rest = Ledger(), Ledger()
        for waits, effects in self.groups.items():
            if not waits or (among is not None and waits.isdisjoint(among)):
                rest.take(waits, effects, True)
                continue
            for effect, certain in effects.items():
                (taken if chosen(effect) else rest).groups.setdefault(waits, {})[effect] = certain
        return taken, rest

    def __iter__(self) -> Iterator[Effect]:
        for effects in self.groups.values():
            for effect, certain in effects.items():
                yield effect if certain else effect._replace(certain=False)

    def __len__(self) -> int:
        return sum(map(len, self.groups.values()))

    @classmethod
    def one_of(cls, ways: list["Ledger"]) -> "Ledger":
        """What happens if a command is any one of several. Only what all share is certain."""
        if len(ways) == 1:
            return ways[0]
        whole = cls()
        for way in ways:
            for waits, effects in way.groups.items():
                others = [other.groups.get(waits, {}) for other in ways]
                shared = {e: all(other.get(e) for other in others) for e in effects}
                whole.take(waits, shared, True)
        return whole
