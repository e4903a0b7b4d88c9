"""What a whole awk program does, where its structure shows that."""

from collections.abc import Sequence
from dataclasses import replace

from bash2com.languages.awk import tree
from bash2com.languages.parsing import Hole, Node, children
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.programs.awk_rules import is_of_line, is_pure
from bash2com.phrasing.programs.awk_statements import PRINT, Statements, is_straight
from bash2com.phrasing.programs.awk_terms import FIRST_FILE, LINE, NR, ONE, ZERO, bare, separator
from bash2com.phrasing.programs.awk_totals import Totals
from bash2com.phrasing.programs.written import within
from bash2com.semantics.values import Value
from bash2com.text.features import Feature, opens_with
from bash2com.text.wording import Wording, separated

# A program with more nodes than this would make a sentence that nobody reads.
_MOST_NODES = 56
_MOST_STATEMENTS = 7
_EXIT, _NEXT = tree.Keyword("exit"), tree.Keyword("next")
_SETTINGS = {"FS": "splitting fields at {0}", "OFS": "with {0} as the output separator"}


def summary(words: Statements, inputs: list[Value]) -> Clause | None:
    script = words.script
    rules = [item for item in script.items if isinstance(item, tree.Rule)]
    if not rules or len(rules) < len(script.items) or not within(script, _MOST_NODES):
        return None
    if any(_hides_meaning(node) for node in words.nodes):
        return None
    return _Summary(words, inputs, rules).clause()


def _hides_meaning(node: Node) -> bool:
    """A hole is taken as a plain value only where nothing else would make sense."""
    if isinstance(node, tree.Switch) or node in (tree.Phase("BEGINFILE"), tree.Phase("ENDFILE")):
        return True
    takes_values = isinstance(
        node, tree.String | tree.Field | tree.Binary | tree.Call | tree.Assign
    )
    return not takes_values and any(isinstance(child, Hole) for child in children(node))


