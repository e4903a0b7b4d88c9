"""What a long function does besides its effects and results: it asks, tests, calls and shows."""

import re
from collections.abc import Iterator

from bash2com.flow.calls import Definition
from bash2com.flow.functions import deeds, interface, naming, printing
from bash2com.flow.functions.main_path import ANY, gives_up
from bash2com.flow.functions.steps import body_of, called_by, command_of, sole_command
from bash2com.flow.graph import Step
from bash2com.phrasing import lists, targets
from bash2com.phrasing.clause import Test
from bash2com.phrasing.functions import names
from bash2com.phrasing.functions.body import FILTERS, Body, Point, is_short
from bash2com.phrasing.functions.brevity import cited, few, length
from bash2com.shell import tree, walk
from bash2com.text.identifiers import asks_a_question, words_of
from bash2com.text.wording import Quote, Wording, listed, marked_up, phrase, separated

_LONGEST_MESSAGE = 70
_MOST_STEPS_NAMED = 4
_MOST_WORDS_OF_TESTS = 18
_MOST_READ = 6
_LONGEST_TEST = 300
_EMPTINESS = re.compile(r'(?:\[\[?|test) +(?:! +)?(?:-[nz] +)?"?\$\{?(\w+)(?::?-)?\}?"?[ \];]*')
_COUNT_OF_ARGUMENTS = re.compile(r'(?:\[\[?|test) +"?\$#"? +\S+ +"?\d+"?[ \];]*')
_PLUMBING = FILTERS | {"echo", "printf", "[", "test", "true", "false", ":", "sleep", "tee", "tput",
                       "which", "type", "command", "mktemp", "clear", "date", "logger",
                       "stty", "dialog", "whiptail"}  # fmt: skip


def usage(body: Body) -> Iterator[Point]:
    shown = [each.step for each in body.prints if each.kind == "usage"]
    texts = [each.step for each in body.prints if each.kind in ("text", "message")]
    if body.sure(shown):
        yield Point("print the usage text", True, 10, whole=True)
    elif texts and names.speaks_of_help(body.definition.name):
        yield Point("print the help text", body.sure(texts), 10, whole=True)


def arguments(body: Body) -> Iterator[Point]:
    definition = body.definition
    choices, dispatch = interface.choices(definition), definition.dispatch
    is_open = body.given == ANY or body.path.undecided
    if len(choices) > 1 and is_open and dispatch and isinstance(dispatch[0].node, tree.Case):
        subject = targets.as_written(dispatch[0].node.subject.text)
        words = few([word for word, _ in choices], 3, "or")
        yield Point(("act on ", subject, " (", words, ")"), True, 8)
    if options := interface.options(definition):
        parses = {"parse", "options", "opts", "args", "arguments"} & {*words_of(definition.name)}
        consumes = any(step.name in ("shift", "getopts") for step in body.steps)
        verb = "parse" if parses or consumes else "look for"
        wording = (verb, " the option", "s " if options[1:] else " ", few(options, 3))
        yield Point(wording, True, 10 if parses else 3, kinds=frozenset({"options"}), whole=True)


def _reads_the_terminal(step: Step) -> bool:
    return isinstance(step.node, tree.Simple) and any(
        r.target.text == "/dev/tty" for r in step.node.redirects
    )


def questions(body: Body) -> Iterator[Point]:
    asked: dict[Step, str] = {}
    for step in body.steps:
        name, given = command_of(step.node)
        if name in ("dialog", "whiptail"):
            flag = "--title"
        elif name == "read" and (not body.is_fed(step) or _reads_the_terminal(step)):
            flag = "-[a-z]*p"
        else:
            continue
        prompts = [given[i + 1 : i + 2] for i, w in enumerate(given) if re.fullmatch(flag, w.text)]
        before = [each.text for each in body.prints if 0 < step.order - each.step.order <= 2]
        if prompts or name != "read":
            asked[step] = printing.text_of("", prompts[0]) if prompts else ""
        elif before and not step.scope.rounds:
            asked[step] = before[-1]
    if asked:
        first = next(iter(asked))
        text = _message(asked[first])
        wording: Wording = ("ask ", cited(text), " and more" * (len(asked) > 1))
        if first.name != "read":
            wording = ("show the dialog ", cited(text)) if text else "show a dialog"
        elif not text:
            wording = "ask the user for input"
        yield Point(wording, body.sure([first]), 7, first.order, frozenset({"asks"}))


