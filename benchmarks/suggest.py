"""Time "Generate command" over LSP, on the everyday validation requests."""

import argparse
import json
import time
from pathlib import Path
from statistics import median, quantiles

from latency import Subject, peak_mb, row

from bash2com.ide.explainer import Explainer
from bash2com_model.errors import DeviceError
from lsp_client import SERVER, Client

REQUESTS = Path(__file__).parents[1] / "training/data/everyday/valid.jsonl"
TARGET_MS = 150


def ask(client: Client, request: str, uri: str) -> tuple[float, int]:
    """Open a script that is one comment. Return the milliseconds to its actions, and how many."""
    start = {"line": 0, "character": 0}
    params = {
        "textDocument": {"uri": uri},
        "range": {"start": start, "end": start},
        "context": {"diagnostics": [], "triggerKind": 1},
    }
    began = time.perf_counter()
    client.open(f"# {request}\n", uri)
    actions = client.request("textDocument/codeAction", params)
    taken = (time.perf_counter() - began) * 1000
    return taken, sum(action["title"].startswith("Generate command:") for action in actions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    device = parser.parse_args().device
    try:
        Explainer(None, device).load()
    except DeviceError as error:
        print(f"Skipped: {error}")
        return
    cases = map(json.loads, REQUESTS.read_text(encoding="utf-8").splitlines())
    requests = [case["text"] for case in cases if case["commands"]]
    with Subject(SERVER, {"device": device}).start() as client:
        answers = [ask(client, text, f"file:///{n}.sh") for n, text in enumerate(requests)]
        memory = peak_mb(client)
    first, *times = (taken for taken, _ in answers)
    print(f"{len(requests)} requests, {sum(count for _, count in answers)} suggestions.")
    print(f"The first request loads the network: {first:.0f} ms. Peak memory: {memory:.0f} MB.")
    print(f"95th percentile: {quantiles(times, n=20, method='inclusive')[-1]:.0f} ms.")
    middle = median(times)
    row("Generate command, median", middle, None, "ms", f"< {TARGET_MS} ms", middle < TARGET_MS)


if __name__ == "__main__":
    main()
