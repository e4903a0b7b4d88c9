"""What a whole sed script does: the lines that come out, and what is done to them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bash2com.languages.patterns import Character
from bash2com.languages.sed_text import plain
from bash2com.languages.sed_tree import Command, Script
from bash2com.phrasing.filling import Unfit
from bash2com.phrasing.programs import sed_substitutions
from bash2com.phrasing.programs.sed_edits import edits, single, without_comments
from bash2com.phrasing.programs.sed_lines import Lines, first_line, selected
from bash2com.phrasing.programs.sed_shapes import anchored
from bash2com.phrasing.programs.sed_source import Source, spelled
from bash2com.phrasing.programs.sed_verbs import INSERT, Edit, Verb
from bash2com.text.wording import Wording, listed

NOTHING, LINE_COUNT = "nothing", "the number of lines"
_JOIN = Verb("join", "joining")
_SLURPS = (": N $!b", ": $!{N b}", "H 1h $!d x", "H 1h $!d g")
_ONLY_CHANGED = "keeping only the changed lines"
# By whether it is quiet, and by the script's outline.
_PICKS = {
    (True, "$="): LINE_COUNT,
    (True, "n p"): "the even-numbered lines",
    (True, "p n"): "the odd-numbered lines",
    (False, "n d"): "the odd-numbered lines",
}
_REVERSALS = ((False, "1!G h $!d"), (True, "1!G h $p"))


class Summary(NamedTuple):
    edits: Sequence[Edit] = ()
    picked: Wording | None = None  # What comes out, when that is not every line.
    remarks: Sequence[Wording] = ()
    is_lines: bool = True  # What is picked is whole lines, and not something made from them.
    hides_the_rest: bool = False  # Only the edits that say so print anything.


def outline(commands: Sequence[Command]) -> str:
    """The commands' names and the kinds of their addresses, as in `1!G /{n p}`."""
    words = []
    for command in commands:
        places = (
            {"last": "$", "pattern": "/", "line": "1" if a.number == 1 else "9"}.get(a.kind, "~")
            for a in command.addresses
        )
        body = outline(command.body) + "}" if command.name == "{" else ""
        words.append(",".join(places) + "!" * command.negated + command.name + body)
    return " ".join(words)


def summary(source: Source, quiet: bool) -> Summary:
    commands = without_comments(source.script.body)
    if not commands or source.script.opaque:
        raise Unfit
    plain_jumps = all(c.argument for c in source.commands if c.name in "bt")
    idiom = _idiom(source, commands, quiet) if plain_jumps and not source.nul_ended else None
    if idiom is not None:
        return idiom
    return _printed(source, commands) if quiet else Summary(edits(source, commands))


def _idiom(source: Source, commands: Sequence[Command], quiet: bool) -> Summary | None:
    shape, first, last = outline(commands), commands[0], commands[-1]
    if (quiet, shape) in _PICKS:
        return Summary(picked=_PICKS[quiet, shape], is_lines=shape != "$=")
    if (quiet, shape) in _REVERSALS:
        return Summary([Edit(Verb("reverse", "reversing"), "the order of the lines")])
    if shape in ("/{n p}" if quiet else "/{n d}", "/{n s}" * (not quiet)):
        after = ("the line after ", selected(source, first).each)
        if quiet:
            return Summary(picked=after)
        return Summary([single(source, first.body[1], False, Lines(after, after))])
    if quiet:
        return None
    if shape in ("1q d", "9q d") and not first.argument:
        return Summary(picked=("line ", source.number(first.addresses[0].numbers[0])))
    if shape in ("G", "/G", "1G", "9G", "$G"):
        where = selected(source, first).each
        return Summary([Edit(INSERT, ("an empty line after ", where))])
    glue = _glue(source, commands[-2] if shape == ": N s t" else last)
    if glue is not None and shape in ("N s", "$!N s"):
        return Summary([Edit(_JOIN, ("each pair of lines into one", glue))])
    slurps = last.name == "s" and outline(commands[:-1]) in _SLURPS and not last.addresses
    if glue is not None and (shape == ": N s t" or (slurps and last.has_flag("g"))):
        return Summary([Edit(_JOIN, ("all the lines into one", glue))])
    if slurps and not last.negated:
        text = "the whole text (read as one line)"
        return Summary([single(source, last, False, Lines(text, text))])
    if shape == ": s t":
        again = single(source, commands[1], False)
        return Summary([Edit(again.verb, (again.rest, ", over and over while it matches"))])
    return None


