import random

import pytest

from engine_fuzz import check, inputs


def test_no_input_breaks_the_reading():
    read = sum(check(source) for source in inputs(random.Random(0), 1500))
    assert read > 1500


@pytest.mark.parametrize(
    "code",
    [
        "sudo " * 3000 + "ls",
        "eval " * 3000 + "ls",
        "xargs " * 3000 + "ls",
        "a && " * 1200 + "b",
        "[ -f a ] && " * 1200 + "b",
        "cat | " * 1200 + "cat",
        "echo " + "$(echo " * 30 + ")" * 30,
        "echo " + "${a:-" * 30 + "}" * 30,
        "[ " + "! " * 3000 + "a ]",
        "rm " + "a " * 20_000,
        "echo " + "{a,b}" * 200,
        "sed '" + "s/a/b/;" * 5000 + "' f",
        "awk '" + "/a/" * 5000 + "{' f",
    ],
    ids=lambda code: code[:14],
)
def test_extreme_statements_are_read(code):
    assert check(code) == 1
