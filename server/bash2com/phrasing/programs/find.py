"""find: its start points, the tests that choose files, and what is done with them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bash2com.languages import find
from bash2com.languages.find import ACTIONS, OPTIONS, Node, Operation, Primary, Search
from bash2com.phrasing.clause import Clause, Tokens, concatenated, say
from bash2com.phrasing.context import Context
from bash2com.phrasing.filling import Unfit
from bash2com.phrasing.programs import find_parts
from bash2com.phrasing.programs.find_choice import Chooser, alternatives, conjuncts
from bash2com.phrasing.programs.xargs import run_on_items
from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value, enumerated
from bash2com.text.wording import Wording, separated

_DEEDS = ACTIONS | {"-quit", "-prune"}
_SCOPES = {
    "-L": "following symbolic links",
    "-follow": "following symbolic links",
    "-H": "following links among the start points",
    "-xdev": "staying on one file system",
    "-mount": "staying on one file system",
    "-daystart": "counting time from the start of the day",
}
_LISTINGS = {
    "-print": (),
    "-print0": ("separated by NULs",),
    "-ls": ("with details",),
    "-printf": ("in the format {0}",),
}
_DEEDS_IN_TURN = {
    "-print": "print each path",
    "-print0": "print each path with a NUL after it",
    "-ls": "list each one with details",
    "-printf": "print {0} for each one",
    "-fprint": "write the paths to {0}",
    "-fprint0": "write the paths to {0}, each with a NUL after it",
    "-fprintf": "write {1} to {0} for each one",
    "-fls": "write a detailed list of them to {0}",
    "-delete": "delete each one, except any directories that are not empty by then",
    "-quit": "stop searching",
}
# These tests have a sure answer for a start point.
_BY_NAME_OR_KIND = {"-type", "-name", "-iname", "-path", "-ipath", "-wholename", "-true"}
_MAX_BRANCHES = 3


@dataclass
class _Branch:
    """One side of `-o`: the tests, then what is done."""

    tests: list[Node] = field(default_factory=list)
    deeds: list[Primary] = field(default_factory=list)
    idle: list[Node] = field(default_factory=list)  # The tests after the last action.

    @property
    def names(self) -> list[str]:
        return [deed.name for deed in self.deeds]


def read(context: Context, call: Call, arguments: Sequence[Value]) -> Clause | None:
    context.note(call.names[0][0], "command", call.entry.purpose)
    search = find.parse([word.program for word in arguments], _splitting(arguments))
    if search is None:
        find_parts.note_refused(context, call, arguments)
        return None
    find_parts.note(context, call, search, arguments)
    reader = _Reader(context, search, arguments)
    try:
        clause = reader.clause()
    except Unfit:
        tail = [word for index, word in enumerate(arguments) if index not in search.starts]
        code = Value.of(" ".join(value.written or value.text for value in tail), 0, 0)
        worded = say("search {0} with the `find` expression {1}", reader.place, code)
        return Clause(worded, known=False, obvious=True)
    known = all(command.known for command in reader.commands.values())
    return replace(clause, tokens=reader.tokens(), known=known, program="find")


def _splitting(words: Sequence[Value]) -> set[int]:
    return {
        index
        for index, word in enumerate(words)
        if word.splat or any(hole.content.splits for hole in word.holes)
    }


def _branch(node: Node) -> _Branch:
    branch = _Branch()
    for item in conjuncts(node):
        if isinstance(item, Primary) and item.name in _DEEDS and not branch.idle:
            branch.deeds.append(item)
        elif any(isinstance(n, Primary) and n.name in _DEEDS for n in find.walk(item)):
            raise Unfit
        else:
            (branch.idle if branch.deeds else branch.tests).append(item)
    return branch


class _Reader:
    def __init__(self, context: Context, search: Search, words: Sequence[Value]) -> None:
        self.search, self.words = search, words
        self.names = [primary.name for primary in search.primaries()]
        self.starts = [words[index] for index in search.starts]
        self.here = [start.text for start in self.starts] in ([], ["."], ["./"])
        self.place = "the current directory" if self.here else enumerated(self.starts)
        self.chooser = Chooser(search, words)
        self.commands = {
            primary: run_on_items(context, self._values(primary), "{}", self._decides(primary))
            for primary in search.primaries()
            if primary.ending is not None
        }

    def _values(self, primary: Primary) -> list[Value]:
        return self.chooser.values(primary)

    def _decides(self, primary: Primary) -> bool:
        """A command that runs on one file at a time is a test for the actions after it."""
        return primary.ending is not None and self.words[primary.ending].text == ";"

    def tokens(self) -> Tokens:
        runs: dict[int, Tokens] = {}
        for node in (*self.search.leading, *find.walk(self.search.expression)):
            if isinstance(node, Operation):
                texts = {mark: self.words[mark].text for mark in node.marks}
                runs |= {m: ({"-not": "!", "-or": "-o"}.get(t, t),) for m, t in texts.items()}
            elif isinstance(node, Primary):
                inner = self.commands[node].tokens if node in self.commands else self._values(node)
                ending = [] if node.ending is None else [self.words[node.ending].text]
                runs[node.at] = concatenated([node.name], inner, ending)
        return concatenated(["find", *self.starts], *(runs[index] for index in sorted(runs)))

    def _misleads(self) -> bool:
        """Whether one primary takes from another the meaning that it has alone."""
        names = set(self.names)
        types = [p for p in self.search.primaries() if p.name in ("-type", "-xtype")]
        tests_links = any(p.name == "-xtype" or "l" in self._values(p)[0].text for p in types)
        too_early = self.names[: self.names.index("-daystart")] if "-daystart" in names else []
        return (
            "-files0-from" in names
            or any(name.endswith(("time", "min")) for name in too_early)
            or ("-prune" in names and bool(names & {"-depth", "-d", "-delete"}))
            or (tests_links and bool(names & {"-L", "-follow"}))
        )

    def clause(self) -> Clause:
        if self.search.opaque or self._misleads():
            raise Unfit
        expression = self.search.expression
        if expression is None or not _DEEDS.intersection(self.names):
            return self._single(_Branch(conjuncts(expression) if expression else []), [])
        *earlier, last = map(_branch, alternatives(expression))
        if earlier and not last.deeds and all(branch.names == ["-prune"] for branch in earlier):
            pruned = self.chooser.either([branch.tests for branch in earlier])
            also = ("and also, without descending into them, anything ", pruned)
            return self._single(last, [also])
        if any(branch.idle or branch.names not in ([], ["-prune"]) for branch in earlier):
            return self._by_cases([*earlier, last])
        if earlier and not ACTIONS.intersection(last.names):
            raise Unfit
        skipped = [branch.tests for branch in earlier if branch.deeds]
        passed = [branch.tests for branch in earlier if not branch.deeds]
        if skipped and passed:
            raise Unfit
        if passed:
            why = ", since the action belongs only to the last side of `-o`"
            left_out = say(f"leaving out those {{0}}{why}", self.chooser.either(passed))
            return self._single(last, [left_out])
        skips = [say("skipping anything {0}", self.chooser.either(skipped))] if skipped else []
        return self._single(last, skips)

    def _scope(self) -> tuple[Wording, list[Wording]]:
        """Where it looks, by the options that hold wherever they stand."""
        where = " under {0}"
        scopes: list[Wording] = []
        options = {primary.name: primary for primary in self.search.options()}
        for name in (name for name in options if name in ("-mindepth", "-maxdepth")):
            (depth,) = self._values(options[name])
            if (name, depth.text) == ("-maxdepth", "1"):
                where = " directly in {0}"
            elif (name, depth.text) == ("-maxdepth", "0"):
                where = " at {0} itself"
                scopes.append("without descending")
            elif (name, depth.text) == ("-mindepth", "1"):
                scopes.append("leaving out the starting point")
            elif depth.number is None:
                raise Unfit
            elif depth.text != "0":
                bound = "at most" if name == "-maxdepth" else "at least"
                scopes.append(say(f"{bound} {{0}} levels deep", depth.number))
        # Of `-H`, `-L` and `-P`, the last wins.
        overruled = [name for name in self.names if name in ("-H", "-L", "-P")]
        kept = [name for name in options if name not in overruled or name == overruled[-1]]
        scopes += dict.fromkeys(_SCOPES[name] for name in kept if name in _SCOPES)
        return say(where, self.place), scopes

    def _including_start(self, action: Primary | None) -> list[Wording]:
        depth = self.search.option("-maxdepth")
        if (depth and depth.text == "0") or not self.search.start_reaches(action):
            return []
        if self.here and action and action.name == "-delete":
            return []  # find never deletes `.`.
        decidable = set(self.names) - _DEEDS - OPTIONS <= _BY_NAME_OR_KIND and len(self.starts) < 9
        sure = decidable and all(self.search.start_reaches(action, s) for s in self.search.starts)
        if self.starts[1:] or any(s.splat or set("*?") & set(s.unquoted) for s in self.starts):
            return ["including the starting points themselves" + " if they qualify" * (not sure)]
        start = "that directory" if self.here else self.place
        return [("including ", start, " itself" + " if it qualifies" * (not sure))]

    def _single(self, branch: _Branch, exceptions: list[Wording]) -> Clause:
        where, modifiers = self._scope()
        choice = self.chooser.choice(branch.tests)
        found = choice.found(where)
        deeds = [deed for deed in branch.deeds if deed.name != "-prune"]
        first = deeds[0] if deeds else None
        if "-prune" in branch.names:
            if branch.names[0] != "-prune" and any(map(self._decides, deeds)):
                raise Unfit
            modifiers.append("without descending into them")
        modifiers += [*self._including_start(first), *exceptions, *choice.remarks]
        if branch.idle and ("-prune" in branch.names or not deeds):
            raise Unfit
        late = ["with no regard to the tests after the action"] if branch.idle else []
        names = [deed.name for deed in deeds]
        how: list[Wording] = []
        if first and self._decides(first) and names[1:] in (["-print"], ["-quit"]):
            printing = "printing the path of those for which that succeeds"
            how.append(printing if deeds.pop().name == "-print" else "stopping once that succeeds")
        elif names[1:] == ["-quit"]:
            modifiers.append("stopping at the first")
            deeds.pop()
        elif len(names) == 2 and "-print" in names and set(names) & {"-delete", *find.RUNS}:
            modifiers.append("printing each path")
            del deeds[names.index("-print")]
        if names == ["-quit"]:
            raise Unfit
        only = deeds[0] if len(deeds) == 1 else None if deeds else Primary(-1, "-print")
        if only and only.name == "-delete":
            # Only when all that is in a directory goes too is it sure to be empty in its turn.
            partial = branch.tests or exceptions or "-maxdepth" in self.names
            if partial and choice.may_be_full_directory:
                which = "those" if choice.only_directories else "any directories"
                modifiers.append(f"except {which} that are not empty by then")
            return Clause(("delete ", found), modifiers=(*modifiers, *late))
        if only and only.name in _LISTINGS:
            modifiers += [say(text, *self._values(only)) for text in _LISTINGS[only.name]]
            return Clause(say("find {0}", found), found, modifiers=(*modifiers, *late))
        searched = Clause(("find ", found), modifiers=tuple(modifiers)).action()
        link = ", and " if modifiers or choice.qualifiers[1:] else " and "
        return Clause((searched, link, self._in_turn(deeds, [*how, *late])))

    def _in_turn(self, deeds: Sequence[Primary], last_modifiers: Sequence[Wording] = ()) -> Wording:
        if len(deeds) > _MAX_BRANCHES + 1:
            raise Unfit
        steps: list[Wording] = []
        for deed in deeds:
            how = list(last_modifiers) if deed is deeds[-1] else []
            if deed in self.commands:
                done = self.commands[deed]
                how += ["from its own directory"] * deed.name.endswith("dir")
                how += ["asking first"] * deed.name.startswith("-ok")
            elif deed.name in _DEEDS_IN_TURN:
                done = Clause(say(_DEEDS_IN_TURN[deed.name], *self._values(deed)))
            else:
                raise Unfit
            may_fail = self._decides(deed) or deed.name == "-delete"
            link = "; for those where that succeeds, " if may_fail else "; also "
            steps += [replace(done, modifiers=(*done.modifiers, *how)).action(), link]
        return tuple(steps[:-1])

    def _by_cases(self, branches: Sequence[_Branch]) -> Clause:
        """`A -exec … -o B -exec …`. What fails on one side goes on to the next."""
        if len(branches) > _MAX_BRANCHES or any(b.idle or not b.deeds for b in branches):
            raise Unfit
        where, modifiers = self._scope()
        reached = [b.deeds[0] for b in branches if self.search.start_reaches(b.deeds[0])]
        modifiers += ["starting points included"] if reached else []
        cases: list[Wording] = []
        for index, branch in enumerate(branches):
            earlier = [deed for before in branches[:index] for deed in before.deeds]
            may_fail = any(self._decides(deed) or deed.name == "-delete" for deed in earlier)
            rest = (
                "among the rest and any for which that failed, " if may_fail else "among the rest, "
            )
            choice = self.chooser.choice(branch.tests)
            found = Clause(("find ", choice.found(())), modifiers=tuple(choice.remarks)).action()
            done = "skip them" if branch.names == ["-prune"] else self._in_turn(branch.deeds)
            cases.append((rest if index else (), found, " and ", done))
        looked = Clause(("look at everything", where), modifiers=tuple(modifiers)).action()
        return Clause((looked, ": ", separated(cases, "; ")), compound=True)
