"""What a function prints and where, and whether that is all that it does."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from bash2com.flow import writes
from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface
from bash2com.flow.functions.steps import (
    always_reached,
    body_of,
    called_by,
    command_of,
    once,
    sole_command,
)
from bash2com.flow.graph import Step
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect
from bash2com.semantics.values import value_of
from bash2com.shell import tree
from bash2com.shell.words import segments

Kind: TypeAlias = Literal["usage", "message", "text", "value", "blank"]
Stream: TypeAlias = Literal["output", "errors", "log"]

_MOST_HELPERS = 24
_LOG_FILE = re.compile(
    r"(?<![a-z])(?:log|LOG|Log)(?!in|IN|o|O)|[a-z]Log|^/dev/(?:tty|std|null)|/fd/\d"
)
_REPORTING_NAME = re.compile(
    r"(?<![a-z])(?:log|info(?:rmation)?|warn|warning|debug|dbg|err|error|msg|message|say"
    r"|notice|note|trace"
    r"|verbose|success|ok|status|step|header|title|section|timestamp|log_(?:write|print))[\d_]*$"
    r"|(?<![a-z])(?:log|print|echo)_(?:menu|prompt|fail\w*|good|bad|red|green|yellow|blue|bold)$"
)
# Variables that hold a colour or a mark to put before a message.
DECORATION = re.compile(
    r"\$\{?(?:COL(?:OU?R)?_\w+|[BCI]?_?(?:RED|GREEN|YELLOW|BLUE|CYAN|MAGENTA|WHITE|BOLD|RESET|NC)"
    r"|NORMAL|INFO|TICK|CROSS|OVER|WARN|tty_\w+|(?:bld|txt)[a-z]{3}|SGR_\w+|PURPLE|ORANGE)"
    r"\b(?::?-(?=\}))?\}?",
    re.IGNORECASE,
)
_USAGE = re.compile(r"^\W*usage(?::|\s*$| \S+ [\[<-])|\Aoptions:?$", re.IGNORECASE | re.MULTILINE)
_PROSE = re.compile(
    r"(?<![\w$/.{-])(?:[A-Za-z][a-z]+[:,]?|[A-Z]{4,}:) +(?:[A-Za-z]{2}|\W*\$)|[a-z]{3}\.\.\."
    r"|^[A-Z]{4,} [A-Z]{3,}$"
)
_MOST_DEPTH = 4
_PRINTERS = ("echo", "printf", "cat", "tee")
_READERS = ("cat", "head", "tail")
_ACTS_ON_THE_SHELL = ("exit", "exec", "cd", "trap", "sleep", "read")
_DIRECTIVE = re.compile(r"%[-+ #0-9.*]*[a-zA-Z]")


class Printed(NamedTuple):
    step: Step
    streams: frozenset[Stream]
    kind: Kind
    text: str  # With its expansions as written. Empty if it is too tangled to show.


@once
def helpers(definition: Definition) -> list[Definition] | None:
    """Itself and all that it calls, however deep. None if they are many."""
    found = [definition]
    for each in found:
        for step in each.frame.graph.steps:
            found += [callee for callee in called_by(each, step) if callee not in found]
        if len(found) > _MOST_HELPERS:
            return None
    return found


def is_log(effect: Effect) -> bool:
    """Whether an effect only adds to a log."""
    if effect.kind == "write" and effect.rule.on == "log":
        return True
    named = f"{terms.shown(effect.target or ())}\n{effect.written}".split("\n")
    adds = effect.kind == "write" and (effect.rule.how == "append" or named[0].startswith("/dev/"))
    return adds and any(map(_LOG_FILE.search, named))


@once
def _is_harmless(definition: Definition) -> bool:
    """Whether none of its own commands does more than read, print and log."""
    frame = definition.frame
    plain = []
    for step in frame.graph.steps:
        name = command_of(step.node)[0]
        if name in _ACTS_ON_THE_SHELL or isinstance(step.node, tree.Function):
            return False
        if step.node and not all(map(_is_harmless_redirect, step.node.redirects)):
            return False
        if name not in ("logger", "echo", "printf") and not called_by(definition, step):
            plain.append(step)
    for step in plain:
        effects = frame.module.flow.effects(frame, [step])
        # A variable that the script sets to `logger` might, in principle, hold anything.
        passed = (
            ("call", "read", "unknown")
            if any(e.rule.on == "log" for e in effects)
            else ("call", "read")
        )
        if not all(effect.kind in passed or is_log(effect) for effect in effects):
            return False
    return True


def _is_harmless_redirect(redirect: tree.Redirect) -> bool:
    target = redirect.target.text
    adds = redirect.operator.endswith(">>") or target.startswith("/dev/")
    logs = adds and _LOG_FILE.search(target) is not None
    return redirect.duplicates or redirect.operator in ("<", "<<", "<<-", "<<<") or logs


@once
def changes_nothing(definition: Definition) -> bool:
    """Whether it and all that it calls only read, print, log and set variables."""
    family = helpers(definition)
    return family is not None and all(map(_is_harmless, family))


@once
def streams(definition: Definition, depth: int = 0) -> frozenset[Stream]:
    """Where its `echo` and its like, and those of the functions that it calls, may print."""
    found: set[Stream] = set()
    for step in _printers_and_calls(definition):
        found |= _streams_of(definition, step, depth)
    return frozenset(found)


@once
def _printers_and_calls(definition: Definition) -> list[Step]:
    return [
        step
        for step in definition.frame.graph.steps
        if command_of(step.node)[0] in ("logger", *_PRINTERS) or called_by(definition, step)
    ]


def _streams_of(
    definition: Definition, step: Step, depth: int = 0, surely: bool = False
) -> frozenset[Stream]:
    graph = definition.frame.graph
    name = command_of(step.node)[0]
    callees = called_by(definition, step)
    inner: set[Stream] = set()
    if callees and depth < _MOST_DEPTH:
        inner.update(
            *((sure_streams if surely else streams)(callee, depth + 1) for callee in callees)
        )
    elif name == "logger":
        inner.add("log")
    elif name in _PRINTERS and not step.sets:
        inner.add("output")
    assert step.node is not None
    if isinstance(step.node, tree.Simple):
        redirects = step.node.redirects
        if any(each.descriptors == ("2",) for each in redirects):
            inner.discard("errors")
        files = [each.target.text for each in redirects if each.operator.endswith(">>")]
        if "output" in inner and any(map(_LOG_FILE.search, files)):
            inner.add("log")
    if "output" in inner and step.output is not graph.output:
        inner.remove("output")
        inner.update(["errors"] if step.output is graph.errors else ())
    return frozenset(inner)


def only_logs(definition: Definition) -> bool:
    """Whether all that it does is to print or to log."""
    return changes_nothing(definition) and bool(streams(definition))


def filters_input(definition: Definition) -> bool:
    """Whether it is one pipeline whose first command is a filter, which may read its input."""
    body = body_of(definition)
    return len(body) == 1 and command_of(body[0].pipelines[0].stages[0])[0] in ("tr", "sed", "awk")


@once
def is_reporter(definition: Definition) -> bool:
    """Whether it only shows its arguments to a person, as `warn` and `debug` do."""
    if not interface.arguments(definition) or echoes(definition):
        return False
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", definition.name).lower()
    where = streams(definition)
    body = definition.node.body
    coloured = DECORATION.search(definition.frame.graph.source.text, body.start, body.end)
    reports = _REPORTING_NAME.search(name) or (coloured and len(body_of(definition)) == 1)
    if "output" in where and (not reports or is_captured(definition)):
        return False
    return bool(where) and _shows_arguments(definition) and changes_nothing(definition)


def _argument_pattern(definition: Definition) -> re.Pattern[str]:
    names = "|".join(
        ["[1-9]", "[@*]", *(a.name for a in interface.arguments(definition) if a.name)]
    )
    return re.compile(rf"\$\{{?(?:{names})(?!\w)")


def mentions_arguments(definition: Definition) -> bool:
    """Whether one of its arguments is in what it prints."""
    return any(_argument_pattern(definition).search(each.text) for each in prints(definition))


def _shows_arguments(definition: Definition) -> bool:
    """One that complains about its argument is no reporter: it judges, and has words of its own."""
    own = list(_own_prints(definition))
    told = [each for each in own if each.kind in ("message", "usage", "text")]
    shown = _argument_pattern(definition)
    if any(each.step.scope.depth or not shown.search(each.text) for each in told):
        worded = [DECORATION.sub("", each.text) for each in told]
        if any(len(re.findall(r"(?<![$\w{])[a-z]{2,}", text)) > 1 for text in worded):
            return False
    commands = [command_of(step.node) for step in definition.frame.graph.steps]
    if any(name in _READERS and shown.search(w.text) for name, given in commands for w in given):
        return False  # It shows a file that its argument names.
    return any(
        shown.search(word.text)
        for step in definition.frame.graph.steps
        if command_of(step.node)[0] in ("echo", "printf", "logger")
        or (called_by(definition, step) and step.scope.subshell not in ("pipe", "substitution"))
        for word in command_of(step.node)[1]
    )


@once
def is_captured(definition: Definition) -> bool:
    """Whether its own file uses what it prints as a value."""
    text = definition.outer.module.script.text
    return any(
        f"{opening}{definition.name}{end}" in text for opening in ("$(", "`") for end in " )`"
    )


@once
def sure_streams(definition: Definition, depth: int = 0) -> frozenset[Stream]:
    """Those of its `streams` on which every call prints."""
    found: dict[Stream, list[Step]] = {}
    for step in definition.frame.graph.steps:
        for stream in _streams_of(definition, step, depth, surely=True):
            found.setdefault(stream, []).append(step)
    return frozenset(each for each, steps in found.items() if always_reached(definition, steps))


@once
def echoes(definition: Definition) -> bool:
    """Whether it is `echo` by another name."""
    only = sole_command(body_of(definition))
    name, given = command_of(only)
    if not isinstance(only, tree.Simple) or any(r.descriptors != ("2",) for r in only.redirects):
        return False
    texts = [re.sub(r"""["'{}]|\\(?=\\)""", "", word.text) for word in given]
    layout = {"echo": [], "printf": ["%s\\n"]}.get(name)
    return layout is not None and texts in ([*layout, "$*"], [*layout, "$@"], [*layout, "$1"])


