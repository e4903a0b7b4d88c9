"""sed: the substitutions, deletions, insertions and prints that scripts use it for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.filters import character, count
from bash2com.phrasing.programs.inputs import ACROSS_FILES, files
from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, listed, prose

_PLACE = r"\d+|\$\{\w+\}|\$\w\w+|\$|/(?:\\.|[^\\/])+/"
_ADDRESS = re.compile(
    rf"[\s;]*(?:(?P<first>{_PLACE})(?:\s*,\s*(?P<last>{_PLACE}))?)?\s*(?P<not>!?)\s*"
)
_SUBSTITUTION = re.compile(
    r"s(?P<mark>[^\\\n\w\s$])"
    r"(?P<old>(?:\\.|\[\^?(?P=mark)\]|(?!\[\^?(?P=mark)\]|(?P=mark))[^\\])+)(?P=mark)"
    r"(?P<new>(?:\\.|(?!(?P=mark))[^\\])*)(?P=mark)(?P<flags>[gpiI]*|[2-9])\s*(?:;|\n|$)",
    re.DOTALL,
)
_LETTER = re.compile(r"(?P<command>[dpq=]|\{\s*p\s*;\s*q\s*;?\s*\})\s*(?:;|\n|$)")
_MAPPING = re.compile(r"(?P<command>y)/(?P<old>[^\\/]+)/(?P<new>[^\\/]+)/\s*(?:;|\n|$)")
_NTH_LINE = re.compile(r"(\d+|\$\{\w+\})\s*q\s*;\s*d;?")
_JOIN = re.compile(r":(\w+);\s*N;\s*\$!\s*b\s*\1;\s*s/\\n/([^\\/&]*)/g;?")
_TEXT = re.compile(r"(?P<command>[aic])(?:\\\n|\\(?=\w)|\s*)(?P<text>[^\n\\]+)(?:\n|$)")
_BLANK = r"(?:\\s|\[\[:(?:space|blank):\]\]|\[ \\t\]| )"
_REMOVALS = (
    (r"\\r\$", "the carriage return at the end of {0}"),
    (rf"{_BLANK}(?:\*|\\\+)\$", "the whitespace at the end of {0}"),
    (rf"\^{_BLANK}(?:\*|\\\+)", "the whitespace at the start of {0}"),
)
_GERUNDS = {"replace": "replacing", "remove": "removing", "stop": "stopping"}
_MAX_EDITS = 4


@dataclass(frozen=True)
class _Edit:
    verb: str
    rest: Wording
    prints: bool = False

    def instruction(self) -> Wording:
        return (self.verb, " ", self.rest)

    def modifier(self) -> Wording:
        if self.verb == "delete":
            return ("leaving out ", self.rest)
        return (_GERUNDS.get(self.verb, self.verb + "ing"), " ", self.rest)


@dataclass(frozen=True)
class _Lines:
    """The lines that an address selects: "lines 2 to 5", and "each of lines 2 to 5"."""

    all: Wording
    each: Wording


_EVERY_LINE = _Lines("every line", "each line")


def take_bsd_suffix(call: Call) -> None:
    """BSD's `-i` takes its suffix as the next word. No script is empty or looks like `.bak`."""
    if not call.operands or not re.fullmatch(r"(\.\w+)?", call.operands[0].text):
        return
    suffix = call.operands[0]
    if suffix.text and (call.has("-e", "-f") or len(call.operands) < 3):
        return  # It may be a file, such as `.env`.
    for index, given in enumerate(call.given):
        if given.spelling == "-i" and not given.values and given.at.start < suffix.start:
            call.given[index] = given._replace(values=(call.operands.pop(0),))
            return


def read(filling: Filling) -> Clause:
    call = filling.call
    scripts, operands = call.values("-e"), call.operands
    if not call.has("-e", "-f"):
        if not operands or operands[0].splat or operands[0].prose is not None:
            raise Unfit
        scripts, operands = operands[:1], operands[1:]
    for suffix in call.values("-i"):
        if suffix.written:
            backup = "the backup's suffix" if suffix.text else "no backup"
            filling.context.note(suffix, "operand", f"{backup}; only BSD sed takes it as a word")
    inputs = files(filling, operands)
    quiet, in_place = call.has("-n"), call.has("-i")
    if in_place and not (operands and inputs):
        raise Unfit
    try:
        clause = _idiom(filling, scripts, inputs) or _worded(
            [edit for script in scripts for edit in _edits(filling, script)], inputs, call
        )
    except Unfit:
        clause = _unread(call, scripts, inputs, quiet, in_place)
    filling.use("-e", "-f", "-n", "-i")
    backups = [suffix for suffix in call.values("-i") if suffix.text]
    extra: tuple[Wording, ...] = (
        (say("keeping a backup with the suffix {0}", backups),) if backups else ()
    )
    risks = (say("rewrites {0} with no backup", inputs),) if in_place and not backups else ()
    return filling.finished(
        Clause(
            clause.say,
            clause.gives,
            modifiers=(*clause.modifiers, *extra),
            risks=risks,
            known=clause.known,
            obvious=not clause.known,
            reads_input=not inputs,
        )
    )


