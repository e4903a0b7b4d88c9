"""Regular expressions: POSIX's two kinds with GNU's extensions, and the common part of Perl's."""

import re
from collections.abc import Container
from typing import Literal, TypeAlias

from bash2com.languages.brackets import bracket
from bash2com.languages.patterns import (
    Alternation,
    Anchor,
    AnchorKind,
    AnyCharacter,
    Backreference,
    Character,
    Class,
    Flags,
    Group,
    GroupKind,
    Malformed,
    Node,
    Opaque,
    Regex,
    Repeat,
    Series,
    Set,
    either,
)
from bash2com.languages.source import Program

__all__ = ["Dialect", "Regex", "parse"]

# "basic" and "extended" are as sed reads them, so `\t` is a tab. To grep and the C library, which
# have the "plain" dialects, it is a `t`. In "awk", a backslash also escapes within brackets.
Dialect: TypeAlias = Literal["basic", "extended", "perl", "awk", "plain-basic", "plain-extended"]

LONGEST = 2000
DEEPEST = 20
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "a": "\a", "v": "\v"}
_GNU_CLASSES = {"w": "word", "s": "space"}
_PERL_CLASSES = {**_GNU_CLASSES, "d": "digit", "h": "blank"}
_GNU_ANCHORS: dict[str, AnchorKind] = {
    "b": "boundary", "B": "no_boundary", "<": "word_start", ">": "word_end",
    "`": "text_start", "'": "text_end",
}  # fmt: skip
_PERL_ANCHORS: dict[str, AnchorKind] = {
    "b": "boundary", "B": "no_boundary", "A": "text_start", "z": "text_end", "Z": "last_line_end",
    "K": "keep",
}  # fmt: skip
_PERL_GROUPS: dict[str, GroupKind] = {
    "?:": "plain", "?>": "atomic", "?=": "ahead", "?!": "not_ahead", "?<=": "behind",
    "?<!": "not_behind",
}  # fmt: skip
_PERL_OPENING = re.compile(r"\?(?:[:>=!]|<[=!]|P?<([A-Za-z_]\w*)>)")
_FLAGS = re.compile(r"\(\?([ims]+)\)")
_BOUNDS = re.compile(r"([0-9]{0,4})(,?)([0-9]{0,4})")
_COUNT = re.compile(r"\{[0-9,]")
_HEX = re.compile(r"x([0-9a-fA-F]{2})")
_OCTAL = re.compile(r"[0-3][0-7]{2}|0")


def parse(program: Program, dialect: Dialect, quoted: Container[int] = ()) -> Regex | None:
    """None if it is invalid or not understood. The offsets in `quoted` hold literal text."""
    if len(program.text) > LONGEST:
        return None
    parser = _Parser(program, dialect, quoted)
    try:
        root = parser.alternatives(0)
    except Malformed:
        return None
    return Regex(program.text, root, parser.groups, dialect == "perl")


