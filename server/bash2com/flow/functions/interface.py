"""What a function takes and leaves: its arguments, options, globals and statuses."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from bash2com.flow import writes
from bash2com.flow.calls import Definition
from bash2com.flow.functions.steps import body_of, called_by, command_of, once, sole_command
from bash2com.flow.graph import Step
from bash2com.flow.writes import ARGUMENTS
from bash2com.semantics import terms
from bash2com.semantics.values import value_of
from bash2com.shell import tree
from bash2com.shell.words import PARAMETER, assignment, segments

_NAME = re.compile(r"[A-Za-z_]\w*")
_OF_THE_SHELL = re.compile(
    r"_|IFS|OPT(ARG|IND)|(OLD)?PWD|REPLY|MAPFILE|BASH\w*|FUNCNAME|LINENO|RANDOM|SECONDS|PIPESTATUS"
)
_LONGEST_WALK = 40
_OPTION = re.compile(r"--?[A-Za-z0-9][\w-]*")
_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]*")


class Argument(NamedTuple):
    position: int  # From 1.
    name: str = ""  # The variable that it is put in.
    default: str = ""
    onwards: bool = False  # It stands for the later ones too.


class Alias(NamedTuple):
    """A variable that holds an argument, and never anything else."""

    step: Step
    segment: tree.Segment


class Statuses(NamedTuple):
    returned: tuple[str, ...]  # As written.
    exited: dict[str, bool]  # Whether each is certain. The empty one is not known.
    passes_on: bool  # It may end with the status of its last command.


def assignments_of(node: tree.Command | None) -> list[tree.Assignment]:
    """Those that last: not the ones before a command."""
    name, arguments = command_of(node)
    if name in writes.DECLARATIONS:
        return [found for word in arguments if (found := assignment(word))]
    return list(node.assignments) if isinstance(node, tree.Simple) and not node.words else []


def shifted(definition: Definition, step: Step) -> int | None:
    """How many arguments have been dropped by a step, if that is known."""
    if ARGUMENTS not in definition.frame.graph.sets:
        return 0
    match definition.frame.value(step, ARGUMENTS):
        case (((terms.Unknown(symbol="@", spread=True, operation=None, item=count),),),):
            return count
    return None


def _argument(definition: Definition, step: Step, segment: tree.Segment) -> Argument | None:
    found = PARAMETER.fullmatch(segment.inner) if segment.kind == "parameter" else None
    if not found or not re.fullmatch(r"[1-9]\d?|[@*]", found["name"]):
        return None
    dropped = shifted(definition, step)
    if dropped is None:
        return Argument(1, onwards=True)
    if found["name"].isdigit():
        default = found["rest"] if found["operator"] in ("-", ":-") else ""
        return Argument(dropped + int(found["name"]), default=default)
    skips = found["operator"] == ":" and re.fullmatch(r"\d\d?", found["rest"])
    return Argument(dropped + (int(found["rest"]) if skips else 1), onwards=True)


def _copies(definition: Definition) -> Iterator[tuple[Argument, Alias, bool]]:
    """The assignments that only keep an argument, and whether each keeps it as one word."""
    for step in definition.frame.graph.steps:
        for node in assignments_of(step.node):
            given = node.elements if node.elements is not None else (node.value,)
            runs = [run for word in given for run in segments(word) if run.inner]
            kept = len(runs) == 1 and re.fullmatch(r"(?s)(\d+|[@*])(:?[-?].*|:\d)?", runs[0].inner)
            argument = _argument(definition, step, runs[0]) if kept and not node.appends else None
            if argument and _NAME.fullmatch(node.name) and shifted(definition, step) is not None:
                yield argument._replace(name=node.name), Alias(step, runs[0]), node.elements is None


@once
def aliases(definition: Definition) -> dict[str, Alias]:
    steps = definition.frame.graph.steps
    setters = Counter(name for step in steps for name in given_values_by(step))
    first_read = {name: step.order for step in reversed(steps) for name in read_by(step)}
    found = {
        argument.name: alias
        for argument, alias, is_word in _copies(definition)
        if is_word and setters[argument.name] == 1
        if not (alias.step.scope.depth or alias.step.scope.subshell)
        if first_read.get(argument.name, len(steps)) > alias.step.order
    }
    for step in steps if found else ():
        for callee in () if step.scope.subshell else called_by(definition, step):
            found = {name: each for name, each in found.items() if name not in globals_set(callee)}
    return found


def given_values_by(step: Step) -> frozenset[str]:
    """The variables that a step sets, but for those that it only declares."""
    if command_of(step.node)[0] in writes.DECLARATIONS:
        return frozenset(each.name.partition("[")[0] for each in assignments_of(step.node))
    return step.sets


def just_assigned(definition: Definition, step: Step, name: str) -> str:
    """The text, as written, that the one assignment which reaches a step gave a local variable."""
    waiting, seen, setters = list(step.before), set[Step](), []
    while waiting and len(seen) < _LONGEST_WALK and name in definition.frame.graph.locals:
        if (each := waiting.pop()) not in seen:
            seen.add(each)
            setters += [each] if name in each.sets or not each.before else []
            waiting += [] if name in each.sets else each.before
    nodes = assignments_of(setters[0].node) if len(setters) == 1 and not waiting else []
    values = [node.value for node in nodes if node.name == name and not node.appends]
    return value_of(values[-1], segments(values[-1])).text if values else ""


@once
def arguments(definition: Definition) -> list[Argument]:
    found: dict[tuple[int, bool], Argument] = {}
    used = [
        argument
        for argument, alias, _ in _copies(definition)
        if not alias.step.scope.depth or argument.name in definition.frame.graph.locals
    ]
    for step in definition.frame.graph.steps:
        used += filter(None, (_argument(definition, step, each) for each in step.expansions))
        loops = isinstance(step.node, tree.For) and step.node.items is None
        if loops or step.name == "getopts":
            used.append(Argument((shifted(definition, step) or 0) + 1, onwards=True))
    for argument in used:
        found.setdefault((argument.position, argument.onwards), argument)
    rest = [found[key] for key in sorted(found) if key[1]]
    return [found[key] for key in sorted(found) if not key[1]] + rest[-1:]


@once
def globals_set(definition: Definition, arm: tree.Arm | None = None) -> dict[str, list[Step]]:
    """By its own commands, each with those that set it."""
    found: dict[str, list[Step]] = {}
    for step in definition.steps(arm):
        if not step.scope.subshell and step.name != "unset":
            for name in sorted(given_values_by(step) - definition.frame.graph.locals):
                if _NAME.fullmatch(name) and not _OF_THE_SHELL.fullmatch(name):
                    found.setdefault(name, []).append(step)
    return found


@once
def results(definition: Definition, arm: tree.Arm | None = None) -> list[str]:
    """The globals that it sets for others, the likeliest first. Scratch variables are left out."""
    copies = {argument.name for argument, _, _ in _copies(definition)}
    last_read = {name: step.order for step in definition.steps(arm) for name in read_by(step)}
    found = []
    for name, steps in globals_set(definition, arm).items():
        again = name in last_read and any(step.scope.rounds for step in steps)
        unused = last_read.get(name, -1) <= steps[-1].order and not again
        counts = any(isinstance(step.node, tree.For | tree.CountingFor) for step in steps)
        is_its_subject = definition.name.lower().endswith("_" + name.lower()) and name not in copies
        if not counts and (
            unused or is_its_subject or (name not in copies and _is_shared(definition, name))
        ):
            named = any(
                word in definition.name.lower() for word in re.findall("[a-z]{3,}", name.lower())
            )
            found.append((not is_its_subject, not named, not unused, name))
    return [name for *_, name in sorted(found, key=lambda each: each[:-1])]


def _is_shared(definition: Definition, name: str) -> bool:
    """Whether the script reads a variable elsewhere, and sets it hardly anywhere else."""
    module, start = definition.outer.module, definition.spot.offset
    end = start + definition.node.end - definition.node.start
    if sum(not start <= at < end for at in module.mentions.of(name)) > name.isupper():
        return False
    uses = re.compile(rf"\$\{{?{name}\b").finditer(module.script.text)
    return any(not start <= use.start() < end for use in uses)


def read_by(step: Step) -> Iterator[str]:
    for segment in step.expansions:
        if segment.kind == "arithmetic":
            yield from re.findall(r"(?<![\w#])[A-Za-z_]\w*", segment.inner)
        elif segment.kind == "parameter" and (found := PARAMETER.fullmatch(segment.inner)):
            yield found["name"]
    if isinstance(step.node, tree.Arithmetic):
        yield from re.findall(r"(?<![\w#])[A-Za-z_]\w*", step.node.expression.text)


@once
def globals_read(definition: Definition) -> list[str]:
    """Those that it reads before any command of its own can have set them."""
    graph = definition.frame.graph
    found: dict[str, None] = {}
    own = set(graph.locals)
    for step in graph.steps:
        found.update((name, None) for name in read_by(step) if name not in own)
        own |= step.sets
    return [name for name in found if _NAME.fullmatch(name) and not _OF_THE_SHELL.fullmatch(name)]


@once
def options(definition: Definition, arm: tree.Arm | None = None) -> list[str]:
    """Those that a loop of its own picks out, by their long spellings."""
    found: dict[str, None] = {}
    for step in definition.steps(arm):
        name, given = command_of(step.node)
        if name == "getopts" and given:
            letters = re.findall(r"[A-Za-z0-9]", writes.plain(given[0]) or "")
            found.update(dict.fromkeys("-" + letter for letter in letters))
        elif isinstance(step.node, tree.Case) and step.scope.rounds:
            for each in step.node.arms:
                spelled = [(writes.plain(word) or "").removesuffix("=*") for word in each.patterns]
                if spelled := list(filter(_OPTION.fullmatch, spelled)):
                    long = [word for word in spelled if word.startswith("--")]
                    found.update(dict.fromkeys(long or [max(spelled, key=len)]))
    return list(found)


def choices(definition: Definition) -> list[tuple[str, tree.Arm]]:
    """The words of an argument that choose what it does, where a `case` is most of its body."""
    if definition.dispatch is None:
        return []
    case, body = definition.dispatch[0].node, definition.node.body
    assert isinstance(case, tree.Case)
    if 2 * (case.end - case.start) < body.end - body.start:
        return []
    spelled = (([writes.plain(word) or "" for word in arm.patterns], arm) for arm in case.arms)
    named = ((next(filter(_SUBCOMMAND.fullmatch, words), ""), arm) for words, arm in spelled)
    return [(word, arm) for word, arm in named if word]


@once
def statuses(definition: Definition, arm: tree.Arm | None = None) -> Statuses:
    returned = {
        (writes.plain(given[0]) or given[0].text.strip('"')) if given else "$?": None
        for step in definition.steps(arm)
        for name, given in [command_of(step.node)]
        if name == "return" and not step.scope.subshell
    }
    total = definition.total(arm)
    exited = dict(total.exits) if total else {}
    graph = definition.frame.graph
    last = command_of(sole_command(body_of(definition)[-1:]))[0]
    falls_out = any(step.name != "return" for step in graph.end.before) and last != "exit"
    passes_on = ("$?" in returned or falls_out) and not any(exited.values())
    return Statuses(tuple(sorted(returned.keys() - {"$?"})), exited, passes_on)


@once
def runs_arguments(definition: Definition) -> tuple[int, list[Step]] | None:
    """If it runs its later arguments as a command: how many come first, and the steps that do."""
    found: dict[int | None, list[Step]] = {}
    for step in definition.frame.graph.steps:
        if isinstance(step.node, tree.Simple) and len(step.node.words) == 1 and step.name is None:
            word = step.node.words[0]
            if re.fullmatch(r'"?\$(@|\{@(:\d)?\})"?', word.text):
                argument = _argument(definition, step, step.expansions[0])
                known = argument and shifted(definition, step) is not None
                found.setdefault(argument.position - 1 if argument and known else None, []).append(
                    step
                )
    match list(found.items()):
        case [(int(skipped), steps)]:
            return skipped, steps
    return None


@once
def labels(definition: Definition) -> dict[str, str]:
    """The texts that its opening declarations give to local variables, as in `local desc="..."`."""
    found = {}
    for statement in body_of(definition):
        node = sole_command((statement,))
        if not isinstance(node, tree.Simple) or not writes.declares_locally(node):
            break
        for each in assignments_of(node):
            if each.elements is None and (text := writes.plain(each.value)):
                found[each.name] = text
    return found


@once
def unread_labels(definition: Definition) -> frozenset[str]:
    read = {name for step in definition.frame.graph.steps for name in read_by(step)}
    return frozenset(labels(definition).keys() - read)
