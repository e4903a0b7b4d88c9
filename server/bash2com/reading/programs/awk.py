"""awk: one-rule programs that select lines and print fields, and the usual totals."""

import re
from dataclasses import replace

from bash2com.reading.arithmetic import COMPARISONS
from bash2com.reading.clause import Clause, say
from bash2com.reading.filling import Filling, Unfit
from bash2com.reading.filters import character
from bash2com.reading.programs.inputs import files
from bash2com.reading.values import Value
from bash2com.wording import Wording, listed, separated

_REGEX = r"/(?P<regex>(?:\\.|[^\\/])+)/"
_STRING = r'"(?:\\.|[^\\"])*"'
_FIELD = r"\$(?:\d+|NF|\(NF\s*-\s*1\))"
_RULE = re.compile(
    rf"(?P<when>(?:{_STRING}|/(?:\\.|[^\\/])+/|[^{{}}\"/])*?)\s*(?:\{{\s*print\b\s*(?P<what>(?:{_STRING}|[^{{}};\"])*?)\s*(?P<exit>;\s*exit\s*)?;?\s*\}})?"
)
_SUM = (
    r"\{\s*(?P<name>[a-z_]\w*)\s*\+=\s*(?P<field>"
    + _FIELD
    + r")\s*;?\s*\}\s*END\s*\{\s*print\s+(?P=name)\s*(?P<mean>/\s*NR)?\s*;?\s*\}"
)
_TOTAL = re.compile(r"(?P<when>[^{}]*?)\s*" + _SUM)
_ONE_LINE = re.compile(r"NR\s*==\s*(\d+)")
_LINE_COUNT = re.compile(r"END\s*\{\s*print\s+NR\s*;?\s*\}")
_UNSEEN = re.compile(rf"!\s*\w+\[(?P<field>{_FIELD})\]\+\+")
_TERM = re.compile(
    rf"\s*(?:(?P<not>!?)\s*{_REGEX}|(?P<left>{_FIELD}|NR|NF|length(?:\(\$0\)|\(\))?)\s*(?:"
    rf"(?P<match>!?~)\s*/(?P<pattern>(?:\\.|[^\\/])+)/|(?P<compare>[=!<>]=|[<>])\s*(?P<right>-?[\d.]+|{_STRING}|{_FIELD}|[a-z_]\w*))?)"
    r"\s*(?P<join>&&|\|\||$)"
)


def read(filling: Filling) -> Clause:
    call = filling.call
    operands = call.operands
    program = None
    if not call.has("-f"):
        if not operands or operands[0].splat or operands[0].prose is not None:
            raise Unfit
        program, *operands = operands
    if any(re.match(r"\w+=", operand.text) for operand in operands):
        raise Unfit
    inputs = files(filling, operands)
    try:
        # In double quotes, `$1` may be the shell's or awk's.
        if program is None or not program.literal:
            raise Unfit
        clause = _worded(program.strip(), inputs)
        filling.context.note(program, "operand", _worded(program.strip(), []).action())
    except Unfit:
        source = say("{0}", program) if program else say("in {0}", call.values("-f"))
        alone = program and re.match(r"\s*BEGIN\b", program.text) and not filling.stdin.open
        text = "run the `awk` program {1}" + ("" if alone and not inputs else " on {0}")
        clause = Clause(say(text, inputs or "the lines", source), known=False, obvious=True)
        if program:
            filling.context.note(program, "operand", "the `awk` program")
    filling.use("-F", "-f")
    split = [say("splitting fields at {0}", character(value)) for value in call.values("-F")]
    return filling.finished(
        replace(clause, modifiers=(*clause.modifiers, *split), reads_input=not inputs)
    )


def _worded(program: Value, inputs: list[Value]) -> Clause:
    source = say(" (of|in) {0}", inputs) if inputs else ()
    if _LINE_COUNT.fullmatch(program.text):
        return Clause(gives=("the number of lines", source))
    if found := _UNSEEN.fullmatch(program.text):
        field = program.group(found, "field")
        repeats = (
            "repeated lines"
            if field.text == "$0"
            else ("lines that repeat an earlier value of ", _field(field))
        )
        if inputs:
            return Clause(
                gives=say("{0} without {1}", inputs, repeats), modifiers=("keeping the order",)
            )
        return Clause(("drop ", repeats), modifiers=("keeping the order",))
    if found := _TOTAL.fullmatch(program.text):
        if found["when"] and found["mean"]:
            raise Unfit
        total = "the (average|mean) of {0}" if found["mean"] else "the (sum|total) of {0}"
        over = (
            (" over the lines", source, " ", _condition(program.group(found, "when")))
            if found["when"]
            else (say(" in {0}", inputs) if inputs else ())
        )
        return Clause(gives=(say(total, _field(program.group(found, "field"))), over))
    found = _RULE.fullmatch(program.text)
    if not found or not program.text:
        raise Unfit
    chosen = _selection(program, found, source)
    return Clause(gives=chosen) if inputs else Clause(say(_kept(found), chosen))


