"""Finds the paths, patterns and numbers in a request, and gives each a slot for the network.

The network never spells an operand: it writes the slot, and the user's own text goes back in. A
bare word may be an operand or prose, so the network sees both the word and its slot.
"""

import re
import typing
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from bash2com.suggesting.words import extension, plain_words, table, word_list

System: TypeAlias = typing.Literal["linux", "macos", "bsd"]

MAX_SLOTS = 12
MAX_CHARACTERS = 500
TOO_LONG = "The request is too long. Ask for one thing, in at most about 40 words."
# Before a unit of time, these mean one of it.
NUMBERLESS = ("a", "an", "last", "past", "every")

_CHUNK = re.compile(
    r"""(?<![\w$])(?:"(?P<double>[^"]+)"|'(?P<single>.+?)'|`(?P<code>[^`]+)`"""
    r"|[\u201c\u201d](?P<curly>.+?)[\u201c\u201d]|[\u2018\u2019](?P<light>.+?)[\u2018\u2019])(?!\w)"
    r"|\S+"
)
# The first that matches names a literal's kind.
_KINDS = {
    "number": r"\d+",
    "url": r"\w+://\S+",
    "variable": r"\$(\w+|\{\w+\})",
    "remote": r"[\w.$-]+@[\w.$-]+(:\S*)?|[\w.-]{2,}:[/~]\S*",
    "symbol": r"(?![./~*]$|\.\./?$|[.~]/$)[^\w]{1,3}|\\[nrt0]",
    "regex": r"\^.*|.*[^\\]\$|.*(\w\.\*\w|\.\+|\\[\w.]|\][+*{]|\w\|\w).*",
    "glob": r"\S*[*?]\S*",
    "address": r"\d+(\.\d+)+(:\d+|/\d+)?",
    "date": r"\d{4}-\d\d-\d\d([ T][\d:]+)?",
    "dotted": r"(\.\w+)+",
    "file": r"\S*[^\s/.]\.\w{1,7}|[/~].*\.\w{1,7}",
    "path": r"[.~]|\.\.|\S*/\S*|[/~].*",
    "name": r"\S+",
    "text": r".*",
}
# A closer look at a literal, for a network that has learnt these marks. The first that matches.
_SHAPES = {
    "<device>": r"/dev/\w+",
    "<accounts>": r"/etc/(passwd|group|shadow)",
    "<folder>": r"\S+/",
    "<domain>": r"[\w.-]+\.(com|org|net|io|dev|edu|gov|local|lan|internal|uk|de)(:\d+)?",
    "<time>": r"([01]?\d|2[0-3]):[0-5]\d(:\d\d)?|\d\d?(:\d\d)?[ap]m",
    "<ports>": r"\d+:\d+",
    "<setting>": r"[\w.-]+=\S*",
    "<tagged>": r"[\w./-]+:[\w.-]+",
    "<capitals>": r"[A-Z]+(_[A-Z0-9]+)+",
    "<hash>": r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,40}",
    "<release>": r"v\d+(\.\d+)+",
    "<certificate>": r"\S+\.(pem|crt|cer|key|csr|pub|p12)",
    "<yaml>": r"\S+\.ya?ml",
    "<pdf>": r"\S+\.pdf",
    "<video>": r"\S+\.(mov|mkv|avi|webm|wav|flac)",
    "<program>": r"\S+\.(c|cpp|js|go|rs|java|rb|php|pl)",
    "<patch>": r"\S+\.(patch|diff)",
    "<database>": r"\S+\.(db|sqlite3?)",
    "<markup>": r"\S+\.(xml|html?|md)",
}
_AMOUNT = re.compile(
    r"(\d+(?:\.\d+)?)-?(st|nd|rd|th|[kmgt]i?b?|b|bytes?|[smhd]|%|(?:sec|min|h|day|line|char)[a-z]*)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Za-z]+(?:['\u2019-][A-Za-z]+)*")
_NAMING = re.compile(
    r"string|text|message|phrase|containing|contains?|mention(s|ing)?|replace|grep|with|for|to|into|of|by"
)
_DESTINATION = re.compile(
    r"\b(to|into|onto|as|over)( (the|a|an|my|new|file|folder|dir\w*|named|called))*$"
    r"|\b(to|onto) (the|my)( usb)? (stick|drive|disk|card|device)( at)?$"
)
_CONTAINER = re.compile(
    r"\b(in|under|inside|within|below|from|contents? of|^empty|^clear|cle(ar|an) out)"
    r"( (the|my|out|folder|dir\w*))*$"
)
_HOLDS_FILES = re.compile(
    r"\b((files?|logs|scripts|configs) (in|inside|from|under)|under|folder|directory)( the| my)?$"
)
_SPARED = re.compile(r"(\b(but|and)|,) (leave|keep|not|don't touch)( (the|my|port|user|branch))*$")
# What precedes a number that a program reads in a fixed unit, and that unit in seconds.
_COUNTED_IN = {r"-[acm]time [+-]?$": 86400, r"-[acm]min [+-]?$": 60}


