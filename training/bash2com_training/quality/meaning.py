"""Scores summaries on meaning cases, and the network's first candidates before the check."""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from bash2com.neural.check import accepts
from bash2com.neural.masking import HOUSE

from bash2com.ide.explainer import Explainer
from bash2com.text.prose import Text
from bash2com_training.pairs.build import read

CASES = Path(__file__).parents[2] / "data" / "meaning.jsonl"
# The kinds that are ordinary commands, for which the network is meant to write.
COMMAND_KINDS = ("files", "text", "tools")


def fits(case: dict[str, Any], summary: Text | None) -> bool:
    if summary is None:
        return False
    text = re.sub("[`'\"]", "", summary.plain())
    found = {
        pattern for pattern in case["must"] + case["must_not"] if re.search(pattern, text, re.I)
    }
    return found.issuperset(case["must"]) and found.isdisjoint(case["must_not"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", default=CASES)
    parser.add_argument("--model", type=Path, metavar="DIR")
    options = parser.parse_args()
    explainer = Explainer(options.model)
    total: Counter[str] = Counter()
    passed: Counter[str] = Counter()

    def record(measure: str, success: bool) -> None:
        total[measure] += 1
        passed[measure] += success

    for line in options.cases.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        answer = explainer.explain_code(case["code"])
        verdict = fits(case, answer.summary)
        print(case["code"])
        print(f"  {'ok' if verdict else 'FAILS'}, {answer.source}: {answer.summary.plain()}")
        record("summaries that fit the patterns", verdict)
        record(f"summaries that fit the patterns: {case['kind']}", verdict)
        if case["kind"] not in COMMAND_KINDS:
            continue
        record("commands: summaries written by the network", answer.source == "model")
        if found := read(case["code"]):
            reading, masked = found
            (candidates,) = explainer.load().generate([f"{HOUSE} {masked.source}"], 1)
            first = masked.restore(candidates[0].text) if candidates else None
            record("commands: unchecked first candidates that fit the patterns", fits(case, first))
            record(
                "commands: first candidates that pass the check",
                bool(first and accepts(reading.wording, first)),
            )
    for measure in sorted(total):
        share = passed[measure] / total[measure]
        print(f"{measure}: {passed[measure]}/{total[measure]} ({share:.1%})")


if __name__ == "__main__":
    main()
