"""The ways in which a command does not do what it seems to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bash2com.flow import redirecting, risks, writes
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Step
from bash2com.flow.origins import path_of
from bash2com.flow.risks import Risk
from bash2com.glossary import hazards
from bash2com.semantics.facts import Effect
from bash2com.shell import tree

_CHANGE_THE_SHELL = frozenset({"alias", "shopt", "trap", "ulimit", "umask", *writes.SOURCES})
_FARTHEST_USE = 2000


class Pitfall(NamedTuple):
    kind: str
    subject: str = ""  # The name, option or code concerned.


def pitfalls_of(frame: Frame, step: Step) -> list[Pitfall]:
    node = step.node
    assert isinstance(node, tree.Simple)
    is_call = bool(step.name and frame.module.flow.is_function(step.name))
    found = (
        [] if is_call else [Pitfall(*each) for each in dict.fromkeys(frame.outcome(step).misused)]
    )
    if step.scope.subshell and not is_call:
        found += _in_a_subshell(frame, step, node)
    if step.after_success and _reads_the_status(step, node):
        stages = step.after_success.stages
        start = min(part.start for part in (*step.after_success.prefixes, stages[0]))
        found.append(Pitfall("status", frame.graph.source.text[start : stages[-1].end]))
    for redirect in node.redirects:
        is_file = not redirect.target.text.startswith("/dev/")
        if is_file and redirecting.is_guarded(frame, step, redirect):
            found.append(Pitfall("noclobber"))
    return found


def _reads_the_status(step: Step, node: tree.Simple) -> bool:
    if any(segment.kind == "parameter" and segment.inner == "?" for segment in step.expansions):
        return True
    # After `if ! a`, a bare `exit` is meant to pass on a failure.
    negated = step.after_success is not None and bool(step.after_success.prefixes)
    return negated and step.name == "exit" and len(node.words) == 1


def _in_a_subshell(frame: Frame, step: Step, node: tree.Simple) -> Iterator[Pitfall]:
    scope = step.scope
    if (step.name == "exit" and scope.subshell != "group") or (
        step.name == "exec" and node.words[1:]
    ):
        yield Pitfall(step.name, " ".join(word.text for word in node.words[1:]))
    elif scope.subshell == "pipe" and scope.stage is node:
        if step.sets - {writes.ANYTHING} or step.name in _CHANGE_THE_SHELL:
            yield Pitfall("lost")
    elif scope.subshell == "pipe" and scope.stage and step.name == "":
        # Inside a loop the value has its use, unless the script goes on to read it afterwards.
        end = frame.origin.offset + scope.stage.end
        after = frame.module.script.text[end : end + _FARTHEST_USE].partition("\n}")[0]
        for name in sorted(step.sets):
            first = re.search(rf"(\$\{{?#?)?\b{re.escape(name)}\b", after)
            if first and first[1]:
                yield Pitfall("lost")
                return


def emptied_inputs(frame: Frame, steps: Sequence[Step]) -> Iterator[Risk]:
    """The files that a command or pipeline both reads and replaces as it starts."""
    groups: dict[int, list[Step]] = {}
    for step in steps:
        groups.setdefault(id(step.scope.pipeline or step), []).append(step)
    for group in groups.values():
        if len(group) == 1 and not group[0].written:
            continue
        effects = [(step, e) for step in group for e in _own(frame, step)]
        read = {path_of(e.target): step for step, e in effects if e.kind == "read" and e.target}
        for step, effect in effects:
            path = path_of(effect.target or ())
            at_once = effect.rule is redirecting.TRUNCATE or step.name == "tee"
            replaces = effect.kind == "write" and not effect.rule.how and at_once
            if replaces and path in read and not hazards.among("streams", path):
                yield risks.named("own_input" if read[path] is step else "raced_input", effect)


def _own(frame: Frame, step: Step) -> Iterator[Effect]:
    spot = frame.spot(step)
    return (e for e in frame.effects(step) if e.spot == spot and not e.place and e.certain)
