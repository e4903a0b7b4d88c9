"""The programs that a command runs, nested ones included, and what each argument is to them."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

from bash2com.errors import LimitError
from bash2com.glossary import entries
from bash2com.glossary.entries import Entry, Form
from bash2com.glossary.templates import condition
from bash2com.phrasing.context import Input
from bash2com.phrasing.filling import Filling
from bash2com.phrasing.reader import Reader
from bash2com.semantics.arguments import Call, Given, read_call
from bash2com.semantics.roles import bind
from bash2com.semantics.values import Value, value_of
from bash2com.shell import tree
from bash2com.shell.parser import parse
from bash2com.shell.walk import Source
from bash2com.shell.words import segments

# `code` is in the program's own language, as for sed; `script` is in the shell's.
Kind: TypeAlias = Literal["path", "regex", "code", "script", "other"]

FIND_OPERATORS = ("(", ")", "!", ",", "-o", "-or", "-a", "-and", "-not")
FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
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
        return [step for top in _body(code, body) for step in top.family()] if body else None
    except LimitError:
        return None


def _body(code: str, body: tree.Body) -> list[Step]:
    return [
        step
        for and_or in body
        for pipeline in and_or.pipelines
        for place, stage in enumerate(pipeline.stages)
        for step in _command(code, stage, piped=place > 0)
    ]


def _command(code: str, node: tree.Command, piped: bool) -> list[Step]:
    bodies: Sequence[tree.Body] = ()
    loose: Sequence[tree.Word] = ()
    step = Step((), piped)
    match node:
        case tree.Function():
            return _command(code, node.body, piped)
        case tree.Simple():
            piped = piped or any(redirect.operator[0] == "<" for redirect in node.redirects)
            step = _step([_value(word) for word in node.words], piped)
            loose = [assignment.value for assignment in node.assignments]
        case tree.Conditional():
            loose = node.words
        case tree.If():
            bodies = [body for branch in node.branches for body in (branch.condition, branch.body)]
        case tree.While():
            bodies = (node.condition, node.body)
        case tree.For():
            step.arguments += [Argument(_value(item), "file", "path") for item in node.items or ()]
            bodies = (node.body,)
        case tree.Case():
            loose, bodies = (node.subject,), [arm.body for arm in node.arms]
        case tree.Group() | tree.CountingFor():
            bodies = (node.body,)
    step.arguments += [Argument(_value(word), "value", "other") for word in loose]
    for redirect in node.redirects:
        if not redirect.operator.endswith("&") or not redirect.target.text.isdigit():
            text = redirect.operator.startswith("<<")
            name, target = "text" if text else "file", _value(redirect.target)
            kind: Kind = "other" if text else "path"
            step.arguments.append(Argument(target, name, kind, redirect.operator))
    expanded = [*step.words, *(a.value for a in step.arguments if a.value not in step.words)]
    step.nested += _substitutions(code, expanded)
    return [step, *(inner for body in bodies for inner in _body(code, body))]


def _value(word: tree.Word) -> Value:
    return value_of(word, segments(word))


def _substitutions(code: str, values: Iterable[Value]) -> Iterator[Step]:
    for segment in (segment for value in values for segment in value.segments):
        if segment.kind in ("command", "process_in", "process_out"):
            start, end = segment.inner_start, segment.inner_start + len(segment.inner)
            in_place = code[start:end] == segment.inner and parse(code, start, end)
            yield from _body(code, in_place) if in_place else _script(segment.inner)


def _script(code: str) -> list[Step]:
    body = parse(code)
    # What cannot be parsed counts as a program that nobody knows.
    found = _body(code, body) if body else [Step([Value.of(code, 0, 0)])]
    for step in (step for top in found for step in top.family()):
        step.embedded = True
    return found


def _step(words: Sequence[Value], piped: bool, supplied: bool = False) -> Step:
    """`supplied` says that xargs adds operands."""
    step = Step(words, piped)
    system = words and re.fullmatch(r"((/usr(/local)?)?/s?bin/)?[^/]+", words[0].text)
    entry = entries.lookup(step.program) if system else None
    if entry is None:
        step.arguments += [Argument(word, "program", "path") for word in words[:1]]
        step.arguments += [Argument(w, "value", "other") for w in words[1:] if w.text[:1] != "-"]
        return step
    if entry.name == "find":
        step.call = _find(step, entry)
    else:
        step.call = read_call(entry, words[0], words[1:])
    # The program's own name stands in for what xargs adds.
    completed = replace(step.call, operands=[*step.call.operands, words[0]])
    whole = completed if supplied and _fits(completed) and not _fits(step.call) else step.call
    step.fits = _fits(whole)
    form, roles = _roles(whole, piped)
    roles = {role: [v for v in values if v is not words[0]] for role, values in roles.items()}
    scripts = re.findall(r"\{([\w-]+):script\}", (form and form.say) or "")
    for given in step.call.given:
        names = given.option.value_names if given.option else ()
        is_script = given.option is not None and bool({*scripts} & {*given.option.spellings})
        for value, name in zip(given.values, (name.lower() for name in names), strict=False):
            kind = "script" if is_script else _kind(step.name, name, name)
            step.arguments.append(Argument(value, name, kind, given.spelling))
    by_xargs = entry.name == "xargs"
    for role, values in roles.items():
        if values and role == "command" and (role not in scripts or len(values) > 1):
            step.nested.append(_step(values, piped and not by_xargs, supplied or by_xargs))
            continue
        meaning = next(
            (e.operands[role] for e in step.call.entry.lineage() if role in e.operands), ""
        )
        kind = "script" if role in scripts else _kind(step.name, role, meaning)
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
    return not call.entry.forms or any(bind(form.operands, call) is not None for form in forms)


def _kind(program: str, name: str, meaning: str) -> Kind:
    if name.startswith("pattern"):
        return "regex" if program in _SEARCHERS else "other"
    if _CODE.fullmatch(name) and "file" not in meaning:
        return "code"
    return "path" if name in ("input", "source") or _PATH.search(f"{name} {meaning}") else "other"


def _roles(call: Call, piped: bool) -> tuple[Form | None, dict[str, list[Value]]]:
    """The form that the operands fit, and the operands by role."""
    entry, operands = call.entry, call.operands
    if entry.name == "find":
        return None, {"directory": operands}
    if entry.name in _LANGUAGES:
        inline = int(not call.has(*_LANGUAGES[entry.name]))
        return None, {"program": operands[:inline], "input": operands[inline:]}
    fits = [(f, roles) for f in entry.forms if (roles := bind(f.operands, call)) is not None]
    reader = Reader(Source(""), None, brief=True)
    for form, roles in fits:
        if Filling(reader, call, Input(piped), roles).holds(form.when, {}):
            return form, roles
    if fits:
        return None, fits[0][1]
    return None, {next(iter(entry.operands)) if len(entry.operands) == 1 else "value": operands}


def _find(step: Step, entry: Entry) -> Call:
    """Sort find's arguments, and add to the step the commands that it runs."""
    call = Call(entry, [(step.words[0], entry)])
    rest = deque(step.words[1:])
    while rest:
        word = rest.popleft()
        option = entry.options.get(word.text)
        if word.text in FIND_OPERATORS:
            call.given.append(Given(option, word.text, word, ()))
        elif not word.text.startswith("-"):
            call.operands.append(word)
            call.certain &= all(given.spelling in ("-H", "-L", "-P") for given in call.given)
        else:
            wanted = option.values if option else 0
            values = tuple(rest.popleft() for _ in range(min(wanted, len(rest))))
            call.given.append(Given(option, word.text, word, values))
            call.certain &= option is not None and len(values) == wanted
        if word.text in FIND_RUNS:
            inner: list[Value] = []
            while rest and rest[0].text not in (";", "+"):
                inner.append(rest.popleft())
            ending = rest.popleft().text if rest else ""
            marked = [value for value in inner if "{}" in value.text]
            batched = ending == "+" and marked == inner[-1:] and marked[-1:] != []
            call.certain &= bool(inner) and (ending == ";" or (batched and marked[0].text == "{}"))
            step.nested.append(_step(inner, piped=False))
    spellings = [given.spelling for given in call.given]
    ends_early = spellings[-1:] != [")"] and any(last in FIND_OPERATORS for last in spellings[-1:])
    call.certain &= spellings.count("(") == spellings.count(")") and not ends_early
    return call
