"""What a function gives as its result, traced to the commands and files that it comes from."""

import re
from collections.abc import Iterator, Sequence

from bash2com.flow.functions import deeds, interface, naming, printing
from bash2com.flow.functions.steps import called_by, command_of
from bash2com.flow.graph import Step
from bash2com.phrasing import targets
from bash2com.phrasing.functions import effects, names
from bash2com.phrasing.functions.body import FILTERS, Body, Point, is_short
from bash2com.phrasing.functions.brevity import few
from bash2com.shell import tree
from bash2com.shell.words import segments
from bash2com.text.features import Feature, has
from bash2com.text.identifiers import words_of
from bash2com.text.wording import Quote, Wording, listed, phrase, separated

_LONGEST_VALUE = 40
_MOST_WORDS_OF_A_SOURCE = 9
_LONGEST_TEST = 120
_MOST_TRACED = 40
_MOST_GLOBALS = 4
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_SEVERAL_WORDS = re.compile(r'\$|"\$\{?(?:\w+\[)?@')
_NO_SOURCE = FILTERS | {"echo", "printf", "[", "test", "true", "false", ":", "cd", "read", "xargs",
                        "tee", "return", "exit", "local", "declare", "export", "mktemp",
                        "set", "shift", "unset", "break", "continue",
                        "eval", "command"}  # fmt: skip


def printed(body: Body, lent: names.Lent | None) -> Iterator[Point]:
    if not body.givers:
        return
    texts = list(dict.fromkeys(each.text for each in body.prints if each.step in body.givers))
    only_echoes = len(body.givers) == sum(each.step in body.givers for each in body.prints)
    gets = lent is not None and {"value", "sets"} <= lent.needs
    named = lent.thing if lent and gets else names.value_named(body.definition.name)
    sources = _sources(body, body.givers)
    origin = (", based on ", listed(sources)) if sources else ()
    plain = [text for text in texts if "$" not in text and len(text) <= _LONGEST_VALUE]
    chats = any(each.kind == "message" and "output" in each.streams for each in body.prints)
    # After `set --`, `$1` is no longer the caller's.
    is_own = all(interface.shifted(body.definition, step) is not None for step in body.givers)
    what: Wording
    if chain := falls_back(body):
        what = ((named, ": ") if named else (), separated(chain, ", else "))
    elif plain and len(plain) == len(texts) and only_echoes and not chats:
        origin = (", going by ", listed(sources)) if sources else ()
        what = ((named, ": ") if named else (), few(plain, 3, "or"), origin)
    elif named:
        what = (named, origin)
    elif len(texts) == 1 and only_echoes and is_own and len(texts[0]) <= _LONGEST_VALUE:
        what = (Quote(texts[0]), origin)
    elif sources:
        what = ("text based on ", listed(sources))
    else:
        tools = list(dict.fromkeys(step.name for step in body.givers if step.name in FILTERS))
        what = (
            "print a result",
            (" worked out with ", few(list(filter(None, tools)))) if tools else (),
        )
        yield Point(what, body.sure(body.givers), 2, kinds=frozenset({"value"}), whole=True)
        return
    order = body.givers[-1].order
    whole = named is not None
    yield Point(
        ("print ", what), body.sure(body.givers), 9, order, frozenset({"value"}), whole=whole
    )


def falls_back(body: Body) -> list[Wording]:
    """The values tried in turn, where each is assigned if the variable that is printed is empty."""
    variable = _VARIABLE.fullmatch(body.prints[0].text) if len(body.prints) == 1 else None
    if variable is None or body.givers != [body.prints[0].step]:
        return []
    setters = [step for step in body.steps if variable[1] in interface.given_values_by(step)]
    values = [_assigned(step, variable[1]) for step in setters]
    if len(setters) < 2 or None in values or setters[0].scope.depth:
        return []
    is_empty = re.compile(
        rf'\[\[? -z "?\$\{{?{variable[1]}\}}?"? \]\]?\s*(?:&&|;?\s*then)\s*(?:local )?$'
    )
    for step in setters[1:]:
        start = step.node.start if step.node else 0
        if step.scope.depth != 1 or not is_empty.search(
            body.graph.source.text, max(start - _LONGEST_TEST, 0), start
        ):
            return []
    return [_described(body, value) for value in values if value and value.text.strip("\"'")]


def _assigned(step: Step, name: str) -> tree.Word | None:
    found = [each for each in interface.assignments_of(step.node) if each.name == name]
    return found[-1].value if found and not found[-1].appends else None


def _described(body: Body, value: tree.Word) -> Wording:
    runs = [run for run in segments(value) if run.inner]
    if len(runs) != 1 or runs[0].kind != "command":
        return targets.as_written(value.text or '""')
    inside = body.graph.between(runs[0].source.start, runs[0].source.end)
    source = _source(body, inside[0]) if len(inside) == 1 else None
    return source or targets.as_written(value.text)


