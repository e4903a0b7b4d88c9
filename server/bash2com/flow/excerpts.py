"""Frames of a very long function that hold only the parts which a question is about.

A statement's frame has its own part and the one before. A variable's has the parts that name it.
Two stand-ins take the place of each stretch that is left out: one that may call any function, and
one that does nothing, where a question from within that stretch is asked.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from bash2com.flow.frame import Frame
from bash2com.flow.graph import Graph
from bash2com.shell import tree
from bash2com.shell.long_function import LongFunction
from bash2com.shell.walk import Source, alone

if TYPE_CHECKING:
    from bash2com.flow.module import Module

# In characters. With more than this in its parts, a question is asked of the whole function.
_LONGEST_EXCERPT = 20_000
# Past this far into a stretch, a function is taken to be called.
_FARTHEST_CALL = 2000


class Excerpts:
    def __init__(self, module: "Module", function: LongFunction) -> None:
        self._module, self._function = module, function
        self.source = Source(function.source)
        self._body_of = cache(lambda part: function.outline(part).body)
        self._frame = cache(self._new_frame)
        self.naming = cache(self._naming)

    def around(self, offset: int) -> Frame:
        return self._frame(self._parts([offset], and_before=True), False)

    def holding(self, offsets: Iterable[int]) -> Frame:
        """A frame with the commands at some offsets, as far as those are in the function."""
        parts, start_of = self._parts(offsets), self._function.part_start
        if sum(start_of(part + 1) - start_of(part) for part in parts) <= _LONGEST_EXCERPT:
            return self._frame(parts, True)
        block = self._module.block(self._function.start)
        return block.definition(block.graph.definitions[0]).frame

    def _naming(self, key: str) -> Frame:
        """A frame with every command that may set a variable."""
        mentions = self._module.mentions
        places = [*self._module.places_that_may_set(key), mentions.computed_names]
        return self.holding(at for each in places for at in each)

    def _parts(self, offsets: Iterable[int], and_before: bool = False) -> frozenset[int]:
        own = (part for part in map(self._function.part_at, offsets) if part is not None)
        wanted = (each for part in own for each in (part - and_before, part))
        return frozenset(part for part in wanted if part in self._function.parts)

    def _new_frame(self, parts: frozenset[int], finds_calls: bool) -> Frame:
        function = self._function
        body: list[tree.AndOr] = []
        for last, part in pairwise([function.parts.start - 1, *sorted(parts), function.parts.stop]):
            if last + 1 < part:
                stretch = function.part_start(last + 1), function.part_start(part)
                body += self._stand_ins(*stretch, finds_calls)
            body += self._body_of(part) if part in parts else ()
        graph = Graph(
            self.source, alone(function.with_body(tuple(body))), self._module.last_stage_stays
        )
        block = self._module.top_level(graph, function.start, function.start)
        frame = block.definition(graph.definitions[0]).frame
        frame.excerpts = self
        return frame

    def _stand_ins(self, start: int, end: int, finds_calls: bool) -> Iterator[tree.AndOr]:
        function = self._function
        searched = min(end, start + _FARTHEST_CALL) if finds_calls else start
        call = self._module.next_call(start, searched)
        if (part := function.part_at(call)) is not None and call < end:
            at = function.part_start(part) - function.start
            yield from alone(tree.Simple(at, at, (), (tree.Word("$_", at),), ()))
        at = end - 1 - function.start
        yield from alone(tree.Simple(at, at, (), (), ()))
