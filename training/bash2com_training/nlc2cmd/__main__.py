"""The command line: `python -m bash2com_training.nlc2cmd`."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bash2com_model.errors import ModelError
from bash2com_training.errors import TrainingError
from bash2com_training.nlc2cmd import study, systems
from bash2com_training.nlc2cmd.split import nlc2cmd_split

_OURS = {"network": systems.network, "product": systems.product}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m bash2com_training.nlc2cmd")
    parser.add_argument("system", help="ensemble, network, product, tfidf, or a recipe")
    parser.add_argument("--out", type=Path, metavar="DIR", help="a recipe's run folder")
    parser.add_argument("--model", type=Path, metavar="DIR", help="another suggesting bundle")
    parser.add_argument("--corpora", type=Path, metavar="DIR", help="read corpora here")
    parser.add_argument(
        "--results",
        type=Path,
        metavar="FILE",
        help="score the test split into this file (default: print the validation split's scores)",
    )
    arguments = parser.parse_args(argv)
    if arguments.system not in (*_OURS, "ensemble", "tfidf") and arguments.out is None:
        parser.error("a recipe needs --out")
    try:
        record = _run(arguments)
    except (ModelError, TrainingError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    print(json.dumps(record, indent=2))
    return 0


def _run(arguments: argparse.Namespace) -> dict[str, Any]:
    split = nlc2cmd_split(arguments.corpora)
    repairs: study.Repairs = {"raw": str}
    record: dict[str, Any] = {}
    if arguments.system in _OURS:
        system = _OURS[arguments.system](arguments.model)
    elif arguments.system == "ensemble":
        system = systems.network(arguments.model, split.train)
    elif arguments.system == "tfidf":
        system = systems.tfidf(split.train)
    else:
        from bash2com_training.nlc2cmd.pretrained import Recipe, fine_tuned

        recipe = Recipe.read(Path(arguments.system))
        system = fine_tuned(recipe, split.train, arguments.out).predict
        repairs, record = study.repairs_for(split.train), {"recipe": asdict(recipe)}
    record |= study.evaluate(system, split, repairs, test=arguments.results is not None)
    if arguments.results:
        study.write(arguments.results, record)
    return record


if __name__ == "__main__":
    sys.exit(main())
