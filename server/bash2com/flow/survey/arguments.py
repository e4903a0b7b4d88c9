"""What a script takes from its command line and its standard input."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from bash2com.flow import running, words, writes
from bash2com.flow.survey.census import Census, Command
from bash2com.flow.writes import ARGUMENTS
from bash2com.semantics import terms
from bash2com.semantics.commands import facts_of
from bash2com.semantics.terms import Unknown
from bash2com.shell import tree, walk
from bash2com.shell.words import PARAMETER, segments

_OPTION = re.compile(r"(--?[A-Za-z0-9][\w.-]*)(=.*)?")
_SUBCOMMAND = re.compile(r"[A-Za-z][\w:.-]*")
_VALUE = re.compile(r"\$\{?(?:2|OPTARG)\b")
_NEXT_VALUE = re.compile(r"\bshift\b.*?=\"?\$\{?1\b", re.DOTALL)
_EQUALITIES = ("=", "==", "!=")


class Input(NamedTuple):
    kind: Literal["argument", "option", "subcommand", "variable", "stdin"]
    name: str
    offset: int
    default: str | None = None
    takes_value: bool = False
    aliases: tuple[str, ...] = ()  # An option's other spellings, or an argument's variable.


def command_line(census: Census) -> Iterator[Input]:
    commands = census.reached(lambda call: call.passes_arguments)
    chosen, letters = _holders(commands)
    consumed: set[str] = set()  # The functions that have gone through their options.
    for command in commands:
        node = command.step.node
        if command.step.name == "getopts" and command.words[2:]:
            yield from _of_getopts(command)
        elif isinstance(node, tree.Case):
            subject = _parameter(node.subject)
            if subject in letters or _is_argument(subject, chosen):
                yield from _of_case(census, command, node, subject in letters)
        else:
            yield from _compared(command, chosen)
        if not command.step.scope.rounds or isinstance(node, tree.For):
            yield from _positional(command, command.function in consumed)
        elif command.step.name == "shift":
            consumed.add(command.function)


def _parameter(word: tree.Word) -> str:
    """The name of the parameter that is all of a word, or of one such as `"x$1"`."""
    runs = [run for run in segments(word) if run.kind != "literal"]
    found = PARAMETER.fullmatch(runs[0].inner) if len(runs) == 1 else None
    if not found or runs[0].kind != "parameter" or found["prefix"] == "#":
        return ""
    return "1" if found["prefix"] else found["name"]  # `${!i}` goes through the arguments.


def _is_argument(name: str, chosen: set[str]) -> bool:
    return name in chosen or name in ("1", "@", "*")


def _holders(commands: Sequence[Command]) -> tuple[set[str], set[str]]:
    """The variables that hold the first or each argument, and those that `getopts` sets."""
    chosen: set[str] = set()
    letters = set()
    for command in commands:
        node = command.step.node
        if isinstance(node, tree.For):
            if node.items is None or any(_parameter(word) in ("@", "*") for word in node.items):
                chosen.add(node.variable.text)
        elif command.step.name == "getopts" and command.words[2:]:
            letters.add(command.words[2].text.strip("'\""))
        elif not command.step.scope.arm:
            for each in command.assignments():
                whole = len(segments(each.value)) == 1
                if whole and _is_argument(_parameter(each.value), chosen):
                    chosen.add(each.name)
    return chosen, letters


def _of_getopts(command: Command) -> Iterator[Input]:
    for text in command.frame.texts(command.step, segments(command.words[1]))[:1]:
        for letter, colon in re.findall(r"(\w)(:?)", terms.literal(text) or ""):
            yield Input("option", f"-{letter}", command.spot.offset, takes_value=bool(colon))


def _of_case(census: Census, command: Command, node: tree.Case, letters: bool) -> Iterator[Input]:
    frame, step = command
    chooses = not letters and not step.scope.arm and _is_first(command, node.subject)
    for arm in node.arms:
        offset = frame.origin.offset + arm.patterns[0].start
        texts = [re.sub(r"""["'\\]""", "", word.text) for word in arm.patterns]
        texts = [f"-{text}" for text in texts if len(text) == 1] if letters else texts
        options = [found for found in map(_OPTION.fullmatch, texts) if found]
        if options:
            code = frame.graph.source.text[arm.body[0].start : arm.body[-1].end] if arm.body else ""
            attached = any(found[2] for found in options)
            valued = attached or bool(_VALUE.search(code) or _NEXT_VALUE.search(code))
            *aliases, name = sorted(dict.fromkeys(found[1] for found in options), key=len)
            default = _default(census, command, arm) if valued else None
            yield Input("option", name, offset, default, valued, tuple(aliases))
        elif chooses and (names := list(filter(_SUBCOMMAND.fullmatch, texts))):
            yield Input("subcommand", names[0], offset, aliases=tuple(names[1:]))


