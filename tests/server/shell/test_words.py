import pytest

from bash2com.shell.tree import Word
from bash2com.shell.words import assignment, heredoc_segments, segments

SEGMENTS = [
    ("~/*.{c,h}", [("literal", "~/*.{c,h}", False)]),
    ("''", [("literal", "", True)]),
    ('""', [("literal", "", True)]),
    ("a\\*'$b'", [("literal", "a", False), ("literal", "*", True), ("literal", "$b", True)]),
    ('"a\\n\\$"', [("literal", "a\\n", True), ("literal", "$", True)]),
    (r"$'\t\x41\101\u00e9\cA\'\q'", [("literal", "\tAAé\x01'\\q", True)]),
    ("a\\\r\nb", [("literal", "a", False), ("literal", "b", False)]),
    ("'a\r\nb'", [("literal", "a\nb", True)]),
    ('"$a$10"', [("parameter", "a", True), ("parameter", "1", True), ("literal", "0", True)]),
    ('${a:-"}"}$?', [("parameter", 'a:-"}"', False), ("parameter", "?", False)]),
    ('"$(a ")")"`b`', [("command", 'a ")"', True), ("command", "b", False)]),
    ("$((1+(2)))$[3]", [("arithmetic", "1+(2)", False), ("arithmetic", "3", False)]),
    ("$((a); (b))", [("command", "(a); (b)", False)]),
    ("<(a)>(b)", [("process_in", "a", False), ("process_out", "b", False)]),
    ('"a$"', [("literal", "a$", True)]),
    ("a$(b", [("literal", "a$(b", False)]),
]


def described(found):
    return [(each.kind, each.inner, each.quoted) for each in found]


@pytest.mark.parametrize(("text", "expected"), SEGMENTS)
def test_a_words_segments(text, expected):
    assert described(segments(Word(text, 0))) == expected


def test_segments_keep_their_offsets():
    last = segments(Word('a"b$(cd)"', 10))[-1]
    assert (last.source, last.inner_start) == (Word("$(cd)", 13), 15)


def test_quotes_are_text_in_a_heredoc():
    assert described(heredoc_segments(Word("'$a' \\\"\\$b", 0))) == [
        ("literal", "'", True),
        ("parameter", "a", True),
        ("literal", "' \\\"", True),
        ("literal", "$", True),
        ("literal", "b", True),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a=", ("a", False, Word("", 12), None)),
        ("a+=b=c", ("a", True, Word("b=c", 13), None)),
        ("a[b=[1]]=c", ("a[b=[1]]", False, Word("c", 19), None)),
        ("a=()", ("a", False, Word("()", 12), ())),
        (
            "a=([b c]=d # e\n')')",
            ("a", False, Word("([b c]=d # e\n')')", 12), (Word("[b c]=d", 13), Word("')'", 25))),
        ),
    ],
)
def test_an_assignment(text, expected):
    found = assignment(Word(text, 10))
    assert (found.name, found.appends, found.value, found.elements) == expected


@pytest.mark.parametrize("text", ["a", "=a", "1a=b", "a-b=c", "'a'=b", "a[b]", "a[b=c"])
def test_what_is_no_assignment(text):
    assert assignment(Word(text, 0)) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$(a)", ("command", "a", False, False)),
        ("${ a; }", ("command", " a; ", True, False)),
        ("${| a; }", ("command", " a; ", True, True)),
        ("$\\\nna\\\nme", ("parameter", "name", False, False)),
    ],
)
def test_where_a_substitution_runs(text, expected):
    [run] = segments(Word(text, 0))
    assert (run.kind, run.inner, run.in_this_shell, run.gives_reply) == expected
