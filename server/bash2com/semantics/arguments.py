"""Sorts a command's arguments into subcommands, options with their values, and operands."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from bash2com.glossary import entries
from bash2com.glossary.entries import Entry, Option
from bash2com.semantics.values import Value

# A lone variable with such a name holds options, and would make a false operand.
_OPTION_VARIABLE = re.compile(
    r"\$\{?(?:\w*(?:opts?|options?|flags?|args?|arguments|params|switches)(?:_\w+)?"
    r"|(?:\w+_)?(?:verbose|quiet|force|debug|dry_?run)(?:_\w+)?)(?:\[[@*]\])?(?::?-)?\}?"
    r"|\$\{\w+:?\+\s*[\"']?-.*\}",
    re.IGNORECASE,
)
# The script's own arguments may be options just as well as operands.
_FORWARDED = re.compile(r"\$[@*]|\$\{(?:[@*](?::.*)?|1\+.*)\}")
_OFF = ("false", "none", "no", "0")
_MOST_OPTIONS = 200
HELP = Option(("--help",), "print the program's help")
VERSION = Option(("--version",), "print the program's version")


class Given(NamedTuple):
    """An option as it was written."""

    option: Option | None  # None if it is unknown.
    spelling: str
    at: Value
    values: tuple[Value, ...]


@dataclass
class Call:
    entry: Entry
    names: list[tuple[Value, Entry]]  # The program and each subcommand.
    given: list[Given] = field(default_factory=list)
    operands: list[Value] = field(default_factory=list)
    option_variables: list[Value] = field(default_factory=list)
    separator: Value | None = None  # `--`
    before_separator: int = 0
    # False after an unknown option or subcommand, or a missing value: the rest may be misread.
    certain: bool = True
    overridden: list[Given] = field(default_factory=list)  # They have no effect where they stand.

    @property
    def is_dry_run(self) -> bool:
        return any(given.option and given.option.dry_run for given in self.given)

    def has(self, *spellings: str) -> bool:
        return any(map(self.occurrences, spellings))

    def occurrences(self, spelling: str) -> list[Given]:
        option = self.entry.option(spelling) if self.given else None
        return [given for given in self.given if given.option is option] if option else []

    def values(self, spelling: str, index: int = 0) -> list[Value]:
        return [g.values[index] for g in self.occurrences(spelling) if index < len(g.values)]


def manual_entry(name: str) -> Entry | None:
    """What the machine's man page says of a program, as an entry with no forms."""
    from bash2com.glossary import manpages

    page = manpages.lookup(name)
    if page is None:
        return None
    options = {
        spelling: Option((spelling,), facts.meaning.replace("`", "'"), int(facts.takes_value))
        for spelling, facts in page.options.items()
    }
    # What follows an operand may belong to a subcommand or to another program.
    return Entry(name, page.purpose.replace("`", "'"), options=options, options_first=True)


def read_call(entry: Entry, name: Value, arguments: Sequence[Value], manuals: bool = False) -> Call:
    """With `manuals`, options that the glossary lacks are looked up in the man page."""
    return _Sorter(entry, name, arguments, manuals).sorted()


def _take_bsd_suffix(call: Call) -> None:
    """BSD's `-i` takes its suffix as the next word. No script is empty or looks like `.bak`."""
    if not call.operands or not re.fullmatch(r"(\.\w+)?", call.operands[0].text):
        return
    suffix = call.operands[0]
    if suffix.text and (call.has("-e", "-f") or len(call.operands) < 3):
        return  # It may be a file, such as `.env`.
    for index, given in enumerate(call.given):
        if given.spelling == "-i" and not given.values and given.at.start < suffix.start:
            call.given[index] = given._replace(values=(call.operands.pop(0),))
            return


