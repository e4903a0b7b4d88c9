"""Where the bytes in a file came from, if the script itself wrote them."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from bash2com.semantics import terms
from bash2com.semantics.facts import Effect, Spot
from bash2com.semantics.terms import Term

if TYPE_CHECKING:
    from bash2com.flow.project import Flow

_MOST_MENTIONS = 24
_MOST_COPIES = 3
_HOME = re.compile(r"^\$(HOME\b|\{HOME\})")


def path_of(term: Term) -> str:
    """A path in one spelling, in which the home directory is `~`."""
    path = _HOME.sub("~", re.sub(r"\$\{(\w+)\}", r"$\1", terms.shown(term)))
    return posixpath.normpath(path).replace("//", "/") if path else ""


def contents(flow: "Flow", file: Term, use: Effect, copies: int = 0) -> Iterator[Term]:
    """What the script may have written to a file by the time of an effect, through copies too."""
    for write in _writes(flow, path_of(file), use):
        yield write.content
        for source in terms.files(write.content) if copies < _MOST_COPIES else ():
            yield from contents(flow, source, write, copies + 1)


def _writes(flow: "Flow", path: str, use: Effect) -> Iterator[Effect]:
    name = posixpath.basename(path)
    for spot, effects in _mentioning(flow, path, use.written):
        if use.spot and not use.through and _is_later(spot, use.spot):
            continue
        urls = [terms.shown(e.target) for e in effects if e.kind == "download" and e.target]
        by_url = any(url.endswith("/" + name) for url in urls)
        for effect in effects:
            if effect.kind == "write" and effect.content and effect.target:
                target = path_of(effect.target)
                inside = path.startswith(target + "/") or (
                    by_url and target == "." and name == path
                )
                if target == path or (effect.rule.tree and inside):
                    yield effect


def _is_later(spot: Spot, use: Spot) -> bool:
    return (spot.path, spot.function) == (use.path, use.function) and spot.offset > use.offset


def _mentioning(flow: "Flow", path: str, written: str) -> Iterator[tuple[Spot, list[Effect]]]:
    """The commands that name a path or its variable, each with its effects."""
    steps = path.split("/")
    names = {*re.findall(r"\$\{?([A-Za-z_]\w*)", f"{path} {written}"), steps[-1], *steps[-2:-1]}
    seen = set()
    for module in list(flow.modules.values()):
        for name in sorted(names - {"", ".", "..", "~", "HOME"}):
            pattern = re.compile(rf"{re.escape(name)}(?<![\w-]{re.escape(name)})(?![\w=-])")
            for found in islice(pattern.finditer(module.script.text), _MOST_MENTIONS):
                frame, step = module.step_at(found.start())
                if step and step not in seen and step.name != "":
                    seen.add(step)
                    yield frame.spot(step), flow.effects(frame, [step])
