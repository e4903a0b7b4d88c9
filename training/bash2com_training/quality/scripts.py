"""On real scripts: a random sample to judge, the options known, and what the network adds."""

import argparse
import random
from pathlib import Path

from bash2com.ide.explainer import Explainer
from bash2com.ide.flows import flow_of
from bash2com.phrasing.reader import read_statement
from bash2com.shell.script import Script
from bash2com.text.wording import sentence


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
    known: list[bool] = []
    asked = changed = 0
    for script, statement in statements:
        reading = read_statement(flow_of(script), statement)
        known += [part.meaning is not None for part in reading.parts if part.role == "option"]
        if reading.tokens and (answer := explainer.explain(script, statement)).source == "model":
            asked += 1
            changed += answer.summary.plain() != sentence(reading.wording).plain()
    print(f"{len(statements)} statements in {len(scripts)} scripts")
    print(f"options with a meaning: {sum(known)}/{len(known)} ({sum(known) / len(known):.1%})")
    print(f"the network wrote {asked} summaries, and {changed} differ from the composed ones")


if __name__ == "__main__":
    main()
