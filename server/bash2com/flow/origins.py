"""Where the bytes in a file came from, if the script itself wrote them."""

import posixpath
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from bash2com.flow import words
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Spot
from bash2com.semantics.terms import Term

if TYPE_CHECKING:
    from bash2com.flow.project import Flow

_MOST_MENTIONS = 24
_MOST_FILES = 6
_BRACED = re.compile(r"\$\{(\w+)\}")
_END_OF_A_NAME = re.compile(r"(?![\w=-])")
_HOME = re.compile(r"^\$(HOME\b|\{HOME\})")


class Transfer(NamedTuple):
    """A write whose bytes come from somewhere."""

    spot: Spot  # Of the command, or of the call that leads to it.
    path: str
    effect: Effect
    urls: list[str]  # What that command downloads.


def path_of(term: Term) -> str:
    """A path in one spelling, in which the home directory is `~`."""
    path = terms.shown(term)
    if "$" in path:
        path = _HOME.sub("~", _BRACED.sub(lambda found: "$" + found[1], path))
    return posixpath.normpath(path).replace("//", "/") if path else ""


def contents(flow: "Flow", file: Term, use: Effect) -> Iterator[Term]:
    """What the script may have written to a file by the time of an effect, through copies too."""
    waiting, seen = deque([(file, use)]), {path_of(file)}
    while waiting:
        for write in _writes(flow, *waiting.popleft()):
            yield write.content
            for source in terms.files(write.content):
                if path_of(source) not in seen and len(seen) < _MOST_FILES:
                    seen.add(path_of(source))
                    waiting.append((source, write))


def _writes(flow: "Flow", file: Term, use: Effect) -> Iterator[Effect]:
    path = path_of(file)
    steps = path.split("/")
    names = {*re.findall(r"\$\{?([A-Za-z_]\w*)", f"{path} {use.written}"), *steps[-2:]}
    for name in sorted(names - {"", ".", "..", "~", "HOME"}):
        for transfer in _naming(flow, name):
            spot, target, effect = transfer.spot, transfer.path, transfer.effect
            if use.spot and not use.through and _is_later(spot, use.spot):
                continue
            # One function's `$1` is not another's.
            if words.OWN in terms.marks(file) and use.spot and spot.function != use.spot.function:
                continue
            by_url = target == "." and any(url.endswith("/" + path) for url in transfer.urls)
            if target == path or (effect.rule.tree and (by_url or path.startswith(target + "/"))):
                yield effect


def _is_later(spot: Spot, use: Spot) -> bool:
    return (spot.path, spot.function) == (use.path, use.function) and spot.offset > use.offset


def _naming(flow: "Flow", name: str) -> list[Transfer]:
    """What is written by the commands that name a file or its variable."""
    known = flow.memory.transfers
    if name not in known:
        places = dict.fromkeys(
            module.step_at(at)
            for module in list(flow.modules.values())
            for at in islice(module.mentions.whole(name, _END_OF_A_NAME), _MOST_MENTIONS)
        )
        known[name] = [
            transfer
            for frame, step in places
            if step and step.name != ""
            for transfer in _transfers(frame.spot(step), flow.effects(frame, [step]))
        ]
    return known[name]


def _transfers(spot: Spot, effects: list[Effect]) -> Iterator[Transfer]:
    urls = [terms.shown(e.target) for e in effects if e.kind == "download" and e.target]
    for effect in effects:
        writes = effect.kind == "write" and effect.rule.on_path
        if (
            writes
            and effect.target
            and (terms.marks(effect.content) or terms.files(effect.content))
        ):
            yield Transfer(spot, path_of(effect.target), effect, urls)
