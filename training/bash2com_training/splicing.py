"""Comments spliced from others, to hold as much as they can of the n-grams that are worth most."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bash2com_training.bleu import ORDER

Words = tuple[str, ...]
# An n-gram and which of its occurrences in a sentence this is, so that a repeat is valued apart.
Occurrence = tuple[Words, int]

_BEAM = 8
# Two comments join only where they share this many words, which keeps a splice readable.
_JOINT = ORDER - 1


class _Draft(NamedTuple):
    worth: float
    words: Words
    seen: dict[Words, int]


def occurrences(words: Words) -> list[Occurrence]:
    seen: dict[Words, int] = {}
    found = []
    for end in range(1, len(words) + 1):
        for gram in _endings(words[:end]):
            seen[gram] = seen.get(gram, 0) + 1
            found.append((gram, seen[gram]))
    return found


class Lattice:
    """Every sentence that starts and ends as one of the given ones does, and has their 4-grams."""

    def __init__(self, sentences: Sequence[Words]) -> None:
        self._longest = max(map(len, sentences))
        self._ends = {words[-_JOINT:] for words in sentences}
        self._next: dict[Words, dict[str, None]] = defaultdict(dict)
        for words in sentences:
            for at, word in enumerate(words):
                self._next[words[:at][-_JOINT:]][word] = None

    def splices(self, worths: Mapping[Occurrence, float]) -> Iterator[tuple[Words, float]]:
        """Yield the whole sentences that a beam search meets, each with its summed worth."""
        drafts = [_Draft(0.0, (), {})]
        for _ in range(self._longest):
            best: dict[Words, _Draft] = {}
            for worth, words, seen in drafts:
                for word in self._next.get(words[-_JOINT:], ()):
                    longer = (*words, word)
                    gain = sum(worths.get((g, seen.get(g, 0) + 1), 0.0) for g in _endings(longer))
                    joint = longer[-_JOINT:]
                    if joint not in best or worth + gain > best[joint].worth:
                        best[joint] = _Draft(worth + gain, longer, seen)
            yield from ((each.words, each.worth) for at, each in best.items() if at in self._ends)
            kept = sorted(best.values(), key=lambda draft: -draft.worth)[:_BEAM]
            drafts = [
                _Draft(worth, words, seen | {g: seen.get(g, 0) + 1 for g in _endings(words)})
                for worth, words, seen in kept
            ]


def _endings(words: Words) -> list[Words]:
    return [words[-size:] for size in range(1, min(ORDER, len(words)) + 1)]