def _kept(rule: re.Match[str]) -> str:
    whole = (rule["what"] or "$0") == "$0" and not _ONE_LINE.fullmatch(rule["when"])
    return "keep only {0}" if whole else "(take|keep) {0}"


def _selection(program: Value, rule: re.Match[str], source: Wording) -> Wording:
    """What a rule prints: which fields, of which lines."""
    whole = (rule["what"] or "$0") == "$0"
    pattern = program.group(rule, "when")
    lines: Wording
    if only := _ONE_LINE.fullmatch(pattern.text):
        lines = ("line ", pattern.group(only, 1).number or "", source)
    else:
        which = (
            "the first line"
            if rule["exit"]
            else "the lines"
            if whole or pattern.text
            else "each line"
        )
        lines = (which, source, (" ", _condition(pattern)) if pattern.text else ())
    return lines if whole else (_printed(program.group(rule, "what")), " of ", lines)


def _field(value: Value) -> Wording:
    named = {
        "$0": "the whole text",
        "$NF": "the last field",
        "NF": "the number of fields",
        "NR": "the line number",
    }
    if value.text.startswith("$("):
        return "the next-to-last field"
    if value.text.startswith("length"):
        return "the length"
    number = value.slice(1).number if re.fullmatch(r"\$\d+", value.text) else None
    if value.text in named:
        return named[value.text]
    if number is None:
        raise Unfit
    return ("field ", number)


def _printed(expressions: Value) -> Wording:
    if re.fullmatch(r"\$[1-9]\d*(\s*,\s*\$[1-9]\d*)+", expressions.text):
        numbers = [
            expressions.group(found, 0).number or ""
            for found in re.finditer(r"\d+", expressions.text)
        ]
        return ("fields ", listed(numbers))
    item = rf"{_FIELD}|NR|NF|length(?:\(\$0\))?"
    if not re.fullmatch(rf"(?:{item})(?:\s*,\s*(?:{item}))*", expressions.text):
        raise Unfit
    return listed(
        _field(expressions.group(found, 0)) for found in re.finditer(item, expressions.text)
    )


def _condition(pattern: Value) -> Wording:
    """A pattern as what follows "the lines"."""
    terms: list[Wording] = []
    joins: set[str] = set()
    position = 0
    while position < len(pattern.text):
        found = _TERM.match(pattern.text, position)
        if not found:
            raise Unfit
        terms.append(_term(pattern, found))
        joins |= {found["join"]} - {""}
        position = found.end()
    if len(joins) > 1:
        raise Unfit
    return separated(terms, " or " if "||" in joins else " and ")


def _term(pattern: Value, found: re.Match[str]) -> Wording:
    if found["regex"]:
        return say(
            "not matching {0}" if found["not"] else "matching {0}", pattern.group(found, "regex")
        )
    left, operator, right = found["left"], found["compare"], found["right"]
    if found["match"]:
        verb = "matches" if found["match"] == "~" else "does not match"
        return say(
            f"where {{0}} {verb} {{1}}",
            _field(pattern.group(found, "left")),
            pattern.group(found, "pattern"),
        )
    if not operator:
        if left != "NF":
            raise Unfit
        return "that have any field"
    if (left, operator, right) in (("NR", ">", "1"), ("NR", "!=", "1"), ("NR", ">=", "2")):
        return "after the first"
    value = pattern.group(found, "right")
    if right.startswith('"'):
        other = value.slice(1, len(right) - 1).quote if right != '""' else "an empty string"
    else:
        other = _field(value) if right.startswith("$") else value.number or value.quote
    return (
        "where ",
        _field(pattern.group(found, "left")),
        " ",
        COMPARISONS[operator].holds,
        " ",
        other,
    )
