"""The recipes of a makefile, and the commands of `$(shell …)` and `!=`, as GNU make reads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from bash2com.hosts.regions import Above, Code, Note, Region, shell_options, short_lived
from bash2com.hosts.traced import EMPTY, OPAQUE, Expression, Replacement, Traced, lines

_CONDITIONAL = re.compile(
    r"\s*(?:ifn?eq|ifn?def|else|endif)\b|\.\s*(?:if\w*|elif\w*|else|endif|for|endfor)\b"
)
_DEFINE = re.compile(r"\s*(?:(?:override|export|private)\s+)*define\b(?!\s*[:+?]*=)")
_SETTING = re.compile(r"^ *(?:override |export )*(\.?\w+) *(?::*|[+?])=[ \t]*([^#\r\n]*)", re.M)
_NMAKE = re.compile(r"^!\s*(?:if|include)", re.IGNORECASE | re.MULTILINE)
_SEPARATOR = re.compile(r"\\.|[#;]|[:+?!]*=|::?", re.DOTALL)
_SUB_MAKE = (
    r"(^[-@+ \t]*|(?:&&|\|\||;|;[\s\\]*(?:then|do|else)\s)[\s\\]*)(\$\(MAKE\)|\$\{MAKE\})(?=\s)"
)
_BRACKETS = {"(": re.compile(r"[()]"), "{": re.compile(r"[{}]")}
_AUTOMATIC = {
    "@": "the target that is being made",
    "<": "the first prerequisite",
    "^": "all the prerequisites",
    "+": "all the prerequisites, with any repeats",
    "?": "the prerequisites that are newer than the target",
    "*": "the stem that the rule's pattern matched",
    "|": "the order-only prerequisites",
    "%": "the archive member that is being made",
}
_VARIABLES = {
    "MAKE": "the make program that is running",
    "CURDIR": "the directory that make is working in",
    "MAKEFILE_LIST": "the makefiles that make has read",
}
_PREFIXES = {
    "@": "make does not print this line before running it",
    "-": "make goes on even if this line fails",
    "+": "make runs this line even with `-n`",
}
_OWN_SHELL = "make runs each line of a recipe in a new shell"


@dataclass(frozen=True, slots=True)
class _Reader:
    text: str
    options: tuple[str, ...]
    prefix: str
    is_template: bool

    def recipe(self, spans: list[tuple[int, int]], alone: bool) -> Region:
        start = spans[0][0]
        above = Above(start - 1, "") if self.text.endswith(f"\n{self.prefix}", 0, start) else None
        read = partial(self._recipe, spans, alone)
        return Region(start, spans[-1][1], read, self.options, above=above)

    def _recipe(self, spans: list[tuple[int, int]], alone: bool) -> Code:
        pieces, notes = [], []
        for span in spans:
            line = self.expanded(*span).sub(rf"(?<=\n){re.escape(self.prefix)}", "")
            marks = len(line) - len(line.text.lstrip("@-+ \t"))
            # A line that make writes all by itself may be `$(info …)`, or several commands.
            if line.text[marks:].strip(f"{OPAQUE}: \t\\\n"):
                pieces.append(line[marks:].between("", "\n"))
                notes += [
                    Note(line.starts[index], line.ends[index], _PREFIXES[mark])
                    for index, mark in enumerate(line.text[:marks])
                    if mark in _PREFIXES and span is spans[0]
                ]
        shell = Traced.joined(pieces)
        return Code(shell, notes, short_lived(shell, _OWN_SHELL) if alone else "")

    def command(self, start: int, end: int) -> Region:
        def read() -> Code:
            shell = self.expanded(start, end).sub(r"(?<![ \t])[ \t]*+\\\n\s*", " ").sub(r"\\#", "#")
            return Code(shell if shell.text.strip(f"{OPAQUE} \t") else EMPTY)

        return Region(start, end, read, self.options)

    def expanded(self, start: int, end: int) -> Traced:
        source = Traced.of(self.text, start, end).sub(r"\r(?=\n)", "")
        source = source.sub(_SUB_MAKE, lambda found: _sub_make(source, found))
        changes = ((a, b, _meaning(source.text[a:b])) for a, b in _references(source.text))
        source = source.replaced(changes)
        if self.is_template:
            meaning = "a value that `configure` fills in"
            return source.sub(r"@[A-Za-z_]\w*@", lambda found: Expression(found[0], meaning))
        return source


def regions(text: str, path: str) -> Iterator[Region]:
    settings = dict(_SETTING.findall(text))
    options = _options(settings)
    if options is None or _NMAKE.search(text):
        return
    prefix = settings.get(".RECIPEPREFIX", "")[:1] or "\t"
    reader = _Reader(text, options, prefix, path.endswith(".in"))
    one_shell = bool(re.search(r"^\.ONESHELL *:", text, re.MULTILINE))
    recipe: list[tuple[int, int]] = []
    in_rule, definitions = False, 0
    for start, end in _logical_lines(text):
        line = text[start:end]
        if in_rule and not definitions and line.startswith(prefix):
            if one_shell:
                recipe.append((start + 1, end))
            else:
                yield reader.recipe([(start + 1, end)], alone=True)
            continue
        if line.lstrip()[:1] in ("", "#"):
            continue
        if recipe:
            yield reader.recipe(recipe, alone=False)
            recipe = []
        if definitions or _DEFINE.match(line):
            definitions += bool(_DEFINE.match(line)) - (line.split()[0] == "endef")
            in_rule = False
            continue
        masked = _masked(line)
        marks = [found for found in _SEPARATOR.finditer(masked) if found[0][0] != "\\"]
        kinds = [found[0] for found in marks]
        stop = marks[kinds.index("#")].start() if "#" in kinds else len(line)
        if not _CONDITIONAL.match(line):
            assigns = kinds[1:2] and kinds[1].endswith("=")
            in_rule = kinds[:1] in ([":"], ["::"]) and not assigns
            if kinds[:1] == ["!="]:
                yield reader.command(start + marks[0].end(), start + stop)
                continue
            if in_rule and kinds[1:2] == [";"]:
                stop = marks[1].start()
                yield reader.recipe([(start + stop + 1, end)], alone=not one_shell)
        yield from _shell_calls(reader, start, start + stop)
    if recipe:
        yield reader.recipe(recipe, alone=False)


def _options(settings: dict[str, str]) -> tuple[str, ...] | None:
    shell = settings.get("SHELL", "sh").split()
    if re.search(r"\$|@", "".join(shell)):  # As in `$(shell which bash)`.
        shell = ["sh"] if re.search(r"sh\b|SHELL|BASH", "".join(shell)) else []
    return shell_options([*shell, *settings.get(".SHELLFLAGS", "").split()])


def _logical_lines(text: str) -> Iterator[tuple[int, int]]:
    first = None
    for start, end in lines(text):
        first = start if first is None else first
        line = text[start:end]
        if (len(line) - len(line.rstrip("\\"))) % 2 == 0 or end == len(text):
            yield first, end
            first = None


def _references(line: str) -> Iterator[tuple[int, int]]:
    position = 0
    while 0 <= (start := line.find("$", position)) < len(line) - 1:
        position = _closed(line, start + 1) if line[start + 1] in "({" else start + 2
        yield start, position


def _closed(line: str, opening: int) -> int:
    depth = 0
    for bracket in _BRACKETS[line[opening]].finditer(line, opening):
        depth += 1 if bracket[0] == line[opening] else -1
        if not depth:
            return bracket.end()
    return len(line)


def _masked(line: str) -> str:
    pieces, position = [], 0
    for start, end in _references(line):
        pieces += [line[position:start], "_" * (end - start)]
        position = end
    return "".join(pieces) + line[position:]


def _shell_calls(reader: _Reader, start: int, end: int) -> Iterator[Region]:
    line, position = reader.text[start:end], 0
    for call in re.finditer(r"(?<!\$)\$[({]shell\s", line):
        if call.start() >= position:
            position = _closed(line, call.start() + 1)
            if line[position - 1] in ")}":
                yield reader.command(start + call.end(), start + position - 1)


def _sub_make(source: Traced, found: re.Match[str]) -> Traced:
    """As a command, `$(MAKE)` is make itself."""
    reference = source.group(found, 2)
    name = Traced.standing_for("make", reference.starts[0], reference.ends[-1])
    return Traced.joined([source.group(found, 1), name])


def _meaning(reference: str) -> Replacement:
    if reference == "$$":
        return "$"
    name = reference[2:-1] if len(reference) > 2 else reference[1]
    function = re.match(r"([a-z-]+)\s", name)
    if name in _AUTOMATIC or name in _VARIABLES:
        meaning = f"{_AUTOMATIC.get(name) or _VARIABLES[name]}, which make fills in"
    elif name[:1] in _AUTOMATIC and name[1:] in ("D", "F"):
        part = "directory" if name[1] == "D" else "file name"
        meaning = f"the {part} part of {_AUTOMATIC[name[0]]}, which make fills in"
    elif function and function[1] == "shell":
        meaning = "what this command prints; make runs it first, in a shell of its own"
    elif function:
        meaning = f"the result of make's function `{function[1]}`"
    elif len(reference) == 2 and name.isalnum():
        meaning = f"make's variable `{name}`: after a single `$`, make reads one character"
    elif re.fullmatch(r"[\w.-]+", name):
        meaning = f"the value of make's variable `{name}`"
    else:
        meaning = "a value that make fills in"
    return Expression(reference, meaning)