def _unread(
    call: Call, scripts: list[Value], inputs: list[Value], quiet: bool, in_place: bool
) -> Clause:
    sources = [say("the `sed` script {0}", scripts)] if scripts else []
    sources += [say("the `sed` script in {0}", call.values("-f"))] if call.has("-f") else []
    modifiers = ("printing only what the script asks for",) if quiet else ()
    if in_place:
        return Clause(say("edit {0} in place with {1}", inputs, listed(sources)), known=False)
    worded = say("process {0} with {1}", inputs or "the lines", listed(sources))
    return Clause(worded, modifiers=modifiers, known=False)


def _idiom(filling: Filling, scripts: list[Value], inputs: list[Value]) -> Clause | None:
    """The scripts whose commands only make sense together."""
    call = filling.call
    if len(scripts) != 1 or call.has("-i", "-f", "-s") or len(inputs) > 1:
        return None
    script, quiet = scripts[0].strip(), call.has("-n")
    result: Wording
    if quiet and script.text == "$=":
        result = "the number of lines"
    elif not quiet and (found := _NTH_LINE.fullmatch(script.text)):
        result = ("line ", _number(script.group(found, 1)))
    elif not quiet and (found := _JOIN.fullmatch(script.text)):
        glue = (" with ", character(script.group(found, 2))) if found[2] else ()
        joined = ("the lines", say(" of {0}", inputs) if inputs else (), " joined into one", glue)
        filling.context.note(scripts[0], "operand", ("join all the lines", glue))
        return Clause(gives=joined)
    else:
        return None
    filling.context.note(scripts[0], "operand", ("print only ", result))
    return Clause(gives=(result, say(" (in|of) {0}", inputs) if inputs else ()))


def _worded(edits: list[_Edit], inputs: list[Value], call: Call) -> Clause:
    quiet, in_place = call.has("-n"), call.has("-i")
    # `q` keeps the later commands from the line that it stops at, and then prints that line.
    if (
        call.has("-f")
        or not 0 < len(edits) <= _MAX_EDITS
        or any(e.verb == "stop" for e in edits[:-1])
    ):
        raise Unfit
    printing = [edit for edit in edits if edit.prints]
    if quiet != bool(printing) or (quiet and (in_place or len(edits) > 1)):
        raise Unfit
    numbered = any(
        re.search(r"\b(first line|last line|(?<!the )lines? §)", prose(e.rest)) for e in edits
    )
    across = (ACROSS_FILES,) if numbered and len(inputs) > 1 and not call.has("-s") else ()
    if quiet and edits[0].verb == "print":
        if inputs:
            return Clause(gives=say("{0} (in|of) {1}", edits[0].rest, inputs), modifiers=across)
        return Clause(say("keep (only |){0}", edits[0].rest))
    changed = ("keeping only the changed lines",) if quiet else ()
    if in_place:
        instructions = listed(
            ("delete everything ", e.rest) if e.verb == "stop" else e.instruction() for e in edits
        )
        return Clause(say("{0} in {1}, (editing |)in place", instructions, inputs))
    if inputs:
        return Clause(
            gives=say("{0}", inputs),
            modifiers=(listed(e.modifier() for e in edits), *changed, *across),
        )
    return Clause(listed(edit.instruction() for edit in edits), modifiers=changed)


def _edits(filling: Filling, script: Value) -> Iterator[_Edit]:
    text, position = script.text, 0
    noted = []
    try:
        while text[position:].strip("; \t\n"):
            address = _ADDRESS.match(text, position)
            assert address is not None
            if not script.literal and address[0].endswith("$"):
                raise Unfit  # In double quotes, `$d` is a variable and not "delete the last line".
            patterns = (_SUBSTITUTION, _LETTER, _MAPPING, _TEXT)
            found = next(filter(None, (p.match(text, address.end()) for p in patterns)), None)
            if found is None:
                raise Unfit
            lines = _lines(script, address)
            edit = (
                _substitution(script, found, lines, filling.call.has("-E"))
                if found.re is _SUBSTITUTION
                else _command(script, found, address, lines)
            )
            noted.append(edit.instruction())
            yield edit
            position = found.end()
    except Unfit:
        filling.context.note(script, "operand", "the `sed` script")
        raise
    filling.context.note(script, "operand", listed(noted) if noted else "an empty script")


