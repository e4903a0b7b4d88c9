import pytest

from bash2com.languages import awk
from bash2com.languages.source import Program


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('{print > "out"}', [("write", "out", True)]),
        ('{printf("%s", $1) >> "a\\tb"}', [("append", "a\tb", True)]),
        ('{print $2 > "part-" $1 ".txt"}', [("write", "part-", False)]),
        ("{print > $1}", [("write", "", False)]),
        ('{print | "sort -n"}', [("run", "sort -n", True)]),
        ('{system("rm " $1)}', [("run", "rm ", False)]),
        ('{system(sprintf("kill %d", $1))}', [("run", "kill ", False)]),
        ('BEGIN {while (("ls" " -l" | getline x) > 0) n++}', [("run", "ls -l", True)]),
        ('BEGIN {while (getline x < "list" > 0) n++}', [("read", "list", True)]),
        ('{c = "date -d " $1; c | getline d; close(c)}', [("run", "date -d ", False)]),
        ('{c = "date"; if ($1) c = $1; c | getline}', [("run", "", False)]),
        ('{print ($1 > "5")}', []),
        ('$1 > "5" || /a|b/', []),
        ('{print "system(x) > y" > "/dev/stderr"} # system("x")', []),
        ("{getline; getline x}", []),
    ],
)
def test_outside_actions(code, expected):
    actions = awk.outside_actions(awk.parse(Program(code)))
    assert [(action.kind, action.prefix, action.complete) for action in actions] == expected


def test_an_expansion_in_a_name_is_kept():
    (action,) = awk.outside_actions(awk.parse(Program('{print > "$dir/out"}', ((10, 14),))))
    assert action.parts == (awk.Hole("$dir"), "/out")
    assert action.complete and action.text is None
