"""Comments for the paper's splits, from one trained network or from several together."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from bash2com_model.checkpoint import Checkpoint
from bash2com_training.batches import encode_pairs
from bash2com_training.bleu import bleu, bleu_counts
from bash2com_training.consensus import Neighbour, Pool, Settings, tune
from bash2com_training.corpora import Pair, paper_split
from bash2com_training.decoding import Sources, generate, sample
from bash2com_training.errors import TrainingError
from bash2com_training.recipe import recipe_from
from bash2com_training.retrieval import Index, highest, letter_grams, with_neighbours
from bash2com_training.scoring import rouge_l, write_comments

# What a consensus pools for a row: comments from each network, and from the training split.
_DRAWS = 24
_NEIGHBOURS = 32


@dataclass(frozen=True)
class Decoding:
    beam: int = 10
    average: bool = False  # Average the checkpoints' weights, and not their predictions.
    consensus: bool = False


def predict(
    checkpoints: Sequence[Path], results: Path | None, corpora: Path | None, decoding: Decoding
) -> dict[str, float]:
    """Write the test split's comments, and the recipe behind them, into `results`.

    Without `results` the test split is not touched. Return the scores on the validation split, if
    it was decoded.
    """
    models = [Checkpoint.load(path) for path in checkpoints]
    runs = [{"recipe": model.portable_recipe(), "data": model.data} for model in models]
    record: dict[str, Any] = (runs[0] if len(runs) == 1 else {"members": runs}) | asdict(decoding)
    models = [_averaged(models)] if decoding.average else models
    for model in models:
        model.network.to("cuda" if torch.cuda.is_available() else "cpu")
    train = paper_split(corpora, "train")
    settings = Settings()
    scores: dict[str, float] = {}
    if decoding.consensus:
        valid = paper_split(corpora, "valid")
        settings, scores = _tuned(_pools(models, valid, train), valid)
        del record["beam"]
        record |= {"settings": asdict(settings), "validation": scores}
    elif results is None:
        valid = paper_split(corpora, "valid")
        scores = _scores(_best_beams(models, valid, train, decoding.beam), valid)
    if results is not None:
        test = paper_split(corpora, "test")
        if decoding.consensus:
            comments = [pool.consensus(settings) for pool in _pools(models, test, train)]
        else:
            comments = _best_beams(models, test, train, decoding.beam)
        write_comments(results, comments)
        (results / "recipe.json").write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    return scores


def _averaged(models: Sequence[Checkpoint]) -> Checkpoint:
    first = models[0].network
    if any(model.network.architecture != first.architecture for model in models):
        raise TrainingError("Only networks of one architecture can be averaged.")
    weights = [model.network.state_dict() for model in models]
    first.load_state_dict({k: torch.stack([w[k] for w in weights]).mean(0) for k in weights[0]})
    return models[0]


def _sources(model: Checkpoint, rows: Sequence[Pair], train: Sequence[Pair]) -> Sources:
    pairs = with_neighbours(rows, train, recipe_from(model.recipe).data.neighbours)
    # Every row needs a comment, so a long command is cut short, as in the paper.
    return [example.source for example in encode_pairs(pairs, model, truncate=True)]


def _best_beams(
    models: Sequence[Checkpoint], rows: Sequence[Pair], train: Sequence[Pair], beam: int
) -> list[str]:
    sources = [_sources(model, rows, train) for model in models]
    return [found[0].text if found else "" for found in generate(models, sources, beam)]


def _pools(models: Sequence[Checkpoint], rows: Sequence[Pair], train: Sequence[Pair]) -> list[Pool]:
    drawn = [sample(model, _sources(model, rows, train), _DRAWS) for model in models]
    commands = [pair.source for pair in train]
    by_words, by_letters = Index(commands), Index(commands, letter_grams)
    pools = []
    for row, *counts in zip(rows, *drawn, strict=True):
        cosines = (by_words.cosines(row.source) + by_letters.cosines(row.source)) / 2
        near = [Neighbour(*train[at], cosine) for at, cosine in highest(cosines, _NEIGHBOURS)]
        pools.append(Pool(sum(counts, Counter()), near))
    return pools


def _tuned(pools: Sequence[Pool], rows: Sequence[Pair]) -> tuple[Settings, dict[str, float]]:
    """The settings with the best sum of BLEU-4 and ROUGE-L on these rows, and those two scores."""

    @cache
    def scores(settings: Settings) -> dict[str, float]:
        return _scores([pool.consensus(settings) for pool in pools], rows)

    best = tune(lambda settings: sum(scores(settings).values()))
    return best, scores(best)


def _scores(comments: Sequence[str], rows: Sequence[Pair]) -> dict[str, float]:
    pairs = [(comment, row.target) for comment, row in zip(comments, rows, strict=True)]
    return {
        "BLEU-4": round(bleu(np.sum([bleu_counts(*pair) for pair in pairs], axis=0)), 2),
        "ROUGE-L": round(fmean(rouge_l(*pair) for pair in pairs), 2),
    }
