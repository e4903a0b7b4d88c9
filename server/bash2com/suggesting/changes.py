"""The effects by which a command changes something, each with the step that has it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bash2com.flow.origins import path_of
from bash2com.flow.outcome import COMPUTED
from bash2com.flow.project import Flow
from bash2com.flow.redirecting import TRUNCATE
from bash2com.glossary import hazards
from bash2com.glossary.effects import Rule
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect
from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.steps import Step

_CHANGE_NOTHING = ("read", "download", "decode", "call", "print", "exit")
# One statement, which calls no function but those that sum up.
_QUERY = re.compile(
    r"(?i)(?:select|show|describe|\.schema|\.tables|\\(?:d\w?|l)\+?)(?!\w)"
    r"(?:(?! into )[^;(\\\n]|(?<=count)\(|(?<=sum|avg|min|max)\()*;?"
)


class Change(NamedTuple):
    effect: Effect
    step: Step
    # A placeholder stops its own command, but not the rest of a pipeline.
    waits_for_placeholder: bool
    sources: tuple[str, ...]  # The files that the same command reads.

    @property
    def rule(self) -> Rule:
        return self.effect.rule

    @property
    def target(self) -> str:
        return terms.shown(self.effect.target or ())

    @property
    def deletes_files(self) -> bool:
        return self.rule.on_path and self.rule.does == "delete" and self.rule.how != "moved"

    @property
    def overwrites(self) -> bool:
        """Whether it replaces one named file whole."""
        rule = self.rule
        return rule.on_path and rule.does == "write" and not rule.how and bool(rule.harm)

    @property
    def is_mild(self) -> bool:
        """Whether it is known, and loses nothing."""
        rule = self.rule
        if rule.does == "run":
            return rule.how == "file" and not rule.harm
        return not rule.harm and rule.does not in ("delete", "uninstall", "privilege", "unknown")

    @property
    def takes_items(self) -> bool:
        """Whether its targets come from find, xargs or their like."""
        return bool(terms.marks(self.effect.target or ()) & {terms.FOUND, terms.ITEM})


def changes_of(flow: Flow, steps: Sequence[Step]) -> Iterator[Change]:
    """An effect that is only possible counts, and so does one that is not known."""
    for frame in flow.root.blocks():
        effects = flow.effects(frame, frame.graph.steps)
        commands = {frame.spot(command): command for command in frame.graph.steps}
        for effect in filter(_changes_something, effects):
            assert effect.spot
            command = commands.get(effect.spot)
            expansions = command.expansions if command else ()
            reads = (e for e in effects if e.kind == "read" and e.spot == effect.spot)
            doer = _doer(effect.rule, [step for step in steps if step.start == effect.spot.offset])
            if (effect.rule.how == "sql" or effect.rule.possible) and _only_queries(doer):
                continue
            yield Change(
                effect,
                doer,
                any(PLACEHOLDER.fullmatch(segment.source.text) for segment in expansions),
                tuple(terms.shown(read.target or ()) for read in reads),
            )


def _only_queries(step: Step) -> bool:
    rules = [rule for rule in (step.call and step.call.entry.effects) or () if rule.how == "sql"]
    places = {rule.target for rule in rules}
    sql = [each for each in step.arguments if each.option in places or each.name in places]
    return bool(sql) and not step.piped and all(_QUERY.fullmatch(each.value.text) for each in sql)


def may_hide_a_change(step: Step, changes: Sequence[Change]) -> bool:
    """Whether its program exists to change things, yet no rule fits, as for `chown -R a:b/c`."""
    if step.call is None or step.call.is_dry_run or any(each.step is step for each in changes):
        return False
    entry = step.call.entry
    kinds = {rule.does for rule in entry.effects or ()}
    filters = entry.filter or "input" in entry.operands
    return bool(kinds) and kinds.isdisjoint((*_CHANGE_NOTHING, "run")) and not filters


def _changes_something(effect: Effect) -> bool:
    target = effect.target or ()
    if effect.rule is COMPUTED and PLACEHOLDER.fullmatch(terms.shown(target)):
        return False  # The user will say what runs.
    is_stream = effect.kind == "write" and hazards.among("streams", path_of(target))
    return effect.kind not in _CHANGE_NOTHING and not is_stream


def _doer(rule: Rule, commands: Sequence[Step]) -> Step:
    """Of a command and those that it runs, the one whose entry has the rule, or the innermost."""
    if rule is TRUNCATE:
        return commands[0] if commands else Step(())
    family = [step for command in commands for step in command.family()]
    declaring = (s for s in family if s.call and rule in (s.call.entry.effects or ()))
    undeclared = [s for s in family if s.words and (not s.call or s.call.entry.effects is None)]
    return next(declaring, (undeclared or commands or [Step(())])[-1])
