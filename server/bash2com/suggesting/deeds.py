"""What each step of a command changes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bash2com.phrasing import commands
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Input
from bash2com.phrasing.reader import Reader
from bash2com.shell.walk import Source
from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.steps import Argument, Step
from bash2com.suggesting.words import table
from bash2com.text.wording import prose, quotes

# A risk that no table of `[effects]` covers.
OTHER_RISK = "other"
_WRITES = (">", ">|", "&>", "-fprint", "-fprint0", "-fprintf", "-fls")
_INTERPRETERS = ("sh", "bash", "dash", "zsh", "ksh", "python", "python3", "node", "ruby")
_NO_FILE = re.compile(r"/dev/(null|tty|std)")


class Deed(NamedTuple):
    step: Step
    effects: frozenset[str]  # Tables of `[effects]`.
    overwritten: tuple[Argument, ...]
    only_prints: bool


def deed_of(step: Step) -> Deed:
    effects: set[str] = set()
    targets = [argument for argument in step.arguments if argument.option in _WRITES]
    quiet = not step.words
    if step.call:
        reader = Reader(Source(""), None, brief=True)
        clause = commands.program(reader, step.words, Input(step.piped))
        # What a wrapper's command does is the deed of a step of its own.
        wraps = any(inner.words[:1] and inner.words[0] in step.words for inner in step.nested)
        quiet = wraps or _only_prints(step, clause)
        effects = _effects(step, clause, wraps, quiet) | _effects_of_options(step)
        if "overwrite" in effects:
            named = {quote.origins[:1] for risk in clause.risks for quote in quotes(risk)}
            targets += [
                a for a in step.arguments if (a.value.origin,) in named or step.name == "tee"
            ]
    overwritten = tuple(target for target in targets if not _NO_FILE.match(target.value.text))
    if targets:
        effects = effects | {"overwrite"} if overwritten else effects - {"overwrite"}
    appends = step.name == "tee" or any(argument.option == ">>" for argument in step.arguments)
    return Deed(step, frozenset(effects), overwritten, quiet and not effects and not appends)


def _only_prints(step: Step, clause: Clause) -> bool:
    assert step.call
    entry = step.call.entry
    # gzip is a filter too, but replaces a file that it is given.
    packs = "compress" in entry.purpose and bool(step.call.operands)
    filters = (entry.filter or "input" in entry.operands) and not packs
    return filters or clause.output() is not None or clause.say is None


def _effects(step: Step, clause: Clause, wraps: bool, quiet: bool) -> set[str]:
    assert step.call
    action = prose(clause.bare_action()) if clause.known else step.call.entry.purpose
    if action.startswith("do a dry run"):
        return set()
    tables = table("effects")
    named = {name for name, each in tables.items() if step.name in each.get("programs", ())}
    # For most of these the name says it all: `chmod -x` "removes", but deletes nothing.
    if wraps or (named and step.name != "rsync"):
        return named

    def effect_of(phrase: str) -> str | None:
        verbs = ((name, each["verbs"]) for name, each in tables.items() if "verbs" in each)
        return next((n for n, v in verbs if re.match(rf"(can )?({v})(e?s)?\b", phrase)), None)

    done = None if quiet else effect_of(action)
    risked = {effect_of(prose(risk)) or OTHER_RISK for risk in clause.risks}
    return named | risked | ({done} if done else set())


def _effects_of_options(step: Step) -> set[str]:
    """Where the reading gave up on a command, it has no risk to tell of these."""
    assert step.call
    found = {
        "delete": step.name == "find" and step.call.has("-delete"),
        "edit": step.name in ("sed", "awk", "perl") and step.call.has("-i"),
        "overwrite": step.name == "tee" and step.call.operands and not step.call.has("-a"),
        "run": step.piped and step.name in _INTERPRETERS and not step.call.operands,
    }
    return {effect for effect, present in found.items() if present}


def is_inert_until_filled(deeds: Sequence[Deed]) -> bool:
    """A placeholder stops only its own command, so the rest of a pipeline must be harmless."""

    def has_placeholder(step: Step) -> bool:
        values = (*step.words, *(argument.value for argument in step.arguments))
        return any(PLACEHOLDER.fullmatch(s.source.text) for v in values for s in v.segments)

    guards = [deed.step for deed in deeds if has_placeholder(deed.step)]
    stopped = {word for step in guards for word in step.words}
    return not guards or all(
        deed.only_prints or deed.step in guards or not stopped.isdisjoint(deed.step.words[:1])
        for deed in deeds
    )
