"""Turns a complete wording into a grammar: its details may go, and its code may be named."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import tomli

from bash2com.phrasing.headlines import things
from bash2com.text.features import Feature, has, opens_with
from bash2com.text.forks import Fork, Grammar, fork, optional
from bash2com.text.prose import Code
from bash2com.text.wording import Details, Quote, Shorter, Wording, prose, quotes

_SEPARATORS = (", ", " and ")
_GOES_WITH_QUOTE = re.compile(r" and (\d+) more| is (?:not )?(?:empty(?! or| and is)|a directory)")
_MOST_WORDS = 120  # A longer wording is slow to search, and has no short path.
# What each kind of detail is worth. The first that matches counts; None keeps the detail.
_WORTH: list[tuple[re.Pattern[str], float | None]] = [
    (re.compile(pattern), worth)
    for pattern, worth in [
        (r"without (prompting|asking)|recursively$|hiding errors|discarding errors|even if ", 0.1),
        (
            r"ignoring (missing|any failure)|(sending|along with) .*errors|with (that as|no) input",
            0.1,
        ),
        (r"except (those|any directories) that are not empty|leaving out the starting point", 0.1),
        (
            r"unless the input is empty|failing on |following redirects|as raw text",
            0.1,
        ),
        (r"including any missing|interpreting backslash|with(out a trailing| no) newline", 0.1),
        (r"(sending the output to standard|stopping at the first) error|editing in place", 0.1),
        (r"through the command in §, if any|described as|bypassing functions", 0.3),
        (r"as root$|with the options in §$|(writing|appending) errors", 0.6),
        (r"as (the calling )?user §$|with §(, §)*( and §)? in the environment", 0.6),
        (r"(writing|appending) (the|its) output|inverting|with input from|in the background", None),
        (r"without changing|without repairing|on host|as § (is|has|expands)|in reverse", None),
    ]
]


@cache
def _phrases() -> tuple[re.Pattern[str], dict[str, tuple[str, float]]]:
    table = tomli.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
    keys = "|".join(map(re.escape, sorted(table, key=len, reverse=True))).replace("§", r"\Z")
    return re.compile(f"({keys})(?!(?<=\\w)\\w)"), {k.rstrip("§"): v for k, v in table.items()}


def abridged(wording: Wording, exact: bool = False) -> Grammar:
    """If `exact`, as for a deletion, only what makes no difference to its reach may go."""
    return _Abridger(wording, exact).grammar(wording)


class _Abridger:
    def __init__(self, whole: Wording, exact: bool) -> None:
        self.quotes, self.exact = list(dict.fromkeys(quotes(whole))), exact
        self.shows = has(whole, Feature.SHOWS)
        # An option of a command that is run for its text may be what makes that text.
        self.gives_text = opens_with(whole, Feature.PRINTS, Feature.HANDS_ON)

    def grammar(self, wording: Wording) -> Grammar:
        items = _merged(self._flat(wording))
        if len(items) > _MOST_WORDS:
            return tuple(items)
        found: list[Grammar] = []
        index = 0
        while index < len(items):
            item, run = items[index], _run(items, index + 1)
            if isinstance(item, str) and run:
                index += 2 * len(run)
                after = items[index] if index < len(items) else ""
                after = after if isinstance(after, str) else ""
                more = _GOES_WITH_QUOTE.match(after)
                items[index : index + 1] = (
                    [after[more.end() :]] if more else items[index : index + 1]
                )
                links = items[index - 2 * len(run) + 2 : index : 2]
                # What a variable is set to is its whole text.
                is_value = item == " to " and any(
                    e.endswith("set ") for e in items[:index] if isinstance(e, str)
                )
                found.append(self._listed(item, run, links, after, more, self.exact or is_value))
            elif isinstance(item, str):
                found.append(_reworded(item))
                index += 1
            else:
                found.append(item)
                index += 1
        return tuple(found)

    def _listed(
        self,
        before: str,
        run: Sequence[Quote],
        links: Sequence[Grammar],
        after: str,
        more: re.Match[str] | None,
        exact: bool,
    ) -> Grammar:
        """Words, and the quote or the list of quotes after them."""
        shorter = _shorter(before)
        each = [piece for pair in zip(links, run[1:], strict=True) for piece in pair]
        whole = (_reworded(before), run[0], *each, more[0] if more else "")
        if more and not more[1]:
            tested = things.tested(shorter[0], run[0], more[0], self.quotes) if not links else []
            is_set = more[0] == " is not empty" and bool(tested)
            return fork(*([] if is_set else [(whole, 0.0)]), *tested)
        if len(run) > 2 or more:
            return fork((whole, 0), things.several(shorter[0], run, int(more[1]) if more else 0))
        ways = [
            (things.thing(text, run[0], "" if links else after, self.quotes, exact), loss)
            for text, loss in ([shorter, (before, 0.0)] if shorter[1] > 0 else [(shorter[0], 0.0)])
        ]
        first = fork(*ways) if ways[1:] else ways[0][0]
        if not links:
            return first
        # Under a plural noun, as in "directories `a` and `b`", both stay as they are.
        if re.search(r"[a-z]{2}s $", before):
            return (first, links[0], run[1])
        return (first, things.thing(str(links[0]), run[1], after, self.quotes, exact))

    def _flat(self, wording: Wording) -> Iterator[str | Code | Quote | Fork]:
        match wording:
            case Shorter():
                ways = [(tuple(wording), 0.0), *wording.ways]
                yield fork(*((self.grammar(way), loss) for way, loss in ways))
            case tuple(items):
                for item in items:
                    yield from self._flat(item)
            case Details(items):
                for item in items:
                    worth = self._worth(item)
                    if worth is None:
                        yield from self._flat(item)
                    else:
                        yield optional(self.grammar(item), worth)
            case _:
                yield wording

    def _worth(self, detail: Wording) -> float | None:
        words = prose(detail).lstrip(", ")
        if re.match("discarding (the|all) output", words):
            return None if self.shows else 0.2
        if has(detail, Feature.NUL) and not has(detail, Feature.DOUBTS) and not self.gives_text:
            return 0.1
        if not self.exact and re.match("including .* (itself|themselves)", words):
            return 0.2
        for pattern, worth in _WORTH:
            if pattern.match(words):
                return worth
        if self.exact or has(detail, Feature.LIMITS, Feature.DESTROYS, Feature.CONDITION):
            return None
        return 0.75 if has(detail, Feature.OF_AN_OPTION) and not self.gives_text else None


def _merged(leaves: Iterator[str | Code | Quote | Fork]) -> list[str | Code | Quote | Fork]:
    """Each quote has one string before it, which only at the start may be empty."""
    items: list[str | Code | Quote | Fork] = [""]
    for leaf in leaves:
        if isinstance(leaf, str) and isinstance(items[-1], str):
            items[-1] += leaf
        elif leaf != "":
            items.append(leaf)
    return items


def _run(items: Sequence[Grammar], start: int) -> list[Quote]:
    """The quotes of a list that starts at an index."""
    run: list[Quote] = []
    for index in range(start, len(items), 2):
        quote = items[index]
        if not isinstance(quote, Quote) or (run and items[index - 1] not in _SEPARATORS):
            break
        run.append(quote)
        if items[index - 1] == " and " and run[1:]:
            # In "`a` is `b` and `c` is `d`" there is no list.
            following = items[index + 1] if index + 1 < len(items) else ""
            return run[:1] if len(run) == 2 and things.has_verb(following) else run
    rest = items[start + 2 * len(run) - 1 : start + 2 * len(run)]
    counts = bool(rest) and isinstance(rest[0], str) and re.match(r" and \d+ more", rest[0])
    return run if counts else run[:1]


def _shorter(text: str) -> tuple[str, float]:
    pattern, table = _phrases()
    losses = sum(table[each][1] for each in pattern.findall(text))
    return pattern.sub(lambda found: table[found[0]][0], text), losses


def _reworded(text: str) -> Grammar:
    shorter = _shorter(text)
    return shorter[0] if shorter[1] <= 0 else fork((text, 0), shorter)
