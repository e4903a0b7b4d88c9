"""A sed script as a list of edits. `Unfit` is for one whose commands only make sense together."""

from collections.abc import Sequence
from dataclasses import replace

from bash2com.languages.sed_tree import Command
from bash2com.phrasing.clause import say
from bash2com.phrasing.filling import Unfit
from bash2com.phrasing.filters import count
from bash2com.phrasing.programs import sed_substitutions
from bash2com.phrasing.programs.sed_lines import EVERY_LINE, Lines, first_line, selected
from bash2com.phrasing.programs.sed_source import Source
from bash2com.phrasing.programs.sed_verbs import (
    ADD,
    DELETE,
    EMPTY,
    INSERT,
    REMOVE,
    REPLACE,
    STOP,
    Edit,
    Verb,
    in_turn,
)
from bash2com.text.wording import Wording, listed

_MAX_EDITS = 6


def without_comments(commands: Sequence[Command]) -> list[Command]:
    """A block that holds one plain command is that command, with the block's address."""
    kept = []
    for command in commands:
        body = without_comments(command.body)
        if (
            len(body) == 1
            and body[0].name not in "cqQ"
            and not (body[0].addresses or body[0].negated)
        ):
            kept.append(replace(body[0], addresses=command.addresses, negated=command.negated))
        elif command.name != "#":
            kept.append(replace(command, body=tuple(body)))
    return kept


def edits(source: Source, commands: Sequence[Command], quiet: bool = False) -> list[Edit]:
    if len(commands) > _MAX_EDITS:
        if any(c.name != "s" or c.opaque or any(map(c.has_flag, "pwe")) for c in commands):
            raise Unfit
        return [Edit(Verb("apply", "applying"), f"{len(commands)} substitutions in turn")]
    # `q` prints the line that it stops at without the later edits, and the last line may not come.
    stops = [index for index, command in enumerate(commands[:-1]) if command.name in "qQ"]
    later = commands[stops[0] + 1 :] if stops else ()
    waits = any(c.name not in "sdy" or any(a.kind == "last" for a in c.addresses) for c in later)
    if waits or any(commands[index].name == "q" for index in stops):
        raise Unfit
    found: list[Edit] = []
    for index, command in enumerate(commands):
        edit = (
            _block(source, command, quiet)
            if command.name == "{"
            else single(source, command, quiet)
        )
        if command.name in "aicrqQ=" and _may_be_deleted(command, commands[:index]):
            unless = " (unless that line was deleted)"
            edit = replace(edit, rest=(edit.rest, unless), loses=(edit.loses, unless))
        if found and edit.trims and found[-1].trims == (edit.trims[0], not edit.trims[1]):
            found[-1] = Edit(REMOVE, f"the {edit.trims[0]} at both ends of each line")
        else:
            found.append(edit)
    return found


def _may_be_deleted(command: Command, earlier: Sequence[Command]) -> bool:
    """Whether the one line that a command waits for may never get to it."""
    if not command.addresses or command.negated:
        return False
    awaited = command.addresses[0]
    if awaited.pattern and command.name not in "qQ":
        return False
    deleting = [c for c in earlier if any(inner.name in "dc" for inner in (c, *c.body))]
    return not all(
        c.addresses
        and not c.negated
        and all(
            a.kind == "line" and (a.number or 10**18) < (awaited.number or 0) for a in c.addresses
        )
        for c in deleting
    )


def _block(source: Source, block: Command, quiet: bool) -> Edit:
    if not block.body or any(inner.name in "{qQ" for inner in block.body):
        raise Unfit
    steps = in_turn(edits(source, block.body, quiet))
    return Edit(Verb("edit", "editing"), (selected(source, block).all, " (", steps, ")"))


def single(source: Source, command: Command, quiet: bool, lines: Lines | None = None) -> Edit:
    name, lines = command.name, lines or selected(source, command)
    if command.opaque or command.has_flag("e"):
        raise Unfit
    if name == "s":
        edit = sed_substitutions.edit(source, command, lines)
        notes: list[Wording] = []
        if command.has_flag("p"):
            notes.append(f"printing each changed line{'' if quiet else ' twice'}")
        if command.argument:
            notes.append(say("writing the changed lines to {0}", source.of(command.argument)))
        return Edit(edit.verb, (edit.rest, " (", listed(notes), ")")) if notes else edit
    if name == "d":
        return Edit(DELETE, lines.all)
    if name == "p":
        return Edit(Verb("print", "printing") if quiet else Verb("double", "doubling"), lines.all)
    if name == "y" and all(command.mapping):
        where = () if lines is EVERY_LINE else (" in ", lines.all)
        text = "each character of {0}{2} with its counterpart in {1}"
        return Edit(REPLACE, say(text, *map(source.text, command.mapping), where))
    if name in "qQ":
        return _stop(source, command)
    if name == "=":
        return Edit(INSERT, ("a line with the line's number before ", lines.each))
    if name == "z":
        return Edit(EMPTY, lines.all)
    if name == "w" and command.argument:
        return Edit(
            Verb("write", "writing"), say("{0} to {1}", lines.all, source.of(command.argument))
        )
    if name == "r" and command.argument:
        at_top = [address.number for address in command.addresses] == [0]
        place = "at the top" if at_top else ("after ", lines.each)
        return Edit(INSERT, say("the contents of {0} {1}", source.of(command.argument), place))
    if name == "a" and not command.text and [a.kind for a in command.addresses] == ["last"]:
        return Edit(ADD, "a final newline if there is none")
    if name not in "aic" or not command.text:
        raise Unfit
    added = added_text(source, command)
    if name == "c":
        whole = command.addresses[1:] and not command.negated
        return Edit(REPLACE, say("{0} with {1}", lines.all if whole else lines.each, added))
    several = any(atom.kind == "text" and "\n" in atom.value for atom in command.text)
    side = "before" if name == "i" else "after"
    return Edit(INSERT, say(f"the line{'s' * several} {{0}} {side} {{1}}", added, lines.each))


def added_text(source: Source, command: Command) -> Wording:
    text = "".join(atom.value for atom in command.text)
    if "\n" not in text:
        return source.text(command.text)
    shown = command.text[0]._replace(value=text.replace("\n", " ⏎ "))
    return source.text([shown])


def _stop(source: Source, command: Command) -> Edit:
    kinds = [address.kind for address in command.addresses]
    if (command.negated and kinds != ["pattern"]) or kinds == ["step"]:
        raise Unfit
    line = first_line(source, command.addresses[0], command.negated) if kinds else "the first line"
    numbers = [number for address in command.addresses for number in address.numbers]
    if command.name == "q" and numbers and not any(c.name in "dc" for c in source.commands):
        line = count(source.of(numbers[0]), "line") or line
    elif command.name == "q" and not command.addresses:
        line = "1 line"
    status = (" with status ", source.number(command.argument)) if command.argument else ()
    if command.name == "q":
        return Edit(STOP, ("after ", line, status), loses=("after ", line))
    return Edit(STOP, ("just before ", line, status), loses=("from ", line, " onward"))
