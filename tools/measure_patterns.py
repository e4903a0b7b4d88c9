"""Counts the regexes in real scripts that are taken apart, and lists those that are not."""

import argparse
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bash2com.errors import Bash2ComError
from bash2com.ide.flows import flow_of
from bash2com.phrasing.explanation import Part
from bash2com.phrasing.reader import read_statement
from bash2com.shell.script import Script

_SEARCHERS = {"grep", "egrep", "zgrep", "zegrep", "rg", "pgrep", "pkill"}
_FIXED = re.compile(r"-[A-Za-z]*[Ff]|--fixed|--file")
_EXPANSION = re.compile(r"\$(?:\w+|[@*]|\{[^{}]*\}|\([^()]*\))")
_OPERATOR = re.compile(r"[\^*\[+?|]|\\[({<>bsSwWd]|\$['\"]?$")


def regexes(parts: Sequence[Part]) -> Iterator[Part]:
    """Found by their place alone, so that a call which is not understood counts too."""
    program, fixed, waiting = "", False, False
    for part in parts:
        if part.role == "command" or part.text == "=~":
            program, fixed, waiting = part.text.rpartition("/")[2], False, True
        elif program == "expr" and part.text == ":":
            program = "=~"
        elif part.role == "option" and program in _SEARCHERS:
            fixed |= bool(_FIXED.match(part.text)) and not program.startswith("p")
            if re.match(r"-e\b|--regexp", part.text) and not fixed:
                waiting = False
                yield part
        elif part.role == "operand" and waiting and program in (*_SEARCHERS, "=~"):
            waiting = False
            if not fixed and not (program == "=~" and _is_quoted(part, parts)):
                yield part


def _is_quoted(part: Part, parts: Sequence[Part]) -> bool:
    in_bash = any(other.text == "=~" for other in parts)
    return in_bash and bool(re.fullmatch(r"'[^']*'|\"[^\"]*\"", part.text))


def scripts(folders: Sequence[Path]) -> Iterator[str]:
    for file in sorted(file for folder in folders for file in folder.rglob("*")):
        if file.is_file() and not file.is_symlink() and file.stat().st_size < 500_000:
            try:
                text = file.read_text("utf-8")
            except (OSError, UnicodeDecodeError):
                continue
            if file.suffix in (".sh", ".bash") or re.match(r"#!.*\b(ba|da)?sh\b", text):
                yield text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    found: dict[str, tuple[bool, str]] = {}
    for text in scripts(parser.parse_args().folders):
        try:
            script = Script(text)
            for statement in script.statements() if re.search("grep|=~|expr|pkill", text) else ():
                if statement.node and re.search(r"grep|=~|expr|pkill|\brg\b", statement.code):
                    for part in regexes(read_statement(flow_of(script), statement).parts):
                        if _OPERATOR.search(_EXPANSION.sub("", part.text)):
                            found.setdefault(part.text, (bool(part.pieces), statement.code))
        except Bash2ComError:
            continue
    for text, (taken_apart, code) in found.items():
        if not taken_apart:
            print(f"{text[:80]!r} in {code[:120]!r}")
    done = sum(taken_apart for taken_apart, _ in found.values())
    print(f"{done} of {len(found)} different regexes ({done / len(found):.1%}) are taken apart")


if __name__ == "__main__":
    main()
