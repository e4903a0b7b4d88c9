"""The tables of hazards, on commands that are only ever explained."""

from functools import cache
from pathlib import Path

import pytest

from bash2com.flow.project import Flow
from bash2com.flow.view import View
from bash2com.glossary import hazards
from bash2com.shell.script import Script

FOLDER = Path(__file__).with_name("risks")


def lines(name):
    text = (FOLDER / name).read_text(encoding="utf-8")
    return [line.replace("⏎", "\n") for line in text.splitlines() if not line.startswith("#")]


def risky():
    harm = None
    for line in lines("risky.txt"):
        if line.strip("[]").isalpha() and line.startswith("["):
            harm = line.strip("[]")
        else:
            yield harm, line


@cache
def risks(code):
    return View(Flow(Script(code + "\n")).root, 0).all_risks().risks


@pytest.mark.parametrize(("harm", "code"), list(risky()))
def test_a_dangerous_command_has_its_harm(harm, code):
    assert harm in {risk.harm for risk in risks(code)}


@pytest.mark.parametrize("code", lines("harmless.txt"))
def test_a_look_alike_has_no_risk(code):
    assert [risk.words for risk in risks(code)] == []


def test_every_row_has_an_example():
    reached = {risk.words for _, code in risky() for risk in risks(code)}
    rows = [row for rows in hazards.commands().values() for row in rows]
    rows += [*hazards.variables().values(), *hazards.signs("code")]
    assert {row.risk for row in rows} - reached == set()


@pytest.mark.parametrize(("between", "harms"), [(":", ["access"]), ("exec 3>&-", [])])
def test_a_write_reaches_the_file_that_its_descriptor_holds(between, harms):
    script = Script(f'exec 3>>~/.ssh/authorized_keys\n{between}\necho "$key" >&3\n')
    *_, last = script.statements()
    assert [risk.harm for risk in View(Flow(script).root, 0).risks(last).risks] == harms
