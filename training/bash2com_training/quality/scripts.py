"""On a random sample of real statements: headlines to judge, and what the network adds."""

import argparse
import json
import random
import sys
from pathlib import Path
from statistics import fmean, median

from bash2com.ide.choosing import code_of
from bash2com.ide.explainer import Explainer
from bash2com.shell.script import Script
from bash2com_model.devices import NO_MODEL

_LONG = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="SCRIPT")
    parser.add_argument("--sample", type=int, default=2000, help="how many statements to print")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", type=Path, metavar="DIR")
    options = parser.parse_args()
    scripts = [
        Script(file.read_text(encoding="utf-8", errors="replace"), path=str(file))
        for file in options.files
    ]
    statements = [(script, s) for script in scripts for s in script.statements() if not s.problem]
    count = min(options.sample, len(statements))
    network, rules = Explainer(options.model), Explainer(NO_MODEL)
    rows = []
    for index in sorted(random.Random(options.seed).sample(range(len(statements)), count)):
        script, statement = statements[index]
        answer = network.explain(script, statement)
        row = {
            "file": script.path,
            "line": str(statement.line),
            "statement": statement.code,
            "whole": code_of(statement),
            "source": answer.source,
            "network": answer.summary.plain(),
            "rules": rules.explain(script, statement).summary.plain(),
        }
        rows.append(row)
        print(json.dumps(row))
    long = [row for row in rows if len(row["statement"]) > _LONG]
    report = [
        f"{count} of {len(statements)} statements, {len(long)} over {_LONG} characters",
        f"the network chose for {fmean(row['source'] == 'model' for row in rows):.1%}",
        f"it differs from the rules for {fmean(r['network'] != r['rules'] for r in rows):.1%}",
    ]
    for system in ("network", "rules") if long else ():
        words = median(len(row[system].split()) for row in long)
        longer = fmean(len(row[system]) > len(row["statement"]) for row in long)
        report.append(f"{system}, long ones: median {words} words, {longer:.1%} longer than code")
    print(*report, sep="\n", file=sys.stderr)


if __name__ == "__main__":
    main()
