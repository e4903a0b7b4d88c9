"""Mixed edits, hovers and cancellations against the real server.

It fails on any error, on any answer that differs from a fresh reading of the text that it was
asked about, and on memory that grows.
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from bash2com.ide.explainer import Explainer
from bash2com.lsp.hover import hover_text
from bash2com.shell.script import Script
from lsp_client import URI, Client, ResponseError

COMMANDS = Path(__file__).with_name("commands.sh").read_text().splitlines()
KEYSTROKES = [*"abc -|;&'\"$(){}\\#\n\t\fé😀", "if true; then\n", "fi\n", "cat <<E\n", "\nE\n"]
REQUEST_CANCELLED = -32800
MOST_GROWTH_MB = 10


class Soak:
    def __init__(self, client: Client, seed: int) -> None:
        self.counts: Counter[str] = Counter()
        self._client = client
        self._random = random.Random(seed)
        self._explainer = Explainer(device="cpu")
        self._open()

    def step(self) -> None:
        steps = [self._type, self._add_line, self._hover, self._overtake, self._cancel, self._open]
        step = self._random.choices(steps, weights=[20, 15, 40, 12, 12, 1])[0]
        self.counts[step.__name__.strip("_")] += 1
        step()

    def _open(self) -> None:
        if URI in self._client.texts:
            self._client.close()
        self._client.open("".join(f"{line}\n" for line in self._random.sample(COMMANDS, 30)))

    def _anywhere(self) -> int:
        return self._random.randint(0, len(self._client.texts[URI]))

    def _type(self) -> None:
        start = self._anywhere()
        end = min(start + self._random.choice([0, 0, 1, 40]), len(self._client.texts[URI]))
        self._client.edit(start, end, self._random.choice(KEYSTROKES))

    def _add_line(self) -> None:
        start = self._client.texts[URI].rfind("\n", 0, self._anywhere()) + 1
        self._client.edit(start, start, f"{self._random.choice(COMMANDS)}\n")

    def _hover(self) -> None:
        offset = self._anywhere()
        self._compare(self._client.hover(offset), self._expected(offset))

    def _overtake(self) -> None:
        """An edit follows the hover at once. Its answer must be the old text's, or nothing."""
        offset = self._anywhere()
        expected = self._expected(offset)
        request = self._client.start("textDocument/hover", self._client.at(offset))
        self._add_line()
        if answer := self._client.result(request):
            self._compare(answer, expected)

    def _cancel(self) -> None:
        offset = self._anywhere()
        request = self._client.start("textDocument/hover", self._client.at(offset))
        self._client.notify("$/cancelRequest", {"id": request})
        try:
            self._compare(self._client.result(request), self._expected(offset))
        except ResponseError as error:
            if error.code != REQUEST_CANCELLED:
                raise
            self.counts["cancelled in time"] += 1

    def _expected(self, offset: int) -> dict | None:
        script = Script(self._client.texts[URI])
        statement = script.statement_at(offset)
        if statement is None or statement.problem:
            return None
        explanation = self._explainer.explain(script, statement)
        text = hover_text(explanation, offset - statement.start, markdown=True, parts=True)
        span = self._client.range(statement.start, statement.end)
        return {"contents": {"kind": "markdown", "value": text}, "range": span}

    def _compare(self, answer: dict | None, expected: dict | None) -> None:
        if answer != expected:
            sys.exit(f"Wrong answer:\n{answer}\nExpected:\n{expected}\n{self._client.texts[URI]!r}")
        self.counts["answers compared"] += expected is not None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    memory = []
    with Client() as client:
        client.initialize(options={"device": "cpu"})
        client.loaded()
        soak = Soak(client, arguments.seed)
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
