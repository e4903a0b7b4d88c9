"""A function's body as it would be written for one call, with the arguments in their places."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface
from bash2com.flow.graph import Step
from bash2com.semantics.values import value_of
from bash2com.shell import tree, walk
from bash2com.shell.tree import Segment, Word
from bash2com.shell.words import PARAMETER, segments

_NEEDS_NO_QUOTES = re.compile(r"[\w./:=+,@%-]+")
_GAP = "\0"


class Bound(NamedTuple):
    code: str
    spent: frozenset[str]  # Variables that only held an argument, and need no mention.


class Unbound(Exception):
    """An argument is used in a way that cannot be written out."""


def is_many(word: str) -> bool:
    """Whether a word may become any number of arguments."""
    value = value_of(Word(word, 0), segments(Word(word, 0)))
    splits = any(run.kind == "command" and not run.quoted for run in value.segments)
    return value.splat or splits or bool(re.search(r"[*?]|\{.*(,|\.\.)", value.unquoted))


def bound(definition: Definition, arm: tree.Arm | None, given: Sequence[str] | None) -> Bound:
    """Without `given` words, the arguments stay as the function names them."""
    # A global that takes an argument may be what the function is for.
    aliases = frozenset(interface.aliases(definition)).difference(
        interface.results(definition, arm)
    )
    aliases |= interface.unread_labels(definition)
    if given is None:
        return Bound(_spliced(definition, arm, []), aliases)
    steps = definition.steps(arm)
    source = definition.frame.graph.source
    binder = _Binder(definition, given)
    edits: list[tuple[int, int, str]] = []
    for step in steps:
        assert step.node
        code = source.text[step.node.start : step.node.end] if step.name != "" else ""
        if step.name in ("eval", "trap") and re.search(r"'|\\\$", code):
            raise Unbound
        if step.name == "getopts" or (isinstance(step.node, tree.For) and step.node.items is None):
            raise Unbound
        for segment in step.expansions:
            if segment.kind in walk.SUBSTITUTIONS and source.inside(segment) is None:
                raise Unbound
            unsplit = not segment.quoted and bool(interface.assignments_of(step.node))
            unsplit &= all(each.elements is None for each in interface.assignments_of(step.node))
            text = binder.replacement(step, _as_quoted(segment) if unsplit else segment)
            if text is not None:
                text = f'"{text}"' if unsplit else text
                edits.append((segment.source.start, segment.source.end, text))
    spent = aliases - binder.kept - _in_arithmetic(steps)
    # The caller's `$x` must not be taken for a variable that the function sets.
    used = {name for word in given for name in re.findall(r"\$\{?[#!]?(\w+)", word)}
    if used & (definition.frame.graph.sets - spent):
        raise Unbound
    code = _spliced(definition, arm, edits)
    # A command in an argument runs even if the function has no use for it.
    runs = (run for word in given for run in segments(Word(word, 0)))
    if any(run.kind in walk.SUBSTITUTIONS and run.source.text not in code for run in runs):
        raise Unbound
    return Bound(code, spent)


def _in_arithmetic(steps: Sequence[Step]) -> set[str]:
    """Where a variable is read without a `$`."""
    texts = [each.inner for step in steps for each in step.expansions if each.kind == "arithmetic"]
    for step in steps:
        if isinstance(step.node, tree.Arithmetic | tree.CountingFor):
            texts.append(step.node.expression.text)
    return set(re.findall(r"(?<![\w${])\w+", " ".join(texts)))


def _spliced(
    definition: Definition, arm: tree.Arm | None, edits: list[tuple[int, int, str]]
) -> str:
    body, text = definition.node.body, definition.frame.graph.source.text
    if arm and definition.dispatch and (case := definition.dispatch[0].node):
        start = arm.body[0].start if arm.body else case.start
        last = arm.terminator.start if arm.terminator else text.rindex("esac", 0, case.end)
        closed = text.rindex("esac", 0, case.end) + len("esac")
        edits += [(case.start, start, "{ :; "), (last if arm.body else start, closed, "\n}")]
    pieces: list[str] = []
    position = body.start
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= position:
            pieces += text[position:start], new
            position = end
    return "".join(pieces) + text[position : body.end]


class _Binder:
    def __init__(self, definition: Definition, given: Sequence[str]) -> None:
        self._definition, self._given = definition, given
        self._counted = next((i for i, word in enumerate(given) if is_many(word)), len(given))
        self.kept: set[str] = set()  # Aliases that are used in a way that cannot be written out.

    def replacement(self, step: Step, segment: Segment) -> str | None:
        found = PARAMETER.fullmatch(segment.inner) if segment.kind == "parameter" else None
        if found is None:
            return None
        name = found["name"]
        if alias := interface.aliases(self._definition).get(name):
            try:
                if step is alias.step:
                    raise Unbound
                return self._placed(self._held(alias), found, segment)
            except Unbound:
                self.kept.add(name)
                return None
        if not re.fullmatch(r"[1-9]\d*|[@*#]", name):
            return None
        return self._placed(self._words(step, found), found, segment)

    def _held(self, alias: interface.Alias) -> list[str]:
        text = self.replacement(alias.step, _as_quoted(alias.segment))
        if text is None or is_many(f'"{text}"') or '" "' in text:
            raise Unbound
        return [f'"{text}"']

    def _words(self, step: Step, found: re.Match[str]) -> list[str]:
        dropped = interface.shifted(self._definition, step)
        if dropped is None or dropped > self._counted:
            raise Unbound
        name, counted = found["name"], self._counted == len(self._given)
        if name in "@*":
            return list(self._given[dropped:])
        if name == "#" and counted:
            return [str(len(self._given) - dropped)]
        index = dropped + int(name) - 1 if name.isdigit() else None
        if index is not None and (index < self._counted or counted):
            return list(self._given[index : index + 1])
        if index is not None and list(self._given[self._counted :]) == ['"$@"']:
            return [f'"${{{index - self._counted + 1}}}"']
        raise Unbound

    def _placed(self, words: list[str], found: re.Match[str], segment: Segment) -> str:
        operator, rest, several = found["operator"], found["rest"], found["name"] in "@*"
        if found["index"] is not None or re.search(r"\$\{?[\d@*]", rest):
            raise Unbound
        if several and operator == ":" and re.fullmatch(r"[1-9]", rest):
            if any(map(is_many, words[: int(rest) - 1])):
                raise Unbound
            words, operator = words[int(rest) - 1 :], ""
        runs = [run for word in words for run in segments(Word(word, 0)) if run.inner]
        has_text = any(run.kind == "literal" for run in runs)
        defaults = operator in ("-", ":-") and not found["prefix"]
        if defaults and (not words or (operator == ":-" and not runs)):
            words = [rest if rest[:1] in "\"'" else f'"{rest}"'] if rest else []
        elif found["prefix"] or not (
            not operator
            or (defaults and (has_text or not rest or operator == "-"))
            or (operator[-1] == "?" and runs)
        ):
            plain = len(runs) == 1 and runs[0].kind == "parameter" and not several
            if not plain or not re.fullmatch(r"\w+", runs[0].inner):
                raise Unbound
            return f"${{{found['prefix'] or ''}{runs[0].inner}{operator}{rest}}}"
        return self._written(words, segment, apart=found["name"] == "@")

    def _written(self, words: list[str], segment: Segment, apart: bool) -> str:
        text, at = self._definition.frame.graph.source.text, segment.source
        if not segment.quoted:
            inner = [_inside_quotes(word, "") for word in words]
            bare = all(_NEEDS_NO_QUOTES.fullmatch(re.sub(r"[${} ]", "x", each)) for each in inner)
            if not bare or any(" " in each for each in inner):
                raise Unbound
            return " ".join(_inside_quotes(word, text[at.end : at.end + 1]) for word in words)
        alone = text[at.start - 1] == text[at.end : at.end + 1] == '"'
        if apart and alone and text[at.start - 2] in " \t(\n;{&|":
            # The words as they were written, between two empty strings that `tidied` removes.
            return f'{_GAP}" {" ".join(words)} "{_GAP}'
        following = text[at.end : at.end + 1]
        return " ".join(_inside_quotes(word, following) for word in words)


def tidied(code: str) -> str:
    return code.replace(f'"{_GAP}"', "")


def _as_quoted(segment: Segment) -> Segment:
    """An assignment splits nothing."""
    return Segment("parameter", segment.source, segment.inner, segment.inner_start, True)


def _inside_quotes(word: str, following: str) -> str:
    """A word's text as it is written between double quotes, before some character."""
    runs = [run for run in segments(Word(word, 0)) if run.inner]
    pieces = []
    for index, run in enumerate(runs):
        after = runs[index + 1].inner if runs[index + 1 :] else following
        if run.kind.startswith("process") or (run.inner[0] == "~" and not run.quoted and not index):
            if run.kind != "literal" or not re.match(r"~(/|$)", run.inner):
                raise Unbound
            pieces.append("$HOME" + run.inner[1:])
        elif run.kind == "literal":
            pieces.append(re.sub(r'["$`]|\\(?![a-zA-Z0-9])', r"\\\g<0>", run.inner))
        elif run.kind == "parameter" and re.fullmatch(r"[A-Za-z_]\w*|\d", run.inner):
            pieces.append(f"${{{run.inner}}}" if re.match(r"\w", after) else f"${run.inner}")
        else:
            pieces.append(run.source.text)
    return "".join(pieces)
