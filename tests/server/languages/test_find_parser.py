import pytest

from bash2com.languages import find
from bash2com.languages.source import Program


def parsed(line):
    return find.parse([Program(w, ((0, 2),) if w[0] == "$" else ()) for w in line.split()])


def shape(node):
    if isinstance(node, find.Operation):
        return f"{node.kind}({' '.join(map(shape, node.operands))})"
    return node.name if isinstance(node, find.Primary) else "?"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (". -name a -o -name b -delete", "or(-name and(-name -delete))"),
        ("-L a b ! ( -empty -o -true ) , -ls", "list(not(group(or(-empty -true))) -ls)"),
        ("$d $o -frob x -exec rm + {} + -print", "and(? -frob -exec -print)"),
        ("-name -o -a -name (", "and(-name -name)"),
    ],
)
def test_precedence(line, expected):
    assert shape(parsed(line).expression) == expected


@pytest.mark.parametrize(
    "line",
    [". -name", ". -name a b", ". ( -true", ". -true )", ". -o -true", "-exec ls", "! " * 99],
)
def test_what_find_refuses(line):
    assert parsed(line) is None


@pytest.mark.parametrize(
    ("line", "reaches"),
    [
        ("d -maxdepth 1 -type d -delete", True),
        ("$d -type d -mtime +3 ! -name keep -delete", True),
        (". -name .* -delete", True),
        ("a/build/ -name build -delete", True),
        ("d -name a -o -delete", True),
        ("d -mindepth 1 -type d -delete", False),
        ("d -type f -delete", False),
        ("$d -name *.log -delete", False),
        ("$d ! -path $d -delete", False),
        (". -type d -o -delete", False),
    ],
)
def test_whether_the_start_point_is_acted_on(line, reaches):
    search = parsed(line)
    assert search.start_reaches(search.actions()[0]) == reaches
