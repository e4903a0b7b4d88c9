"""The command line: `python -m bash2com_training.requests`."""

import argparse
import random
from pathlib import Path

from bash2com.ide.explainer import Explainer
from bash2com.suggesting.suggester import Suggester
from bash2com.suggesting.words import PLAIN_WORDS
from bash2com_model.bundle import EXAMPLES, RANKING, WORDS
from bash2com_training.nlc2cmd.split import nlc2cmd_split
from bash2com_training.requests import memory, sources
from bash2com_training.requests.calibration import calibrate, firsts, has_the_options, judged
from bash2com_training.requests.everyday import measure
from bash2com_training.requests.lexicon import plain_words
from bash2com_training.requests.searches import search_pair


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bash2com_training.requests")
    parser.add_argument(
        "job",
        choices=["words", "remember", "calibrate", "valid", "test"],
        help="rewrite the list of words that get no slot, add known examples or a ranking to the "
        "bundle, or measure a split of the everyday requests",
    )
    parser.add_argument("--model", type=Path, metavar="DIR", help="another suggesting bundle")
    parser.add_argument("--corpora", type=Path, metavar="DIR", help="read corpora here")
    arguments = parser.parse_args()
    suggester = Suggester(Explainer(), arguments.model)
    match arguments.job:
        case "words":
            _write_words(arguments.corpora)
        case "remember":
            _remember(suggester, arguments.corpora)
        case "calibrate":
            _calibrate(suggester, arguments.corpora)
        case split:
            print(*measure(suggester, sources.everyday(split)), sep="\n")


def _write_words(corpora: Path | None) -> None:
    borrowed = sources.borrowed(corpora, sources.HeldOut(corpora))
    chance = random.Random(1)
    searches = [search_pair(chance) for _ in range(1000)]
    pairs = [*sources.written(), *borrowed["nlc2cmd"], *borrowed["labelled"], *searches]
    PLAIN_WORDS.write_text("\n".join(plain_words(pairs)) + "\n", encoding="utf-8")


def _remember(suggester: Suggester, corpora: Path | None) -> None:
    held_out, runner = sources.HeldOut(corpora, sources.asked_valid()), suggester.load()
    pairs = [*sources.written(), *sources.asked(), *sources.glossary()]
    known = memory.known(held_out.without(pairs))
    vectors = memory.encoded(runner, [each.source for each in known])
    examples = memory.examples([each.outline for each in known], vectors)
    bundle = runner.bundle.with_extra(EXAMPLES, examples.saved())
    bundle.with_extra(WORDS, memory.associations(known).saved())
    print(f"{len(examples.outlines):,} commands, from {len(known):,} requests")


def _calibrate(suggester: Suggester, corpora: Path | None) -> None:
    corpus = [sources.Case(text, [], [code]) for code, text in nlc2cmd_split(corpora).valid]
    rough = [*judged(suggester, sources.for_ranking()), *judged(suggester, corpus, has_the_options)]
    rows = list(judged(suggester, sources.deciding()))
    ranking = calibrate(rough, rows)
    suggester.load().bundle.with_extra(RANKING, ranking.saved())
    answers = firsts(ranking, rows)
    print(
        f"{sum(bool(row.case.commands) for row in rows)} requests, {len(answers)} answered, "
        f"{sum(right for _, right in answers)} with a right command first, "
        f"at a threshold of {ranking.threshold:.2f}"
    )


if __name__ == "__main__":
    main()
