"""Writes a command as the network should: slots for the request's text, blanks for what is open."""

import re
from collections.abc import Iterator, Set

from bash2com.semantics.values import Value
from bash2com.suggesting.quoting import Run, as_regex, word_of
from bash2com.suggesting.request import Literal, Request
from bash2com.suggesting.soundness import is_invented, uses_real_options
from bash2com.suggesting.steps import Argument, Step, steps_of
from bash2com.suggesting.template import MARK, tokens_of

_BRACED_MARK = re.compile(rf"\{{(?:{MARK.pattern})\}}")
_OPEN = re.compile(r"Zo([a-z0-9]*)oZ")
# The names of blanks, and the names of placeholders and of roles that each one takes in.
_BLANKS = {
    "directory": r"dir|folder",
    "archive": r"archive|zip|tar",
    "file": r"file|input|path|script|output|first|second|log|csv|json",
    "pattern": r"pattern|regex|word|glob",
    "number": r"number|count|^n$|days|minutes|size|seconds|lines?$|column|field|levels|start|end",
    **{
        name: name
        for name in [
            "text",
            "host",
            "user",
            "group",
            "url",
            "source",
            "target",
            "old",
            "new",
            "command",
            "package",
            "service",
            "port",
            "pid",
            "branch",
            "message",
            "image",
            "container",
            "program",
            "mode",
            "extension",
            "name",
        ]
    },
}


def with_blanks(command: str) -> str:
    """Make each `{{name}}` a plain word, which the parser can read."""
    return re.sub(
        r"\{\{(\w*)\}\}", lambda m: f"Zo{re.sub('[^a-z0-9]', '', m[1].lower())}oZ", command
    )


def constants_in(target: str) -> list[str]:
    return re.findall(r"[A-Za-z]{2,}", MARK.sub(" ", target))


def target_for(command: str, request: Request, constants: Set[str] | None) -> str | None:
    """None if the command could never be suggested.

    An argument with a word that is in neither the request nor `constants` becomes a blank. Without
    `constants`, the command is trusted to have marked all that is open.
    """
    steps = steps_of(command)
    if steps is None or not all(
        uses_real_options(s, request.system) or "/" in s.words[0].text or _OPEN.match(s.program)
        for s in steps
    ):
        return None
    writer = _Writer(command, request, constants)
    edits: dict[tuple[int, int], str] = {}
    for step in (step for step in steps if not step.embedded):
        edits |= {
            (w.start, w.end): r"\;" for w in step.words if w.text == ";" and step.name == "find"
        }
        for argument in step.arguments:
            edits.update(writer.edits(step, argument))
    for (start, end), text in sorted(edits.items(), reverse=True):
        command = command[:start] + text + command[end:]
    # A blank for an amount that the request gives means that the corpus has the wrong amount.
    has_number = any(
        literal.kind == "number" and literal.certain for literal in request.slots.values()
    )
    if constants is not None and has_number and "{¿number}" in command:
        return None
    command = _OPEN.sub(lambda found: writer.blank(found[0], found[1]), command)
    return " ".join(tokens_of(command))