def checks(body: Body) -> Iterator[Point]:
    """What its status depends on: the last test, the guards, or else its conditions."""
    definition = body.definition
    guards = [each for each in body.path.guards if not _asks_for_an_argument(body, each.condition)]
    is_named = names.speaks_of_testing(definition.name)
    statuses = interface.statuses(definition)
    last = body_of(definition)[-1:]
    is_guarded = (
        body.path.failing.intersection(body.graph.between(last[0].start, last[0].end))
        if last
        else ()
    )
    verdict = _test(body, last) if is_named and not is_guarded else None
    judges = verdict or statuses.returned or statuses.exited or guards
    if verdict:
        opening, tests = "check whether ", [(last, True)]
    elif guards:
        # `a && b` reads better as the reason to fail than turned round.
        joins = any(each.condition[0].operators and not each.must_hold for each in guards[:2])
        opening = "fail if " if joins else "check that "
        tests = [(each.condition, each.must_hold != joins) for each in guards]
    else:
        nodes = [step.node for step in body.steps if isinstance(step.node, tree.If)]
        tests = [
            (branch.condition, True)
            for node in nodes
            if not judges or _leaves(body, node)
            for branch in node.branches
            if branch.condition and not _asks_for_an_argument(body, branch.condition)
            if not _only_skips(branch)
        ]
        opening, tests = "check whether ", tests if is_named or judges else []
    found = {
        test.holds if holds else test.fails: body.graph.between(
            condition[0].start, condition[0].end
        )
        for condition, holds in tests[:_MOST_READ]
        if (test := _test(body, condition))
    }
    sure = [wording for wording, steps in found.items() if body.sure(steps)]
    shown = list({phrase(each): each for each in sure or found}.values())[:2]
    if shown:
        shown = shown if length(tuple(shown)) <= _MOST_WORDS_OF_TESTS else shown[:1]
        joint = ", or if " if opening == "fail if " else " and " + opening.removeprefix("check ")
        branches = sum(isinstance(step.node, tree.If) for step in body.steps)
        others = max(len(tests), branches) > len(shown) or bool(verdict and body.path.guards)
        wording = (opening, separated(shown, joint), ", among other checks" * others)
        acts = any(
            d.is_own and d.effect.kind != "unknown" for d in deeds.changes(definition, body.given)
        )
        rank = 2 if not is_named or (acts and not judges) else 7 if sure else 4 if judges else 1
        kinds = frozenset({"status", "tests"} if judges else {"tests"})
        yield Point(wording, bool(sure), rank, kinds=kinds)


def _only_skips(branch: tree.Branch) -> bool:
    name, given = command_of(sole_command(branch.body))
    return name == "return" and not given


def _asks_for_an_argument(body: Body, condition: tree.Body) -> bool:
    """Whether a test only sees that an argument was given, which is not what a caller asks."""
    code = body.graph.source.text[condition[0].start : condition[-1].end]
    if _COUNT_OF_ARGUMENTS.fullmatch(code):
        return True
    found = _EMPTINESS.fullmatch(code)
    copies = {each.name for each in interface.arguments(body.definition)}
    return found is not None and (found[1].isdigit() or found[1] in copies)


def _leaves(body: Body, node: tree.If) -> bool:
    """Whether the function's status may be settled inside it."""
    steps = body.graph.between(node.start, node.end)
    is_last = node.end >= body_of(body.definition)[-1].pipelines[-1].stages[-1].end
    return is_last or any(s.name in ("return", "exit") or s in body.path.failing for s in steps)


def _test(body: Body, condition: tree.Body) -> Test | None:
    if len(condition) != 1 or any(map(walk.bodies, walk.stages(condition))):
        return None
    if any(command_of(each)[0] in ("exit", "return") for each in walk.stages(condition)):
        return None
    code = body.graph.source.text[condition[0].start : condition[0].end]
    if "$?" in code or "${?}" in code or len(code) > _LONGEST_TEST:
        return None
    clause, lead, test, step = lists.condition(body.reader(), condition)
    if clause.test is None or lead or step is not None:
        return None
    return test if is_short(test.holds, _MOST_WORDS_OF_TESTS + 4) else None


