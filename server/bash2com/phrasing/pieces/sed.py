"""A sed script taken apart: each command, and its addresses, regex, replacement and flags."""

from collections.abc import Sequence
from dataclasses import replace

from bash2com.languages.sed_samples import worked
from bash2com.languages.sed_tree import OPAQUE, Address, Atom, Command, Pattern, Script, Text
from bash2com.phrasing.clause import say
from bash2com.phrasing.context import Piece
from bash2com.phrasing.filling import Unfit
from bash2com.phrasing.pieces import characters, regex
from bash2com.phrasing.programs import sed_edits, sed_substitutions
from bash2com.phrasing.programs.sed_lines import EVERY_LINE, Lines, place, selected
from bash2com.phrasing.programs.sed_source import Source
from bash2com.text.wording import Wording, marked_up

# `{0}` is the line, or the text that the script has put together in its place.
_COMMANDS = {
    "d": "delete {0}, and go on to the next line",
    "D": "delete {0} up to its first newline, and start the script again on what is left, "
    "or on the next line if it had no newline",
    "g": "replace {0} with the text put aside (the hold space)",
    "G": "add a newline and the text put aside (the hold space) to {0}",
    "h": "put a copy of {0} aside (in the hold space), in place of what was there",
    "H": "add a newline and {0} to the text put aside (the hold space)",
    "x": "swap {0} with the text put aside (the hold space)",
    "l": "print {0} with its invisible characters escaped and its end marked",
    "N": "add a newline and the next line to {0}",
    "p": "print {0}",
    "P": "print {0} up to its first newline",
    "z": "empty {0}",
    "=": "print the line's number",
    "F": "print the name of the input file",
    "Q": "stop without printing {0}",
    "v": "require GNU sed",
    "#": "a comment",
    "{": "run these commands:",
    "e": "run {0} as a shell command, and replace it with the output",
    OPAQUE: "whatever commands the shell puts here",
}
_WITH_ARGUMENT = {
    ":": "the label {1}, which other commands can jump to",
    "r": "print the contents of {1} after this line",
    "R": "print the next line of {1} after this line",
    "w": "write {0} to {1}, which is emptied when sed starts",
    "W": "write {0} up to its first newline to {1}, which is emptied when sed starts",
    "e": "run {1} as a shell command, and print its output",
}
_JUMPS = {
    "b": "",
    "t": " if a substitution has succeeded since this line was read or the last such test",
    "T": " if no substitution has succeeded since this line was read or the last such test",
}
_FLAGS = {
    "g": "replace every match, not just the first",
    "p": "print the result if a replacement was made",
    "i": "ignore case",
    "m": "let `^` and `$` match at each newline in the text too",
    "e": "if a replacement was made, run the result as a shell command and keep its output",
}
_CASES = {
    "U": "make what follows uppercase",
    "L": "make what follows lowercase",
    "u": "make the next character uppercase",
    "l": "make the next character lowercase",
    "E": "stop changing the case",
}
_MOST_COMMANDS = 200
_MOST_EXAMPLES = 6


def pieces(source: Source, quiet: bool) -> list[list[Piece]]:
    """Those of each `-e`. A block that spans several has its commands with their own."""
    found: list[list[Piece]] = [[] for _ in source.words]
    if len(source.commands) <= _MOST_COMMANDS:
        _Taker(source, quiet).sort_into(found, source.script.body)
    return found


