"""awk's tokens and expressions, read by precedence climbing."""

import re

from bash2com.languages.awk import tree
from bash2com.languages.parsing import HOLE, Cursor, Hole, Malformed, Node

KEYWORDS = frozenset({
    "BEGIN", "END", "BEGINFILE", "ENDFILE", "function", "func", "if", "else", "while", "for", "do",
    "break", "continue", "next", "nextfile", "exit", "return", "delete", "in", "getline", "print",
    "printf", "switch", "case", "default",
})  # fmt: skip
# POSIX's functions, with their least and most arguments. A blank may follow these names.
_BUILTINS = {
    **dict.fromkeys(("sin", "cos", "exp", "log", "sqrt", "int"), (1, 1)),
    **dict.fromkeys(("tolower", "toupper", "system"), (1, 1)),
    **dict.fromkeys(("length", "srand", "fflush"), (0, 1)),
    **dict.fromkeys(("substr", "sub", "gsub", "match"), (2, 3)),
    "index": (2, 2),
    "atan2": (2, 2),
    "split": (2, 4),
    "close": (1, 2),
    "rand": (0, 0),
    "sprintf": (1, 999),
}
_ASSIGN, _CHOICE, _OR, _AND, _IN, _MATCH, _COMPARE, _PIPE, _JOIN, _ADD, _TIMES, _SIGN, _POWER = (
    range(13)
)
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "^=", "**=")
_LEVELS = {
    "?": _CHOICE, "||": _OR, "&&": _AND, "in": _IN, "~": _MATCH, "!~": _MATCH,
    **dict.fromkeys(("<", "<=", "==", "!=", ">", ">="), _COMPARE),
    "|": _PIPE, "|&": _PIPE, "+": _ADD, "-": _ADD, "*": _TIMES, "/": _TIMES, "%": _TIMES,
    "^": _POWER, "**": _POWER,
}  # fmt: skip
REDIRECTIONS = (">", ">>", "|", "|&")
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
NAME = re.compile(r"[A-Za-z_]\w*(?:::\w+)?", re.ASCII)
_REGEX = re.compile(r"/(?:\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\n\\])*+\]|[^/\n\\\[])*+/", re.DOTALL)
_STRING_PART = re.compile(r"\0+|\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|[^\0])|[^\\\0]+|\\")
_ESCAPES = dict(zip("abfnrtv\n", [*"\a\b\f\n\r\t\v", ""], strict=True))
_TARGETS = (tree.Name, tree.Field, tree.Element, Hole)


