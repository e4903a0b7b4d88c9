"""awk: one-rule programs that select lines and print fields, and the usual totals."""

import re
from dataclasses import replace

from bash2com.phrasing.arithmetic import COMPARISONS
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.filters import character
from bash2com.phrasing.programs.inputs import ACROSS_FILES, files
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, listed, separated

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
_COUNT = re.compile(
    r"(?P<when>[^{}]*?)\s*\{\s*(?:(?P<after>[a-z_]\w*)\+\+|\+\+(?P<before>[a-z_]\w*))\s*;?\s*\}\s*"
    r"END\s*\{\s*print\s+(?P<name>\w+)\s*(?:\+\s*0\s*)?;?\s*\}"
)
_GROUPED = re.compile(
    rf"\{{\s*(?P<name>\w+)\[(?P<key>{_FIELD})\]\s*(?:\+\+|\+=\s*(?P<amount>{_FIELD}))\s*;?\s*\}}\s*"
    r"END\s*\{\s*for\s*\(\s*(?P<each>\w+) in (?P=name)\s*\)\s*\{?\s*print\s+"
    r"(?:(?P=each)\s*,\s*(?P=name)\[(?P=each)\]|(?P=name)\[(?P=each)\]\s*,\s*(?P=each))[\s;}]*"
)
_LAST_LINE = re.compile(r"END\s*\{\s*print\b\s*(?P<what>\$\d+|\$NF|)\s*;?\s*\}")
_FORMATTED = re.compile(
    rf"(?P<when>[^{{}}]*?)\s*\{{\s*printf\s*(?P<open>\()?\s*(?P<format>{_STRING})\s*,"
    r"(?P<what>[^{};\"]*?)(?(open)\))\s*;?\s*\}"
)
_SEPARATOR = re.compile(r'BEGIN\s*\{\s*FS\s*=\s*"([^"]+)"\s*;?\s*\}\s*')
_PARITY = re.compile(r"NR\s*%\s*2(?:\s*==\s*([01]))?")
_RANGE = re.compile(r"/((?:\\.|[^\\/])+)/\s*,\s*/((?:\\.|[^\\/])+)/")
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
        for operand in operands:
            filling.context.note(operand, "operand", call.entry.operands["input"])
        raise Unfit
    inputs = files(filling, operands)
    in_place = [value.text for value in call.values("-i")] == ["inplace"] and bool(
        operands and inputs
    )
    separators = call.values("-F")
    try:
        # In double quotes, `$1` may be the shell's or awk's. With `RS` set, a record is no line.
        other_records = any(value.text.startswith("RS=") for value in call.values("-v"))
        if program is None or not program.literal or other_records:
            raise Unfit
        rules = program.strip()
        own = _SEPARATOR.match(rules.text)
        body = rules.slice(own.end() if own else 0)
        clause = _worded(body, inputs)
        filling.context.note(program, "operand", _worded(body, []).action())
        separators = [rules.group(own, 1)] if own else separators
        if len(inputs) > 1 and not in_place and re.search(r"\bNR\s*[^\s;}]", rules.text):
            clause = replace(clause, modifiers=(*clause.modifiers, ACROSS_FILES))
    except Unfit:
        source = say("{0}", program) if program else say("in {0}", call.values("-f"))
        alone = program and re.match(r"\s*BEGIN\b", program.text) and not filling.stdin.open
        text = "run the `awk` program {1}" + ("" if alone and not inputs else " on {0}")
        clause = Clause(say(text, inputs or "the lines", source), known=False, obvious=True)
        if program:
            filling.context.note(program, "operand", "the `awk` program")
    filling.use("-F", "-f")
    split = [say("splitting fields at {0}", character(value)) for value in separators]
    if in_place:
        filling.use("-i")
        backed_up = any("suffix=" in value.text.lower() for value in call.values("-v"))
        risks = () if backed_up else (say("rewrites {0} with no backup", inputs),)
        worded = say("{0}, writing the result back to {1}", clause.bare_action(), inputs)
        if clause.gives is not None and len(inputs) == 1:
            worded = say("replace the contents of {0} with {1}", inputs, clause.gives)
        clause = replace(clause, say=worded, gives=None, risks=risks, obvious=False)
    return filling.finished(
        replace(clause, modifiers=(*clause.modifiers, *split), reads_input=not inputs)
    )


def _worded(program: Value, inputs: list[Value]) -> Clause:
    source = say(" (of|in) {0}", inputs) if inputs else ()
    if re.search(r"[^\s{};][ \t]*\n\s*\{|\bprint[ \t]*\n\s*[^\s}]", program.text):
        raise Unfit  # The newline ends the rule or the statement.
    if found := _COUNT.fullmatch(program.text):
        if found["name"] != (found["after"] or found["before"]):
            raise Unfit
        which = (" ", _condition(program.group(found, "when"))) if found["when"] else ()
        return Clause(gives=("the number of lines", source, which))
    if found := _GROUPED.fullmatch(program.text):
        amount = _field(program.group(found, "amount")) if found["amount"] else None
        tally = "the count of lines" if amount is None else ("the sum of ", amount)
        key = _field(program.group(found, "key"))
        return Clause(
            gives=(tally, " for each value of ", key, source and (" in ", say("{0}", inputs)))
        )
    if found := _LAST_LINE.fullmatch(program.text):
        part = (_field(program.group(found, "what")), " of ") if found["what"] else ()
        return Clause(gives=(part, "the last line", source))
    if found := _FORMATTED.fullmatch(program.text):
        lines: Wording = (
            ("the lines", source, " ", _condition(program.group(found, "when")))
            if found["when"]
            else ("each line", source)
        )
        fields = _printed(program.group(found, "what").strip())
        layout = program.slice(found.start("format") + 1, found.end("format") - 1)
        return Clause(gives=(fields, " of ", lines), modifiers=(say("in the format {0}", layout),))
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
    if cased := re.fullmatch(rf"to(lower|upper)\(({_FIELD})\)", expressions.text):
        field = expressions.group(cased, 2)
        return (f"the {cased[1]}-case form", () if field.text == "$0" else (" of ", _field(field)))
    if glued := re.fullmatch(rf'({_FIELD})\s*(?:"([^"]+)"\s*)?({_FIELD})', expressions.text):
        glue = (" by ", character(expressions.group(glued, 2))) if glued[2] else ()
        left, right = (_field(expressions.group(glued, side)) for side in (1, 3))
        return (left, " and ", right, " (joined", glue, ")")
    item = rf"{_FIELD}|NR|NF|length(?:\(\$0\))?"
    if not re.fullmatch(rf"(?:{item})(?:\s*,\s*(?:{item}))*", expressions.text):
        raise Unfit
    return listed(
        _field(expressions.group(found, 0)) for found in re.finditer(item, expressions.text)
    )


def _condition(pattern: Value) -> Wording:
    """A pattern as what follows "the lines"."""
    if parity := _PARITY.fullmatch(pattern.text):
        return f"with {'even' if parity[1] == '0' else 'odd'} line numbers"
    if span := _RANGE.fullmatch(pattern.text):
        text = "from each one matching {0} to the next matching {1}"
        return say(text, pattern.group(span, 1), pattern.group(span, 2))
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