class _Writer:
    def __init__(self, command: str, request: Request, constants: Set[str] | None) -> None:
        self._command, self._request, self._constants = command, request, constants
        self._slots = sorted(request.slots.items(), key=lambda slot: -len(slot[1].text))
        self._blanks: dict[str, str] = {}

    def edits(self, step: Step, argument: Argument) -> Iterator[tuple[tuple[int, int], str]]:
        word = step.word_of(argument)
        if word.start == word.end:
            return
        if any(segment.kind.startswith(("command", "process")) for segment in word.segments):
            for segment in word.segments:
                if segment.kind in ("literal", "parameter"):
                    source = segment.source
                    yield (source.start, source.end), self._slotted(source.text, "", argument)
            return
        option = word.text.removesuffix(argument.value.text) if word is not argument.value else ""
        if not word.written.startswith(option):
            return
        preceding = self._command[: word.start] + option
        written = self._whole(argument, preceding) or _unquoted(
            self._slotted(_requoted(word, option, argument), preceding, argument), argument
        )
        if self._is_open(written, argument):
            sign = written[0] if written[:1] in ("+", "-") and argument.name != "mode" else ""
            written = sign + self.blank(argument.value.text, argument.name)
        elif bare := _OPEN.fullmatch(written):
            written = self.blank(written, argument.name if bare[1].isdigit() else bare[1])
        yield (word.start, word.end), option + written

    def blank(self, key: str, hint: str) -> str:
        if key not in self._blanks:
            name = next(
                (name for name, hints in _BLANKS.items() if re.search(hints, hint)), "value"
            )
            taken = sum(blank.rstrip("0123456789") == name for blank in self._blanks.values())
            self._blanks[key] = f"{name}{taken + 1 if taken else ''}"
        return f"{{¿{self._blanks[key]}}}"

    def _whole(self, argument: Argument, preceding: str) -> str | None:
        for slot, literal in self._slots:
            spelling = literal.spelling(preceding)
            text = argument.value.text
            if spelling and self._may_be(literal, argument) and _loose(spelling) == _loose(text):
                # To rsync, a final slash means a directory's contents.
                slashed = (
                    "rsync " in preceding and text.endswith("/") and not spelling.endswith("/")
                )
                return f"{{{slot}}}" + "/" * slashed
        return None

    def _may_be(self, literal: Literal, argument: Argument) -> bool:
        """`-maxdepth 1` is no copy of the 1 in "1 day"."""
        deep = re.search("level|depth|deep", self._request.text)
        return (argument.name != "levels" or bool(deep)) and argument.option != "-type"

    def _slotted(self, text: str, preceding: str, argument: Argument) -> str:
        for slot, literal in self._slots:
            if self._may_be(literal, argument):
                runs = re.split(f"({_BRACED_MARK.pattern}|Zo[a-z0-9]*oZ)", text)
                for index in range(0, len(runs), 2):
                    before = preceding + "".join(runs[:index])
                    runs[index] = _replaced(runs[index], before, literal, f"{{{slot}}}", argument)
                text = "".join(runs)
        return text

    def _is_open(self, written: str, argument: Argument) -> bool:
        if self._constants is None:
            return False
        rest = _OPEN.sub(" ", _BRACED_MARK.sub(" ", written))
        asked = self._request.text.lower()
        foreign = any(
            w not in self._constants and w.lower() not in asked for w in constants_in(rest)
        )
        loose_number = argument.name in ("days", "minutes", "size") and re.search(
            r"[2-9]|\d\d", rest
        )
        invented = not _OPEN.search(written) and is_invented(argument, self._request)
        return foreign or invented or bool(loose_number)


def _replaced(text: str, before: str, literal: Literal, mark: str, argument: Argument) -> str:
    plain = literal.text
    forms = {literal.spelling(lead) for lead in ("", "*.", "${", "-mtime ", "-mmin ")} - {None}
    escaped = {as_regex(plain, extended=False), plain.replace("/", r"\/")} - {plain}
    spellings = sorted(map(str, forms | escaped), key=lambda form: (-len(form), form))
    pattern = "|".join(map(re.escape, spellings))
    if literal.kind == "number":
        pattern = rf"(?<![\dA-Za-z\\%\[])(?<!\[\d-)(?:{pattern})(?!\d)"
    elif literal.kind == "variable":
        pattern = rf"(?:{pattern})(?!\w)"
    elif plain[0].isalnum() or plain[-1].isalnum():
        left = r"(?<![A-Za-z0-9\\%])" if plain[0].isalnum() else ""
        pattern = rf"{left}(?:{pattern})" + ("(?![A-Za-z0-9])" if plain[-1].isalnum() else "")
    elif literal.kind == "path" or plain in "'\"/{}$\\":
        return text

    def swap(found: re.Match[str]) -> str:
        lead = before + text[: found.start()]
        # In awk, a word of the request is an operand only in a string or a regular expression.
        keyword = argument.kind == "code" and literal.kind == "word" and not _is_text(lead)
        fits = found[0] in escaped or literal.spelling(lead) == found[0]
        return mark if fits and not keyword else found[0]

    return re.sub(pattern, swap, text)


def _is_text(lead: str) -> bool:
    program = lead.rpartition("awk ")[2]
    if "awk " not in lead or "sed " in program:
        return True
    return program.count('"') % 2 == 1 or program.count("/") % 2 == 1


def _loose(text: str) -> str:
    text = re.sub(r"\$\{(\w+)\}", r"$\1", text)
    return re.sub(r"(?<=.)/$|^\./(?=.)", "", text)


def _requoted(word: Value, option: str, argument: Argument) -> str:
    """One way of quoting for each text, so that the network need not learn the others."""
    text = argument.value.text
    if text in ("$HOME", "${HOME}", "$HOME/", "~/", "./", "{}"):
        return {"./": ".", "{}": "{}"}.get(text, "~")
    quoted = any(segment.quoted for segment in word.segments)
    active = set("*?~{") & set(word.unquoted)
    if word.literal and argument.kind == "code" and re.search("[/,]", text) and "'" not in text:
        return f"'{text}'"
    if word.literal and (
        (quoted and not active) or argument.option in ("-name", "-iname", "-path")
    ):
        return word_of([Run(text, "text")])
    return word.written.removeprefix(option)


def _unquoted(written: str, argument: Argument) -> str:
    """Slots are quoted when they are filled."""
    inside = re.fullmatch(r"(['\"])(.+)\1", written)
    plain = inside and re.fullmatch(r"[\w@%+=:,./-]*", _BRACED_MARK.sub("", inside[2]))
    return inside[2] if inside and plain and argument.kind != "code" else written
