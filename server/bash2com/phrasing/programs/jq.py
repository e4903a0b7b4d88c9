"""jq: filters that walk a path, select items, count, or change one value."""

import re
from dataclasses import replace

from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.programs.inputs import files
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording

_PATH = (
    r'\.(?:[A-Za-z_]\w*|"[^"\\]*"|\[(?:-?\d+|"[^"\\]*")\])'
    r'(?:\.\w+|\."[^"\\]*"|\.?\[(?:-?\d+|"[^"\\]*")\])*'
)
_PATHS = rf"\[\s*{_PATH}(?:\s*,\s*{_PATH})*\s*\]"
_CONSTANT = r'"[^"\\]*"|-?[\d.]+|true|false|null|\$\w+'
_FUNCTIONS = {
    "length": "the length of {0}",
    "keys": "the keys of {0}",
    "keys[]": "each key of {0}",
    "add": "the items of {0} added together",
    "first": "the first item of {0}",
    "last": "the last item of {0}",
    "max": "the largest item of {0}",
    "min": "the smallest item of {0}",
    "sort": "the sorted items of {0}",
    "unique": "the distinct items of {0}",
    "type": "the type of {0}",
}
_MAX_STEPS = 4


def read(filling: Filling) -> Clause:
    call = filling.call
    if call.has("-n"):
        return _built(filling)
    if call.has("-f") or (call.operands and (call.operands[0].splat or call.operands[0].prose)):
        raise Unfit
    program, *operands = call.operands or [Value.of(".", 0, 0)]
    inputs = files(filling, operands)
    subject = say("the JSON in {0}", inputs) if inputs else "the JSON"
    if call.has("-R"):
        whole = "the whole text" if call.has("-s") else "each line"
        subject = say(f"{whole} of {{0}}", inputs) if inputs else whole
    elif call.has("-s"):
        subject = say("an array of all {0}", subject)
    try:
        if call.has("-R"):
            raise Unfit
        if program.text == "empty":
            filling.context.note(program, "operand", "gives nothing, so only the syntax is checked")
            return filling.finished(Clause(say("check that {0} is valid", subject)))
        clause = Clause(gives=_result(program.strip(), subject))
        filling.context.note(program, "operand", ("gives ", _result(program.strip(), "the input")))
    except Unfit:
        text = "apply the `jq` filter {0} to {1}"
        clause = Clause(say(text, program, subject), known=False, obvious=True)
        filling.context.note(program, "operand", "the `jq` filter")
    filling.use("-s", "-e")
    strict = ("failing if the result is false or null",) if call.has("-e") else ()
    return filling.finished(replace(clause, modifiers=strict, reads_input=not inputs))


def _built(filling: Filling) -> Clause:
    """`jq -n`, which reads nothing unless its filter asks for input."""
    call = filling.call
    if call.has("-f") or len(call.operands) != 1:
        raise Unfit
    (program,) = call.operands
    if program.splat or program.prose or re.search(r"\binputs?\b", program.text):
        raise Unfit
    filling.use("-n")
    filling.context.note(program, "operand", "the `jq` filter, which builds the result")
    return filling.finished(Clause(gives=say("the JSON that the `jq` filter {0} builds", program)))


def _steps(program: Value) -> list[Value]:
    """Split at the pipes that stand outside strings and brackets."""
    steps, start, depth = [], 0, 0
    for found in re.finditer(r'"(?:\\.|[^"\\])*"|[(\[{]|[)\]}]|\|(?!=)', program.text):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if found[0] == "|" and not depth:
            steps.append(program.slice(start, found.start()).strip())
            start = found.end()
    return [*steps, program.slice(start).strip()]


