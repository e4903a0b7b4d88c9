"""One file of a script: its blocks, its functions, and what its variables hold between blocks."""

import re
import threading
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from heapq import merge
from typing import TYPE_CHECKING

from cachetools import LRUCache

from bash2com.flow import assigning, splitting, words
from bash2com.flow.assigning import KEPT
from bash2com.flow.calls import Definition
from bash2com.flow.excerpts import Excerpts
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Graph, Step
from bash2com.flow.mentions import Mentions
from bash2com.flow.outcome import Outcome
from bash2com.flow.words import INPUT, Items, Values
from bash2com.flow.writes import ANYTHING, ARGUMENTS, NOCLOBBER, SEPARATORS
from bash2com.semantics import terms
from bash2com.semantics.facts import Spot
from bash2com.semantics.terms import Unknown
from bash2com.shell.script import Script
from bash2com.shell.walk import Source, readable

if TYPE_CHECKING:
    from bash2com.flow.project import Flow

_SET_BY = {
    ARGUMENTS: ("set", "shift"),
    NOCLOBBER: ("set",),
    "PWD": ("cd", "pushd", "popd", "PWD"),
    "REPLY": ("read", "select", "REPLY"),
    "OPTARG": ("getopts", "OPTARG"),
}
_SET_BY_BASH = frozenset(
    [
        "_",
        "BASH_REMATCH",
        "BASHOPTS",
        "BASHPID",
        "FUNCNAME",
        "HISTFILESIZE",
        "HISTSIZE",
        "LINENO",
        "MAPFILE",
        "OLDPWD",
        "OPTIND",
        "PIPESTATUS",
        "RANDOM",
        "SECONDS",
        "SHELLOPTS",
    ]
)
_EMULATES = re.compile(r"(?i)sh_?word_?split|\bemulate( -\w+)* (k|ba)?sh\b")
_MOST_BLOCKS = 64
_FARTHEST_CALL = 20_000
_WORD = re.compile(r"""[\w:.-]+|^[ \t]*["']?\$""", re.MULTILINE)
# Graphs by their text, so that an edit costs only its own block. The size counts characters.
_graphs: LRUCache[tuple[str, bool], Graph] = LRUCache(400_000, lambda g: len(g.source.text) + 200)
_graphs_lock = threading.Lock()


