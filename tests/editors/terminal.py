"""Types into Helix or Emacs in a terminal, with the set-up that docs/editors.md gives.

`tests/editors/run` calls this as: terminal.py helix|emacs EDITOR TMUX SCRATCH
"""

import os
import re
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "editors.md"
PATIENCE_SECONDS = 40
# For each file, the text before its command, the command, and the file that this deletes.
# Emacs comes with a mode for makefiles, but needs a package or a grammar for the other hosts.
FILES = {
    "clean.sh": ("#!/bin/sh\n", "rm -rf build\n", "build"),
    "Makefile": ("clean:\n", "\t@rm -rf dist\n", "dist"),
}


def set_up_for(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]


class Terminal:
    """A tmux server of the test's own."""

    def __init__(self, tmux, home):
        self.home = home
        self._command = [tmux, "-u", "-f", os.devnull, "-S", home / "tmux"]

    def tmux(self, *arguments):
        folders = {f"XDG_{kind}_HOME": str(self.home) for kind in ("CONFIG", "CACHE", "STATE")}
        environment = os.environ | folders | {"LC_ALL": "C.UTF-8"}
        command = [*self._command, *arguments]
        return subprocess.check_output(command, cwd=self.home, env=environment, encoding="utf-8")

    def start(self, *command):
        self.tmux("new-session", "-d", "-x", "120", "-y", "30", *command)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait(self, what, holds, nudge=lambda: None):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds():
            if time.monotonic() > deadline:
                sys.exit(f"Waited in vain for {what}. The screen:\n{self.screen()}")
            nudge()
            time.sleep(0.5)

    def see(self, pattern, nudge=lambda: None):
        self.wait(pattern, lambda: re.search(pattern, self.screen()), nudge)


class Helix(Terminal):
    def launch(self, program):
        (self.home / "helix").mkdir()
        (self.home / "helix" / "languages.toml").write_text(set_up_for("toml"))
        self.start(program)
        self.see(r"\[scratch\]")

    def open(self, name):
        self.press(f":open {name}", "Enter")
        self.see(rf"NOR .*{name}")
        self.press("2G", "gl")

    def hover(self, operand):
        # Until the server has started, Helix only says that nothing supports hovers.
        self.see(rf"Risk: .*{operand}", nudge=lambda: self.press("Space", "k"))
        self.see(r"-r\b.* — ")
        # An earlier request may be answered late, and open it again.
        escape = partial(self.press, "Escape")
        self.wait("the hover to close", lambda: "Risk:" not in self.screen(), nudge=escape)

    def comment(self):
        self.press("Space", "a")
        self.see("Generate comment")
        self.press("Enter")

    def save(self):
        self.press(":write", "Enter")


class Emacs(Terminal):
    def launch(self, program):
        # A compiler that Emacs starts in the background would outlive the test.
        no_compiling = "(setq native-comp-jit-compilation nil)\n"
        (self.home / "init.el").write_text(no_compiling + set_up_for("elisp"))
        self.start(program, "--no-window-system", "--quick", "--load", "init.el")
        self.see(r"\*scratch\*")

    def open(self, name):
        self.press("C-x", "C-f", name, "Enter")
        self.see(rf"-:.* {name} ")
        self.press("M-x", "eglot", "Enter")
        self.see(r"\[eglot:")
        self.press("C-n", "C-e", "C-b")

    def hover(self, operand):
        # The echo area lies under the mode line, and holds the summary too.
        self.see(rf"\[eglot:.*\nRisk: .*{operand}.* — \w.*{operand}")

    def comment(self):
        self.press("M-x", "eglot-code-actions", "Enter")
        self.see(r"Pick an action \(default Generate comment\)")
        self.press("Enter")

    def save(self):
        self.press("C-x", "C-s")


def check(editor, name, head, command, operand):
    file = editor.home / name
    file.write_text(head + command)
    editor.open(name)
    editor.hover(operand)
    print(f"ok: {name}: the hover shows the risk", flush=True)
    editor.comment()
    editor.see(rf"# \w.*{operand}")
    editor.save()
    commented = rf"{head}# \w.*{operand}.*\n{command}"
    editor.wait(f"{name} to match {commented}", lambda: re.fullmatch(commented, file.read_text()))
    print(f"ok: {name}: Generate comment", flush=True)


def main(name, program, tmux, scratch):
    editor = {"helix": Helix, "emacs": Emacs}[name](tmux, Path(scratch))
    try:
        editor.launch(program)
        for file, case in FILES.items():
            check(editor, file, *case)
    finally:
        editor.tmux("kill-server")


if __name__ == "__main__":
    main(*sys.argv[1:])
