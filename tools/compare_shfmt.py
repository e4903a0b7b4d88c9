"""Compares statement boundaries with those of an independent parser, `shfmt --to-json`.

Usage: python tools/compare_shfmt.py SCRIPT...
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bash2com.shell.script import Script

Node = dict[str, Any]
# A start, and an end. Headers are compared by their starts, as shfmt has no node for them.
Boundary = tuple[int, int | None]

_COMPOUNDS = {"IfClause", "WhileClause", "ForClause", "CaseClause", "Block", "Subshell"}


def ours(text: str) -> set[Boundary]:
    return {(each.start, None if each.header else each.end) for each in Script(text).statements()}


def theirs(statements: list[Node] | None) -> Iterator[Boundary]:
    for statement in statements or []:
        commands = list(_commands(statement))
        opened = [
            command
            for command in commands
            if _compound(command).get("Type") in _COMPOUNDS
            and (len(commands) == 1 or command["Pos"]["Line"] < command["End"]["Line"])
        ]
        yield statement["Pos"]["Offset"], None if opened else _end(statement)
        yield from ((command["Pos"]["Offset"], None) for command in opened[1:])
        for command in opened:
            yield from _inside(_compound(command))


def _commands(statement: Node) -> Iterator[Node]:
    command = statement.get("Cmd") or {}
    if command.get("Type") == "BinaryCmd":
        yield from _commands(command["X"])
        yield from _commands(command["Y"])
    elif command.get("Stmt"):  # `time` and `coproc`.
        yield from _commands(command["Stmt"])
    else:
        yield command


def _compound(command: Node) -> Node:
    return command["Body"]["Cmd"] if command.get("Type") == "FuncDecl" else command


def _end(statement: Node) -> int:
    """Where a statement ends, without its `;` or its heredocs' bodies."""
    if statement.get("Background"):
        return int(statement["Semicolon"]["Offset"]) + 1
    ends = [redirect["Word"]["End"]["Offset"] for redirect in statement.get("Redirs", [])]
    if command := statement.get("Cmd"):
        last = command.get("Y") or command.get("Stmt")
        ends.append(_end(last) if isinstance(last, dict) and "Type" not in last else _at(command))
    return int(max(ends))


def _at(command: Node) -> int:
    return int(command["End"]["Offset"])


def _inside(compound: Node) -> Iterator[Boundary]:
    for key in ("Then", "Do", "Stmts"):
        yield from theirs(compound.get(key))
    for arm in compound.get("Items", []):
        yield arm["Pos"]["Offset"], None
        yield from theirs(arm.get("Stmts"))
    if branch := compound.get("Else"):
        if branch.get("Cond"):
            yield branch["Pos"]["Offset"], None
        yield from _inside(branch)


def differences(source: bytes) -> tuple[int, list[Boundary], list[Boundary]] | None:
    """How many agree, those only we find, and those only shfmt finds; None if it refuses."""
    command = ["shfmt", "-ln", "bash", "--to-json"]
    result = subprocess.run(command, input=source, capture_output=True, check=False)
    if result.returncode:
        return None
    text = source.decode("latin-1")  # One character a byte, since shfmt counts bytes.
    expected = set(theirs(json.loads(result.stdout).get("Stmts")))
    # shfmt starts an arm after its optional parenthesis.
    found = {
        (start + 1, end) if text[start] == "(" and (start, end) not in expected else (start, end)
        for start, end in ours(text)
    }
    return len(found & expected), list(found - expected), list(expected - found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="+", type=Path)
    sys.setrecursionlimit(20_000)  # shfmt nests a chain as deep as it is long.
    totals = Counter({"scripts compared": 0, "statements that agree": 0, "scripts that differ": 0})
    for path in parser.parse_args().scripts:
        source = path.read_bytes()
        if not (result := differences(source)):
            totals["refused by shfmt"] += 1
            continue
        agreed, only_ours, only_theirs = result
        totals["scripts compared"] += 1
        totals["statements that agree"] += agreed
        totals["scripts that differ"] += bool(only_ours or only_theirs)
        for parser_name, boundaries in ("bash2com", only_ours), ("shfmt", only_theirs):
            for start, end in sorted(boundaries, key=lambda boundary: boundary[0]):
                line = source.count(b"\n", 0, start) + 1
                print(f"{path}:{line}: only {parser_name}: {source[start:end][:70]!r} to {end}")
    print(", ".join(f"{name}: {count:,}" for name, count in totals.items()))
    return 1 if totals["scripts that differ"] else 0


if __name__ == "__main__":
    sys.exit(main())
