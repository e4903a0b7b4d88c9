"""Fine-tunes GPT-2, BART or T5 on templated commands, and decodes with it."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Any, Self

import torch
import transformers
from torch.utils.data import DataLoader
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.trainer_utils import get_last_checkpoint

from bash2com_training.corpora import Pair
from bash2com_training.errors import TrainingError
from bash2com_training.nlc2cmd.metric import Prediction
from bash2com_training.nlc2cmd.postprocessing import SOURCE, TARGET
from bash2com_training.nlc2cmd.templating import templated
from bash2com_training.recipe import checked, read_table

_FINAL = "final"
_IGNORED = -100
_MOST_TOKENS = 64
_DECODED_AT_ONCE = 16
_SPARE_LETTERS = "äöüéèàçßîâêô"


@dataclass(frozen=True)
class Recipe:
    checkpoint: str  # A Hugging Face name or a folder.
    epochs: float
    batch_size: int
    learning_rate: float
    warmup_steps: int = 100
    weight_decay: float = 0.01
    bf16: bool = False
    seed: int = 0

    @classmethod
    def read(cls, path: Path) -> Self:
        return checked(cls, read_table(path))


class Translator:
    """GPT-2 reads request and command as one text, with markers. The others translate."""

    def __init__(self, checkpoint: str, bf16: bool) -> None:
        try:
            self.translates = transformers.AutoConfig.from_pretrained(checkpoint).is_encoder_decoder
            kind = (
                transformers.AutoModelForSeq2SeqLM
                if self.translates
                else transformers.AutoModelForCausalLM
            )
            self.model: Any = kind.from_pretrained(checkpoint, dtype=torch.float32)
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(checkpoint)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise TrainingError(f"Cannot load {checkpoint}: {cause}") from error
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self._bf16 = bf16
        # T5 lacks some of the shell's punctuation. An added token would lose the spaces around
        # it, so each such mark is written as an accented letter that T5 has.
        lacking = filter(self._lacks, string.punctuation)
        spare = filterfalse(self._lacks, _SPARE_LETTERS)
        stand_ins = dict(zip(lacking, spare, strict=False))
        self._disguise = str.maketrans(stand_ins)
        self._reveal = str.maketrans({letter: mark for mark, letter in stand_ins.items()})
        if not self.translates:
            self.tokenizer.add_tokens([SOURCE, TARGET])
        if len(self.tokenizer) > self.model.config.vocab_size:
            self.model.resize_token_embeddings(len(self.tokenizer), mean_resizing=False)

    def _lacks(self, character: str) -> bool:
        ids = self.tokenizer.encode(character, add_special_tokens=False)
        return self.tokenizer.unk_token_id in ids

    def example(self, request: str, command: str) -> dict[str, list[int]]:
        prompt = self._prompt(request)
        text = f" {command}".translate(self._disguise)
        target = self.tokenizer.encode(text, add_special_tokens=False)[: _MOST_TOKENS - 1]
        target.append(self.tokenizer.eos_token_id)
        if self.translates:
            return {"input_ids": prompt, "labels": target}
        return {"input_ids": prompt + target, "labels": [_IGNORED] * len(prompt) + target}

    def _prompt(self, request: str) -> list[int]:
        ids: list[int] = self.tokenizer.encode(request, truncation=True, max_length=_MOST_TOKENS)
        if self.translates:
            return ids
        source, target = self.tokenizer.convert_tokens_to_ids([SOURCE, TARGET])
        return [self.tokenizer.eos_token_id, source, *ids, target]

    @torch.no_grad()
    def predict(self, requests: Sequence[str]) -> list[list[Prediction]]:
        """Five beams for each request. A confidence is the mean probability of a beam's tokens."""
        self.model.eval().to("cuda" if torch.cuda.is_available() else "cpu")
        self.tokenizer.padding_side = "right" if self.translates else "left"
        # A checkpoint's own settings, such as a least length, belong to the task that it had.
        self.model.generation_config = transformers.GenerationConfig(  # type: ignore[no-untyped-call]
            num_beams=5,
            num_return_sequences=5,
            early_stopping=True,
            max_new_tokens=_MOST_TOKENS,
            output_scores=True,
            return_dict_in_generate=True,
            eos_token_id=self.tokenizer.eos_token_id,
            pad_token_id=self.tokenizer.pad_token_id,
            decoder_start_token_id=getattr(self.model.config, "decoder_start_token_id", None),
        )
        found: dict[str, list[Prediction]] = {}
        by_length = sorted(set(requests), key=lambda request: (len(request), request))
        for first in range(0, len(by_length), _DECODED_AT_ONCE):
            batch = by_length[first : first + _DECODED_AT_ONCE]
            prompts = self.tokenizer.pad(
                {"input_ids": list(map(self._prompt, batch))}, return_tensors="pt"
            )
            with torch.autocast(self.model.device.type, torch.bfloat16, enabled=self._bf16):
                output = self.model.generate(**prompts.to(self.model.device))
            written = output.sequences[:, 0 if self.translates else prompts["input_ids"].shape[1] :]
            texts = self.tokenizer.batch_decode(
                written, skip_special_tokens=True, clean_up_tokenization_spaces=False
            )
            for row, (text, score) in enumerate(
                zip(texts, output.sequences_scores.tolist(), strict=True)
            ):
                found.setdefault(batch[row // 5], []).append(
                    Prediction(text.translate(self._reveal).strip(), math.exp(score))
                )
        return [found[request] for request in requests]


class _Trainer(transformers.Trainer):
    """Batches pairs whose labels are of like length, because a decoder's padding costs most."""

    def get_train_dataloader(self) -> Any:
        examples: Any = self.train_dataset
        size = self.args.train_batch_size
        sampler = LengthGroupedSampler(size, lengths=[len(each["labels"]) for each in examples])
        loader = DataLoader(examples, size, sampler=sampler, collate_fn=self.data_collator)
        return self.accelerator.prepare(loader)


class _CausalTrainer(_Trainer):
    """Scores the vocabulary only where a command's token follows, to save time."""

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> torch.Tensor:
        labels = inputs["labels"][:, 1:]
        states = model.base_model(
            inputs["input_ids"], attention_mask=inputs["attention_mask"], use_cache=False
        ).last_hidden_state[:, :-1]
        logits = model.get_output_embeddings()(states[labels != _IGNORED])
        return torch.nn.functional.cross_entropy(logits, labels[labels != _IGNORED])


def fine_tuned(recipe: Recipe, pairs: Sequence[Pair], folder: Path) -> Translator:
    """Train into `folder`, resuming the run that is there. A finished one is only loaded."""
    if (folder / _FINAL).is_dir():
        return Translator(str(folder / _FINAL), recipe.bf16)
    transformers.set_seed(recipe.seed)
    translator = Translator(recipe.checkpoint, recipe.bf16)
    arguments = transformers.TrainingArguments(
        output_dir=str(folder),
        num_train_epochs=recipe.epochs,
        per_device_train_batch_size=recipe.batch_size,
        learning_rate=recipe.learning_rate,
        warmup_steps=recipe.warmup_steps,
        weight_decay=recipe.weight_decay,
        bf16=recipe.bf16,
        seed=recipe.seed,
        use_cpu=not torch.cuda.is_available(),
        save_strategy="epoch",
        save_total_limit=1,
        logging_steps=50,
        report_to="none",
    )
    trainer = (_Trainer if translator.translates else _CausalTrainer)(
        translator.model,
        arguments,
        transformers.DataCollatorForSeq2Seq(translator.tokenizer),
        [translator.example(pair.target, templated(pair.source)) for pair in pairs],
        processing_class=translator.tokenizer,
    )
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(folder)))  # type: ignore[no-untyped-call]
    trainer.save_model(str(folder / f"{_FINAL}.partial"))
    (folder / f"{_FINAL}.partial").rename(folder / _FINAL)
    return translator
