"""Takes apart the arguments that the glossary says are written in a small language."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, cast, get_args

from bash2com.glossary.languages import Argument, by_program
from bash2com.languages import formats, globs, regex
from bash2com.languages.matching import Unsure
from bash2com.languages.patterns import (
    Anchor,
    AnyCharacter,
    Backreference,
    Character,
    Group,
    Node,
    Regex,
    Series,
    Set,
    options,
    walk,
)
from bash2com.phrasing.clause import Clause, Test, say
from bash2com.phrasing.context import Context, Input, Piece
from bash2com.phrasing.explanation import Example
from bash2com.phrasing.filling import Unfit
from bash2com.phrasing.forms import Fit
from bash2com.phrasing.pieces import examples, perl, predicates, text_filters
from bash2com.phrasing.pieces.formats import pieces as format_pieces
from bash2com.phrasing.pieces.patterns import Describer
from bash2com.phrasing.pieces.shell_patterns import has_operators
from bash2com.semantics.arguments import Call
from bash2com.semantics.conditions import Subject
from bash2com.semantics.roles import bind
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, substituted

_MOST_VALUES = 12
_NAMES = {
    "plain-basic": "a basic regular expression",
    "plain-extended": "an extended regular expression",
    "perl": "a Perl-style regular expression",
}
# The phrases in grep's entry that say "match the pattern".
_MATCH_PHRASES: dict[str, predicates.Form] = {"match": "plural", "matching": "participle"}


class Found(NamedTuple):
    row: Argument
    values: Sequence[Value]
    language: str
    ignore_case: bool
    reach: str  # How much of the text a regex must match: "", "start", "whole" or "unknown".

    def regex(self, value: Value) -> Regex | None:
        # To grep, each line of the argument is a pattern of its own.
        if self.language not in get_args(regex.Dialect) or "\n" in value.text:
            return None
        return regex.parse(value.program, cast(regex.Dialect, self.language))

    def anchored(self, parsed: Regex) -> Regex | None:
        """With the anchors that the program adds."""
        if self.reach in ("", "unknown"):
            return None if self.reach else parsed
        items: list[Node] = [Anchor(0, 0, "start"), Group(0, 0, parsed.root, "plain")]
        items += [Anchor(0, 0, "end")] if self.reach == "whole" else []
        return replace(parsed, root=Series(0, 0, tuple(items)))


def found_in(call: Call) -> Iterator[Found]:
    # Options in a variable may change the language.
    known = call.certain and not call.option_variables
    for row in by_program().get(call.entry.name, ()) if known else ():
        roles = bind(row.operands, call) or {}
        subject = Subject(call, roles, piped=False)
        groups: dict[str, Value] = {}
        name = _first(row.name, subject, groups)
        values = [groups[name]] if name in groups else subject.values(name) if name else ()
        language = _first(row.language, subject, {})
        for given in call.given:
            language = row.spelled.get(given.spelling, language)
        if language and 0 < len(values) <= _MOST_VALUES and all(v.prose is None for v in values):
            ignore_case = bool(row.ignore_case) and subject.holds(row.ignore_case, {})
            yield Found(row, values, language, ignore_case, _first(row.reach, subject, {}))


def _first(answers: Mapping[str, str], subject: Subject, groups: dict[str, Value]) -> str:
    return next((answer for when, answer in answers.items() if subject.holds(when, groups)), "")


def note(context: Context, call: Call, stdin: Input) -> None:
    if call.entry.name == "perl" and not context.brief:
        perl.note(context, call)
    for found in () if context.brief else found_in(call):
        change = example(call, found)
        operands = sum(any(value is operand for operand in call.operands) for value in found.values)
        filters = len(call.operands) == operands
        if change and filters:
            context.example(*change)
        for value in found.values:
            pieces, sample = _taken_apart(found, value)
            # In a pipeline the statement has no example of its own.
            wanted = (stdin.open or not filters) and (found.row.filter != "grep" or call.has("-o"))
            if change and wanted and value is found.values[-1]:
                sample = examples.of_change(*change)
            if pieces or sample:
                name = _NAMES.get(found.language)
                name = f"{name}, with case ignored" if name and found.ignore_case else name
                context.take_apart(value, pieces, sample, name)


def example(call: Call, found: Found) -> Example | None:
    value = found.values[0]
    with suppress(Unsure):
        if found.row.filter == "tr":
            return text_filters.tr_example(call)
        if found.row.filter == "cut":
            return text_filters.cut_example(call, value)
        parsed = found.regex(value) if call.entry.name == found.row.filter else None
        if parsed and len(found.values) == 1 and _is_intricate(parsed):
            anchored = found.anchored(parsed)
            return text_filters.grep_example(call, anchored) if anchored else None
    return None


def _is_intricate(parsed: Regex) -> bool:
    """A name with dots in it needs no example."""
    return not all(isinstance(n, Series | Character | AnyCharacter) for n in walk(parsed.root))


def _taken_apart(found: Found, value: Value) -> tuple[list[Piece], Wording | None]:
    language = found.language
    if language == "tr":
        return text_filters.set_pieces(value), None
    if found.row.filter == "cut":
        return text_filters.list_pieces(value, language), None
    if language in get_args(formats.Kind):
        kind = cast(formats.Kind, language)
        telling = "%" in value.text or "\\" in value.text.replace("\\n", "")
        return format_pieces(value, kind) if telling else [], examples.of_format(value, kind)
    if language == "glob":
        glob = globs.parse(value.program)
        if glob and any(isinstance(n, Set | AnyCharacter) for n in options(glob.root)[0].items):
            return Describer(glob).pieces(value), examples.of_pattern(glob, whole=True)
    elif (parsed := found.regex(value)) and has_operators(parsed):
        anchored = found.anchored(parsed) if _is_intricate(parsed) else None
        sample = examples.of_pattern(anchored, found.ignore_case) if anchored else None
        # Of these programs, only expr prints what a group captured.
        captures = found.reach == "start" or any(
            isinstance(n, Backreference) for n in walk(parsed.root)
        )
        return Describer(parsed, captures=captures).pieces(value), sample
    return [], None


def reworded(fit: Fit) -> Clause:
    """The form's clause, with "start with `#`" in place of "match `^#`"."""
    clause, call = fit.clause, fit.filling.call
    if not call.option_variables and _counts_all_lines(call):
        of = say(" in {0}", files[0]) if (files := fit.filling.roles.get("input")) else ()
        last = ("including a last one with no newline",)
        counted = ("count all the lines", of), ("the number of lines", of)
        return replace(clause, say=counted[0], gives=counted[1], modifiers=last)
    for name, form in _MATCH_PHRASES.items():
        new = _lines(call, form, negated=call.has("-v")) if name in call.entry.phrases else None
        if new is None:
            return clause
        with suppress(Unfit):
            filled = replace(fit.filling, used=set(), rows=set()).fill(f"<{name}>", {})
            assert isinstance(filled, tuple)
            clause = _substituted(clause, filled[0], new)
    if call.has("-v") and "<pattern>" in (fit.form.say or ""):
        dropped = _lines(call, "plural", negated=False) or ()
        return replace(clause, say=say("drop the lines that {0}", dropped))
    return clause


