import shutil
import subprocess
from random import Random

import pytest

import check_examples
import fuzz_patterns
from bash2com.languages import globs, regex
from bash2com.languages.matching import Unsure, matches_whole, search
from bash2com.languages.source import Program


def found(pattern, text, dialect="extended"):
    return search(regex.parse(Program(pattern), dialect), text)


@pytest.mark.parametrize(
    ("dialect", "pattern", "text", "expected"),
    [
        ("extended", "a|ab", "ab", "ab"),
        ("perl", "a|ab", "ab", "a"),
        ("basic", "a|ab", "ab", None),
        ("basic", r"a\+b?", "aab?", "aab?"),
        ("basic", "*a^$b", "*a^$b", "*a^$b"),
        ("basic", r"a\tb", "a\tb", "a\tb"),
        ("plain-basic", r"a\tb", "a\tb atb", "atb"),
        ("extended", r"[\.]+", r"a\.", r"\."),
        ("awk", r"[\.]+", r"a\.", "."),
        ("perl", r"id=\K\d+?", "id=123", "1"),
        ("perl", "(?i)a++a", "Aaa", None),
        ("extended", r"(.)\1", "abba", "bb"),
    ],
)
def test_each_dialect_matches_in_its_own_way(dialect, pattern, text, expected):
    match = found(pattern, text, dialect)
    assert (match and match.group()) == expected


@pytest.mark.parametrize(
    "pattern", ["(a", "[a", "a{2,1}", "*a", "[z-a]", "[:space:]", r"\1", "a\\", "(" * 99 + ")" * 99]
)
def test_an_invalid_regex_is_not_read(pattern):
    assert regex.parse(Program(pattern), "extended") is None


def test_ambiguous_groups_are_withheld_but_the_match_is_not():
    match = found("(a|ab)(c|bc)", "abc")
    assert match.group() == "abc"
    with pytest.raises(Unsure):
        match.group(1)
    assert found("(.*)/(.*)", "a/b/c").group(1) == "a/b"


def test_matching_gives_up_past_its_budget_and_at_an_expansion():
    with pytest.raises(Unsure):
        found("((a*)*(a*)*)*b", "a" * 100)
    with pytest.raises(Unsure):
        search(regex.parse(Program("a$x", ((1, 3),)), "extended"), "a")


def test_a_glob_has_groups_only_when_extended():
    assert matches_whole(globs.parse(Program("!(*.o)"), extended=True), "a.c")
    assert not matches_whole(globs.parse(Program("!(*.o)")), "a.c")


@pytest.mark.parametrize("target", fuzz_patterns.TARGETS)
def test_noise_gives_well_formed_pieces_or_none(target):
    chance = Random(1)
    for _ in range(400):
        fuzz_patterns.TARGETS[target](chance)  # It asserts that each piece has a text and words.


def has_gnu_tools():
    def version(name):
        return subprocess.run([name, "--version"], capture_output=True, text=True).stdout

    marks = {"bash": "version 5", "git": "git", "grep": "GNU grep", "date": "GNU", "find": "GNU"}
    return all(shutil.which(name) and mark in version(name) for name, mark in marks.items())


@pytest.mark.skipif(not has_gnu_tools(), reason="needs Bash 5, git and the GNU tools")
@pytest.mark.parametrize("kind", check_examples.KINDS)
def test_examples_agree_with_the_real_programs(kind):
    cases = check_examples.generated(kind, 30, seed=2)
    assert len(cases) == 30
    assert list(check_examples.disagreements(cases)) == []
