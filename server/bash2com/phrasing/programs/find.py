"""find: its start points, the tests that choose files, and what is done with them."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bash2com.phrasing.breakdown import note_operand, note_option
from bash2com.phrasing.clause import Clause, Tokens, concatenated, say
from bash2com.phrasing.context import Context
from bash2com.phrasing.filling import Unfit
from bash2com.phrasing.programs import find_tests
from bash2com.phrasing.programs.xargs import run_on_items
from bash2com.semantics.arguments import Call, Given
from bash2com.semantics.values import Value, enumerated
from bash2com.text.wording import AnyOrder, Wording, separated

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_ACTIONS = (*_RUNS, "-delete", "-print", "-print0", "-printf", "-ls", "-quit")
_ANY_KIND = "files and directories"
_NEUTRAL = ("-a", "-and", "-P", "-depth", "-noleaf", "-nowarn", "-ignore_readdir_race")
_SCOPES = {
    "-L": "following symbolic links",
    "-follow": "following symbolic links",
    "-H": "following links among the start points",
    "-xdev": "staying on one file system",
    "-mount": "staying on one file system",
    "-daystart": "counting time from the start of the day",
}
_PUNCTUATION = {
    "(": "groups the tests up to its `)`",
    ")": "ends the group",
    "!": "true if the test that follows is false",
    ",": "evaluates both sides, whatever the first gives",
}


@dataclass
class _Primary:
    name: str
    values: Sequence[Value] = ()
    command: Clause | None = None
    ending: str = ""


@dataclass
class _Search:
    noun: str = _ANY_KIND
    adjectives: list[str] = field(default_factory=list)
    qualifiers: list[Wording] = field(default_factory=list)
    scopes: list[Wording] = field(default_factory=list)
    actions: list[_Primary] = field(default_factory=list)
    where: str = " (under|in) {0}"


def read(context: Context, call: Call, arguments: Sequence[Value]) -> Clause | None:
    context.note(call.names[0][0], "command", call.entry.purpose)
    rest = deque(arguments)
    primaries = []
    while rest and rest[0].text in ("-H", "-L", "-P"):
        primaries.append(_primary(context, call, rest))
    options = len(primaries)
    starts: list[Value] = []
    while rest and not re.match(r"-.|[(!]$", rest[0].text):
        if starts and (rest[0].splat or rest[0].written.startswith("$")):
            break  # It may hold tests just as well as more places to search.
        starts.append(rest.popleft())
        note_operand(context, starts[-1], "where to start searching")
    while rest:
        primaries.append(_primary(context, call, rest))
    commands = [primary.command for primary in primaries if primary.command]
    risks = [risk for command in commands for risk in command.risks]
    if any(primary.name == "-delete" for primary in primaries):
        risks.append("deletes everything that it finds, for good")
    try:
        clause = _worded(_search(primaries), starts)
    except Unfit:
        place = _place(starts)
        tail = [*arguments[:options], *arguments[options + len(starts) :]]
        if not tail:
            return None
        code = Value.of(" ".join(value.written or value.text for value in tail), 0, 0)
        worded = say("search {0} with the `find` expression {1}", place, code)
        return Clause(worded, risks=tuple(risks), known=False, obvious=True)
    tokens: Tokens = ("find", *starts)
    for primary in primaries:
        inner = primary.command.tokens if primary.command else primary.values
        tokens = concatenated(
            tokens, [primary.name], inner, [primary.ending] if primary.ending else []
        )
    known = all(command.known for command in commands)
    return replace(clause, risks=tuple(risks), tokens=tokens, known=known, program="find")


def _primary(context: Context, call: Call, rest: deque[Value]) -> _Primary:
    word = rest.popleft()
    name = word.text
    if name in _PUNCTUATION:
        context.note(word, "operator", _PUNCTUATION[name])
        return _Primary(name)
    option = call.entry.options.get(name)
    if name not in _RUNS:
        wanted = option.values if option else 0
        values = tuple(rest.popleft() for _ in range(min(wanted, len(rest))))
        note_option(context, Given(option, word.written or name, word, values))
        complete = option is not None and len(values) == wanted
        return _Primary({"-not": "!", "-or": "-o"}.get(name, name) if complete else "?", values)
    note_option(context, Given(option, name, word, ()))
    words: list[Value] = []
    while (
        rest
        and rest[0].text != ";"
        and not (rest[0].text == "+" and words and words[-1].text == "{}")
    ):
        words.append(rest.popleft())
    if not rest or not words:
        return _Primary("?")
    ending = rest.popleft()
    one_by_one = ending.text == ";"
    how = "once for each file" if one_by_one else "on many files at a time"
    context.note(ending, "operator", f"ends the command, which runs {how}")
    return _Primary(name, words, run_on_items(context, words, "{}", one_by_one), ending.text)


def _misleads(primaries: list[_Primary]) -> bool:
    """Whether one primary takes from another the meaning that it has alone."""
    names = [primary.name for primary in primaries]
    tests_links = any(p.name in ("-type", "-xtype") and "l" in p.values[0].text for p in primaries)
    before_daystart = names[: names.index("-daystart")] if "-daystart" in names else []
    return (
        ("-prune" in names and ("-depth" in names or "-delete" in names))
        or (tests_links and ("-L" in names or "-follow" in names))
        or any(name.endswith(("time", "min")) for name in before_daystart)
    )


def _search(primaries: list[_Primary]) -> _Search:
    if _misleads(primaries):
        raise Unfit
    search = _Search()
    rest = deque(_without_scopes(search, primaries))
    names = [primary.name for primary in rest]
    if "-prune" in names and set(names[names.index("-prune") + 1 :]) <= set(_ACTIONS):
        del rest[names.index("-prune")]
        search.scopes.append("without descending into them")
    elif "-prune" in names and names[names.index("-prune") + 1 :][:1] == ["-o"]:
        skipped = [rest.popleft() for _ in range(names.index("-prune"))]
        rest.popleft(), rest.popleft()
        if not any(primary.name in _ACTIONS for primary in rest):
            raise Unfit
        search.scopes.append(say("skipping anything {0}", _alternatives(skipped, grouped=True)))
    elif "-o" in names and "(" not in names and not set(names) & set(_ACTIONS):
        search.qualifiers.append(_alternatives(list(rest), grouped=False))
        return search
    while rest:
        primary = rest.popleft()
        if primary.name in _ACTIONS:
            search.actions.append(primary)
        elif search.actions:
            raise Unfit  # A test after an action does not limit that action.
        elif primary.name == "(":
            search.qualifiers.append(_alternatives([primary, *_group(rest)], grouped=True))
        elif primary.name == "!" and rest and rest[0].name == "(":
            excluded = _alternatives(_group(rest), grouped=True)
            search.scopes.append(say("leaving out those {0}", excluded))
        elif primary.name == "!" and rest:
            negated = rest.popleft()
            search.qualifiers.append(
                find_tests.qualifier(negated.name, negated.values, negated=True)
            )
        elif primary.name == "-type" and search.noun == _ANY_KIND:
            search.noun = find_tests.kind(primary.values[0])
        elif primary.name == "-empty":
            search.adjectives.append("empty ")
        else:
            search.qualifiers.append(find_tests.qualifier(primary.name, primary.values))
    return search


def _group(rest: deque[_Primary]) -> list[_Primary]:
    """Take the primaries up to and with the next `)`."""
    group: list[_Primary] = []
    while rest and not (group and group[-1].name == ")"):
        group.append(rest.popleft())
    return group


def _without_scopes(search: _Search, primaries: list[_Primary]) -> list[_Primary]:
    """Word the options that hold wherever they stand, and return the rest."""
    depths = {p.name: p.values[0] for p in primaries if p.name in ("-mindepth", "-maxdepth")}
    for name, depth in depths.items():
        if (name, depth.text) == ("-maxdepth", "1"):
            search.where = " directly in {0}"
        elif (name, depth.text) == ("-maxdepth", "0"):
            search.where = " at {0} itself"
            search.scopes.append("without descending")
        elif (name, depth.text) == ("-mindepth", "1"):
            search.scopes.append("leaving out the starting point")
        elif depth.number is None or depth.text == "0":
            raise Unfit
        else:
            bound = "at most" if name == "-maxdepth" else "at least"
            search.scopes.append(say(f"{bound} {{0}} levels (deep|down)", depth.number))
    search.scopes += [_SCOPES[p.name] for p in primaries if p.name in _SCOPES]
    rest = [p for p in primaries if p.name not in (*depths, *_SCOPES, *_NEUTRAL)]
    if not any(p.name == "-daystart" for p in primaries):
        return rest
    return [
        _Primary(f"{p.name} today")
        if p.name.endswith("time") and p.values[0].text in ("0", "-1")
        else p
        for p in rest
    ]


def _alternatives(primaries: list[_Primary], grouped: bool) -> Wording:
    """Single tests with `-o` between them."""
    if grouped and len(primaries) != 1:
        if len(primaries) < 3 or (primaries[0].name, primaries[-1].name) != ("(", ")"):
            raise Unfit
        primaries = primaries[1:-1]
    tests = primaries[::2]
    if len(primaries) % 2 == 0 or any(primary.name != "-o" for primary in primaries[1::2]):
        raise Unfit
    if {test.name for test in tests} in ({"-name"}, {"-iname"}, {"-path"}):
        return find_tests.qualifier(tests[0].name, [test.values[0] for test in tests])
    worded = [find_tests.qualifier(test.name, test.values) for test in tests]
    return ("either ", separated(worded, " or ")) if len(worded) > 1 else worded[0]


def _place(starts: list[Value]) -> Wording:
    here = [start.text for start in starts] in ([], ["."], ["./"])
    return "the current directory" if here else enumerated(starts)


def _worded(search: _Search, starts: list[Value]) -> Clause:
    place = _place(starts)
    where = say(search.where, place)
    first, others = search.qualifiers[:1], search.qualifiers[1:]
    chosen = (" ", *first, AnyOrder(tuple((" and ", q) for q in others))) if first else ()
    found = ("the ", *search.adjectives, search.noun, where, chosen)
    names = [action.name for action in search.actions]
    modifiers = list(search.scopes)
    how: list[Wording] = []
    # A command that runs on one file at a time is a test for the actions after it.
    decides = bool(names) and search.actions[0].ending == ";"
    if decides and names[1:] == ["-print"]:
        how.append("printing the path of those for which that succeeds")
        names.pop()
    if decides and names[1:] == ["-quit"]:
        how.append("stopping once that succeeds")
        names.pop()
    if names[-1:] == ["-quit"] and len(names) == 2:
        modifiers.append("stopping at the first")
        names.pop()
    if len(names) == 2 and "-print" in names and set(names) & {"-delete", *_RUNS}:
        modifiers.append("printing each path")
        names.remove("-print")
    if len(names) > 1 or names == ["-quit"]:
        raise Unfit
    action = next((a for a in search.actions if a.name in names), _Primary("-print"))
    if action.name == "-delete":
        return Clause(("delete ", found), modifiers=tuple(modifiers))
    if action.command is None:
        modifiers += {"-print0": ["separated by NULs"], "-ls": ["with details"]}.get(
            action.name, []
        )
        modifiers += [say("in the format {0}", value) for value in action.values]
        return Clause(say("(find|list) {0}", found), found, modifiers=tuple(modifiers))
    how += [
        *(["from its own directory"] if action.name.endswith("dir") else []),
        *(["asking first"] if action.name.startswith("-ok") else []),
    ]
    searched = Clause(("find ", found), modifiers=tuple(modifiers)).action()
    done = replace(action.command, modifiers=(*action.command.modifiers, *how))
    return Clause((searched, ", and " if modifiers or others else " and ", done.action()))
