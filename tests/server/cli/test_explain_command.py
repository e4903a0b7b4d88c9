import json
import os
import re
import subprocess
from pathlib import Path

import pytest

TAR = "tar -xzf site.tgz"
HOSTILE = "cat '\x1b]0;title\x07\x9b2J\r\u202e[red]x'"


def records(result):
    return [json.loads(line) for line in result.out.splitlines()]


def part_records(parts):
    return [
        {
            "text": p.text,
            "meaning": p.meaning and p.meaning.plain(),
            "pieces": part_records(p.pieces),
        }
        for p in parts
    ]


def test_json_has_the_facts_of_a_function(run):
    (record,) = records(run("explain", "--json", 'f() { local dir=$1; ls "$dir"; }'))
    assert {"label": "Arguments", "text": "`$1` as `dir`"} in record["facts"]


def test_without_a_network_the_rules_choose(run):
    (record,) = records(run("explain", "--json", "--model", "none", 'mkdir -p "$backup_dir"'))
    assert (record["summary"], record["source"]) == ("Create the backup directory", "composed")
    assert record["detail"] == "Create directory `$backup_dir`, including any missing parents"


def test_json(run, explainer):
    code = "rm -rf --frob /"
    expected = explainer.explain_code(code)
    result = run("explain", "--json", code)
    assert (result.status, result.err) == (0, "")
    assert records(result) == [
        {
            "code": code,
            "line": 1,
            "summary": expected.summary.plain(),
            "detail": None,
            "source": expected.source,
            "parts": part_records(expected.parts),
            "risks": [risk.plain() for risk in expected.risks],
            "example": None,
        }
    ]
    assert {"text": "--frob", "meaning": None, "pieces": []} in records(result)[0]["parts"]


@pytest.mark.parametrize(
    ("codes", "status"),
    [([TAR, "echo 'half", "ls |", "-x"], 0), (["ls", "", TAR], 1), (["cat \udcff"], 0)],
)
def test_one_answer_for_each_argument(run, codes, status):
    result = run("explain", "--json", "--", *codes)
    assert [record["code"] for record in records(result)] == [
        c.replace("\udcff", "\ufffd") for c in codes
    ]
    assert (result.status, result.err.count("\n")) == (status, status)


@pytest.mark.parametrize("stdin", [f"{TAR}\n", f"\ufeff{TAR}\r\n", TAR])
def test_standard_input_stands_for_the_argument(run, stdin):
    assert run("explain", "--json", stdin=stdin.encode()) == run("explain", "--json", TAR)


def test_a_file_gets_one_answer_for_each_statement(run):
    script = f"#!/bin/sh\n\n{TAR}\nls; pwd\n".encode()
    Path("a.sh").write_bytes(script)
    result = run("explain", "--json", "--file", "a.sh")
    assert [(r["line"], r["code"]) for r in records(result)] == [(3, TAR), (4, "ls"), (4, "pwd")]
    assert run("explain", "--json", "--file", "-", stdin=script) == result


def test_plain_text_in_a_pipe(run, explainer):
    remove, unknown = explainer.explain_code("rm -rf /"), explainer.explain_code("frobnicate")
    meanings = [part.meaning.plain() for part in remove.parts]
    assert run("explain", "rm -rf /", "frobnicate").out.splitlines() == [
        "rm -rf /",
        f"  {remove.summary.plain()}",
        *([f"  {remove.detail.plain()}"] if remove.detail else []),
        *(f"  Risk: {risk.plain()}" for risk in remove.risks),
        *(f"    {a}  {b}" for a, b in zip(["rm", "-r", "-f", "/ "], meanings, strict=True)),
        "",
        "frobnicate",
        f"  {unknown.summary.plain()}",
    ]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_pipe_carries_no_escapes(run, options):
    assert run("explain", *options, HOSTILE).out.replace("\n", "").isprintable()


def test_a_pipe_gets_utf8_in_any_locale(program):
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    shown = subprocess.check_output([program, "explain"], input="frob é".encode(), env=env)
    assert shown.startswith("frob é\n".encode())


def test_a_terminal_gets_colour_but_not_the_scripts_escapes(in_terminal):
    shown = in_terminal("explain", TAR, HOSTILE)
    assert shown.startswith("\x1b[1;34mtar\x1b[0m ")
    text = re.sub(r"\x1b\[[\d;]*m|\r\n", "", shown)
    assert text.isprintable()
    assert r"\x1b]0;title\x07\x9b2J\r\u202e[red]x" in text