@dataclass(frozen=True)
class Literal:
    text: str
    kind: str
    # It is certainly an operand, so a command that leaves it out is not what was asked for.
    certain: bool
    before: str = ""  # The words that lead up to it.
    after: str = ""  # The next word.

    @property
    def is_destination(self) -> bool:
        return self.kind != "number" and bool(_DESTINATION.search(self.before))

    @property
    def is_container(self) -> bool:
        return bool(_CONTAINER.search(self.before))

    @property
    def is_folder(self) -> bool:
        """Whether the words around it say so, as in "the logs in /var/app"."""
        if self.text in word_list("folders"):
            return True
        is_a_file = "." in self.text.rpartition("/")[2][1:]
        if is_a_file or self.kind not in ("path", "word", "name"):
            return False
        is_called_so = re.fullmatch("folder|dir(ectory)?", self.after)
        return bool(is_called_so or self.text.endswith("/") or _HOLDS_FILES.search(self.before))

    @property
    def is_spared(self) -> bool:
        return bool(_SPARED.search(self.before))

    @property
    def label(self) -> str | None:
        """The word that says what it names: `namespace` for "namespace prod"."""
        labels, before = word_list("labels"), self.before.split()
        lead = before[-2:-1] if before[-1:] in (["named"], ["called"]) else before[-1:]
        if self.text in labels or self.before.endswith(" of context"):
            return None
        if lead and lead[0] in labels:
            return lead[0]
        return self.after if self.after in labels and before[-1:] == ["the"] else None

    def spelling(self, preceding: str) -> str | None:
        """Its text after that much of a command. None if the unit there cannot express it."""
        seconds = table("seconds").get(self.after.removesuffix("s") or self.after)
        for pattern, unit in _COUNTED_IN.items():
            if self.kind == "number" and seconds and re.search(pattern, preceding):
                amount = Fraction(self.text) * seconds / unit
                return str(amount) if amount.denominator == 1 else None
        if self.kind == "variable" and preceding.endswith(("${", "${#")):
            return self.text.strip("${}")
        if self.kind == "word" and preceding.endswith(".") and not preceding.endswith(" ."):
            return extension(self.text) or self.text
        return self.text


class _Piece(NamedTuple):
    word: str  # What the network reads.
    literal: Literal | None = None


@dataclass(frozen=True)
class Request:
    text: str
    # Each word or literal in turn, as the network reads it, and its slot if it has one.
    pieces: tuple[tuple[str, str | None], ...]
    slots: dict[str, Literal]
    system: System = "linux"

    def source(self, knows: Callable[[str], bool] = lambda _: True) -> str:
        """The input, without its style tag, for a network that `knows` those marks."""

        def shown(word: str, slot: str) -> str:
            text = self.slots[slot].text
            marks = (mark for mark, shape in _SHAPES.items() if re.fullmatch(shape, text))
            return next(filter(knows, marks), word) if word.startswith("<") else word

        words = [f"{shown(w, slot)} {slot}" if slot else w for w, slot in self.pieces]
        return " ".join(words if self.system == "linux" else [*words, ", on", self.system])

    def prose(self, used: Set[str] = frozenset()) -> str:
        """Its lower-case words, with `§` for each operand, and numbers in digits."""

        def shown(word: str, slot: str | None) -> str:
            literal = self.slots.get(slot or "")
            if literal and literal.kind == "number" and word != "first":
                return f"{word} 1" if word in ("last", "past") else literal.text
            # In "make a backup", the word is an order even if it also gives `.bak`.
            hidden = slot in used and word not in ("first", "backup", "gzip")
            return "§" if word.startswith("<") or hidden else word

        return " ".join(shown(*piece) for piece in self.pieces)


def read_request(text: str, plain: Set[str] | None = None) -> Request:
    """`plain` holds the words that get no slot."""
    plain = plain_words() if plain is None else plain
    found = list(_pieces(text))
    words = [piece.word for piece in found]
    named = _named(words)
    literals: dict[int, Literal] = {}
    for index, (_, literal) in enumerate(found):
        before, after = " ".join(words[max(0, index - 5) : index]), "".join(words[index + 1 :][:1])
        if literal and literal.kind == "word":
            literal = _bare_word(literal, after, index in named, plain)
        if literal:
            literals[index] = replace(literal, before=before, after=after)
    kept = sorted(sorted(literals, key=lambda index: not literals[index].certain)[:MAX_SLOTS])
    names: dict[object, str] = {}
    slots: dict[str, Literal] = {}
    places: dict[int, str] = {}
    for index in kept:
        literal = literals[index]
        key = (literal.text, literal.kind == "number" and literal.after)
        places[index] = names.setdefault(key, f"§{len(names) + 1}")
        slots.setdefault(places[index], literal)
    return Request(text, tuple((word, places.get(i)) for i, word in enumerate(words)), slots)


