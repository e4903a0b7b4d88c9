import signal
import subprocess
from importlib.metadata import version

import pytest

from bash2com_model.bundle import SHIPPED

# Arguments, the exit status, and what standard error must say.
FAILURES = [
    ([], 2, "a command is required"),
    (["frob"], 2, "invalid choice"),
    (["explain", "ls", "-l"], 2, "put each command in quotes"),
    (["explain", "ls", "--file", "a.sh"], 2, "not both"),
    (["explain", "--device", "tpu", "ls"], 2, "invalid choice"),
    (["comment"], 2, "FILE"),
    (["comment", "--diff", "--write", "a.sh"], 2, "not allowed with"),
    (["comment", "--write", "-"], 2, "needs a file"),
    (["comment", "--check", "--update", "a.sh"], 2, "changes nothing"),
    (["comment", "--width", "3", "a.sh"], 2, "20 or more"),
    (["comment", "absent\x1b.sh"], 1, r"absent\x1b.sh: It cannot be read: No such file"),
    (["explain", "--file", "."], 1, "Is a directory"),
    (["explain", "--model", "absent", "x=1"], 1, "no model bundle at absent"),
    (["--model", "absent", "doctor"], 1, "no model bundle at absent"),
]


@pytest.mark.parametrize(("arguments", "status", "cause"), FAILURES)
def test_failures(run, arguments, status, cause):
    result = run(*arguments)
    assert result.status == status
    assert cause in result.err.splitlines()[-1]


def test_version_and_help(run):
    assert vars(run("--version")) == {
        "status": 0,
        "out": f"bash2com {version('bash2com')}\n",
        "err": "",
    }
    for command in ([], ["explain"], ["comment"], ["doctor"]):
        result = run(*command, "--help")
        assert (result.status, result.out.startswith("usage: bash2com")) == (0, True)


def test_doctor(run, explainer):
    result = run("doctor", "--device", "cpu")
    rows = {line[:18].strip(): line[18:] for line in result.out.splitlines()}
    assert (result.status, result.err) == (0, "")
    assert rows["Bundle"].startswith(str(SHIPPED))
    assert rows["Encoder"] == explainer.load().bundle.manifest.encoder
    assert rows["Device"] == "cpu: the CPU was asked for"


@pytest.mark.parametrize(("ending", "status"), [("closed pipe", 141), ("Ctrl-C", -signal.SIGINT)])
def test_being_cut_short_is_quiet(program, tmp_path, ending, status):
    (path := tmp_path / "a.sh").write_text("frobnicate\n" * 20_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([program, "explain", "--file", path], **pipes) as process:
        process.stdout.readline()
        if ending == "closed pipe":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        assert (process.stderr.read(), process.wait()) == (b"", status)
