"""Mixed edits, hovers and cancellations against the real server.

A script, the library that it sources and three host files are edited in turn. It fails on any
error, on any answer that differs from a fresh reading of the texts, and on memory that grows.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from bash2com.ide import passages, sourced
from bash2com.ide.explainer import Explainer
from bash2com.ide.files import opened
from bash2com.lsp.hover import hover_text
from lsp_client import Client, ResponseError

COMMANDS = Path(__file__).with_name("commands.sh").read_text().splitlines()
# The script's lines mean what the library's lines make them mean.
DEFINITIONS = [
    *(f"RUN='{program}'" for program in ("rm -rf", "ls -l", "chmod -R 777")),
    *(f"dir={path}" for path in ("/etc", "/srv/app", "$(mktemp -d)")),
    *(f'tidy() {{ {program} "$1"; }}' for program in ("rm -r", "du -sh", "$RUN")),
    *(f'fetch() {{ {program} "$2" "$1"; }}' for program in ("curl -o", "cp -t")),
    "set -eu",
]
USES = ['$RUN "$dir"', "tidy /var/cache", 'tidy "$dir"', "fetch https://example.com/i i; sh i"]
SCRIPT, LIBRARY = "main.sh", "lib.sh"
# By file: its language, how it starts, and the form of a line that holds a command.
FILES = {
    SCRIPT: ("shellscript", f". ./{LIBRARY}\n", "{}\n"),
    LIBRARY: ("shellscript", "", "{}\n"),
    ".github/workflows/ci.yml": (
        "yaml",
        "on: push\njobs:\n  build:\n    runs-on: ubuntu-latest\n    steps:\n      - run: |\n",
        "          {}\n",
    ),
    "Dockerfile": ("dockerfile", "FROM debian:12\n", "RUN {}\n"),
    "Makefile": ("makefile", "all:\n", "\t{}\n"),
}
KEYSTROKES = [*"abc -|;&'\"$(){}\\#\n\t\fé😀", "if true; then\n", "fi\n", "cat <<E\n", "\nE\n"]
REQUEST_CANCELLED = -32800
MOST_GROWTH_MB = 10


class Soak:
    def __init__(self, client: Client, folder: Path, seed: int) -> None:
        self.counts: Counter[str] = Counter()
        self._client, self._folder = client, folder
        self._random = random.Random(seed)
        self._explainer = Explainer(device="cpu")
        self._name = LIBRARY  # The file that the present step is about.
        self._save_library()

    def step(self) -> None:
        weights = {
            self._type: 12,
            self._add_line: 20,
            self._hover: 40,
            self._overtake: 10,
            self._cancel: 10,
            self._open: 4,
            self._close: 2,
            self._save_library: 2,
        }
        self._name = self._random.choice([SCRIPT, SCRIPT, *FILES])
        if self._uri not in self._client.texts:
            self._open()
        step = self._random.choices([*weights], [*weights.values()])[0]
        self.counts[step.__name__.strip("_").replace("_", " ")] += 1
        step()

    @property
    def _uri(self) -> str:
        return (self._folder / self._name).as_uri()

    @property
    def _text(self) -> str:
        return self._client.texts[self._uri]

    def _line(self) -> str:
        pools = [DEFINITIONS] if self._name == LIBRARY else [COMMANDS, COMMANDS, USES, DEFINITIONS]
        return FILES[self._name][2].format(self._random.choice(self._random.choice(pools)))

    def _new_text(self) -> str:
        return FILES[self._name][1] + "".join(self._line() for _ in range(20))

    def _open(self) -> None:
        if self._uri in self._client.texts:
            self._close()
        self._client.open(self._new_text(), self._uri, FILES[self._name][0])

    def _close(self) -> None:
        self._client.close(self._uri)

    def _save_library(self) -> None:
        """Another program changes the file. Its size tells so, however coarse the clock is."""
        self._name = LIBRARY
        size = 1000 + self.counts["save library"]
        (self._folder / LIBRARY).write_text(self._new_text().ljust(size))

    def _anywhere(self) -> int:
        return self._random.randint(len(FILES[self._name][1][: len(self._text)]), len(self._text))

    def _type(self) -> None:
        start = self._anywhere()
        end = min(start + self._random.choice([0, 0, 1, 40]), len(self._text))
        self._client.edit(start, end, self._random.choice(KEYSTROKES), self._uri)

    def _add_line(self) -> None:
        start = self._text.rfind("\n", 0, self._anywhere()) + 1
        self._client.edit(start, start, self._line(), self._uri)

    def _hover(self) -> None:
        offset = self._anywhere()
        self._compare(self._client.hover(offset, self._uri), self._expected(offset))

    def _overtake(self) -> None:
        """An edit follows the hover at once. Its answer must be the old text's, or nothing."""
        offset = self._anywhere()
        expected = self._expected(offset)
        request = self._client.start("textDocument/hover", self._client.at(offset, self._uri))
        self._add_line()
        if answer := self._client.result(request):
            self._compare(answer, expected)

    def _cancel(self) -> None:
        offset = self._anywhere()
        request = self._client.start("textDocument/hover", self._client.at(offset, self._uri))
        self._client.notify("$/cancelRequest", {"id": request})
        try:
            self._compare(self._client.result(request), self._expected(offset))
        except ResponseError as error:
            if error.code != REQUEST_CANCELLED:
                raise
            self.counts["cancelled in time"] += 1

    def _expected(self, offset: int) -> dict | None:
        library = self._folder / LIBRARY
        sourced.unsaved[str(library)] = self._client.texts.get(
            library.as_uri(), library.read_text()
        )
        passage = opened(str(self._folder / self._name), self._text).passage_at(offset)
        if passage is None or (passage.problem and not passage.risks):
            return None
        explanation = passages.explain(self._explainer, passage)
        text = hover_text(explanation, offset - passage.start, markdown=True, parts=True)
        span = self._client.range(passage.start, passage.end, self._uri)
        return {"contents": {"kind": "markdown", "value": text}, "range": span}

    def _compare(self, answer: dict | None, expected: dict | None) -> None:
        if answer != expected:
            sys.exit(f"Wrong answer:\n{answer}\nExpected:\n{expected}\n{self._client.texts!r}")
        if expected:
            self.counts["answers compared"] += 1
            self.counts["answers in hosts"] += self._name not in (SCRIPT, LIBRARY)
            self.counts[f"answers that cite {LIBRARY}"] += LIBRARY in str(expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    memory = []
    with Client() as client, tempfile.TemporaryDirectory() as folder:
        client.initialize(options={"device": "cpu"})
        client.loaded()
        soak = Soak(client, Path(folder), arguments.seed)
        for _ in range(10):
            for _ in range(arguments.steps // 10):
                soak.step()
            memory.append(psutil.Process(client.process.pid).memory_info().rss / 1e6)
        if complaints := client.messages() or client.log():
            sys.exit(f"The server complained:\n{complaints}")

    print(", ".join(f"{name}: {count}" for name, count in sorted(soak.counts.items())))
    print("MB after each tenth:", " ".join(f"{size:.0f}" for size in memory))
    # Bounded caches fill during the first half.
    if memory[-1] - memory[4] > MOST_GROWTH_MB:
        sys.exit("Memory grew during the second half.")
    print("No error, no stale answer, flat memory.")


if __name__ == "__main__":
    main()