class _Summary(Totals):
    def clause(self) -> Clause | None:
        settings = self._settings() if self.main or self.end else []
        clause = self.total()
        if not self.begin:
            clause = (
                clause or self._ending() or self._lookup() or self._between() or self._selection()
            )
        clause = clause or self._in_steps()
        return clause and replace(clause, modifiers=(*clause.modifiers, *settings))

    def _settings(self) -> list[Wording]:
        """Take the separators out of the start of `BEGIN`."""
        settings = []
        while True:
            match self.begin:
                case [tree.Assign("=", tree.Name(name), tree.String((_, *_)) as text), *rest] if (
                    name in _SETTINGS and self.words.mentions[name] == 1
                ):
                    value = self.words.inside(text)
                    worded = separator(value) if name == "FS" else self.words.value(text)
                    settings.append(say(_SETTINGS[name], worded))
                    self.begin = rest
                case _:
                    return settings

    def _ending(self) -> Clause | None:
        match self.main, self.end:
            case [], [tree.Print("print", (tree.Name("NR"),), None)]:
                return Clause(gives=self.lines(None, "the number of lines"))
            case [], [tree.Print("print", items, None)] if all(map(is_of_line, items)):
                return Clause(gives=self._parts(items, self.lines(None, "the last line")))
        return None

    def _lookup(self) -> Clause | None:
        """`NR==FNR {a[$1]; next} $1 in a`, on two files."""
        match self.main:
            case [(first, [noted, skip]), (Node() as test, [tree.Print("print", items, None)])] if (
                first in FIRST_FILE and skip == _NEXT and not self.end
            ):
                entry = noted if isinstance(noted, tree.Element) else tree.written(noted)
            case _:
                return None
        negated = isinstance(test, tree.Unary) and test.operator == "!"
        single = all(not file.splat and not set("*?") & set(file.unquoted) for file in self.inputs)
        match entry, bare(test.operand) if negated and isinstance(test, tree.Unary) else test:
            case tree.Element(array, (known,)), tree.Binary("in", key, looked_in) if (
                array == looked_in and all(map(is_of_line, (known, key, *items)))
            ):
                if len(self.inputs) != 2 or not single or isinstance(noted, tree.Keyword):
                    return None
                old, new = self.inputs
                among = "not " if negated else ""
                if known == key == LINE:
                    lines = self.say(f"the lines of {{0}} that are {among}in {{1}}", new, old)
                else:
                    text = "the lines of {0} where {1} is " + among + "a value of {2} in {3}"
                    lines = self.say(
                        text, new, self.words.subject(key), self.words.subject(known), old
                    )
                return Clause(gives=self._parts(items, lines))
        return None

    def _between(self) -> Clause | None:
        """`/a/ {on = 1; next} /b/ {on = 0} on`."""
        match self.main:
            case [
                (tree.Regex() as first, up),
                (tree.Regex() as last, down),
                (tree.Name() as flag, body),
            ]:
                raising, lowering = tree.Assign("=", flag, ONE), tree.Assign("=", flag, ZERO)
            case _:
                return None
        if [up, down, body] != [[raising, _NEXT], [lowering], [PRINT]] or self.end:
            return None
        if flag.name not in self.words.flags:
            return None
        text = "{0} between one matching {1} and the next matching {2}, leaving those out"
        return Clause(gives=say(text, self.lines(None), *map(self.words.inside, (first, last))))

    def _parts(self, items: Sequence[Node], lines: Wording) -> Wording:
        match items:
            case () | (tree.Field(tree.Number("0")),):
                return lines
            case (tree.Call("tolower" | "toupper" as name, (whole,)),) if whole == LINE:
                return (f"the {name[2:]}-case form of ", lines)
            case (tree.Call("substr", (text, tree.Number("1"), tree.Number() as length)),):
                return (self.words.start_of(length), self._parts((text,), lines))
            case (tree.Joined((left, tree.String(), right) | (left, right)),):
                short = _is_short(left) and _is_short(right)
            case _:
                short = all(map(_is_short, items))
        named = self.words.values(items)
        # A name that opens with code would be taken for a file's.
        first = items[0].items[0] if isinstance(items[0], tree.Joined) else items[0]
        kind = "the text " if isinstance(first, tree.String) else "the value of "
        lead = kind if opens_with(named, Feature.CODE) else ""
        return (lead, named, " of " if short else ", for ", lines)

    def _selection(self) -> Clause | None:
        """One rule that only prints: which parts, of which lines."""
        match self.main, self.end:
            case [(pattern, [tree.Print(keyword, items, None), *rest])], [] if rest in (
                [],
                [_EXIT],
            ):
                layout = items[0] if keyword == "printf" and items else None
            case _:
                return None
        items = items[1:] if layout else items
        whole = items in ((), (LINE,))
        if whole and not rest and not layout and (unique := self._first_sightings(pattern)):
            return unique
        if not all(map(is_pure, (pattern, *items))) or (layout and not items):
            return None
        match pattern:
            case tree.Binary("==", tree.Name("NR"), tree.Number(number) as line) if (
                number.isdigit()
            ):
                lines: Wording = (self.say("line "), self.words.value(line), self.source)
                whole = False
            case _:
                several = "the lines" if pattern or (whole and not layout) else "each line"
                lines = self.lines(pattern, "the first line" if rest else several)
        chosen = self._parts(items, lines)
        if layout:
            formatted = ("in the format ", self.words.operand(layout))
            printed = (self.words.value(LINE), " of ", lines) if items == (LINE,) else chosen
            return Clause(gives=printed, modifiers=(formatted,))
        if self.inputs:
            return Clause(gives=chosen)
        return Clause(say("keep only {0}" if whole else "take {0}", chosen))

    def _first_sightings(self, pattern: Node | None) -> Clause | None:
        match pattern:
            case tree.Unary("!", tree.Step("++", tree.Element(_, (key,)), False)) if is_of_line(
                key
            ):
                text = (
                    "repeated lines" if key == LINE else "lines that repeat an earlier value of {0}"
                )
                repeats = self.say(text, self.words.subject(key))
            case _:
                return None
        if not self.inputs:
            return Clause(("drop ", repeats), modifiers=("keeping the order",))
        kept = say("{0} without {1}", self.inputs, repeats)
        return Clause(gives=kept, modifiers=("keeping the order",))

    def _in_steps(self) -> Clause | None:
        """Any short program, told in its own order."""
        words = self.words
        told = [*self.begin, *(one for rule in self.main for one in rule.body), *self.end]
        if len(told) > _MOST_STATEMENTS or not all(map(is_straight, told)):
            return None
        steps: list[Wording] = [words.sequence(self.begin)] if self.begin else []
        for index, (pattern, body) in enumerate(self.main):
            several = "the first line" if _EXIT in body else "the lines"
            skipped = any(_NEXT in rule.body or _EXIT in rule.body for rule in self.main[:index])
            every = "each line that gets this far" if skipped else "each line"
            lines = every if pattern is None else several
            which = (" ", words.which(pattern)) if pattern else ()
            source = () if self.main[1:] else self.source
            rule = ("for ", self.say(lines), source, which, ", ", words.sequence(body))
            opening = self.say("go through the lines{0}: ", self.source)
            steps.append((opening, rule) if self.main[1:] and not index else rule)
        if self.end:
            when = "at the end" if self.main else ("after reading ", self.lines(None))
            steps.append((when, ", ", words.sequence(self.end, ending=True)))
        return Clause(separated(steps or ["do nothing"], "; "), compound=len(steps) > 1)


def _is_short(node: Node) -> bool:
    """Whether "of each line" can follow its name."""
    match node:
        case tree.Call("length" | "tolower" | "toupper", arguments):
            return all(isinstance(argument, tree.Field) for argument in arguments)
    return isinstance(node, tree.Field) or node in (NR, tree.Name("NF"))
