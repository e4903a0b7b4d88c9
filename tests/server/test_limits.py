"""Very large statements: the work is counted, and never timed."""

import tracemalloc
from functools import partial
from itertools import count

import pytest

from bash2com.cli.terminal import harmless
from bash2com.flow.project import Flow
from bash2com.ide.files import opened
from bash2com.ide.flows import flow_of, forget_unfinished
from bash2com.ide.overview import Overviewer
from bash2com.phrasing.reader import read_statement
from bash2com.shell.limits import MAX_HEREDOC_EXPANSIONS, MAX_WORDED_COMMANDS, TOO_MANY
from bash2com.shell.pausing import Stopped, stopping_when
from bash2com.shell.script import Script
from bash2com.text.wording import sentence
from work import calls_in

SHAPES = {
    "heredoc": lambda size: "cat <<E\n" + "$(date)\n" * size + "$(rm -r /srv)\nE\n",
    "pipeline": lambda size: "cat | " * size + "rm -r /srv",
    "chain": lambda size: "true && " * size + "rm -r /srv",
    "substitutions": lambda size: "ls " + "$(id) " * size + "$(rm -r /srv)",
}


def read(text):
    script = Script(text)
    return read_statement(Flow(script), next(script.statements()))


@pytest.mark.parametrize("shape", SHAPES)
def test_work_grows_no_faster_than_the_statement(shape):
    read(SHAPES[shape](1))
    # Words are remembered by their places, so each text has places of its own.
    texts = (" " * (100 * size) + SHAPES[shape](size) for size in (600, 900, 1800))
    small, medium, large = (calls_in(partial(read, text)) for text in texts)
    assert large - medium <= 3.2 * (medium - small)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_command_that_is_not_worded_keeps_its_risk(shape):
    (risk,) = read(SHAPES[shape](MAX_WORDED_COMMANDS + 10)).risks
    assert "`/srv`" in sentence(risk).plain()


def test_a_command_that_is_not_worded_says_so():
    parts = read(SHAPES["pipeline"](MAX_WORDED_COMMANDS)).parts
    assert parts[-1].text == "rm -r /srv"
    assert parts[-1].meaning.plain() == "not explained, as it comes after 500 other commands"
    assert sum("not explained" in part.told().plain() for part in parts) == 1


@pytest.mark.parametrize(
    ("delimiter", "lines", "problem"),
    [
        ("E", MAX_HEREDOC_EXPANSIONS, None),
        ("E", MAX_HEREDOC_EXPANSIONS + 1, TOO_MANY),
        ("'E'", MAX_HEREDOC_EXPANSIONS + 1, None),
    ],
)
def test_the_limit_on_a_heredoc(delimiter, lines, problem):
    statement = Script(f"cat <<{delimiter}\n" + "$x\n" * lines + "E\n").statement_at(0)
    assert (statement.problem, statement.declined) == (problem, bool(problem))


def test_an_overview_admits_to_a_heredoc_past_the_limit():
    text = SHAPES["heredoc"](MAX_HEREDOC_EXPANSIONS)
    assert Overviewer(opened("a.sh", text)).in_full().unseen


def test_a_long_line_is_made_harmless_in_a_few_times_its_size():
    line = "a" * 1_000_000 + "\x1b"
    tracemalloc.start()
    try:
        assert harmless(line).endswith("a\\x1b")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 16 * len(line)


@pytest.mark.parametrize("pauses", range(0, 40, 3))
def test_stopped_work_leaves_no_trace_on_the_next_answer(pauses):
    text = f"f() {{ rm -r $1; }}\ng() {{ a=/srv/{pauses}; f $a; }}\n" + "echo $(g) | " * 9 + "cat"
    script = Script(text)
    statement = script.statement_at(len(text) - 1)
    asked = count()
    with pytest.raises(Stopped), stopping_when(lambda: next(asked) == pauses):
        read_statement(flow_of(script), statement)
    forget_unfinished()
    assert read_statement(flow_of(script), statement) == read_statement(Flow(script), statement)
