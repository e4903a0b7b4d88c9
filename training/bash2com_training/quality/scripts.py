"""On real scripts: the share of options that have a meaning, and a random sample to judge."""

import argparse
import random
from pathlib import Path

from bash2com.ide.explainer import Explainer
from bash2com.ide.flows import flow_of
from bash2com.phrasing.reader import read_statement
from bash2com.shell.script import Script


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="SCRIPT")
    parser.add_argument("--sample", type=int, default=200, help="how many statements to print")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    scripts = [Script(file.read_text(encoding="utf-8", errors="replace")) for file in options.files]
    statements = [(script, s) for script in scripts for s in script.statements() if not s.problem]
    explainer = Explainer()
    for script, statement in random.Random(options.seed).sample(statements, options.sample):
        answer = explainer.explain(script, statement)
        print(f"{statement.code}\n  {answer.source}: {answer.summary.plain()}")
    readings = (read_statement(flow_of(script), statement) for script, statement in statements)
    known = [p.meaning is not None for r in readings for p in r.parts if p.role == "option"]
    print(f"{len(statements)} statements in {len(scripts)} scripts")
    print(f"options with a meaning: {sum(known)}/{len(known)} ({sum(known) / len(known):.1%})")


if __name__ == "__main__":
    main()
