import random
import runpy
import shutil
from pathlib import Path

import pytest

from bash2com.shell.parser import parse
from bash2com.shell.script import Script
from bash2com.shell.tree import Word
from bash2com.shell.words import assignment, heredoc_segments, segments
from shell_fuzz import any_input, random_edit, valid_script

TOOLS = Path(__file__).parents[3] / "tools"


def everything(script):
    lines = range(script.line_of(len(script.text)) + 2)
    return (
        script.text,
        list(script.statements()),
        [script.line_start(line) for line in lines],
        [script.function_starts(name) for name in "fgh"],
        script.certain_end,
    )


def test_an_edited_script_equals_a_fresh_one():
    rng = random.Random(1)
    for _ in range(80):
        script = Script(valid_script(rng, 8))
        for _ in range(3):
            start, end, new_text = random_edit(rng, script.text)
            text = script.text[:start] + new_text + script.text[end:]
            edited = script.edited(start, end, new_text)
            assert everything(edited) == everything(Script(text))
            undone = edited.edited(start, start + len(new_text), script.text[start:end])
            assert everything(undone) == everything(script)
            script = rng.choice([edited, undone])


def test_valid_bash_is_never_repaired_and_reads_alike_with_crlf():
    rng = random.Random(2)
    for _ in range(150):
        text = valid_script(rng)
        saved = Script("\ufeff" + text.replace("\n", "\r\n"))
        assert [(each.line, each.code, None) for each in Script(text).statements()] == [
            (each.line, each.code.replace("\r", ""), each.problem) for each in saved.statements()
        ]


def test_any_input_gives_ordered_statements():
    rng = random.Random(3)
    for _ in range(600):
        text = any_input(rng)
        script, position = Script(text), 0
        statements = list(script.statements())
        assert (parse(text) is None) == any(each.problem for each in statements)
        for statement in statements:
            assert position <= statement.start < statement.end
            assert text[statement.start : statement.end] == statement.code
            assert script.statement_at(statement.start) == statement
            position = statement.end
        word = Word(text, 0)
        for segment in segments(word) + heredoc_segments(word):
            assert text[segment.source.start : segment.source.end] == segment.source.text
        if found := assignment(word):
            assert text.endswith(found.value.text)


@pytest.mark.skipif(not shutil.which("shfmt"), reason="shfmt is not installed")
def test_boundaries_agree_with_shfmt():
    differences = runpy.run_path(str(TOOLS / "compare_shfmt.py"))["differences"]
    script = b"f() {\n a | while b; do\n c <<E &\nE\ndone\n}\ncase a in (b) ! c >d;; esac\n"
    assert differences(script) == (6, [], [])
