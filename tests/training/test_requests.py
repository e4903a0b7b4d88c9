import random
import re

import pytest

from bash2com.suggesting.operands import fill
from bash2com.suggesting.request import read_request
from bash2com.suggesting.template import runs_of
from bash2com_training.corpora import Pair
from bash2com_training.nlc2cmd.split import Split, identity
from bash2com_training.requests import sources
from bash2com_training.requests.calibration import logistic_regression, lowest_threshold
from bash2com_training.requests.everyday import is_reference
from bash2com_training.requests.lexicon import plain_words
from bash2com_training.requests.memory import Known, associations
from bash2com_training.requests.searches import search_pair
from bash2com_training.requests.targets import target_for, with_blanks
from bash2com_training.requests.tasks import task_pair


@pytest.mark.parametrize(
    ("command", "text", "expected"),
    [
        (
            'find "/a" -name \\*.py -mtime +14',
            "python files in /a, 2 weeks old",
            "find §2 -name '*.§1' -mtime +§3",
        ),
        (
            "find . -maxdepth 1 -mtime -1",
            "files here from the last 1 day",
            "find . -maxdepth 1 -mtime -§1",
        ),
        ("cp {{file}} {{file}}.bak", "copy a file", "cp ¿file ¿file.bak"),
        ("diff left.txt right.txt", "compare the files", "diff ¿old ¿new"),
        ("find . -mtime +30", "find files", "find . -mtime +¿number"),
        ("find . -mtime -60", "files from the last 60 minutes", None),
        ("ls --frobnicate", "list files", None),
    ],
)
def test_targets(command, text, expected):
    target = target_for(with_blanks(command), read_request(text), {"bak"})
    assert (target and "".join(runs_of(target.split()))) == expected


def test_a_generated_search_comes_back_from_its_target():
    chance = random.Random(0)
    for command, text in (search_pair(chance) for _ in range(300)):
        request = read_request(text)
        assert is_reference(fill(target_for(command, request, None), request).code, [command]), text


def test_nothing_held_out_is_trained_on(monkeypatch):
    split = Split([], [Pair("du -s 'a'", "Sum it.")], [Pair("sudo ls  -l", "list")])
    monkeypatch.setattr(sources, "nlc2cmd_split", lambda _: split)
    kept = Pair("pwd", "which way is up")
    everyday = sources.everyday("test")[0].text.upper()
    leaks = [Pair("du -s a", "x"), Pair("ls -l", "x"), Pair("id", "sum it"), Pair("id", everyday)]
    assert sources.HeldOut(None).without([*leaks, kept]) == [kept]


def test_the_everyday_splits_share_no_request():
    valid, test = ({identity(c.text) for c in sources.everyday(name)} for name in ("valid", "test"))
    assert len(test) == 130
    assert valid.isdisjoint(test)


def test_a_word_that_is_ever_an_operand_is_not_plain():
    pairs = [Pair(f"ls a{n}", "list the build") for n in range(5)] + [
        Pair("ls build", "list build")
    ]
    assert plain_words(pairs) == ["list", "the"]


def test_logistic_regression_finds_the_odds():
    (weight,) = logistic_regression([[1]] * 4000, [True, True, True, False] * 1000)
    assert weight == pytest.approx(1.0986, abs=0.01)


def test_the_threshold_is_the_lowest_that_keeps_the_precision():
    answers = [(0.9, True), (0.8, False), (0.7, True), (0.6, True), (0.5, False)]
    assert lowest_threshold(answers, 0.75) == 0.6
    assert lowest_threshold([(0.9, False)], 0.75) == 1


def test_validation_keeps_whole_commands_of_the_varied_requests():
    kept = {identity(with_blanks(case.commands[0])) for case in sources.asked_valid()}
    assert len(kept) > 200
    assert len(kept & {identity(pair.source) for pair in sources.asked()}) <= len(kept) // 20


def test_a_generated_task_has_no_choice_left_and_can_be_learnt():
    chance = random.Random(0)
    for command, text in (task_pair(chance) for _ in range(100)):
        assert not re.search(r"[(|)]|(?<!\w)@", text), text
        assert target_for(command, read_request(text), None), command


def test_words_are_tied_to_the_facts_that_they_bring():
    rows = [Known("", "", ["list"], ["ls"]), Known("", "", ["list", "all"], ["ls", "ls -a"])] * 9
    chances = associations(rows).chances
    assert max(chances["all"], key=chances["all"].get) == "ls -a"
    assert max(chances["list"], key=chances["list"].get) == "ls"


def test_another_subcommand_is_not_the_reference():
    assert is_reference("docker  logs web", ["docker logs web"])
    assert not is_reference("docker stop web", ["docker logs web"])
