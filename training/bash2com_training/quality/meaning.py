"""Scores the complete sentences of the meaning cases."""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from bash2com.ide.explainer import Explainer
from bash2com.text.prose import Text
from bash2com_model.devices import NO_MODEL

CASES = Path(__file__).parents[2] / "data" / "meaning.jsonl"


def fits(case: dict[str, Any], sentence: Text) -> bool:
    text = re.sub("[`'\"]", "", sentence.plain())
    found = {
        pattern for pattern in case["must"] + case["must_not"] if re.search(pattern, text, re.I)
    }
    return found.issuperset(case["must"]) and found.isdisjoint(case["must_not"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", default=CASES)
    explainer = Explainer(NO_MODEL)
    total: Counter[str] = Counter()
    passed: Counter[str] = Counter()
    for line in parser.parse_args().cases.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        sentence = explainer.explain_code(case["code"]).complete
        verdict = fits(case, sentence)
        print(f"{case['code']}\n  {'ok' if verdict else 'FAILS'}: {sentence.plain()}")
        total.update(("all", case["kind"]))
        passed.update(("all", case["kind"]) * verdict)
    for kind in sorted(total):
        print(f"{kind}: {passed[kind]}/{total[kind]} ({passed[kind] / total[kind]:.1%})")


if __name__ == "__main__":
    main()
