"""An awk program, rule by rule and statement by statement."""

from collections.abc import Iterator

from bash2com.languages.awk import tree
from bash2com.languages.parsing import Hole, Node, children
from bash2com.phrasing.clause import say
from bash2com.phrasing.context import Piece
from bash2com.phrasing.pieces import formats
from bash2com.phrasing.programs import awk_vocabulary as vocabulary
from bash2com.phrasing.programs.awk_statements import LOOPS, Statements, statements
from bash2com.phrasing.programs.awk_terms import FIRST_FILE, LINE, SMALL, bare, is_test
from bash2com.phrasing.programs.written import PASTED, within
from bash2com.text.wording import Wording, listed

_FIRST_FILE = (
    "true while reading the first file, when the line number overall and within the file agree "
    "(if that file is empty, this holds for the next)"
)
_GETLINE = "1 for a line, 0 at the end and -1 on an error"


class Pieces:
    def __init__(self, words: Statements) -> None:
        self.words = words
        self.piece = words.piece

    def all(self) -> list[Piece]:
        return [piece for item in self.words.script.items for piece in self._item(item)]

    def _item(self, item: tree.Rule | tree.Function | tree.Directive) -> list[Piece]:
        words = self.words
        if isinstance(item, tree.Directive):
            text = vocabulary.DIRECTIVES.get(item.word, "a directive")
            return [self.piece(item, say(text, words.operand(item.operand)))]
        if isinstance(item, tree.Function):
            names = [words.code(name) for name in item.parameters]
            taking = (", with the parameters or locals ", listed(names)) if names else ()
            return [self.piece(item, ("define a function", taking), self._body(item.body, False))]
        pattern, action = item.pattern, item.action
        inner = [] if pattern is None else self._within(pattern)
        if action is None:
            return [self.piece(item, self._bare_pattern(pattern or item), inner)]
        body = self._body(action, pattern == tree.Phase("END"))
        when = self._when(pattern)
        if len(words.script.items) > 1:
            return [self.piece(item, when, [*inner, *body])]
        return [self.piece(pattern, when, inner), *body] if pattern else body

    def _when(self, pattern: Node | None) -> Wording:
        match pattern:
            case None:
                return self.words.say("runs for every line")
            case Hole():
                return PASTED
            case tree.Phase("END"):
                return "runs once at the end, after all the input"
            case tree.Phase(word):
                return f"runs {vocabulary.PHASES[word]}"
        return self.words.say("runs for the lines {0}", self.words.which(pattern))

    def _bare_pattern(self, pattern: Node) -> Wording:
        words = self.words
        match bare(pattern):
            case Hole():
                return PASTED
            case tree.Number(text) if text.isdigit() and text.strip("0"):
                return words.say("print the line: it is always true, and printing is the default")
            case tree.Unary("!", tree.Step("++", tree.Element(_, (key,)), False) as step) if (
                words.counts_only(step)
            ):
                text = "print the line only the first time that {0} comes up, when its count is 0"
                return words.say(text, "it" if key == LINE else ("its value of ", words.lone(key)))
        text = "print the lines {0}, as a pattern with no action does"
        return words.say(text, words.which(pattern))

    def _body(self, node: Node, ending: bool) -> list[Piece]:
        return [piece for one in statements(node) for piece in self._statement(one, ending)]

    def _statement(self, node: Node, ending: bool) -> Iterator[Piece]:
        meaning = self.words.statement(node, ending)
        match node:
            case tree.If(condition, then, otherwise):
                inner = [*self._within(condition), *self._body(then, ending)]
                yield self.piece(Node(start=node.start, end=then.end), meaning, inner)
                if isinstance(otherwise, tree.If):
                    first, *rest = self._statement(otherwise, ending)
                    yield from (first._replace(meaning=("otherwise, ", first.meaning)), *rest)
                elif otherwise and (inner := self._body(otherwise, ending)):
                    single = inner[0].at.text == self.words.at(otherwise).text
                    meaning = ("otherwise, ", inner[0].meaning) if single else "otherwise"
                    yield self.piece(otherwise, meaning, inner)
                return
            case tree.ForIn(_, array, body):
                meaning = (meaning, ", in no set order")
                inner = [*self._within(array), *self._body(body, ending)]
            case tree.Switch(subject, cases):
                inner = [*self._within(subject), *self._body(tree.Block(cases), ending)]
            case tree.Case(_, body):
                inner = self._body(tree.Block(body), ending)
            case _ if isinstance(node, LOOPS):
                inner = []
                for part in children(node):
                    inner += self._body(part, ending) if part is node.body else self._within(part)
            case _:
                inner = self._operands(node)
        yield self.piece(node, meaning, inner)

    def _operands(self, node: Node) -> list[Piece]:
        pattern, layout = _regex_operand(node), _format_operand(node)
        pieces = []
        for child in children(node):
            if child is pattern and isinstance(child, tree.String):
                pieces.append(self.words.regex_piece(child, "awk", in_string=True))
            elif child is layout and isinstance(child, tree.String):
                pieces += formats.pieces(self.words.inside(child), "printf")
            else:
                pieces += self._within(child)
        return pieces

    def _within(self, node: Node) -> list[Piece]:
        """The pieces of an expression: what a sentence about it leaves as code, and awk's names."""
        if isinstance(node, tree.Regex):
            return [self.words.regex_piece(node, "awk", in_string=False)]
        if node in FIRST_FILE:
            return [self.piece(node, self.words.say(_FIRST_FILE))]
        inner = self._operands(node)
        meaning = self._meaning(node)
        return inner if meaning is None else [self.piece(node, meaning, inner)]

    def _meaning(self, node: Node) -> Wording | None:
        words = self.words
        match node:
            case Hole():
                return PASTED
            case tree.Name(name) if name in vocabulary.VARIABLES:
                return words.say(", ".join(vocabulary.VARIABLES[name]))
            case tree.Name(name) if name in words.preset:
                return "a variable that the command line sets"
            case tree.Field():
                whole = node == LINE
                return words.say(
                    "the whole line" if whole else "{0} of the line", words.value(node)
                )
            case tree.Element(array, keys) if not all(type(key) is tree.Number for key in keys):
                return say("the entry of {0} for {1}", words.code(array), words.keys(keys))
            case tree.Joined():
                return words.value(node)
            case tree.Redirect():
                return ("send the output ", words.destination(node))
            case tree.Call():
                return self._call(node)
            case tree.Step(_, _, prefix):
                return (
                    words.change(node) or (),
                    f", giving the {'new' if prefix else 'old'} value",
                )
            case tree.Getline():
                return (words.change(node) or (), words.say(f", giving {_GETLINE}"))
            case tree.Assign(_, _, value) if not isinstance(value, tree.Assign):
                return words.change(node)
            case tree.Binary() | tree.Unary() if is_test(node):
                return None
            case tree.Binary() | tree.Unary() | tree.Conditional():
                return None if within(node, SMALL) else words.value(node)
        return None

    def _call(self, call: tree.Call) -> Wording:
        words = self.words
        key = f"{call.name}/{len(call.arguments)}"
        if (change := words.change(call)) is not None:
            result = vocabulary.ACTIONS[key][1] if key in vocabulary.ACTIONS else None
            result = "the number of changes" if call.name in ("sub", "gsub") else result
            return (change, f", giving {result}" if result else ())
        match call:
            case tree.Call("length", () | (tree.Field(tree.Number("0")),)):
                return words.say("the length of the line")
            case tree.Call("substr", (text, tree.Number("0") | tree.Unary("-"), *_)):
                note = "the start of {0}; positions count from 1, and awks differ on a lower one"
                return say(note, words.argument(text))
            case tree.Call("gensub", (_, _, how, *_)) if not isinstance(
                how, tree.Number | tree.String
            ):
                return "a copy of a text with matches of a regex replaced"
        if key in vocabulary.VALUES or call.name in ("sprintf", "gensub"):
            return words.value(call)
        return "call a function that the program does not define here"


def _regex_operand(node: Node) -> Node | None:
    match node:
        case tree.Binary("~" | "!~", _, pattern):
            return pattern
        case tree.Call(name, arguments) if name in vocabulary.REGEX_ARGUMENTS:
            return next(iter(arguments[vocabulary.REGEX_ARGUMENTS[name] :]), None)
    return None


def _format_operand(node: Node) -> Node | None:
    match node:
        case tree.Print("printf", (layout, *_)) | tree.Call("sprintf", (layout, *_)):
            return layout
    return None
