import pytest

from bash2com.languages import sed
from bash2com.languages.source import Program

VALID = [
    "s/a/b/g", r"s|/a\||b|2", "s/[/]//;s/a/b/", "1d;$d", "/a/,/b/p", "/a/!d", "0~2p", "2,+3d",
    "5{p;q}", "/x/{n;d;}", ":a;N;$!ba;s/\\n/ /g", "1i id,name", "y/ab/cd/", "$=", r"\,a/b,d", "",
    "0,/a/s//b/", "/a/I,~4 ! l 3", "$a\\", "1a\\\none\\\ntwo\np", "# note\nq5", "s/[[:alpha:]/]//",
]  # fmt: skip
INVALID = [
    "14", "BEGIN,ENDp", "s/_/g", "s/a/b/z", "/a/", "5{p", "p}", "/a", "dd", "1i", "bx", "0p",
    "1,2q", "y/ab/c/", "s/a/b/gg", "s/a/b/0", "w", "s/[a/b/", "+1p", "1,p", "{" * 500 + "}" * 500,
]  # fmt: skip


def with_holes(text):
    holes = [(at, at + 4) for at in range(len(text)) if text.startswith("${x}", at)]
    return sed.parse(Program(text, tuple(holes)))


@pytest.mark.parametrize("script", VALID + INVALID)
def test_a_script_is_judged_as_sed_would(script):
    assert (sed.parse(Program(script)) is not None) == (script in VALID)


@pytest.mark.parametrize(
    ("text", "written", "read", "runs", "prints"),
    [
        ("s/w/r/", [], [], False, False),
        ("/a/{s/a/b/w out; p\n}", ["out; p"], [], False, False),
        ("w /dev/stdout\n$r ${x}.txt", [], ["${x}.txt"], False, True),
        ("s/a/b/e", [], [], True, False),
        ("1e date", [], [], True, True),
        ("${x},${x}d", [], [], False, False),
        ("s/a/b/;${x}", [], [], False, True),
    ],
)
def test_what_a_script_touches(text, written, read, runs, prints):
    script = with_holes(text)
    assert [file.text for file in script.files_written] == written
    assert [file.text for file in script.files_read] == read
    assert (script.runs_commands, script.prints) == (runs, prints)
