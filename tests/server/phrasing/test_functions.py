import subprocess
import sys
from pathlib import Path

import pytest

from bash2com.flow.functions.printing import only_logs
from bash2com.flow.project import Flow
from bash2com.ide.comments import comment_site, comment_text
from bash2com.phrasing.functions.accounts import authors_comment
from bash2com.phrasing.reader import read_statement
from bash2com.shell.script import Script
from bash2com.text.wording import sentence

SNIPPETS = {
    "{die}": 'die() { echo "error: $*" >&2; exit 1; }\n',
    "{has}": 'has() { command -v "$1" >/dev/null 2>&1; }\n',
    "{debug}": 'debug() { [ -n "$DEBUG" ] && echo "$*" >> "$LOG_FILE"; }\n',
    # Makes a body too long to retell.
    "{padding}": "a=$(uname); b=$(id -un); c=$(hostname); d=$(date); e=$(nproc); g=$(whoami); "
    "h=$(tty)",
}
CASES = Path(__file__).with_name("functions.txt").read_text().strip().split("\n\n")
FETCH = """\
fetch() {
  local url=$1 tries=${2:-3}
  [ -n "$url" ] || { echo "no address given" >&2; return 2; }
  LAST=$url
  curl --retry "$tries" -o "$CACHE/page" "$url"
}
"""


def reading(source, files=None, **options):
    for name, code in SNIPPETS.items():
        source = source.replace(name, code)
    script = Script(source.replace("‸", ""), path="/project/main.sh")
    flow = Flow(script, (files or {}).get)
    return read_statement(flow, script.statement_at(source.index("‸")), **options)


def definition_of(source):
    return Flow(Script(source)).root.definitions("f")[0]


def commented(source):
    script = Script(source)
    statement = script.statement_at(0)
    told = sentence(reading("‸" + source, whole_line=True).wording).plain()
    return comment_text(comment_site(script, statement), told, 80) + source


@pytest.mark.parametrize(("source", "expected"), [case.split("\n=> ") for case in CASES])
def test_summary(source, expected):
    assert sentence(reading(source).wording).plain() == expected


def test_a_definition_lists_its_facts_and_risks():
    found = reading("# Get a page.\n‸" + FETCH.replace("LAST=$url", 'LAST=$url; rm -r "$CACHE"'))
    assert {label: text.plain() for label, text in found.facts} == {
        "Author's comment": '"Get a page."',
        "Arguments": "`$1` as `url`; `$2` as `tries` (default `3`)",
        "Reads": "`CACHE`",
        "Sets": "`LAST`",
        "Prints": "messages to standard error",
        "Status": "2 or that of its last command",
        "Effects": "download `$url`; delete `$CACHE`; write `$CACHE/page`",
    }
    assert "when the function is called" in sentence(found.risks[0]).plain()


def test_a_call_names_the_file_and_labels_the_arguments():
    found = reading(". ./lib.sh\n‸fetch a b c", {"/project/lib.sh": FETCH})
    assert sentence(found.wording).plain().startswith("Call `fetch` from `lib.sh`")
    assert [part.meaning.plain() for part in found.parts] == [
        "a function from `lib.sh`",
        "argument 1, which the function calls `url`",
        "argument 2, which the function calls `tries`",
        "argument 3",
    ]


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        ("# Say it loudly.", "Say it loudly."),
        ("### Helpers ###", ""),
        ("# ==== Helpers ====\n# Say it.", "Say it."),
        ("##########\n# Output helpers\n##########", ""),
        ("##########\n# Say it.\n# Globals:\n#   X\n##########", "Say it."),
        ("# Copyright 2020 Someone\n# All rights reserved", ""),
        ("# g() {\n#   ls\n# }", ""),
        ("# rm -rf /tmp/x", ""),
        ("# shellcheck disable=SC2086", ""),
        ("# About something else.\n", ""),
    ],
)
def test_the_authors_comment(above, expected):
    assert authors_comment(definition_of(f"ls\n{above}\nf() {{ ls; }}")) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('echo "$*" >&2', True),
        ('echo "$(date) $1" >> /var/log/app.log', True),
        ('logger -t app "$1"', True),
        ('echo "$1" >> ~/.bashrc', False),
        ('echo "$1" >> ~/.zlogin', False),
        ('echo "$1" > app.log', False),
        ('echo "$1"; exit 1', False),
        ('echo "$1"; frobnicate', False),
        ('echo "$1"; g', False),
        ("x=1", False),
    ],
)
def test_only_logs(body, expected):
    assert only_logs(definition_of(f"g() {{ rm x; }}\nf() {{ {body}; }}")) is expected


def test_a_header_has_the_sections_that_are_not_empty():
    header = commented(FETCH).removesuffix(FETCH).splitlines()
    assert header[0] == header[-1] == "#" * 39
    assert header[header.index("# Globals:") : -1] == [
        "# Globals:",
        "#   CACHE",
        "#   LAST (set)",
        "# Arguments:",
        "#   `$1` as `url`",
        "#   `$2` as `tries` (default `3`)",
        "# Outputs:",
        "#   Writes messages to standard error",
        "# Returns:",
        "#   2 or that of its last command",
    ]
    assert commented("f() {\n  mkdir a\n}").splitlines()[1:3] == [
        "# Create directory `a`",
        "#" * 39,
    ]


@pytest.mark.parametrize("source", ["f() { mkdir a; }", FETCH.replace("fetch", "f")])
def test_our_own_comment_is_written_once_and_never_quoted(source):
    after = commented(source)
    script = Script(after)
    assert comment_site(script, script.statement_at(after.index("f()"))) is None
    assert authors_comment(definition_of(after)) == ""
    assert after.count("#") == 1 or "\n" in source


def test_functions_that_call_each_other_many_times_are_still_summed_up():
    chain = "".join(f'f{n}() {{ f{n + 1} "$1/a"; f{n + 1} "$1/b"; f0; }}\n' for n in range(12))
    found = reading(chain + 'f12() { rm -r "$1"; }\n‸f0 x')
    assert sentence(found.wording).plain() == "Call `f0` with `x` to call `f1`"
    assert "Deletes" in sentence(found.risks[0]).plain()


def test_the_sampler_counts_what_says_more_than_a_name(tmp_path):
    script = tmp_path / "a.sh"
    script.write_text('if [ "$a" ]; then f() { rm x; }; else f() { ls; }; fi\nf\n')
    tool = Path(__file__).parents[3] / "tools" / "sample_functions.py"
    printed = subprocess.run([sys.executable, tool, script], capture_output=True, text=True).stdout
    assert "2 of 2 definitions" in printed
    assert "0 of 1 calls" in printed
