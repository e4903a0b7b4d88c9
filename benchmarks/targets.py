"""Print the main speed figures, each a ratio within this run, beside its target.

The status is 1 if any is missed. Use an idle machine.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from latency import (
    COMMANDS,
    Subject,
    find_peer,
    system_scripts,
    time_after_edit,
    time_hovers,
    time_start,
)
from overview import BASH2COM, cost, shellcheck

from lsp_client import SERVER

SCRIPTS = 150
BARE_PYTHON = [sys.executable, "-c", "import argparse, json, re"]


class Row(NamedTuple):
    measure: str
    ours: list[float]  # Of several, the worst counts.
    other: float
    unit: str
    target: float


def against_the_peer(subject: Subject, peer: Subject) -> Iterator[Row]:
    ours, theirs = time_hovers(subject), time_hovers(peer)
    measure = "New hover, median, against bash-language-server"
    yield Row(measure, [median(ours.first)], median(theirs.first), "ms", 0.1)
    start, peer_start = time_start(subject.first_hover), time_start(peer.first_hover)
    yield Row("Start to first hover, against the same", [start], peer_start, "ms", 0.8)
    yield Row("Peak memory, against the same", [ours.peak_mb], theirs.peak_mb, "MB", 0.75)


def one_explain(options: list[str]) -> Iterator[Row]:
    """Only a command that gives the network a choice loads it, so there are two medians."""
    explain = [BASH2COM, *options, "explain"]
    records = subprocess.check_output([*explain, "--json", *COMMANDS]).splitlines()
    ours: dict[str, list[float]] = {"composed": [], "model": []}
    bare = []
    for code, record in zip(COMMANDS, records, strict=True):
        ours[json.loads(record)["source"]].append(1000 * cost([*explain, code], 1).seconds)
        bare.append(1000 * cost(BARE_PYTHON, 1).seconds)
    measure = (
        f"One `explain`, in processor time, against `python -c '{BARE_PYTHON[-1]}'`: "
        f"{len(ours['composed'])} commands without the network and {len(ours['model'])} with it"
    )
    yield Row(measure, [median(times) for times in ours.values() if times], median(bare), "ms", 8)


def whole_scripts(options: list[str], paths: list[Path]) -> Iterator[Row]:
    ours = [
        cost([BASH2COM, *options, command, *map(str, paths)], 3).seconds
        for command in ("comment", "overview")
    ]
    measure = (
        f"`comment` and `overview` on {len(paths)} real scripts, in processor time, "
        "against ShellCheck"
    )
    yield Row(measure, ours, shellcheck(paths, 3).seconds, "s", 0.5)


def long_function(subject: Subject) -> Iterator[Row]:
    long, short = time_after_edit(subject, 10_000, in_function=True), time_after_edit(subject, 100)
    measure = "Edit and hover inside a 10,000-line function, against a short script"
    yield Row(measure, [long], short, "ms", 3)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path, help="default: some of the system's")
    parser.add_argument("--peer", default="bash-language-server", help="the peer's program")
    parser.add_argument("--model", help="a bundle, or `none` (default: the shipped one)")
    arguments = parser.parse_args()
    if not shutil.which("shellcheck"):
        sys.exit("shellcheck is not on the PATH.")
    peer, version = find_peer(arguments.peer)
    # An installed package starts from compiled bytecode, so a checkout must be allowed to as well.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    settings = {"device": "cpu"} | ({"model": arguments.model} if arguments.model else {})
    options = [f"--{name}={value}" for name, value in settings.items()]
    subject = Subject(SERVER, settings)
    cost([BASH2COM, *options, "explain", *COMMANDS], 1)

    print(f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
    print(f"Python {platform.python_version()}, bash-language-server {version}.\n")
    print("| Measure | bash2com | Against | Ratio | Target |\n|---|---|---|---|---|")
    missed = False
    for rows in (
        against_the_peer(subject, peer),
        one_explain(options),
        whole_scripts(options, arguments.scripts or system_scripts(SCRIPTS)),
        long_function(subject),
    ):
        for measure, ours, other, unit, target in rows:
            missed |= max(ours) > target * other
            figures = " and ".join(f"{each:.1f}" for each in ours)
            ratios = " and ".join(f"{each / other:.2f}" for each in ours)
            cells = measure, f"{figures} {unit}", f"{other:.1f} {unit}", ratios, str(target)
            print(f"| {' | '.join(cells)} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
