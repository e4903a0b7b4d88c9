"""Where an earlier command changes what a statement does: by an option, an attribute or `exec`."""

import re
from collections.abc import Iterator

from bash2com.flow import writes
from bash2com.flow.surprises import MOST_WORDS, Pitfall, known_text
from bash2com.flow.surroundings import Surroundings
from bash2com.shell import tree

_READ_ONLY = ("UID", "EUID", "PPID", "BASHOPTS", "SHELLOPTS")
_POST_INCREMENT = re.compile(r"\(\(\s*(\w+)\+\+\s*\)\)|let\s+['\"]?(\w+)\+\+['\"]?")


def changes_of(around: Surroundings) -> Iterator[Pitfall]:
    node = around.step.node
    if around.frame.module.script.dialect != "bash":
        return
    yield from _read_only(around)
    yield from _variables(around)
    yield from _counts_from_zero(around)
    if _compares_text(node) and around.is_on("nocasematch"):
        yield Pitfall("nocasematch")
    if isinstance(node, tree.Simple):
        yield from _assignments(around, node)
        yield from _descriptors(around, node)
        if around.is_on("noexec"):
            yield Pitfall("noexec")


def _compares_text(node: tree.Command | None) -> bool:
    if isinstance(node, tree.Conditional):
        return any(word.text in ("=", "==", "!=", "=~") for word in node.words)
    return isinstance(node, tree.Case)


def _read_only(around: Surroundings) -> Iterator[Pitfall]:
    step = around.step
    # A builtin that is given several names still sets the others.
    is_whole = len(step.sets) == 1 and step.name in ("", "unset", "export", "read", "let")
    for name in step.sets if is_whole and not isinstance(step.node, tree.For) else ():
        # In other shells these are ordinary variables.
        by_bash = name in _READ_ONLY and not re.match(r"#!.*\b(sh|dash)\b", _start(around))
        if by_bash or (name.isidentifier() and "r" in around.attributes(name)):
            yield Pitfall("read-only", name)


def _start(around: Surroundings) -> str:
    return around.frame.module.script.text[:100]


def _variables(around: Surroundings) -> Iterator[Pitfall]:
    frame, step = around.frame, around.step
    runs = [run for run in step.expansions[:MOST_WORDS] if run.kind == "parameter"]
    # Within another expansion, or after `&&` in `[[ ]]`, it may never be expanded.
    is_sure = (
        isinstance(step.node, tree.Simple) and sum(not r.inner.isidentifier() for r in runs) < 2
    )
    for run in runs:
        name = run.inner.removeprefix("#")
        if name.isidentifier() and around.is_indexed_array(name):
            yield Pitfall("first item", name)
        required = re.match(r"(\w+)(:?)\?", run.inner)
        if is_sure and required and required[1].isidentifier():
            missing = (((),), (((),),)) if required[2] else (((),),)
            if frame.value(step, required[1]) in missing:
                yield Pitfall("required", required[1])
    if (
        all(run.inner.isidentifier() for run in runs)
        and is_sure
        and runs
        and around.is_on("nounset")
    ):
        unset = (run.inner for run in runs if frame.value(step, run.inner) == ((),))
        yield from (Pitfall("nounset", name) for name in unset)


def _counts_from_zero(around: Surroundings) -> Iterator[Pitfall]:
    frame, step, node = around.frame, around.step, around.step.node
    if node is None or not (isinstance(node, tree.Arithmetic) or step.name == "let"):
        return
    before, after = frame.module.mentions.line(frame.spot(step).offset)
    found = _POST_INCREMENT.fullmatch(after.strip()) if not before.strip() else None
    name = found and (found[1] or found[2])
    if name and not frame.is_body and known_text(frame, step, name) == "0":
        yield from [Pitfall("was zero", name)] if around.is_on("errexit") else ()


def _assignments(around: Surroundings, node: tree.Simple) -> Iterator[Pitfall]:
    step, mentions = around.step, around.frame.module.mentions
    for each in node.assignments[:MOST_WORDS]:
        name, _, key = each.name.removesuffix("]").partition("[")
        if key.isidentifier() and len(mentions.of(key)) == 1 and around.is_indexed_array(name):
            yield Pitfall("no key", key)
    is_text = all(each.elements is None for each in node.assignments)
    if not node.words and node.assignments and is_text and around.is_on("allexport"):
        yield Pitfall("allexport")
    name = node.words[1].text if len(node.words) == 2 else ""
    if step.name == "unset" and name.isidentifier() and (referent := around.referent(name)):
        yield Pitfall("referent", referent)
    if step.name == "export" and name.isidentifier() and around.is_indexed_array(name):
        yield Pitfall("exported array")
    runs = any(run.kind == "command" for run in step.expansions)
    if step.name in writes.DECLARATIONS and runs and around.is_on("errexit"):
        yield Pitfall("errexit", step.name or "")


def _descriptors(around: Surroundings, node: tree.Simple) -> Iterator[Pitfall]:
    """Where a message goes that seems to be for the terminal, or for a bare number."""
    frame, step = around.frame, around.step
    if step.name not in ("echo", "printf") or frame.is_body or step.sets:
        return
    if step.scope.output is not frame.graph.output or step.scope.errors is not frame.graph.errors:
        return
    match node.redirects:
        case ():
            descriptor = "1"
        case (only,) if only.duplicates and only.descriptors == ("1",):
            descriptor = only.target.text
        case _:
            return
    if descriptor.isdigit() and (file := around.file_of(descriptor)):
        yield Pitfall("redirected", file)
