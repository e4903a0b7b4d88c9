"""Dockerfiles and Containerfiles, as BuildKit reads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from bash2com.hosts.argument_lists import JSON_STRING, command, json_string
from bash2com.hosts.kinds import kind_of
from bash2com.hosts.regions import Above, Code, Region, shell_options, short_lived
from bash2com.hosts.traced import Traced, lines
from bash2com.shell.walk import Source, readable, words

_ESCAPE = re.compile(
    r"\ufeff?(?:#\s*(?:syntax|check)\s*=.*\n)*#[ \t]*escape[ \t]*=[ \t]*`", re.IGNORECASE
)
_HEAD = re.compile(
    r"\s*(?:ONBUILD\s+)?(?:HEALTHCHECK\s+(?:--\S+\s+)*(?=CMD\b)(?P<check>))?(?P<keyword>\w+)"
    r"(?:\s+--\w(?:[^\s\"']|\"[^\"]*\"|'[^']*')*+)*+\s*",
    re.IGNORECASE,
)
_LIST = re.compile(rf"\[\s*(?:{JSON_STRING}\s*(?:,\s*{JSON_STRING}\s*)*+)?\]\s*")
_EMPTY_LIST = re.compile(r"\[\s*\]")
_WORD = re.compile(r"""(?:\\.|"(?:[^"\\]|\\.)*+"|'[^']*+'|\S)++""")
_HEREDOC = re.compile(r"\d*<<(-?)([^<]+)")
_WINDOWS = re.compile(r"windows|nanoserver|servercore|ltsc20", re.IGNORECASE)
_OWN_SHELL = "each `RUN` starts a new shell"


@dataclass
class _Instruction:
    spans: list[tuple[int, int]]  # Of its lines, without the escape characters that join them.
    joined: str
    head: re.Match[str]
    heredocs: list[tuple[int, int]] = field(default_factory=list)
    end: int = 0

    @property
    def keyword(self) -> str:
        return "HEALTHCHECK CMD" if self.head["check"] is not None else self.head["keyword"].upper()

    @property
    def rest(self) -> str:
        return self.joined[self.head.end() :]

    def traced(self, text: str) -> Traced:
        return Traced.joined(Traced.of(text, *span) for span in self.spans)[self.head.end() :]

    def listed(self, text: str) -> list[tuple[Traced, int, int]] | None:
        """The arguments of the JSON form."""
        if not _LIST.fullmatch(self.rest):
            return None
        traced = self.traced(text)
        strings = [traced.group(found) for found in re.finditer(JSON_STRING, traced.text)]
        return [(json_string(each), each.starts[0], each.ends[-1]) for each in strings]


def regions(text: str, path: str) -> Iterator[Region | None]:
    stages: list[list[_Instruction]] = [[]]
    for instruction in _instructions(text):
        if instruction.keyword == "FROM":
            stages.append([])
        stages[-1].append(instruction)
    named: dict[str, tuple[tuple[str, ...] | None, _Instruction | None]] = {}
    for stage in filter(None, stages):
        image, *alias = stage[0].rest.lower().split() or [""]
        based = stage[0].keyword == "FROM"
        default = None if based and _WINDOWS.search(image) else ()
        options, entry = named.get(image, (default, None))
        last = {instruction.keyword: instruction for instruction in stage}
        entry = last.get("ENTRYPOINT", entry)
        for instruction in stage:
            if instruction.keyword == "SHELL":
                options = shell_options([each[0].text for each in instruction.listed(text) or ()])
            elif instruction.keyword == "CMD" and entry and not _EMPTY_LIST.match(entry.rest):
                continue  # It gives the entry point its arguments.
            elif instruction.keyword in ("RUN", "CMD", "ENTRYPOINT", "HEALTHCHECK CMD"):
                arguments = last.get("CMD") if instruction is entry else None
                # At the top of a file, a comment might be taken for a parser directive.
                yield _region(text, instruction, options, arguments, may_comment=based)
        if based and alias:
            named[alias[-1]] = options, entry


