import pytest

from bash2com.suggesting.request import MAX_SLOTS, read_request


def certain(text):
    return [(each.text, each.kind) for each in read_request(text).slots.values() if each.certain]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("older than 7 days in /var/log/app.", [("7", "number"), ("/var/log/app", "path")]),
        ('find "two words" in a.txt, please', [("two words", "text"), ("a.txt", "file")]),
        ("find \u201ctwo words\u201d (in ~/x)", [("two words", "text"), ("~/x", "path")]),
        ("don't list the user's files/directories", []),
        ("copy *.jpg to bob@host:/srv", [("*.jpg", "glob"), ("bob@host:/srv", "remote")]),
        ("over 100MB in $dir", [("100", "number"), ("$dir", "variable")]),
        ("lines 10-20 of .bashrc", [("10", "number"), ("20", "number"), (".bashrc", "dotted")]),
        ("move a.txt to ..", [("a.txt", "file"), ("..", "path")]),
        ("get https://example.com/a?b=1.", [("https://example.com/a?b=1", "url")]),
        ("changed today(from midnight)", []),
        ("split at ';'", [(";", "symbol")]),
    ],
)
def test_literals(text, expected):
    assert certain(text) == expected


def test_a_bare_word_keeps_its_place_beside_its_slot():
    request = read_request("create a directory called Output", {"create", "directory", "called"})
    assert request.source() == "create a directory called output §1"
    assert request.slots["§1"].text == "Output"


def test_a_network_is_shown_only_the_marks_that_it_knows():
    request = read_request("mount /dev/sdb1", {"mount"})
    assert request.source() == "mount <device> §1"
    assert request.source(lambda _: False) == "mount <path> §1"


@pytest.mark.parametrize(
    ("text", "preceding", "expected"),
    [
        ("2 weeks", "find . -mtime +", "14"),
        ("two weeks", "head -n ", "2"),
        ("the last hour", "find . -mmin -", "60"),
        ("3 hours", "find . -mtime -", None),
        ("Python", "find . -name '*.", "py"),
        ("Python", "which ", "Python"),
        ("PDFs", "ls *.", "pdf"),
    ],
)
def test_a_literal_is_spelt_for_its_place(text, preceding, expected):
    assert read_request(text).slots["§1"].spelling(preceding) == expected


def test_certain_literals_get_slots_first():
    request = read_request(" ".join(f"word{n}" for n in range(20)) + " a.txt")
    assert len(request.slots) == MAX_SLOTS
    assert request.slots[f"§{MAX_SLOTS}"].text == "a.txt"
