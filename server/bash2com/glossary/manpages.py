"""The machine's man pages, as a fallback for commands and options that the glossary lacks.

A name comes from a user's script, so it never reaches `man`: it only selects a file from the
listings of the man directories. Pages are prose with no fixed layout, so whatever cannot be read
with confidence is left out.
"""

import os
import re
import shutil
import subprocess
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations
from pathlib import Path
from types import MappingProxyType

MAX_SENTENCE_CHARS = 200
CACHED_PAGES = 256
TIMEOUT_SECONDS = 5.0

_SECTIONS = "186"
_SYSTEM_ROOTS = ("/usr/local/share/man", "/usr/local/man", "/usr/share/man")
# So wide that a paragraph is one line, and none is hyphenated or begins with a wrapped `-x`.
# mandoc refuses any more.
_COLUMNS = "1000"
# Where roff starts a description on its tag's line, counted from the start of the tag.
_TAG_COLUMNS = 7

_PAGE_FILE = re.compile(
    rf"([A-Za-z0-9_][\w.+-]*)\.[{_SECTIONS}][a-z]*(?:\.(?:gz|bz2|xz|lzma|zst|Z))?", re.ASCII
)
_FORMATTING = re.compile(r"\x1b\[[0-9;]*m|.\x08|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SPELLING = re.compile(r"(--?(?:\[no-?\])?[A-Za-z0-9?#@][\w.+-]*)(.*)")
_VALUE = re.compile(r"|[=\[<{]\S*(?: \S+)?| \S*[^\s.,:;](?:\.\.\.)?(?: [A-Z<\[.|]\S*)*")
_TABLE_ROW = re.compile(r"[\d(].* {3,}")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<![.\s])\.(?: (?![a-z])|$)")


@dataclass(frozen=True)
class ManOption:
    meaning: str
    """The first sentence of the option's description."""
    takes_value: bool
    """Whether it needs a value. An optional one does not count."""


@dataclass(frozen=True)
class ManPage:
    purpose: str
    """The description on the NAME line."""
    options: Mapping[str, ManOption]
    """The options, by each of their spellings."""


def lookup(name: str) -> ManPage | None:
    """Return the page of a program such as `rsync` or `git-bisect`, if this machine has one."""
    return _system_manual().lookup(name)


@cache
def _system_manual() -> "Manual":
    return Manual(os.environ)


class Manual:
    """The pages that an environment's `MANPATH` and `PATH` lead to. Threads may share it."""

    def __init__(self, environ: Mapping[str, str], timeout_seconds: float = TIMEOUT_SECONDS):
        # A relative entry would let the folder that is being edited supply `man` or its helpers.
        self._path = [folder for folder in os.get_exec_path(environ) if os.path.isabs(folder)]
        programs = (shutil.which(os.path.join(folder, "man")) for folder in self._path)
        self._man = next(filter(None, programs), None)
        self._files = _list_pages(_roots(environ.get("MANPATH", ""), self._path))
        self._timeout_seconds = timeout_seconds
        self._cached_page = lru_cache(CACHED_PAGES)(self._page)

    def lookup(self, name: str) -> ManPage | None:
        # Unknown names stay out of the cache, where they would push out pages that were slow.
        return self._cached_page(name) if name in self._files else None

    def text(self, name: str) -> str | None:
        """Return the file of that name as plain text, whichever program it describes."""
        file = self._files.get(name)
        if file is None or self._man is None:
            return None
        try:
            output = subprocess.run(
                [self._man, file],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=self._timeout_seconds,
                # A page includes another by its path from the root of the manual.
                cwd=Path(file).parents[1],
                env={
                    "PATH": os.pathsep.join(self._path),
                    "LC_ALL": "C",
                    "MANWIDTH": _COLUMNS,
                    "MANPAGER": "cat",
                },
                encoding="utf-8",
                errors="replace",
            ).stdout
        except (OSError, subprocess.SubprocessError):
            return None
        return _FORMATTING.sub("", output).expandtabs()

    def _page(self, name: str) -> ManPage | None:
        text = self.text(name) or ""
        purpose = _purpose(name, text)
        return ManPage(purpose, MappingProxyType(read_options(text))) if purpose else None


def _roots(manpath: str, path: list[str]) -> list[str]:
    """List the manuals in order. An empty `MANPATH` entry stands for the default ones."""
    beside_programs = [str(Path(p).parent / sub) for p in path for sub in ("share/man", "man")]
    roots: list[str] = []
    for entry in manpath.split(os.pathsep):
        roots += [entry] if entry else [*beside_programs, *_SYSTEM_ROOTS]
    return [root for root in dict.fromkeys(roots) if os.path.isabs(root)]


def _list_pages(roots: list[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for section in _SECTIONS:
        for root in roots:
            folder = os.path.join(root, f"man{section}")
            with suppress(OSError):
                for file in sorted(os.listdir(folder)):
                    if match := _PAGE_FILE.fullmatch(file):
                        files.setdefault(match[1], os.path.join(folder, file))
    return files


def _sections(text: str) -> Iterator[tuple[str, list[str]]]:
    parts = re.split(r"^(\S.*)$", text, flags=re.MULTILINE)
    for heading, body in zip(parts[1::2], parts[2::2], strict=True):
        yield heading.strip().upper(), body.splitlines()


def _purpose(name: str, text: str) -> str | None:
    """Find the NAME line that lists the program. A link to another program's page has none."""
    lines = next((lines for heading, lines in _sections(text) if heading == "NAME"), [])
    for line in lines:
        names, *description = re.split(r" (?:--?|\u2013|\u2014) ", line.strip(), maxsplit=1)
        if description and name in (n.strip().replace(" ", "-") for n in names.split(",")):
            return _first_sentence(description[0])
    return None


def read_options(text: str) -> dict[str, ManOption]:
    """Read the option lists in a page's plain text."""
    # Where placeholders are capitals, `-p, --style=slash` says what `-p` is short for.
    capitals = len(re.findall(r"--[\w-]+=[A-Z]", text)) > len(re.findall(r"--[\w-]+=[a-z]", text))
    found: dict[str, list[tuple[tuple[bool, int], ManOption]]] = {}
    for heading, lines in _sections(text):
        if heading in ("NAME", "SYNOPSIS") or "EXAMPLE" in heading:
            continue
        for indent, tag, description in _items(lines):
            meaning = _first_sentence(description)
            rank = ("OPTIONS" not in heading, indent)
            for spelling, takes_value in _spellings(tag, capitals).items():
                found.setdefault(spelling, []).append((rank, ManOption(meaning, takes_value)))
    options = {}
    for spelling, candidates in found.items():
        best = min(rank for rank, _ in candidates)
        first, *others = {option for rank, option in candidates if rank == best}
        # Rival descriptions belong to different subcommands or values, and either may be wrong.
        if first.meaning and not others:
            options[spelling] = first
    return options


def _items(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Yield the indent, tag and first paragraph of each list item that starts with a dash."""
    stacked: list[str] = []
    for number, line in enumerate(lines):
        text, indent = line.strip(), _indent(line)
        if not text.startswith("-"):
            stacked = []
            continue
        below = _paragraph_below(lines, number)
        tag, description = [*re.split(r"(?<![, ]) {2,}(?![ -])", text, maxsplit=1), ""][:2]
        if _TABLE_ROW.match(description):
            continue
        if _spellings(tag) and description:
            if lines[number + 1 : number + 2] != [""]:
                description += f" {below}"
        elif _spellings(tag) and below:
            description = below
        elif _spellings(tag) and "".join(lines[number + 1 : number + 2]).strip().startswith("-"):
            stacked.append(tag)
            continue
        elif _fills_tag_column(text):
            tag, description = text[: _TAG_COLUMNS - 1], text[_TAG_COLUMNS:]
        else:
            stacked = []
            continue
        yield indent, ", ".join([*stacked, tag]), description
        stacked = []


def _fills_tag_column(text: str) -> bool:
    """Whether one space parts a tag from its description, as in `-o OUT Write to OUT.`"""
    # A paragraph about an option looks the same, but goes on in lower case: `--fast is old`.
    return re.match(r" [A-Z][a-z]*[,;]? ", text[_TAG_COLUMNS - 1 :]) is not None or text.startswith(
        "--help "
    )


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _paragraph_below(lines: list[str], number: int) -> str:
    """Return the next paragraph if it is indented under this line."""
    paragraph: list[str] = []
    for line in lines[number + 1 : number + 10]:
        if not line.strip():
            if paragraph:
                break
        elif _indent(line) > _indent(lines[number]):
            paragraph.append(line)
        else:
            break
    return " ".join(paragraph)


def _spellings(tag: str, capital_placeholders: bool = False) -> dict[str, bool]:
    """Map a tag's spellings to whether they need a value. Prose gives none."""
    values: dict[str, str] = {}
    for part in re.split(r"(?:, *| ?\| ?| or | +)(?=--?[\w\[?#@])", tag):
        match = _SPELLING.fullmatch(part.strip())
        if match is None or not _VALUE.fullmatch(match[2]):
            return {}
        values.setdefault(re.sub(r"\[no-?\]", "", match[1]), match[2])
    # A description of `--sign, --no-sign` is false of one of them, and as a rule of the second.
    for first, second in list(combinations(values, 2)):
        if _opposites(first, second) or _opposites(second, first):
            values.pop(second, None)
    needs = {spelling: _is_required(value) for spelling, value in values.items()}
    # In `-o, --output=FILE` the value is shown once, for every spelling.
    shown = [spelling for spelling, value in values.items() if value]
    if shown and all(needs[spelling] for spelling in shown):
        fixed = capital_placeholders and re.fullmatch(r"=[a-z-]+", values[shown[-1]])
        return needs if fixed else dict.fromkeys(values, True)
    return needs


def _is_required(value: str) -> bool:
    """Whether anything of a value's placeholder stands outside brackets."""
    removed = 1
    while removed:
        value, removed = re.subn(r"\[[^\[\]]*\]", "", value)
    return value.strip(" .") != ""


def _opposites(on: str, off: str) -> bool:
    name = on.lstrip("-")
    negations = (f"no{name}", f"no-{name}", re.sub("^enable", "disable", name))
    return off.lstrip("-") != name and off.lstrip("-") in negations


def _first_sentence(paragraph: str) -> str:
    sentence = _SENTENCE_END.split(" ".join(paragraph.split()), maxsplit=1)[0].rstrip(";:,")
    return textwrap.shorten(sentence, MAX_SENTENCE_CHARS, placeholder="…", break_on_hyphens=False)
