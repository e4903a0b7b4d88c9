"""The effects of the programs whose arguments are a language, or a command with a gap in it."""

import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from bash2com.glossary.effects import Rule
from bash2com.semantics import terms
from bash2com.semantics.arguments import Call
from bash2com.semantics.declared import READ, names_a_file
from bash2com.semantics.facts import (
    FOUND,
    FOUND_OR_START,
    ITEMS,
    UNDECLARED,
    UNKNOWN_OPTION,
    Effect,
    Facts,
    Nested,
    effect_on,
)
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import Value

if TYPE_CHECKING:
    from bash2com.languages.sed_tree import Command

_COMMAND = Rule("run", how="command")
_SCRIPT = Rule("run", how="script")
_WRITE = Rule("write", harm="loss", risk="overwrites {} if it exists")
_APPEND = Rule("write", how="append")
_BACKUP = Rule("write")
_EDIT = Rule("write", how="edit")
_REWRITE = Rule("write", how="edit", harm="loss", risk="rewrites {} with no backup")
_EMPTIED = Rule("write", harm="loss", risk="empties {} with no backup, as nothing is printed")
_DELETE = Rule("delete")
_MADE_UP = (Unknown("$(mktemp)", marks=frozenset({terms.TEMPORARY, terms.NOT_EMPTY})),)
_LINES = Value.holding((Unknown("…"),))  # Text that a program makes from its input.


def _given(words: Sequence[Value], mark: str | None, item: Term) -> list[Value]:
    """A command with an item in place of each mark or, without one, after its arguments."""
    if mark is None:
        return [*words, replace(Value.holding(item), splat=True)]
    filled = []
    for word in words:
        pieces: list[str | Unknown] = []
        for piece in word.term:
            first, *rest = piece.split(mark) if isinstance(piece, str) else [piece]
            pieces += [first, *(each for text in rest for each in (*item, text))]
        changed = mark in word.text
        filled.append(Value.holding(terms.joined(pieces), word.start) if changed else word)
    return filled


def find(call: Call, arguments: Sequence[Value]) -> Facts:
    from bash2com.languages import find as language

    facts = Facts(call)
    search = language.parse([argument.program for argument in arguments])
    if search is None or search.opaque:
        facts.effects.append(effect_on(UNKNOWN_OPTION, call.names[0][0]))
    if search is None:
        return facts
    starts: list[tuple[int | None, Term]] = [(i, arguments[i].term) for i in search.starts]
    for action in search.actions():
        values = [arguments[index] for index in action.values]
        if action.name in language.WRITES:
            facts.effects.append(effect_on(_WRITE, values[0]))
        for index, start in starts or [(None, (".",))]:
            found = (*start, FOUND_OR_START if search.start_reaches(action, index) else FOUND)
            if action.name == "-delete":
                facts.effects.append(Effect(_DELETE, terms.bare(found), certain=False))
            elif action.name in language.RUNS:
                words = _given(values, "{}", found)
                facts.nested.append(Nested(_COMMAND, words, gets_input=False, certain=False))
    return facts


def _sed(call: Call, facts: Facts) -> None:
    from bash2com.languages import sed

    scripts, files = call.values("-e"), call.operands
    if not call.has("-e", "-f"):
        scripts, files = files[:1], files[1:]
    _filter(facts, files)
    whole = Value.holding(terms.joined(p for each in scripts for p in (*each.term, "\n")))
    script = None if call.has("-f") else sed.parse(whole.program)
    if call.has("-i"):
        silent = script and call.has("-n") and not script.prints
        suffixes = [suffix for suffix in call.values("-i") if suffix.text]
        rule = _EDIT if suffixes else _EMPTIED if silent else _REWRITE
        facts.effects += (effect_on(rule, file) for file in files)
        facts.effects += (Effect(_BACKUP, _backup(f, s)) for f in files for s in suffixes)
    if script is None or script.opaque:
        facts.effects.append(effect_on(UNDECLARED, call.names[0][0]))
    if script and not call.has("--sandbox"):
        for rule, names in ((_WRITE, script.files_written), (READ, script.files_read)):
            facts.effects += (effect_on(rule, whole.slice(name.start, name.end)) for name in names)
        for command in script.commands() if script.runs_commands else ():
            if command.name == "e" and command.argument:
                code = whole.slice(command.argument.start, command.argument.end)
                facts.nested.append(Nested(_SCRIPT, [code], gets_input=False, certain=False))
            elif command.name == "e" or command.has_flag("e"):
                code = _replaced_line(command, whole)
                facts.nested.append(Nested(_SCRIPT, [code], gets_input=False, certain=False))


def _replaced_line(command: "Command", script: Value) -> Value:
    """What sed's `e` runs. Its start is known if a replacement is sure to start the line."""
    change = command.substitution
    if change is None or any(atom.kind not in ("text", "group") for atom in change.replacement):
        return _LINES
    pattern = script.text[change.pattern.start : change.pattern.end]
    if not pattern.startswith(("^", ".*", "(.*)", "\\(.*\\)")) or "|" in pattern:
        return _LINES
    pieces = [atom.value if atom.kind == "text" else ITEMS for atom in change.replacement]
    return Value.holding(terms.joined([*pieces, *([ITEMS] if ".*" not in pattern else [])]))


