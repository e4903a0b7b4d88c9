"""Swaps operands for numbered slots and back, so that the network never spells a path.

Exactly the text that the wording quotes is masked. What the wording puts into words stays in the
input: signs, units, modes and letter case. Training and serving share this code.
"""

import random
from collections import defaultdict
from dataclasses import dataclass

from bash2com.neural.check import words
from bash2com.phrasing.clause import Reading
from bash2com.semantics.values import Value
from bash2com.text.prose import Code, Text
from bash2com.text.wording import Origin, Quote, Wording, path, quotes, sentence

# The style tag of the sentences that users see. Other corpora are trained under other tags.
HOUSE = "<house>"
MAX_SLOTS = 10
_SPACE = "␣"


@dataclass(frozen=True)
class Masked:
    source: str
    slots: dict[str, Quote]

    def restore(self, output: str) -> Text | None:
        """The network's words with the operands put back; None if it made up a slot."""
        leaves: list[Wording] = []
        for token in output.split():
            if leaves and token not in ",;:)%" and leaves[-1] != "(":
                leaves.append(" ")
            if token in self.slots:
                leaves.append(self.slots[token])
            elif token.startswith("§"):
                return None
            elif token.startswith("`"):
                leaves.append(Code(token.strip("`").replace(_SPACE, " ")))
            else:
                leaves.append(token)
        return sentence(tuple(leaves)) if leaves else None

    def target(self, wording: Wording, chance: random.Random | None = None) -> str | None:
        """A path through the wording in the network's terms; None if it quotes what has no slot."""
        names = {(quote.text, quote.bare): name for name, quote in self.slots.items()}
        tokens: list[str] = []
        for leaf in path(wording, chance):
            if isinstance(leaf, str):
                tokens += words(leaf)
            elif isinstance(leaf, Code):
                tokens.append(f"`{leaf.text.replace(' ', _SPACE)}`")
            elif name := names.get((leaf.text, leaf.bare)):
                tokens.append(name)
            else:
                return None
        return " ".join(tokens)


def mask(reading: Reading) -> Masked | None:
    """The network's input, without its style tag; None if the statement is not for the network."""
    if reading.tokens is None:
        return None
    quoted: dict[tuple[int, str], dict[Origin, Quote]] = defaultdict(dict)
    for quote in quotes(reading.wording):
        for origin in quote.origins:
            quoted[origin.argument].setdefault(origin, quote)
    names: dict[tuple[str, bool], str] = {}
    slots: dict[str, Quote] = {}
    tokens: list[str] = []
    for token in reading.tokens:
        if isinstance(token, str):
            tokens.append(token)
            continue
        for piece in _cut(token, quoted[token.origin.argument]):
            if isinstance(piece, str):
                tokens += piece.split()
            else:
                name = names.setdefault((piece.text, piece.bare), f"§{len(names) + 1}")
                slots[name] = piece
                tokens.append(name)
    masked = Masked(" ".join(tokens), slots)
    return masked if len(slots) <= MAX_SLOTS and masked.target(reading.wording) else None


def _cut(value: Value, quoted: dict[Origin, Quote]) -> list[str | Quote]:
    """An argument as the text that stays and the quotes that replace the rest."""
    if not value.text and not quoted:
        return ["''"]
    (_, text), position, end = value.origin
    pieces: list[str | Quote] = []
    for origin in sorted(quoted, key=lambda origin: (origin.start, -origin.end)):
        if origin.start >= position and origin.end <= end:
            pieces.append(text[position : origin.start])
            # A quote that joins several arguments stands where the first of them does.
            if origin == quoted[origin].origins[0]:
                pieces.append(quoted[origin])
            position = origin.end
    rest = text[position:end]
    return [*pieces, rest if pieces or rest.strip() else repr(rest).replace(" ", _SPACE)]
