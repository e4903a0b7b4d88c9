"""awk's statements in words, as instructions."""

from collections.abc import Sequence
from itertools import groupby

from bash2com.languages.awk import tree
from bash2com.languages.parsing import Hole, Node, walk
from bash2com.phrasing.clause import say
from bash2com.phrasing.programs import awk_vocabulary as vocabulary
from bash2com.phrasing.programs.awk_patterns import Patterns
from bash2com.phrasing.programs.awk_terms import LINE, NF, ONE, ZERO, bare
from bash2com.phrasing.programs.written import PASTED, in_order
from bash2com.text.wording import Wording

PRINT = tree.Print("print", ())
EMPTY = tree.String(())
LOOPS = (tree.While, tree.Do, tree.For, tree.ForIn)
_STREAMS = {"/dev/stderr": "to standard error", "/dev/stdout": "to standard output"}
_REACH = {"<=++": "to", "<++": "to just below", ">=--": "down to", ">--": "down to just above"}
_DESTINATIONS = {
    ">": "to the file {0} (emptied on first use)",
    ">>": "to the end of the file {0}",
    "|": "to the input of the command {0}",
    "|&": "to the input of the coprocess {0}",
}


def statements(node: Node) -> Sequence[Node]:
    if not isinstance(node, tree.Block):
        return [node]
    return [inner for statement in node.statements for inner in statements(statement)]


def is_straight(node: Node) -> bool:
    """Whether a sentence can keep a statement's branches apart: only single ones are nested."""
    if not isinstance(node, (tree.If, *LOOPS)):
        return True
    inner = [n for n in walk(node) if isinstance(n, (tree.If, *LOOPS))]
    forks = any(isinstance(n, tree.If) and n.otherwise for n in inner)
    blocks = any(isinstance(n, tree.Block) and n.statements[1:] for n in walk(node))
    return len(inner) == 1 or (len(inner) == 2 and not forks and not blocks)


def _empties_field(node: Node) -> bool:
    target = tree.written(node)
    return (
        isinstance(target, tree.Field)
        and target != LINE
        and node == tree.Assign("=", target, EMPTY)
    )


