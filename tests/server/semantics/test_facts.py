import shlex

import pytest

from bash2com.semantics import terms
from bash2com.semantics.commands import facts_of
from bash2com.semantics.values import Value


def facts(code, piped=False):
    words = [Value.holding((word,), at, at + 1) for at, word in enumerate(shlex.split(code))]
    return facts_of(words, piped)


def changes(code):
    """Those in brackets are only possible."""
    found = [
        f"{e.kind} {terms.shown(e.target or ())}".join(("", "") if e.certain else "[]")
        for e in facts(code).effects
        if e.rule.on_path and e.kind != "read"
    ]
    return ", ".join(found)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        # Of options that exclude each other, and of one option's values, the last counts.
        ("rm -i -f a", "delete a"),
        ("rm -f -i a", "[delete a]"),
        ("xz -d -z a", "write a.xz, delete a"),
        ("xz -z -t a.xz", ""),
        ("csplit -f a -f b c 1", "write b*"),
        # An unknown option removes nothing.
        ("rm --frobnicate a", "[delete a]"),
        ("rm -- --frobnicate", "delete --frobnicate"),
        ("rm --help a", ""),
        ("patch --dry-run a b", ""),
        # Names that a program makes up.
        ("cp -S .old a b", "write b, [write b.old]"),
        ("cp --backup=none a b", "write b"),
        ("gzip -S .z a", "write a.z, delete a"),
        ("xz -d a.txz", "write a.tar, delete a.txz"),
        ("split a part", "[write part*]"),
        ("sed -i.bak 1d a", "write a, write a.bak"),
        ("sed -i'old_*' 1d d/a", "write d/a, write old_d/a"),
        ("sed 1d a", ""),
    ],
)
def test_what_a_command_changes(code, expected):
    assert changes(code) == expected


@pytest.mark.parametrize(
    ("code", "option", "counts"),
    [
        ("kubectl delete pod a --force", "--force", True),
        ("kubectl delete pod a --force=true", "--force", True),
        ("kubectl delete pod a --force=false", "--force", False),
        ("kubectl delete pod a --force --force=false", "--force", False),
        ("git push --force --no-force", "--force", False),
        ("git push --no-force --force", "--force", True),
        ("tar -cf a.tar -C d b", "-C", True),
        ("tar -cf a.tar b -C d", "-C", False),
    ],
)
def test_whether_an_option_counts(code, option, counts):
    assert facts(code).call.has(option) == counts


@pytest.mark.parametrize(
    ("code", "inner"),
    [
        ("env A=1 rm a", ["rm a"]),
        ("env -S 'rm -rf' a", ["env rm -rf a"]),
        ("xargs -I% mv % d", ["mv {} d"]),
        ("retry rm -rf a", ["rm -rf a"]),
        ("tool rm a", []),
    ],
)
def test_what_a_wrapper_runs(code, inner):
    assert [" ".join(word.text for word in each.words) for each in facts(code).nested] == inner


@pytest.mark.parametrize(
    ("code", "ignored"),
    [("grep a f", True), ("grep a", False), ("grep a f -", False), ("sed 1d f", True)],
)
def test_whether_the_input_is_read(code, ignored):
    assert facts(code, piped=True).ignores_input == ignored
