"""The command line: `python -m bash2com_training.requests`."""

import argparse
import random
from pathlib import Path

from bash2com.ide.explainer import Explainer
from bash2com.suggesting.suggester import Suggester
from bash2com.suggesting.words import PLAIN_WORDS
from bash2com_training.requests import sources
from bash2com_training.requests.calibration import calibrate
from bash2com_training.requests.everyday import measure
from bash2com_training.requests.lexicon import plain_words
from bash2com_training.requests.searches import search_pair


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bash2com_training.requests")
    parser.add_argument(
        "job",
        choices=["words", "calibrate", "valid", "test"],
        help="rewrite the list of words that get no slot, print weights for the confidence, "
        "or measure a split of the everyday requests",
    )
    parser.add_argument("--model", type=Path, metavar="DIR", help="another suggesting bundle")
    parser.add_argument("--corpora", type=Path, metavar="DIR", help="read corpora here")
    arguments = parser.parse_args()
    suggester = Suggester(Explainer(), arguments.model)
    if arguments.job == "words":
        borrowed = sources.borrowed(arguments.corpora, sources.HeldOut(arguments.corpora))
        chance = random.Random(1)
        searches = [search_pair(chance) for _ in range(1000)]
        pairs = [*sources.written(), *borrowed["nlc2cmd"], *borrowed["labelled"], *searches]
        PLAIN_WORDS.write_text("\n".join(plain_words(pairs)) + "\n", encoding="utf-8")
    elif arguments.job == "calibrate":
        print(calibrate(suggester, arguments.corpora))
    else:
        print(*measure(suggester, sources.everyday(arguments.job)), sep="\n")


if __name__ == "__main__":
    main()
