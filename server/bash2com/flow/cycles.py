"""Which functions and files can reach each other, so that no answer hangs on who asks first."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bash2com.flow import writes
from bash2com.shell import tree

if TYPE_CHECKING:
    from bash2com.flow.frame import Frame
    from bash2com.flow.project import Flow

FILE = "\0"  # Before a path, where a function's name could stand.
_NAME = re.compile(r"(?<![\w$:.-])[\w:.-]+")


class Cycles:
    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self._groups: dict[str, str] = {}  # For each name, one that stands for its cycle.

    def joins(self, caller: str, called: str) -> bool:
        """Whether what is called can come back to its caller."""
        if caller == called:
            return True
        if caller == FILE + self._flow.root.path:
            return False
        if called not in self._groups:
            self._search(called)
        return self._groups.get(caller) == self._groups[called]

    def _search(self, start: str) -> None:
        """Tarjan's algorithm, with a stack of its own."""
        numbers, lowest, unsettled = {start: 0}, {start: 0}, [start]
        path = [(start, self._callees(start))]
        while path:
            name, callees = path[-1]
            callee = next((each for each in callees if each not in self._groups), None)
            if callee is None:
                path.pop()
                if lowest[name] < numbers[name]:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[name])
                    continue
                while name not in self._groups:
                    self._groups[unsettled.pop()] = name
            elif callee in numbers:
                lowest[name] = min(lowest[name], numbers[callee])
            else:
                numbers[callee] = lowest[callee] = len(numbers)
                unsettled.append(callee)
                path.append((callee, self._callees(callee)))

    def _callees(self, name: str) -> Iterator[str]:
        flow = self._flow
        if name.startswith(FILE):
            frames = list(flow.modules[name[1:]].blocks())
        else:
            frames = [definition.frame for definition in flow.definitions(name, None)[0]]
        return (callee for frame in frames for callee in self._named_in(frame))

    def _named_in(self, frame: "Frame") -> Iterator[str]:
        """A function may also be run by one that it is passed to."""
        flow = self._flow
        for step in frame.graph.steps:
            if not isinstance(step.node, tree.Simple) or step.name == "":
                continue
            if step.name in writes.SOURCES and (included := flow.included(frame.spot(step))):
                yield FILE + included.path
            elif step.name in ("eval", "trap"):
                code = " ".join(word.text for word in step.node.words)
                yield from filter(flow.is_function, _NAME.findall(code))
            elif step.name is None or flow.is_function(step.name):
                yield from filter(
                    flow.is_function, (writes.plain(w) or "" for w in step.node.words)
                )
