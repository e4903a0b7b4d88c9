import random
import re
from pathlib import Path

import pytest

from bash2com.phrasing.reader import read_code
from bash2com.text.wording import sentence
from check_sed_examples import generated
from sed_find_fuzz import find_line, mangled

TEXT = Path(__file__).with_name("sentences_sed_find.txt").read_text()
CASES = re.findall(r"^\$ (.*)\n(.*)", TEXT, re.M)


@pytest.mark.parametrize(("code", "expected"), CASES, ids=[code for code, _ in CASES])
def test_sentence(code, expected):
    assert sentence(read_code(code).wording).plain() == expected


def flattened(parts):
    return [inner for part in parts for inner in (part, *flattened(part.pieces))]


@pytest.mark.parametrize(
    ("code", "text", "meaning"),
    [
        (r"sed 's/<\/a>/x/'", r"<\/a>", "look for the text `</a>`"),
        (r"sed 's/a/[&]/'", "&", "the whole match"),
        (r"sed 's/a/\&/'", r"\&", "replace it with `&`"),
        ("sed 's/a/b/2g'", "g", "replace all the later matches too"),
        ("sed '/a/,+2d'", "/a/", "the range starts at a line that matches `a`"),
        ("sed '3 ! d'", "!", "on the lines that are not selected"),
        ("sed -e '1{N' -e 'ba;:a' -e '}'", "ba", "jump to the label `a`"),
        ("sed 'n;d'", "n", "print the line and carry on with the next line"),
        ("sed -n 'n;p'", "n", "carry on with the next line"),
        ('sed "s/a/$b/"', "$b", "replace it with whatever `$b` gives"),
        ("find . -name '*.c'", "*", "any text"),
        ("find . -regex '.*/a+'", "a+", "one or more `a` characters"),
        ("find . -regextype sed -regex '.*/a+'", "/a+", "the text `/a+`"),
        ("find . -printf '%p '", "%p", "the path"),
    ],
)
def test_piece(code, text, meaning):
    parts = flattened(read_code(code).parts)
    found = [part.meaning.plain() for part in parts if code[part.start : part.end] == text]
    assert meaning in found


@pytest.mark.parametrize(
    ("code", "example"),
    [
        (r"sed -E 's/^([^=]+)=(.*)$/\2=\1/'", ("foo=bar", "bar=foo")),
        ("sed 1d", ("one\ntwo\nthree", "two\nthree")),
        ("sed 1d f", None),
        ("sed -z s/a/b/", None),
        ('sed "s/a/$b/"', None),
        ("sed s/a/b/e", None),
        ("sed ':a;ba'", None),
    ],
)
def test_example(code, example):
    found = read_code(code).example
    assert (found and (found.input, found.output)) == example


def test_any_script_or_expression_gets_a_sentence_and_pieces_inside_it():
    chance = random.Random(0)
    scripts = [mangled(chance, case.program.text) for case in generated(chance, 150)]
    lines = [f"sed {chance.choice(['', '-n', '-E', '-ni'])} '{script}' f" for script in scripts]
    for code in (*lines, *(find_line(chance) for _ in range(150))):
        reading = read_code(code)
        assert sentence(reading.wording).plain()
        assert all(0 <= part.start <= part.end <= len(code) for part in flattened(reading.parts))
