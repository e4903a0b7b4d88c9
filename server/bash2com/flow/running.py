"""What a simple command does: each way that its words may expand, and whatever those run."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from itertools import count, pairwise
from typing import TYPE_CHECKING

from bash2com.flow import calls, outputs, scripts, words
from bash2com.flow.graph import Step
from bash2com.flow.ledger import Ledger
from bash2com.flow.outcome import (
    COMPUTED,
    PROGRAM,
    WAITING_COMMAND,
    WAITING_PROGRAM,
    Outcome,
    Site,
)
from bash2com.glossary.effects import Rule
from bash2com.semantics import terms
from bash2com.semantics.commands import entry_of, facts_of, maybe_wrapped
from bash2com.semantics.facts import UNKNOWN_PROGRAM, Effect, Facts, Nested
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import Value
from bash2com.shell import tree

if TYPE_CHECKING:
    from bash2com.flow.frame import Frame

BY_PATH = Rule("run", how="file")
# Builtins that are programs too, so that `sudo` and its like can run them.
_ALSO_PROGRAMS = frozenset({"[", "echo", "false", "kill", "printf", "pwd", "test", "time", "true"})
_NOTHING_TO_WORK_OUT = outputs.SILENT - {"exit", "return", "trap"}
# A variable with such a name holds a prefix for a command, or nothing.
_PREFIX = re.compile(r"\$\{?\w*(sudo|root|dry_?run|maybe|prefix|wrap)\w*(:?-)?\}?", re.IGNORECASE)
_LOGS_IN = re.compile(r"(-H|-u|-p) |(\S+ )?--(header|user|pass|token|oauth2)")
_SHELL_CODE = ("command", "script")


def outcome_of(frame: "Frame", step: Step, node: tree.Simple) -> Outcome:
    if not node.words:
        reads = not node.assignments and frame.is_fed(step)  # `$(<file)`
        return Outcome(output=[lambda: frame.input(step)] if reads else [])
    plain = not frame.may_call(step)
    if plain and step.name in _NOTHING_TO_WORK_OUT:
        return Outcome()
    if plain and step.name in ("echo", "printf"):
        return Outcome(output=[partial(_echoed, frame, step, node)])
    runs = frame.runs or count()
    site = Site(frame, step, frame.spot(step), frame.is_fed(step), lambda: frame.input(step), runs)
    patterns = _patterns(frame, node)

    # A program that a global names is one of those that the script gives it.
    named = terms.symbols(patterns[0][0]) if frame.is_body and step.name is None else set()
    programs = {k for k in named if k.isidentifier() and k not in frame.knowing(k).graph.sets}

    def lookup(key: str) -> words.Values:
        return site.flow.anywhere(key) if key in programs else frame.value(step, key)

    ways = []
    for way in words.fields([pattern for pattern, _ in patterns], lookup):
        numbers = [number for _, number in way]
        alone = [numbers[i - 1 : i + 2].count(n) == 1 for i, n in enumerate(numbers)]
        ways.append(
            [
                Value.holding(term, index, index + 1, patterns[number][1].text if shown else "")
                for index, (term, number) in enumerate(way)
                for shown in [alone[index] and frame.holes is None]
            ]
        )
    return any_of(site, ways)


def _patterns(frame: "Frame", node: tree.Simple) -> list[tuple[Term, tree.Word]]:
    return [(frame.with_holes(p), word) for word in node.words for p in words.patterns(word)]


def _echoed(frame: "Frame", step: Step, node: tree.Simple) -> list[Term]:
    ways = words.fields([pattern for pattern, _ in _patterns(frame, node)], frame.lookup(step))
    return [outputs.of_builtin(step.name or "", [term for term, _ in way[1:]]) for way in ways]


def any_of(site: Site, ways: Sequence[Sequence[Value]]) -> Outcome:
    outcome = Outcome.one_of([command(site, way, in_shell=True) for way in ways])
    if len(ways) > 1 and len({way[0].text if way else "" for way in ways}) > 1:
        effects, outcome.effects = outcome.effects, Ledger()
        for effect in effects:
            outcome.effects.add(
                effect._replace(doubt=effect.doubt or "value" * (not effect.certain))
            )
    outcome.ways = ways
    return outcome


def command(site: Site, given: Sequence[Value], in_shell: bool, functions: bool = True) -> Outcome:
    """`in_shell` is false for a command that another program runs."""
    if not given:
        return Outcome()
    with site.flow.deeper as allowed:
        if not allowed:
            return site.past_a_bound()
        name = given[0]
        if (only := terms.lone(name.term)) and only.known and only.known[0] == "program":
            return _program(site, [Value.holding((only.known[1],)), *given[1:]])
        if not (in_shell and functions and name.literal):
            return _plain(site, given, in_shell)
        definitions, sure = site.definitions(name.text)
        ways = [calls.called(site, definition, given) for definition in definitions]
        if ways and site.frame.same_shell and site.flow.may_be_redefined(name.text):
            ways.append(site.only(Effect(COMPUTED, name.term)).ending())
        if not ways or (not sure and entry_of(name)):
            ways.append(_plain(site, given, in_shell))
        return Outcome.one_of(ways)


def _plain(site: Site, given: Sequence[Value], in_shell: bool) -> Outcome:
    entry = entry_of(given[0])
    if (
        entry
        and entry.builtin
        and not in_shell
        and given[0].text.split("/")[-1] not in _ALSO_PROGRAMS
    ):
        return Outcome(misused=[("builtin", given[0].text)])
    if entry and entry.builtin and (outcome := _builtin(site, entry.name, given)):
        return outcome
    outcome = _program(site, given)
    if not in_shell and entry is None and site.flow.is_function(given[0].text):
        outcome.misused.append(("function", given[0].text))
    symbols = (hole.content.symbol for value in given for hole in value.holes)
    if not outcome.waits or not any(symbols):
        return outcome
    # Its arguments decide what kind of command it is, so each call must look at it anew.
    waiting = Effect(
        WAITING_COMMAND if in_shell and not given[0].literal else WAITING_PROGRAM,
        words=tuple(value.term for value in given),
        content=terms.any_of(site.input()),
        spot=site.spot,
        written="piped" if site.piped else "",
    )
    outcome.effects = Ledger()
    outcome.effects.add(waiting)
    return outcome


def _builtin(site: Site, name: str, given: Sequence[Value]) -> Outcome | None:
    arguments = given[1:]
    rest = arguments[next((i for i, a in enumerate(arguments) if a.text[:1] != "-"), len(given)) :]
    options = [value.text for value in arguments[: len(arguments) - len(rest)]]
    if name in ("echo", "printf"):
        return Outcome(output=[lambda: [outputs.of_builtin(name, [a.term for a in arguments])]])
    if name in ("exit", "return"):
        status = arguments[0].text if arguments and arguments[0].literal else ""
        return Outcome(exits={status: True} if name == "exit" else {}, may_stop=True)
    if name == "eval":
        return scripts.run(site, scripts.spaced(arguments), same_shell=True)
    if name == "trap":
        return scripts.trap(site, rest if options in ([], ["--"]) else ())
    if name == "source":
        return scripts.source(site, rest[:1])
    if name == "pwd":
        folders = site.frame.value(site.step, "PWD")
        return Outcome(
            output=[lambda: [(words.located(i[0], "") or Unknown(""),) for i in folders]]
        )
    if name in ("command", "builtin") and not {"-v", "-V"} & set(options):
        return command(site, rest, in_shell=True, functions=False)
    if name == "exec":
        rest = rest[1:] if "-a" in options else rest
        outcome = command(site, rest, in_shell=False)
        return outcome.ending(bool(rest))
    if name in ("command", "type"):
        found = outputs.of_program(name, [value.term for value in rest], options) or Unknown("")
        return Outcome(output=[lambda: [(found,)]])
    return Outcome() if given[0].text in _NOTHING_TO_WORK_OUT else None


def _program(site: Site, given: Sequence[Value]) -> Outcome:
    name = given[0]
    facts, waits = _facts(tuple(given), tuple(value.holes for value in given), site.piped)
    outcome = Outcome(waits=waits)
    kinds = {effect.rule.does for effect in facts.effects}
    read = [terms.content_of(e.target) for e in facts.effects if e.target and e.kind == "read"]
    takes_input = not facts.ignores_input and (site.piped or reads_input(facts))
    if site.piped and facts.ignores_input:
        outcome.misused.append(("input", name.text))
    marks = {terms.DOWNLOADED: "download" in kinds, terms.DECODED: "decode" in kinds}
    marks[terms.CREDENTIAL] = facts.prints_secret

    def handled() -> Term:
        """The bytes that it works on."""
        received = site.input() if takes_input else []
        program = facts.call.entry.name if facts.call else ""
        if program in ("cat", "tee") and not read and not (program == "cat" and given[1:]):
            return terms.any_of(received) if received else (Unknown(""),)
        added = frozenset(mark for mark, present in marks.items() if present)
        if program == "rev" and received and all(map(terms.literal, received)):
            added |= {terms.DECODED}  # Fixed text is only written backwards to disguise it.
        inputs = [tuple(read), *received]
        return (terms.derived("", inputs if "download" not in kinds else (), added),)

    for effect in facts.effects:
        content, kind = effect.content, effect.kind
        if kind in ("upload", "download"):
            sent = [tuple(read), *(site.input() if takes_input else ())] * (kind == "upload")
            content = (terms.derived("", [*sent, *_sent_words(given)]),)
        elif kind == "write" and (read or takes_input or any(marks.values())):
            content = handled()
        if effect.target != () or not effect.rule.on_path:
            outcome.effects.add(effect._replace(content=content, spot=site.spot))
    elevated = "privilege" in kinds
    for nested in facts.nested:
        outcome.absorb(_nested(site, nested, elevated))
    if not outcome.output:
        outcome.output.append(lambda: [_printed(facts) or handled()])
    return outcome


@lru_cache(maxsize=512)
def _facts(given: tuple[Value, ...], holes: Hashable, piped: bool) -> tuple[Facts, bool]:
    """A command's facts, and whether it waits. Each call of its function would find them again.

    Values are compared without their `holes`, so those are a part of the key.
    """
    facts = facts_of(given, piped)
    waits = _waits(given, facts)
    if facts.call is None:
        _name_unknown(given, facts)
    elif not facts.call.entry.builtin:
        facts.effects.append(Effect(PROGRAM, (given[0].text.rpartition("/")[2],)))
    return facts, waits


def _sent_words(given: Sequence[Value]) -> list[Term]:
    """Its arguments, but for credentials that it logs in with, as they are meant to be used."""
    return [
        value.term
        for before, value in pairwise(given)
        if terms.CREDENTIAL not in terms.marks(value.term)
        or not _LOGS_IN.match(f"{before.text} {value.text}")
    ]


def _name_unknown(given: Sequence[Value], facts: Facts) -> None:
    """Tell a program that the glossary lacks from a file and from a computed command."""
    name = given[0]
    warnings = [effect for effect in facts.effects if effect.rule.harm]
    if "/" in "".join(piece for piece in name.term if isinstance(piece, str)):
        facts.effects[:] = [Effect(BY_PATH, terms.bare(name.term), written=name.written)]
    elif name.literal:
        facts.effects[:] = [Effect(UNKNOWN_PROGRAM, name.term), Effect(PROGRAM, name.term)]
    else:
        content = name.term if terms.lone(name.term) else ()
        facts.effects[:] = [Effect(COMPUTED, terms.bare(name.term), content=content)]
        if _PREFIX.fullmatch(name.text):
            wrapped = maybe_wrapped(given[1:], obvious_only=False)
            facts.nested[:] = [nested._replace(doubt="") for nested in wrapped]
    facts.effects += warnings


def _waits(given: Sequence[Value], facts: Facts) -> bool:
    """Whether other values for its symbols could give it other effects, and not only targets."""
    call = facts.call
    if call is None:
        return any(hole.content.symbol for hole in given[0].holes)
    rules = call.entry.effects
    if rules is not None and not rules and not call.entry.subcommands and not facts.nested:
        return any(value.splat for value in given) and bool(facts.effects)
    lone = [each for value in given if (each := terms.lone(value.term)) and each.symbol]
    if not call.certain or any(map(terms.is_many, lone)):
        return True
    return bool(lone) and any(rule.harm and (rule.when or rule.match) for rule in rules or ())


def reads_input(facts: Facts) -> bool:
    call = facts.call
    if call is None:
        return False
    values = (*call.operands, *(value for given in call.given for value in given.values))
    filters = call.entry.filter or "input" in call.entry.operands
    named = any(effect.kind == "read" for effect in facts.effects)
    return (filters and not named) or any(value.text in ("-", "@-") for value in values)


def _printed(facts: Facts) -> Term | None:
    call = facts.call
    if call is None:
        return None
    operands, options = [v.term for v in call.operands], [given.spelling for given in call.given]
    found = outputs.of_program(call.entry.name, operands, options)
    return (found,) if found else None


def _nested(site: Site, nested: Nested, elevated: bool) -> Outcome:
    if nested.words and nested.words[0].text.startswith("-") and nested.rule.how in _SHELL_CODE:
        return Outcome()  # An option for an image's entry point, or one that `ssh` takes late.
    if nested.rule.how != "command" and not nested.words:
        inner = scripts.run_input(site, nested.rule)
    else:
        inside = site if nested.gets_input else site.without_input()
        if nested.rule.how == "command":
            inner = command(inside, nested.words, in_shell=False)
        else:
            inner = scripts.run_as(inside, nested.rule, nested.words)
        if site.piped and nested.rule.input and not nested.gets_input:
            inner.misused.append(("inner input", nested.rule.input.split("|")[0]))
    if nested.place or nested.doubt == "wrapper":
        inner.misused = [each for each in inner.misused if each[0] in ("input", "inner input")]
    elif nested.rule.how != "command":
        inner.misused = [each for each in inner.misused if each[0] == "inner input"]
    around = Effect(
        nested.rule,
        certain=nested.certain,
        place=nested.place,
        elevated=elevated,
        doubt=nested.doubt,
        later="job" if nested.rule.later else "",
    )
    return inner.within(around)