class Statements(Patterns):
    def sequence(self, nodes: Sequence[Node], ending: bool = False) -> Wording:
        """`ending` says that they stand in `END`, where no input is left to stop reading."""
        worded = []
        for empties, run in groupby(nodes, _empties_field):
            if empties:
                worded.append(self._emptying([tree.written(node) or node for node in run]))
            else:
                worded += [
                    self._whole(node, ending, followed=node is not nodes[-1]) for node in run
                ]
        return in_order(worded) if worded else "do nothing"

    def _whole(self, node: Node, ending: bool, followed: bool) -> Wording:
        """A statement with the statements that it holds."""
        if not isinstance(node, (tree.If, *LOOPS)):
            return self.statement(node, ending)
        body = statements(node.then if isinstance(node, tree.If) else node.body)
        worded: Wording = (self.statement(node, ending), ", ", self._body(body, ending))
        if isinstance(node, tree.If) and node.otherwise:
            other = self._body(statements(node.otherwise), ending)
            worded = (worded, ", and otherwise ", other)
        return ("(", worded, ")") if followed else worded

    def _body(self, nodes: Sequence[Node], ending: bool) -> Wording:
        worded = self.sequence(nodes, ending)
        single = not nodes[1:] or all(map(_empties_field, nodes))
        return worded if single else ("do this (", worded, ")")

    def statement(self, node: Node, ending: bool = False) -> Wording:
        """A simple statement, or the head of a compound one."""
        match node:
            case tree.Print():
                return self._print(node)
            case tree.Keyword():
                return self._keyword(node, ending)
            case tree.If(condition):
                return ("if ", self.test(condition))
            case tree.While(condition) | tree.Do(_, condition):
                again = "while " if isinstance(node, tree.While) else "once, and again while "
                return (again, self.test(condition))
            case tree.ForIn(key, array):
                return say("for each key {0} of {1}", self.code(key), self.code(array))
            case tree.For():
                return self._for(node)
            case tree.Switch(subject):
                return ("jump to the case that fits ", self.lone(subject))
            case tree.Case(label):
                return ("the case for ", self.argument(label) if label else "anything else")
            case tree.Element(array, keys):
                return say("record {0} as a key of {1}", self.keys(keys), self.code(array))
            case Hole():
                return PASTED
        return self.change(bare(node)) or ("work out ", self.value(node))

    def change(self, node: Node) -> Wording | None:
        """What an expression does, if it does more than give a value."""
        match node:
            case tree.Assign():
                return self._assignment(node)
            case tree.Step("--", tree.Name("NF")):
                return "drop the last field"
            case tree.Step(operator, target):
                text = "add 1 to {0}" if operator == "++" else "subtract 1 from {0}"
                return say(text, self.argument(target))
            case tree.Getline():
                return self._getline(node)
            case tree.Call(name, arguments) if name in self.functions:
                given = (" with ", self.values(arguments)) if arguments else ()
                called = self.program.slice(node.start, node.start + len(name))
                return say("call the program's function {0}{1}", called, given)
            case tree.Call("sub" | "gsub" as name, (pattern, new, *target)):
                which = "the first match" if name == "sub" else "every match"
                fields = self.argument(pattern), self.argument(target[0] if target else LINE)
                if new == EMPTY:
                    return say(f"remove {which} of {{0}} from {{1}}", *fields)
                return say(f"replace {which} of {{0}} in {{1}} with {{2}}", *fields, self.lone(new))
            case tree.Call(name, arguments):
                found = vocabulary.ACTIONS.get(f"{name}/{len(arguments)}")
                return found and self.say(found[0], *map(self.argument, arguments))
        return None

    def _assignment(self, node: tree.Assign) -> Wording:
        targets, value = [node.target], node.value
        while node.operator == "=" and isinstance(value, tree.Assign) and value.operator == "=":
            targets.append(value.target)
            value = value.value
        fields = all(isinstance(target, tree.Field) and target != LINE for target in targets)
        if node.operator == "=" and fields and targets == [value]:
            between = "the output separator" if "OFS" in self.changed else "one space"
            return self.say("rebuild the line with {0} between its fields", between)
        if node.operator == "=" and fields and value == EMPTY:
            return self._emptying(targets)
        if isinstance(node.target, tree.Name) and node.target.name in self.flags:
            state = "on" if value == ONE else "off" if value == ZERO else "between on and off"
            return say("switch {0} {1}", self.code(node.target), state)
        if node.operator == "-=" and node.target == NF and isinstance(value, tree.Number):
            return say("drop the last {0} fields", self.value(value))
        if node.operator == "=" and node.target == tree.Name("RS") and value == EMPTY:
            return "read paragraphs as records, split at blank lines"
        named = self.values(targets) if targets[1:] else self.argument(node.target)
        return say(vocabulary.ASSIGNMENTS[node.operator], named, self.keys((value,)))

    def _emptying(self, fields: Sequence[Node]) -> Wording:
        leading = [tree.Field(tree.Number(str(n))) for n in range(1, len(fields) + 1)]
        if len(fields) > 2 and list(fields) == leading:
            return f"empty the first {len(fields)} fields"
        return ("empty ", self.values(fields))

    def _print(self, node: tree.Print) -> Wording:
        items = node.items
        what: Wording
        if not items or items == (LINE,):
            what = self.say("the line")
        elif node.keyword == "printf" and items[1:]:
            what = say("{0} in the format {1}", self.values(items[1:]), self.operand(items[0]))
        elif node.keyword == "printf" and not isinstance(items[0], tree.String):
            what = say("{0}, taken as a format", self.value(items[0]))
        elif items == (EMPTY,) and node.keyword == "print" and "ORS" not in self.changed:
            what = "a newline"
        else:
            what = self.values(items)
        return ("print ", what, (" ", self.destination(node.redirect)) if node.redirect else ())

    def destination(self, redirect: tree.Redirect) -> Wording:
        match redirect:
            case tree.Redirect(">" | ">>", tree.String((str(name),))) if name in _STREAMS:
                return _STREAMS[name]
        return say(_DESTINATIONS[redirect.operator], self._named(redirect.target))

    def _named(self, node: Node) -> Wording:
        lead = () if isinstance(node, tree.String) else "given by "
        return (lead, self.operand(node))

    def _getline(self, node: tree.Getline) -> Wording:
        source: Wording = "input"
        if node.command:
            source = ("output of the command ", self._named(node.command))
        elif node.file:
            source = ("file ", self._named(node.file))
        into = ("into ", self.code(node.target)) if node.target else "in place of the current one"
        return self.say("read the next line of the {0} {1}", source, into)

    def _keyword(self, node: tree.Keyword, ending: bool) -> Wording:
        match node:
            case tree.Keyword("exit", status):
                stop = "skip to the `END` rule" if self.has_end and not ending else "stop"
                return (stop, (" with exit status ", self.operand(status)) if status else ())
            case tree.Keyword("return", Node() as result):
                return ("return ", self.value(result))
            case tree.Keyword("delete", Node() as target):
                whole = isinstance(target, tree.Name)
                return ("empty the array " if whole else "remove the entry ", self.code(target))
        return self.say(vocabulary.KEYWORDS[node.word])

    def _for(self, node: tree.For) -> Wording:
        match node:
            case tree.For(
                tree.Assign("=", tree.Name() as counter, first),
                tree.Binary(operator, tested, last),
                tree.Step(direction, stepped),
            ) if counter == tested == stepped and counter not in map(tree.written, walk(node.body)):
                name = self.code(counter)
                if (first, operator, last, direction) == (ONE, "<=", NF, "++"):
                    return ("for each field number ", name)
                if way := _REACH.get(operator + direction):
                    fields = name, self.subject(first), way, self.subject(last)
                    return say("for {0} from {1} {2} {3}", *fields)
        opening = ("starting with ", self.code(node.first), ", ") if node.first else ()
        going = ("while ", self.test(node.condition)) if node.condition else "over and over"
        stepping = (" (with ", self.code(node.step), " after each round)") if node.step else ()
        return (opening, going, stepping)
