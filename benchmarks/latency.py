"""Time many kinds of request over LSP. `targets.py` has the main figures."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import median, quantiles

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from bash2com.ide.comments import comment_site
from bash2com.ide.explainer import Explainer
from bash2com.shell.script import Script
from bash2com_model.errors import DeviceError, ModelError
from lsp_client import SERVER, URI, Client

COMMANDS = Path(__file__).with_name("commands.sh").read_text().splitlines()
HOVER = "textDocument/hover"
STARTS = 5
SYSTEM_SCRIPTS = 60
IDLE_SECONDS = 3


@dataclass(frozen=True)
class Subject:
    command: list[str]
    options: dict[str, str] | None = None  # The peer has none.

    def start(self) -> Client:
        """A server with its network loaded, so that no measured hover goes without it."""
        client = self.first_hover()
        while self.options and client.request("bash2com/status")["state"] == "loading":
            time.sleep(0.005)
        return client

    def first_hover(self) -> Client:
        """A server that has answered its first hover, about none of the measured commands."""
        client = Client(self.command)
        client.initialize(options=self.options)
        client.open("#!/bin/bash\nnice -n 5 make\n")
        if not client.hover(13):
            sys.exit(f"{self.command[0]} gave no hover. The peer needs `man` and `col`.")
        return client


@dataclass(frozen=True)
class Hovers:
    first: list[float]
    repeated: list[float]
    answered: int
    peak_mb: float
    idle_cpu_ms: float


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - start) * 1000


def peak_mb(client: Client) -> float:
    status = Path(f"/proc/{client.process.pid}/status")
    if status.exists():
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e6
    return psutil.Process(client.process.pid).memory_info().rss / 1e6


def time_start(start: Callable[[], Client]) -> float:
    times = []
    for _ in range(STARTS):
        began = time.perf_counter()
        with start():
            times.append((time.perf_counter() - began) * 1000)
    return median(times)


def time_hovers(subject: Subject) -> Hovers:
    first, repeated, answered = [], [], 0
    with subject.start() as client:
        for number, command in enumerate(COMMANDS):
            uri = f"file:///scripts/{number}.sh"
            began = time.perf_counter()
            client.open(f"#!/bin/bash\n{command}\n", uri)
            answered += bool(client.hover(13, uri))
            first.append((time.perf_counter() - began) * 1000)
            repeated.append(milliseconds(client.hover, 13, uri))
        time.sleep(1)
        process = psutil.Process(client.process.pid)
        busy = sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        idle = (sum(process.cpu_times()[:2]) - busy) * 1000
        peak = peak_mb(client)
    return Hovers(first, repeated, answered, peak, idle)


def time_after_pause(subject: Subject, lines_down: int) -> float:
    """Hover a line, pause as a reader does, then hover again. A pause also cools the caches."""
    times = []
    with subject.start() as client:
        cursors = client.open("".join(f"‸{command}\n" for command in COMMANDS))
        for here, following in zip(cursors[::6], cursors[lines_down::6], strict=True):
            client.hover(here)
            time.sleep(1)
            times.append(milliseconds(client.request, HOVER, client.at(following)))
    return median(times)


def long_script(lines: int) -> str:
    return "".join(f"{command}\n" for command in islice(cycle(COMMANDS), lines))


def time_after_edit(subject: Subject, lines: int, in_function: bool = False) -> float:
    """Replace the middle line by a command that the server has not seen, then hover it."""
    times = []
    text = "".join(f"echo {number}\n" for number in range(lines))
    with subject.start() as client:
        client.open(f"main() {{\n{text}}}\nmain\n" if in_function else text)
        start = {"line": lines // 2, "character": 0}
        line = {"start": start, "end": {"line": lines // 2 + 1, "character": 0}}
        middle = {"textDocument": {"uri": URI}, "position": start}
        client.request(HOVER, middle)
        for command in COMMANDS:
            began = time.perf_counter()
            client.change([{"range": line, "text": f"{command}\n"}], "")
            client.request(HOVER, middle)
            times.append((time.perf_counter() - began) * 1000)
    return median(times)


def workflow(lines: int) -> str:
    """Jobs of ten steps, each with a name and a short script."""
    job = "  job{0}:\n    runs-on: ubuntu-latest\n    steps:\n"
    step = "      - name: Step {0}\n        run: |\n          echo {0}\n          echo done\n"
    steps = ((job if n % 10 == 0 else "") + step for n in range(lines))
    text = "on: push\njobs:\n" + "".join(each.format(n) for n, each in enumerate(steps))
    return "".join(text.splitlines(keepends=True)[:lines])


def time_in_file(subject: Subject, text: str, uri: str, language: str) -> list[float]:
    """The server's processor milliseconds for a new hover, and for an edit with its hover."""
    marks = list(re.finditer("echo done", text))
    marks = marks[:: len(marks) // len(COMMANDS)]
    filled, cursors = text, []
    for mark, command in zip(marks, COMMANDS, strict=False):
        cursors.append(mark.start() + len(filled) - len(text))
        filled = filled[: cursors[-1]] + command + filled[cursors[-1] + len(mark[0]) :]
    with subject.start() as client:
        process = psutil.Process(client.process.pid)

        def each_costs(work: Callable[[int], object]) -> float:
            before = sum(process.cpu_times()[:2])
            for cursor in cursors:
                work(cursor)
            return (sum(process.cpu_times()[:2]) - before) * 1000 / len(cursors)

        def edit_and_hover(cursor: int) -> None:
            client.edit(cursor, cursor + 1, filled[cursor], uri)
            client.hover(cursor, uri)

        # What is loaded once would hide the difference, so the measured round is the second.
        client.open(filled, uri, language)
        each_costs(partial(client.hover, uri=uri))
        client.open(filled, uri, language)
        return [each_costs(partial(client.hover, uri=uri)), each_costs(edit_and_hover)]


def compare_hosts(subject: Subject) -> None:
    """The two files have the same commands on the same lines."""
    text = workflow(2_000)
    script = re.sub(r"(?m)^ *(?:(echo.*)|.*)$", lambda line: line[1] or "#", text)
    hosted = time_in_file(subject, text, "file:///r/.github/workflows/ci.yml", "yaml")
    plain = time_in_file(subject, script, URI, "shellscript")
    name = "in 2,000 lines of workflow against script, processor time"
    row(f"New hover {name}", hosted[0], plain[0], "ms", "≤ 2 times", hosted[0] <= 2 * plain[0])
    print(f"| Edit and hover {name} | {hosted[1]:.2f} ms | {plain[1]:.2f} ms | | |", flush=True)


def time_opening(subject: Subject, lines: int) -> tuple[float, float]:
    """Milliseconds to open a file and hover its last line, and the megabytes that it adds."""
    text = long_script(lines)
    with subject.start() as client:
        before = peak_mb(client)
        last = {"textDocument": {"uri": URI}, "position": {"line": lines - 1, "character": 0}}
        taken = milliseconds(client.open, text) + milliseconds(client.request, HOVER, last)
        return taken, peak_mb(client) - before


def system_scripts(count: int) -> list[Path]:
    found = []
    for path in sorted(chain(Path("/usr/bin").iterdir(), Path("/usr/sbin").iterdir())):
        if not path.is_symlink() and os.access(path, os.R_OK) and path.is_file():
            data = path.read_bytes() if path.stat().st_size < 20_000 else b""
            if re.match(rb"#! ?/(usr/)?bin/(ba)?sh\b", data) and data.isascii():
                found.append(path)
    return found[:count]


def statement_rates(subject: Subject, paths: list[Path]) -> tuple[int, float, float]:
    """The statements that can take a comment, and how many a second each way gets through."""
    count, hovering = 0, 0.0
    with subject.start() as client:
        for path in paths:
            script = Script(path.read_bytes().decode())
            hovering += milliseconds(client.open, script.text)
            for statement in script.statements():
                if not statement.problem and comment_site(script, statement):
                    hovering += milliseconds(client.request, HOVER, client.at(statement.start))
                    count += 1
    options = [f"--{name}={value}" for name, value in (subject.options or {}).items()]
    command = [
        str(Path(SERVER[0]).with_name("bash2com")),
        "comment",
        "--all",
        *options,
        *map(str, paths),
    ]
    run = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
    return count, 1000 * count / milliseconds(run, command), 1000 * count / hovering


def row(name: str, ours: float, other: float | None, unit: str, target: str, met: bool) -> None:
    against = "" if other is None else f"{other:,.2f} {unit}"
    verdict = "met" if met else "MISSED"
    print(f"| {name} | {ours:,.2f} {unit} | {against} | {target} | {verdict} |", flush=True)


def compare_hovers(subject: Subject, peer_subject: Subject) -> None:
    ours, peer = time_hovers(subject), time_hovers(peer_subject)
    print(f"Hovers answered, of {len(COMMANDS)}: bash2com {ours.answered}, peer {peer.answered}.\n")
    print("| Measure | bash2com | Against | Target | Result |\n|---|---|---|---|---|")
    theirs = median(peer.first)
    slow = quantiles(ours.first, n=20, method="inclusive")[-1]
    row("New hover, 95th percentile", slow, theirs, "ms", "< the peer's median", slow < theirs)
    for name, taken, repeat in [
        ("Repeated", median(ours.repeated), median(peer.repeated)),
        ("Prefetched", time_after_pause(subject, 1), time_after_pause(peer_subject, 0)),
    ]:
        row(f"{name} hover", taken, repeat, "ms", "≤ the peer's repeat", taken <= repeat)
    print(f"| Start until the network is loaded | {time_start(subject.start):,.2f} ms | | | |")
    idle = ours.idle_cpu_ms
    row(f"CPU in {IDLE_SECONDS} idle seconds", idle, peer.idle_cpu_ms, "ms", "none", idle == 0)


def find_peer(program: str) -> tuple[Subject, str]:
    """bash-language-server, and its version."""
    if not (path := shutil.which(program)):
        sys.exit("Run `npm install --global bash-language-server@5.8.1`, or give --peer.")
    version = subprocess.check_output([path, "--version"], text=True).split()[-1]
    return Subject([path, "start"]), version


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="bash-language-server", help="the peer's program")
    parser.add_argument("--model", type=Path, help="a bundle (default: the shipped one)")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--scripts", type=Path, nargs="+", help="default: some from /usr/bin")
    parser.add_argument("--hosts", action="store_true", help="only a workflow against a script")
    arguments = parser.parse_args()

    # An installed package starts from compiled bytecode, so a checkout must be allowed to as well.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    explainer = Explainer(arguments.model, arguments.device)
    try:
        runner = explainer.load()
    except DeviceError as error:
        print(f"Skipped: {error}")
        return
    except ModelError as error:
        sys.exit(str(error))
    model = {"model": str(arguments.model.resolve())} if arguments.model else {}
    subject = Subject(SERVER, {"device": arguments.device} | model)
    if arguments.hosts:
        return compare_hosts(subject)
    peer, version = find_peer(arguments.peer)
    worded = sum(explainer.explain_code(command).source == "model" for command in COMMANDS)
    print(f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}.")
    print(f"Encoder {runner.bundle.manifest.encoder} on {runner.device}; peer {version}.")
    print(f"The network chooses {worded} of the {len(COMMANDS)} summaries.")
    compare_hovers(subject, peer)

    large, small = time_after_edit(subject, 10_000), time_after_edit(subject, 100)
    name = "Edit and hover, 10,000 lines against 100"
    row(name, large, small, "ms", "≤ 2 times", large <= 2 * small)
    compare_hosts(subject)
    paths = arguments.scripts or system_scripts(SYSTEM_SCRIPTS)
    count, batched, single = statement_rates(subject, paths)
    name = f"`comment` against hovers, {count:,} statements in {len(paths)} files"
    row(name, batched, single, "a second", "≥ 5 times", batched >= 5 * single)

    print("\n| Lines | Open and hover the last | Memory added |\n|---|---|---|")
    for lines in (1_000, 10_000, 100_000):
        taken, added = time_opening(subject, lines)
        print(f"| {lines:,} | {taken:,.0f} ms | {added:,.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
