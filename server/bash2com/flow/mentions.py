"""Finds by text alone where a script may do something, so that only those places are parsed."""

import re
from collections.abc import Iterator
from functools import cached_property

from bash2com.flow.writes import DECLARATIONS

# A word that is not being read as a variable, or that is read in a way which sets it.
_BARE_WORD = re.compile(r"(?<![\w$])(?<!\$\{)[A-Za-z_]\w*|(?<=\$\{)[A-Za-z_]\w*(?=:?=)")
_STARTS_A_NAME = re.compile(r"(?<![\w-])")
_BEGINS_COMMAND = re.compile(r"(?:^|[;&|(){`!]|\b(?:then|do|else|if|command|builtin))[ \t\\]*$")
_HAS_ATTRIBUTE = re.compile(r"[ \t]+(?:-\w+[ \t]+)*-\w*[ilnu]")
_FILLS_AN_ARRAY = re.compile(r"\b(?:mapfile|readarray|read\b.* -\w*a)\b[^;&|]*$")
_ONLY_FOR_READ = re.compile(r"""IFS=(?:\$?'[^']*'|"[^"]*"|[^\s;&|'"])*[ \t]+read\b""")
_HANDLER = re.compile(r"""trap[ \t]+(?:--[ \t]+)?(?:'[^']*'|"(?:[^"\\]|\\.)*"|[^\s'";])+""")
_GIVEN_NAMES = (*DECLARATIONS, "getopts", "mapfile", "printf", "read", "readarray", "unset", "wait")
_COMPUTED_WORD = re.compile(r"""(?!printf[ \t]+[^-\s])(?:.*[ \t]["']?[$`]|.*\\\r?$)""")
# Searching for each word is quicker than an index, until many are asked for.
_SEARCHES_BEFORE_INDEXING = 40


class Mentions:
    def __init__(self, text: str) -> None:
        self._text = text
        self._places: dict[str, list[int]] = {}
        self._indexed = False
        self._arrays: dict[str, bool] = {}

    def of(self, word: str) -> list[int]:
        """Where a word stands other than as a variable that is read."""
        if word not in self._places and not self._indexed:
            if len(self._places) < _SEARCHES_BEFORE_INDEXING:
                self._places[word] = [at for at in self._all(word) if self._is_bare(at, word)]
            else:
                self._places, self._indexed = {}, True
                for found in _BARE_WORD.finditer(self._text):
                    self._places.setdefault(found[0], []).append(found.start())
        return self._places.get(word, [])

    def whole(self, name: str, ending: re.Pattern[str]) -> Iterator[int]:
        """Where a name of any spelling starts a word, and an ending follows it."""
        text = self._text
        for at in self._all(name):
            if _STARTS_A_NAME.match(text, at) and ending.match(text, at + len(name)):
                yield at

    def _all(self, text: str) -> Iterator[int]:
        at = self._text.find(text)
        while at >= 0:
            yield at
            at = self._text.find(text, at + 1)

    def _is_bare(self, at: int, word: str) -> bool:
        found = _BARE_WORD.match(self._text, at)
        return found is not None and found[0] == word

    def line(self, at: int) -> tuple[str, str]:
        """The text on an offset's line before it and from it on, as far as matters."""
        before, after = self._text[max(at - 300, 0) : at], self._text[at : at + 300]
        return before.rpartition("\n")[2], after.partition("\n")[0]

    def commands(self, *names: str) -> list[int]:
        """Where one of the names seems to be a command."""
        places = (at for name in names for at in (self._dots if name == "." else self.of(name)))
        return sorted(at for at in places if _BEGINS_COMMAND.search(self.line(at)[0][-40:]))

    @cached_property
    def _dots(self) -> list[int]:
        text = self._text
        dots = (*self._all(". "), *self._all(".\t"))
        return [at for at in dots if not text[at - 1 : at].isalnum()]

    @cached_property
    def sources(self) -> list[int]:
        return self.commands("source", ".")

    @cached_property
    def unread_code(self) -> list[int]:
        """Where a variable may be set without being named."""
        computed = [
            at
            for at in self.commands("export", "declare", "read", "printf", "unset", "typeset")
            if re.match(r"""\w+(?:[ \t]+-\w+)*[ \t]+["']?\$""", self.line(at)[1])
        ]
        attached = (at for at in self.of("printf") if re.match(r"printf -v\w", self.line(at)[1]))
        return sorted([*attached, *self.sources, *self.commands("eval"), *computed])

    @cached_property
    def computed_names(self) -> list[int]:
        """Where a builtin that sets variables may be given an expansion for a name."""
        places = (at for builtin in _GIVEN_NAMES for at in self.of(builtin))
        return [at for at in places if _COMPUTED_WORD.match(self.line(at)[1])]

    def may_be_array(self, name: str) -> bool:
        if name not in self._arrays:
            self._arrays[name] = any(
                after.startswith(("=(", "+=(", "["), len(name)) or _FILLS_AN_ARRAY.search(before)
                for before, after in map(self.line, self.of(name))
            )
        return self._arrays[name]

    @cached_property
    def regexes(self) -> set[str]:
        return set(re.findall(r"=~[ \t]+\$\{?(\w+)\}?[ \t]", self._text))

    @cached_property
    def may_set_separators(self) -> bool:
        return not all(_ONLY_FOR_READ.match(self._text, at) for at in self.of("IFS"))

    @cached_property
    def may_set_noclobber(self) -> bool:
        return any(re.search("C|noclobber", self.line(at)[1]) for at in self.of("set"))

    @cached_property
    def unpredictable(self) -> set[str]:
        """The variables that a trap sets, or whose attributes change what is assigned to them."""
        names: set[str] = set()
        for command in ("declare", "local", "typeset"):
            for at in self.of(command):
                if _HAS_ATTRIBUTE.match(self._text, at + len(command)):
                    names.update(re.findall(r"[A-Za-z_]\w*", self.line(at)[1]))
        for at in self.of("trap"):
            handler = _HANDLER.match(self._text, at, at + 2000)
            names.update(re.findall(r"\b(\w+)\+?=", handler[0] if handler else self.line(at)[1]))
        return names
