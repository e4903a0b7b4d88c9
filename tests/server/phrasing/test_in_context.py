"""Statements that earlier lines change, or that do not do what they seem to, with near misses.

In a case, ` ⏎ ` ends a line, and the sentence is that of the last.
"""

import re
from pathlib import Path

import pytest

from bash2com.ide.flows import flow_of
from bash2com.phrasing.reader import read_statement
from bash2com.shell.script import Script
from bash2com.text.wording import sentence

TEXT = Path(__file__).with_name("sentences_in_context.txt").read_text(encoding="utf-8")
CASES = re.findall(r"^\$ (.*)\n(.*)", TEXT, re.M)


def last_line(code):
    source = code.replace(" ⏎ ", "\n")
    script = Script(source + "\n")
    statement = script.statement_at(source.rfind("\n") + 1)
    return read_statement(flow_of(script), statement, whole_line=True)


@pytest.mark.parametrize(("code", "expected"), CASES, ids=[code for code, _ in CASES])
def test_sentence(code, expected):
    wording = last_line(code).wording
    assert sentence(wording).plain() == expected


def test_the_parts_follow_the_value():
    parts = {part.text: part for part in last_line("i= ⏎ sed $i 1d f").parts}
    assert parts["$i"].meaning.plain() == "gives no argument at all when it is empty"
    assert "first line" in parts["1d"].meaning.plain()


def test_a_regex_in_a_variable_is_taken_apart():
    parts = last_line("re='^a[0-9]+' ⏎ grep -E \"$re\" f").parts
    assert any(piece.text == "^" for part in parts for piece in part.pieces)


@pytest.mark.parametrize(("use", "has_pieces"), [("[[ $x =~ $re ]]", True), ("echo $re", False)])
def test_an_assignment_has_pieces_if_it_is_used_as_a_regex(use, has_pieces):
    script = Script(f"re='^a[0-9]+'\n{use}\n")
    parts = read_statement(flow_of(script), script.statement_at(0)).parts
    assert any(part.pieces for part in parts) == has_pieces
