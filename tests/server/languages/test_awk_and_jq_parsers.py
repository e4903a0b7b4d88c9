"""For a long run of the fuzzer: python tests/server/languages/test_awk_and_jq_parsers.py 100000"""

import random
import shutil
import subprocess
import sys

import pytest

from bash2com.languages import awk, jq
from bash2com.languages.parsing import children
from bash2com.languages.source import Program

PARSERS = {"awk": awk.parse, "jq": jq.parse}
TOKENS = {
    "awk": r"""{ } { } ( ) [ ] ; , $ $1 $0 NF NR a b x[1] 1 2.5 "s" "\\" /r/ / * + - ! ~ < > >> |
        == = += ++ && || ? : ^ in if else while for do print printf getline next exit delete BEGIN
        END function f( length substr( gsub( split( switch case # " \ @""",
    "jq": r""". .a .b .[] .. [ ] ( ) { } | | , : ; ? // 1 "s" "\( )" " $x $ENV as def f if then
        elif else end try catch reduce foreach label break and or not == < + - * = |= += select(
        map( test( length add first @csv null # \ env""",
}


def soup(language, chance):
    tokens = chance.choices([*TOKENS[language].split(), "\n"], k=chance.randint(1, 9))
    return "".join(token + chance.choice(("", " ", " ")) for token in tokens)


def shape(language, code):
    """The code with brackets round each node that has several children."""

    def spelled(node):
        text, position = "", node.start
        for child in children(node):
            text, position = text + code[position : child.start] + spelled(child), child.end
        text += code[position : node.end]
        return f"«{text}»" if children(node)[1:] else text

    tree = PARSERS[language](Program(code))
    return tree and spelled(tree)


@pytest.mark.parametrize(
    ("language", "code", "expected"),
    [
        ("awk", "a + b * c", "«a + «b * c»»"),
        ("awk", "a - b - c", "««a - b» - c»"),
        ("awk", "-a ^ b ^ c", "-«a ^ «b ^ c»»"),
        ("awk", "$NF-1", "«$NF-1»"),
        ("awk", 'a " " b + 1 < c', '««a " " «b + 1»» < c»'),
        ("awk", "a / b / c", "««a / b» / c»"),
        ("awk", "a ~ /[/]/ || !b && c", "««a ~ /[/]/» || «!b && c»»"),
        ("awk", "a = b ? c : d = e", "«a = «b ? c : «d = e»»»"),
        ("awk", "{print a > b c}", "{«print a > «b c»»}"),
        ("awk", "{if (a) if (b) c; else d}", "{«if (a) «if (b) c; else d»»}"),
        ("awk", '"a" b | getline c > 0', '«««"a" b» | getline c» > 0»'),
        ("awk", "{print", None),
        ("awk", "{a b; else c}", None),
        ("awk", "/a\n/", None),
        ("jq", ".a, .b | .c", "««.a, .b» | .c»"),
        ("jq", ".a // .b = 1 + 2 * 3", "«.a // «.b = «1 + «2 * 3»»»»"),
        ("jq", ".a or .b and .c == 1", "«.a or «.b and «.c == 1»»»"),
        ("jq", "1, .a as $x | 2 | 3", "«1, ««.a as $x» | 2 | 3»»"),
        ("jq", "{a: .b | .c, d}", "«{«a: «.b | .c»», d}»"),
        ("jq", r'"a\("b\(1 + 2)")" # c', r'"a\("b\(«1 + 2»)")"'),
        ("jq", "1 < 2 < 3", None),
        ("jq", ".a |", None),
        ("jq", ".a.", None),
        ("jq", r'"\q"', None),
    ],
)
def test_structure(language, code, expected):
    assert shape(language, code) == expected


@pytest.mark.parametrize(("language", "code"), [("awk", '{print "<>"}'), ("jq", '."<>"')])
def test_nothing_inside_a_hole_is_syntax(language, code):
    start, hole = code.index("<"), '$(x "}" #)'
    tree = PARSERS[language](Program(code.replace("<>", hole), ((start, start + len(hole)),)))
    assert awk.Hole(hole) in awk.walk(tree)


@pytest.mark.parametrize("language", PARSERS)
def test_any_text_gives_none_or_nodes_that_nest(language, count=3000):
    chance, parsed = random.Random(1), 0
    for _ in range(count):
        code = soup(language, chance)
        start = chance.randrange(len(code))
        holes = ((start, chance.randint(start + 1, len(code))),) if chance.random() < 0.3 else ()
        if tree := PARSERS[language](Program(code, holes)):
            parsed += 1
            for node in awk.walk(tree):
                assert all(node.start <= c.start <= c.end <= node.end for c in children(node)), code
    assert parsed > 100


@pytest.mark.parametrize("language", PARSERS)
@pytest.mark.parametrize(
    "opener",
    ["(", "{", "-", "$", "1+", "a[", "{a:", '"\\(', "if(a)", "try -", "def f:", ". as $x|"],
)
def test_depth_is_bounded(language, opener):
    assert PARSERS[language](Program(opener * 3000 + "1")) is None


@pytest.mark.skipif(not shutil.which("gawk"), reason="needs gawk")
def test_what_gawk_accepts_is_parsed():
    chance, accepted = random.Random(2), 0
    for _ in range(150):
        code = soup("awk", chance).replace("@", "")
        check = ["gawk", "--pretty-print=-", "--", code]
        if not subprocess.run(check, stdin=subprocess.DEVNULL, capture_output=True).returncode:
            accepted += 1
            assert awk.parse(Program(code)), code
    assert accepted


if __name__ == "__main__":
    for name in PARSERS:
        test_any_text_gives_none_or_nodes_that_nest(name, int(sys.argv[1]))
