"""What each argument is to the programs that a command runs, nested ones included."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

from bash2com.errors import LimitError
from bash2com.flow.graph import Graph
from bash2com.flow.redirecting import input_of
from bash2com.glossary.entries import Form
from bash2com.glossary.templates import condition
from bash2com.languages import find
from bash2com.semantics.arguments import Call, Given
from bash2com.semantics.commands import entry_of, facts_of
from bash2com.semantics.conditions import Roles
from bash2com.semantics.declared import usual_roles
from bash2com.semantics.roles import bind
from bash2com.semantics.values import Value, value_of
from bash2com.shell import tree, walk
from bash2com.shell.parser import parse
from bash2com.shell.words import segments

# `code` is in the program's own language, as for sed; `script` is in the shell's.
Kind: TypeAlias = Literal["path", "regex", "code", "script", "other"]

_LANGUAGES = {"sed": ("-e", "-f"), "awk": ("-f",), "jq": ("-f",)}
_CODE = re.compile(r"script|program|filter|code|expression|format|statements?")
_PATH = re.compile(r"file|dir(ectory)?|path|archive")
_SEARCHERS = ("grep", "zgrep", "bzgrep", "xzgrep", "zstdgrep", "rg")


class Argument(NamedTuple):
    value: Value
    name: str  # The glossary's name for it, in lower case: `input`, `pattern`, `days`.
    kind: Kind
    option: str = ""  # The option or the redirection that it belongs to.


@dataclass(eq=False)
class Step:
    words: Sequence[Value]  # Empty where there are only assignments or redirections.
    piped: bool = False
    call: Call | None = None  # None if the glossary lacks the program.
    fits: bool = True  # False if no form takes that many operands.
    arguments: list[Argument] = field(default_factory=list)
    nested: list["Step"] = field(default_factory=list)
    # Its offsets are not those of the whole command, because it was read out of a quoted script.
    embedded: bool = False
    start: int | None = None  # Where it stands, if the shell itself runs it.
    search: find.Search | None = None  # Its positions count from `words[1]`.

    @property
    def program(self) -> str:
        return self.words[0].text.rpartition("/")[2] if self.words else ""

    @property
    def name(self) -> str:
        """The glossary's name for it, with its subcommands."""
        return self.call.entry.name if self.call else self.program

    def word_of(self, argument: Argument) -> Value:
        """The whole word that holds an argument, which may be attached to its option."""
        value = argument.value
        return next((w for w in self.words if w.start <= value.start and value.end <= w.end), value)

    def family(self) -> Iterator["Step"]:
        """This step, then those that it runs."""
        yield self
        for step in self.nested:
            yield from step.family()


def steps_of(code: str) -> list[Step] | None:
    """Every step, in the order written. None unless the code is complete, valid Bash."""
    try:
        body = parse(code)
        tops = _outermost(Graph(walk.Source(code), body)) if body else None
    except LimitError:
        return None
    return None if tops is None else [step for top in tops for step in top.family()]


def _outermost(graph: Graph) -> list[Step]:
    """The commands of a substitution are nested in the one whose word holds it."""
    tops: list[Step] = []
    holders: list[tuple[tree.Word, Step]] = []
    for command in graph.between(0, len(graph.source.text)):
        node = command.node
        assert node is not None
        if isinstance(node, tree.Function):
            tops += _outermost(graph.body_of(command))
            continue
        step = _command(node, piped=command.scope.feed is not None or bool(input_of(command)))
        step.start = node.start
        around = [holder for word, holder in holders if word.start <= node.start < word.end]
        (around[-1].nested if around else tops).append(step)
        for segment in (each for each in command.expansions if each.kind in walk.SUBSTITUTIONS):
            holders.append((segment.source, step))
            if graph.source.inside(segment) is None:
                step.nested += _script(segment.inner)
    return tops


def _command(node: tree.Command, piped: bool) -> Step:
    assert not isinstance(node, tree.Function)
    step = Step((), piped)
    loose: Sequence[tree.Word] = ()
    match node:
        case tree.Simple():
            step = _step([_value(word) for word in node.words], piped) if node.words else step
            loose = [assignment.value for assignment in node.assignments]
        case tree.For():
            step.arguments += [Argument(_value(item), "file", "path") for item in node.items or ()]
        case tree.Conditional():
            loose = node.words
        case tree.Case():
            loose = (node.subject,)
    step.arguments += [Argument(_value(word), "value", "other") for word in loose]
    for redirect in node.redirects:
        if not redirect.operator.endswith("&") or not redirect.target.text.isdigit():
            text = redirect.operator.startswith("<<")
            name, target = "text" if text else "file", _value(redirect.target)
            kind: Kind = "other" if text else "path"
            step.arguments.append(Argument(target, name, kind, redirect.operator))
    return step


def _value(word: tree.Word) -> Value:
    return value_of(word, segments(word))


