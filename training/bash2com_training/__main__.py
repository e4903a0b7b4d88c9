"""The command line: `python -m bash2com_training`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from bash2com_model.errors import ModelError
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


# Each action imports what it needs, so that help and a faulty recipe need not wait for PyTorch.
def _train(arguments: argparse.Namespace) -> None:
    recipe = read_recipe(arguments.recipe, arguments.set)
    from bash2com_training.loop import train

    train(recipe, arguments.out, arguments.corpora)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bash2com_training")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    corpora = argparse.ArgumentParser(add_help=False)
    corpora.add_argument(
        "--corpora", type=Path, metavar="DIR", help="read corpora here instead of downloading them"
    )

    train = commands.add_parser("train", parents=[corpora], help="train a recipe, or resume it")
    train.add_argument("recipe", type=Path)
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the run's folder")
    train.add_argument(
        "--set",
        action="extend",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, as in training.steps=100",
    )
    train.set_defaults(action=_train)
    return parser


if __name__ == "__main__":
    sys.exit(main())
