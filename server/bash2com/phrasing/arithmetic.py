"""Shell arithmetic: its operators, its assignments and its comparisons."""

import re
from itertools import pairwise

from bash2com.phrasing.clause import Clause, Test, say
from bash2com.phrasing.context import Context
from bash2com.semantics.values import shortened
from bash2com.shell.tree import Word
from bash2com.shell.words import heredoc_segments
from bash2com.text.wording import Quote, Wording, listed

COMPARISONS = {
    "==": Test("equals", "does not equal"),
    "!=": Test("does not equal", "equals"),
    "<=": Test("is at most", "is greater than"),
    ">=": Test("is at least", "is less than"),
    "<": Test("is less than", "is at least"),
    ">": Test("is greater than", "is at most"),
}
_OPERATORS = {
    **{
        operator: f"true if the left side {test.holds} the right"
        for operator, test in COMPARISONS.items()
    },
    "++": "adds 1 to the variable",
    "--": "subtracts 1 from the variable",
    "**": "raises to a power",
    "<<": "shifts bits to the left",
    ">>": "shifts bits to the right",
    "&&": "true if both sides are non-zero",
    "||": "true if either side is non-zero",
    "+=": "adds the right side to the variable",
    "-=": "subtracts the right side from the variable",
    "*=": "multiplies the variable by the right side",
    "/=": "divides the variable by the right side, dropping the remainder",
    "%=": "sets the variable to its remainder after division by the right side",
    **{
        f"{o}=": f"applies `{o}` to the variable and stores the result"
        for o in ("<<", ">>", *"&|^")
    },
    "=": "assigns the right side to the variable",
    "+": "adds",
    "-": "subtracts, or negates",
    "*": "multiplies",
    "/": "divides, dropping the remainder",
    "%": "the remainder of a division",
    "&": "bitwise and",
    "|": "bitwise or",
    "^": "bitwise exclusive or",
    "~": "inverts every bit",
    "!": "true if what follows is zero",
    ",": "evaluates the left side, then gives the right",
    "?": "chooses the value before the `:` if the left side is non-zero, else the one after it",
}
_OPERATOR = re.compile(
    r"\d+#|" + "|".join(map(re.escape, sorted(_OPERATORS, key=len, reverse=True)))
)
_NAME = r"[A-Za-z_]\w*(?:\[[^\[\]]*\])?"
_EXPANSION = re.compile(r"\$\{[^{}]*\}|\$\([^()]*\)|\$[#?!$]")
_UPDATES = {
    "=": "set {0} to {1}",
    "+=": "increase {0} by {1}",
    "-=": "decrease {0} by {1}",
    "*=": "multiply {0} by {1}",
    "/=": "divide {0} by {1}",
}


def note_operators(context: Context, expression: Word) -> None:
    for segment in heredoc_segments(expression):
        if segment.kind != "literal":
            context.value(segment.source)
            continue
        for found in _OPERATOR.finditer(segment.source.text):
            meaning = _OPERATORS.get(found[0], f"reads what follows in base {found[0][:-1]}")
            context.note(Word(found[0], segment.source.start + found.start()), "operator", meaning)


def _term(text: str) -> Wording:
    text = text.strip()
    return Quote(shortened(text), bare=bool(re.fullmatch(r"-?(0|[1-9]\d*)", text)))


def _shape(expression: str) -> str:
    """The expression with its expansions and brackets blanked, so that operators can be found."""
    shape = _EXPANSION.sub(lambda found: "x" * len(found[0]), expression)
    for _ in range(8):
        shape = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", lambda found: "x" * len(found[0]), shape)
    return shape


def update(expression: str) -> Wording | None:
    """`i++` or `n += 2` as an instruction."""
    if found := re.fullmatch(rf"\s*(?:(\+\+|--)\s*({_NAME})|({_NAME})\s*(\+\+|--))\s*", expression):
        verb = "increase" if "++" in (found[1], found[4]) else "decrease"
        return say(f"{verb} {{0}} by 1", Quote(found[2] or found[3]))
    found = re.fullmatch(rf"\s*({_NAME})\s*([-+*/]?=)(?!=)(.+)", expression, re.DOTALL)
    if not found or "," in _shape(expression):
        return None
    name, operator, value = found.groups()
    step = re.fullmatch(rf"\s*\$?{re.escape(name)}\s*([-+])\s*(\$?\w+)\s*", value)
    if step and operator == "=":
        operator, value = step[1] + "=", step[2]
    computed = "" if re.fullmatch(r"\s*-?\$?\w+\s*", value) else "the result of "
    if operator == "=" and re.fullmatch(r"\s*[A-Za-z_]\w*\s*", value):
        computed = "the value of "
    return say(_UPDATES[operator], Quote(name), (computed, _term(value)))


def test(expression: str) -> Test:
    shape = _shape(expression)
    for operator, (join, negated_join) in {"||": ("or", "and"), "&&": ("and", "or")}.items():
        if (
            operator in shape
            and not ("||" in shape and "&&" in shape)
            and not set("?,") & set(shape)
        ):
            edges = [-2, *(f.start() for f in re.finditer(re.escape(operator), shape)), len(shape)]
            tests = [test(expression[a + 2 : b]) for a, b in pairwise(edges)]
            holds, fails = zip(*tests, strict=True)
            return Test(listed(holds, join), listed(fails, negated_join))
    found = re.fullmatch(r"([^<>=!&|^?,]+)(==|!=|<=|>=|<|>)([^<>=!&|^?,]+)", shape)
    if found:
        left, right = _term(expression[: found.end(1)]), _term(expression[found.start(3) :])
        return Test(*((left, " ", verb, " ", right) for verb in COMPARISONS[found[2]]))
    if negated := re.fullmatch(rf"\s*!\s*(\$?{_NAME})\s*", expression):
        return nonzero(negated[1]).negated()
    return nonzero(expression)


def nonzero(expression: str) -> Test:
    return Test(say("{0} is non-zero", _term(expression)), say("{0} is zero", _term(expression)))


def command(context: Context, expression: Word) -> Clause:
    note_operators(context, expression)
    if instruction := update(expression.text):
        return Clause(instruction)
    if (
        re.search(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=", expression.text)
        or not expression.text.strip()
    ):
        return Clause(say("evaluate the arithmetic {0}", _term(expression.text)), obvious=True)
    return Clause(test=test(expression.text))
