"""Reads one statement, and holds what the readers of its constructs share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from bash2com.flow.calls import Definition
from bash2com.flow.functions.steps import sole_command
from bash2com.flow.project import Flow
from bash2com.flow.view import Found, View
from bash2com.phrasing import commands, compounds, expansions, lists, risks
from bash2com.phrasing.clause import Clause, Reading, say
from bash2com.phrasing.context import Context, Input, Piece, Span
from bash2com.phrasing.explanation import Example, Fact, Role
from bash2com.phrasing.parts import Parts
from bash2com.semantics.values import Value, joined, shortened, value_of
from bash2com.shell.limits import MAX_WORDED_COMMANDS
from bash2com.shell.parser import parse
from bash2com.shell.pausing import pause
from bash2com.shell.script import Script, Statement
from bash2com.shell.tree import Body, Command, Function, Segment, Simple, Word
from bash2com.shell.walk import Source, readable
from bash2com.shell.words import segments
from bash2com.text.wording import Quote, Wording, prose

# Wrappers and quoted scripts nest without any syntax that the parser could limit.
_MAX_DEPTH = 8
# Characters, code not counted. A longer sentence is no summary.
_MAX_PROSE = 800
_NOT_WORDED = f"not explained, as it comes after {MAX_WORDED_COMMANDS} other commands"


class Reader(Context):
    def __init__(
        self,
        source: Source,
        view: View | None,
        brief: bool = False,
        depth: int = 0,
    ) -> None:
        """Without a view, nothing is known of what surrounds the code."""
        self.source, self._source = source.text, source
        self.parts = Parts(source.text)
        self.view = view
        self.brief = brief
        self.defined: list[Definition] = []
        self.called: list[tuple[Sequence[Definition], Sequence[Value]]] = []
        self.for_comment = False  # The words will stand right above the statement.
        self._depth = depth
        self._commands = 0
        self._values: dict[Word, Value] = {}
        self._substitutions: dict[Segment, Clause | None] = {}
        self._clauses: dict[int, tuple[object, Clause]] = {}
        self._inner: dict[tuple[bool, Value, int], Clause] = {}

    def note(self, at: Span, role: Role, meaning: Wording | None, text: str | None = None) -> None:
        if not self.brief:
            self.parts.note(at, role, meaning, text)

    def take_apart(
        self,
        at: Value,
        pieces: Sequence[Piece],
        sample: Wording | None = None,
        name: str | None = None,
    ) -> None:
        if not self.brief:
            self.parts.take_apart(at, pieces, sample, name)

    def example(self, input: str, output: str) -> None:
        if not self.brief and not self._depth:
            self.parts.examples.append(Example(input, output))

    def value(self, word: Word) -> Value:
        if word not in self._values:
            pieces = segments(word)
            self._values[word] = value_of(word, pieces)
            expansions.note_all(self, pieces)
        return self._values[word]

    def command(self, node: Command, stdin: Input) -> Clause:
        pause()
        self._commands += 1
        if self._commands > MAX_WORDED_COMMANDS:
            self.note(node, "command", _NOT_WORDED)
            return _unread([Value.of(self.source[node.start : node.end], node.start, node.end)])
        if isinstance(node, Simple):
            return self.remembered(node, commands.simple(self, node, stdin))
        return self.remembered(node, compounds.compound(self, node, stdin))

    def remembered(self, node: object, clause: Clause) -> Clause:
        if not self.headers_only or isinstance(node, Simple):
            self._clauses[id(node)] = node, clause  # The node is held, so its id stays its own.
        return clause

    def recalled(self, node: object) -> Clause | None:
        return self._clauses.get(id(node), (None, None))[1]

    def inside(self, segment: Segment) -> Body | None:
        return self._source.inside(segment)

    def walked(self, body: Body) -> Iterator[Command]:
        return self._source.walk(body)

    def substitution(self, segment: Segment) -> Clause | None:
        if segment not in self._substitutions and self._commands < MAX_WORDED_COMMANDS:
            body = self._source.inside(segment)
            # Its compound commands have no statements of their own, so they are read whole.
            outside = self.headers_only, self.capturing
            self.headers_only, self.capturing = False, True
            clause = self._deeper(lambda: lists.body(self, body, Input())) if body else None
            self.headers_only, self.capturing = outside
            self._substitutions[segment] = clause
        return self._substitutions.get(segment)

    def wrapped(self, words: Sequence[Value], stdin: Input) -> Clause:
        key = (False, words[0], len(words))
        if key not in self._inner:
            clause = self._deeper(lambda: commands.program(self, words, stdin))
            self._inner[key] = clause or _unread(words)
        return self._inner[key]

    def script(self, words: Sequence[Value], stdin: Input, same_shell: bool) -> Clause:
        key = (True, words[0], len(words))
        if key not in self._inner:
            clause = self._deeper(lambda: self._script(words, stdin, same_shell))
            self._inner[key] = clause or _unread(words)
        return self._inner[key]

    def _script(self, words: Sequence[Value], stdin: Input, same_shell: bool) -> Clause | None:
        if any(word.prose is not None for word in words):
            return None
        if len(words) == 1 and not words[0].literal and len(words[0].segments) == 1:
            return _computed_script(words[0])
        code = " ".join(word.text for word in words)
        body = readable(code)
        if not body:
            return None
        view = self.view.of_argument() if self.view and same_shell else None
        inner = Reader(Source(code), view, self.brief, self._depth)
        inner.embedded, inner.capturing = True, self.capturing
        clause = lists.body(inner, body, Input(stdin.open))
        self.parts.adopt(inner.parts, words)
        return replace(clause, obvious=False)

    def call(
        self, definitions: Sequence[Definition], node: Simple, words: Sequence[Value], stdin: Input
    ) -> Clause:
        from bash2com.phrasing.functions import calls  # It builds on this class.

        self.called.append((definitions, words))
        return calls.call(self, definitions, node, words, stdin)

    def definition(self, node: Function) -> Clause | None:
        definition = self.view.defined_by(node) if self.view else None
        if definition is None:
            return None
        from bash2com.phrasing.functions import definitions

        self.defined.append(definition)
        return definitions.defined(definition, as_comment=self.for_comment and node is self.alone)

    def _facts(self) -> tuple[Fact, ...]:
        if self.brief or len(self.defined) != 1:
            return ()
        from bash2com.phrasing.functions import definitions

        return definitions.facts(self.defined[0])

    def scratch(self) -> "Reader":
        other = Reader(self._source, self.view, True, self._depth)
        other.embedded, other.capturing = self.embedded, self.capturing
        return other

    def is_function(self, name: str) -> bool:
        return self.view is not None and self.view.flow.is_function(name)

    def _deeper(self, read: Callable[[], Clause | None]) -> Clause | None:
        if self._depth >= _MAX_DEPTH:
            return None
        self._depth += 1
        try:
            return read()
        finally:
            self._depth -= 1

    def reading(self, clause: Clause, start: int, end: int, found: Found) -> Reading:
        """The clause, with the parts that lie between two offsets."""
        wording = clause.action()
        if self.called and not self.defined:
            from bash2com.phrasing.functions import calls

            wording = calls.glossed(wording, self.called)
        if len(prose(wording)) > _MAX_PROSE:
            wording = (
                "run ",
                Quote(shortened(self.source[start:end])),
                ", which is too long to sum up",
            )
            clause = replace(clause, known=False, obvious=True)
        return Reading(
            wording,
            self.parts.between(start, end),
            risks.worded(*found),
            clause.known,
            informative=not clause.obvious,
            example=self.parts.example(start, end) if self.parts.examples else None,
            facts=self._facts(),
        )


def _unread(words: Sequence[Value]) -> Clause:
    *written, last = words
    if written and last.prose is not None:
        return Clause(say("run {0} with {1}", joined(written), last), known=False, obvious=True)
    return Clause(say("run {0}", joined(words)), known=False, obvious=True)


def _computed_script(code: Value) -> Clause:
    (segment,) = code.segments
    if segment.kind != "command" or segment.gives_reply:
        return Clause(say("run the shell code in {0}", code))
    inner = Value.of(segment.inner.strip(), code.start, code.end)
    return Clause(say("run the output of {0} as shell code", inner))


def read_statement(
    flow: Flow, statement: Statement, whole_line: bool = False, brief: bool = False
) -> Reading:
    """With `whole_line`, the reading of `a` in `a; b` covers `b` too, as a comment must."""
    return read_with_clause(flow, statement, whole_line, brief)[0]


def read_with_clause(
    flow: Flow, statement: Statement, whole_line: bool, brief: bool
) -> tuple[Reading, Clause, Reader]:
    node = statement.node
    assert node is not None
    view = View(flow.root, statement.offset)
    reader = Reader(view.source_at(statement.start), view, brief)
    start, end = statement.start - statement.offset, statement.end - statement.offset
    reader.for_comment = whole_line
    reader.alone = None if whole_line and statement.followers else sole_command((node,))
    clauses = [compounds.statement(reader, node, statement.header)]
    if whole_line:
        clauses += [lists.and_or(reader, follower, Input()) for follower in statement.followers]
    nodes = (node, *statement.followers) if whole_line else (node,)
    clause = lists.sequence(reader, clauses, () if statement.header else nodes)
    found = Found() if brief else view.risks(statement, whole_line)
    return reader.reading(clause, start, end, found), clause, reader


def read_code(code: str, flow: Flow | None = None) -> Reading | None:
    """Read a piece of code whole, bodies included. None unless it is complete, valid Bash."""
    found = read_whole(code, flow)
    return found[0] if found else None


def read_whole(code: str, flow: Flow | None = None) -> tuple[Reading, Clause, Reader, Body] | None:
    body = parse(code)
    if not body:
        return None
    view = View((flow or Flow(Script(code))).root, 0)
    reader = Reader(Source(code), view)
    clause = lists.body(reader, body, Input())
    return reader.reading(clause, 0, len(code), view.all_risks()), clause, reader, body
