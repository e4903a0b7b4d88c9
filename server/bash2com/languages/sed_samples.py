"""Makes up a text on which a sed script shows what it does."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bash2com.languages import regex
from bash2com.languages.matching import Unsure
from bash2com.languages.patterns import Anchor, AnyCharacter, Repeat, options
from bash2com.languages.regex import Dialect
from bash2com.languages.samples import sample
from bash2com.languages.sed_running import run
from bash2com.languages.sed_text import plain
from bash2com.languages.sed_tree import Command, Pattern, Script

_FILLERS = ("one", "two", "three", "four", "five", "six", "seven")
_MOST_PATTERNS = 6
_LONGEST = 120


class Worked(NamedTuple):
    """Each without its last newline."""

    before: str
    after: str


def worked(script: Script, dialect: Dialect, quiet: bool = False) -> Worked | None:
    """None unless a short text is found that the script surely changes, and not to nothing."""
    commands = list(script.commands())
    if sum(len(command.patterns()) for command in commands) > _MOST_PATTERNS:
        return None
    for lines in islice(_drafts(commands, dialect), 4):
        before = "\n".join(lines)
        try:
            after = run(script, lines, dialect, quiet).removesuffix("\n")
        except Unsure:
            continue
        if before != after and all(0 < len(text.strip()) <= _LONGEST for text in (before, after)):
            return Worked(before, after)
    return None


class _Sample(NamedTuple):
    text: str
    first: bool = False  # Nothing may stand before it, or nothing needs to.
    last: bool = False

    def in_a_line(self, twice: bool = False) -> str:
        if self.first and self.last:
            return self.text
        wordy = any(c.isalnum() for c in self.text) and self.text == self.text.strip()
        gap = " " if wordy else ""
        if self.first or self.last:
            return gap.join([self.text, "one"] if self.first else ["one", self.text])
        return gap.join(["one", self.text, "two", *([self.text, "three"] if twice else [])])


def _sample(pattern: Pattern, dialect: Dialect) -> _Sample | None:
    parsed = regex.parse(pattern.program, dialect) if pattern.program.text else None
    text = sample(parsed) if parsed else None
    if parsed is None or text is None or "\n" in text:
        return None
    items = options(parsed.root)[0].items
    reaches_edge = [
        (isinstance(item, Anchor) and item.kind == edge)
        or (isinstance(item, Repeat) and isinstance(item.body, AnyCharacter) and item.most is None)
        for item, edge in zip((*items[:1], *items[-1:]), ("start", "end"), strict=False)
    ]
    return _Sample(text, *reaches_edge)


def _drafts(commands: Sequence[Command], dialect: Dialect) -> Iterator[list[str]]:
    found = {p: s for c in commands for p in c.patterns() if (s := _sample(p, dialect))}
    replaced = (command.substitution.pattern for command in commands if command.substitution)
    edits = [found[pattern] for pattern in replaced if pattern in found]
    mapped = (plain(command.mapping[0]) or "" for command in commands if command.mapping)
    edits += (_Sample(text.replace("\n", ""), True, True) for text in mapped)
    # Those tied to the start come first, and those tied to the end last.
    edits.sort(key=lambda edit: edit.last - edit.first)
    wordy = all(any(c.isalnum() for c in edit.text) for edit in edits[:2])
    between = " one " if wordy else "one"
    together = between.join(e.text for e in edits[:2]) + "".join(e.text for e in edits[2:])
    changed = [together] if edits[1:] else []
    changed += (edit.in_a_line(twice=True) for edit in edits[:2])
    changed += (edit.text for edit in edits[:1])
    addresses = [address for command in commands for address in command.addresses]
    if not addresses and all(command.name in "sy#" for command in commands):
        prints = any(command.has_flag("p") for command in commands)
        yield from ([line, "other"] if prints else [line] for line in changed)
        return
    highest = max((address.number or 0 for address in addresses), default=0)
    if highest >= len(_FILLERS):
        return
    ending = edits[0].text if edits else ""
    for tail in dict.fromkeys([ending and f" {ending}", ""]):
        fillers = (filler + tail for filler in _FILLERS)
        lines = [next(fillers)]
        for command in commands:
            marks = [
                found[a.pattern] for a in command.addresses if a.pattern in found and a.pattern
            ]
            inner = [a.pattern for c in command.body for a in c.addresses if a.pattern in found]
            if marks and marks[0].text + tail * (not marks[0].last) not in lines:
                marks[1:1] = [found[pattern] for pattern in inner if pattern]
                texts = [mark.text + tail * (not mark.last) for mark in marks]
                lines += [texts[0], *(islice(fillers, 1) if texts[1:] else ()), *texts[1:]]
        lines += islice(fillers, max(1, max(highest + 1, 4 - bool(addresses)) - len(lines)))
        yield lines
    yield from ([line] * max(2, highest + 1) for line in changed)
