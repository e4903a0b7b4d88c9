"""Comments every statement of the given scripts in memory, and checks that nothing else changes.

Usage: python tools/check_comments.py SCRIPT...

Bash only parses and prints each script. Nothing is run, and the files are not written.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bash2com.ide.comments import comment_site, comment_text
from bash2com.shell.script import Script
from bash2com.text.prose import code_span


def commented(text: str) -> tuple[str, int]:
    """The text with every statement's own code in a comment above it, and how many were added."""
    script = Script(text)
    pieces, position = [], 0
    for statement in script.statements():
        if site := comment_site(script, statement):
            sentence = f"Runs {code_span(statement.code[:150])} as {statement.code[-80:]}"
            pieces += text[position : site.offset], comment_text(site, sentence, 60)
            position = site.offset
    return "".join(pieces) + text[position:], len(pieces) // 2


def pretty_printed(text: str) -> bytes | None:
    """Bash's own rendering of a script; None if it is not valid.

    Bash prints a top-level comment as an empty line, so empty lines are left out.
    """
    with tempfile.NamedTemporaryFile() as file:
        file.write(text.encode(errors="surrogateescape"))
        file.flush()
        command = ["bash", "--pretty-print", "-O", "extglob", file.name]
        result = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    return None if result.returncode else re.sub(rb"(?m)^\n", b"", result.stdout)


def adds_only_comments(before: str, after: str) -> bool:
    old = before.removeprefix("\ufeff").split("\n")
    matched = 0
    for line in after.removeprefix("\ufeff").split("\n"):
        if matched < len(old) and line == old[matched]:
            matched += 1
        elif not line.lstrip(" \t").startswith(("# ", "####")):
            return False
    return matched == len(old)


def failures(before: str, after: str) -> list[str]:
    checks = {
        "more than comments was added": adds_only_comments(before, after),
        "a second run adds more": commented(after)[0] == after,
        "Bash reads it differently": pretty_printed(before) == pretty_printed(after),
    }
    return [failure for failure, passed in checks.items() if not passed]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="+", type=Path)
    totals: Counter[str] = Counter()
    for path in parser.parse_args().scripts:
        before = path.read_bytes().decode(errors="surrogateescape")
        after, count = commented(before)
        found = failures(before, after)
        totals.update(scripts=1, comments=count, failed=bool(found))
        totals["valid to Bash"] += pretty_printed(before) is not None
        for failure in found:
            print(f"{path}: {failure}")
    print(", ".join(f"{name}: {count:,}" for name, count in totals.items()))
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
