import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from bash2com.ide.comments import Site, comment_site, comment_text
from bash2com.shell.script import Script
from shell_fuzz import any_input, valid_script

tool = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "tools/check_comments.py")))


def commented(text):
    script = Script(text)
    for statement in reversed(list(script.statements())):
        if site := comment_site(script, statement):
            text = text[: site.offset] + comment_text(site, "NEW", 80) + text[site.offset :]
    return text


# Each is the result; without its `# NEW` lines, it is the input.
PLACES = [
    "# NEW\na; b",
    "#!/bin/sh\n# NEW\na\n",
    "\ufeff# NEW\r\na\r\n# NEW\r\nb",
    "# NEW\nif a; then\n\t# NEW\n\tb\n# NEW\nelif c; then d\nelse\n  # NEW\n  e\nfi\n",
    "# NEW\ncase a in\n  # NEW\n  b) c;;\nesac\n",
    "# NEW\na \\\n  b |\n  c\n",
    "# NEW\na; \\\nb\n",
    "# NEW\ncat <<E; x=$(\n  a\n) y='\nb'\nc\nE\n# NEW\nd\n",
    "# NEW\ncat <<E\n# Data.\nE\n# NEW\na\n",
    "# NEW\na '\n# Quoted.'\n# NEW\nb\n",
    "# NEW\n{\n  # NEW\n  a\n} |\n{\n  # NEW\n  b\n}\n",
    # A comment that is there already.
    "# Old.\na\nb # Old.\nc | # Old.\n  d\n",
    "# Apart.\n\n# NEW\na\n",
    "a # Old. \\\n# NEW\nb\n",
    # Directives.
    "# NEW\na\n# NEW\n# shellcheck disable=SC1\n#shellcheck source=x\nb\n",
    "# NEW\na\n# NEW\n# shellcheck disable=SC1\n\nb\n",
    "# NEW\na\n# Old.\n# shellcheck disable=SC1\n\nb\n",
    "# NEW\na\n# shellcheck disable=SC1\n# Old.\nb\n",
    "#!/bin/sh\n# shellcheck disable=SC1\n\n# NEW\na\n",
    "#!/bin/sh\n# NEW\n# shellcheck disable=SC1\na\n",
    "#!/bin/sh\n# vim: set ts=2:\n# -*- mode: sh -*-\n#SBATCH -n 1\n# NEW\na\n",
    "# shellcheck shell=sh\n# vim:ft=sh\na\n",
    "# Takes a name, ex: bob\na\n",
    # Broken syntax.
    "# NEW\na\necho 'b\nc\n",
    "# NEW\na\ncat <<E\nb\n",
    "if a; then\n  # NEW\n  b\ndone\n# NEW\nc\n",
    # Data in the file.
    "a\0b\n",
    'unpack "$0"\nexit 0\nSGVsbG8=\n',
    "# NEW\nexit 0\na\n",
    'exec perl -x "$0"\nprint 1;\n',
    "# NEW\nexec >$0.log\n# NEW\na || exit\n# NEW\nb\n",
    'tail -n +3 "$0" | base64 -d\nexit\nSGVsbG8=\n',
]


@pytest.mark.parametrize("expected", PLACES)
def test_where_comments_go(expected):
    text = "".join(
        "\ufeff" * line.startswith("\ufeff") if "# NEW" in line else line
        for line in expected.splitlines(keepends=True)
    )
    assert commented(text) == expected
    assert commented(expected) == expected


TEXTS = [
    ("Lists the files in the current folder.", ["Lists the files in", "the current folder."]),
    ("Runs the command `ls -l a b`.", ["Runs the command", "`ls -l a b`."]),
    ("Runs the command ``a ` b``.", ["Runs the command", "``a ` b``."]),
    ("Runs `one two three four five six`", ["Runs `one two three", "four five six`"]),
    (f"Reads {'a' * 30} twice", ["Reads", "a" * 30, "twice"]),
    ("a\nrm b\r\u2028\x1b", [r"a\nrm b\r\u2028\x1b"]),
    ("Runs the linter shellcheck disable=1", ["Runs the linter", "`shellcheck`", "disable=1"]),
    ("Says vim: set ft=c:", [r"Says vim\x3a set", "ft=c:"]),
    ("ex:ts=2 regex: a", [r"ex\x3ats=2 regex: a"]),
    ("-*- a -*-", [r"-\x2a- a -\x2a-"]),
    ("coding=latin-1", [r"coding\x3dlatin-1"]),
    ("SBATCH -n 1", ["`SBATCH` -n 1"]),
    ("Ends in \\", [r"Ends in \x5c"]),
]


@pytest.mark.parametrize(("sentence", "lines"), TEXTS)
def test_the_lines_of_a_comment(sentence, lines):
    assert comment_text(Site(0, "\t", "\r\n"), sentence, 26) == "".join(
        f"\t# {line}\r\n" for line in lines
    )


def test_commenting_a_valid_script_changes_nothing_else():
    rng = random.Random(1)
    added = 0
    for _ in range(60):
        before = valid_script(rng)
        after, count = tool.commented(before)
        assert tool.pretty_printed(before) is not None
        assert tool.failures(before, after) == []
        added += count
    assert added > 100


def test_commenting_any_input_adds_only_comments_and_only_once():
    rng = random.Random(2)
    for _ in range(400):
        before = any_input(rng)
        after, _ = tool.commented(before)
        assert tool.adds_only_comments(before, after)
        assert tool.commented(after) == (after, 0)