class _Taker:
    def __init__(self, source: Source, quiet: bool) -> None:
        self.source, self.quiet = source, quiet
        self.subject = "the line" if source.one_line_at_a_time else "the working text"

    def sort_into(self, found: list[list[Piece]], commands: Sequence[Command]) -> None:
        for command in commands:
            index = self.source.word_index(command.start)
            spans = self.source.word_index(command.end - 1) != index
            found[index].append(self._command(command, with_body=not spans))
            if spans:
                self.sort_into(found, command.body)

    def _command(self, command: Command, with_body: bool = True) -> Piece:
        source = self.source
        inner = [self._address(command, address) for address in command.addresses]
        if command.negated:
            head = source.slice(command.start, command.name_start)
            mark = head.slice(head.text.rindex("!"), head.text.rindex("!") + 1)
            inner.append(Piece(mark, "on the lines that are not selected"))
        own = source.slice(command.name_start, command.end)
        details = self._substitution(command)
        details += (self._command(each) for each in command.body if with_body)
        meaning = self._action(command)
        if not with_body and command.name == "{":
            meaning = "run the commands up to the closing brace"
        if command.addresses or command.negated:
            inner += details or [Piece(own, meaning)]
            meaning = ("on ", selected(source, command).each, ", ", meaning)
        return Piece(source.slice(command.start, command.end), meaning, inner or details)

    def _action(self, command: Command) -> Wording:
        source, name = self.source, command.name
        argument = source.of(command.argument).quote if command.argument else None
        if name == "s":
            return self._substituting(command)
        if name == "y" and all(command.mapping):
            return sed_edits.single(source, command, self.quiet, EVERY_LINE).instruction()
        if name in "aicy" and not command.text:
            ends = {"a": "add nothing but a missing final newline", "c": "delete the line"}
            return ends.get(name, "change nothing")
        if name in "aic":
            text = sed_edits.added_text(source, command)
            once = ", once for the whole range" * (
                len(command.addresses) > 1 and not command.negated
            )
            where = {"a": "after the line", "i": "before the line", "c": f"instead{once}"}
            return ("output ", text, " ", where[name])
        if name in _JUMPS:
            target = ("the label ", argument) if argument else "the end of the script"
            return ("jump to ", target, _JUMPS[name])
        if name in "nq":
            printing = "" if self.quiet else f"print {self.subject} and "
            status = (" with status ", argument) if argument else ()
            return (printing, "stop" if name == "q" else "carry on with the next line", status)
        if name == "r" and [address.number for address in command.addresses] == [0]:
            return say("print the contents of {0} before the first line", argument or ())
        if argument and name in _WITH_ARGUMENT:
            return say(_WITH_ARGUMENT[name], self.subject, argument)
        if name == "#" and command.start == 0 and source.script.quiet:
            return marked_up("as the first line, the same as `-n`")
        extra = " (as well as at the end of the script)" * (name == "p" and not self.quiet)
        status = (", with status ", argument) if argument and name == "Q" else ()
        return (_COMMANDS[name].replace("{0}", self.subject), extra, status)

    def _substituting(self, command: Command) -> Wording:
        source = self.source
        if command.opaque:
            return "substitute, with flags that the shell supplies"
        alone = replace(command, addresses=(), negated=False)
        whole = source.one_line_at_a_time and not command.addresses
        lines = EVERY_LINE if whole else Lines(self.subject, self.subject)
        try:
            meaning = sed_substitutions.edit(source, command, lines).instruction()
        except Unfit:
            return "substitute"
        example = None
        if len(source.commands) <= _MOST_EXAMPLES and not source.nul_ended and alone.substitution:
            flags = tuple(flag for flag in alone.substitution.flags if flag.text != "p")
            alone = replace(alone, substitution=replace(alone.substitution, flags=flags))
            example = worked(Script((alone,)), source.dialect)
        if example is None:
            return meaning
        before, after = map(characters.literal, example)
        return (meaning, "; for example, ", before, " becomes ", after)

    def _regex(self, pattern: Pattern) -> list[Piece]:
        if not pattern.program.text:
            return []
        return regex.pieces(self.source.regex_value(pattern), self.source.dialect)

    def _address(self, command: Command, address: Address) -> Piece:
        at = self.source.slice(address.start, address.end)
        inner = self._regex(address.pattern) if address.pattern else []
        if len(command.addresses) == 1:
            alone = replace(command, negated=False)
            return Piece(at, selected(self.source, alone).all, inner)
        if address is not command.addresses[0]:
            return Piece(
                at,
                ("the range ends at ", place(self.source, address, "a line"), ", inclusive"),
                inner,
            )
        if address.kind == "line" and address.number == 0:
            return Piece(at, "the range starts at the top, and may end on the very first line")
        return Piece(at, ("the range starts at ", place(self.source, address, "a line")), inner)

    def _substitution(self, command: Command) -> list[Piece]:
        source, substitution = self.source, command.substitution
        if substitution is None:
            return []
        pattern, new = substitution.pattern, substitution.replacement
        if not pattern.program.text:
            at = source.slice(pattern.start - 1, pattern.end + 1)
            found = [Piece(at, "look for the last regex that was used")]
        elif len(inner := self._regex(pattern)) == 1:
            found = [Piece(source.of(pattern), ("look for ", inner[0].meaning), inner[0].pieces)]
        else:
            found = [Piece(source.of(pattern), "look for this" + ":" * bool(inner), inner)]
        if all(atom.kind == "text" for atom in new):
            visible = new and source.of(new[0]).text.strip()
            end = new[0].end if new else pattern.end + 1
            at = source.of(new[0]) if visible else source.slice(pattern.end, end + 1)
            found.append(Piece(at, ("replace it with ", source.text(new))))
        elif len(new) == 1 and new[0].kind != "case":
            found.append(Piece(source.of(new[0]), ("replace it with ", self._atom(new[0]))))
        else:
            atoms = [Piece(source.of(atom), self._atom(atom)) for atom in new]
            found.append(Piece(source.slice(new[0].start, new[-1].end), "replace it with:", atoms))
        return [*found, *(self._flag(command, flag) for flag in substitution.flags)]

    def _atom(self, atom: Atom) -> Wording:
        if atom.kind == "group":
            return "the whole match" if atom.value == "0" else f"what group {atom.value} matched"
        if atom.kind == "hole" and atom.value.startswith("\\"):
            return "the byte with this code"
        if atom.kind == "hole":
            return ("whatever ", self.source.of(atom).quote, " gives")
        return _CASES[atom.value] if atom.kind == "case" else self.source.text([atom])

    def _flag(self, command: Command, flag: Text) -> Piece:
        assert command.substitution is not None
        at, numbered = self.source.of(flag), command.substitution.occurrence > 1
        if not flag.literal:
            return Piece(at, "whatever flags the shell puts here")
        if flag.text == "w" and command.argument:
            file = self.source.of(command.argument)
            worded = say("write the result to {0} if a replacement was made", file)
            return Piece(self.source.slice(flag.start, command.end), worded)
        if flag.text.isdigit():
            return Piece(at, f"replace match number {flag.text}, and none before it")
        if flag.text == "g" and numbered:
            return Piece(at, "replace all the later matches too")
        return Piece(at, _FLAGS[flag.text.lower()])