def _counts_all_lines(call: Call) -> bool:
    if call.entry.name != "grep" or len(call.given) != 1 or not call.has("-c") or not call.operands:
        return False
    pattern, *files = call.operands
    one_file = len(files) < 2 and not any(f.splat or set("*?[") & set(f.unquoted) for f in files)
    return pattern.text in ("^", "", "$") and one_file


def _substituted(clause: Clause, old: Wording, new: Wording) -> Clause:
    return replace(
        clause,
        say=clause.say and substituted(clause.say, old, new),
        gives=clause.gives and substituted(clause.gives, old, new),
        test=clause.test and Test(*(substituted(side, old, new) for side in clause.test)),
    )


def _lines(call: Call, form: predicates.Form, negated: bool) -> Wording | None:
    """What is true of the lines that grep's patterns match, where that is simple."""
    found = next((each for each in found_in(call) if each.row.filter == "grep"), None)
    if found is None or found.reach == "unknown" or call.has("-f"):
        return None
    claims: list[predicates.Claim] = []
    telling = False
    for value in found.values:
        parsed = found.regex(value)
        more = parsed and predicates.claims(parsed, found.reach == "whole")
        if not parsed or not more:
            return None
        claims += more
        telling |= has_operators(parsed)
    return predicates.worded(claims, form, negated) if telling else None
