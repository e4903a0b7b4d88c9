"""The shell options, attributes and aliases that are sure to be in force at a step."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from bash2com.flow import writes
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Step
from bash2com.flow.module import Module
from bash2com.semantics.values import value_of
from bash2com.shell import tree
from bash2com.shell.words import segments

# What a command makes of a setting: empty if it takes it away, None if it leaves it alone.
_Change: TypeAlias = Callable[[tree.Simple], str | None]

_LETTERS = {"errexit": "e", "noglob": "f", "nounset": "u", "allexport": "a", "noexec": "n"}
_DECLARES = re.compile(rf"\b(?:{'|'.join(sorted(writes.DECLARATIONS))}|unset)\b")
_MOST_CHANGES = 64
_LONGEST_WALK = 3000
_ON = "on"


class Setter(NamedTuple):
    offset: int
    frame: Frame
    step: Step
    value: str


class Surroundings(NamedTuple):
    frame: Frame
    step: Step

    @property
    def _module(self) -> Module:
        return self.frame.module

    def is_on(self, option: str) -> bool:
        """For an option of `set` or of `shopt`."""
        places = partial(self._module.mentions.of, "set" if option in _LETTERS else option)
        return self._settled("option " + option, places, partial(_toggled, option)) == _ON

    def attributes(self, name: str) -> str:
        """The letters by which `declare` would give a variable the attributes that it has."""
        return self._declared(name).partition("=")[0]

    def referent(self, name: str) -> str:
        """What a name reference was made to refer to, as written."""
        return self._declared(name).partition("=")[2]

    def _declared(self, name: str) -> str:
        mentions = self._module.mentions

        def places() -> Iterable[int]:
            return (at for at in mentions.of(name) if _DECLARES.search(mentions.line(at)[0]))

        return self._settled("attributes " + name, places, partial(_declared, name))

    def is_indexed_array(self, name: str) -> bool:
        places = partial(self._module.mentions.of, name)
        return (
            self._module.mentions.may_be_array(name)
            and self._settled("array " + name, places, partial(_made_array, name)) == _ON
            and "A" not in self.attributes(name)
        )

    def alias(self, name: str) -> str:
        """The text of an alias. One that the same block defines is too late for it."""
        mentions = self._module.mentions
        if not mentions.of("alias"):
            return ""
        places = partial(mentions.commands, "alias", "unalias")
        setters = self._setters("alias " + name, places, partial(_aliased, name))
        start = self._module.script.block_start(self.frame.spot(self.step).offset)
        return _only(_before(setters, start))

    def file_of(self, descriptor: str) -> str:
        """The file that `exec` has opened for writing as a descriptor, as written."""
        places = partial(self._module.mentions.of, "exec")
        return self._settled("descriptor " + descriptor, places, partial(_opened, descriptor))

    def is_unset(self, function: str) -> bool:
        module = self._module
        places = partial(module.mentions.of, "unset")
        change = partial(_unsets, function)
        setters = self._setters("function " + function, places, change)
        defined = max(module.script.function_starts(function), default=len(module.script.text))
        is_last = setters and setters[0].offset > defined
        return bool(is_last and self._settled("function " + function, places, change))

    def _setters(
        self, key: str, places: Callable[[], Iterable[int]], change: _Change
    ) -> Sequence[Setter]:
        known = self._module.flow.memory.setters
        if (self._module.path, key) not in known:
            known[self._module.path, key] = _found(self._module, list(places()), change)
        return known[self._module.path, key]

    def _settled(self, key: str, places: Callable[[], Iterable[int]], change: _Change) -> str:
        """A setting's value, or nothing if it may have several."""
        setters, frame = self._setters(key, places, change), self.frame
        if not setters:
            return ""
        if excerpts := frame.excerpts:
            frame = excerpts.holding(each.offset for each in setters)
            setters = [
                each._replace(frame=frame, step=frame.counterpart(each.frame, each.step))
                if each.frame.excerpts is excerpts
                else each
                for each in setters
            ]
        step = frame.counterpart(self.frame, self.step)
        values, is_open = _reaching(step, [s for s in setters if s.frame is frame])
        if not is_open:
            return _only(values)
        others = [each for each in setters if each.frame is not frame]
        if frame.is_body:
            values |= _before(setters, self._module.first_call) | {s.value for s in others}
        else:
            values |= _before(others, frame.origin.offset)
            values |= {s.value for s in others if s.frame.is_body and not _is_local(s.step)}
        return _only(values)


def _only(values: set[str]) -> str:
    return next(iter(values)) if len(values) == 1 else ""


