"""Comments for the paper's splits, from one trained network or from several together."""

import json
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
from bash2com_training.consensus import Member, Pool, Settings, tune
from bash2com_training.corpora import Pair, paper_split
from bash2com_training.decoding import generate, log_probabilities
from bash2com_training.errors import TrainingError
from bash2com_training.recipe import recipe_from
from bash2com_training.retrieval import Index, with_neighbours
from bash2com_training.scoring import rouge_l, write_comments

_NEIGHBOURS = 20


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
    system = _System(models, paper_split(corpora, "train"), decoding)
    settings = Settings()
    scores: dict[str, float] = {}
    if decoding.consensus or results is None:
        valid = paper_split(corpora, "valid")
        settings, scores = _validated(system.pools(valid), valid, decoding)
        record |= {"settings": asdict(settings), "validation": scores}
    if results is not None:
        pools = system.pools(paper_split(corpora, "test"))
        write_comments(results, [pool.texts[_choice(pool, settings, decoding)] for pool in pools])
        (results / "recipe.json").write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    return scores


def _averaged(models: Sequence[Checkpoint]) -> Checkpoint:
    first = models[0].network
    if any(model.network.architecture != first.architecture for model in models):
        raise TrainingError("Only networks of one architecture can be averaged.")
    weights = [model.network.state_dict() for model in models]
    first.load_state_dict({k: torch.stack([w[k] for w in weights]).mean(0) for k in weights[0]})
    return models[0]


class _System:
    def __init__(
        self, models: Sequence[Checkpoint], train: Sequence[Pair], decoding: Decoding
    ) -> None:
        self._models, self._train, self._decoding = models, train, decoding
        self._index = Index([pair.source for pair in train])
        for model in models:
            model.network.to("cuda" if torch.cuda.is_available() else "cpu")

    def pools(self, rows: Sequence[Pair]) -> list[Pool]:
        """For each row the beam, best first, and for a consensus the neighbours' comments."""
        counts = [recipe_from(model.recipe).data.neighbours for model in self._models]
        inputs = [with_neighbours(rows, self._train, count) for count in counts]
        # Every row needs a comment, so a long command is cut short, as in the paper.
        sources = [
            [example.source for example in encode_pairs(pairs, model, truncate=True)]
            for model, pairs in zip(self._models, inputs, strict=True)
        ]
        members = [
            [Member(text, score, None) for text, score in beam] or [Member("", 0.0, None)]
            for beam in generate(self._models, sources, self._decoding.beam)
        ]
        if self._decoding.consensus:
            nearest = [
                (row, self._train[index].target, cosine)
                for row, pair in enumerate(rows)
                for index, cosine in self._index.nearest(pair.source, _NEIGHBOURS)
            ]
            scores = [
                _scores(model, [Pair(pairs[row].source, text) for row, text, _ in nearest])
                for model, pairs in zip(self._models, inputs, strict=True)
            ]
            for (row, text, cosine), *each in zip(nearest, *scores, strict=True):
                members[row].append(Member(text, fmean(each), cosine))
        return [Pool(each) for each in members]


def _scores(model: Checkpoint, pairs: Sequence[Pair]) -> list[float]:
    distinct = list(dict.fromkeys(pairs))
    examples = encode_pairs(distinct, model, truncate=True)
    totals = zip(distinct, examples, log_probabilities(model, examples), strict=True)
    means = {pair: total / (len(example.target) + 1) for pair, example, total in totals}
    return [means[pair] for pair in pairs]


def _choice(pool: Pool, settings: Settings, decoding: Decoding) -> int:
    return pool.choose(settings) if decoding.consensus else 0


def _validated(
    pools: Sequence[Pool], rows: Sequence[Pair], decoding: Decoding
) -> tuple[Settings, dict[str, float]]:
    """The settings with the best sum of BLEU-4 and ROUGE-L on these rows, and those two scores."""
    counts, rouge = cache(bleu_counts), cache(rouge_l)

    @cache
    def scores(settings: Settings) -> dict[str, float]:
        chosen = [
            (pool.texts[_choice(pool, settings, decoding)], row.target)
            for pool, row in zip(pools, rows, strict=True)
        ]
        return {
            "BLEU-4": round(bleu(np.sum([counts(*each) for each in chosen], axis=0)), 2),
            "ROUGE-L": round(fmean(rouge(*each) for each in chosen), 2),
        }

    best = (
        tune(lambda settings: sum(scores(settings).values())) if decoding.consensus else Settings()
    )
    return best, scores(best)
