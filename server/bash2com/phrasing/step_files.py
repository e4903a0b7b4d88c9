"""The files through which a step of a GitHub workflow speaks to the runner."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.context import Context
from bash2com.semantics.values import Value
from bash2com.shell.tree import Simple
from bash2com.text.wording import Wording

FILES = {
    "GITHUB_OUTPUT": "the file of this step's outputs",
    "GITHUB_ENV": "the file of variables for the job's later steps",
    "GITHUB_PATH": "the file of directories that later steps search for commands",
    "GITHUB_STEP_SUMMARY": "the job's summary page",
}
_SETS = {
    "GITHUB_OUTPUT": "set the step's output {0} to {1}",
    "GITHUB_ENV": "set {0} to {1} in the environment of the job's later steps",
}
_PAIR = re.compile(r"([\w-]+)=([^\n]+)")


def place(file: Value) -> Wording:
    """A file that is written to, by its purpose if it is one of these."""
    purpose = FILES.get(_name(file))
    return (purpose, " (", file.quote, ")") if purpose else file.quote


def reworded(context: Context, node: Simple, words: Sequence[Value], clause: Clause) -> Clause:
    """What `echo … >> "$GITHUB_OUTPUT"` and its like are for."""
    if len(words) != 2 or len(node.redirects) != 1 or node.assignments or clause.program != "echo":
        return clause
    (redirect,), text = node.redirects, words[1]
    if redirect.descriptor + redirect.operator != ">>" or re.search(r"^-|\\", text.text):
        return clause
    name = _name(context.value(redirect.target))
    if name in _SETS and (pair := _PAIR.fullmatch(text.text)):
        wording = say(_SETS[name], text.group(pair, 1), text.group(pair, 2))
    elif name == "GITHUB_PATH" and text.text:
        wording = say("put {0} first on the `PATH` of the job's later steps", text)
    else:
        return clause
    return replace(clause, say=wording, tokens=None)


def _name(file: Value) -> str:
    segment = file.expansion
    return segment.inner if segment and segment.kind == "parameter" else ""