def _is_local(step: Step) -> bool:
    return step.node is not None and writes.declares_locally(step.node)


def _found(module: Module, places: Sequence[int], change: _Change) -> list[Setter]:
    found = []
    for at in places if len(places) <= _MOST_CHANGES else ():
        frame, step = module.step_at(at)
        if step and isinstance(step.node, tree.Simple) and (value := change(step.node)) is not None:
            found.append(Setter(at, frame, step, value))
    return found


def _reaching(start: Step, setters: Sequence[Setter]) -> tuple[set[str], bool]:
    """What one graph's setters may leave for a step, and whether a path avoids them all."""
    if not setters:
        return set(), True
    given = {each.step: each.value for each in setters}
    values, is_open = set(), False
    waiting, seen = list(start.before), set[Step]()
    while waiting and len(seen) < _LONGEST_WALK:
        step = waiting.pop()
        if step in given:
            values.add(given[step])
        elif step not in seen:
            seen.add(step)
            waiting += step.before
            is_open |= not step.before
    return ({""}, False) if waiting else (values, is_open)


def _before(setters: Sequence[Setter], offset: int) -> set[str]:
    """What the top level may have left before the block at an offset."""
    earlier = [each for each in setters if each.offset < offset and not each.frame.is_body]
    values: set[str] = set()
    for frame in dict.fromkeys(each.frame for each in reversed(earlier)):
        found, is_open = _reaching(frame.graph.end, [s for s in earlier if s.frame is frame])
        values |= found
        if found and not is_open:
            return values
    return values | {""}


def _texts(node: tree.Simple) -> list[str]:
    return [writes.plain(word) or word.text for word in writes.unwrapped(node.words)] or [""]


def _flags(texts: Sequence[str], sign: str = "-") -> str:
    return "".join(text[1:] for text in texts if re.fullmatch(rf"[{sign}]\w+", text))


def _toggled(option: str, node: tree.Simple) -> str | None:
    name, *rest = _texts(node)
    if name == "shopt" and option in rest:
        return _ON if "s" in _flags(rest) else "" if "u" in _flags(rest) else None
    letter = rf"\w*{_LETTERS[option]}|" if option in _LETTERS else ""
    given = " ".join(rest[: rest.index("--")] if "--" in rest else rest)
    signs = re.findall(rf"(?:^| )([-+])(?:{letter}\w*o\w* {option}\b)", given)
    return None if name != "set" or not signs else _ON if signs[-1] == "-" else ""


def _declared(variable: str, node: tree.Simple) -> str | None:
    name, *rest = _texts(node)
    word = next((text for text in rest if re.match(rf"{re.escape(variable)}(\+?=|$)", text)), None)
    flags = _flags(rest)
    if word is None or set(flags) & set("fFp"):
        return None
    if name == "unset" or _flags(rest, "+"):
        return ""
    if name == "readonly":
        return flags + "r"
    if name not in ("declare", "typeset", "local") or (name != "local" and flags in ("x", "g")):
        return None
    return flags + ("=" + word.partition("=")[2] if "n" in flags else "")


def _made_array(variable: str, node: tree.Simple) -> str | None:
    if not node.words:
        lists = (each.name == variable and each.elements is not None for each in node.assignments)
        return _ON if any(lists) else None
    name, *rest = _texts(node)
    if name in ("mapfile", "readarray") or (name == "read" and "a" in _flags(rest)):
        return _ON if rest[-1:] == [variable] else None
    if (flags := _declared(variable, node)) is None:
        return None
    is_list = any(text.startswith(variable + "=(") for text in rest)
    return _ON if is_list or "a" in flags.partition("=")[0] else ""


def _opened(descriptor: str, node: tree.Simple) -> str | None:
    own = [each for each in node.redirects if descriptor in each.descriptors]
    if _texts(node) != ["exec"] or not own:
        return None
    last = own[-1]
    is_file = ">" in last.operator and not last.duplicates and "(" not in last.target.text
    return last.target.text.strip("\"'") if is_file else ""


def _unsets(function: str, node: tree.Simple) -> str | None:
    name, *rest = _texts(node)
    return _ON if name == "unset" and "-f" in rest and function in rest else None


def _aliased(alias: str, node: tree.Simple) -> str | None:
    name, *rest = [value_of(word, segments(word)).text for word in node.words] or [""]
    if name == "unalias":
        return "" if {alias, "-a"} & set(rest) else None
    texts = [text.partition("=")[2] for text in rest if text.startswith(alias + "=")]
    return texts[-1] if name == "alias" and texts else None