def _backup(file: Value, suffix: Value) -> Term:
    """A `*` in sed's suffix stands for the file."""
    if "*" in suffix.text:
        return _given([suffix], "*", file.term)[0].term
    return terms.joined((*file.term, *suffix.term))


def _env(call: Call, facts: Facts) -> None:
    """The words that `-S` is cut into stand in its place."""
    for text in call.values("-S")[-1:]:
        words = [Value.holding((Unknown(text.text, spread=True),))]
        if text.literal and not re.search(r"[$\\#]", text.text):
            with suppress(ValueError):
                words = [Value.holding((word,)) for word in shlex.split(text.text)]
        elif not re.search(r"[\\#'\"]", text.text):
            words = [text.slice(*found.span()) for found in re.finditer(r"\S+", text.text)]
        facts.nested.append(Nested(_COMMAND, [call.names[0][0], *words, *call.operands]))


def _mktemp(call: Call, facts: Facts) -> None:
    facts.effects[:] = [effect._replace(target=_MADE_UP) for effect in facts.effects]


def _awk(call: Call, facts: Facts) -> None:
    scripts, operands = call.values("-e"), call.operands
    if not call.has("-e", "-f", "-E"):
        scripts, operands = operands[:1], operands[1:]
    files = [operand for operand in operands if not re.match(r"\w+=", operand.text)]
    _filter(facts, files)
    if any(value.text == "inplace" for value in call.values("-i")):
        backed_up = any("suffix=" in value.text.lower() for value in call.values("-v"))
        facts.effects += (effect_on(_EDIT if backed_up else _REWRITE, file) for file in files)
    if call.has("-f", "-E"):
        facts.effects.append(effect_on(UNDECLARED, call.names[0][0]))
    for program in scripts:
        # Most programs have no way out, and need not be parsed to tell.
        if re.search(r"[>|]|system|getline", program.text) and not call.has("-S"):
            facts.ignores_input = facts.ignores_input and "getline" not in program.text
            _awk_actions(program, facts)


def _awk_actions(program: Value, facts: Facts) -> None:
    from bash2com.languages import awk

    script = awk.parse(program.program)
    if script is None:
        facts.effects.append(Effect(UNDECLARED, ("awk",)))
    for action in awk.outside_actions(script) if script else ():
        parts = [
            (part,) if isinstance(part, str) else program.slice(part.start, part.end).term
            for part in action.parts
        ]
        rest = () if action.complete else _LINES.term
        target = Value.holding(terms.joined((*(piece for part in parts for piece in part), *rest)))
        if action.kind == "run":
            facts.nested.append(Nested(_SCRIPT, [target], gets_input=False, certain=False))
        else:
            rule = {"write": _WRITE, "append": _APPEND, "read": READ}[action.kind]
            facts.effects.append(effect_on(rule, target, certain=False))


def _filter(facts: Facts, files: Sequence[Value]) -> None:
    facts.effects += (effect_on(READ, file) for file in files if file.text != "-")
    facts.ignores_input = bool(files) and all(map(names_a_file, files))


def _jq(call: Call, facts: Facts) -> None:
    if not call.has("--args", "--jsonargs"):
        _filter(facts, call.operands[not call.has("-f") :])


def _xargs(call: Call, facts: Facts) -> None:
    facts.effects += (effect_on(READ, value) for value in call.values("-a"))
    marks = call.values("-I") or call.values("-i") or call.values("-J")
    mark = marks[-1].text or None if marks else "{}" if call.has("-i") else None
    if call.operands:
        words = _given(call.operands, mark, (ITEMS,))
        facts.nested.append(Nested(_COMMAND, words, gets_input=call.has("-a"), certain=False))


def _parallel(call: Call, facts: Facts) -> None:
    texts = [word.text for word in call.operands]
    end = next((i for i, text in enumerate(texts) if text.startswith(":::")), len(texts))
    words, inputs = call.operands[:end], call.operands[end + 1 :]
    listed = texts[end : end + 1] == [":::"] and not any(":::" in word.text for word in inputs)
    mark = call.values("-I")[-1].text if call.has("-I") else "{}"
    has_mark = any(mark in text for text in texts[:end])
    if not words and not inputs:
        facts.nested.append(Nested(_SCRIPT, ()))
    for item in [word.term for word in inputs] if listed else [(ITEMS,)] if words else []:
        job = _given(words, mark if mark and has_mark else None, item)
        facts.nested.append(Nested(_SCRIPT, job, gets_input=False, certain=listed))


READERS: dict[str, Callable[[Call, Facts], None]] = {
    "awk": _awk,
    "env": _env,
    "jq": _jq,
    "mktemp": _mktemp,
    "sed": _sed,
    "xargs": _xargs,
    "parallel": _parallel,
}
