"""Counts how much of some real scripts is known: programs, options, and sed, awk and jq programs.

With `--hard N` it prints N random statements that have a pattern or a program in them instead.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bash2com.cli.main import main as bash2com
from bash2com.flow.writes import unwrapped
from bash2com.languages import awk, jq, sed
from bash2com.semantics.arguments import Call, read_call
from bash2com.semantics.commands import entry_of, program_name
from bash2com.semantics.values import value_of
from bash2com.shell import tree
from bash2com.shell.script import Script
from bash2com.shell.walk import Source, readable
from bash2com.shell.words import segments

_HARD = re.compile(
    r"=~|\b(sed|awk|jq|tr)\s|\be?grep\b.*[\^\[\\]|\bdate\b.* ['\"]?\+%|printf .*%[-\d]"
)
_PARSERS = {"sed": sed.parse, "awk": awk.parse, "jq": jq.parse}


def commands(text: str) -> Iterator[tree.Simple]:
    for node in Source(text).walk(readable(text) or ()):
        if isinstance(node, tree.Simple) and node.words:
            yield node


def count_programs(call: Call, counts: Counter[str], missed: Counter[str]) -> None:
    name = call.entry.name
    programs = [] if call.has("-f") else call.values("-e") if name == "sed" else []
    if not programs and not call.has("-f"):
        programs = call.operands[:1]
    # A program that is only a variable has nothing to take apart.
    if programs and not any(each.expansion for each in programs):
        whole = sed.joined([each.program for each in programs])
        parsed = _PARSERS[name](whole)
        counts[f"{name} programs"] += 1
        if parsed is None or getattr(parsed, "opaque", False):
            counts[f"{name} programs missed"] += 1
            missed[whole.text[:80]] += 1


def measure(scripts: list[Script], own: re.Pattern[str]) -> None:
    functions = {name for script in scripts for name in script.function_names}
    counts: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    for node in (node for script in scripts for node in commands(script.text)):
        name, *arguments = (value_of(word, segments(word)) for word in unwrapped(node.words))
        entry, plain = entry_of(name), program_name(name)
        is_own = (name.text in functions and not entry) or "/" in plain or own.fullmatch(plain)
        if not name.literal or is_own or (entry and entry.builtin):
            continue
        counts["external calls"] += 1
        if entry is None:
            counts["external calls missed"] += 1
            missed[plain] += 1
        elif entry.name != "find":
            call = read_call(entry, name, arguments)
            unknown = [given.spelling for given in call.given if given.option is None]
            counts.update({"options": len(call.given), "options missed": len(unknown)})
            missed.update(f"{call.entry.name} {spelling[:30]}" for spelling in unknown)
            if call.entry.name in _PARSERS:
                count_programs(call, counts, missed)
    print(*(f"{times} x {what}" for what, times in missed.most_common(60)), sep="; ")
    for what, total in counts.items():
        if not what.endswith("missed"):
            known = total - counts[f"{what} missed"]
            print(f"{what}: {known} of {total} ({known / total:.1%})")


def show_hard(scripts: list[Script], count: int, seed: int) -> None:
    statements = (each for script in scripts for each in script.statements() if not each.header)
    hard = sorted({s.code for s in statements if not s.problem and _HARD.search(s.code)})
    bash2com(["explain", "--", *random.Random(seed).sample(hard, min(count, len(hard)))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="+", type=Path)
    parser.add_argument("--own", default="", help="a regex for the projects' own programs")
    parser.add_argument("--hard", type=int, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    scripts = [Script(path.read_text("utf-8", "surrogateescape")) for path in options.scripts]
    if options.hard:
        show_hard(scripts, options.hard, options.seed)
    else:
        measure(scripts, re.compile(options.own))


if __name__ == "__main__":
    main()
