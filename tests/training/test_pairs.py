import json
import random

import pytest

from bash2com_training.corpora import Pair
from bash2com_training.pairs import build, sources
from bash2com_training.pairs.descriptions import contradicts, masked_description
from bash2com_training.quality import meaning, mutation


@pytest.mark.parametrize(
    ("code", "description", "expected"),
    [
        ("cp a.txt /srv", 'Copies "a.txt" to /srv.', "copies §1 to §2"),
        ("head -n 5 log", "Show the first 5 lines of `log`", "show the first §1 lines of §2"),
        ("rm old", "Delete the old file", "delete the old file"),
        ("rm a.txt", "Delete /tmp/a.txt", None),
        ("tail -n 5 f", "Show the last 6 lines", None),
    ],
)
def test_descriptions_are_masked(code, description, expected):
    assert masked_description(build.read(code)[1], description) == expected


@pytest.mark.parametrize(
    ("code", "description", "expected"),
    [
        ("find . -mtime -7", "find things older than 7 days", True),
        ("find . -mtime +7", "find things older than 7 days", False),
        ("find . -name a", "delete everything named a", True),
        ("head -c 5 f", "show the first 5 lines", True),
    ],
)
def test_contradictions(code, description, expected):
    assert contradicts(build.read(code)[0], description) is expected


def test_validation_has_only_unseen_templates(monkeypatch):
    few = {"<labelled>": sources.labelled()[::20], "<tldr>": [Pair("rm x", "Remove a file")] * 9}
    monkeypatch.setattr(sources, "described", lambda _: few)
    options = {"generated": 300, "per_option": 0, "valid_share": 0.2, "min_word_count": 1}
    train, valid = build.build_splits(None, options, seed=0)
    assert Pair("<tldr> rm §1", "remove a file") in train
    assert len(valid) > 50
    templates = [{pair.source.partition(" ")[2] for pair in split} for split in (train, valid)]
    assert templates[0].isdisjoint(templates[1])


def test_the_labelled_commands_are_distinct_and_are_not_test_cases():
    commands = [pair.source for pair in sources.labelled()]
    cases = {json.loads(line)["code"] for line in meaning.CASES.read_text().splitlines()}
    assert len(set(commands)) == len(commands) >= 6000
    assert cases.isdisjoint(commands)


def test_the_check_rejects_mutations():
    codes = [pair.source for pair in sources.labelled()]
    rejected = [outcome.rejected for outcome in mutation.outcomes(codes, random.Random(0))]
    assert len(rejected) >= 2000
    assert sum(rejected) / len(rejected) >= 0.99
