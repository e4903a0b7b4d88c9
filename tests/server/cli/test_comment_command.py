import contextlib
import io
import json
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from bash2com.cli.files import replace_text
from bash2com.errors import Bash2ComError
from bash2com.shell.limits import MAX_FILE_CHARS
from shell_fuzz import valid_script

CODE = "mkdir -p logs"
# `@` stands for a line of code, and `~` for its comment.
SAVED = [
    "#!/bin/sh\n~\n@\n",
    "#!/bin/sh\r\n~\r\n@\r\n\r\n~\r\n@\r\n",
    "\ufeff~\n@\n",
    "\ufeff~\n@",
    "~\n@\n~\n@",
    "# a\fb\u2028c\rd\n\n~\n@\nfrobnicate é\n",
    "~\n@\n" + "\n" * 6 + "~\n@\n" + "\n" * 7 + "~\n@\n" + "\n" * 20 + "~\n@\n\n",
]
UNREADABLE = [
    (b"\x7fELF\0\0", "binary"),
    ("ls\n".encode("utf-16"), "UTF-16"),
    (b"#!/usr/bin/env -S python3 -u\nls\n", "going by its shebang, it is Python"),
    (b"#!/bin/sh\rls\r", "carriage returns"),
    (b"#" * (MAX_FILE_CHARS + 1), f"{MAX_FILE_CHARS:,}"),
]


@pytest.fixture
def save(run, explainer):
    """Writes a script without its comments, and returns it with them."""
    comment = f"# {explainer.explain_code(CODE).complete.plain()}"

    def save(template="~\n@\n", name="a.sh"):
        bare = template.replace("~\r\n", "").replace("~\n", "")
        Path(name).write_bytes(bare.replace("@", CODE).encode())
        return template.replace("~", comment).replace("@", CODE)

    return save


def text(name="a.sh"):
    return Path(name).read_bytes().decode()


@pytest.mark.parametrize("template", SAVED)
def test_printing_and_writing_add_only_comments_and_only_once(run, save, template):
    expected = save(template)
    assert run("comment", "--all", "a.sh").out == expected
    assert run("comment", "--all", "-", stdin=text().encode()).out == expected
    assert vars(run("comment", "--all", "--write", "a.sh")) == {"status": 0, "out": "", "err": ""}
    assert text() == expected
    before = os.stat("a.sh")
    assert run("comment", "--all", "--write", "a.sh").status == 0
    assert (os.stat("a.sh").st_ino, os.stat("a.sh").st_mtime) == (before.st_ino, before.st_mtime)
    assert run("comment", "--all", "--diff", "a.sh").out == ""


@pytest.mark.parametrize("tool", [["git", "apply"], ["patch", "--binary", "-p1", "--fuzz=0"]])
def test_the_diff_applies(run, save, tool):
    Path("sub").mkdir()
    names = [f"{n}.sh" for n in range(len(SAVED) - 3)] + ["sub/a b.sh", 'é"\x1b.sh', "é.sh"]
    expected = {name: save(template, name) for template, name in zip(SAVED, names, strict=True)}
    Path("link.sh").symlink_to("0.sh")
    patch = run(
        "comment", "--all", "--diff", "link.sh", *(str(Path(n).resolve()) for n in names)
    ).out
    subprocess.run(tool, input=patch.encode(), check=True)
    assert {name: text(name) for name in names} == expected


def test_code_that_cannot_be_read_is_skipped_with_a_message(run, save):
    expected = save("~\n@\ncat <<EOF\nEOF \n@\n")
    result = run("comment", "--all", "a.sh")
    assert (result.status, result.out) == (0, expected)
    skipped, rest = result.err.splitlines()
    assert skipped.startswith("bash2com: a.sh: line 2 was skipped: ")
    assert "from line 3 on was left alone" in rest


def test_width(run, save):
    save()
    assert max(map(len, run("comment", "--all", "--width=30", "a.sh").out.splitlines())) <= 30


def test_files_do_not_run_into_each_other(run, save):
    first, second = save("~\n@"), save(name="b.sh")
    assert run("comment", "--all", "a.sh", "b.sh").out == f"{first}\n{second}"


def test_writing_keeps_mode_owner_and_link(run, save):
    expected = save()
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("a.sh", *owner)
    os.chmod("a.sh", 0o2751)
    os.utime("a.sh", (0, 0))
    Path("link.sh").symlink_to("a.sh")
    assert run("comment", "--all", "--write", "link.sh").status == 0
    after = os.stat("a.sh")
    assert (text(), after.st_mode & 0o7777) == (expected, 0o2751)
    assert (after.st_uid, after.st_gid) == owner
    assert after.st_mtime > 0
    assert Path("link.sh").is_symlink()
    assert sorted(os.listdir()) == ["a.sh", "link.sh"]


def test_a_read_only_file_is_left_alone(run, save):
    save()
    os.chmod("a.sh", 0o555)
    result = run("comment", "--all", "--write", "a.sh")
    assert (result.status, text()) == (1, f"{CODE}\n")
    assert result.err == "bash2com: a.sh: It is read-only, so it was left alone.\n"


