import re
from pathlib import Path

import pytest

from bash2com.ide.flows import flow_of
from bash2com.phrasing.reader import read_code, read_statement
from bash2com.shell.script import Script
from bash2com.text.wording import sentence

CASES = re.findall(r"^\$ (.*)\n(.*)", Path(__file__).with_name("sentences.txt").read_text(), re.M)


@pytest.mark.parametrize(("code", "expected"), CASES, ids=[code for code, _ in CASES])
def test_composed_sentence(code, expected):
    wording = read_code(code).wording
    assert sentence(wording).plain() == expected


def reading_at_cursor(source):
    script = Script(source.replace("‸", ""))
    return read_statement(flow_of(script), script.statement_at(source.index("‸")), whole_line=True)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("‸if [ -d a ]; then\n rm a\nfi", "Check whether `a` is a directory"),
        ("if a; then\n b\n‸elif [ -e c ]; then\n d\nfi", "Otherwise, check whether `c` exists"),
        ("‸if [ -e a ]; then\n b\nfi && rm c", "Check whether `a` exists"),
        (
            "‸if [ -e a ]; then\n b\nfi >> c",
            "Check whether `a` exists, then run the branch that applies; "
            "do all this while appending the output to `c`",
        ),
        ("case $a in\n b) ls ;;&\n ‸*)\n  ls\nesac", "Handle any value that gets this far"),
        ("‸x=$(frob\nzorb)", "Set `x` to the output of `frob ⏎ zorb`"),
        (
            "‸awk '/a/\n{print}' f",
            "Go through the lines of `f`: for the lines matching `a`, print the line; "
            "for each line, print the line",
        ),
        ("‸for f in a b; do\n rm $f\ndone", "Loop over `a` and `b`, with each in `f`"),
        (
            "‸while read -r l; do\n :\ndone < list",
            "Loop over the lines of `list`, reading each into `l`",
        ),
        ("case $mode in\n ‸a|b)\n  ls\n  ;;\nesac", "Handle the case where `$mode` is `a` or `b`"),
        ("‸mkdir a; cd a", "Create directory `a`, then change to directory `a`"),
        ("‸cat > f <<E\nrm x\nE", "Write the here-document to `f`"),
        ("rm() { :; }\n‸rm -rf x", "Call `rm` to do nothing"),
        ("tidy() { :; }\n‸trap tidy EXIT", "When the shell exits, call `tidy` to do nothing"),
        ("tidy() { :; }\n‸ssh h tidy", "On `h`, run `tidy`"),
        ("‸rm\xa0x", "Run `rm\\xa0x`, where a no-break space joins two words into one"),
        ("rm() { :; }\n‸sudo rm x", "Delete `x`, as root"),
    ],
)
def test_statement_in_a_script(source, expected):
    assert sentence(reading_at_cursor(source).wording).plain() == expected


@pytest.mark.parametrize("code", ["x=1", "exit 0", "local a", "echo hi", "frobnicate -x", "a=$1"])
def test_a_comment_would_only_repeat(code):
    assert not reading_at_cursor("‸" + code).informative


@pytest.mark.parametrize("code", ["x=${p##*/}", "rm -r a", "echo hi >> f", "set -e", "[ -z $a ]"])
def test_a_comment_is_worth_writing(code):
    assert reading_at_cursor("‸" + code).informative


def test_a_sentence_that_would_fill_a_page_is_not_given():
    reading = read_code("local " + "a=1 " * 500)
    assert sentence(reading.wording).plain().endswith("…`, which is too long to sum up")
    assert not reading.informative
