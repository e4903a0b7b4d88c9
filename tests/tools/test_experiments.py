import shutil
import sys
from random import Random

import pytest

import check_effects
import check_flow
from experiments import sandbox

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("bash"), reason="needs Bash 5 and GNU's tools"
)


def test_flow_agrees_with_bash():
    reports, counts = check_flow.check(range(30))
    assert reports == []
    assert counts["events exact"] > counts["events partly"] + counts["events unknown"]


def test_effects_agree_with_the_programs():
    codes = Random(0).sample(check_effects.own_examples(), 25)
    reports, counts = check_effects.check(check_effects.runnable(codes))
    assert reports == []
    assert counts["changed files, all predicted by name"] > 10


@pytest.mark.parametrize(
    ("run", "predicted", "fault"),
    [
        ("touch a@1", "touch b@1", "not predicted"),
        ("touch a@1", 'touch "$x"@2', "not predicted"),
        (":", "touch a@1", "did not happen"),
        (":", "rm a@1.old # a@1.old", "did not happen"),
        ("x=a", "x=b", "value"),
        ("echo a > b", "set -C; echo a > b", "not spared"),
    ],
)
def test_a_wrong_prediction_is_caught(run, predicted, fault):
    case = check_flow.Case(predicted + "\n", "")
    case.main = run.ljust(len(predicted)) + "\n"
    with sandbox(["touch"]) as box:
        (verdict,) = check_flow.verdicts(box, [case])
    assert fault in {each.partition(":")[0] for each in verdict.disagreements}


@pytest.mark.parametrize(
    "code",
    [
        "rm /a",
        "rm ../a",
        "cp a --target-directory=/b",
        'rm "$(cat a)"/b',
        'a=; rm "$a/b"',
        "sudo rm a",
        "ls | xargs ping",
        "sh -c 'kill 1'",
        "sh script",
        "$tool a",
    ],
)
def test_an_example_that_might_leave_its_folder_is_not_run(code):
    assert check_effects.runnable([code]) == []
