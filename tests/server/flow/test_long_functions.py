"""A very long function is edited and explained a part at a time, with the same answers."""

import random

import pytest

from bash2com.flow.project import Flow
from bash2com.phrasing.reader import read_statement
from bash2com.shell import blocks
from bash2com.shell.script import Script
from bash2com.text.wording import sentence
from shell_fuzz import random_edit, valid_script
from work import calls_in


def state(script):
    function = script.long_function_at(len(script.text) // 2)
    return (
        [(each, each.followers) for each in script.statements()],
        [script.statement_at(offset) for offset in range(0, len(script.text), 37)],
        [script.function_starts(name) for name in "fgh"],
        function and list(map(function.part_start, function.parts)),
        script.certain_end,
    )


def test_an_edited_function_equals_a_fresh_one(monkeypatch):
    monkeypatch.setattr(blocks, "LEAST_PARTS", 3)
    rng, divided = random.Random(1), 0
    for _ in range(40):
        script = Script(f"ls\nf() {{\n{valid_script(rng, 8)}\n}}\ng() {{\na\nb\nc\n}}\nexit\n")
        for _ in range(4):
            start, end, new_text = random_edit(rng, script.text)
            edited = script.edited(start, end, new_text)
            assert state(edited) == state(Script(edited.text))
            undone = edited.edited(start, start + len(new_text), script.text[start:end])
            assert state(undone) == state(script)
            divided += edited.long_function_at(4) is not None
            script = rng.choice([edited, undone])
    assert divided > 20


@pytest.mark.parametrize(
    "form",
    [
        "f() { a\nBODY}",
        "f() {\nBODY a; }",
        "f() {\nBODY} > log",
        "f() {\nBODY} &",
        "f() (\nBODY)",
        "{\nBODY}",
        "f() {\na\n}; g() {\nBODY}",
    ],
)
def test_only_a_plain_definition_is_divided(form):
    body = "a\n" * blocks.LEAST_PARTS
    assert Script(f"f() {{\n{body}}}").long_function_at(0)
    assert not Script(form.replace("BODY", body)).long_function_at(0)


def told(text):
    script = Script(text.replace("‸", ""))
    reading = read_statement(Flow(script), script.statement_at(text.index("‸")))
    return [sentence(each).plain() for each in (reading.wording, *reading.risks)]


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "local run='rm -rf'\n…‸$run /srv"),
        ("", "run=ls\n…run='rm -rf'\n‸$run /srv\n…run=du"),
        ("", "run=ls\n…if a; then run='rm -rf'; fi\n…‸$run /srv"),
        ("run='rm -rf'", "…‸$run /srv"),
        ("g() { run='rm -rf'; }", "local run=ls\ng\n…‸$run /srv"),
        ("g() { run='rm -rf'; }", "g\nlocal run=ls\n‸$run /srv\ng"),
        ("", "run='rm -rf'\n…local \"$1\"=ls\n…‸$run /srv"),
        ("", 'run=ls\n…eval "$1"\n…‸$run /srv'),
        ("", "set -- -rf /srv\n…shift\n…‸rm $1"),
        ("", "set -f\n…‸rm *.log"),
        ("set -f", "set +f\n…‸rm *.log"),
        ("", "curl -o i https://example.com\n…‸sh i"),
        ("", "…echo a\n‸exit $?"),
        ("", '…g() { rm -r "$1"; }\n…‸g /srv'),
    ],
)
def test_a_statement_reads_as_it_does_in_the_whole_function(before, body, monkeypatch):
    text = f"{before}\nf() {{\n{body}\n…}}\nf\n".replace("…", "true\n" * 5)
    whole = told(text)
    monkeypatch.setattr(blocks, "LEAST_PARTS", 3)
    assert Script(text).long_function_at(text.index("‸"))
    assert told(text) == whole


def test_an_edit_and_its_hover_cost_no_more_in_a_longer_function():
    def work(lines):
        filler = "".join(f'v{n}=$(date); log "$v{n}"\n' for n in range(lines // 2))
        head = f"log() {{ echo $1; }}\nf() {{\nlocal dir=/srv\n{filler}"
        script, at = Script(f"{head}{filler}}}\nf\n"), len(head)

        def edit_and_hover():
            edited = script.edited(at, at, 'rm -r "$dir"\n')
            assert read_statement(Flow(edited), edited.statement_at(at)).risks

        edit_and_hover()
        return calls_in(edit_and_hover)

    assert work(8000) < 1.2 * work(1000)
