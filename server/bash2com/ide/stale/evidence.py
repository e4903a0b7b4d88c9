"""The facts of the code below a comment.

Only its own paragraph can contradict a comment. Much more can bear it out: the rest of its section,
the functions that it calls, and the values of its variables.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from bash2com.flow.calls import Definition
from bash2com.hosts.shells import Passage, Shell
from bash2com.ide.flows import flow_of
from bash2com.ide.stale.claims import CODE_SPAN, Claim, words_of
from bash2com.phrasing.reader import read_statement
from bash2com.semantics.commands import facts_of
from bash2com.semantics.facts import Facts
from bash2com.semantics.values import Value, value_of
from bash2com.shell import tree
from bash2com.shell.walk import Source, stages
from bash2com.shell.words import segments
from bash2com.text.prose import printable
from bash2com.text.wording import quoted_texts

_MOST_LINES = 60
_MOST_CHARS = 20_000
_MOST_COMMANDS = 40
_MOST_DEFINITIONS = 60
_DEEPEST = 3
_COMMON = frozenset(["a", "the", "if", "in", "for", "to", "of", "is", "do", "then", "and", "s"])
_MESSAGE = re.compile(r'"(?:\\\n)?[A-Za-z][\w-]*:? [^"]*"')
_NAME = re.compile(r"[A-Za-z_][\w:.-]*\w|[A-Za-z_]\w*")
_COMMENT = re.compile(r"(?m)^[ \t]*#.*|[ \t]# .*")
# Such a comment on a block is about its first line.
_OF_A_HEADER = re.compile(r"(?:check|loop|choose|handle|otherwise|parse|take|run)\b")
_SETTING = re.compile(r"(?m)(?:\b(?<![-$])(\w+)(?:\+?=|:=)|\bfor (\w+) in ).*")


class Surroundings:
    """What a shell's names stand for, by their spelling alone."""

    def __init__(self, shell: Shell) -> None:
        self.shell, self.script = shell, shell.script
        self._bodies: dict[str, str] = {}

    @cached_property
    def code(self) -> str:
        """The whole file without its comments, roughly."""
        return _COMMENT.sub("", self.shell.file_text)

    @cached_property
    def _settings(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for setting in _SETTING.finditer(self.code):
            found[setting[1] or setting[2]].append(setting[0])
        return found

    def _body(self, name: str) -> str:
        if name not in self._bodies:
            found = map(self.script.statement_at, self.script.function_starts(name)[:_DEEPEST])
            self._bodies[name] = "\n".join(
                _COMMENT.sub("", each.source[each.node.start : each.node.end][:_MOST_CHARS])
                for each in found
                if each and each.node
            )
        return self._bodies[name]

    def behind(self, code: str) -> str:
        """The assignments and functions that some code relies on."""
        seen: set[str] = set()
        found: list[str] = []
        for _ in range(_DEEPEST):
            used = re.findall(r"\$\{?[#!]?(\w+)", code), _NAME.findall(code)
            new = [line for name in used[0] for line in self._settings.get(name, ())[:10]]
            new += [self._body(name) for name in used[1] if name in self.script.function_names]
            new = [text for text in dict.fromkeys(new) if text not in seen]
            new = new[: _MOST_DEFINITIONS - len(found)]
            seen.update(new)
            found += new
            code = "\n".join(new)
        return "\n".join(found)


class Evidence:
    def __init__(self, passage: Passage, surroundings: Surroundings) -> None:
        self.passage, self.statement = passage, passage.statement
        self.surroundings = surroundings
        self._source = Source(self.statement.source)
        self._script = passage.shell.script
        node, header = self.statement.node, self.statement.header
        assert node is not None
        self.node = node
        self.function = header if isinstance(header, tree.Function) else None
        end = node.end
        if isinstance(header, tree.Arm | tree.Branch):
            end = header.body[-1].end if header.body else self.statement.end - self.statement.offset
        self._end = min(end + self.statement.offset, self.statement.start + _MOST_CHARS)
        self.is_cut = self._end < end + self.statement.offset

    @cached_property
    def _ends(self) -> tuple[int, int]:
        """Those of the paragraph and of the section, which goes on to the next comment."""
        text, start = self._script.text, self.statement.start
        depth = start - (text.rfind("\n", 0, start) + 1)
        end, paragraph = self._end, None
        lines = re.compile(r"\n([ \t]*)([^\r\n]*)").finditer(text, end, end + _MOST_CHARS)
        for line in islice(lines, 0 if self.function else _MOST_LINES):
            is_comment = line[2].startswith("#") and len(line[1]) <= depth
            if line[2] and (len(line[1]) < depth or (is_comment and paragraph)):
                break
            if is_comment or not line[2]:
                paragraph = paragraph or end
            end = line.end()
        line_end = text.find("\n", self._end)
        return max(paragraph or end, line_end), max(end, line_end)

    def _code(self, end: int) -> str:
        return _COMMENT.sub(
            "", self.passage.shell.restored(self._script.text[self.statement.start : end])
        )

    @cached_property
    def first(self) -> str:
        """The statement itself, or the header of a compound."""
        return self.passage.code

    @cached_property
    def paragraph(self) -> str:
        return self._code(self._ends[0])

    @cached_property
    def section(self) -> str:
        # A host's comment may stand above a whole step or instruction, with its own syntax.
        region, text = self.passage.shell.region, self.passage.shell.file_text
        hosted = text[text.rfind("\n", 0, region.start) + 1 : region.end] if region else ""
        return f"{self._code(self._ends[1])}\n{_COMMENT.sub('', hosted[:_MOST_CHARS])}"

    @cached_property
    def support(self) -> str:
        return f"{self.section}\n{self.surroundings.behind(self.section)}"

    def close_support(self, claim: Claim) -> str:
        """What counts where the code has something else in the very place of a name or number."""
        quoted = [span[2].strip("${} ") for span in CODE_SPAN.finditer(claim.text)]
        # With most of its quotes from the first statement, it retells that and no more.
        shared = sum(text in self.first for text in quoted)
        if shared and 2 * shared >= len(quoted) and not self.function:
            is_call = any(name in self._script.function_names for name in _NAME.findall(self.line))
            if self.statement.header is not None and not _OF_A_HEADER.match(claim.prose):
                return f"{self.paragraph}\n{self.surroundings.behind(self.paragraph)}"
            # A quote that it lacks may be a later step, or the value of a variable.
            if shared < len(quoted) and not is_call:
                return (
                    f"{self.paragraph}\n{self.surroundings.behind(self.line)}"
                    if self.statement.header is None
                    else self.line
                )
            return f"{self.line}\n{self.surroundings.behind(self.line) if is_call else ''}"
        if self.passage.shell.region:
            return self.support
        behind = self.surroundings.behind(self.paragraph if self.function else self.first)
        return f"{self.paragraph}\n{behind}"

    @cached_property
    def line(self) -> str:
        """The first statement, with whatever follows on its last line."""
        text = self._script.text
        return self._code(end if (end := text.find("\n", self.statement.end)) >= 0 else len(text))

    @cached_property
    def definition(self) -> Definition | None:
        return flow_of(self._script).root.definition_at(self.statement.start)

    def is_told_by(self, claim: Claim) -> bool:
        """Whether a sentence shares a word with the first statement, and so is about it."""
        return not (set(words_of(claim.text)) - _COMMON).isdisjoint(words_of(self.first))

    @cached_property
    def supporting_words(self) -> frozenset[str]:
        return frozenset(
            words_of(_MESSAGE.sub("", f"{self.paragraph}\n{self.surroundings.behind(self.first)}"))
        )

    @cached_property
    def implied(self) -> str:
        """The names and values in the statement's reading, which it need not spell out."""
        flow = flow_of(self._script)
        wording = read_statement(flow, self.statement, whole_line=True, brief=True).wording
        return " ".join(map(printable, map(self.passage.shell.restored, quoted_texts(wording))))

    @cached_property
    def commands(self) -> list[tree.Simple]:
        """Those of the paragraph."""
        offset, (end, _) = self.statement.offset, self._ends
        found: dict[tuple[int, int], tree.Simple] = {}
        below = self._script.statements_between(self.statement.start, end)
        for statement in islice(below, _MOST_COMMANDS):
            if statement.node is None or statement.start < self.statement.start:
                continue
            source = self._source if statement.offset == offset else Source(statement.source)
            for stage in stages(statement.own_lists):
                for command in source.family(stage):
                    if isinstance(command, tree.Simple):
                        found[statement.offset, command.start] = command
        return list(found.values())[:_MOST_COMMANDS]

    @cached_property
    def facts(self) -> list[tuple[Sequence[Value], Facts]]:
        """Of each command of the paragraph, and of those that it runs in turn."""
        return [
            each
            for command in self.commands
            for each in self._unwrapped([value_of(w, segments(w)) for w in command.words], 0)
        ]

    def _unwrapped(
        self, words: Sequence[Value], depth: int
    ) -> Iterator[tuple[Sequence[Value], Facts]]:
        if not words or depth > _DEEPEST:
            return
        is_own = words[0].text in self._script.function_names
        facts = Facts() if is_own else facts_of(words, piped=False)
        yield words, facts
        for nested in facts.nested:
            if nested.rule.how == "command" and nested.certain:
                yield from self._unwrapped(nested.words, depth + 1)
