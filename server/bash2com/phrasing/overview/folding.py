"""Makes long lists short: like with like, and the rest counted."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from bash2com.phrasing import targets
from bash2com.phrasing.filters import plural
from bash2com.phrasing.overview.claims import Lines, in_order
from bash2com.semantics import terms
from bash2com.semantics.facts import FOUND, FOUND_OR_START
from bash2com.semantics.terms import Term
from bash2com.text.wording import Quote, Wording, phrase

_MOST_LINES = 4
_MOST_SIBLINGS = 3
_LONGEST_NAME = 110
_LONGEST_STRAGGLER = 40
_SITE = re.compile(r"\w+://[\w.:@-]+(?=/|$)")
_BRACES = re.compile(r"\$\{(\w+)\}(?!\w)")


class Row(NamedTuple):
    wording: Wording
    lines: Lines = ()
    weight: float = 1  # When the page is full, the lightest rows go.
    topic: str = ""  # What is still said of it then.


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def cited(lines: Iterable[int], most: int = _MOST_LINES) -> str:
    shown = list(map(str, in_order(lines)))
    if len(shown) > most:
        shown[most:] = ["…"] * (most > 1)
    return f" [{', '.join(shown)}]" if shown else ""


@lru_cache(maxsize=4096)
def spelled(term: Term) -> str:
    """One spelling for `${HOME}/a` and `~/a`, and for `${x}` and `$x`."""
    return re.sub(r"^\$HOME(?=/|$)", "~", _BRACES.sub(r"$\1", terms.shown(term)))


def quoted(text: str) -> Wording:
    text = " ".join(text.split())
    return Quote(text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…")


def is_plain(target: Term) -> bool:
    """Whether its text names it, as that of what `find` finds does not."""
    return terms.marks(target).isdisjoint({terms.FOUND, terms.ITEM})


def vagueness(target: Term) -> int:
    """How little a target's text tells: from 0 for a full path to 4 for a bare variable."""
    text = spelled(target)
    if text == "." or (terms.lone(target) and text != "~") or not is_plain(target):
        return 4
    if text.startswith(("/", "~", "http")):
        return int(text.startswith(("/tmp", "/var/tmp")))
    return 3 if text.startswith("$") else 2


def together(found: Iterable[Term], paths: bool = True) -> list[tuple[Wording, int]]:
    """Targets, the most telling first, each with how many it stands for: `/etc/{a,b}` is two."""
    groups: dict[Wording, dict[str, None]] = {}
    for target in sorted(found, key=vagueness) if paths else found:
        text = spelled(target)
        folder, _, name = text.rstrip("/").rpartition("/")
        if site := _SITE.match(text):
            groups.setdefault(site[0], {})[text[site.end() + 1 :]] = None
        elif not is_plain(target):
            groups[targets.named(tuple(FOUND if p == FOUND_OR_START else p for p in target))] = {}
        elif paths and text == ".":
            groups[("the current directory",)] = {}
        elif paths and folder.strip("/") and not re.search(r"[\s{}(),]", name):
            groups.setdefault(folder, {})[name] = None
        else:
            groups[quoted(text or '""')] = {}
    return [
        (_siblings(key, list(names)), len(names)) if isinstance(key, str) and names else (key, 1)
        for key, names in groups.items()
    ]


def _siblings(folder: str, names: list[str]) -> Wording:
    if len(names) == 1:
        return quoted(f"{folder}/{names[0]}".rstrip("/"))
    shared = posixpath.commonpath([posixpath.dirname(name).strip("/") for name in names])
    if shared and all(name.startswith(f"{shared}/") for name in names):
        return _siblings(f"{folder}/{shared}", [name[len(shared) + 1 :] for name in names])
    if any(re.search(r"[\s{}(),/]", name) for name in names):
        return quoted(f"{folder}/…")
    shown = names if len(names) <= _MOST_SIBLINGS else [*names[:_MOST_SIBLINGS], "…"]
    return quoted(f"{folder}/{{{','.join(shown)}}}")


def within(named: Sequence[tuple[Wording, int]], room: int, most: int = 1000) -> list[Wording]:
    """As many as fit in some characters, at least one, and then how many more there are."""
    kept: list[Wording] = []
    for wording, _ in named[:most]:
        room -= len(phrase(wording).plain()) + 2
        if kept and room < 0:
            break
        kept.append(wording)
    left = sum(count for _, count in named[len(kept) :])
    if left == 1 and len(phrase(named[-1][0]).plain()) <= _LONGEST_STRAGGLER:
        return [*kept, named[-1][0]]
    return [*kept, f"{left:,} more"] if left else kept


def some(named: Iterable[Wording], room: int) -> list[Wording]:
    return within([(each, 1) for each in dict.fromkeys(named)], room)
