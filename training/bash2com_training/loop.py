"""The training loop.

A step's batch, dropout and learning rate depend on the seed and the step's number alone. A resumed
run therefore needs only weights, optimiser and `Progress` to equal an unbroken one.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from bash2com_model.checkpoint import BEST, LAST
from bash2com_training.adversarial import attacked
from bash2com_training.batches import (
    Batch,
    Example,
    batches_per_epoch,
    encode_pairs,
    epoch_batches,
    label_count,
)
from bash2com_training.errors import TrainingError
from bash2com_training.optimiser import make_optimiser, rate_share
from bash2com_training.recipe import Recipe
from bash2com_training.run_folder import create_run, open_run
from bash2com_training.validation import validate

LOG = "train.log"
_LOG_EVERY = 50


@dataclass
class Progress:
    """Steps done, the best validation score (higher is better), and validations since that one."""

    step: int = 0
    best: float = -math.inf
    stale: int = 0


def train(recipe: Recipe, folder: Path, corpora: Path | None = None) -> None:
    """Train into `folder`, resuming the run that is there."""
    accelerator = Accelerator(
        cpu=not torch.cuda.is_available(),
        mixed_precision="bf16" if recipe.training.precision == "bf16" else "no",
    )
    if accelerator.is_main_process:
        create_run(recipe, folder, corpora)
    accelerator.wait_for_everyone()
    Trainer(recipe, folder, accelerator).run()
    accelerator.end_training()


class Trainer:
    """One process's part in a run."""

    def __init__(self, recipe: Recipe, folder: Path, accelerator: Accelerator) -> None:
        self.recipe, self.folder, self.accelerator = recipe, folder, accelerator
        self.model, splits = open_run(recipe, folder)
        truncate = recipe.data.overlong == "truncate"
        self.examples = encode_pairs(splits.train, self.model, truncate)
        valid = encode_pairs(splits.valid, self.model, truncate)
        if not self.examples or not valid:
            raise TrainingError("No pair fits within model.source_limit and model.target_limit.")
        self.valid = valid[:: math.ceil(len(valid) / (recipe.validation.pairs or len(valid)))]

        settings = recipe.training
        self.epoch_steps = batches_per_epoch(len(self.examples), settings.batch_size)
        if len(self.examples) // self.epoch_steps < accelerator.num_processes:
            raise TrainingError("A batch has fewer pairs than there are processes.")
        self.steps = settings.steps or math.ceil(settings.epochs * self.epoch_steps)
        share = 0 if recipe.adversary.method == "none" else recipe.adversary.share
        self.plain_steps = self.steps - round(share * self.steps)

        self.network = self.model.network.to(accelerator.device).train()
        optimiser = make_optimiser(self.network, recipe)
        state, self.model.state = self.model.state, {}
        self.progress = Progress(**state.get("progress", {}))
        if state:
            optimiser.load_state_dict(state["optimiser"])
        self.parallel, self.optimiser = accelerator.prepare(self.network, optimiser)
        shape = self.network.architecture
        self._log(
            f"{sum(weight.numel() for weight in self.network.parameters()):,} weights, "
            f"{shape.source_words:,} source and {shape.target_words:,} target tokens, "
            f"{len(self.examples):,} pairs ({len(splits.train) - len(self.examples):,} too long), "
            f"{self.plain_steps:,} plain steps of {self.steps:,}, "
            f"from step {self.progress.step:,}, on {accelerator.device.type} "
            f"x {accelerator.num_processes}"
        )

    def run(self) -> None:
        """Take steps until the last one, or until validation stops improving."""
        recipe, progress, size = self.recipe, self.progress, self.recipe.training.batch_size
        hidden = None if self.accelerator.is_main_process else True
        batches: list[list[Example]] = []
        losses: list[float] = []
        pairs, seconds, saved = 0, 0.0, time.monotonic()
        with tqdm(total=self.steps, initial=progress.step, unit="step", disable=hidden) as bar:
            while progress.step < self.steps and not self._out_of_patience():
                began = time.monotonic()
                epoch, index = divmod(progress.step, self.epoch_steps)
                if index == 0 or not batches:
                    batches = epoch_batches(self.examples, size, recipe.seed, epoch)
                loss, perturbation = self._step(batches[index])
                progress.step += 1
                bar.update()

                losses.append(loss)
                pairs, seconds = pairs + len(batches[index]), seconds + time.monotonic() - began
                last = progress.step == self.steps
                if last or progress.step % _LOG_EVERY == 0:
                    self._log(
                        f"step {progress.step} epoch {progress.step / self.epoch_steps:.2f} "
                        f"loss {fmean(losses):.4f} perturbation {perturbation:.3g} "
                        f"pairs/s {pairs / seconds:.1f}"
                    )
                    losses, pairs, seconds = [], 0, 0.0
                if last or progress.step % (recipe.validation.every or self.epoch_steps) == 0:
                    self._validate()
                if time.monotonic() - saved >= 60 * recipe.training.checkpoint_minutes:
                    self._save_last()
                    saved = time.monotonic()
        self._save_last()
        ending = "stopped early" if progress.step < self.steps else "finished"
        self._log(f"{ending} at step {progress.step}")

    def _step(self, examples: Sequence[Example]) -> tuple[float, float]:
        """Update the weights once. Return the clean loss and the perturbation's norm."""
        recipe, accelerator, step = self.recipe, self.accelerator, self.progress.step
        rank, processes = accelerator.process_index, accelerator.num_processes
        torch.manual_seed(np.random.SeedSequence([recipe.seed, step, rank]).generate_state(1)[0])
        batch = Batch.of(examples[rank::processes], self.network)
        # Processes average their gradients, so this gives every token of the batch equal weight.
        tokens = label_count(examples, self.network) / processes

        def loss() -> Tensor:
            logits = self.parallel(batch.source, batch.target)
            smoothing = recipe.training.label_smoothing
            total: Tensor = functional.cross_entropy(
                logits, batch.labels, reduction="sum", label_smoothing=smoothing
            )
            return total.div(tokens)

        embeddings = list(self.network.source_embeddings.parameters())

        def embedding_gradients() -> Sequence[Tensor]:
            # Asking for these alone spares the products that give every other weight's gradient.
            with accelerator.no_sync(self.parallel):
                return torch.autograd.grad(loss(), embeddings)

        perturbation = 0.0
        if step < self.plain_steps:
            accelerator.backward(clean := loss())
        else:
            with accelerator.no_sync(self.parallel):
                accelerator.backward(clean := loss())
            with attacked(embeddings, embedding_gradients, recipe.adversary) as perturbation:
                accelerator.backward(loss())
        if not clean.isfinite():
            raise TrainingError(f"The loss is not finite at step {step}. Lower the learning rates.")

        if recipe.training.clip:
            accelerator.clip_grad_norm_(self.network.parameters(), recipe.training.clip)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * rate_share(step, self.steps, recipe.training.warmup)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return clean.item(), perturbation

    def _validate(self) -> None:
        progress, settings = self.progress, self.recipe.validation
        scores = validate(self.model, self.valid, settings, self.accelerator)
        figures = " ".join(f"{name} {value:.4f}" for name, value in scores.items())
        self._log(f"step {progress.step} validation {figures}")
        score = scores["bleu"] if settings.metric == "bleu" else -scores["loss"]
        if score > progress.best:
            progress.best, progress.stale = score, 0
            if self.accelerator.is_main_process:
                data = self.model.data | {"step": progress.step, "validation": scores}
                replace(self.model, data=data).save(self.folder / BEST)
        # A plateau in the plain stage must not cost the run its adversarial stage.
        elif progress.step > self.plain_steps or self.plain_steps == self.steps:
            progress.stale += 1

    def _out_of_patience(self) -> bool:
        return 0 < self.recipe.validation.patience <= self.progress.stale

    def _save_last(self) -> None:
        if self.accelerator.is_main_process:
            state = {"progress": asdict(self.progress), "optimiser": self.optimiser.state_dict()}
            data = self.model.data | {"step": self.progress.step}
            replace(self.model, data=data, state=state).save(self.folder / LAST)

    def _log(self, message: str) -> None:
        if self.accelerator.is_main_process:
            line = f"{time.strftime('%H:%M:%S')} {message}"
            tqdm.write(line)
            with (self.folder / LOG).open("a", encoding="utf-8") as file:
                print(line, file=file)
