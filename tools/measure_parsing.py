"""Prints the CPU time and memory that finding statements takes, for scripts of several sizes."""

import time
import tracemalloc
from collections import deque
from collections.abc import Callable

from bash2com.shell.script import Script

TEN_LINES = """# Packs a folder.
pack_%d() {
  if [ -d "$1" ]; then
    tar -czf "$(basename "$1").tgz" "$1" 2>/dev/null
  fi
}
name=${1:-x}
grep -v '^#' list | sort -u >out
echo "done with $name"
rm -f out
"""


def milliseconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) * 1000


def measure(lines: int) -> str:
    text = "".join(TEN_LINES % index for index in range(lines // 10))
    tracemalloc.start()
    script = Script(text)
    deque(script.statements(), maxlen=0)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    middle = script.line_start(lines // 2 - 1)
    script = script.edited(middle, middle, " ")

    def typing(new_text: str) -> float:
        return milliseconds(lambda: script.edited(middle, middle, new_text).statement_at(middle), 9)

    times = [
        milliseconds(lambda: Script(text)),
        milliseconds(lambda: deque(script.statements(), maxlen=0)),
        *map(typing, ["x", "if a; then\n", 'echo "a\n']),
    ]
    return f"| {lines:,} | {' | '.join(f'{each:,.2f}' for each in times)} | {megabytes:.1f} |"


if __name__ == "__main__":
    print("| Lines | Open | All statements | Edit | Open `if` | Open quote | Peak MB |")
    for size in 100, 1_000, 10_000, 100_000:
        print(measure(size), flush=True)