class Module:
    def __init__(self, flow: "Flow", script: Script, path: str, includer: Spot | None) -> None:
        self.flow, self.script, self.path = flow, script, path
        self.includer = includer  # None for the script itself, or if several places source it.
        self.mentions = Mentions(script.text)
        self.forget()

    def forget(self) -> None:
        self._frames: dict[int, Frame] = {}
        self._steps: dict[int, tuple[Frame, Step | None]] = {}
        self._excerpts: dict[int, Excerpts] = {}
        self._total: Outcome | None = None
        self._working: set[str | None] = set()
        self._first_call: int | None = None

    @cached_property
    def is_zsh(self) -> bool:
        """Whether its words expand in zsh's own way."""
        return self.script.dialect == "zsh" and not _EMULATES.search(self.script.text)

    @property
    def first_call(self) -> int:
        """An offset before which no function runs."""
        if self._first_call is None:
            starts = (
                frame.spot(step).offset
                for start in self._block_starts()
                if not self.script.long_function_at(start)
                for frame in [self.block(start)]
                for step in frame.graph.steps
                if frame.may_call(step) or ANYTHING in step.sets or step.name == "trap"
            )
            self._first_call = next(starts, len(self.script.text))
        return self._first_call

    @property
    def last_stage_stays(self) -> bool:
        return self.script.dialect != "bash" or self.flow.mentions("lastpipe")

    def graph_of(self, code: str) -> Graph | None:
        """The graph of code that a command is given; None if it is not valid."""
        if graph := self._remembered(code):
            return graph
        body = readable(code)
        return (
            None
            if body is None
            else self._remember(Graph(Source(code), body, self.last_stage_stays))
        )

    def _remembered(self, code: str) -> Graph | None:
        with _graphs_lock:
            return _graphs.get((code, self.last_stage_stays))

    def _remember(self, graph: Graph) -> Graph:
        if _graphs.getsizeof(graph) <= _graphs.maxsize:
            with _graphs_lock:
                _graphs[graph.source.text, self.last_stage_stays] = graph
        return graph

    def block(self, offset: int) -> Frame:
        start = self.script.block_start(offset)
        if start not in self._frames:
            is_whole = not self.script.is_broken(start)
            code = self.script.text[start : self.script.block_end(offset)]
            graph, base = self._remembered(code) if is_whole else None, start
            if graph is None:
                outline, base = self.script.outline_at(offset, remember=False)
                graph = Graph(Source(outline.source), outline.body, self.last_stage_stays)
                graph = self._remember(graph) if is_whole else graph
            self._frames[start] = self.top_level(graph, start, base)
        return self._frames[start]

    def top_level(self, graph: Graph, start: int, base: int) -> Frame:
        """A new frame for the block at `start`, whose source starts at `base`."""
        return Frame(self, graph, lambda key: self.before(key, start), Spot(self.path, base, ""))

    def blocks(self) -> Iterator[Frame]:
        return map(self.block, self._block_starts())

    def _block_starts(self) -> Iterator[int]:
        position = 0
        while position < self.script.run_end:
            yield position
            position = self.script.block_end(position)

    def _excerpts_at(self, offset: int) -> Excerpts | None:
        function = self.script.long_function_at(offset)
        if function is None or function.part_at(offset) is None:
            return None
        if function.start not in self._excerpts:
            self._excerpts[function.start] = Excerpts(self, function)
        return self._excerpts[function.start]

    def source_at(self, offset: int) -> Source:
        return (self._excerpts_at(offset) or self.block(offset).graph).source

    def frame_at(self, offset: int) -> Frame:
        """The innermost function's body that holds an offset, or else its block."""
        excerpts = self._excerpts_at(offset)
        frame = excerpts.around(offset) if excerpts else self.block(offset)
        while (definition := frame.definition_around(offset)) and offset >= definition.body_start:
            frame = definition.frame
        return frame

    def step_at(self, offset: int) -> tuple[Frame, Step | None]:
        if offset not in self._steps:
            frame = self.frame_at(offset)
            self._steps[offset] = frame, frame.graph.holding(offset - frame.origin.offset)
        return self._steps[offset]

    def definition_at(self, offset: int) -> Definition | None:
        return self.frame_at(offset).definition_around(offset)

    def definitions(self, name: str) -> list[Definition]:
        found = (self.definition_at(start) for start in self.script.function_starts(name))
        return [definition for definition in found if definition and definition.name == name]

    def total(self) -> Outcome | None:
        """What its top level does. None while that is being worked out."""
        if self._total is None and None not in self._working:
            self._working.add(None)
            whole = Outcome()
            for frame in self.blocks():
                whole.follow(frame.total(frame.graph.steps), certain=True)
            self._total = whole
        return self._total

    def special(self, key: str) -> Values | None:
        """The values of a variable that does not simply keep what it was last given."""
        if key in ("0", "BASH_SOURCE"):
            known = "script", self.flow.root.path if key == "0" else self.path
            return (((Unknown("$" + key, marks=frozenset({terms.NOT_EMPTY}), known=known),),),)
        if key in (SEPARATORS, splitting.INHERITED) and not self.flow.may_set_separators:
            return splitting.USUAL
        if key == splitting.INHERITED:
            return self.flow.globals.constant(SEPARATORS)
        if key in _SET_BY_BASH or key in self.mentions.unpredictable:
            return (words.unknown(key),)
        return None

    def before(self, key: str, offset: int) -> Values:
        """What a variable may hold when the block at an offset starts."""
        found = [KEPT] if key == INPUT else self._reaching(key, offset)
        if KEPT in found:
            found = [*(items for items in found if items is not KEPT), *self._at_the_start(key)]
        return words.merged(key, found)

    def leaves(self, key: str) -> list[Items]:
        """What sourcing it does to a variable."""
        if key in (ARGUMENTS, SEPARATORS) and not self.flow.is_beside(self.path):
            return [KEPT]
        if key in self._working:
            return [KEPT]
        self._working.add(key)
        found = self._reaching(key, self.script.run_end)
        self._working.discard(key)
        if key == ARGUMENTS and found != [KEPT]:
            return [words.unknown(key)]
        # A file outside the project differs from one machine to the next.
        unsure = not self.flow.is_beside(self.path) or self.mentions.commands("return")
        if found == [KEPT] or not unsure:
            return found
        return [words.unknown(key), KEPT, *(found if self.flow.is_beside(self.path) else ())]

    def _at_the_start(self, key: str) -> Values:
        if key == SEPARATORS and self is self.flow.root:
            return splitting.USUAL
        if self.includer and key != ARGUMENTS:
            frame, step = self.flow.modules[self.includer.path].step_at(self.includer.offset)
            if step and not frame.is_body and not step.scope.rounds:
                return assigning.for_command(frame, step, key)
        return (words.unknown(key),)

    def _reaching(self, key: str, offset: int) -> list[Items]:
        found: dict[Items, None] = {}
        since = 0
        for count, start in enumerate(self._blocks_naming(key, offset)):
            if count == _MOST_BLOCKS:
                return [*found, words.unknown(key)]
            frame = self.block(start)
            given = frame.reaching(frame.graph.end, key)
            found.update((items, None) for items in given if items is not KEPT)
            if given and KEPT not in given:
                since = self.script.block_end(start)
                break
        else:
            found[KEPT] = None
        others = self.flow.set_by_functions(key)
        return [*found, *(others if others and self._calls_between(since, offset) else ())]

    def places_that_may_set(self, key: str) -> list[list[int]]:
        """Some lists of offsets, each in order."""
        return [self.mentions.unread_code, *map(self.mentions.of, _SET_BY.get(key, (key,)))]

    def _blocks_naming(self, key: str, offset: int) -> Iterator[int]:
        """The blocks before an offset that may set a variable, latest first."""
        latest_first = (
            map(places.__getitem__, reversed(range(bisect_left(places, offset))))
            for places in self.places_that_may_set(key)
        )
        for at in merge(*latest_first, reverse=True):
            if at < offset:
                offset = self.script.block_start(at)
                if not self.script.only_defines(at):
                    yield offset

    def _calls_between(self, start: int, end: int) -> bool:
        return end - start > _FARTHEST_CALL or self.next_call(start, end) < end

    def next_call(self, start: int, end: int) -> int:
        """Where the text of a span first seems to call a function; its end if it never does."""
        found, is_function = _WORD.finditer(self.script.text, start, end), self.flow.is_function
        return next((w.start() for w in found if w[0][-1] == "$" or is_function(w[0])), end)
