import random
import shutil
import subprocess
from collections import Counter

import pytest

from check_sed_examples import disagreements, generated
from sed_find_fuzz import fuzz


def has_gnu_sed():
    command = ["sed", "--sandbox", "", "/dev/null"]
    return shutil.which("sed") and subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.skipif(not has_gnu_sed(), reason="needs GNU sed")
def test_our_evaluation_agrees_with_sed():
    chance, counts = random.Random(0), Counter()
    assert [d for case in generated(chance, 300) for d in disagreements(case, chance, counts)] == []
    assert counts["worked examples"] > 50


def test_the_parsers_account_for_every_offset_of_damaged_input():
    fuzz(1000)