def _script(code: str) -> list[Step]:
    body = parse(code)
    # What cannot be parsed counts as a program that nobody knows.
    found = _outermost(Graph(walk.Source(code), body)) if body else [Step([Value.of(code, 0, 0)])]
    for step in (step for top in found for step in top.family()):
        step.embedded, step.start = True, None
    return found


def _step(words: Sequence[Value], piped: bool, supplied: bool = False) -> Step:
    """`supplied` says that xargs adds operands."""
    step = Step(words, piped)
    if entry_of(words[0]) is None:
        step.arguments.append(Argument(words[0], "program", "path"))
        step.arguments += [Argument(w, "value", "other") for w in words[1:] if w.text[:1] != "-"]
        return step
    facts = facts_of(words, piped)
    assert facts.call
    step.call = call = facts.call
    if call.entry.name == "find":
        _sort_search(step, call)
    # The program's own name stands in for what xargs adds.
    completed = replace(call, operands=[*call.operands, words[0]])
    whole = completed if supplied and _fits(completed) and not _fits(call) else call
    step.fits = _fits(whole)
    roles = {
        role: [value for value in values if value is not words[0]]
        for role, values in _roles(whole, piped).items()
    }
    scripts = [
        first
        for nested in facts.nested
        for first in nested.words[:1]
        if nested.rule.how == "script" and not first.text.startswith("-")
    ]
    scripts += call.operands if step.name == "eval" else ()
    for given in call.given:
        names = given.option.value_names if given.option else ()
        for value, name in zip(given.values, (name.lower() for name in names), strict=False):
            kind = "script" if value in scripts else _kind(step.name, name, name)
            step.arguments.append(Argument(value, name, kind, given.spelling))
    for role, values in roles.items():
        is_script = len(values) == 1 and values[0] in scripts
        if values and role == "command" and not is_script:
            by_xargs = step.name == "xargs"
            step.nested.append(_step(values, piped and not by_xargs, supplied or by_xargs))
            continue
        meaning = next((e.operands[role] for e in call.entry.lineage() if role in e.operands), "")
        kind = "script" if is_script else _kind(step.name, role, meaning)
        step.arguments += [Argument(value, role, kind) for value in values]
    for argument in step.arguments:
        if argument.kind == "script":
            step.nested += _script(argument.value.text)
    return step


def _fits(call: Call) -> bool:
    """Whether some form takes that many operands. `cp a` has none, though `cp -t b a` has."""

    def lacks_an_option(form: Form) -> bool:
        needed = (term.names for term in condition(form.when) if not term.negated)
        return any(all(map(call.entry.option, names)) and not call.has(*names) for names in needed)

    # Options that no form words may change what the operands are.
    forms = [form for form in call.entry.forms if call.given or not lacks_an_option(form)]
    is_free = not call.entry.forms or any(given.spelling == "--version" for given in call.given)
    return is_free or any(bind(form.operands, call) is not None for form in forms)


def _kind(program: str, name: str, meaning: str) -> Kind:
    if name.startswith("pattern"):
        return "regex" if program in _SEARCHERS else "other"
    if _CODE.fullmatch(name) and "file" not in meaning:
        return "code"
    return "path" if name in ("input", "source") or _PATH.search(f"{name} {meaning}") else "other"


def _roles(call: Call, piped: bool) -> Roles:
    entry, operands = call.entry, call.operands
    if entry.name == "find":
        return {"directory": operands}
    if entry.name in _LANGUAGES:
        inline = int(not call.has(*_LANGUAGES[entry.name]))
        return {"program": operands[:inline], "input": operands[inline:]}
    fitting = (roles for form in entry.forms if (roles := bind(form.operands, call)))
    only = next(iter(entry.operands)) if len(entry.operands) == 1 else "value"
    return usual_roles(call, piped) or next(fitting, {only: operands})


def _sort_search(step: Step, call: Call) -> None:
    """Give find's call its start points and primaries, and nest the commands that it runs."""
    # Commands in a corpus often lack the end of their `-exec`, and are still compared with others.
    words = [*step.words[1:], Value.of(";", 0, 0)]
    programs = [word.program for word in words]
    step.search = find.parse(programs[:-1], splitting=())
    search = step.search or find.parse(programs, splitting=())
    call.certain = step.search is not None and not step.search.opaque
    if search is None:
        call.given += (Given(None, w.text, w, ()) for w in words if re.match("-[a-z]{4}", w.text))
        return
    call.operands += (words[index] for index in search.starts)
    for primary in search.primaries():
        values = tuple(words[index] for index in primary.values)
        option = call.entry.options.get(primary.name)
        call.certain &= option is not None
        if primary.name in find.RUNS:
            # With `+`, find refuses a second `{}`.
            batched = primary.ending is not None and words[primary.ending].text == "+"
            call.certain &= not batched or sum("{}" in value.text for value in values) == 1
            step.nested.append(_step(values, piped=False))
            values = ()
        call.given.append(Given(option, primary.name, words[primary.at], values))
