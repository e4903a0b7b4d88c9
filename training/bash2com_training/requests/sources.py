"""The described commands that suggestions are learnt from, without any that is held out."""

import json
import re
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bash2com.glossary import entries, idiom_files
from bash2com.phrasing.reader import read_code
from bash2com.text.wording import phrase
from bash2com_training import corpora
from bash2com_training.corpora import Pair
from bash2com_training.labelled import LABELLED, labelled
from bash2com_training.nlc2cmd.split import identity, nlc2cmd_split
from bash2com_training.requests.targets import with_blanks

WRITTEN = LABELLED.with_name("requests")
EVERYDAY = LABELLED.with_name("everyday")
_ASKED = "asked-*.tsv"
_ONE_KEPT_IN = 12


class Case(NamedTuple):
    """A request, the programs that a right answer may start with, and some right answers."""

    text: str
    programs: list[str]
    commands: list[str]


def everyday(split: str) -> list[Case]:
    lines = (EVERYDAY / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Case(**json.loads(line)) for line in lines]


def varied() -> list[Case]:
    """Validation requests. Each line has a request, then its right commands."""
    return [Case(text, [], commands) for text, *commands in _rows([EVERYDAY / "varied.tsv"])]


def unseen() -> list[Case]:
    """Validation requests that were written after the training pairs, in the same form."""
    files = [EVERYDAY / "voices.tsv", EVERYDAY / "limits.tsv"]
    return [Case(text, [], commands) for text, *commands in _rows(files)]


def deciding() -> list[Case]:
    """Requests as they come in use, with their right commands judged among the candidates."""
    return [Case(text, [], commands) for text, *commands in _rows([EVERYDAY / "judged.tsv"])]


def written() -> list[Pair]:
    """The project's own plainly worded pairs."""
    return _pairs(_rows(f for f in sorted(WRITTEN.glob("*.tsv")) if not f.match(_ASKED)))


def asked() -> list[Pair]:
    """Its pairs in people's varied voices, without the lines that are kept for validation."""
    return _pairs(row for row in _rows(sorted(WRITTEN.glob(_ASKED))) if not _is_kept(row[0]))


def asked_valid() -> list[Case]:
    rows = (row for row in _rows(sorted(WRITTEN.glob(_ASKED))) if _is_kept(row[0]))
    return [Case(text, [], [_unprivileged(code, text)]) for code, *texts in rows for text in texts]


def for_ranking() -> list[Case]:
    """The validation requests, with all their known right commands. Few are in training too."""
    seen = {identity(pair.target) for pair in written()}
    more = {text: commands for text, *commands in _rows([EVERYDAY / "also-right.tsv"])}
    cases = [*everyday("valid"), *varied(), *unseen()]
    cases += [case for case in asked_valid() if identity(case.text) not in seen]
    return [case._replace(commands=[*case.commands, *more.get(case.text, ())]) for case in cases]


def _is_kept(command: str) -> bool:
    return zlib.crc32(identity(command).encode()) % _ONE_KEPT_IN == 0


def _rows(files: Iterable[Path]) -> list[list[str]]:
    return [line.split("\t") for f in files for line in f.read_text(encoding="utf-8").splitlines()]


def _pairs(rows: Iterable[list[str]]) -> list[Pair]:
    """Each row has a command, then its requests."""
    pairs = (Pair(with_blanks(command), text) for command, *texts in rows for text in texts)
    return [Pair(_unprivileged(*pair), pair.target) for pair in pairs]


def _unprivileged(command: str, request: str) -> str:
    """Vetting drops a `sudo` that was not asked for."""
    asked = re.search("sudo|root|super", request, re.IGNORECASE)
    return command if asked else re.sub(r"\bsudo (?![-|&])", "", command)


def glossary() -> list[Pair]:
    """The examples of every entry and idiom, each with our own reading as its request."""
    programs = (entry for name in sorted(entries.names()) for entry in entries.load(name).family())
    examples = [example for entry in programs for example in entry.examples]
    examples += [example for idiom in idiom_files.everything() for example in idiom.examples]
    # In a reading, a file called `a` would pass for the article.
    usable = (code for code in dict.fromkeys(examples) if not re.search(r"\n| a\b", code))
    readings = ((code, read_code(code)) for code in usable)
    return [
        Pair(code, phrase(reading.wording).plain().replace("`", ""))
        for code, reading in readings
        if reading and reading.known
    ]


def no_command() -> list[str]:
    return (WRITTEN / "no-command.txt").read_text(encoding="utf-8").splitlines()


@cache
def remarks() -> list[str]:
    return (WRITTEN / "remarks.txt").read_text(encoding="utf-8").splitlines()


class HeldOut:
    """The commands and requests that are kept for validation and for testing."""

    def __init__(self, folder: Path | None, more: Iterable[Case] = ()) -> None:
        self.split = nlc2cmd_split(folder)
        pairs = self.split.valid + self.split.test
        texts = [case.text for split in ("valid", "test") for case in everyday(split)]
        texts += [case.text for case in (*varied(), *more)]
        self._kept = {identity(text) for text in (*texts, *(side for p in pairs for side in p))}

    def without(self, pairs: list[Pair]) -> list[Pair]:
        return [pair for pair in pairs if self._kept.isdisjoint(map(identity, pair))]


def borrowed(folder: Path | None, held_out: HeldOut) -> dict[str, list[Pair]]:
    """The pairs that were not written as requests for this network, by corpus."""
    # NL2Bash is left out: it has the held-out commands too, as they were before their cleaning.
    pairs = {
        "nlc2cmd": [_tidied(pair) for pair in held_out.split.train],
        "labelled": labelled(),
        "glossary": glossary(),
        "tldr": [_from_tldr(pair) for pair in corpora.tldr(folder)],
    }
    return {
        name: [Pair(_unprivileged(*pair), pair.target) for pair in held_out.without(each)]
        for name, each in pairs.items()
    }


def _tidied(pair: Pair) -> Pair:
    command = pair.source.translate(str.maketrans("\u2018\u2019\u201c\u201d\u2013", "''\"\"-"))
    command = re.sub(r"^\$ |(?<!\\);$", "", " ".join(command.split()))
    if command.count("`") == 2 and not re.search(r"'[^']*`|\\`", command):
        command = re.sub("`(.*)`", r"$(\1)", command)
    return Pair(command, pair.target)


def _from_tldr(pair: Pair) -> Pair:
    """Take the short spelling of each option, and make every other `{{...}}` a blank."""
    command = re.sub(r"\{\{\[([^|\]]+)\|[^\]]+\]\}\}", r"\1", pair.source)
    blanks = {text: n for n, text in enumerate(re.findall(r"\{\{(.*?)\}\}", command))}
    command = re.sub(r"\{\{(.*?)\}\}", lambda found: f"{{{{{blanks[found[1]]}}}}}", command)
    return Pair(with_blanks(command), re.sub(r"\[(\w+)\]", r"\1", pair.target))
