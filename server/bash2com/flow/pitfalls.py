"""The ways in which a command does not do what it seems to."""

import re
from collections.abc import Iterator, Sequence

from bash2com.flow import redirecting, risks, writes
from bash2com.flow.earlier import changes_of
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Step
from bash2com.flow.origins import path_of
from bash2com.flow.risks import Risk
from bash2com.flow.surprises import Pitfall, surprises_of
from bash2com.flow.surroundings import Surroundings
from bash2com.glossary import hazards
from bash2com.semantics.facts import Effect
from bash2com.shell import tree

_CHANGE_THE_SHELL = frozenset({"alias", "shopt", "trap", "ulimit", "umask", *writes.SOURCES})
_SET_VARIABLES = frozenset({
    *writes.DECLARATIONS, "cd", "getopts", "let", "mapfile", "popd", "printf", "pushd", "read",
    "readarray", "set", "shift", "unset",
})  # fmt: skip
_IN_BACKGROUND = re.compile(r"[ \t]*&(?![&>])")
_AFTER_A_TEST = re.compile(r"\s*\[\[? [^][]* \]\]?\s*\|\|\s*")
_FARTHEST_USE = 2000
# They take their operands from the command line alone, and ask nothing unless they are told to.
_NEVER_READ = frozenset({
    "basename", "cd", "chgrp", "chmod", "chown", "cp", "date", "df", "dirname", "du", "echo",
    "export", "kill", "ln", "ls", "mkdir", "mv", "pkill", "printf", "pwd", "readlink", "realpath",
    "rm", "rmdir", "sleep", "stat", "touch", "which",
})  # fmt: skip
_MAY_READ = re.compile(r"[$`]\(?|/dev/|/proc/|(?:^|=)-$|^-\w*[iI]|^--interactive")


def pitfalls_of(frame: Frame, step: Step) -> list[Pitfall]:
    node = step.node
    around = Surroundings(frame, step)
    found = list(dict.fromkeys([*surprises_of(around), *changes_of(around)]))
    if step.written is not None and _is_piped_into(step) and redirecting.input_of(step):
        found.append(Pitfall("overridden"))
    return [*_of_command(frame, step, node), *found] if isinstance(node, tree.Simple) else found


def never_runs(frame: Frame, step: Step) -> bool:
    return any(each.kind in ("noexec", "nounset", "required") for each in pitfalls_of(frame, step))


def _is_piped_into(step: Step) -> bool:
    pipeline = step.scope.pipeline
    return step.scope.stage is step.node and bool(pipeline and pipeline.stages[0] is not step.node)


def _of_command(frame: Frame, step: Step, node: tree.Simple) -> list[Pitfall]:
    around = Surroundings(frame, step)
    is_bare = bool(node.words) and node.words[0].text == step.name
    if is_bare and (alias := around.alias(node.words[0].text)):
        code = " ".join([alias, *(word.text for word in node.words[1:])])
        return [Pitfall("alias" if around.is_on("expand_aliases") else "idle alias", code)]
    is_call = bool(step.name and frame.module.flow.is_function(step.name))
    found = (
        [] if is_call else [Pitfall(*each) for each in dict.fromkeys(frame.outcome(step).misused)]
    )
    if step.scope.subshell and not is_call:
        found += _in_a_subshell(frame, step, node)
    if step.scope.subshell not in ("", "group") and is_call and _only_sets(frame, step):
        found.append(Pitfall("background"))
    if step.name in _NEVER_READ and not is_call and _is_piped_into(step):
        runs = any(segment.kind != "parameter" for segment in step.expansions)
        asks = step.name in ("cp", "ln", "mv", "rm", "date", "du") and any(
            _MAY_READ.search(word.text) for word in node.words[1:]
        )
        if not (runs or asks or any(each.kind == "lost" for each in found)):
            found.append(Pitfall("at once" if step.name == "sleep" else "never reads"))
    if step.name == "ssh" and not is_call and _drains_the_loop(step, node):
        found.append(Pitfall("drains"))
    if step.after_success and _reads_the_status(step, node):
        stages = step.after_success.stages
        start = min(part.start for part in (*step.after_success.prefixes, stages[0]))
        found.append(Pitfall("status", frame.graph.source.text[start : stages[-1].end]))
    if step.name in ("exit", "return") and node.words[-1].text.strip('"') == "$?":
        before = frame.module.mentions.line(frame.spot(step).offset)[0]
        found += [Pitfall("failed test")] if _AFTER_A_TEST.fullmatch(before) else []
    for redirect in node.redirects:
        is_file = not redirect.target.text.startswith("/dev/")
        if is_file and redirecting.is_guarded(frame, step, redirect):
            found.append(Pitfall("noclobber"))
    return found


def _only_sets(frame: Frame, call: Step) -> bool:
    """Whether a function is called alone in a subshell, and does nothing but change the shell."""
    assert call.node is not None
    text = frame.graph.source.text
    is_alone = (
        call.scope.stage is call.node
        or _IN_BACKGROUND.match(text, call.node.end)
        or (text.endswith("$(", 0, call.node.start) and text.startswith(")", call.node.end))
    )
    definitions = frame.definitions(call.name or "", call)[0] if is_alone else ()
    graphs = [each.frame.graph for each in definitions]
    return bool(graphs) and all(
        graph.sets - graph.locals and {s.name for s in graph.steps} <= {"", "cd", "export", "local"}
        for graph in graphs
    )


def _drains_the_loop(step: Step, node: tree.Simple) -> bool:
    feed = step.scope.feed
    loop = feed.node if isinstance(feed, Step) else step.scope.stage
    if not isinstance(loop, tree.While) or redirecting.input_of(step):
        return False
    first = loop.condition[0].pipelines[0].stages[:1] if loop.condition else ()
    reads = [
        w.text for c in first if isinstance(c, tree.Simple) and not c.redirects for w in c.words
    ]
    spared = any(re.match(r"-\w*[nf]|\$\{?\w*(?i:opt|arg|flag)", w.text) for w in node.words)
    is_own = (
        isinstance(feed, Step) == (step.scope.stage is None) and step.scope.subshell != "background"
    )
    return (
        reads[:1] == ["read"]
        and not any(re.match(r"-\w*u", t) for t in reads)
        and is_own
        and not spared
    )


def _reads_the_status(step: Step, node: tree.Simple) -> bool:
    if any(segment.kind == "parameter" and segment.inner == "?" for segment in step.expansions):
        return True
    # After `if ! a`, a bare `exit` is meant to pass on a failure.
    negated = step.after_success is not None and bool(step.after_success.prefixes)
    return negated and step.name == "exit" and len(node.words) == 1


def _in_a_subshell(frame: Frame, step: Step, node: tree.Simple) -> Iterator[Pitfall]:
    scope = step.scope
    keys = step.sets - {writes.ANYTHING} if step.name in ("", *_SET_VARIABLES) else ()
    changes = bool(keys) or step.name in _CHANGE_THE_SHELL
    if (step.name == "exit" and scope.subshell != "group") or (
        step.name == "exec" and node.words[1:]
    ):
        yield Pitfall(step.name, " ".join(word.text for word in node.words[1:]))
    elif scope.subshell == "pipe" and scope.stage is node:
        if changes:
            yield Pitfall("lost")
    elif scope.subshell == "background":
        if changes and _IN_BACKGROUND.match(frame.graph.source.text, node.end):
            yield Pitfall("background")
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
