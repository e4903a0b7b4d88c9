"""Generates small harmless scripts, which name only files in their own folder and always end."""

import re
import shlex
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import NamedTuple, TypeAlias

PROGRAMS = ("sh", "touch", "rm", "mkdir", "cat", "env")
TEXTS = ("a", "b", "c", "d", "e")
VARIABLES = ("x", "y", "z", "list")
ARGUMENTS = "p 'q r'"
LIBRARY = "lib.sh"
# A command ends its target with this and a number of its own, and no value holds it.
TAG = "@"

# In a template, `%` and a capital stand for one of these. `%B` is a body, `%Q` a quoted one,
# `%N` the statement's number, `%T` its tag, `%F` a function that it may call, `%G` any function.
_PARTS = {
    "V": ("x", "y", "z"),
    "L": TEXTS,
    "S": (
        *("%L",) * 8, *('"$%V"',) * 4, "'%L %L'", "%L:%L", "''", "$%V", '%L"$%V"', '"${%V}$%V"',
        '"$1"', '"$2"', '"${%V:-%L}"', '"${%V-%L}"', '"${%V:+%L}"', '"${1:-$%V}"', '"${list[0]}"',
        '"${list[1]}"', '"$list"', '"$*"', '"${list[*]}"', '"$(echo %S)"', '"$(%C)"', '"${%V%a}"',
        '"$(printf %s %W %W)"', '"${%V+%L}"', "' %L'", '"${#%V}"', "`echo $%V`",
    ),
    "W": (
        *("%S",) * 12, "$%V", "$%V", '"$@"', "$@", "$*", '"${list[@]}"', "${list[@]}", '"${@:2}"',
        "%L{%L,%L}", "${%V:-%L %L}", '${%V:+"$%V"}', '${%V:-"%L %L"}', "$(echo %S)",
    ),
    "C": ("%F", "%F %W", "%F %S", "%F %W %W", "%F %L %S"),
    "I": ("true", "false", '[ -n "$%V" ]', '[ "$%V" = %L ]', '[[ -z $1 ]]', "%C", "! %C"),
    "E": (
        *("touch %S%T",) * 5, "touch %W%T", "touch %L%T %W%T", ': > %S%T', "echo %W >> %S%T",
        "mkdir -p %S%T", "rm -f %S%T.old", "command touch %S%T", "env touch %S%T",
    ),
    "A": (
        *("%V=%S",) * 8, "%V+=%S", "%V=%S %V=%S", "list=(%W %W)", "list+=(%W)", "list=()",
        "unset %V", ': "${%V:=%L}"', "export %V=%S", "declare %V=%S", "printf -v %V %s %S",
        "read -r %V <<< %S", "%V=$(%C)",
    ),
}  # fmt: skip
_SIMPLE = (
    *("%E",) * 36, *("%A",) * 24, *("%C",) * 14,
    "shift", "shift", "shift 2", "set -- %W %W", "set --", "set %L %S", "list[1]=%S", "list=%S",
    "unset list", "unset 'list[0]'", "IFS=:", "IFS=", "unset IFS", "set -C", "set +C",
    "set -o noclobber", "shopt -s lastpipe", "echo %W", "echo %S", "printf '%s\\n' %W",
    "%I && %E", "%I || %E", "%I && %A", "%I || %A", "%I && %A || %A", "%I && exit", "%I || exit 3",
    "%V=%S %C", "%V=%S touch %S%T", "(( %V = 4 ))", "declare -g %V=%S", "unset -f %G",
    "run touch %S%T", "run %C", "run run touch %S%T", "give %V %S", "point %V %S", "assign %V %L",
    "each %W %W", "echo %S | read -r %V", "IFS=: read -r %V %V <<< %S", "mapfile -t list <<< %S",
    "tool%N=touch; $tool%N %S%T", "tool%N='touch %L%T'; $tool%N", "eval %V=%L", 'eval "%V=\\$%V"',
    'eval "touch %L%T"', "eval touch '\"$%V\"%T'", "sh -c 'touch \"$1%T\"' sh %S",
    "%V=%S sh -c 'touch \"$%V%T\"'", "echo 'touch %L%T' | sh", "sh <<E\ntouch %L%T\nE",
    "sh <<< 'touch %L%T'", "echo %S > %L%T; echo > %L%T", "%I && exec touch %S%T",
    "trap - EXIT", "read -ru 8 fuel && %G %W", "read -ru 8 fuel && . ./lib.sh",
)  # fmt: skip
_COMPOUND = (
    *("if %I; then\n%B\nfi", "if %I; then\n%B\nelse\n%B\nfi", "for %V in %W %W; do\n%R\ndone") * 3,
    "if %I; then\n%B\nelif %I; then\n%B\nfi", "for %V; do\n%R\ndone",
    "case %S in\n%L)\n%B\n;;\n%L|%L)\n%B\n;;\nesac", 'case "$1" in\n%L)\n%B\n;;\n*)\n%B\n;;\nesac',
    "case %S in\n%L)\n%B\n;&\n%L)\n%B\n;;&\n*)\n%B\nesac",
    "while [ $((++round%N)) -lt 3 ]; do\n%R\ndone", "for ((i%N=0; i%N<2; i%N++)); do\n%R\ndone",
    "until\n%R\n[ $((++round%N)) -gt 1 ]; do\n%B\ndone",
    "printf '%s\\n' %W %W | while read -r %V; do\n%R\ndone",
    "while read -r %V; do\n%R\ndone <<< %S", "(\n%B\n)", "(\n%B\n)", "{\n%B\n}",
    "{\n%B\n} > %S%T", "{\n%B\n} | cat", "true | {\n%B\n}", "{\n%B\n} & wait", "%V=$(\n%B\n)",
    "%I && {\n%B\n}", "eval %Q", "bash -c %Q", "bash -c %Q name %W", "trap %Q EXIT",
    "bash <<'E%N'\n%B\nE%N", "%D", "%D",
)  # fmt: skip
_IN_A_FUNCTION = (
    *("local %V=%S",) * 8, "local %V", "local %V", "local %V=%S %V=%S", "local list=(%W)",
    "local IFS=:", "%I && return", "%I || return 1", "return", *("echo %S",) * 4, "shift",
)  # fmt: skip
_IN_A_LOOP = ("break", "continue", *("%I && break", "%I && continue") * 3, "%I || break 2")
_HELPERS = {
    "run": 'run() { "$@"; }',
    "give": 'give() { printf -v "$1" %s "$2"; }',
    "point": "point() { local -n out=$1; out=$2; }",
    "assign": 'assign() { eval "$1=\\$2"; }',
    "each": 'each() { [ $# -gt 0 ] || return 0; touch "$1@0"; shift; each "$@"; }',
}
_FUNCTIONS = ("f", "g", "h")


