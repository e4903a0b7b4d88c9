"""The command line: `python -m bash2com_training`."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from bash2com_model.errors import ModelError
from bash2com_training import scoring
from bash2com_training.baselines import BASELINES
from bash2com_training.errors import TrainingError
from bash2com_training.recipe import read_recipe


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
    from bash2com_training.predict import predict

    predict(arguments.checkpoint, arguments.results, arguments.corpora, arguments.beam)


def _reproduce(arguments: argparse.Namespace) -> None:
    scoring.require_scorers()
    if read_recipe(arguments.recipe, arguments.set).data.source != "paper":
        raise TrainingError('Only a recipe with data.source = "paper" has a test split to score.')
    _train(arguments)
    # Under a launcher every process trains, and the first one goes on alone.
    if os.environ.get("RANK", "0") == "0":
        arguments.checkpoint = arguments.out
        _predict(arguments)
        _score(arguments)


def _baseline(arguments: argparse.Namespace) -> None:
    scoring.write_comments(arguments.results, BASELINES[arguments.name](arguments.corpora))


def _score(arguments: argparse.Namespace) -> None:
    for rows, scores in scoring.score(arguments.results, arguments.corpora).items():
        print(f"{rows:7}", "  ".join(f"{name} {value}" for name, value in scores.items()))


def _compare(arguments: argparse.Namespace) -> None:
    differences = scoring.compare(arguments.first, arguments.second, arguments.corpora)
    for name, (difference, low, high) in differences.items():
        print(f"{name}: {difference:+.2f}, 95% interval {low:+.2f} to {high:+.2f}")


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
    predict = command("predict", _predict, "write a checkpoint's comments for the test split")
    baseline = command("baseline", _baseline, "write a baseline's comments for the test split")
    score = command("score", _score, "score a folder of results")
    compare = command("compare", _compare, "paired bootstrap of one system minus another")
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
    predict.add_argument("checkpoint", type=Path, help="a checkpoint, or a run's folder")
    baseline.add_argument("name", choices=BASELINES)
    for each in (reproduce, predict, baseline):
        each.add_argument("--results", type=Path, required=True, metavar="DIR")
    for each in (reproduce, predict):
        each.add_argument("--beam", type=int, choices=range(1, 101), default=10, metavar="N")
    score.add_argument("results", type=Path)
    compare.add_argument("first", type=Path)
    compare.add_argument("second", type=Path)
    return parser


if __name__ == "__main__":
    sys.exit(main())