def wrapping(body: Body) -> Iterator[Point]:
    """Whether it hands all its arguments to something that runs them."""
    if (found := interface.runs_arguments(body.definition)) and found[0]:
        again = ", perhaps more than once" * any(step.scope.rounds for step in found[1])
        told = ("run its later arguments as a command", again)
        yield Point(told, body.sure(found[1]), 9, whole=True)
    copies = [a.name for a in interface.arguments(body.definition) if a.onwards and a.name]
    spellings = {'"$@"', '"${@}"', *(f'"${{{name}[@]}}"' for name in copies)}
    running: dict[Step, bool] = {}
    for step in body.steps:
        words = (
            [word.text for word in step.node.words] if isinstance(step.node, tree.Simple) else []
        )
        if words and words[-1] in spellings and not interface.shifted(body.definition, step):
            called = called_by(body.definition, step)
            passes = called and all(map(interface.runs_arguments, called))
            before = {word.strip('"').rpartition("/")[2] for word in words[bool(passes) : -1]}
            if before <= {"sudo", "exec", "command"}:
                running[step] = "sudo" in before
    if running:
        how = ", through `sudo`" if all(running.values()) else ", perhaps through `sudo`"
        wording = (
            "run its arguments as a command",
            marked_up(how) if any(running.values()) else (),
        )
        yield Point(wording, body.sure(list(running)), 9, whole=True)


def _only_answers(definition: Definition) -> bool:
    is_silent = not any(each.kind != "value" for each in printing.prints(definition))
    return is_silent and printing.changes_nothing(definition) and not interface.results(definition)


def _is_a_step(body: Body, step: Step) -> bool:
    """Whether it calls, for more than an answer, a function or something that is not known."""
    name = step.name or ""
    if _may_delete(body, step):
        return True
    asks = step.scope.subshell in ("substitution", "pipe") and not names.speaks_of_a_request(name)
    if not name or asks or step in body.givers:
        return False
    if deeds.is_talk(body.definition, step) or naming.suggests_giving_up(name):
        return False
    if asks_a_question(name):
        return False
    if called := called_by(body.definition, step):
        if all(map(_only_answers, called)):
            return False
        return name != body.definition.name and not (
            step.scope.depth and all(map(gives_up, called))
        )
    return naming.is_unknown(name)


def _belies(body: Body, step: Step, lent: names.Lent) -> bool:
    """Whether a callee changes nothing, or only deletes, though its name says something else."""
    called = called_by(body.definition, step)
    if called and all(map(printing.changes_nothing, called)):
        return lent.needs.isdisjoint(("status", "value", "sets", "prints", "tests", "options"))
    done = [deed for each in called for deed in deeds.changes(each)]
    return bool(done) and all(deeds.deletes(d.effect) for d in done) and "delete" not in lent.needs


def calls(body: Body) -> Iterator[Point]:
    """The steps that it takes, in the words of their names where those read as steps."""
    steps: dict[str, list[Step]] = {}
    for step in body.steps:
        if step.name and _is_a_step(body, step):
            steps.setdefault(step.name, []).append(step)
    if not steps:
        return
    neighbours = {*body.definition.outer.module.script.function_names, *steps}
    lent = {
        name: found
        for name in steps
        if (found := names.lent(name, neighbours)) and not _belies(body, steps[name][0], found)
    }
    doing = [name for name in steps if name not in lent or "status" not in lent[name].needs]
    chosen = list(filter(names.speaks_of_a_request, doing)) if len(lent) < 2 else []
    chosen = chosen or doing or list(steps)
    worded = [name for name in chosen if name in lent]
    in_words = len(worded) > 1 and (len(worded) > 2 or 2 * len(worded) >= len(chosen))
    shown = (worded if in_words else chosen)[
        : _MOST_STEPS_NAMED - (len(chosen) > _MOST_STEPS_NAMED)
    ]
    deleting = [name for name in steps if _may_delete(body, steps[name][0])]
    apart = next((name for name in deleting if name not in shown), None)
    rest = len(chosen) - len(shown) - (apart in chosen)
    wording: Wording
    if in_words:
        told = [*dict.fromkeys(lent[name].wording for name in shown), *(["more"] if rest else [])]
        wording = (listed(told), ", by calling functions so named")
    else:
        for name in filter(names.speaks_of_a_request, shown):
            sending = [
                s
                for s in steps[name]
                if any(w.text.lower() == "post" for w in command_of(s.node)[1])
            ]
            steps[name] = sending[:1] or steps[name]
        told = [
            body.code(steps[n][0]) if len(steps[n]) == 1 and len(shown) < 3 else Quote(n)
            for n in shown
        ]
        is_function = any(called_by(body.definition, steps[name][0]) for name in shown)
        wording = (
            "call " if is_function else "run ",
            listed([*told, *([f"{rest} more"] if rest else [])]),
        )
    sure = all(body.sure(steps[name]) for name in shown)
    rank = 8 if in_words and len(shown) > 2 else 6 if in_words else 4
    rank = max(rank, 7 * any(map(names.speaks_of_a_request, shown)))
    stays = any(name in deleting for name in shown)
    yield Point(wording, sure, rank, steps[shown[0]][0].order, frozenset({"program"}), stays)
    if apart:
        uses = steps[apart]
        yield Point(("run ", Quote(apart)), body.sure(uses), 4, uses[0].order, stays=True)