def _shaped(step: Value, subject: Wording) -> Wording | None:
    """A last step that picks keys, `{id, name}`, or fills in a string."""
    if re.fullmatch(r"\{\s*\w+(?:\s*,\s*\w+)*\s*\}", step.text):
        keys = [step.group(key, 0) for key in re.finditer(r"\w+", step.text)]
        return say("an object with only {0} from {1}", keys, subject)
    if re.fullmatch(rf'"(?:[^"\\]|\\[nt]|\\\({_PATH}\))*"', step.text) and "\\(" in step.text:
        return say("{0} in the format {1}", subject, step.slice(1, len(step.text) - 1))
    return None


def _result(program: Value, subject: Wording) -> Wording:
    if program.text == ".":
        return subject
    steps = _steps(program)
    if len(steps) > _MAX_STEPS:
        raise Unfit
    selectable = False
    for step in steps:
        text = step.text
        if found := re.fullmatch(rf"(?:(?P<array>{_PATH})\.?|\.)\[\](?P<path>{_PATH})?", text):
            whole = (
                say("{0} in {1}", step.group(found, "array"), subject)
                if found["array"]
                else subject
            )
            subject = say("each item (of|in) {0}", whole)
            if found["path"]:
                subject = say("{0} of {1}", step.group(found, "path"), subject)
            selectable = not found["path"]
            continue
        found = re.fullmatch(r"select\(([^()]*(?:\([^()]*\)[^()]*)*)\)", text)
        if found and selectable:
            subject = say("{0} where {1} holds", subject, step.group(found, 1).strip())
        elif found and len(steps) == 1:
            subject = say("{0} if {1} holds for it", subject, step.group(found, 1).strip())
        elif found := re.fullmatch(r'has\("([^"\\]+)"\)', text):
            subject = say("whether {0} has the key {1}", subject, step.group(found, 1))
            if step is not steps[-1]:
                raise Unfit
        elif step is steps[-1] and re.fullmatch(rf"{_PATH}(?:\s*,\s*{_PATH})+", text):
            paths = [step.group(path, 0) for path in re.finditer(_PATH, text)]
            subject = say("{0} (from|of) {1}", paths, subject)
        elif step is steps[-1] and (shaped := _shaped(step, subject)):
            subject = shaped
        elif text in ("@csv", "@tsv") and step is steps[-1] and len(steps) > 1:
            subject = say(f"{{0}} as a {text[1:].upper()} row", subject)
        elif steps[-1].text in ("@csv", "@tsv") and re.fullmatch(_PATHS, text):
            paths = [step.group(path, 0) for path in re.finditer(_PATH, text)]
            subject = say("{0} (from|of) {1}", paths, subject)
        elif re.fullmatch(_PATH, text):
            subject = say("{0} (from|of) {1}", step, subject)
        elif text in _FUNCTIONS and (len(steps) < 3 or text == "length"):
            subject = say(_FUNCTIONS[text], subject)
        elif found := re.fullmatch(rf"map\(({_PATH})\)", text):
            subject = say("an array of {0} from each item of {1}", step.group(found, 1), subject)
        elif found := re.fullmatch(r"map\(select\(([^()]*)\)\)", text):
            condition = step.group(found, 1).strip()
            subject = say("the items of {0} where {1} holds", subject, condition)
        elif len(steps) > 1:
            raise Unfit
        elif found := re.fullmatch(rf"del\(({_PATH})\)", text):
            subject = say("{1} with {0} removed", step.group(found, 1), subject)
        elif found := re.fullmatch(rf"({_PATH})\s*\|?=\s*({_CONSTANT})", text):
            subject = say(
                "{2} with {0} set to {1}", step.group(found, 1), step.group(found, 2), subject
            )
        elif found := re.fullmatch(rf"({_PATH})\s*//\s*({_CONSTANT}|empty)", text):
            other = "nothing" if found[2] == "empty" else step.group(found, 2).quote
            subject = say(
                "{0} from {2} \\({1} if it is null or false\\)",
                step.group(found, 1),
                other,
                subject,
            )
        elif found := re.fullmatch(rf"sort_by\(({_PATH})\)", text):
            subject = say("{1} sorted by {0}", step.group(found, 1), subject)
        else:
            raise Unfit
        selectable = False
    return subject
