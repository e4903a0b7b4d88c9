"""The engine's front door: statements in, explanations out."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from bash2com.errors import Bash2ComError
from bash2com.flow.project import Flow
from bash2com.ide.flows import flow_of
from bash2com.neural.network import CancelCheck
from bash2com.neural.writer import Writer
from bash2com.phrasing.clause import Reading
from bash2com.phrasing.explanation import Explanation
from bash2com.phrasing.headlines.reading import read_code_headlined, read_headlined
from bash2com.phrasing.reader import read_statement
from bash2com.shell.script import Script, Statement
from bash2com.text.prose import Text
from bash2com.text.wording import sentence
from bash2com_model.errors import Cancelled

_BATCH = 256


class Explainer(Writer):
    """Explains statements. Several threads may use one at a time."""

    def explain(
        self,
        script: Script,
        statement: Statement,
        cancelled: CancelCheck = None,
        whole_line: bool = False,
    ) -> Explanation:
        reading = _read(flow_of(script), statement, cancelled, whole_line)
        return self.explain_readings([(statement.code, reading)], cancelled)[0]

    def explain_many(
        self,
        script: Script,
        statements: Iterable[Statement],
        cancelled: CancelCheck = None,
        briefly: bool = False,
    ) -> Iterator[Explanation]:
        """Explain statements in order. `briefly` covers each one's line, without parts or risks."""
        for batch in _batches(statements):
            flow = flow_of(script)
            readings = [(s.code, _read(flow, s, cancelled, briefly, brief=briefly)) for s in batch]
            yield from self.explain_readings(readings, cancelled)

    def comments(
        self, script: Script, statements: Iterable[Statement], cancelled: CancelCheck = None
    ) -> Iterator[Text | None]:
        """The complete sentence of each statement's line; None if it only repeats the code."""
        for statement in statements:
            reading = _read(flow_of(script), statement, cancelled, True, read_statement, brief=True)
            yield sentence(reading.wording) if reading.informative else None

    def explain_code(self, code: str) -> Explanation:
        """Explain a piece of code whole: a compound command is summarised with its body."""
        statements = list(Script(code).statements())
        if not statements:
            raise Bash2ComError("There is no command to explain.")
        problem = next((s.problem for s in statements if s.problem), None)
        reading = None if problem else read_code_headlined(code)
        reading = reading or _unread(problem or "This is not complete Bash.")
        return self.explain_readings([(code, reading)])[0]

    def wordings(
        self, script: Script, statement: Statement, cancelled: CancelCheck = None
    ) -> list[Text]:
        return self.alternatives(
            _read(flow_of(script), statement, cancelled, whole_line=True), cancelled
        )


def _batches(statements: Iterable[Statement]) -> Iterator[list[Statement]]:
    pending = iter(statements)
    while batch := list(islice(pending, _BATCH)):
        yield batch


def _read(
    flow: Flow,
    statement: Statement,
    cancelled: CancelCheck,
    whole_line: bool = False,
    read: Callable[[Flow, Statement, bool, bool], Reading] = read_headlined,
    brief: bool = False,
) -> Reading:
    if cancelled and cancelled():
        raise Cancelled
    if statement.problem:
        return _unread(statement.problem)
    return read(flow, statement, whole_line, brief)


def _unread(problem: str) -> Reading:
    return Reading(problem, (), (), known=False, informative=False)
