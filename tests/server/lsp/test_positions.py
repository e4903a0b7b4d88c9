import pytest
from lsprotocol.types import Position

from bash2com.lsp.positions import Counting, Positions

# text, encoding, line, column, offset
EXACT = [
    ("é😀x", "utf-8", 0, 6, 2),
    ("é😀x", "utf-16", 0, 3, 2),
    ("é😀x", "utf-32", 0, 2, 2),
    ("a\r\nb", "utf-16", 1, 0, 3),
    ("a\rb", "utf-16", 1, 1, 3),
    ("a\fb\u2028c\x85d\ne", "utf-16", 1, 0, 8),
    ("\ufeffls", "utf-8", 0, 3, 1),
    ("\ud800x", "utf-16", 0, 1, 1),
    ("a\n", "utf-16", 1, 0, 2),
    ("", "utf-16", 0, 0, 0),
]
CLAMPED = [
    ("ab\r\ncd", "utf-16", 0, 99, 2),
    ("é\ncd", "utf-8", 0, 99, 1),
    ("ab\ncd", "utf-16", 7, 0, 5),
    ("a😀b", "utf-16", 0, 2, 1),
    ("a😀b", "utf-8", 0, 4, 1),
]


@pytest.mark.parametrize(("text", "encoding", "line", "column", "offset"), EXACT + CLAMPED)
def test_offset(text, encoding, line, column, offset):
    assert Positions(text, Counting(encoding)).offset(Position(line, column)) == offset


@pytest.mark.parametrize(("text", "encoding", "line", "column", "offset"), EXACT)
def test_position(text, encoding, line, column, offset):
    assert Positions(text, Counting(encoding)).position(offset) == Position(line, column)


def test_some_editors_keep_a_lone_carriage_return_in_its_line():
    positions = Positions("a\rb\nc", Counting(carriage_return_ends_line=False))
    assert positions.offset(Position(1, 0)) == 4
