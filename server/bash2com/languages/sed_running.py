"""Works out what a sed script makes of a short text, within a budget. It touches no file."""

from collections.abc import Sequence

from bash2com.languages import regex
from bash2com.languages.matching import Match, Unsure, search
from bash2com.languages.patterns import Group, Node, Regex, Repeat, walk
from bash2com.languages.regex import Dialect
from bash2com.languages.sed_text import plain
from bash2com.languages.sed_tree import Address, Atom, Command, Pattern, Script, Substitution

_MOST_STEPS = 300
_MOST_SEARCHES = 80
_MOST_COMMANDS = 40
_LONGEST_TEXT = 200
_FOLLOWED = frozenset("{#:btTsyaicdDgGhHxnNpPqQz=")


def run(script: Script, lines: Sequence[str], dialect: Dialect, quiet: bool = False) -> str:
    """All that sed prints for some lines. Raises `Unsure` rather than guess."""
    return _Machine(script, lines, dialect, quiet or script.quiet).output()


def _fixed(atoms: Sequence[Atom]) -> str:
    text = plain(atoms)
    if text is None or not text.isascii():
        raise Unsure
    return text


def _repeated_groups(node: Node) -> list[Node]:
    bodies = (inner.body for inner in walk(node) if isinstance(inner, Repeat) and inner.most != 1)
    return [body for body in bodies if isinstance(body, Group)]


def _expanded(replacement: Sequence[Atom], match: Match) -> str:
    texts, mode, once = [], "E", ""
    for atom in replacement:
        if atom.kind == "case":
            if once:
                raise Unsure
            mode, once = (mode, atom.value) if atom.value in "ul" else (atom.value, "")
            continue
        text = match.group(int(atom.value)) if atom.kind == "group" else _fixed([atom])
        text = text.upper() if mode == "U" else text.lower() if mode == "L" else text
        if once and not text:
            raise Unsure
        if once:
            text, once = (text[0].upper() if once == "u" else text[0].lower()) + text[1:], ""
        texts.append(text)
    return "".join(texts)