def _is_first(command: Command, subject: tree.Word) -> bool:
    """Whether a word is not plainly a later argument, as `$1` is after one `shift`."""
    found = (terms.lone(text) for text in command.frame.texts(command.step, segments(subject)))
    return command.step.scope.rounds > 0 or not any(each and each.item for each in found)


def _default(census: Census, case: Command, arm: tree.Arm) -> str | None:
    """What the one variable that an arm sets holds without it, if that is one known text."""
    steps = case.frame.graph.between(arm.body[0].start, arm.body[-1].end) if arm.body else []
    given = [each for step in steps for each in Command(case.frame, step).assignments()]
    names = [each.name for each in given if re.search(r"\$\{?(\d|OPTARG)", each.value.text)]
    if len(names) != 1:
        return None
    found = {
        terms.literal(text)
        for setter in census.setters_for(names[0], case.function)[:8]
        if setter.function in ("", case.function) and not setter.step.scope.rounds
        if setter.spot.offset < case.spot.offset or setter.function != case.function
        for each in setter.assignments()
        if each.name == names[0] and each.elements is None
        for text in setter.frame.texts(setter.step, segments(each.value))
    } - {None}
    return (found.pop() or None) if len(found) == 1 else None


def _compared(command: Command, chosen: set[str]) -> Iterator[Input]:
    """`[ "$1" = --force ]`."""
    node = command.step.node
    if node and (isinstance(node, tree.Conditional) or command.step.name in ("[", "test")):
        given = walk.words(node)
        for left, operator, right in zip(given, given[1:], given[2:], strict=False):
            option = operator.text in _EQUALITIES and _OPTION.fullmatch(writes.plain(right) or "")
            if option and (_is_argument(name := _parameter(left), chosen) or name.isdigit()):
                yield Input("option", option[1], command.frame.origin.offset + right.start)


def _positional(command: Command, after_options: bool) -> Iterator[Input]:
    frame, step = command
    named = {each.value.text.strip('"'): each.name for each in command.assignments()}
    for segment in step.expansions:
        piece = words.pattern([segment])[0] if segment.kind == "parameter" else ""
        if isinstance(piece, str) or piece.symbol != ARGUMENTS:
            continue
        if piece.spread and (step.name == "set" or frame.module.flow.is_function(step.name or "")):
            continue
        first = [terms.lone(text) for text in frame.texts(step, segments(tree.Word('"$1"', 0)))]
        if not any(first):
            continue  # `set --` has replaced them.
        shifted = 0 if after_options else min(each.item for each in first if each)
        name = "$@" if piece.spread else f"${piece.item + shifted + 1}"
        alias = None if step.scope.arm else named.get(segment.source.text)
        offset = frame.origin.offset + segment.source.start
        yield Input("argument", name, offset, default_in(piece), aliases=(alias,) if alias else ())


def default_in(piece: Unknown) -> str | None:
    """The `d` of `${x:-d}`."""
    if piece.operation is None or piece.operation[0][-1] not in "-=":
        return None
    return terms.shown(piece.operation[1]) or None


def standard_input(census: Census) -> Iterator[Input]:
    for command in census.reached(lambda call: not call.frame.is_fed(call.step)):
        frame, step = command
        if step.name == "exec" and frame.is_fed(step) and len(command.words) == 1:
            return
        if step.name and not frame.is_fed(step) and _reads(command):
            yield Input("stdin", "stdin", command.spot.offset)


def _reads(command: Command) -> bool:
    frame, step = command
    if step.name in ("read", "mapfile", "readarray"):
        return not any(re.fullmatch(r"-[rs]*u\d*", word.text) for word in command.words)
    outcome = frame.outcome(step)
    if outcome.called or len(outcome.ways) != 1 or any(v.splat for v in outcome.ways[0]):
        return False
    if not outcome.ways[0] or any(effect.kind != "call" for effect in outcome.effects):
        return False
    if any(value.text in ("-V", "--version", "--help") for value in outcome.ways[0]):
        return False
    facts = facts_of(outcome.ways[0], piped=False)
    entry = facts.call.entry if facts.call else None
    return bool(entry and (entry.filter or "input" in entry.operands)) and running.reads_input(
        facts
    )
