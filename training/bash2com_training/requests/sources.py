"""The described commands that suggestions are learnt from, without any that is held out."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from bash2com_training import corpora
from bash2com_training.corpora import Pair
from bash2com_training.nlc2cmd.split import identity, nlc2cmd_split
from bash2com_training.pairs.sources import LABELLED, labelled
from bash2com_training.requests.targets import with_blanks

WRITTEN = LABELLED.with_name("requests")
EVERYDAY = LABELLED.with_name("everyday")


class Case(NamedTuple):
    """A request, the programs that a right answer may start with, and some right answers."""

    text: str
    programs: list[str]
    commands: list[str]


def everyday(split: str) -> list[Case]:
    lines = (EVERYDAY / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Case(**json.loads(line)) for line in lines]


def written() -> list[Pair]:
    """The project's own pairs. Each line has a command, then its requests."""
    files = sorted(WRITTEN.glob("*.tsv"))
    rows = (line.split("\t") for f in files for line in f.read_text(encoding="utf-8").splitlines())
    return [
        Pair(with_blanks(command), request) for command, *requests in rows for request in requests
    ]


def no_command() -> list[str]:
    return (WRITTEN / "no-command.txt").read_text(encoding="utf-8").splitlines()


class HeldOut:
    """The commands and requests that are kept for validation and for testing."""

    def __init__(self, folder: Path | None) -> None:
        self.split = nlc2cmd_split(folder)
        pairs = self.split.valid + self.split.test
        texts = [case.text for split in ("valid", "test") for case in everyday(split)]
        self._kept = {identity(text) for text in (*texts, *(side for p in pairs for side in p))}

    def without(self, pairs: list[Pair]) -> list[Pair]:
        return [pair for pair in pairs if self._kept.isdisjoint(map(identity, pair))]


def borrowed(folder: Path | None, held_out: HeldOut) -> dict[str, list[Pair]]:
    """The pairs that were not written as requests for this network, by corpus."""
    # NL2Bash is left out: it has the held-out commands too, as they were before their cleaning.
    pairs = {
        "nlc2cmd": [_tidied(pair) for pair in held_out.split.train],
        "labelled": labelled(),
        "tldr": [_from_tldr(pair) for pair in corpora.tldr(folder)],
    }
    return {name: held_out.without(each) for name, each in pairs.items()}


def _tidied(pair: Pair) -> Pair:
    command = pair.source.translate(str.maketrans("\u2018\u2019\u201c\u201d\u2013", "''\"\"-"))
    command = re.sub(r"^\$ |(?<!\\);$", "", " ".join(command.split()))
    if command.count("`") == 2 and not re.search(r"'[^']*`|\\`", command):
        command = re.sub("`(.*)`", r"$(\1)", command)
    if not re.search("sudo|root|super", pair.target):
        command = command.replace("sudo ", "")
    return Pair(command, pair.target)


def _from_tldr(pair: Pair) -> Pair:
    """Take the short spelling of each option, and make every other `{{...}}` a blank."""
    command = re.sub(r"\{\{\[([^|\]]+)\|[^\]]+\]\}\}", r"\1", pair.source)
    blanks = {text: n for n, text in enumerate(re.findall(r"\{\{(.*?)\}\}", command))}
    command = re.sub(r"\{\{(.*?)\}\}", lambda found: f"{{{{{blanks[found[1]]}}}}}", command)
    return Pair(with_blanks(command), re.sub(r"\[(\w+)\]", r"\1", pair.target))
