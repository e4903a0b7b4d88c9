import random
import re
import shlex
from pathlib import Path

import pytest

from bash2com.phrasing.reader import read_code
from bash2com.text.wording import sentence

CASES = re.findall(r"^\$ (.*)\n(.*)", Path(__file__).with_name("awk_and_jq.txt").read_text(), re.M)


def pieces(code):
    return [piece for part in read_code(code).parts for _, piece in part.outline()]


@pytest.mark.parametrize(("code", "expected"), CASES, ids=[code for code, _ in CASES])
def test_sentence(code, expected):
    wording = read_code(code).wording
    assert sentence(wording).plain() == expected


@pytest.mark.parametrize(
    ("code", "text", "meaning"),
    [
        ("awk 'NR==FNR {a[$1]; next} 1' a b", "NR==FNR", "true while reading the first file"),
        ("awk 'NR==FNR {a[$1]; next} 1' a b", "a[$1]", "record field 1 as a key of `a`"),
        ("awk '{$1=$1} 1'", "1", "print the line: it is always true"),
        ("awk -v OFS=, '{$1=$1}'", "$1=$1", "rebuild the line with the output separator"),
        ("awk '!s[$0]++'", "!s[$0]++", "print the line only the first time"),
        ("awk '{s[$0]--} !s[$0]++'", "!s[$0]++", "print the lines where `s[$0]++` is 0 or empty"),
        ("awk '{exit} END {print}'", "exit", "skip to the `END` rule"),
        ("awk 'END {exit}'", "exit", "stop"),
        ("awk -v RS= '{next}'", "next", "skip to the next record"),
        ("awk '{if (a) b++; else c++}'", "c++", "otherwise, add 1 to `c`"),
        ("""awk '{printf "%5d", $1}'""", "%5d", "argument 1 as a whole number"),
        (r"""awk '$1 ~ "^a\\.+"'""", r"\.+", "one or more dots"),
        ("awk '$1 ~ /^a+$/'", "/^a+$/", "a regex"),
        ("awk '{x = 1; f(x)}'", "f(x)", "work out `f(x)`"),
        ('awk "{print $1}"', "$1", "text that the shell pastes"),
        ("awk '{print $'\"$n\"'}'", "$$n", "field `$n` of the line"),
        ("awk '{print $2}' FS=: f", "print $2", "print field 2"),
        ("gawk -e '{print $2}' f", "print $2", "print field 2"),
        ("jq --arg v 1 '.a = $v'", "$v", "the string `1`, from `--arg`"),
        ("jq --arg v 1 '.a as $v | $v'", "$v", "take the variable `$v`"),
        ("jq 'def length: 1; length'", "length", "apply the filter's own `length`"),
        (r"""jq '"a\(.b // 0)"'""", ".b // 0", "take `.b`, or `0` if that is null"),
        (r"""jq 'test("\\d+x")'""", r"\d+", "one or more digits"),
        ("jq '{a: .b[]}'", "a: .b[]", "set the key `a` to `.b[]`, making one object for each"),
        ("jq -n 'range(3)'", "range(3)", "count from 0 to just below `3`"),
        ("yq -i '.a = 1' f", ".a = 1", "set `.a` to `1`"),
    ],
)
def test_piece(code, text, meaning):
    told = [piece.meaning.plain() for piece in pieces(code) if piece.text == text]
    assert any(one.startswith(meaning) for one in told), told


def test_a_piece_is_placed_through_the_quotes():
    code = 'awk "/$a/ {print \\$2}" f'
    (piece,) = [piece for piece in pieces(code) if piece.text == "print $2"]
    assert code[piece.start : piece.end] == "print \\$2"


def test_programs_spliced_together_keep_their_pieces_inside_the_code():
    chance = random.Random(3)
    programs = {
        name: re.findall("'(.*)'", "\n".join(c for c, _ in CASES if c.startswith(name)))
        for name in ("awk", "jq")
    }
    for _ in range(600):
        name = chance.choice(("awk", "jq"))
        one, other = chance.sample(programs[name], 2)
        head, tail = one[: chance.randint(0, len(one))], other[chance.randint(0, len(other)) :]
        hole = chance.choice(("", "", '"$v"'))
        code = f"{name} -- {shlex.quote(head)}{hole}{shlex.quote(tail)} f"
        assert all(0 <= piece.start <= piece.end <= len(code) for piece in pieces(code)), code