def _named(words: Sequence[str]) -> set[int]:
    """The places of words that stand where operands do, as in "search for exit code in"."""
    places: set[int] = set()
    for start, word in enumerate(words, 1):
        if word in ("named", "called", "word") or word in word_list("labels"):
            places.add(start)
        if _NAMING.fullmatch(word):
            ahead = [*words[start : start + 4], ""]
            run = list(
                takewhile(lambda w: w[:1].isalpha() and w not in word_list("function"), ahead)
            )
            longest = 1 if word in ("to", "into", "of", "by", "with") else 3
            if len(run) <= longest and ahead[len(run)] in ("", ",", "in", "from", "with", "to"):
                places.update(range(start, start + len(run)))
    return places


def _bare_word(literal: Literal, following: str, named: bool, plain: Set[str]) -> Literal | None:
    word = literal.text.lower()
    if number := table("numbers").get(word):
        return Literal(str(number), "number", certain=False)
    if word in NUMBERLESS and following in table("seconds"):
        return Literal("1", "number", certain=False)
    if word in word_list("function") or word in word_list("chat"):
        return None
    shouted = literal.text[1:] != word[1:]
    return literal if word not in plain or shouted or named or extension(word) else None


def _pieces(text: str) -> Iterator[_Piece]:
    for found in _CHUNK.finditer(text):
        if found.lastgroup:
            yield _certain(found[found.lastgroup])
            continue
        chunk = found[0]
        if chunk in (".", "..") and text[found.start() - 1 : found.start()] in (" ", ""):
            yield _certain(chunk)
            continue
        core = re.sub(r"(?<=[^./])[.!?]+$|^[.!?]$|(?<=/)[.?]$", "", chunk.rstrip(",;:"))
        if core.count("(") != core.count(")") or core[:1] + core[-1:] == "()":
            core = core.strip("()")
        # A remark may follow a word with no space, as in "today(from the start of the day)".
        remark = re.fullmatch(r"([a-z]+)\(([a-z]+)", core)
        for part in remark.groups() if remark else filter(None, [core]):
            yield from _unquoted(part)
        if chunk[-1] in ",;:":
            yield _Piece(",")


def _unquoted(chunk: str) -> Iterator[_Piece]:
    halves = chunk.lower().split("/")
    if len(halves) > 1 and all(half in word_list("slashed") for half in halves):
        yield from (_Piece(word) for word in " or ".join(halves).split())
    elif amount := _AMOUNT.fullmatch(chunk):
        yield _Piece("<number>", Literal(amount[1], "number", certain=True))
        yield _Piece(amount[2].lower())
    elif span := re.fullmatch(r"(\d{1,5})[-\u2013](\d{1,5})", chunk):
        yield from (_certain(span[1]), _Piece("to"), _certain(span[2]))
    elif re.fullmatch(r"\d{1,3}(,\d{3})+|\d+\.\d", chunk):
        yield _Piece("<number>", Literal(chunk.replace(",", ""), "number", certain=True))
    elif _WORD.fullmatch(chunk):
        word = re.sub("['\u2019]s$", "", chunk).replace("\u2019", "'")
        yield _Piece(word.lower(), Literal(word, "word", certain=False))
    elif re.fullmatch(r"-+|&|e\.g|i\.e", chunk):
        yield _Piece(",")
    elif re.fullmatch(r"[+<>=]|[<>!=]=", chunk):
        yield _Piece(chunk)
    elif re.fullmatch(r"[A-Za-z]+\d{1,3}[a-z]*|SHA-\d+|7z(ip)?|tar\.\w+|--?[A-Za-z][\w-]*", chunk):
        yield _Piece(chunk.lower(), Literal(chunk, "word", certain=False))
    else:
        yield _certain(re.sub("(?<=\\w)['\u2019]s$", "", chunk))


def _certain(text: str) -> _Piece:
    kind = next(kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, text, re.DOTALL))
    shown = "<mode>" if re.fullmatch("[0-7]?[4-7][0-7]{2}", text) else f"<{kind}>"
    # The extension tells an archive from a table, and so tar from cut.
    ending = re.search(r"\.(tar\.\w+|\w+)$", text.lower())
    if ending and kind in ("file", "glob", "dotted") and ending[1] in word_list("telling"):
        shown = f"<{kind}.{ending[1]}>"
    return _Piece(shown, Literal(text, kind, certain=True))