def _settle(call: Call) -> None:
    """Set aside the options that a later one, their value or their place makes void."""
    if len(call.given) > _MOST_OPTIONS:
        call.certain = False
        return
    kept: list[Given] = []
    for given in call.given:
        void = [earlier for earlier in kept if _overrides(call, given, earlier)]
        option = given.option
        if option and option.ordered and call.operands and call.operands[0].start < given.at.start:
            if call.operands[-1].start < given.at.start:
                void.append(given)
            else:
                call.certain = False
        if option and option.dry_run and given.values and given.values[0].text in _OFF:
            void.append(given)
        call.overridden += void
        kept = [each for each in (*kept, given) if not any(each is other for other in void)]
    call.given = kept
    if overruled := _overruled(call):
        call.overridden += [given for given in kept if given.option in overruled]
        call.given = kept = [given for given in kept if given.option not in overruled]
    for option in {given.option for given in kept}:
        values = {tuple(v.text for v in g.values) for g in kept if g.option is option}
        if option and len(values) > 1 and not (option.repeat or option.minor):
            call.certain = False  # Whether they add up or the last one wins is not known.


def _overruled(call: Call) -> set[Option]:
    """The options that count for nothing beside another, wherever they stand."""
    rules = call.entry.overrules.items()
    spellings = (each for winner, losers in rules if call.has(winner) for each in losers)
    return set(filter(None, map(call.entry.option, spellings)))


def _overrides(call: Call, later: Given, earlier: Given) -> bool:
    if earlier.option is None:
        return False
    if later.option is earlier.option:
        return later.option.repeat == "last"
    spellings = later.option.spellings if later.option else (later.spelling,)
    is_negated = later.option is None and bool(later.values)
    return not _undone_by(call.entry, spellings, is_negated).isdisjoint(earlier.option.spellings)


@lru_cache(maxsize=4096)
def _undone_by(entry: Entry, spellings: tuple[str, ...], is_negated: bool) -> set[str]:
    # `--no-x` and `--x=false` undo `--x`, and `--x` undoes `--no-x`.
    opposites = {"--" + s[5:] if s.startswith("--no-") else "--no-" + s[2:] for s in spellings}
    groups = (group for each in entry.lineage() for group in each.exclusive)
    rivals = {rival for group in groups if not set(group).isdisjoint(spellings) for rival in group}
    return rivals | (set(spellings) if is_negated else opposites)