def _region(
    text: str,
    instruction: _Instruction,
    options: tuple[str, ...] | None,
    arguments: _Instruction | None,
    may_comment: bool,
) -> Region | None:
    start, line = instruction.spans[0][0], instruction.joined
    above = Above(start, line[: len(line) - len(line.lstrip(" \t"))]) if may_comment else None
    if (listed := instruction.listed(text)) is not None:
        added = arguments.listed(text) if arguments else []
        return None if added is None else command(listed, [each[0] for each in added], above)
    # A list that is half typed, or in the wrong quotes, is not meant as a test.
    if options is None or re.match(
        r"\[(?:\s*[\"'](?!\$)[^\"']*[\"']\s*[,\]]|[\"'])", instruction.rest
    ):
        return None
    if instruction.heredocs and _HEREDOC.fullmatch(instruction.rest.strip()):
        first, last = instruction.heredocs[0]
        dialect = kind_of("", text[first:last].lstrip("\t")).dialect
        if dialect is None:
            return None
        options = () if text[first:last].lstrip("\t").startswith("#!") else options
        read = partial(_heredoc, text, first, last)
        return Region(first, last, read, options, dialect, comments="shell")
    return Region(
        start,
        instruction.end,
        partial(_shell_form, text, instruction),
        options,
        above=above,
        comments=None if instruction.heredocs else "host",
    )


def _heredoc(text: str, start: int, end: int) -> Code:
    return Code(Traced.of(text, start, end))


def _shell_form(text: str, instruction: _Instruction) -> Code:
    shell = instruction.traced(text)
    risk = short_lived(shell, _OWN_SHELL) if instruction.keyword == "RUN" else ""
    shell = _with_its_lines(shell)
    if instruction.heredocs:
        bodies = Traced.of(text, instruction.heredocs[0][0], instruction.end)
        shell = Traced.joined([shell.between("", "\n"), bodies])
    return Code(shell, risk=risk)


def _with_its_lines(shell: Traced) -> Traced:
    """Keep the breaks that lie between words, so that a long `if` is read line by line."""
    breaks = [i for i in range(1, len(shell)) if shell.starts[i] != shell.ends[i - 1]]
    body = readable(shell.text) if breaks else None
    if not body:
        return shell
    within = {
        offset
        for each in Source(shell.text).walk(body)
        for word in (*words(each), *(r.target for r in getattr(each, "redirects", ())))
        for offset in range(word.start + 1, word.end)
    }
    return shell.replaced((i, i, "\\\n") for i in breaks if i not in within and i < body[-1].end)


def _instructions(text: str) -> Iterator[_Instruction]:
    escape = "`" if _ESCAPE.match(text) else "\\"
    pending = lines(text)
    spans: list[tuple[int, int]] = []
    for start, end in pending:
        line = text[start:end].rstrip(" \t")
        goes_on = line.endswith(escape) and not line.endswith(escape * 2)
        if line.lstrip()[:1] not in ("", "#"):
            spans.append((start, start + len(line) - goes_on))
        else:
            goes_on = True
        if spans and (not goes_on or end == len(text)):
            joined = "".join(text[slice(*span)] for span in spans)
            if head := _HEAD.match(joined):
                instruction = _Instruction(spans, joined, head, end=spans[-1][1])
                _take_heredocs(text, instruction, pending)
                yield instruction
            spans = []


def _take_heredocs(
    text: str, instruction: _Instruction, pending: Iterator[tuple[int, int]]
) -> None:
    if instruction.keyword not in ("RUN", "COPY", "ADD") or "<<" not in instruction.joined:
        return
    if _LIST.fullmatch(instruction.rest):
        return
    for word in _WORD.findall(re.sub(r"(?<!\S)(\d*<<-?)\s+", r"\1", instruction.rest)):
        if opened := _HEREDOC.fullmatch(word):
            name, first = re.sub(r"['\"\\]", "", opened[2]), None
            for start, end in pending:
                first = start if first is None else first
                instruction.end = end
                if text[start:end].lstrip("\t" if opened[1] else "") == name:
                    instruction.heredocs.append((first, start))
                    break