class _Machine:
    def __init__(self, script: Script, lines: Sequence[str], dialect: Dialect, quiet: bool) -> None:
        self.commands = list(script.commands())
        self.lines, self.quiet = lines, quiet
        self.regexes: dict[Pattern, Regex] = {}
        if len(self.commands) > _MOST_COMMANDS:
            raise Unsure
        for command in self.commands:
            self._check(command, dialect)
        self.printed: list[str] = []
        self.appended: list[str] = []
        self.space = self.hold = ""
        self.number = self.steps = self.searches = 0
        self.replaced = False
        self.last_used: Pattern | None = None
        self.open_ranges: dict[int, int] = {}  # By command: the line at which the range began.
        self.last_asked: dict[int, int] = {}

    def _check(self, command: Command, dialect: Dialect) -> None:
        """sed refuses a script for a fault in any command, even one that is never reached."""
        numbers = [number for address in command.addresses for number in address.numbers]
        literal = all(text.literal for text in filter(None, [*numbers, command.argument]))
        outside = command.has_flag("w") or command.has_flag("e")
        if command.name not in _FOLLOWED or command.opaque or outside or not literal:
            raise Unsure
        for side in (command.text, *command.mapping):
            _fixed(side)
        for pattern in command.patterns():
            parsed = regex.parse(pattern.program, dialect)
            if parsed is None or pattern.multiline or pattern.program.holes:
                raise Unsure
            if any(map(_repeated_groups, _repeated_groups(parsed.root))):
                raise Unsure  # The real engine may never finish with these.
            self.regexes[pattern] = parsed
        if substitution := command.substitution:
            holes = any(atom.kind == "hole" for atom in substitution.replacement)
            if holes or substitution.highest_group > self.regexes[substitution.pattern].groups:
                raise Unsure

    def output(self) -> str:
        reads = True
        while not reads or self.number < len(self.lines):
            if reads:
                self.space = self._read()
            ending = self._cycle()
            if ending in ("", "q") and not self.quiet:
                self.printed.append(self.space)
            if self.appended and ending in ("Q", "D"):
                raise Unsure
            self._flush()
            if ending in ("q", "Q"):
                break
            reads = ending != "D"
        return "".join(f"{line}\n" for line in self.printed)

    def _flush(self) -> None:
        self.printed += self.appended
        self.appended = []

    def _read(self) -> str:
        self._flush()
        self.number += 1
        self.replaced = False
        return self.lines[self.number - 1]

    def _cycle(self) -> str:
        """Run the script once. The result is the command that cut it short, if one did."""
        index = 0
        while index < len(self.commands):
            self.steps += 1
            if self.steps > _MOST_STEPS or len(self.space) + len(self.hold) > _LONGEST_TEXT:
                raise Unsure
            command = self.commands[index]
            index += 1
            if self._selects(command) == command.negated:
                index += sum(1 for _ in Script(command.body).commands())
            elif command.name in "btT":
                if command.name == "b" or self.replaced == (command.name == "t"):
                    index = self._target(command)
                self.replaced &= command.name == "b"
            elif (ending := self._execute(command)) is not None:
                return ending
        return ""

    def _target(self, jump: Command) -> int:
        if jump.argument is None:
            return len(self.commands)
        labels = [
            index
            for index, command in enumerate(self.commands)
            if command.name == ":" and command.argument
            if command.argument.text == jump.argument.text
        ]
        if len(labels) != 1:
            raise Unsure
        return labels[0]

    def _execute(self, command: Command) -> str | None:
        name, at_end = command.name, self.number == len(self.lines)
        if name in "aic" and not command.text:
            raise Unsure
        match name:
            case "s" if command.substitution:
                self._substitute(command.substitution)
            case "y":
                old, new = map(_fixed, command.mapping)
                if len(set(old)) < len(old):
                    raise Unsure
                self.space = self.space.translate(str.maketrans(old, new))
            case "a":
                self.appended.append(_fixed(command.text))
            case "i" | "c":
                if name == "i" or command.start not in self.open_ranges:
                    self.printed.append(_fixed(command.text))
                return "d" if name == "c" else None
            case "d" | "q" | "Q":
                return name
            case "D":
                _, newline, self.space = self.space.partition("\n")
                return "D" if newline else "d"
            case "n" | "N" if at_end:
                return "q"
            case "n":
                self.printed += [] if self.quiet else [self.space]
                self.space = self._read()
            case "N":
                self.space += "\n" + self._read()
            case "p" | "P" | "=":
                shown = {"p": self.space, "P": self.space.split("\n")[0], "=": str(self.number)}
                self.printed.append(shown[name])
            case "g" | "G" | "z":
                self.space = {"g": self.hold, "G": f"{self.space}\n{self.hold}", "z": ""}[name]
            case "h" | "H":
                self.hold = self.space if name == "h" else f"{self.hold}\n{self.space}"
            case "x":
                self.space, self.hold = self.hold, self.space
        return None

    def _search(self, pattern: Pattern, start: int = 0) -> Match | None:
        self.searches += 1
        used = self.last_used = pattern if pattern.program.text else self.last_used
        if used is None or self.searches > _MOST_SEARCHES:
            raise Unsure
        return search(self.regexes[used], self.space, start, used.ignores_case)

    def _substitute(self, substitution: Substitution) -> None:
        texts: list[str] = []
        copied = position = count = 0
        previous_end = -1
        while position <= len(self.space):
            if not (match := self._search(substitution.pattern, position)):
                break
            position = match.end + (match.start == match.end)
            if match.end == previous_end:
                continue  # An empty match does not count just after another match.
            count, previous_end = count + 1, match.end
            if count >= substitution.occurrence:
                texts += (
                    self.space[copied : match.start],
                    _expanded(substitution.replacement, match),
                )
                copied = match.end
                if not substitution.has("g"):
                    break
        if texts:
            self.space, self.replaced = "".join(texts) + self.space[copied:], True
            self.printed += [self.space] if substitution.has("p") else []

    def _selects(self, command: Command) -> bool:
        if len(command.addresses) < 2:
            return all(map(self._is_at, command.addresses))
        first, last = command.addresses
        key = command.start
        skipped = self.number - self.last_asked.get(key, 0) - 1
        self.last_asked[key] = self.number
        counts_lines = any(address.numbers for address in command.addresses)
        if skipped < 0 or (skipped and counts_lines) or last.kind == "step":
            raise Unsure
        from_the_top = first.kind == "line" and first.number == 0
        if from_the_top and self.number == 1:
            self.open_ranges[key] = 0
        if key not in self.open_ranges:
            if not self._is_at(first):
                return False
            self.open_ranges[key] = self.number
            if last.kind == "pattern":
                return True
        if self._closes(last, self.open_ranges[key]):
            del self.open_ranges[key]
        return True

    def _closes(self, last: Address, began: int) -> bool:
        number = last.number or 0
        if last.kind == "following":
            return self.number >= began + number
        if last.kind == "multiple":
            if not number or began % number == 0:
                raise Unsure  # sed and its manual disagree.
            return self.number % number == 0
        return self.number >= number if last.kind == "line" else self._is_at(last)

    def _is_at(self, address: Address) -> bool:
        if address.pattern:
            return self._search(address.pattern) is not None
        if address.kind == "last":
            return self.number == len(self.lines)
        first, *rest = (int(number.text) for number in address.numbers)
        if rest and not rest[0]:
            raise Unsure
        beyond = self.number - first
        return beyond >= 0 and beyond % rest[0] == 0 if rest else beyond == 0
