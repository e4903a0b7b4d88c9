"""Compares the worked examples, and the matching behind them, with what the real programs do.

Needs Bash 5, git, and GNU's grep, coreutils and findutils. Only generated patterns are run, and the
literal grep, tr and cut calls of the project's own snapshots, as argument lists without files.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import NamedTuple, cast

import random_patterns
from bash2com.languages import formats, printing, regex
from bash2com.languages.matching import Unsure, matches_whole, search
from bash2com.languages.patterns import Regex
from bash2com.languages.samples import near_miss, samples
from bash2com.languages.source import Program
from bash2com.phrasing.pieces import parameters
from bash2com.phrasing.pieces.shell_patterns import Pattern
from bash2com.phrasing.reader import read_code
from bash2com.semantics.values import value_of
from bash2com.shell.tree import Word
from bash2com.shell.words import segments

SNAPSHOTS = Path(__file__).parents[1] / "tests" / "snapshots"
_SEPARATOR = "\x1e"
_SECONDS = printing.INSTANT.split(".")[0]
_SETUP = f"""
shopt -s extglob
export LC_ALL=C TZ=UTC GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_{{AUTHOR,COMMITTER}}_NAME='Ann Lee' GIT_{{AUTHOR,COMMITTER}}_EMAIL=ann@example.com
export GIT_{{AUTHOR,COMMITTER}}_DATE='{_SECONDS} +0000'
git init -q . && git commit -q --allow-empty -m 'Fix a typo'
mkdir docs; truncate -s 1234 docs/notes.txt; chmod 644 docs/notes.txt
touch -d @{printing.INSTANT} docs/notes.txt
"""
_FORMATTERS = {
    "printf": "printf -- {}",
    "date": f"date -d @{printing.INSTANT} +{{}}",
    "stat": "stat -c {} docs/notes.txt",
    "stat-printf": "stat --printf {} docs/notes.txt",
    "find": "find . -name notes.txt -printf {}",
    "git": "git log -1 --format=format:{}",
}
_GREP_OPTIONS: dict[regex.Dialect, str] = {"plain-basic": "G", "plain-extended": "E", "perl": "P"}


class Case(NamedTuple):
    code: str
    expected: str  # A last newline is not compared.


def _texts(chance: Random, pattern: Regex, whole: bool = False) -> list[str]:
    ours = [*samples(pattern, whole=whole), near_miss(pattern, whole=whole)]
    found = [*ours, *(random_patterns.text(chance) for _ in range(3))]
    return [text for text in found if text and "\n" not in text]


def _grep_matching(chance: Random) -> Case | None:
    dialect = chance.choice(list(_GREP_OPTIONS))
    source, ignore_case = random_patterns.regex(chance, dialect), chance.random() < 0.2
    pattern = regex.parse(Program(source), dialect)
    if pattern is None:
        return None
    texts = _texts(chance, pattern)
    command = ["grep", f"-{_GREP_OPTIONS[dialect]}{'i' * ignore_case}", "-e", source]
    kept = [text for text in texts if search(pattern, text, 0, ignore_case)]
    return _piped("\n".join(texts), command, "\n".join(kept))


def _shell_pattern(written: str) -> Pattern:
    word = Word(written, 0)
    return Pattern(value_of(word, segments(word)))


def _bash_regex(chance: Random) -> Case | None:
    written = random_patterns.shell_regex(chance)
    if (pattern := _shell_pattern(written).regex()) is None:
        return None
    texts, expected = _texts(chance, pattern), ""
    for text in texts:
        match = search(pattern, text)
        numbers = range(pattern.groups + 1)
        expected += "".join(f"<{match.group(n)}>" for n in numbers) + ";" if match else ";"
    test = f'[[ $x =~ {written} ]] && printf "<%s>" "${{BASH_REMATCH[@]}}"'
    return Case(f"for x in {shlex.join(texts)}; do {test}; printf ';'; done", expected)


def _glob(chance: Random) -> Case | None:
    written = random_patterns.glob(chance)
    if (pattern := _shell_pattern(written).glob()) is None:
        return None
    texts = _texts(chance, pattern, whole=True)
    expected = "".join("0" if matches_whole(pattern, text) else "1" for text in texts)
    return Case(
        f"for x in {shlex.join(texts)}; do [[ $x == {written} ]]; printf $?; done", expected
    )


def _expansion(chance: Random) -> Case | None:
    inner = random_patterns.expansion(chance)
    if (example := parameters.example(inner)) is None:
        return None
    return Case(f'x={shlex.quote(example.input)}; printf %s "${{{inner}}}"', example.output)


def _piped(text: str, command: list[str], expected: str) -> Case:
    spelled = "".join(f"\\{ord(c):03o}" if c in "%\\\0" else c for c in text)
    return Case(f"printf -- {shlex.quote(spelled)}'\\n' | {shlex.join(command)}", expected)


def _filter(command: list[str]) -> Case | None:
    reading = read_code(shlex.join(command))
    example = reading.example if reading else None
    return _piped(example.input, command, example.output) if example else None


def _format(chance: Random, kind: str) -> Case | None:
    text = random_patterns.format_of(chance, kind)
    items = formats.parse(Program(text), cast(formats.Kind, kind))
    if items is None:
        return None
    values = printing.arguments(items) if kind == "printf" else []
    code = " ".join([_FORMATTERS[kind].format(shlex.quote(text)), *values])
    ending = "\n" if kind in ("date", "stat") else ""
    return Case(
        f"{code}; printf .", printing.printed(items, cast(formats.Kind, kind)) + ending + "."
    )


KINDS: dict[str, Callable[[Random], Case | None]] = {
    "grep matching": _grep_matching,
    "[[ =~ ]]": _bash_regex,
    "globs": _glob,
    "expansions": _expansion,
    "grep": lambda chance: _filter(random_patterns.grep(chance)),
    "tr": lambda chance: _filter(random_patterns.tr(chance)),
    "cut": lambda chance: _filter(random_patterns.cut(chance)),
    "printf": lambda chance: _format(chance, "printf"),
    "date": lambda chance: _format(chance, "date"),
    "stat": lambda chance: _format(chance, chance.choice(("stat", "stat-printf"))),
    "find": lambda chance: _format(chance, "find"),
    "git": lambda chance: _format(chance, "git"),
}


def generated(kind: str, count: int, seed: int) -> list[Case]:
    chance = Random(seed)
    cases: dict[Case, None] = {}
    for _ in range(count * 20):
        with suppress(Unsure):
            if len(cases) < count and (case := KINDS[kind](chance)):
                cases[case] = None
    return list(cases)


def from_snapshots() -> list[Case]:
    lines = (line for file in SNAPSHOTS.glob("*.txt") for line in file.read_text().splitlines())
    cases: list[Case | None] = []
    for stage in sorted({stage.strip() for line in lines for stage in line.split(" | ")}):
        if stage.startswith(("grep ", "tr ", "cut ")):
            with suppress(ValueError):
                words = shlex.split(stage)
                # Only a call that reads its standard input has an example.
                cases.append(_filter(words) or _filter(words[:-1]))
    return list(dict.fromkeys(filter(None, cases)))


def disagreements(cases: list[Case]) -> Iterator[tuple[Case, str]]:
    script = _SETUP + "".join(f"{case.code}\nprintf '{_SEPARATOR}'\n" for case in cases)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cases.sh").write_text(script)
        environment = {"PATH": os.environ["PATH"], "HOME": folder}
        done = subprocess.run(
            ["bash", "cases.sh"], cwd=folder, env=environment, capture_output=True
        )
    outputs = done.stdout.decode("latin-1").split(_SEPARATOR)[:-1]
    for case, output in zip(cases, outputs, strict=True):
        if output.removesuffix("\n") != case.expected:
            yield case, output


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=500, help="cases of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kind", action="append", choices=KINDS, help="only this; may be repeated")
    arguments = parser.parse_args()
    sets = {
        kind: generated(kind, arguments.each, arguments.seed) for kind in arguments.kind or KINDS
    }
    sets |= {} if arguments.kind else {"snapshots": from_snapshots()}
    total = 0
    for kind, cases in sets.items():
        wrong = list(disagreements(cases))
        total += len(wrong)
        print(f"{kind}: {len(cases)} cases, {len(wrong)} disagree")
        for case, output in wrong[:8]:
            print(f"  {case.code}\n    ours {case.expected!r}\n    real {output!r}")
    print(f"In all: {sum(map(len, sets.values()))} cases, {total} disagree")
    return 1 if total else 0


if __name__ == "__main__":
    sys.exit(main())
