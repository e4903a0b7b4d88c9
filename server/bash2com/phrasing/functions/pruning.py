"""Takes the plumbing out of a function's body, so that what is left says what it is for."""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

from bash2com.flow import writes
from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface, naming, printing
from bash2com.flow.functions.main_path import gives_up, settled
from bash2com.flow.functions.steps import alone, command_of, fails, passes_failure_on, sole_command
from bash2com.shell import tree, walk
from bash2com.shell.tree import AndOr, Body, Command, Pipeline, Simple, Word

Lookup: TypeAlias = Callable[[str], Sequence[Definition]]

_TESTS = ("[", "test", "type", "which", "hash", "true", "false", ":")
_IDLE = (":", "true", "local")
_LINE_FILTERS = ("tr", "sed", "cut", "grep", "awk", "egrep", "rev", "jq", "head", "tail")


class Pruner:
    """With `drops_guards`, the checks that only decide whether to go on are taken out too."""

    def __init__(self, definitions: Lookup, spent: frozenset[str], drops_guards: bool) -> None:
        self._definitions, self._spent, self._drops_guards = definitions, spent, drops_guards
        self.last_words: dict[
            int, list[Simple]
        ] = {}  # What is printed before a stop, by its start.
        self.skipped: set[str] = set()  # How the guards that were taken out would have ended it.
        self.is_captured = False  # Its output is a value, so none of it is mere talk.
        self.chats = False  # Its output holds messages, which may have been taken out.
        self.keeps_shift = False  # Arguments that follow it are still known by their positions.
        self.is_idle = False  # It has no command that does anything.
        self.hides_status = False  # What gave the function its status was taken out.

    def whole(self, body: Body) -> Body:
        kept = self._body(body, quiet=False)
        inside = (each for stage in walk.stages(body) for each in walk.bodies(stage))
        self.is_idle = all(command_of(n)[0] in _IDLE for each in inside for n in walk.stages(each))
        if any(not self.is_chatter(each) and not self._stops((each,)) for each in kept):
            quiet = self._body(body, quiet=True)
            self.hides_status = bool(kept and quiet) and kept[-1].start != quiet[-1].start
            # Where only working values and checks would be left, the messages are the point.
            if not all(map(self._is_scaffolding, quiet)):
                kept = quiet
            else:
                self.hides_status = False
        if self._drops_guards and (rest := self._without_guards(kept)):
            return rest
        return kept

    def _is_scaffolding(self, statement: AndOr) -> bool:
        only = sole_command((statement,))
        if isinstance(only, tree.If):
            return all(self.only_tests(b.condition) and self._stops(b.body) for b in only.branches)
        *tests, last = statement.pipelines
        stops = all(map(self._is_test, tests)) and self._stops((_of(last),))
        return assigns(statement) or bool(stops) or command_of(only)[0] == "sleep"

    def _body(self, body: Body, quiet: bool) -> Body:
        kept: list[AndOr] = []
        said: list[AndOr] = []
        for statement in (s for each in body for s in self._statement(each, quiet)):
            only = sole_command((statement,))
            if self.is_chatter(statement):
                said.append(statement)
                continue
            if only and command_of(only)[0] in ("exit", "return"):
                earlier = self.last_words.get(only.start, ())
                told = (*(sole_command((each,)) for each in said), *earlier)
                self.last_words[only.start] = list(
                    dict.fromkeys(each for each in told if isinstance(each, Simple))
                )
                return (*kept, statement)
            kept += [statement] if quiet else [*said, statement]
            said = []
        return tuple(kept if quiet else kept + said)

    def _statement(self, statement: AndOr, quiet: bool) -> Body:
        only = sole_command((statement,))
        if isinstance(only, tree.Group) and not only.subshell and not only.redirects:
            return self._body(only.body, quiet)
        if isinstance(only, Simple):
            return self._simple(only)
        if isinstance(only, tree.If) and not only.redirects:
            return self._if(only, quiet)
        first, *rest = statement.pipelines
        if len(rest) == 1 and (holds := settled(first)) is not None:
            goes_on = holds == (statement.operators[0].text == "&&")
            if goes_on or not self._is_test(rest[0]):
                return self._statement(_of(rest[0]), quiet) if goes_on else ()
        if quiet and rest and self._is_test(first) and all(self.is_chatter(_of(p)) for p in rest):
            return ()
        pipelines = tuple(self._pipeline(each, quiet) for each in statement.pipelines)
        return (statement._replace(pipelines=pipelines),)

    def _simple(self, node: Simple) -> Body:
        name, given = command_of(node)
        if not self._definitions(name):
            node = node._replace(words=tuple(writes.unwrapped(node.words)))
        if node.redirects or any("$(" in word.text for word in given if name == ":"):
            return alone(node)
        if name == "set" and [word.text for word in given] in (["-x"], ["+x"]):
            return ()
        if (name == "shift" and not self.keeps_shift) or (name == ":" and not given):
            return ()
        is_local = writes.declares_locally(node) and all(w.text[0] != "-" for w in given)
        if is_local or not node.words:
            kept = tuple(a for a in interface.assignments_of(node) if a.name not in self._spent)
            return alone(node._replace(assignments=kept, words=())) if kept else ()
        return alone(node)

    def _if(self, node: tree.If, quiet: bool) -> Body:
        branches: list[tree.Branch] = []
        for branch in node.branches:
            only = branch.condition[0] if len(branch.condition) == 1 else None
            holds = settled(only.pipelines[0]) if only and not only.operators else None
            if holds is False:
                continue
            body = self._body(branch.body, quiet)
            if not branches and (holds or not branch.condition):
                return body
            condition = tuple(s for c in branch.condition for s in self._statement(c, False))
            branches.append(branch._replace(condition=() if holds else condition, body=body))
            if holds:
                break
        while branches and not branches[-1].body and self.only_tests(branches[-1].condition):
            branches.pop()
        if len(branches) == 1 and not branches[0].body:
            return branches[0].condition
        # A branch that only talks does not do nothing.
        whole = {each.keyword: each.body for each in node.branches}
        branches = [
            b._replace(body=b.body or self._body(whole[b.keyword], False)) for b in branches
        ]
        return alone(node._replace(branches=tuple(branches))) if branches else ()

    def _pipeline(self, node: Pipeline, quiet: bool) -> Pipeline:
        stages = [self._stage(each, quiet and not node.pipes) for each in node.stages]
        if node.pipes and command_of(stages[1])[0].rpartition("_")[2] in _LINE_FILTERS:
            stages[0] = _as_echo(stages[0])
        return node._replace(stages=tuple(stages))

    def _stage(self, node: Command, quiet: bool) -> Command:
        match node:
            case Simple() if not self._definitions(command_of(node)[0]):
                return node._replace(words=tuple(writes.unwrapped(node.words)))
            case tree.Group() | tree.For() | tree.CountingFor() | tree.While():
                # What a block prints into a file is no chatter.
                inner = self._body(node.body, quiet and not node.redirects)
                return node._replace(body=inner or self._body(node.body, False) or node.body)
            case tree.Case():
                quiet = quiet and not node.redirects
                arms = (
                    arm._replace(body=self._body(arm.body, quiet) or self._body(arm.body, False))
                    for arm in node.arms
                )
                return node._replace(arms=tuple(arms))
        return node

    def is_chatter(self, statement: AndOr) -> bool:
        """Whether it only tells a person something."""
        node = sole_command((statement,))
        if not isinstance(node, Simple):
            return False
        name, given = command_of(node)
        targets = [each.target.text for each in node.redirects]
        if not self._only_asks(node):
            return False
        if set(targets) - {"1", "2", "/dev/stderr", "/dev/null"}:
            return False
        called = self._definitions(name)
        if called and not all(map(printing.echoes, called)):
            reports = all(map(printing.is_reporter, called))
            self.chats |= reports and any("output" in printing.streams(each) for each in called)
            return reports
        if not called and given and naming.suggests_logging(name):
            return True
        if not called and (name not in ("echo", "printf") or (given[:1] and given[0].text == "-v")):
            return False
        text = printing.text_of(name, given)
        aside = any(r.descriptors == ("1",) and r.target.text != "1" for r in node.redirects)
        is_talk = printing.kind_of(text) in ("message", "usage") or (
            not text and (name != "printf" or "\\n" in "".join(w.text for w in given))
        )
        self.chats |= is_talk and not aside
        return aside or (is_talk and not self.is_captured)

    def _only_asks(self, node: Simple) -> bool:
        inner = (each.inner for each in walk.substitutions(node))
        return all(re.fullmatch(r"(date|basename|tput)\b[^;&|>]*", text) for text in inner)

    def _stops(self, body: Body) -> str:
        """`fails` or `returns`, if all that a body does is to end the function."""
        last = sole_command(body[-1:])
        if not all(map(self.is_chatter, body[:-1])):
            return ""
        if isinstance(last, tree.Group) and not last.subshell:
            return self._stops(last.body)
        name = command_of(last)[0]
        if name in ("return", "exit"):
            return "fails" if fails(last) else "returns"
        called = self._definitions(name)
        ends = all(map(gives_up, called)) if called else naming.suggests_giving_up(name)
        return "fails" if ends else ""

    def _is_test(self, node: Pipeline) -> bool:
        for stage in node.stages:
            name, given = command_of(stage)
            if called := self._definitions(name):
                looks = all(map(printing.changes_nothing, called))
            else:
                finds = name == "command" and bool(given) and given[0].text in ("-v", "-V")
                looks = isinstance(stage, tree.Conditional) or name in _TESTS or finds
            if not looks or any(each.kind == "command" for each in walk.substitutions(stage)):
                return False
        return True

    def only_tests(self, body: Body) -> bool:
        return all(self._is_test(each) for statement in body for each in statement.pipelines)

    def _without_guards(self, body: Body) -> Body:
        kept: list[AndOr] = []
        for index, statement in enumerate(body):
            only, last = sole_command((statement,)), statement.pipelines[-1]
            check: Body = ()
            ending, negated = "", False
            if isinstance(only, tree.If) and len(only.branches) == 1 and not only.redirects:
                check, ending = only.branches[0].condition, self._stops(only.branches[0].body)
                negated = len(check) == 1 and not check[0].operators
                negated &= [word.text for word in check[0].pipelines[0].prefixes] == ["!"]
            elif len(statement.operators) == 1 and not statement.background:
                check, ending = (_of(statement.pipelines[0]),), self._stops((_of(last),))
                ending = "fails" if passes_failure_on(statement.operators[0], last) else ending
                negated = statement.operators[0].text == "||"
                negated &= not statement.pipelines[0].prefixes
            if ending and self.only_tests(check) and index < len(body) - 1:
                self.skipped.add(ending)
            elif ending and negated and not self.only_tests(check):
                self.skipped.add("stumbles")
                kept.append(_of(check[0].pipelines[0]._replace(prefixes=())))
            else:
                kept.append(statement)
        if all(self._stops((each,)) for each in kept):
            self.skipped.clear()
            return ()
        return tuple(kept)


def assigns(statement: AndOr) -> bool:
    only = sole_command((statement,))
    return isinstance(only, Simple) and not only.words and not only.redirects


def _of(pipeline: Pipeline) -> AndOr:
    spans = [*pipeline.prefixes, *pipeline.stages]
    return AndOr(spans[0].start, spans[-1].end, (pipeline,), (), None)


def _as_echo(node: Command) -> Command:
    """To a filter of lines, `printf %s x` gives what `echo x` does."""
    name, given = command_of(node)
    if not isinstance(node, Simple) or name != "printf" or len(given) != 2:
        return node
    if not re.fullmatch(r"""["']?%s(\\+n)?["']?""", given[0].text) or "@" in given[1].text:
        return node
    return node._replace(words=(Word("echo", node.words[0].start), given[1]))