def _may_delete(body: Body, step: Step) -> bool:
    return naming.suggests_deleting(step.name or "") and not called_by(body.definition, step)


def programs(body: Body) -> Iterator[Point]:
    """The last program that it runs for the user to see, where that changes nothing."""
    changing = {deed.step for deed in deeds.changes(body.definition, body.given)}
    shown = [
        deed.step
        for deed in deeds.effects(body.definition, body.given)
        if deed.is_own and deed.program and deed.program not in _PLUMBING
        if deed.step.output is body.graph.output and deed.step not in changing
        if not body.is_fed(deed.step)
    ]
    for step in list(dict.fromkeys(shown))[::-1][:_MOST_READ]:
        if wording := body.sentence(step):
            yield Point(wording, body.sure([step]), 5, step.order, frozenset({"prints"}))
            return
    if shown and shown[-1].name:
        same = [step for step in shown if step.name == shown[-1].name]
        sure = len({body.code(step) for step in same}) == 1 and body.sure(same)
        yield Point(("run ", body.code(shown[-1])), sure, 3, shown[-1].order)


def in_the_shell(body: Body) -> Iterator[Point]:
    inner = {s.node.name.text: s for s in body.steps if isinstance(s.node, tree.Function)}
    if inner:
        sure = all(body.sure([step]) for step in list(inner.values())[:3])
        yield Point(("define ", few(list(inner), 2)), sure, 2)
    moves = [step for step in body.steps if step.name == "cd" and not step.scope.subshell]
    if len(moves) == 1 and (given := command_of(moves[0].node)[1]):
        yield Point(("change to ", targets.as_written(given[-1].text)), body.sure(moves), 2)
    pauses = [step for step in body.steps if step.name == "sleep"]
    if pauses and all(step.scope.rounds for step in pauses):
        yield Point("wait in a loop", body.sure(pauses), 3, kinds=frozenset({"waits"}))


def messages(body: Body) -> Iterator[Point]:
    """Only what it spells out itself: a logger may show nothing."""
    definition = body.definition
    if naming.suggests_logging(definition.name) and interface.arguments(definition):
        echoes = [
            s
            for s in body.steps
            if s.name in ("echo", "printf")
            and any(e.inner in ("1", "2", "*", "@") for e in s.expansions)
        ]
        if echoes and printing.streams(definition) - {"log"}:
            yield Point("print the given message", body.sure(echoes), 8, whole=True)
    told = [
        each
        for each in body.prints
        if each.kind in ("message", "text") and each.streams - {"log"}
        if all(map(printing.echoes, called_by(body.definition, each.step)))
    ]
    for each in told[:_MOST_READ]:
        if text := _message(each.text):
            wording = ("print ", cited(text), " and more" * (len(told) > 1))
            rank = 4 if 2 * len(told) > len(body.steps) or body.sure([each.step]) else 2
            yield Point(wording, body.sure([each.step]), rank, 0, frozenset({"prints", "message"}))
            return
    if told:
        sure = body.sure([each.step for each in told])
        yield Point("print a text", sure, 1, kinds=frozenset({"prints"}))


def _message(text: str) -> str:
    """A message without the colours and marks around it; empty if it is no short sentence."""
    bare = printing.DECORATION.sub("", text[: 4 * _LONGEST_MESSAGE])
    trimmed = re.sub(r"^(?:\\+[a-z]|[^\w$'\"\[(])+", "", bare).rstrip(" .:")
    plain = len(trimmed) <= _LONGEST_MESSAGE and not re.search(r'\$\(|["\n\\`]', trimmed)
    return trimmed if plain and re.match(r"(?:\$\w+ )?[A-Za-z]", trimmed) else ""
