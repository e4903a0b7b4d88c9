"""The commands of Compose's services. Compose splits them into words, and starts no shell."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bash2com.hosts.argument_lists import command
from bash2com.hosts.regions import Code, Region
from bash2com.hosts.traced import Expression, Traced
from bash2com.hosts.yaml_nodes import Node, documents

_VARIABLE = r"\$(?:\$|([A-Za-z_]\w*)|\{(\w+)(?:[^{}]|\{[^{}]*\})*+\})"
_RUN = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*+)"|((?:\\.|[^\s'"\\;&|<>])++)""", re.DOTALL)
_WORD = re.compile(rf"(?:{_RUN.pattern})++", re.DOTALL)

_Arguments = list[tuple[Traced, int, int]]


def regions(text: str, path: str) -> Iterator[Region | None]:
    for project in documents(text):
        for service in project["services"].values():
            entry, given = service["entrypoint"], service["command"]
            program, arguments = _arguments(text, entry), _arguments(text, given)
            if program is None or arguments is None:
                pass
            elif not program:  # The image may have an entry point of its own.
                region = command(arguments, above=given.above(text))
                in_shell = region and not region.read().is_list
                yield region if in_shell else region and replace(region, doubtful="first word")
            elif arguments and re.fullmatch(r"-[a-z]*c", [*program, *arguments][-2][0].text):
                launcher = [(word, *arguments[0][1:]) for word, _, _ in program]
                region = command([*launcher, *arguments], above=given.above(text))
                yield region if region and not region.read().is_list else None
            else:
                yield command(program, [each[0] for each in arguments], entry.above(text))
            yield _health_check(text, service["healthcheck"]["test"])


def _health_check(text: str, test: Node) -> Region | None:
    kind, *rest = test.items or [Node(value="CMD-SHELL"), test]
    if kind.value == "CMD":
        return command(_arguments(text, Node(items=rest)) or (), above=test.above(text))
    if kind.value != "CMD-SHELL" or len(rest) != 1 or not rest[0].value:
        return None
    code = rest[0]
    return Region(code.start, code.end, lambda: Code(_value(text, code)), above=test.above(text))


def _value(text: str, node: Node) -> Traced:
    return node.traced(text).sub(_VARIABLE, _interpolated)


def _interpolated(found: re.Match[str]) -> str | Expression:
    if name := found[1] or found[2]:
        return Expression(
            found[0], f"Compose fills this in from `{name}`, in its own environment or in `.env`"
        )
    return "$"


def _arguments(text: str, node: Node) -> _Arguments | None:
    """None where Compose's versions differ: at a shell operator, or a quote that is not closed."""
    if node.items is not None:
        if any(item.style is None or item.start < node.start for item in node.items):
            return None
        return [(_value(text, item), item.start, item.end) for item in node.items]
    if not node.value or (not node.style and node.value in ("null", "~")):
        return []
    line = _value(text, node)
    if _WORD.sub("", line.text).strip():
        return None
    words = [line.group(found) for found in _WORD.finditer(line.text)]
    return [(_unquoted(word), word.starts[0], word.ends[-1]) for word in words]


def _unquoted(word: Traced) -> Traced:
    runs = []
    for found in _RUN.finditer(word.text):
        run = word.group(found, found.lastindex or 0)
        runs.append(run if found.lastindex == 1 else run.sub(r"(?s)\\(.)", lambda pair: pair[1]))
    return Traced.joined(runs)
