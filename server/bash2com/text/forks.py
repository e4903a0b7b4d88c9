"""A grammar of true headlines, and the search for its best paths.

At a fork, each way has a loss: how much less it tells a reader than the complete words do. A path
costs its losses and its length, so a way is taken where it saves more than it loses.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from bash2com.records import record
from bash2com.text.wording import Leaf, Wording
from bash2com.text.wording import path as leaves_of

MOST_WORDS = 10
_PER_WORD = 0.1
_PER_CHARACTER = 0.016
_PER_EXCESS_WORD = 0.9
_FOR_TOO_MANY_CHARACTERS = 1.0
_BEAM = 8
# What a path gains for being unlike those already chosen.
_NOVELTY = 2.5


class Path(NamedTuple):
    leaves: tuple[Leaf, ...]
    loss: float
    spaces: int
    characters: int

    @property
    def words(self) -> int:
        return self.spaces + 1

    def cost(self, most_words: int = MOST_WORDS) -> float:
        _, loss, spaces, characters = self
        cost = loss + (spaces * _PER_WORD + characters * _PER_CHARACTER)
        return cost if spaces < most_words else cost + (self.words - most_words) * _PER_EXCESS_WORD


@record
class Fork:
    """Its paths are searched once, as it is made."""

    paths: tuple[Path, ...]


_NO_WORDS = (Path((), 0, 0, 0),)
# A tuple is a sequence.
Grammar: TypeAlias = Leaf | Fork | tuple["Grammar", ...]
Way: TypeAlias = tuple[Grammar, float]


def fork(*ways: Way) -> Fork:
    """The best path of each way survives, so that there is something to choose between."""
    found = [
        [Path(leaves, own + loss, spaces, size) for leaves, own, spaces, size in paths(grammar)]
        for grammar, loss in ways
    ]
    every = [path for each in found for path in each]
    return Fork(_distinct([*_pruned(every), *(min(e, key=Path.cost) for e in found if e)]))


def optional(grammar: Grammar, loss: float) -> Fork:
    return fork((grammar, 0), ((), loss))


def paths(grammar: Grammar) -> Sequence[Path]:
    if isinstance(grammar, Fork):
        return grammar.paths
    found: Sequence[Path] = _NO_WORDS
    run: list[Leaf] = []
    stack: list[Grammar] = [grammar]
    while stack:
        node = stack.pop()
        if isinstance(node, tuple):
            stack += node[::-1]
        elif isinstance(node, Fork):
            found = _joined(_joined(found, [_plain(run)]) if run else found, node.paths)
            run = []
        elif node != "":
            run.append(node)
    return _joined(found, [_plain(run)]) if run else found


def only(wording: Wording) -> Path:
    """A complete wording, as a path."""
    return _plain(list(leaves_of(wording)))


def _plain(leaves: Sequence[Leaf]) -> Path:
    text = "".join([leaf if isinstance(leaf, str) else leaf.text for leaf in leaves])
    return Path(tuple(leaves), 0, text.count(" "), len(text))


def _joined(firsts: Sequence[Path], seconds: Sequence[Path]) -> Sequence[Path]:
    if firsts is _NO_WORDS:
        return seconds
    found = [
        Path(a.leaves + b.leaves, a.loss + b.loss, a.spaces + b.spaces, a.characters + b.characters)
        for a in firsts
        for b in seconds
    ]
    return _pruned(found) if len(firsts) > 1 and len(seconds) > 1 else found


def _pruned(found: Sequence[Path]) -> Sequence[Path]:
    """The cheapest, and each that is shorter than all cheaper ones: room may be short later."""
    if len(found) <= _BEAM:
        return found
    ranked = sorted(found, key=Path.cost)
    kept = ranked[:_BEAM]
    fewest = min(path.spaces for path in kept)
    for path in ranked[_BEAM:]:
        if path.spaces < fewest:
            kept.append(path)
            fewest = path.spaces
    return kept


def _distinct(found: Iterable[Path]) -> tuple[Path, ...]:
    cheapest: dict[str, Path] = {}
    for path in sorted(found, key=Path.cost):
        cheapest.setdefault(_spelled(path), path)
    return tuple(cheapest.values())


def _spelled(path: Path) -> str:
    return "".join([leaf if isinstance(leaf, str) else f"`{leaf.text}`" for leaf in path.leaves])


class Room(NamedTuple):
    """How long a headline should be."""

    words: int = MOST_WORDS
    characters: int = 1000

    def holds(self, path: Path) -> bool:
        quotes = sum(not isinstance(leaf, str) for leaf in path.leaves)
        return path.characters + 2 * quotes <= self.characters

    def cost(self, path: Path) -> float:
        return path.cost(self.words) + _FOR_TOO_MANY_CHARACTERS * (not self.holds(path))


def best(grammar: Grammar, most: int, margin: float, room: Room) -> list[Path]:
    """The cheapest path, then others within a margin of it, chosen to differ from each other.

    The loss of each is how much more it costs than the first.
    """
    costs = {path: room.cost(path) for path in _distinct(paths(grammar))}
    if not costs:
        return []
    first = min(costs, key=costs.__getitem__)
    longest = max(room.words + 1, first.words)
    others = {
        path: _vocabulary(path)
        for path, cost in costs.items()
        if path is not first and cost <= costs[first] + margin and path.words <= longest
        if room.holds(path) or not room.holds(first)
    }
    chosen = {first: _vocabulary(first)}

    def cost_in_company(path: Path) -> float:
        own = others[path]
        likeness = max(len(own & each) / len(own | each) for each in chosen.values())
        return costs[path] + _NOVELTY * likeness

    while others and len(chosen) < most:
        following = min(others, key=cost_in_company)
        chosen[following] = others.pop(following)
    return [path._replace(loss=costs[path] - costs[first]) for path in chosen]


def _vocabulary(path: Path) -> set[str]:
    return set(_spelled(path).replace(",", "").split(" "))