class _Sorter:
    def __init__(
        self, entry: Entry, name: Value, arguments: Sequence[Value], manuals: bool
    ) -> None:
        self.manuals = manuals
        self.rest = deque(arguments)
        self.call = Call(entry, [])
        self._enter(entry, name)

    def _enter(self, entry: Entry, name: Value) -> None:
        implied: list[str] = []
        while entry.same_as:
            words = deque(entry.same_as.split())
            *_, root = entry.lineage()
            entry = root if entry.parent else entries.load(words.popleft())
            while words and words[0] in entry.subcommands:
                entry = entry.subcommands[words.popleft()]
            implied = [*words, *implied]
        self.call.entry = entry
        self.call.names.append((name, entry))
        self.rest.extendleft(Value.of(word, name.start, name.start) for word in reversed(implied))

    def sorted(self) -> Call:
        call, rest = self.call, self.rest
        if call.entry.dashless and rest and re.fullmatch("[A-Za-z]+", rest[0].text):
            self._dashless(rest.popleft())
        while rest:
            word = rest.popleft()
            entry = call.entry
            if word.text == "--" and not (entry.builtin and entry.dash_operands):
                call.separator, call.before_separator = word, len(call.operands)
                break
            if self._option(word):
                continue
            if not call.operands and word.text in entry.subcommands:
                self._enter(entry.subcommands[word.text], word)
                continue
            call.operands.append(word)
            if entry.subcommands and not any(form.operands for form in entry.forms):
                call.certain = False
                break
            if entry.options_first:
                if rest and rest[0].text == "--" and self._separates_operands():
                    continue
                break
        call.operands += rest
        if call.entry.name == "sed":
            _take_bsd_suffix(call)
        if call.given:
            _settle(call)
        return call

    def _separates_operands(self) -> bool:
        return any("--" in form.operands.split() for form in self.call.entry.forms)

    def _option(self, word: Value) -> bool:
        """Take the word as options, if that is what it is."""
        entry, text = self.call.entry, word.text
        key, equals, _ = text.partition("=")
        if word.prose is not None:
            return False
        if equals and (option := entry.accepted(key + "=")):
            return self._take(option, key + "=", word, word.slice(len(key) + 1))
        if not text.startswith(("-", "+")) or text == "-":
            return self._option_variable(word)
        if option := entry.accepted(text):
            return self._take(option, text, word, None)
        if equals and len(key) > 2 and (option := entry.accepted(key)):
            return self._take(option, key, word, word.slice(len(key) + 1))
        if entry.number_option and re.fullmatch(r"-(\d+|\$\w+|\$\{\w+\})", text):
            return self._take(entry.option(entry.number_option), "-", word, word.slice(1))
        if text in ("--help", "--version") and not (entry.builtin and entry.dash_operands):
            return self._take(HELP if text == "--help" else VERSION, text, word, None)
        if not text.startswith("--") and self._is_bundle(text):
            return self._bundle(word)
        if entry.word_option and re.fullmatch(r"-(?![A-Za-z]$)[$\w][\w{}+]*", text):
            has_value = entry.builtin and any(given.values for given in self.call.given)
            if has_value or self.call.has(entry.word_option):
                return False  # In `kill -TERM -42`, the second names a process group.
            return self._take(entry.option(entry.word_option), "-", word, word.slice(1))
        if entry.dash_operands or text.startswith("+"):
            return False
        return self._unknown(word)

    def _option_variable(self, word: Value) -> bool:
        entry = self.call.entry
        if word.literal or entry.builtin or entry.dash_operands:
            return False
        if _FORWARDED.fullmatch(word.text) and "command" not in entry.operands:
            self.call.certain = False
        splits = "[@]" in word.text or any(hole.content.splits for hole in word.holes)
        if not splits or not _OPTION_VARIABLE.fullmatch(word.text):
            return False
        self.call.option_variables.append(word)
        return True

    def _is_bundle(self, text: str) -> bool:
        if any(entry.no_bundles for entry in self.call.entry.lineage()):
            return False
        for letter in text[1:]:
            option = self.call.entry.accepted(text[0] + letter)
            if option is None or option.values:
                # `kill -segv` names a signal, though `-s` takes a value, as it does in `-sTERM`.
                is_a_word = re.fullmatch(r"-(?![a-z][A-Z]+$)[A-Za-z]+|-[A-Z]{3}\d", text)
                return option is not None and not (self.call.entry.word_option and is_a_word)
        return len(text) > 1

    def _bundle(self, word: Value) -> bool:
        for index, letter in enumerate(word.text[1:], 1):
            spelling = word.text[0] + letter
            option = self.call.entry.accepted(spelling)
            at = word.slice(0 if index == 1 else index, index + 1)
            if option and option.values and word.text[index + 1 :]:
                # `-n=5` is `-n 5` to Go's programs and their like, and `-n =5` to the older tools.
                entry = self.call.entry
                is_newer = bool(entry.go_options or entry.parent or entry.subcommands)
                skipped = word.text[index + 1] == "=" and is_newer
                return self._take(option, spelling, at, word.slice(index + 1 + skipped))
            self._take(option, spelling, at, None)
        return True

    def _dashless(self, word: Value) -> None:
        entry = self.call.entry
        has_own = any(spelling.isalpha() for spelling in entry.options)
        for index, letter in enumerate(word.text):
            option = entry.accepted(letter if has_own else "-" + letter)
            self._take(option, letter, word.slice(index, index + 1), None)

    def _unknown(self, word: Value) -> bool:
        """An option that the glossary lacks. The man page may know it, but no summary uses it."""
        entry = self.call.entry
        self.call.certain = False
        has_page = self.manuals and not entry.builtin
        manual = manual_entry(entry.name.replace(" ", "-")) if has_page else None
        key, equals, _ = word.text.partition("=")
        if manual and key in manual.options:
            attached = word.slice(len(key) + 1) if equals else None
            return self._take(manual.options[key], key, word, attached)
        return self._take(None, word.text, word, None)

    def _take(
        self, option: Option | None, spelling: str, at: Value, attached: Value | None
    ) -> bool:
        values = [] if attached is None else [attached]
        wanted = option.values if option and not option.optional else 0
        while len(values) < wanted and self.rest:
            values.append(self.rest.popleft())
        # `--force=false` is not `--force`.
        surplus = option is not None and len(values) > option.values
        if surplus and values[0].text == "true":
            values, surplus = [], False
        if option is None or surplus or len(values) < wanted:
            self.call.certain = False
        self.call.given.append(Given(None if surplus else option, spelling, at, tuple(values)))
        return True