class Statement(NamedTuple):
    template: str
    bodies: tuple["Body", ...] = ()


Body: TypeAlias = tuple[Statement, ...]


class _Place(NamedTuple):
    depth: int = 0
    callable: int = len(_FUNCTIONS)  # A function calls only earlier ones, unless it spends fuel.
    in_function: bool = False
    in_loop: bool = False


class _Generator:
    def __init__(self, chance: Random) -> None:
        self._chance, self._numbers = chance, count(1)

    def body(self, place: _Place, most: int) -> Body:
        return tuple(self._any(place) for _ in range(self._chance.randint(1, most)))

    def _any(self, place: _Place) -> Statement:
        simple = _SIMPLE + _IN_A_FUNCTION * place.in_function + _IN_A_LOOP * 2 * place.in_loop
        nests = self._chance.random() < 0.3 - 0.1 * place.depth
        return self.statement(self._chance.choice(_COMPOUND if nests else simple), place)

    def definition(self, index: int, place: _Place) -> Statement:
        layout = self._chance.choice(("() {\n%B\n}",) * 8 + ("() (\n%B\n)", "() { %B\n}"))
        inside = _Place(place.depth + 1, index, in_function=True)
        return Statement(_FUNCTIONS[index] + layout, (self.body(inside, 4),))

    def statement(self, template: str, place: _Place) -> Statement:
        if template == "%D":
            return self.definition(self._chance.randrange(len(_FUNCTIONS)), place)
        number = next(self._numbers)
        parts = {
            **_PARTS,
            "N": (str(number),),
            "T": (f"{TAG}{number}",),
            "F": _FUNCTIONS[: place.callable] or ("echo",),
            "G": _FUNCTIONS,
        }
        while found := re.search(f"%([{''.join(parts)}])", template):
            template = template.replace(found[0], self._chance.choice(parts[found[1]]), 1)
        inside = place._replace(depth=place.depth + 1)
        if template.startswith(("bash", "trap")):
            inside = inside._replace(in_function=False, in_loop=False)
        # `continue` in the condition of `until` would skip its test for ever.
        loops = not template.startswith("until")
        bodies = (
            self.body(inside._replace(in_loop=loops) if kind == "R" else inside, 3)
            for kind in re.findall("%([BQR])", template)
        )
        return Statement(template, tuple(bodies))


def generated(chance: Random) -> Statement:
    """A script and its library, as the two bodies of one statement."""
    generator, top = _Generator(chance), _Place()
    starts = ("x=%L", "y=%L", "z='%L %L'", "list=(%L %L)", "set -- %L %L")
    first = [generator.statement(each, top) for each in starts if chance.random() < 0.9]
    first += [generator.definition(index, top) for index in range(len(_FUNCTIONS))]
    if chance.random() < 0.2:
        first.append(Statement(f". ./{LIBRARY}"))
    if chance.random() < 0.2:
        chance.shuffle(first)
    return Statement("", ((*first, *generator.body(top, 8)), generator.body(_Place(1), 3)))


def texts(script: Statement) -> tuple[str, str]:
    main, library = map(_text, script.bodies)
    used = (code for name, code in _HELPERS.items() if re.search(rf"\b{name} ", main + library))
    # In a subshell, Bash 5.2 wrongly replaces itself with the last program of a sourced file.
    return "\n".join([*used, main, ""]), library + "\n:\n"


def _text(body: Body) -> str:
    lines = []
    for statement in body:
        pieces = re.split("(%[BQR])", statement.template)
        for index, inner in zip(range(1, len(pieces), 2), statement.bodies, strict=True):
            pieces[index] = shlex.quote(_text(inner)) if pieces[index] == "%Q" else _text(inner)
        lines.append("".join(pieces))
    return "\n".join(lines) or ":"


def smaller(statement: Statement) -> Iterator[Statement]:
    """Each way to leave out one statement inside it, or to put one's body in its place."""
    for number, body in enumerate(statement.bodies):
        for index, inner in enumerate(body):
            # Out of its own loop, `continue` could keep another from ending.
            hoisted = [each for each in inner.bodies if "continue" not in _text(each)]
            hoisted = [] if "()" in inner.template else hoisted
            for middle in ((), *hoisted, *((each,) for each in smaller(inner))):
                bodies = list(statement.bodies)
                bodies[number] = (*body[:index], *middle, *body[index + 1 :])
                yield statement._replace(bodies=tuple(bodies))
