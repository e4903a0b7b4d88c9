"""Time `bash2com overview` and `comment` against ShellCheck, in processor time.

Usage: python benchmarks/overview.py [SCRIPT...]
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

COMMANDS = Path(__file__).with_name("commands.sh").read_text().splitlines()
BASH2COM = str(Path(sys.executable).with_name("bash2com"))
SIZES = (5_000, 12_500, 25_000, 50_000)
# Time and memory may grow this much faster than the script and still count as linear.
SLACK = 1.5
HEAD = """#!/bin/bash
PREFIX=${PREFIX:-/opt/app}
log() { echo "$*" >> "$PREFIX/log"; }
fetch() { curl -fsSL "$1" -o "$2"; }
"""
STEP = """step_{0}() {{
  local dir="$PREFIX/part{0}"
  log "step {0}"
  if [ ! -d "$dir" ]; then
    sudo mkdir -p "$dir"
  fi
  fetch "https://example.com/{0}.tgz" "$dir/part.tgz"
  {1}
}}
step_{0}
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def generated(lines: int) -> str:
    """An installer whose functions all differ, so that nothing is worked out only once."""
    steps = (lines - HEAD.count("\n")) // STEP.count("\n") + 1
    commands = [line for line in COMMANDS if line and not line.startswith("#")]
    return HEAD + "".join(STEP.format(n, commands[n % len(commands)]) for n in range(steps))


def cost(command: list[str], runs: int, statuses: tuple[int, ...] = (0,)) -> Cost:
    """The least of some runs, with the process's children counted."""
    found = []
    for _ in range(runs):
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            sys.exit(f"{' '.join(command)} ended with status {process.returncode}.")
        unit = 2**20 if sys.platform == "darwin" else 2**10
        found.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit))
    return min(found)


def shellcheck(paths: list[Path], runs: int) -> Cost:
    return cost(["shellcheck", "--shell=bash", *map(str, paths)], runs, statuses=(0, 1))


def show(label: str, *costs: Cost) -> None:
    cells = (f"{each.seconds:.2f} s, {each.megabytes:.0f} MB" for each in costs)
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def growth(folder: Path, runs: int) -> bool:
    print("| Generated script | Cost |\n|---|---|")
    costs = []
    for size in SIZES:
        path = folder / f"{size}.sh"
        path.write_text(generated(size))
        costs.append(cost([BASH2COM, "overview", str(path)], runs))
        show(f"`overview`, {size:,} lines", costs[-1])
    peer = shellcheck([folder / f"{SIZES[0]}.sh"], runs)
    show(f"ShellCheck, {SIZES[0]:,} lines", peer)
    allowed = SLACK * SIZES[-1] / SIZES[0]
    linear = all(last <= allowed * first for first, last in zip(costs[0], costs[-1], strict=True))
    faster = costs[0].seconds < peer.seconds
    print(f"\nFaster than ShellCheck: {faster}. About linear: {linear}.\n")
    return faster and linear


def compare(paths: list[Path], runs: int) -> None:
    print("| Script | `overview` | `comment` | ShellCheck |\n|---|---|---|---|")
    for path in paths:
        ours = [cost([BASH2COM, command, str(path)], runs) for command in ("overview", "comment")]
        lines = path.read_bytes().count(b"\n")
        show(f"`{path.name}`, {lines:,} lines", *ours, shellcheck([path], runs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path, help="real scripts to time as well")
    parser.add_argument("--runs", type=int, default=3, help="the least of this many counts")
    parser.add_argument("--only-given", action="store_true", help="skip the generated scripts")
    arguments = parser.parse_args()
    if not shutil.which("shellcheck"):
        sys.exit("shellcheck is not on the PATH.")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    with tempfile.TemporaryDirectory() as folder:
        passed = arguments.only_given or growth(Path(folder), arguments.runs)
    if arguments.scripts:
        compare(arguments.scripts, arguments.runs)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
