"""Corrects a glossary form's clause where the shell, or the values given, change what happens."""

import re
from dataclasses import replace

from bash2com.phrasing import expansions, idioms, subjects
from bash2com.phrasing.clause import Clause, Test, say
from bash2com.phrasing.context import Context, Input
from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, substituted

_NEVER_FAIL = ("echo", "printf", "true", "colon", "exit", "return", "break", "continue")
_PRINT_FILE_NAMES = ("wc", "du", "cksum", "b2sum", "md5sum", "shasum")
_DECIMAL = re.compile(r"[-+]?[0-9]{1,18}(\.[0-9]+)?")


def refined(context: Context, call: Call, stdin: Input, clause: Clause) -> Clause:
    name = call.entry.name
    if (
        name == "cat"
        and not call.operands
        and not call.given
        and stdin.source
        and stdin.source.prose
    ):
        return replace(clause, say=None, gives=stdin.source.prose)
    if (printed := _printed(context, call)) is not None:
        return Clause(gives=printed, program=name, cannot_fail=True)
    if name in ("exit", "return") and (ending := _unusual_status(name, call)):
        return Clause(ending, program=name, cannot_fail=name == "exit")
    if name == "seq" and _counts_nothing(call):
        return Clause(gives="nothing (the range is empty)", program=name)
    if name in ("break", "continue") and [value.text for value in call.operands] == ["0"]:
        return Clause("leave every loop with an error, as 0 is not a valid level")
    if name == "echo" and any(re.search(r"\*|\?\.\w|\]\.\w", v.unquoted) for v in call.operands):
        expanded = "with each pattern replaced by the paths that match it"
        clause = replace(clause, modifiers=(*clause.modifiers, expanded))
    if context.capturing and clause.gives is not None and _prints_file_name(call):
        clause = replace(clause, modifiers=(*clause.modifiers, "followed by the name"))
    for value in _variable_names(call):
        clause = _indirect(clause, value)
    numeric = (
        name == "printf" and call.operands and re.search(r"%\W*\d*[dixf]", call.operands[0].text)
    )
    return replace(clause, cannot_fail=name in _NEVER_FAIL and not numeric)


def _printed(context: Context, call: Call) -> Wording | None:
    """What `echo "${p%/*}"` prints. A plain variable is clearer quoted than put into words."""
    if not call.operands or call.given:
        return None
    *layout, last = call.operands
    plain = {"echo": [], "printf": ["%s\\n"]}.get(call.entry.name)
    segment = last.expansion
    if [word.text for word in layout] != plain or last.splat or segment is None:
        return None
    if layout and expansions.may_be_any_text(segment):
        return (subjects.items([last]), ", one per line")
    if segment.kind not in ("parameter", "arithmetic"):
        return None
    return None if re.fullmatch(r"\w+|\w+:?-", segment.inner) else idioms.described(context, last)


def _unusual_status(verb: str, call: Call) -> Wording | None:
    """A status is one byte, and must be given as a number."""
    if len(call.operands) != 1 or not call.operands[0].literal:
        return None
    (status,) = call.operands
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,18}\s*", status.text):
        return say(f"{verb} with status 2 and an error, as {{0}} is not a valid status", status)
    if str(byte := int(status.text) % 256) == status.text or status.text == "-1":
        return None
    why = "" if byte == int(status.text) else say(" ({0} modulo 256)", status)
    return (f"{verb} with status {byte}", why)


def _counts_nothing(call: Call) -> bool:
    texts = [value.text for value in call.operands]
    if not 0 < len(texts) < 4 or not all(map(_DECIMAL.fullmatch, texts)):
        return False
    from decimal import Decimal

    first = Decimal(texts[0] if texts[1:] else 1)
    step = Decimal(texts[1] if texts[2:] else 1)
    return (Decimal(texts[-1]) - first) * step < 0


def _prints_file_name(call: Call) -> bool:
    name = call.entry.name
    named = name in _PRINT_FILE_NAMES or bool(re.fullmatch(r"sha\d+sum", name))
    files = [value for value in call.operands if value.text != "-"]
    return named and bool(files) and not call.has("--check", "--tag", "--total")


def _variable_names(call: Call) -> list[Value]:
    """The expansions that stand where a builtin wants the name of a variable."""
    names = {
        "unset": [] if call.given else call.operands,
        "read": call.operands,
        "printf": call.values("-v"),
        "getopts": call.operands[1:2],
    }.get(call.entry.name, [])
    return [value for value in names if value.expansion]


def _indirect(clause: Clause, name: Value) -> Clause:
    def named(wording: Wording) -> Wording:
        return substituted(wording, name.quote, expansions.variable_named(name))

    test = clause.test and Test(named(clause.test.holds), named(clause.test.fails))
    return replace(clause, say=clause.say and named(clause.say), test=test, obvious=False)
