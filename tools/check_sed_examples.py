"""Compares our sed parser, evaluator and worked examples with the real GNU sed.

The scripts are generated from a seed, and taken from the shell scripts under any folders given.
sed runs with `--sandbox`, and on input only where our own evaluation has shown that it ends.
"""

import argparse
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bash2com.glossary import entries
from bash2com.languages import regex, sed
from bash2com.languages.matching import Unsure
from bash2com.languages.regex import Dialect
from bash2com.languages.sed_running import run
from bash2com.languages.sed_samples import worked
from bash2com.languages.source import Program
from bash2com.semantics.arguments import read_call
from bash2com.semantics.values import value_of
from bash2com.shell import walk
from bash2com.shell.tree import Simple
from bash2com.shell.words import segments

ATOMS = [*"abab,= x.", "[ab]", "[^,]", "[0-9]", "[[:space:]]", r"\.", r"\/", r"\n", r"\w", "[/]"]
REPLACEMENTS = [*"Xy-&&", r"\1", r"\2", r"\n", r"\t", r"\&", r"\\", r"\/", r"\U", r"\L", r"\u",
                r"\l", r"\E", r"\x41", r"\x26", r"\q", r"\0", "\\\n"]  # fmt: skip
TEXTS = [" new", "\\\n  two\\\nlines", r"\  kept", r" a\tb\\c", "\\", r"\text", " x;p}"]


class Case(NamedTuple):
    program: Program
    dialect: Dialect
    quiet: bool
    code: str = ""


def a_regex(chance: random.Random, escape: str, depth: int = 0) -> str:
    parts = []
    for _ in range(chance.randint(1, 3)):
        atom = chance.choice(ATOMS)
        if depth < 2 and chance.random() < 0.3:
            sides = (a_regex(chance, escape, depth + 1) for _ in range(chance.choice([1, 1, 2])))
            atom = f"{escape}({f'{escape}|'.join(sides)}{escape})"
        parts.append(atom + chance.choice(["", "", "", "*", f"{escape}+", f"{escape}?"]))
    start, end = (not depth and chance.random() < 0.2 for _ in "^$")
    return "^" * start + "".join(parts) + "$" * end


def a_command(chance: random.Random, escape: str, depth: int = 0) -> str:
    def place(*more: str) -> str:
        pattern = f"/{a_regex(chance, escape)}/" + chance.choice(["", "", "I"])
        return chance.choice([pattern, pattern, "1", "2", "3", "$", "1~2", "0~3", *more])

    address = chance.choice(["", "", place(), f"{place('0')},{place('+1', '~2')}"])
    address += "!" * (chance.random() < 0.1)
    kind = chance.random()
    if kind < 0.45:
        old = a_regex(chance, escape) if chance.random() < 0.95 else ""
        new = "".join(chance.choices(REPLACEMENTS, k=chance.randint(0, 3)))
        flags = chance.choice(["", "", "g", "g", "p", "2", "2g", "gI"])
        return address + f"s/{old}/{new}/{flags}".replace("/", chance.choice("/////|,.&x"))
    if kind < 0.55 and depth < 2:
        inner = (a_command(chance, escape, depth + 1) for _ in range(chance.randint(1, 3)))
        return address + "{" + ";".join(inner) + chance.choice(["}", ";}", "\n}"])
    if kind < 0.65:
        return address + chance.choice("aic") + chance.choice(TEXTS) + "\n"
    others = ["y/ab/BA/", r"y/,\n/\\ /", "b", "t", "T", "ba", "ta", "q5", "# note\n"]
    return address + chance.choice([*"dddpppDgGhHxnNNPqQz=", *others])


def generated(chance: random.Random, count: int) -> Iterator[Case]:
    for _ in range(count):
        escape = chance.choice(["", "\\"])
        commands = [a_command(chance, escape) for _ in range(chance.choice([1, 1, 2, 3]))]
        if chance.random() < 0.15:
            commands.insert(chance.randint(0, len(commands)), ":a")
        dialect: Dialect = "basic" if escape else "extended"
        yield Case(Program(";".join(commands)), dialect, chance.random() < 0.25)


def calls(text: str) -> Iterator[Simple]:
    for command in walk.Source(text).walk(walk.readable(text) or ()):
        if isinstance(command, Simple) and [word.text for word in command.words[:1]] == ["sed"]:
            yield command


def real(folders: list[Path]) -> Iterator[Case]:
    """The calls that spell out a script, and not just one expansion."""
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        try:
            if path.is_symlink() or not path.is_file() or path.stat().st_size > 500_000:
                continue
            text = path.read_text(errors="replace")
        except OSError:
            continue
        first = text.partition("\n")[0]
        is_shell = path.suffix in (".sh", ".bash") or (first[:2] == "#!" and "sh" in first)
        for command in calls(text) if is_shell and "sed " in text else ():
            name, *words = (value_of(word, segments(word)) for word in command.words)
            call = read_call(entries.load("sed"), name, words)
            scripts = call.values("-e") or call.operands[:1]
            if scripts and not call.has("-f") and not any(s.expansion for s in scripts):
                program = sed.joined([script.program for script in scripts])
                code = " ".join(word.text for word in command.words)
                yield Case(program, "extended" if call.has("-E") else "basic", call.has("-n"), code)


def real_sed(case: Case, text: str) -> subprocess.CompletedProcess[bytes]:
    options = ["-n"] * case.quiet + ["-E"] * (case.dialect == "extended")
    command = ["sed", "--sandbox", *options, "-e", case.program.text]
    return subprocess.run(command, input=text.encode(), capture_output=True, timeout=10)


def is_taken_apart(case: Case) -> bool:
    script = sed.parse(case.program)
    patterns = (p for command in script.commands() for p in command.patterns()) if script else ()
    readable = all(regex.parse(pattern.program, case.dialect) for pattern in patterns)
    return script is not None and not script.opaque and readable


def disagreements(case: Case, chance: random.Random, counts: Counter[str]) -> Iterator[str]:
    if case.program.holes:
        return
    script = sed.parse(case.program)
    if script is None:
        counts["refusals"] += 1
        if real_sed(case, "").returncode == 0:
            yield f"{case}: sed accepts it"
        return
    trials = []
    if example := worked(script, case.dialect, case.quiet):
        trials.append(("worked examples", example.before + "\n", example.after + "\n"))
    lines = ["".join(chance.choices("aabbA,= x.1/", k=chance.randint(0, 7))) for _ in range(5)]
    try:
        output = run(script, lines, case.dialect, case.quiet)
        trials.append(("random inputs", "".join(f"{line}\n" for line in lines), output))
    except Unsure:
        counts["unsure"] += 1
    for kind, given, expected in trials:
        counts[kind] += 1
        done = real_sed(case, given)
        if (done.stdout.decode(), done.stderr) != (expected, b""):
            yield f"{case} on {given!r}: we say {expected!r}, sed {done.stdout + done.stderr!r}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--count", type=int, default=5000, help="how many scripts to generate")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance, failures = random.Random(arguments.seed), 0
    found = list({case[:3]: case for case in real(arguments.folders)}.values())
    for case in (case for case in found if not is_taken_apart(case)):
        print("not taken apart in full:", case.code[:150])
    print(f"real scripts taken apart in full: {sum(map(is_taken_apart, found))} of {len(found)}")
    for name, cases in (("real", found), ("generated", generated(chance, arguments.count))):
        counts: Counter[str] = Counter()
        for case in cases:
            for disagreement in disagreements(case, chance, counts):
                failures += 1
                print(disagreement)
        print(f"{name}: {dict(counts)}")
    print(f"{failures} disagreements")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