class _Parser:
    def __init__(self, program: Program, dialect: Dialect, quoted: Container[int]) -> None:
        self.program, self.text, self.holes = program, program.text, dict(program.holes)
        self.dialect, self.quoted = dialect, quoted
        self.basic, self.perl = dialect.endswith("basic"), dialect == "perl"
        self.plain = dialect.startswith("plain")
        self.position = 0
        self.groups = 0
        self.closed: set[int] = set()

    def sees(self, operator: str) -> str:
        """An operator as this dialect spells it, if it comes next."""
        spelled = f"\\{operator}" if self.basic and operator in "(){}|+?" else operator
        active = self.position not in self.quoted and self.position not in self.holes
        return spelled if active and self.text.startswith(spelled, self.position) else ""

    def takes(self, operator: str) -> bool:
        spelled = self.sees(operator)
        self.position += len(spelled)
        return bool(spelled)

    def alternatives(self, depth: int) -> Series | Alternation:
        if depth > DEEPEST:
            raise Malformed
        found = [self.series(depth)]
        while self.takes("|"):
            found.append(self.series(depth))
        return either(found)

    def at_branch_end(self, depth: int) -> bool:
        return self.position >= len(self.text) or bool(self.sees("|") or (depth and self.sees(")")))

    def series(self, depth: int) -> Series:
        start = self.position
        items: list[Node] = []
        while not self.at_branch_end(depth):
            item = self.atom(depth, first=not items)
            items.append(item if isinstance(item, Anchor | Flags) else self.repeated(item))
            if isinstance(item, Anchor) and item.kind != "start" and self.sees("*"):
                raise Malformed
        return Series(start, self.position, tuple(items))

    def repeated(self, node: Node) -> Node:
        for stacked in range(3):
            bounds = self.bounds()
            if bounds is None:
                return node
            if stacked and (self.perl or self.basic):
                break
            manner: Literal["greedy", "lazy", "possessive"] = "greedy"
            if self.perl:
                manner = "lazy" if self.takes("?") else "possessive" if self.takes("+") else manner
            node = Repeat(node.start, self.position, node, *bounds, manner)
        raise Malformed

    def bounds(self) -> tuple[int, int | None] | None:
        for operator, bounds in (("*", (0, None)), ("+", (1, None)), ("?", (0, 1))):
            if self.takes(operator):
                return bounds
        start = self.position
        if not self.takes("{"):
            return None
        found = _BOUNDS.match(self.text, self.position)
        assert found
        self.position = found.end()
        if not self.takes("}") or not found[0]:
            # Programs differ on anything that begins like a count.
            if self.basic or found[0] or self.position in self.holes:
                raise Malformed
            self.position = start
            return None
        least = int(found[1] or 0)
        most = int(found[3]) if found[3] else None if found[2] else least
        if (most is not None and most < least) or (self.perl and not found[1]):
            raise Malformed
        return least, most

    def atom(self, depth: int, first: bool) -> Node:
        start, character = self.position, self.text[self.position]
        if start in self.holes:
            self.position = self.holes[start]
            return Opaque(start, self.position, start in self.quoted)
        if self.perl and (flags := _FLAGS.match(self.text, start)):
            self.position = flags.end()
            return Flags(start, self.position, flags[1])
        if self.takes("("):
            return self.group(start, depth)
        if self.sees("["):
            found = bracket(self.program, start, self.escape_in_brackets, "^", self.quoted)
            if re.fullmatch(r"\[:\w+:\]", self.text[start : found.end]):
                raise Malformed  # A class without its outer brackets, which most programs refuse.
            self.position = found.end
            return found
        misplaced = "+?{)" if self.basic else "*+?" if self.perl else "*+?)"
        if any(map(self.sees, misplaced)):
            raise Malformed
        if self.sees("\\"):
            return self.escape()
        self.position += 1
        if start not in self.quoted:
            if character == ".":
                return AnyCharacter(start, self.position)
            if character == "^" and (first or not self.basic):
                return Anchor(start, self.position, "start")
            if character == "$" and (not self.basic or self.at_branch_end(depth)):
                return Anchor(start, self.position, "end")
            if character == "{" and not self.basic and _COUNT.match(self.text, start):
                raise Malformed
        return Character(start, self.position, character)

    def group(self, start: int, depth: int) -> Group:
        kind: GroupKind = "capture"
        name = ""
        if self.perl and (opening := _PERL_OPENING.match(self.text, self.position)):
            kind, name = _PERL_GROUPS.get(opening[0], kind), opening[1] or ""
            self.position = opening.end()
        self.groups += kind == "capture"
        number = self.groups if kind == "capture" else 0
        body = self.alternatives(depth + 1)
        if not self.takes(")"):
            raise Malformed
        self.closed.add(number)
        return Group(start, self.position, body, kind, number, name)

    def escape(self) -> Node:
        start = self.position
        letter = self.text[start + 1 : start + 2]
        self.position = end = start + 2
        if not letter or start + 1 in self.holes:
            raise Malformed
        if control := self.control(start):
            self.position = control[1]
            return Character(start, self.position, control[0])
        if self.dialect == "awk" and letter.isalnum() and letter not in "sSwW":
            raise Malformed  # Each awk has its own idea of these.
        if named := self.class_of(letter):
            return Set(start, end, (Class(named.name),), named.negated)
        if kind := (_PERL_ANCHORS if self.perl else _GNU_ANCHORS).get(letter):
            return Anchor(start, end, kind)
        if letter in "123456789":
            if int(letter) not in self.closed or (self.perl and self.text[end : end + 1].isdigit()):
                raise Malformed
            return Backreference(start, end, int(letter))
        if letter.isalnum() and not self.plain:
            raise Malformed
        return Character(start, end, letter, stray=letter.isalnum())

    def class_of(self, letter: str) -> Class | None:
        name = (_PERL_CLASSES if self.perl else _GNU_CLASSES).get(letter.lower())
        return Class(name, letter.isupper()) if name else None

    def control(self, start: int) -> tuple[str, int] | None:
        """An escape that spells a character, such as `\\t` or `\\x1b`."""
        letter = self.text[start + 1 : start + 2]
        if self.plain or (self.perl and letter == "v"):
            return None
        if letter in _CONTROLS or (self.perl and letter == "e"):
            return _CONTROLS.get(letter, "\x1b"), start + 2
        if coded := _HEX.match(self.text, start + 1):
            character = chr(int(coded[1], 16))
        elif self.dialect in ("perl", "awk") and (coded := _OCTAL.match(self.text, start + 1)):
            character = chr(int(coded[0], 8))
            if coded[0] == "0" and self.text[coded.end() : coded.end() + 1].isdigit():
                raise Malformed
        else:
            return None
        if not self.perl and character in "\\^$.[]|()*+?{}":
            raise Malformed  # Some programs take it for the operator.
        return character, coded.end()

    def escape_in_brackets(self, start: int) -> tuple[str | Class, int]:
        letter = self.text[start + 1 : start + 2]
        if control := self.control(start):
            return control
        if self.dialect not in ("perl", "awk"):
            if not self.plain and letter in ("c", "d", "o", "x"):
                raise Malformed
            return "\\", start + (2 if letter == "\\" and self.text[start + 2 :][:1] != "-" else 1)
        if self.perl and (named := self.class_of(letter)):
            return named, start + 2
        if not letter or letter.isalnum() or start + 1 in self.holes:
            raise Malformed
        return letter, start + 2