def _glue(source: Source, command: Command) -> Wording | None:
    """For a substitution of the newline alone, the words for what takes its place."""
    substitution = command.substitution
    if substitution is None or any(flag.text != "g" for flag in substitution.flags):
        return None
    new = substitution.replacement
    if command.negated or any(a.kind in ("group", "case") or "\n" in a.value for a in new):
        return None
    match anchored(source, substitution.pattern):
        case (False, (Character(character="\n"),), False):
            text = plain(new)
            return (" with ", spelled(text) if text else source.text(new)) if new else ()
    return None


def _printed(source: Source, commands: list[Command]) -> Summary:
    """Under `-n`, only what a command prints comes out."""
    if not source.script.prints:
        if source.script.files_written or source.script.runs_commands:
            return Summary(
                edits(source, commands, True), None, ["printing nothing"], hides_the_rest=True
            )
        if any(command.name in "qQ" and command.argument for command in source.commands):
            raise Unfit  # It is run for its status.
        return Summary(picked=NOTHING)
    if _stops_after_printing(commands):
        commands = commands[:-1]
    if all(command.name == "p" for command in commands) and len(commands) < 5:
        return Summary(picked=listed(selected(source, command).all for command in commands))
    if [command.name for command in commands] == ["="]:
        return Summary(
            picked=("the line number of ", selected(source, commands[0]).each), is_lines=False
        )
    outer, lines = commands[0], None
    if len(commands) == 1 and outer.body and outer.addresses:
        commands, lines = list(outer.body), selected(source, outer).all
        if outline(commands[-1:]) in ("q", "Q") and commands[:-1] and not commands[-1].argument:
            skips = any(command.name in "d{" for command in commands)
            if outer.negated or skips or outer.addresses[0].kind == "step":
                raise Unfit
            commands, lines = commands[:-1], first_line(source, outer.addresses[0])
    *before, last = commands
    if any(Script((command,)).prints for command in before):
        if lines is not None:
            raise Unfit
        return Summary(
            edits(source, commands, True), None, ["printing nothing else"], hides_the_rest=True
        )
    # The line that `q` stops at never gets to the last command, which alone prints.
    before = [replace(c, name="Q") if c.name == "q" else c for c in before]
    if any(command.name == "Q" for command in before) and (lines or last.addresses):
        raise Unfit
    done = edits(source, before, True)
    if last.name == "p":
        only = [("keeping only ", selected(source, last).all)] if last.addresses else []
        if last.negated and not last.addresses:
            raise Unfit
        return Summary(done, lines, only)
    if not last.has_flag("p") or last.has_flag("w") or last.has_flag("e"):
        raise Unfit
    final = sed_substitutions.edit(source, last, selected(source, last))
    if final.yields and lines is None and not done:
        return Summary(picked=final.yields, is_lines=False)
    changed = "keeping only the lines that the last edit changes" if done else _ONLY_CHANGED
    return Summary([*done, final], lines, [changed])


def _stops_after_printing(commands: Sequence[Command]) -> bool:
    """`10,20p;20q` stops only to save time."""
    *printing, stop = commands
    if outline([stop]) not in ("1q", "9q") or stop.argument or not printing:
        return False
    return all(
        command.addresses
        and not command.negated
        and all(a.kind == "line" and a.number is not None for a in command.addresses)
        and max(a.number or 0 for a in command.addresses) <= (stop.addresses[0].number or 0)
        for command in printing
    )
