"""Bats files: Bash, but for the `@test` lines and the `run` that wraps a command."""

import re
from collections.abc import Iterator
from functools import partial

from bash2com.hosts.regions import Code, Note, Region
from bash2com.hosts.traced import Expression, Traced
from bash2com.shell.script import Script
from bash2com.shell.tree import Simple
from bash2com.shell.walk import stages

_TEST = re.compile(r"^[ \t]*(@test[ \t].*?\S)[ \t]+\{(?=\s)", re.MULTILINE)
_OPTION = re.compile(r"!|-\d+|--[a-z-]*")
_RUN = "bats runs the command, and keeps its exit status in `$status` and its output in `$output`"


def regions(text: str, path: str) -> Iterator[Region]:
    read = partial(_code, text)
    yield Region(0, len(text), read, ("errexit",), in_steps=False, comments="shell")


def _code(text: str) -> Code:
    shell = Traced.of(text, 0, len(text)).replaced(
        change
        for test in _TEST.finditer(text)
        for change in (
            (*test.span(1), Expression(test[1], "a test", is_name=True)),
            (test.end(1), test.end(1), "()"),
        )
    )
    script = Script(shell.text)
    if re.search(r"(?m)^(?:function +run\b|run *\(\))", text):
        return Code(shell)
    notes, wrappers = [], set()
    for statement in script.statements():
        for command in stages((statement.node,) if statement.node else ()):
            if isinstance(command, Simple) and command.words and command.words[0].text == "run":
                run, *rest = command.words
                inner = next((word for word in rest if not _OPTION.fullmatch(word.text)), None)
                negates = any(word.text == "!" for word in rest[:3])
                if inner and "=" not in inner.text and not (negates and command.assignments):
                    last = rest[rest.index(inner) - 1] if inner is not rest[0] else run
                    wrappers.add(
                        tuple(statement.offset + at for at in (run.start, last.end, inner.start))
                    )
    changes = []
    for start, end, inner_start in sorted(wrappers):
        wrapper = shell.text[start:end]
        notes.append(Note(shell.starts[start], shell.ends[end - 1], _meaning(wrapper)))
        # A negation belongs in the sentence.
        negation = wrapper.find("!")
        kept = (
            shell[start + negation : start + negation + 1].between("", " ") if negation > 0 else ""
        )
        changes.append((start, inner_start, kept))
    return Code(shell.replaced(changes), notes)


def _meaning(wrapper: str) -> str:
    if "!" in wrapper:
        return f"{_RUN}; the test fails if the command succeeds"
    status = re.search(r"\s-(\d+)", wrapper)
    return f"{_RUN}; the test fails unless the status is {status[1]}" if status else _RUN
