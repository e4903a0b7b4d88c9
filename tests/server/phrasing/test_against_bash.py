"""What a sentence works out for itself is compared with what Bash does."""

import re
import shutil
import subprocess

import pytest

from bash2com.phrasing.reader import read_code
from bash2com.text.wording import sentence

pytestmark = pytest.mark.skipif(
    not (shutil.which("bash") and shutil.which("seq")), reason="no Bash"
)


def said(code):
    return sentence(read_code(code).wording).plain()


def run(code):
    return subprocess.run(["bash", "-c", code], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "status", ["7", "255", "256", "300", "-1", "-2", "-256", "010", "+3", "no"]
)
def test_exit_status(status):
    code = f"exit {status}"
    assert int(re.search(r"status (\d+)", said(code))[1]) == run(code).returncode


@pytest.mark.parametrize("numbers", ["0", "1", "-5", "10 1", "5 5", "1 -1 10", "9 -2 1", "1.5 0.5"])
def test_empty_range(numbers):
    code = f"seq {numbers}"
    assert ("nothing" in said(code)) == (not run(code).stdout)


@pytest.mark.parametrize("words", ["$a=$b", "false", "-f", "! -a f", "$#", '"$a"', '""', '"$(:)"'])
def test_always_true(words):
    code = f"[ {words} ]"
    assert ("always true" in said(code)) == (run(code).returncode == 0)


@pytest.mark.parametrize(
    "redirections", ["3>&1 1>&2 2>&3", "3>&2 2>&1 1>&3-", "3>&1 1>&2 2>&3 3>&-", "1>&2 2>&1"]
)
def test_swap(redirections):
    done = run(f"{{ echo out; echo err >&2; }} {redirections}")
    assert ("swapping" in said(f"a {redirections}")) == (done.stdout == "err\n")