def _sources(body: Body, ends: Sequence[Step]) -> list[Wording]:
    """The commands and files whose text flows into some steps, by pipes and variables."""
    setters: dict[str, list[Step]] = {}
    for step in body.steps:
        for name in step.sets:
            setters.setdefault(name, []).append(step)
    traced = list(ends[:_MOST_TRACED])
    for step in traced:
        stages = step.scope.pipeline.stages if step.scope.pipeline else [step.node]
        if isinstance(step.node, tree.For):
            inner = [
                each
                for word in step.node.items or ()
                for each in body.graph.between(word.start, word.end)
            ]
        else:
            inner = [
                e
                for s in stages
                if isinstance(s, tree.Simple)
                for e in body.graph.between(s.start, s.end)
            ]
        earlier = [
            each
            for name in interface.read_by(step)
            for each in setters.get(name, ())
            if each.order < step.order
        ]
        new = [each for each in dict.fromkeys((*inner, *earlier)) if each not in traced]
        traced += new[: _MOST_TRACED - len(traced)]
    kept = set(traced) & set(body.steps)
    files: dict[Step, list[Wording | None]] = {}
    for deed in deeds.files_read(body.definition, body.given):
        files.setdefault(deed.step, []).append(effects.target_of(deed))
    found: dict[object, Wording] = {}
    if any(_reads_input(body, step) for step in kept):
        return ["its input"]

    outer: tree.Command | None = None
    for step in sorted(kept, key=lambda step: step.node.start if step.node else 0):
        if outer and step.node and step.node.end <= outer.end:
            continue  # It only makes an argument.
        reads = step.name in _NO_SOURCE or step.name in (".", "source")
        for source in filter(None, files.get(step, ()) if reads else [_source(body, step)]):
            found.setdefault(phrase(source), source)
            outer = outer if reads else step.node
        if len(found) > 2:
            break
    both = list(found.values())[:2]
    shown = both if is_short(tuple(both), _MOST_WORDS_OF_A_SOURCE + 3) else both[:1]
    return [*shown, "more"] if len(shown) < len(found) else shown


def _reads_input(body: Body, step: Step) -> bool:
    name, given = command_of(step.node)
    operands = [word for word in given if word.text[0] != "-"]
    is_one = len(operands) == 1 and not _SEVERAL_WORDS.match(operands[0].text)
    return name in ("sed", "awk", "jq", "grep") and is_one and not body.is_fed(step)


def _source(body: Body, step: Step) -> Wording | None:
    name = command_of(step.node)[0]
    if not isinstance(step.node, tree.Simple) or not step.node.words or name in _NO_SOURCE:
        return None
    if words_of(name)[-1:] in ([each] for each in _NO_SOURCE):
        return None
    if called := called_by(body.definition, step):
        if any(printing.echoes(each) or printing.filters_input(each) for each in called):
            return None
    elif not naming.is_unknown(name) and not body.is_fed(step):
        clause = body.read(step, capturing=True)
        gives = clause.gives if clause.known else None
        if gives and is_short(gives, _MOST_WORDS_OF_A_SOURCE) and not has(gives, Feature.COMMA):
            return gives
    return ("the output of ", body.code(step))


def _shared_letters(name: str, words: set[str]) -> int:
    return sum(
        len(word)
        for word in words_of(name)
        if word in words or (len(word) > 2 and any(w.startswith(word) for w in words))
    )


def globals_set(body: Body, lent: names.Lent | None) -> Iterator[Point]:
    definition, steps = body.definition, set(body.steps)
    setters = {
        name: found
        for name in interface.results(definition)
        if (found := [s for s in interface.globals_set(definition)[name] if s in steps])
    }
    if not setters:
        return
    own = set(words_of(definition.name))
    shown = sorted(setters, key=lambda name: -_shared_letters(name, own))
    first = setters[shown[0]]
    sources = _sources(body, first) if len(shown) == 1 else []
    origin = (", based on ", listed(sources)) if sources else ()
    is_its_subject = _shared_letters(shown[0], own) > 0
    rank = (
        6
        if not body.givers
        and (len(shown) <= _MOST_GLOBALS or lent is not None)
        and (is_its_subject or (lent and "sets" in lent.needs))
        else 3
    )
    sure = all(body.sure(setters[name]) for name in shown[: _MOST_GLOBALS - 1])
    # Scratch variables are left out, so a count could be too low.
    named = few(shown) if len(shown) < _MOST_GLOBALS else listed([*map(Quote, shown[:2]), "more"])
    wording = ("set ", named, origin)
    yield Point(wording, sure, rank, first[0].order, frozenset({"sets"}))
