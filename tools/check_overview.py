"""Checks with an independent parser, `shfmt --to-json`, that overviews miss nothing literal.

Every program that is named, every `rm` and every file that a redirection, `tee`, `cp`, `mv` or
`touch` writes must be in the overview, with its line. The status is 1 if any is not.
Sourced files are not followed, since shfmt would take their functions for programs.

Usage: python tools/check_overview.py FILE_OR_FOLDER...
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bash2com.cli.files import read_text
from bash2com.errors import Bash2ComError
from bash2com.ide.files import opened
from bash2com.ide.overview import Overviewer
from bash2com.phrasing.overview.claims import Overview

Node = dict[str, Any]

_SHEBANG = re.compile(rb"#![^\n]*\b(?:ba|da)?sh\b")
# shfmt numbers its operators, and the numbers change between its versions.
_WRITING = re.compile(rb"&?>[>|]?(?!&)")
_STREAMS = re.compile(r"/dev/(?:null|zero|tty|console|std|fd/|tcp/|udp/|kmsg)")
_PREFIXES = ("command", "exec", "sudo", "nohup")


class Wanted(NamedTuple):
    kind: str  # `program`, `delete` or `write`.
    name: str  # Empty if it is not literal.
    lines: range  # Of its statement.


def nodes(value: Any) -> Iterator[Node]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value


def literal(word: Node) -> str:
    """A word's text, or nothing if the shell would expand it."""
    text = ""
    for part in word.get("Parts") or ():
        inner = part.get("Parts") or [] if part["Type"] == "DblQuoted" else [part]
        if part.get("Dollar") or any(each["Type"] not in ("Lit", "SglQuoted") for each in inner):
            return ""
        text += "".join(each.get("Value", "") for each in inner)
    text = text.removeprefix("\\")
    return "" if re.search(r"[\\{\n]", text) else text


def wanted(tree: Node, source: bytes, builtins: set[str]) -> Iterator[Wanted]:
    defined = {each["Name"]["Value"] for each in nodes(tree) if each.get("Type") == "FuncDecl"}
    for statement in (each for each in nodes(tree) if "Cmd" in each or "Redirs" in each):
        lines = range(statement["Pos"]["Line"], statement["End"]["Line"] + 1)
        for redirect in statement.get("Redirs") or ():
            path = literal(redirect["Word"])
            is_file = path and not _STREAMS.match(path)
            if is_file and _WRITING.match(source, redirect["OpPos"]["Offset"]):
                yield Wanted("write", path, lines)
        command = statement.get("Cmd") or {}
        words = list(map(literal, command.get("Args") or ()))
        if command.get("Type") == "CallExpr" and words and words[0] not in defined:
            yield from of_command(words, lines, builtins)


def of_command(words: list[str], lines: range, builtins: set[str]) -> Iterator[Wanted]:
    name, *arguments = words
    operands = [each for each in arguments if not each.startswith("-")]
    if name and name not in builtins:
        yield Wanted("program", name, lines)
    if name in _PREFIXES and arguments and not arguments[0].startswith("-"):
        # Only the shell can run a builtin.
        if "=" not in arguments[0] and (name in builtins or arguments[0] not in builtins):
            yield from of_command(arguments, lines, builtins)
    elif name == "rm":
        yield from (Wanted("delete", operand, lines) for operand in operands)
    elif name in ("tee", "touch", "cp", "mv") and not {"-t", "-r", "-d"} & set(arguments):
        written = operands[-1:] if name in ("cp", "mv") else operands
        yield from (Wanted("write", p, lines) for p in written if p and not _STREAMS.match(p))


def is_told(each: Wanted, overview: Overview) -> bool:
    if each.kind == "program":
        names = (each.name, each.name.rpartition("/")[2])
        found = [program.lines for program in overview.programs if program.name in names]
    else:
        found = [
            effect.lines
            for effect in overview.effects
            if effect.kind == each.kind and (effect.target or "").startswith(each.name)
        ]
    return any(line in each.lines for lines in found for line in lines)


def scripts(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file() and ".git" not in file.parts:
                with file.open("rb") as stream:
                    is_shell = file.suffix in (".sh", ".bash") or _SHEBANG.match(stream.read(100))
                if is_shell:
                    yield file


def missed(path: Path, builtins: set[str], counts: Counter[str]) -> Iterator[Wanted]:
    source = path.read_bytes()
    parsed = subprocess.run(["shfmt", "-ln=bash", "--to-json"], input=source, capture_output=True)
    try:
        file = opened("", read_text(str(path)))
    except Bash2ComError:
        file = None
    if parsed.returncode or file is None or file.script is None:
        counts["scripts skipped"] += 1
        return
    counts["scripts"] += 1
    overview = Overviewer(file).in_full()
    # The shell never runs what follows a final `exit`, which the overview calls unseen.
    run = len(file.script.text[: file.script.run_end].rstrip("\n").split("\n"))
    for each in wanted(json.loads(parsed.stdout), source, builtins):
        counts[each.kind if each.lines.start <= run else "after a final exit"] += 1
        if each.lines.start <= run and not is_told(each, overview):
            yield each


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    builtins = set(subprocess.check_output(["bash", "-c", "compgen -b"], text=True).split())
    counts: Counter[str] = Counter(missed=0)
    for path in scripts(parser.parse_args().paths):
        for each in missed(path, builtins, counts):
            counts["missed"] += 1
            print(f"{path}:{each.lines.start}: {each.kind} {each.name}", flush=True)
    print(", ".join(f"{name}: {count:,}" for name, count in sorted(counts.items())))
    return int(counts["missed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
