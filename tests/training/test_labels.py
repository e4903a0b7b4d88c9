import json

from bash2com_training.headlines.labels import projects
from bash2com_training.labelled import labelled
from bash2com_training.quality import meaning

CASES = {json.loads(line)["code"] for line in meaning.CASES.read_text().splitlines()}


def test_the_labelled_commands_are_distinct_and_are_not_test_cases():
    commands = [pair.source for pair in labelled()]
    assert len(set(commands)) == len(commands) >= 6000
    assert CASES.isdisjoint(commands)


def test_no_test_case_has_a_label_to_train_on():
    taught = [
        project.text.splitlines()[line - 1].strip()
        for project in projects()
        for line, labels in project.labels.items()
        if labels.picked or labels.comment is not None
    ]
    assert len(taught) >= 5000
    assert CASES.isdisjoint(taught)
