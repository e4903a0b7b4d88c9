"""The headlines of any statement, from those of the commands in it."""

from collections.abc import Sequence
from functools import partial

from bash2com.flow.functions.steps import command_of
from bash2com.phrasing import lists
from bash2com.phrasing.chains import MAX_STEPS
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.headlines import (
    assignments,
    branches,
    commands,
    conditions,
    gists,
    guards,
    loops,
    pipelines,
    sequences,
)
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.gists import Gist, mentions
from bash2com.shell import tree, walk
from bash2com.text.forks import Grammar, Way, fork, optional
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
    last, before = node.pipelines[-1], _first(node, len(operators))
    tests = [conditions.is_a_test(context, each) for each in node.pipelines]
    if all(tests):
        return None
    if operators[-1] == "||" and not last.pipes and command_of(last.stages[0])[0] in ("true", ":"):
        found = _chain(context, before) if not all(tests[:-1]) else None
        ignoring = optional(", ignoring failure", 0.5)
        return found and found._replace(words=(found.words, ignoring))
    count = tests.index(False)
    if count and (set(operators[count - 1 :]) == {"&&"} or count == len(operators)):
        when = conditions.condition(context, (_first(node, count),))
        then = sequences.sequence([pipeline(context, each) for each in node.pipelines[count:]])
        return guards.guarded(then, when if operators[count - 1] == "&&" else when.negated())
    if any(tests):
        return None
    if set(operators) == {"&&"}:
        *first, final = steps = [pipeline(context, each) for each in node.pipelines]
        depends = final.role == "leave" or any(each.deletes for each in steps[1:])
        if depends and any(each.role != "talk" for each in first):
            return guards.on_outcome(_chain(context, before), final, "success")
        return sequences.sequence(steps)
    if operators[-1] == "||" and set(operators[:-1]) <= {"&&"}:
        return guards.on_outcome(_chain(context, before), pipeline(context, last), "failure")
    return None


def _first(node: tree.AndOr, count: int) -> tree.AndOr:
    """The start of a list."""
    kept = node.pipelines[:count]
    return tree.AndOr(node.start, kept[-1].stages[-1].end, kept, node.operators[: count - 1], None)


def pipeline(context: Context, node: tree.Pipeline) -> Gist:
    is_idiom = len(node.stages) == 1 and isinstance(node.stages[0], tree.Simple | tree.Conditional)
    is_idiom = is_idiom and pipelines.clause_of(context, node).program == "idiom"
    if len(node.stages) == 1 and not node.prefixes and not is_idiom:
        return command(context, node.stages[0])
    *earlier, last = node.stages
    if earlier and isinstance(last, tree.While) and not node.prefixes:
        found = pipelines.source(context, earlier)
        if found and not any(gists.deeds_of(context, each).deletions for each in earlier):
            origin = ("picked from " if found.verbs else "from ", found.words)
            return loops.loop(context, last, partial(body, context), origin) or _whole(
                context, node
            )
    return _whole(context, node)


def _whole(context: Context, node: tree.Pipeline) -> Gist:
    return pipelines.pipeline(context, node, partial(command, context))


def command(context: Context, node: tree.Command) -> Gist:
    if isinstance(node, tree.Simple):
        if assignments.assigned(context, node):
            return assignments.gist(context, node, partial(body, context))
        return commands.simple(context, node)
    if isinstance(node, tree.Function):
        return Gist(("define ", Quote(node.name.text)), "note", 0)
    found = _block(context, node) if commands.is_as_it_seems(context, node) else None
    if found is None:
        found = _complete(context, commands.clause_of(context, node), node)
        is_test = isinstance(node, tree.Conditional | tree.Arithmetic) and not found.deletes
        return found._replace(role="note", rank=1) if is_test else found
    return _redirected(context, found, node.redirects)


def _redirected(context: Context, found: Gist, redirects: Sequence[tree.Redirect]) -> Gist:
    """A block, with the file that takes its output."""
    files = [each for each in redirects if "1" in each.descriptors and not each.duplicates]
    if not files or files[-1].target.text == "/dev/null":
        return found
    place = context.value(files[-1].target).quote
    verb = "append to " if files[-1].operator.endswith(">>") else "write "
    ways: list[Way] = []
    if found.deletes or found.rank > gists.ORDINARY:
        ways.append(((found.words, abridged((", with output to ", place))), 0.5))
    if not found.deletes and found.rank <= gists.REDIRECTED:
        ways.append((abridged((verb, place)), 0 if found.role == "talk" else 1.5))
    return Gist(fork(*ways), rank=max(found.rank, gists.REDIRECTED), deletes=found.deletes)


def _block(context: Context, node: tree.Command) -> Gist | None:
    match node:
        case tree.Group(subshell=False):
            return body(context, node.body)
        case tree.Group():
            found = body(context, node.body)
            return found if found.role == "work" and not mentions(context, node, "exit") else None
        case tree.If():
            return branches.of_if(context, node, partial(body, context))
        case tree.Case():
            return branches.of_case(context, node, partial(body, context))
        case tree.While() | tree.For() | tree.CountingFor():
            return loops.loop(context, node, partial(body, context))
    return None
