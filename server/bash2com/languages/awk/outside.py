"""What an awk program does besides reading its input and printing: files and commands."""

from collections import Counter
from collections.abc import Mapping
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

from bash2com.languages.awk import tree
from bash2com.languages.parsing import Hole, Node, walk

Kind: TypeAlias = Literal["write", "append", "read", "run"]
_Parts: TypeAlias = tuple[str | Hole, ...]
_REDIRECTIONS: dict[str, Kind] = {">": "write", ">>": "append", "|": "run", "|&": "run"}
_OWN_STREAMS = (("/dev/stdin",), ("/dev/stdout",), ("/dev/stderr",), ("-",))


class Outside(NamedTuple):
    kind: Kind
    target: Node  # The expression that gives the file's name or the command.
    parts: _Parts  # How that text starts: constant text, and the shell's expansions inside strings.
    complete: bool  # Nothing that awk works out comes after the parts.

    @property
    def prefix(self) -> str:
        """The constant text up to the first thing that is not constant."""
        return "".join(map(str, takewhile(lambda part: isinstance(part, str), self.parts)))

    @property
    def text(self) -> str | None:
        """The whole text, if it is constant."""
        constant = self.complete and all(isinstance(part, str) for part in self.parts)
        return self.prefix if constant else None


def outside_actions(script: tree.Script) -> list[Outside]:
    """Each is only possible, since its rule may never run. A hole may hide more.

    The program's own streams, such as `/dev/stderr`, are left out.
    """
    nodes = list(walk(script))
    values = _only_values(nodes)
    actions = []
    for node in nodes:
        kind: Kind
        match node:
            case tree.Redirect(operator, target):
                kind = _REDIRECTIONS[operator]
            case tree.Getline(Node() as target, _, _) | tree.Call("system", (target,)):
                kind = "run"
            case tree.Getline(_, _, Node() as target):
                kind = "read"
            case _:
                continue
        action = Outside(kind, target, *_known_start(target, values))
        if kind == "run" or not action.complete or action.parts not in _OWN_STREAMS:
            actions.append(action)
    return actions


def _only_values(nodes: list[Node]) -> dict[str, Node]:
    """The variables that are set in one place, as `cmd` is in `cmd = "date"; cmd | getline`."""
    targets = [tree.written(node) for node in nodes]
    targets += [name for n in nodes if isinstance(n, tree.Function) for name in n.parameters]
    changes = Counter(target.name for target in targets if isinstance(target, tree.Name))
    values = {}
    for node in nodes:
        match node:
            case tree.Assign("=", tree.Name(name), value) if changes[name] == 1:
                values[name] = value
    return values


def _known_start(node: Node, values: Mapping[str, Node]) -> tuple[_Parts, bool]:
    match node:
        case tree.String(parts):
            return parts, True
        case tree.Name(name) if name in values and values[name].end <= node.start:
            return _known_start(values[name], {})
        case tree.Group((inner,)):
            return _known_start(inner, values)
        case tree.Call("sprintf", (tree.String((str(layout), *_)), *_)):
            return (layout.partition("%")[0],), False
        case tree.Joined(items):
            known: list[str | Hole] = []
            for item in items:
                parts, complete = _known_start(item, values)
                known += parts
                if not complete:
                    break
            return tuple(known), complete
    return (), False
