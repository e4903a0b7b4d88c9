import random

import pytest

from bash2com.cli.drafts import Plan, draft_of
from bash2com.ide.comments import applied
from bash2com.ide.explainer import Explainer
from bash2com.ide.files import opened
from bash2com.ide.stale.finding import stale_comments

HARD = [
    "name=${path##*/}",
    "shopt -s nullglob",
    "sed 's/^[[:space:]]*//' notes",
    "[[ $n =~ ^[0-9]+$ ]] || exit 1",
    "exec 3>&1",
    'f() {\n  local from=$1 to=$2\n  mkdir "$to"\n  cp "$from" "$to"\n}',
]
PLAIN = [
    'cd "$(dirname "$0")"',
    "set -euo pipefail",
    ': "${PORT:=80}"',
    "mkdir -p logs",
    "branch=$(echo \"$branch\" | sed 's/^~.*//')",
    'sed -i "/^$account:/d" users',
    "salt=${shadow:0:2}",
    "cp -r src backup",
    'echo "$name"',
    "count=$(wc -l <notes)",
    'if [ -f "$a" ]; then\n  rm "$a"\nfi',
    "frobnicate ${path##*/}",
    f"echo ${{a##*/}} {'long ' * 30}",
    'say() { echo "$@"; }',
    'quit() {\n  echo "Nothing was changed."\n  exit 1\n}',
    'f() {\n  local from=$1 to=$2\n  frobnicate "$from"\n  frobnicate "$to"\n}',
]


@pytest.fixture(scope="module", params=[None, "none"])
def explainer(request):
    return Explainer(request.param)


@pytest.fixture
def commented(explainer):
    def commented(text, everywhere=False):
        return applied(text, draft_of(explainer, opened("a.sh", text), Plan(80, everywhere)).edits)

    return commented


@pytest.mark.parametrize("code", HARD)
@pytest.mark.parametrize("explainer", ["none"], indirect=True)
def test_what_is_hard_is_commented_by_the_rules(commented, code):
    assert commented(code).startswith("# ")


@pytest.mark.parametrize(("scores", "expected"), [((9, 0), 0), ((0, 9), 1), ((0, 0), 0)])
def test_the_network_must_be_fairly_sure_of_a_comment(monkeypatch, scores, expected):
    explainer = Explainer()
    monkeypatch.setattr(explainer, "scores", lambda *_: [scores])
    assert len(draft_of(explainer, opened("a.sh", HARD[0]), Plan(80)).edits) == expected


@pytest.mark.parametrize("code", PLAIN)
def test_what_is_plain_or_cannot_be_said_briefly_is_not(commented, code):
    assert commented(code) == code


def test_a_header_is_not_repeated_in_the_body(commented):
    code = 'home_of() {\n  getent passwd "$1" | cut -d: -f6\n}\n'
    assert commented(code) == "# Print the home directory of user `$1`\n" + code
    assert commented(commented(code)) == commented(code)


def test_a_trick_is_told_once(commented):
    text = commented("a=${p##*/}\nls\nls\nls\nb=${q##*/}\n")
    assert [line[0] for line in text.splitlines()] == list("#alllb")


@pytest.mark.parametrize("everywhere", [False, True])
def test_our_comments_are_whole_final_and_never_stale(commented, everywhere):
    chance = random.Random(0)
    for _ in range(25):
        text = commented("\n".join(chance.choices(HARD + PLAIN, k=10)), everywhere)
        assert commented(text, everywhere) == text
        assert list(stale_comments(opened("a.sh", text))) == []
        assert everywhere or "…" not in text
