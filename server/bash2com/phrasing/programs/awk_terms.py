"""awk's expressions in words: as values and as conditions."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from bash2com.languages.awk import tree
from bash2com.languages.parsing import Hole, Node, walk
from bash2com.phrasing.arithmetic import COMPARISONS
from bash2com.phrasing.clause import say
from bash2com.phrasing.filters import character
from bash2com.phrasing.programs import awk_vocabulary as vocabulary
from bash2com.phrasing.programs.written import TEXT_ORDER, Written, within
from bash2com.semantics.values import Value
from bash2com.text.features import Feature, opens_with
from bash2com.text.wording import Wording, listed, separated

ZERO, ONE = tree.Number("0"), tree.Number("1")
LINE, NR, FNR, NF = tree.Field(ZERO), tree.Name("NR"), tree.Name("FNR"), tree.Name("NF")
FIRST_FILE = (tree.Binary("==", NR, FNR), tree.Binary("==", FNR, NR))
# An operand with more nodes is quoted, and has a piece of its own.
SMALL = 7
_ATOMS = (tree.Number, tree.String, tree.Regex, tree.Name, tree.Field, tree.Element, Hole)
_TESTS = ("&&", "||", "~", "!~", "in", *COMPARISONS)


def bare(node: Node) -> Node:
    while isinstance(node, tree.Group) and len(node.items) == 1:
        node = node.items[0]
    return node


def chained(node: Node, operator: str) -> Iterator[Node]:
    """The terms of `a && b && c`."""
    node = bare(node)
    if isinstance(node, tree.Binary) and node.operator == operator:
        yield from chained(node.left, operator)
        yield from chained(node.right, operator)
    else:
        yield node


def is_test(node: Node) -> bool:
    return isinstance(node, tree.Binary | tree.Unary) and node.operator in (*_TESTS, "!")


def is_text(node: Node) -> bool:
    """Whether awk never takes it for a number when it compares."""
    node = bare(node)
    called = isinstance(node, tree.Call) and node.name in vocabulary.TEXT_FUNCTIONS
    return called or isinstance(node, tree.String | tree.Joined)


def separator(value: Value) -> Wording:
    """What `FS` splits at. One space is the default, and anything longer is a regex."""
    if value.text == " ":
        return "runs of blanks"
    if not value.text:
        return "every character"
    active = len(value.text) > 1 and value.literal and set(value.text) & set("[+*|(?")
    return ("matches of ", value.quote) if active else character(value)


class Terms(Written):
    def __init__(self, program: Value, script: tree.Script, preset: Sequence[str]) -> None:
        """`preset` names the variables that the command line sets."""
        super().__init__(program)
        self.script = script
        self.nodes = list(walk(script))
        self.preset = preset
        self.has_end = tree.Phase("END") in self.nodes
        self.mentions = Counter(node.name for node in self.nodes if isinstance(node, tree.Name))
        targets = map(tree.written, self.nodes)
        self.changed = {*preset, *(t.name for t in targets if isinstance(t, tree.Name))}
        self.functions = {item.name for item in script.items if isinstance(item, tree.Function)}
        self.flags = self._flags() - {*preset, *vocabulary.VARIABLES}
        self._texts = {self._holder(node) for node in self._given_text()}

    def _flags(self) -> set[str]:
        """The variables that are only ever tested, and set to 0, 1 or their opposite."""
        uses: list[Node] = []
        for node in self.nodes:
            match node:
                case tree.Assign("=", target, value) if value in (
                    ZERO,
                    ONE,
                    tree.Unary("!", target),
                ):
                    uses.append(target)
                case tree.Rule(Node() as test) | tree.If(test) | tree.Unary("!", test):
                    uses.append(test)
                case tree.Binary("&&" | "||", left, right):
                    uses += left, right
        counts = Counter(use.name for use in map(bare, uses) if isinstance(use, tree.Name))
        return {name for name in self.changed if counts[name] == self.mentions[name]}

    def _given_text(self) -> Iterator[Node]:
        for node in self.nodes:
            match node:
                case tree.Assign("=", target, value) if is_text(value):
                    yield target
                case tree.Call("sub" | "gsub", (_, _, target)) | tree.ForIn(target, _, _):
                    yield target

    def _holder(self, node: Node) -> str:
        return self.at(node.array if isinstance(node, tree.Element) else node).text

    def say(self, text: str, *fields: Wording | Value | list[Value]) -> Wording:
        """With `RS` set, a record is no line."""
        return say(re.sub(r"\bline", "record", text) if "RS" in self.changed else text, *fields)

    def operand(self, node: Node) -> Wording:
        """A value inside another phrase, where its ends must be clear."""
        node = bare(node)
        if not within(node, SMALL) or isinstance(node, tree.Joined):
            return self.code(node)
        simple = isinstance(node, tree.Call) and not node.arguments
        signed = isinstance(node, tree.Unary) and isinstance(node.operand, tree.Number)
        worded = self.value(node)
        plain = simple or signed or isinstance(node, _ATOMS) or worded == self.code(node)
        return worded if plain else ("(", worded, ")")

    def lone(self, node: Node) -> Wording:
        """A value that needs no brackets, being a phrase's last or a function of one thing."""
        return self.value(node) if within(bare(node), SMALL) else self.code(node)

    def values(self, nodes: Sequence[Node]) -> Wording:
        indexes = [n.index for n in nodes if isinstance(n, tree.Field) and n != LINE]
        if (
            nodes[1:]
            and len(indexes) == len(nodes)
            and all(type(i) is tree.Number for i in indexes)
        ):
            return ("fields ", listed(map(self.value, indexes)))
        return listed(map(self.item, nodes)) if nodes[1:] else self.item(nodes[0], self.value)

    def item(self, node: Node, named: Callable[[Node], Wording] | None = None) -> Wording:
        """Where a variable might stand as well, a string keeps its quotes."""
        spelled = isinstance(node, tree.String) and opens_with(self.value(node), Feature.CODE)
        return self.code(node) if spelled else (named or self.subject)(node)

    def keys(self, nodes: Sequence[Node]) -> Wording:
        return self.say("the line") if nodes == (LINE,) else self.values(nodes)

    def subject(self, node: Node) -> Wording:
        match bare(node):
            case tree.Call(name, (_,)) if f"{name}/1" in vocabulary.VALUES:
                return self.lone(node)
        return self.operand(node)

    def value(self, node: Node) -> Wording:
        match node := bare(node):
            case tree.Number() | tree.Unary("-", tree.Number()):
                return self.at(node).number or self.code(node)
            case tree.String():
                return self.string(node)
            case tree.Regex():
                return self.say("whether the line matches {0}", self.inside(node))
            case tree.Name(name) if name in vocabulary.VARIABLES:
                return self.say(vocabulary.VARIABLES[name][0])
            case tree.Field(index):
                return self._field(bare(index))
            case tree.Element(tree.Name("ENVIRON"), (key,)):
                return ("the environment variable ", self.operand(key))
            case tree.Group(items):
                return ("the combination of ", self.values(items))
            case tree.Joined(items):
                return self._joined(items)
            case tree.Conditional(condition, then, otherwise):
                choice = self.operand(then), self.test(condition), self.operand(otherwise)
                return say("{0} if {1}, or else {2}", *choice)
            case tree.Unary("-", operand):
                return ("minus ", self.operand(operand))
            case tree.Unary("+", operand) | tree.Binary("+", operand, tree.Number("0")):
                return (self.operand(operand), " as a number")
            case tree.Binary(operator, left, right) if operator in vocabulary.ARITHMETIC:
                return say(vocabulary.ARITHMETIC[operator], self.operand(left), self.operand(right))
            case tree.Binary() | tree.Unary():
                return say("1 if {0}, or else 0", self.test(node))
            case tree.Call(name) if name not in self.functions:
                return self._call(node)
        return self.code(node)

    def _field(self, index: Node) -> Wording:
        match index:
            case tree.Number("0"):
                return self.say("the whole text")
            case tree.Name("NF"):
                return "the last field"
            case tree.Binary("-", tree.Name("NF"), tree.Number("1")):
                return "the next-to-last field"
            case tree.Binary("-", tree.Name("NF"), tree.Number() as back):
                return say("the field {0} before the last", self.value(back))
        return ("field ", self.value(index) if type(index) is tree.Number else self.code(index))

    def _joined(self, items: Sequence[Node]) -> Wording:
        if any(isinstance(item, Hole) for item in items):  # It may be an operator.
            return self.program.slice(items[0].start, items[-1].end).quote
        glue = items[1]
        between = all(item == glue for item in items[1::2]) and len(items) % 2
        if between and isinstance(glue, tree.String):
            parts = listed(map(self.item, items[::2]))
            return say("{0} (joined by {1})", parts, self.value(glue))
        return (listed(map(self.item, items)), " (joined)")

    def argument(self, node: Node) -> Wording:
        """As a function's argument, `/x/` is the regex itself and no test."""
        if isinstance(node, tree.Regex):
            return self.inside(node).quote
        return self.say("the line") if node == LINE else self.subject(node)

    def _call(self, call: tree.Call) -> Wording:
        match call:
            case tree.Call("length", (only,)) if only == LINE:
                return "the length"
            case tree.Call("sprintf", (layout, *items)) if items:
                return say("{0} in the format {1}", self.values(items), self.operand(layout))
            case tree.Call("substr", (_, tree.Number("0") | tree.Unary("-"), *_)):
                return self.code(call)  # The awks disagree.
            case tree.Call("substr", (text, tree.Number("1"), tree.Number() as length)):
                return (self.start_of(length), self.argument(text))
            case tree.Call("substr", (text, tree.Name("RSTART"), tree.Name("RLENGTH"))):
                return say("the stretch of {0} that the last `match` located", self.argument(text))
            case tree.Call("substr", (text, *numbers)) if numbers:
                places = (self.at(number).number or self.code(number) for number in numbers)
                template = vocabulary.VALUES[f"substr/{len(call.arguments)}"]
                return say(template, self.argument(text), *places)
            case tree.Call(
                "gensub", (pattern, new, tree.Number() | tree.String((str(),)) as how, *_)
            ):
                every = self.at(how).text[:2] in ('"g', '"G')
                which = "every match" if every else ("match number ", self.value(how))
                text = call.arguments[3] if call.arguments[3:] else LINE
                fields = self.argument(text), which, self.argument(pattern), self.operand(new)
                return say("{0} with {1} of {2} replaced by {3}", *fields)
        known = vocabulary.VALUES.get(f"{call.name}/{len(call.arguments)}")
        return say(known, *map(self.argument, call.arguments)) if known else self.code(call)

    def start_of(self, length: Node) -> Wording:
        unit = "character" if length == ONE else (self.value(length), " characters")
        return ("the first ", unit, " of ")

    def test(self, node: Node, holds: bool = True) -> Wording:
        """A condition as a clause, or its opposite."""
        match node := bare(node):
            case tree.Unary("!", operand):
                return self.test(operand, not holds)
            case tree.Binary("&&" | "||" as operator):
                terms = [self._term(term, holds) for term in chained(node, operator)]
                return separated(terms, " and " if (operator == "&&") == holds else " or ")
            case tree.Regex():
                return self._matches(LINE, node, holds)
            case tree.Binary("~" | "!~" as operator, text, pattern):
                return self._matches(text, pattern, holds == (operator == "~"))
            case tree.Call("match", (text, pattern, *_)):
                return self._matches(text, pattern, holds)
            case tree.Call("index", (text, part)):
                verb = " contains " if holds else " does not contain "
                return (self.argument(text), verb, self.operand(part))
            case tree.Binary("in", key, array):
                verb = " is a key of " if holds else " is not a key of "
                return (self.argument(key), verb, self.code(array))
            case _ if node in FIRST_FILE and holds:
                return "the first file is being read"
            case tree.Binary(">", left, tree.Number("0")) if type(bare(left)) is tree.Getline:
                verb = "reads a line" if holds else "reads no line"
                return self.say(f"{{0}} {verb}", self.code(bare(left)))
            case tree.Binary(
                "==", tree.Binary("%", value, tree.Number() as step), tree.Number("0")
            ):
                verb = " is a multiple of " if holds else " is not a multiple of "
                return (self.subject(value), verb, self.value(step))
            case tree.Name(name) if name in self.flags:
                return (self.code(node), " is on" if holds else " is off")
            case tree.Binary(operator, left, right) if operator in COMPARISONS:
                return self._comparison(operator, left, right, holds)
            case tree.Name("NF"):
                return self.say("the line has any field" if holds else "the line has no field")
            case tree.Step("++", tree.Element(_, (key,)), False) if self.counts_only(node):
                verb = " has come up here before" if holds else " is new here"
                return (self.argument(key), verb)
            case tree.Binary("%" | "+" | "-" | "*") | tree.Call("length" | "system"):
                return (self.lone(node), " is not 0" if holds else " is 0")
            case tree.Assign():
                verb = " is neither 0 nor empty" if holds else " is 0 or empty"
                return ("the value assigned by ", self.code(node), verb)
        return (self.subject(node), " is neither 0 nor empty" if holds else " is 0 or empty")

    def counts_only(self, step: tree.Step) -> bool:
        """Whether `seen[key]++` is the only mention of its array."""
        array = step.target.array if isinstance(step.target, tree.Element) else None
        return isinstance(array, tree.Name) and self.mentions[array.name] == 1

    def _term(self, node: Node, holds: bool) -> Wording:
        inner = node
        while isinstance(inner, tree.Unary) and inner.operator == "!":
            inner = bare(inner.operand)
        mixed = isinstance(inner, tree.Binary) and inner.operator in ("&&", "||")
        return ("(", self.test(node, holds), ")") if mixed else self.test(node, holds)

    def _matches(self, text: Node, pattern: Node, holds: bool) -> Wording:
        verb = " matches " if holds else " does not match "
        return (self.argument(text), verb, self.regex(pattern))

    def regex(self, pattern: Node) -> Wording:
        written = isinstance(pattern, tree.Regex | tree.String)
        return (() if written else "the regex given by ", self.argument(pattern))

    def _comparison(self, operator: str, left: Node, right: Node, holds: bool) -> Wording:
        verb = COMPARISONS[operator][not holds]
        remark = ""
        if operator not in TEXT_ORDER:
            digits = isinstance(right, tree.String) and re.fullmatch(
                r"\d+(\.\d+)?", self.inside(right).text
            )
            remark = " as text" if digits else ""
        elif is_text(left) or is_text(right):
            verb, remark = TEXT_ORDER[operator][not holds], " as text"
        elif {self._holder(bare(left)), self._holder(bare(right))} & self._texts:
            remark = " (perhaps compared as text)"
        return (self.subject(left), f" {verb} ", self.subject(right), remark)