def text_of(name: str, given: Sequence[tree.Word]) -> str:
    """What `echo` or `printf` prints, roughly: to be shown, with its expansions as written."""
    texts = [value_of(word, segments(word)).text for word in given]
    while texts and re.fullmatch(r"-[neE]+|--", texts[0]):
        del texts[0]
    if name == "printf" and texts:
        rest = iter(texts[1:])
        texts = [_DIRECTIVE.sub(lambda _: next(rest, ""), texts[0])]
    plain = re.sub(r"\\(?:033|e|x1[bB])\[[\d;]*[A-Za-z]", "", " ".join(texts))
    return re.sub(r"^(?:\s|\\+[nrt])+|(?:\s|\\+[nrt])+$", "", plain)


@lru_cache(maxsize=1024)
def kind_of(text: str) -> Kind:
    if _USAGE.search(DECORATION.sub("", text)):
        return "usage"
    if "\n" in text and not text.startswith("$("):
        return "text"
    outside = re.sub(r"\$\(.*\)", "$x", text, flags=re.DOTALL)
    if _PROSE.search(outside) or (DECORATION.search(outside) and " " in outside):
        return "message"
    return "value" if re.search(r"\w|\$", text) else "blank"


def _printed(definition: Definition, step: Step, name: str) -> Printed | None:
    def constant(variable: re.Match[str]) -> str:
        """Messages are often put in a local variable first."""
        text = interface.just_assigned(definition, step, variable[1] or variable[2])
        return text if kind_of(text) == "message" else variable[0]

    assert isinstance(step.node, tree.Simple)
    given = writes.unwrapped(step.node.words)[1:]
    heredoc = next((each.body for each in step.node.redirects if each.body), None)
    where = _streams_of(definition, step)
    if not where or (name == "cat" and (given or heredoc is None)):
        return None
    if name == "cat" and heredoc:
        return Printed(step, where, "usage" if _USAGE.search(heredoc.text) else "text", "")
    text = re.sub(r"\$(\w+)|\$\{(\w+)\}", constant, text_of(name, given))
    return Printed(step, where, kind_of(text), text)


def _own_prints(definition: Definition) -> Iterator[Printed]:
    for step in definition.frame.graph.steps:
        name = command_of(step.node)[0]
        callees = called_by(definition, step)
        if callees and all(map(echoes, callees)):
            name, callees = "echo", ()
        if name in ("echo", "printf", "cat") and not callees:
            yield from filter(None, [_printed(definition, step, name)])


@once
def prints(definition: Definition) -> list[Printed]:
    """What its own commands spell out and print, themselves or through a reporter."""
    steps = definition.frame.graph.steps
    found = {each.step: each for each in _own_prints(definition)}
    for step in steps:
        callees = called_by(definition, step)
        if callees and all(map(is_reporter, callees)) and (each := _printed(definition, step, "")):
            found[step] = each if each.kind == "usage" else each._replace(kind="message")
    return [found[step] for step in steps if step in found]
