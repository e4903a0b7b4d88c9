"""The headlines of any statement: lists, branches and loops, from those of their commands."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from bash2com.flow.functions.steps import command_of
from bash2com.phrasing import compounds, expansions, lists, subjects
from bash2com.phrasing.chains import MAX_STEPS
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.headlines import (
    assignments,
    commands,
    conditions,
    gists,
    identifiers,
    pipelines,
    sequences,
    things,
)
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.conditions import Condition
from bash2com.phrasing.headlines.gists import Gist, Role
from bash2com.shell import tree, walk
from bash2com.text.forks import Fork, Grammar, Way, fork, optional, paths
from bash2com.text.identifiers import asks_a_question
from bash2com.text.wording import Quote

_NOTHING = Gist("do nothing", "note", 0)


def body(context: Context, statements: tree.Body) -> Gist:
    found = [and_or(context, each) for each in statements]
    return sequences.sequence(found) if found else _NOTHING


def _complete(context: Context, clause: Clause, node: tree.AndOr | tree.Command) -> Gist:
    done = gists.deeds_of(context, node)
    words = abridged(clause.action(), exact=bool(done.deletions))
    words = gists.owning_up(words, done.deletions)
    core: Grammar | None = fork(("run some commands", 3)) if clause.compound else None
    core = core and gists.owning_up(core, done.deletions)
    return Gist(words, rank=done.rank, deletes=done.deletions, core=core)


def and_or(context: Context, node: tree.AndOr) -> Gist:
    if not all(each.stages for each in node.pipelines):
        return _NOTHING
    if not node.operators and node.background is None:
        return pipeline(context, node.pipelines[0])
    clause = context.recalled(node) or lists.and_or(context, node, Input())
    complete = _complete(context, clause, node)
    is_plain = all(commands.is_as_it_seems(context, each) for each in walk.stages((node,)))
    found = _chain(context, node._replace(background=None)) if is_plain else None
    if found is None:
        return complete
    if node.background:
        core = found.core and (found.core, " in the background")
        return found._replace(words=("in the background, ", found.words), core=core, role="work")
    is_idiom = clause.program == "idiom"
    return found._replace(words=fork((found.words, 1.0 * is_idiom), (complete.words, 0)))


def _chain(context: Context, node: tree.AndOr) -> Gist | None:
    if not node.operators:
        return pipeline(context, node.pipelines[0])
    if len(node.operators) > MAX_STEPS:
        return None
    operators = [word.text for word in node.operators]
    *earlier, last = node.pipelines
    end = earlier[-1].stages[-1].end
    before = tree.AndOr(node.start, end, tuple(earlier), node.operators[:-1], None)
    tests = [_is_a_test(context, each) for each in node.pipelines]
    if all(tests):
        return None
    if operators[-1] == "||" and command_of(last.stages[0])[0] in ("true", ":"):
        found = _chain(context, before) if not all(tests[:-1]) else None
        ignoring = optional(", ignoring failure", 0.5)
        return found and found._replace(words=(found.words, ignoring))
    count = tests.index(False)
    if (
        count
        and set(operators[count:]) <= {"&&"}
        and (operators[count - 1] == "&&" or count == len(operators))
    ):
        end = node.pipelines[count - 1].stages[-1].end
        asked = tree.AndOr(
            node.start, end, node.pipelines[:count], node.operators[: count - 1], None
        )
        when = conditions.condition(context, (asked,))
        then = sequences.sequence([pipeline(context, each) for each in node.pipelines[count:]])
        return guarded(then, when if operators[count - 1] == "&&" else when.negated())
    if any(tests):
        return None
    if set(operators) == {"&&"}:
        *first, final = steps = [pipeline(context, each) for each in node.pipelines]
        depends = final.role == "leave" or any(each.deletes for each in steps[1:])
        if depends and any(each.role != "talk" for each in first):
            return _on_outcome(_chain(context, before), final, "success")
        return sequences.sequence(steps)
    if operators[-1] == "||" and len(set(operators[:-1]) - {"&&"}) == 0:
        return _on_outcome(_chain(context, before), pipeline(context, last), "failure")
    return None


def _is_a_test(context: Context, node: tree.Pipeline) -> bool:
    clause = pipelines.clause_of(context, node)
    span = tree.AndOr(node.stages[0].start, node.stages[-1].end, (node,), (), None)
    asks = len(node.stages) == 1 and asks_a_question(command_of(node.stages[0])[0])
    return (clause.test is not None or asks) and not conditions.acts(context, (span,))


def _on_outcome(first: Gist | None, then: Gist, outcome: str) -> Gist | None:
    """A command, and what is done on its success or its failure."""
    if first is None or first.core is not None:
        return None
    ways: list[Way] = [((first.words, f"; on {outcome}, ", then.words), 0.2)]
    if outcome == "failure" and then.core is None:
        single = gists.unbroken(first.words)
        ways = [((gists.broken(first.words), "; on failure, ", then.words), 0)]
        ways.append(((single, ", or else ", then.words), 0))
    gives_up = then.role == "leave" and then.fails and outcome == "failure"
    if not then.deletes and (gives_up or then.role == "talk"):
        ways.append((first.words, 1.7 if gives_up else 1.0))
    is_skip = then.role == "leave" and not then.fails
    role: Role = "skip" if is_skip and first.role != "work" else first.role
    role = "work" if then.role == "work" else role
    rank, deletes = max(first.rank, then.rank - 1), first.deletes + then.deletes
    return Gist(fork(*ways), role, rank, deletes, variable=first.variable)


def guarded(then: Gist, when: Condition) -> Gist:
    """Something that is done on a condition."""
    role = then.role
    if role == "leave":
        role = "check" if then.fails else "skip"
    action = then.words if then.core is None else ("may ", then.core)
    single = gists.unbroken(action)
    ways: list[Way] = [((single, when.after), 0), ((when.before, gists.broken(action)), 0.2)]
    ways += _with_a_pronoun(single, when.after)
    ways.append((("may ", then.loose), 3.6 - 0.8 * (then.core is not None)))
    return then._replace(words=fork(*ways), role=role, core=then.loose, fails=False)


def _with_a_pronoun(action: Fork, condition: Grammar) -> Iterator[Way]:
    """ "Create `x` unless it exists"."""
    for first, second in product(action.paths, paths(condition)):
        link, *rest = second.leaves
        rest = rest[1:] if rest[:1] == ["the "] else rest
        named = [leaf.text for leaf in first.leaves if isinstance(leaf, Quote)]
        is_last = isinstance(first.leaves[-1], Quote) and len(named) == 1
        is_linked = is_last and link in (" if ", " unless ") and len(rest) > 1
        if is_linked and getattr(rest[0], "text", None) == named[0] and things.has_verb(rest[1]):
            yield (first.leaves, link, "it", *rest[1:]), first.loss + second.loss


def pipeline(context: Context, node: tree.Pipeline) -> Gist:
    is_idiom = len(node.stages) == 1 and isinstance(node.stages[0], tree.Simple | tree.Conditional)
    is_idiom = is_idiom and pipelines.clause_of(context, node).program == "idiom"
    if len(node.stages) == 1 and not node.prefixes and not is_idiom:
        return command(context, node.stages[0])
    *earlier, last = node.stages
    if earlier and isinstance(last, tree.While) and not node.prefixes:
        found = pipelines.source(context, earlier)
        if found and not any(gists.deeds_of(context, each).deletions for each in earlier):
            picked = "picked from " if found.verbs else "from "
            return _loop(context, last, (picked, found.words)) or _whole(context, node)
    return _whole(context, node)


def _whole(context: Context, node: tree.Pipeline) -> Gist:
    return pipelines.pipeline(context, node, lambda stage: command(context, stage))


def command(context: Context, node: tree.Command) -> Gist:
    if isinstance(node, tree.Simple):
        if assignments.assigned(context, node):
            return assignments.gist(context, node, lambda inner: body(context, inner))
        return commands.simple(context, node)
    if isinstance(node, tree.Function):
        return Gist(("define ", Quote(node.name.text)), "note", 0)
    found = _block(context, node) if commands.is_as_it_seems(context, node) else None
    if found is None:
        found = _complete(context, commands.clause_of(context, node), node)
        is_test = isinstance(node, tree.Conditional | tree.Arithmetic) and not found.deletes
        return found._replace(role="note", rank=1) if is_test else found
    files = [
        each
        for each in node.redirects
        if "1" in each.descriptors and not each.duplicates and each.target.text != "/dev/null"
    ]
    if not files:
        return found
    place = context.value(files[-1].target).quote
    verb = "append to " if files[-1].operator.endswith(">>") else "write "
    saved = ((found.words, abridged((", with output to ", place))), 0.5)
    ways: list[Way] = [] if found.rank <= 3 and not found.deletes else [saved]
    ways += (
        []
        if found.deletes or found.rank > 6
        else [(abridged((verb, place)), 0 if found.role == "talk" else 1.5)]
    )
    return Gist(fork(*ways), rank=max(found.rank, 6), deletes=found.deletes)


def _block(context: Context, node: tree.Command) -> Gist | None:
    match node:
        case tree.Group(subshell=False):
            return body(context, node.body)
        case tree.Group():
            found = body(context, node.body)
            return found if found.role == "work" and not _mentions(context, node, "exit") else None
        case tree.If():
            return _if(context, node)
        case tree.Case():
            return _case(context, node)
        case tree.While() | tree.For() | tree.CountingFor():
            return _loop(context, node)
    return None


def _mentions(context: Context, node: tree.Command, word: str) -> bool:
    return re.search(rf"\b{word}\b", context.source[node.start : node.end]) is not None


def _if(context: Context, node: tree.If) -> Gist | None:
    asked = node.branches[0].condition
    found = [body(context, branch.body) for branch in node.branches]
    if any(conditions.acts(context, branch.condition) for branch in node.branches[1:]):
        return None
    if conditions.acts(context, asked):
        first = asked[0].pipelines[0]
        if len(asked) > 1 or asked[0].operators or len(found) > 2:
            return None
        is_inverted = sum(word.text == "!" for word in first.prefixes) % 2
        outcomes = ("failure", "success") if is_inverted else ("success", "failure")
        done: Gist | None = pipeline(context, first._replace(prefixes=()))
        told = sorted(zip(found, outcomes, strict=False), key=lambda pair: -_weight(pair[0]))
        if told[1:] and (told[1][0].deletes or told[1][0].role == "work"):
            return None
        return _on_outcome(done, *told[0])
    when = conditions.condition(context, asked)
    if len(found) == 1:
        return guarded(found[0], when)
    is_total = not node.branches[-1].condition
    stages = [stage for branch in node.branches for stage in walk.stages(branch.condition)]
    either = _either(found, conditions.basis(context, stages), is_total)
    if len(found) > 2 or not is_total:
        return either
    ways: list[Way] = [(either.words, 0)]
    for own, other, test in ((found[0], found[1], when), (found[1], found[0], when.negated())):
        if not other.deletes and other.role not in ("work", "note", "move"):
            loss = 0.6 + 2.2 * (_weight(other) >= _weight(own))
            ways.append((guarded(own, test).words, loss))
    if found[0].core is None and found[1].core is None:
        taken = (gists.unbroken(found[0].words), " if ", fork(*when.holds))
        ways.append(((taken, ", else ", found[1].words), 0))
    return either._replace(words=fork(*ways))


def _weight(gist: Gist) -> int:
    return 20 * bool(gist.deletes) + 10 * (gist.role == "work") + gist.rank


def _either(found: Sequence[Gist], basis: Grammar | None, is_total: bool) -> Gist:
    """Branches of which one is taken."""
    ranked = sorted(sequences.distinct(found), key=lambda gist: -_weight(gist))
    top = ranked[0]
    variables = {gist.variable for gist in found if gist.role not in ("leave", "talk")}
    deletions = tuple(effect for gist in found for effect in gist.deletes)
    role: Role = top.role if top.role != "leave" else "check"
    if role != "work" and any(
        g.role == "skip" or (g.role == "leave" and not g.fails) for g in found
    ):
        role = "skip"
    how = optional((", depending on ", basis), 1.4) if basis else ()
    if len(variables) == 1 and top.variable and top.role == "note" and not deletions:
        what = assignments.target(top.variable)
        ways: list[Way] = [(("set ", what, ", depending on ", basis), 0.3)] if basis else []
        ways.append((("choose " if is_total else "may set ", what), 1.9))
        return Gist(fork(*ways), role, 2, (), ("set ", what), top.variable)
    told = [gist for gist in found if any(gist is each for each in ranked[:2])]
    both = sequences.joined([gist.loose for gist in told], "or")
    more = " and more" * bool(ranked[2:])
    ways = (
        [((both, more), 0.4 * len(ranked[2:]))]
        if not any(gist.deletes for gist in ranked[2:])
        else []
    )
    if not any(gist.deletes for gist in ranked[1:]):
        is_alone = all(gist.role in ("talk", "leave", "check") for gist in ranked[1:])
        ways.append(
            (
                (top.loose, "" if is_alone else sequences.and_more([top])),
                0.8 * min(len(ranked[1:]), 3),
            )
        )
    if deletions:
        ways.append(((gists.deleting(deletions), " and more"), 3 + 0.4 * min(len(ranked), 3)))
    core = fork(*ways)
    ways = [(("may ", core, how), 1.0)]
    if len(ranked) <= 2 and is_total and all(gist.core is None for gist in found):
        ways.append(((both, how), 0.8))
    return Gist(fork(*ways), role, top.rank, deletions, core)


def _case(context: Context, node: tree.Case) -> Gist | None:
    arms = [arm for arm in node.arms if arm.body]
    if not arms or any(arm.terminator and arm.terminator.text != ";;" for arm in node.arms):
        return None
    value = context.value(node.subject)
    found = [body(context, arm.body) for arm in arms]
    if gists.deeds_of(context, node.subject).deletions:
        return None
    subject = subjects.subject(context, value)
    is_total = len(arms) == len(node.arms) and "*" in [w.text for w in node.arms[-1].patterns]
    either = _either(found, abridged(subject), is_total)
    ways: list[Way] = [(either.words, 0)]
    if len(arms) == 1 and arms[0] is node.arms[0]:
        test = compounds.arm_test(context, arms[0], expansions.subject(value))
        if test:
            when = Condition([(abridged(test.holds), 0)], [], abridged(subject))
            return guarded(found[0], when)
    if not either.deletes:
        ways.append((("choose what to do by ", abridged(subject)), 2.8))
        if _are_options(node) and len(arms) > 2:
            ways.append((("handle the option in ", abridged(subject)), 1.2))
    return either._replace(words=fork(*ways))


def _are_options(node: tree.Case) -> bool:
    dashed = [any(word.text.strip("\"'")[:1] == "-" for word in arm.patterns) for arm in node.arms]
    return sum(dashed) * 2 >= len(dashed) and any(dashed)


def _parses_options(context: Context, node: tree.Command) -> bool:
    header = context.source[node.start : node.end].partition("\n")[0]
    cases = [each for each in walk.stages(walk.bodies(node)[-1]) if isinstance(each, tree.Case)]
    takes_arguments = re.search(r"\$#|\$\{#\}|\$\{?[1@*]|\btrue\b|while :", header)
    return bool(cases) and ("getopts" in header or bool(takes_arguments and _are_options(cases[0])))


def _loop(
    context: Context, node: tree.While | tree.For | tree.CountingFor, origin: Grammar = ()
) -> Gist | None:
    if isinstance(node, tree.For) and node.keyword.text == "select":
        return None
    if isinstance(node, tree.While) and conditions.acts(context, node.condition):
        return None
    found = body(context, node.body)
    if _parses_options(context, node) and not found.deletes:
        return Gist("parse the options", "work", 6)
    if found.role in ("leave", "skip") or (
        gists.deeds_of(context, node).deletions and not found.deletes
    ):
        return None
    ways = _rounds(context, node, origin)
    action = found.words if found.core is None else fork((("may ", found.core), 1.0))
    rounds = fork(*ways)
    ways = [((gists.unbroken(action), " ", rounds), 0), ((rounds, ", ", found.words), 0.2)]
    if isinstance(node, tree.For) and not _mentions(context, node, "(?:break|return)"):
        ways += _with_each(action, node.variable.text)
    if isinstance(node, tree.While) and _only_waits(context, node, found):
        until = conditions.condition(context, node.condition)
        ends = until.fails if node.keyword.text == "while" else until.holds
        gives_up = ", or give up" * _mentions(context, node, "(?:exit|return|break)")
        ways = [(("wait until ", way, gives_up), loss) for way, loss in ends] or ways
    elif tried := _retried(context, node):
        ways = [((tried.words, ", retrying on failure"), 0), *ways] if not found.deletes else ways
    return found._replace(words=fork(*ways), core=(found.loose, " in a loop"))


def _with_each(action: Grammar, variable: str) -> Iterator[Way]:
    """ "Compress each file", from "compress the file"."""
    name = identifiers.named(variable)
    for path in paths(action) if name and not name.is_plural else ():
        places = [at for at, leaf in enumerate(path.leaves) if name and leaf == name.bare]
        if len(places) == 1 and path.leaves[places[0] - 1] == "the ":
            yield (path.leaves[: places[0] - 1], "each ", path.leaves[places[0] :]), path.loss + 0.6


def _only_waits(context: Context, node: tree.While, found: Gist) -> bool:
    names = [command_of(each)[0] for each in walk.stages(node.body)]
    is_endless = command_of(next(walk.stages(node.condition), None))[0] in ("true", ":", "read")
    return "sleep" in names and found.rank <= 1 and not found.deletes and not is_endless


def _retried(context: Context, node: tree.While | tree.For | tree.CountingFor) -> Gist | None:
    """The command in a loop that opens with `COMMAND && break`, and then only waits."""
    first, *rest = node.body or (None,)
    if first is None or [word.text for word in first.operators] != ["&&"] or not rest:
        return None
    if [word.text for word in walk.words(first.pipelines[1].stages[0])] != ["break"]:
        return None
    waiting = body(context, tuple(rest))
    if waiting.rank > 1 or not _mentions(context, node, "sleep"):
        return None
    found = pipeline(context, first.pipelines[0])
    is_action = found.core is None and not _is_a_test(context, first.pipelines[0])
    return found._replace(words=gists.unbroken(found.words)) if is_action else None


def _rounds(context: Context, node: tree.Command, origin: Grammar) -> list[Way]:
    """Ways to say how often a loop's body runs."""
    ways: list[Way] = [("in a loop", 2.0)]
    if _mentions(context, node, "break") or _mentions(context, node, "return"):
        return ways
    if isinstance(node, tree.For):
        values = [context.value(word) for word in node.items or ()]
        items = "the arguments" if node.items is None else subjects.items(values)
        noun = identifiers.named(node.variable.text)
        each = noun.bare if noun and noun.is_english else Quote(node.variable.text)
        ways += [(("for each ", each), 1.0), (("for each ", each, abridged((" in ", items))), 0)]
    elif isinstance(node, tree.While):
        name, given = command_of(next(walk.stages(node.condition), None))
        if name == "read" and not any(re.match(r"-\w*[dnN]", word.text) for word in given):
            files = [each.target for each in node.redirects if each.operator == "<"]
            if files and context.value(files[-1]).text[:2] != "<(":
                origin = abridged(("of ", context.value(files[-1]).quote))
            ways += [("for each line", 1.0), *([(("for each line ", origin), 0.0)] * bool(origin))]
        elif name not in ("true", ":", "read"):
            word = f" {node.keyword.text} "
            ways += [
                (("repeatedly", word, w), s)
                for w, s in conditions.condition(context, node.condition).holds
            ]
    return ways
