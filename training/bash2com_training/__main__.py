"""The command line: `python -m bash2com_training`."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from bash2com_model.errors import ModelError
from bash2com_training import bootstrap, scoring
from bash2com_training.baselines import BASELINES
from bash2com_training.errors import TrainingError
from bash2com_training.recipe import read_recipe
from bash2com_training.report import report


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        arguments.action(arguments)
    except (ModelError, TrainingError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes from the last checkpoint.", file=sys.stderr)
        return 130
    return 0


# PyTorch is imported late, so that help, scoring and a faulty recipe need not wait for it.
def _train(arguments: argparse.Namespace) -> None:
    recipe = read_recipe(arguments.recipe, arguments.set)
    from bash2com_training.loop import train

    train(recipe, arguments.out, arguments.corpora)


def _predict(arguments: argparse.Namespace) -> None:
    from bash2com_training.predict import Decoding, predict

    if arguments.consensus or arguments.results is None:
        scoring.require_scorers(meteor=False)
    decoding = Decoding(arguments.beam, arguments.average, arguments.consensus)
    if scores := predict(arguments.checkpoints, arguments.results, arguments.corpora, decoding):
        print("validation", "  ".join(f"{name} {value}" for name, value in scores.items()))


def _reproduce(arguments: argparse.Namespace) -> None:
    scoring.require_scorers()
    if read_recipe(arguments.recipe, arguments.set).data.source != "paper":
        raise TrainingError('Only a recipe with data.source = "paper" has a test split to score.')
    _train(arguments)
    # Under a launcher every process trains, and the first one goes on alone.
    if os.environ.get("RANK", "0") == "0":
        arguments.checkpoints, arguments.average = [arguments.out], False
        _predict(arguments)
        _score(arguments)


def _baseline(arguments: argparse.Namespace) -> None:
    scoring.write_comments(arguments.results, BASELINES[arguments.name](arguments.corpora))


def _score(arguments: argparse.Namespace) -> None:
    for rows, scores in scoring.score(arguments.results, arguments.corpora).items():
        print(f"{rows:7}", "  ".join(f"{name} {value}" for name, value in scores.items()))


def _compare(arguments: argparse.Namespace) -> None:
    first, second = arguments.first, arguments.second
    differences = bootstrap.compare(first, second, arguments.corpora, arguments.rows)
    for name, (difference, low, high) in differences.items():
        print(f"{name}: {difference:+.2f}, 95% interval {low:+.2f} to {high:+.2f}")


def _interval(arguments: argparse.Namespace) -> None:
    scores = bootstrap.resampled(arguments.results, arguments.corpora, arguments.rows)
    for name, samples in scores.items():
        score, low, high = bootstrap.interval(samples)
        print(f"{name}: {score:.2f}, 95% interval {low:.2f} to {high:.2f}")


def _report(arguments: argparse.Namespace) -> None:
    print(*report(arguments.results, arguments.corpora, arguments.plot), sep="\n")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bash2com_training")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, action: Callable[[argparse.Namespace], None], purpose: str
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.add_argument(
            "--corpora", type=Path, metavar="DIR", help="read corpora here; do not download them"
        )
        added.set_defaults(action=action)
        return added

    train = command("train", _train, "train a recipe, or resume its run")
    reproduce = command("reproduce", _reproduce, "train, predict and score on the paper's split")
    predict = command("predict", _predict, "write the comments of one or several networks")
    baseline = command("baseline", _baseline, "write a baseline's comments for the test split")
    score = command("score", _score, "score a folder of results")
    compare = command("compare", _compare, "paired bootstrap of one system minus another")
    interval = command("interval", _interval, "bootstrap intervals of one system's scores")
    tables = command("report", _report, "print the tables of all results, and plot the ablations")
    for each in (train, reproduce):
        each.add_argument("recipe", type=Path)
        each.add_argument("--out", type=Path, required=True, metavar="DIR", help="the run's folder")
        each.add_argument(
            "--set",
            action="extend",
            nargs="+",
            default=[],
            metavar="KEY=VALUE",
            help="change a setting, as in training.steps=100",
        )
    predict.add_argument(
        "checkpoints",
        type=Path,
        nargs="+",
        help="checkpoints or run folders; several are an ensemble",
    )
    predict.add_argument("--average", action="store_true", help="average their weights instead")
    predict.add_argument(
        "--results", type=Path, metavar="DIR", help="without it, only score the validation split"
    )
    baseline.add_argument("name", choices=BASELINES)
    for each in (reproduce, baseline):
        each.add_argument("--results", type=Path, required=True, metavar="DIR")
    for each in (reproduce, predict):
        each.add_argument("--beam", type=int, choices=range(1, 101), default=10, metavar="N")
        each.add_argument(
            "--consensus", action="store_true", help="splice drawn and retrieved comments; no beam"
        )
    for each in (score, interval, tables):
        each.add_argument("results", type=Path)
    tables.add_argument("--plot", type=Path, required=True, metavar="FILE")
    for each in (compare, interval):
        each.add_argument("--rows", choices=["all", "seen", "unseen"], default="all")
    compare.add_argument("first", type=Path)
    compare.add_argument("second", type=Path)
    return parser


if __name__ == "__main__":
    sys.exit(main())