class Expressions(Cursor):
    blank = re.compile(r"(?:[ \t\r]+|\\\r?\n|#[^\n]*)*+")
    tokens = re.compile(
        rf'"(?:\\.|[^"\\\n])*+"|\w*+\0[\w\0]*+|{_NUMBER.pattern}|{NAME.pattern}'
        r"|\*\*=?|[-+*/%^!<>=]=|\+\+|--|&&|\|[|&]|>>|!~",
        re.DOTALL | re.ASCII,
    )

    def skip_newlines(self) -> None:
        while self.accept("\n"):
            pass

    def expression(self, level: int = _ASSIGN, printing: bool = False) -> Node:
        """After `print`, `>` and `|` redirect unless they are in parentheses."""
        with self.nested():
            start = self.start
            left = self._operand(printing)
            # As in gawk, `a && b = c` assigns to `b`.
            if self.token in _ASSIGNMENTS and isinstance(left, _TARGETS) and level <= _PIPE:
                operator = self.take()
                value = self.expression(printing=printing)
                return self.placed(start, tree.Assign(operator, left, value))
            while not (printing and self.token in REDIRECTIONS):
                found = _LEVELS.get(self.token, _JOIN if self._starts_operand() else -1)
                if found < level:
                    break
                left = self.placed(start, self._continued(left, found, printing))
            return left

    def expressions(self, printing: bool = False) -> tuple[Node, ...]:
        items = [self.expression(printing=printing)]
        while self.accept(","):
            self.skip_newlines()
            items.append(self.expression(printing=printing))
        return tuple(items)

    def destination(self) -> Node:
        return self.expression(_JOIN, printing=True)

    def _starts_operand(self) -> bool:
        token = self.token
        if token in ("$", "(", "!", "++", "--", "@", "getline") or HOLE in token:
            return True
        word = NAME.match(token) and token not in KEYWORDS
        return bool(word or _NUMBER.match(token) or token.startswith('"'))

    def _continued(self, left: Node, level: int, printing: bool) -> Node:
        if level == _JOIN:
            items = [left]
            while self._starts_operand():
                items.append(self.expression(_ADD, printing))
            return tree.Joined(tuple(items))
        operator = self.take()
        if level == _PIPE:
            self.expect("getline")
            return tree.Getline(left, self._getline_target(), None)
        if level in (_CHOICE, _OR, _AND):
            self.skip_newlines()
        if level == _CHOICE:
            then = self.expression(printing=printing)
            self.expect(":")
            self.skip_newlines()
            return tree.Conditional(left, then, self.expression(printing=printing))
        if level == _IN:
            return tree.Binary(operator, left, self.variable())
        right = self.expression(_SIGN if level == _POWER else level + 1, printing)
        return tree.Binary(operator, left, right)

    def _operand(self, printing: bool) -> Node:
        start = self.start
        if self.token in ("!", "-", "+"):
            return self.placed(start, tree.Unary(self.take(), self.expression(_SIGN, printing)))
        operand = self._primary()
        if self.token in ("++", "--") and isinstance(operand, _TARGETS):
            return self.placed(start, tree.Step(self.take(), operand, False))
        return operand

    def _primary(self) -> Node:
        start, token = self.start, self.token
        node: Node
        if token.startswith('"') and len(token) > 1:
            node = self._string()
        elif _NUMBER.fullmatch(token):
            node = tree.Number(self.take())
        elif token in ("/", "/=") and (regex := _REGEX.match(self.masked, start)):
            self.move_to(regex.end())
            node = tree.Regex(self.text[start + 1 : self.end - 1])
        elif self.accept("("):
            node = tree.Group(self.expressions())
            self.expect(")")
        elif self.accept("$"):
            with self.nested():
                signed = self.token in ("!", "-", "+")
                node = tree.Field(self._operand(False) if signed else self._primary())
        elif token in ("++", "--"):
            node = tree.Step(self.take(), self._target(), True)
        elif self.accept("getline"):
            target = self._getline_target()
            node = tree.Getline(None, target, self.expression(_ADD) if self.accept("<") else None)
        elif token in _BUILTINS or token == "@" or self._at_call():
            node = self._call()
        else:
            return self.variable()
        return self.placed(start, node)

    def _at_call(self) -> bool:
        touching = self.masked.startswith("(", self.start + len(self.token))
        return touching and self.token not in KEYWORDS and bool(NAME.fullmatch(self.token))

    def _call(self) -> Node:
        indirect = "@" if self.accept("@") else ""
        if indirect and not self._at_call():
            raise Malformed
        name = indirect + self.take()
        if name == "length" and self.token != "(":
            return tree.Call(name, ())
        self.expect("(")
        arguments = () if self.token == ")" else self.expressions()
        self.expect(")")
        least, most = _BUILTINS.get(name, (0, len(arguments)))
        if len(arguments) > most or (len(arguments) < least and HOLE not in self.masked):
            raise Malformed
        return tree.Call(name, arguments)

    def name(self) -> tree.Name:
        if self.token in KEYWORDS or self.token in _BUILTINS or not NAME.fullmatch(self.token):
            raise Malformed
        return self.placed(self.start, tree.Name(self.take()))

    def variable(self) -> Node:
        start = self.start
        is_hole = HOLE in self.token and not self.token.startswith('"')
        node: Node = self.placed(start, Hole(self.take())) if is_hole else self.name()
        while self.accept("["):
            keys = self.expressions()
            self.expect("]")
            node = self.placed(start, tree.Element(node, keys))
        return node

    def _target(self) -> Node:
        return self._primary() if self.token == "$" else self.variable()

    def _getline_target(self) -> Node | None:
        named = NAME.match(self.token) and self.token not in KEYWORDS
        return self._target() if named or self.token.startswith(("$", HOLE)) else None

    def _string(self) -> Node:
        parts: list[str | Hole] = []
        for found in _STRING_PART.finditer(
            self.masked, self.start + 1, self.start + len(self.token) - 1
        ):
            start, end = found.span()
            if found[0].startswith(HOLE):
                parts.append(Hole(self.text[start:end], start=start, end=end))
            elif parts and isinstance(parts[-1], str):
                parts[-1] += _decoded(found[0])
            else:
                parts.append(_decoded(found[0]))
        self.take()
        return tree.String(tuple(filter(None, parts)))


def _decoded(text: str) -> str:
    if len(text) < 2 or text[0] != "\\":
        return text
    if text[1] in "01234567":
        return chr(int(text[1:], 8))
    return chr(int(text[2:], 16)) if text[2:] else _ESCAPES.get(text[1], text[1])