def test_a_failed_write_loses_nothing(run, save, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    save()
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in run("comment", "--all", "--write", "a.sh").err
    assert (text(), os.listdir()) == (f"{CODE}\n", ["a.sh"])


def test_a_file_that_was_saved_meanwhile_is_left_alone(save):
    save()
    with pytest.raises(Bash2ComError, match="changed"):
        replace_text("a.sh", "what was read", "new")
    assert (text(), os.listdir()) == (f"{CODE}\n", ["a.sh"])


@pytest.mark.parametrize(("data", "cause"), UNREADABLE, ids=[cause for _, cause in UNREADABLE])
def test_an_unreadable_file_is_named_and_the_others_go_on(run, save, data, cause):
    expected = save()
    Path("bad").write_bytes(data)
    result = run("comment", "--all", "--write", "bad", "a.sh")
    assert (result.status, text(), Path("bad").read_bytes()) == (1, expected, data)
    [message] = result.err.splitlines()
    assert message.startswith("bash2com: bad: ")
    assert cause in message
    assert run("explain", "--file", "bad") == result


@pytest.mark.parametrize("options", [[], ["--diff"]])
def test_a_terminal_is_not_driven_by_the_script(in_terminal, tmp_path, options):
    (path := tmp_path / "a.sh").write_text("cat '\x1b[2J\x9b'\n")
    shown = in_terminal("comment", "--all", *options, path)
    assert r"cat '\x1b[2J\x9b'" in shown
    assert shown.replace("\r\n", "").isprintable()


@pytest.mark.parametrize(("quick_seconds", "shown"), [(-1, True), (3600, False)])
def test_only_a_long_run_shows_progress(run, save, monkeypatch, quick_seconds, shown):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    expected = save("~\n@\n" * 3)
    monkeypatch.setattr("bash2com.cli.terminal._QUICK_SECONDS", quick_seconds)
    monkeypatch.setenv("TERM", "xterm")
    with contextlib.redirect_stderr(Terminal()) as terminal:
        assert run("comment", "--all", "a.sh").out == expected
    assert ("1/3" in terminal.getvalue()) == shown


def test_many_files_give_what_each_gives_alone(run, program, tmp_path):
    names = [f"{number}.sh" for number in range(24)]
    for number, name in enumerate(names):
        (tmp_path / name).write_text(f"head -n {number + 2} log\nrm -r out{number}\n")
    (tmp_path / "7.sh").write_bytes(b"\0")
    alone = [run("comment", "--all", name) for name in names]
    together = subprocess.run([program, "comment", "--all", *names], capture_output=True, text=True)
    assert together.stdout == "".join(result.out for result in alone)
    assert (together.returncode, together.stderr) == (1, alone[7].err)


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_a_second_run_adds_nothing(run, tmp_path, options):
    chance = random.Random(0)
    scripts = ["tidy() { rm -r out; }\ntidy\n", *(valid_script(chance) for _ in range(60))]
    for script in scripts:
        (tmp_path / "a.sh").write_bytes(script.encode())
        run("comment", *options, "--write", "a.sh")
        assert run("comment", *options, "--diff", "a.sh").out == "", script


def test_a_script_that_reads_itself_is_left_alone(run, save):
    save("@\ntail -n +4 a.sh\n")
    before, result = text(), run("comment", "--all", "--write", "a.sh")
    assert (result.status, text()) == (0, before)
    assert "line 2 may read the script's own text" in result.err


def test_bytes_that_are_not_utf_8_are_kept(run, program):
    data = "# André\n\nmkdir -p café\ncafé --é\n".encode("latin-1")
    for name in ("a.sh", "b.sh"):
        Path(name).write_bytes(data)
    records = map(json.loads, run("explain", "--json", "--file", "a.sh").out.splitlines())
    assert next(records)["code"] == "mkdir -p caf\ufffd"
    assert "mkdir -p caf\\xe9" in run("explain", "--file", "a.sh").out
    patch = subprocess.check_output([program, "comment", "--all", "--diff", "b.sh"])
    subprocess.run(["git", "apply"], input=patch, check=True)
    assert run("comment", "--all", "--write", "a.sh").status == 0
    written = Path("a.sh").read_bytes()
    assert written == Path("b.sh").read_bytes() != data
    assert [line for line in written.split(b"\n") if line in data] == data.split(b"\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_workers_and_no_temporary_file(save, number):
    names = [f"{count}.sh" for count in range(20)]
    for name in names:
        save(name=name)
    signalled_while_writing = (
        "import os; from bash2com.cli.main import main; os.cpu_count = lambda: 2; "
        f"os.fsync = lambda _: os.kill(os.getpid(), {int(number)}); main()"
    )
    command = [sys.executable, "-c", signalled_while_writing, "comment", "--all", "--write", *names]
    # A worker that lived on would keep the pipes open.
    result = subprocess.run(command, capture_output=True, timeout=120)
    assert (result.returncode, result.stderr) == (-number, b"")
    assert (sorted(os.listdir()), text("0.sh")) == (sorted(names), f"{CODE}\n")
