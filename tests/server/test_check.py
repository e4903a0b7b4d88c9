import random

import pytest

from bash2com.neural.check import accepts
from bash2com.neural.masking import mask
from bash2com.phrasing.reader import read_code
from bash2com.text.prose import Text
from bash2com.text.wording import marked_up, sentence


def passes(code, candidate):
    return accepts(read_code(code).wording, Text(marked_up(candidate)))


@pytest.mark.parametrize(
    ("code", "candidate"),
    [
        ("rm a", "Delete `a`"),
        ("rm a", "Remove `a`"),
        ("date +%T", "Print the current time as HH:MM:SS"),
        ("tail -n 5 f", "Show last 5 lines in `f`"),
        (
            "ls -l -a",
            "List the files in the current directory, in long format, including hidden files",
        ),
        (
            "ls -l -a",
            "List the files in the current folder, including hidden files, in long format",
        ),
    ],
)
def test_accepted(code, candidate):
    assert passes(code, candidate)


@pytest.mark.parametrize(
    ("code", "candidate"),
    [
        ("cp a b", "Copy `b` to `a`"),
        ("cp a b", "Move `a` to `b`"),
        ("cp a b", "Copy `a` to `b` recursively"),
        ("cp -r a b", "Copy `a` to `b`"),
        ("cp -r a b", "Copy `a` to `b` recursively recursively"),
        ("rm a", "Delete `A`"),
        ("rm a", "Delete a"),
        ("rm a", "Delete `a` to free space"),
        ("rm a b", "Delete `a`"),
        ("tail -c 5 f", "Print the last 5 lines of `f`"),
        ("tail -n 5 f", "Print the last 50 lines of `f`"),
        ("head -n -5 f", "Print the first 5 lines of `f`"),
        ("grep -v a f", "Print the lines in `f` that match `a`"),
        ("rm a", ""),
        ("date +%T", "Print the current time as HH: MM: SS"),
    ],
)
def test_rejected(code, candidate):
    assert not passes(code, candidate)


def test_every_random_wording_passes():
    chance = random.Random(0)
    wording = read_code("find . -type f -size +5M -mtime -2 | sort | uniq -c | tail -n 3").wording
    sentences = {sentence(wording, chance) for _ in range(200)}
    assert len(sentences) > 5
    assert all(accepts(wording, one) for one in sentences)


@pytest.mark.parametrize(
    ("code", "source"),
    [
        ('cp --recursive "$a" /b', "cp -r §1 §2"),
        ("tar xzf a.tgz", "tar -x -f §1 -z"),
        ("sort -r f", "sort -r §1"),
        ("sort -R f", "sort -R §1"),
        ("rm -v f", "rm §1"),
        ("chmod 640 f", "chmod 640 §1"),
        ("find d -mtime +7 -size -5M", "find §1 -mtime + §2 -size - §3 M"),
        ("sed s/a/b/g f", "sed s/ §1 / §2 /g §3"),
        ("sort -o f f", "sort -o §1 §1"),
    ],
)
def test_masking_keeps_only_what_carries_meaning(code, source):
    assert mask(read_code(code)).source == source


@pytest.mark.parametrize("code", ["frobnicate a", "[ -f a ]", "x=1", "rm --frobnicate a"])
def test_the_network_is_not_asked(code):
    assert mask(read_code(code)) is None


def test_operands_are_restored_as_text():
    masked = mask(read_code("cp '§2 `x`' b"))
    assert masked.restore("copy §1 to §2").plain() == "Copy ``'§2 `x`'`` to `b`"
    assert masked.restore("copy §1 to §3") is None