def _lines(script: Value, address: re.Match[str]) -> _Lines:
    first, last, negated = address["first"], address["last"], address["not"]
    if first is None:
        if negated:
            raise Unfit
        return _EVERY_LINE
    if last is None and first.startswith("/"):
        pattern = script.slice(address.start("first") + 1, address.end("first") - 1)
        if not negated and re.fullmatch(rf"\^(?:{_BLANK}\*)?\$", pattern.text):
            kind = "empty" if pattern.text == "^$" else "blank"
            return _Lines(f"the {kind} lines", f"each {kind} line")
        plural, singular = ("do not match", "does not match") if negated else ("match", "matches")
        return _Lines(
            say(f"the lines that {plural} {{0}}", pattern),
            say(f"each line that {singular} {{0}}", pattern),
        )
    start = _place(script, address, "first")
    if last is None:
        chosen = start
    elif first.isdigit() and last.isdigit():
        if not 0 < int(first) < int(last):
            raise Unfit
        chosen = say(
            "lines {0} to {1}",
            _number(script.group(address, "first")),
            _number(script.group(address, "last")),
        )
    else:
        chosen = say("the lines from {0} to {1}", start, _place(script, address, "last"))
    if negated:
        return _Lines(("all but ", chosen), ("every line but ", chosen))
    return _Lines(chosen, chosen if last is None else ("each of ", chosen))


def _number(value: Value) -> Wording:
    if value.number is None or value.text == "0":
        raise Unfit
    return value.number


def _place(script: Value, address: re.Match[str], name: str) -> Wording:
    place = script.group(address, name)
    if place.text.startswith("/"):
        return say("one that matches {0}", place.slice(1, len(place.text) - 1))
    return {"$": "the last line", "1": "the first line"}.get(place.text) or (
        "line ",
        _number(place),
    )


def _substitution(script: Value, found: re.Match[str], lines: _Lines, extended: bool) -> _Edit:
    old, new, flags = script.group(found, "old"), script.group(found, "new"), found["flags"]
    prints = "p" in flags
    if set(flags) <= {"g", "p"}:
        if old.text in ("^", "$") and new.text:
            end = "start" if old.text == "^" else "end"
            return _Edit("add", say(f"{{0}} to the {end} of {{1}}", new, lines.each), prints)
        # With `-E`, `\+` is a plus sign.
        for pattern, text in () if extended and "\\+" in old.text else _REMOVALS:
            if not new.text and re.fullmatch(pattern, old.text):
                return _Edit("remove", say(text, lines.each), prints)
    if "g" in flags:
        what = say("every (|match of ){0}", old)
        where = () if lines is _EVERY_LINE else (" in ", lines.all)
    else:
        which = f"match number {flags} of " if flags.isdigit() else "the first (|match of )"
        what, where = say(f"{which}{{0}}", old), (" on ", lines.each)
    case = " (in any case)" if "i" in flags.lower() else ""
    if not new.text:
        return _Edit("remove", (what, case, where), prints)
    return _Edit("replace", (what, case, where, " with ", new.quote), prints)


def _command(script: Value, found: re.Match[str], address: re.Match[str], lines: _Lines) -> _Edit:
    command = found["command"]
    if command == "d":
        return _Edit("delete", lines.all)
    if command == "p":
        return _Edit("print", lines.all, prints=True)
    if command == "y":
        where = () if lines is _EVERY_LINE else (" in ", lines.all)
        old, new = script.group(found, "old"), script.group(found, "new")
        return _Edit(
            "replace", say("each character of {0}{2} with its counterpart in {1}", old, new, where)
        )
    if command[0] in "q{" and not address["last"] and not address["not"]:
        first = script.group(address, "first") if address["first"] else Value.of("1", 0, 0)
        if first.text.startswith("/"):
            line = say("the first line that matches {0}", first.slice(1, len(first.text) - 1))
        else:
            line = lines.all if address["first"] else "the first line"
        if command != "q":
            return _Edit("print", line, prints=True)
        return _Edit("stop", ("after ", count(first, "line") or line))
    if command[0] in "q={" or (command == "c" and address["last"]):
        raise Unfit
    text = script.group(found, "text")
    if command == "c":
        return _Edit("replace", say("{0} with {1}", lines.each, text))
    side = "before" if command == "i" else "after"
    return _Edit("insert", say(f"the line {{0}} {side} {{1}}", text, lines.each))
