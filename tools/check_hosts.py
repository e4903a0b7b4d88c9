"""Check hosts on real files: ranges, spellings and comments. Prints random answers for reading.

Usage: python tools/check_hosts.py [--sample N] [--seed N] FOLDER...

A commented file must mean the same to Docker's parser, PyYAML or markdown-it-py, and its scripts to
`bash --pretty-print`. Makefiles and crontabs are compared as text, as `make -n` may run commands.
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from bash2com.errors import Bash2ComError
from bash2com.hosts.kinds import kind_of
from bash2com.hosts.known import host_of
from bash2com.ide import passages
from bash2com.ide.explainer import Explainer
from bash2com.ide.files import opened
from host_oracles import commented, faults, meaning


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=0, help="how many answers to print")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    explainer, counts, failed = Explainer(), Counter[tuple[str, str]](), 0
    answers: dict[str, list[str]] = {}
    for path in sorted(each for folder in arguments.folders for each in folder.rglob("*")):
        if not path.is_file():
            continue
        name, text = str(path), path.read_bytes().decode("utf-8", "surrogateescape")
        if not (host := host_of(kind_of(name, text), name, text)):
            continue
        try:
            file = opened(name, text)
        except Bash2ComError:
            continue
        found = list(file.passages())
        problems = []
        for passage, answer in zip(found, passages.explain_many(explainer, found), strict=True):
            problems += faults(file, passage, answer)
            if not passage.problem:
                told = [answer.code, *(each.plain() for each in (answer.summary, *answer.risks))]
                answers.setdefault(host, []).append(
                    f"{path}:{passage.line}\n  " + "\n  > ".join(told)
                )
        after = commented(explainer, name, text)
        if after != text and meaning(host, after) != meaning(host, text):
            problems.append("comments changed it")
        counts.update({
            (host, "files"): 1,
            (host, "statements"): len(found),
            (host, "unreadable"): sum(bool(each.problem) for each in found),
            (host, "comment lines"): after.count("\n") - text.count("\n"),
        })  # fmt: skip
        failed += len(problems)
        for problem in problems[:3]:
            print(f"{path}: {problem}")
    chance = random.Random(arguments.seed)
    # The hosts take turns, or the one with the longest files would fill the sample.
    piles = [chance.sample(pile, len(pile)) for pile in answers.values()]
    turns = (pile[turn] for turn in range(arguments.sample) for pile in piles if turn < len(pile))
    for _, answer in zip(range(arguments.sample), turns, strict=False):
        print(answer)
    for host in sorted({host for host, _ in counts}):
        print(host, {what: count for (each, what), count in counts.items() if each == host})
    print(f"{failed} faults")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
