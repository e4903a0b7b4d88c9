import contextlib
import io
import os
import pty
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from bash2com.cli.main import main
from bash2com.ide.explainer import Explainer


@pytest.fixture(scope="session")
def explainer():
    return Explainer()


@pytest.fixture
def run(capfdbinary, monkeypatch, tmp_path, explainer):
    """Runs the command in this process, in an empty folder, with the network already loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "bash2com.ide.explainer.Explainer",
        lambda *choice: explainer if choice[:2] == (None, "auto") else Explainer(*choice),
    )

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main(arguments)
        except SystemExit as ending:
            status = ending.code
        out, err = capfdbinary.readouterr()
        return SimpleNamespace(status=status, out=out.decode(), err=err.decode())

    return run


@pytest.fixture(scope="session")
def program():
    return str(Path(sys.executable).with_name("bash2com"))


@pytest.fixture
def in_terminal(program):
    """Runs the real program with its output on a terminal, and returns what that shows."""

    def in_terminal(*arguments):
        screen, terminal = pty.openpty()
        streams = {"stdin": subprocess.DEVNULL, "stdout": terminal}
        env = os.environ | {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "200"}
        shown = b""
        with subprocess.Popen([program, *arguments], env=env, **streams):
            os.close(terminal)
            with contextlib.suppress(OSError):  # Linux reports the end as an error.
                while chunk := os.read(screen, 4096):
                    shown += chunk
        os.close(screen)
        return shown.decode()

    return in_terminal
