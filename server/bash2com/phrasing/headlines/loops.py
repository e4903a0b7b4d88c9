"""The headlines of a loop: what its body does, and how often."""

import re
from collections.abc import Iterator

from bash2com.flow.functions.steps import command_of
from bash2com.phrasing import subjects
from bash2com.phrasing.context import Context
from bash2com.phrasing.headlines import (
    branches,
    conditions,
    gists,
    identifiers,
)
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.gists import Gist, Read, alone, mentions
from bash2com.shell import tree, walk
from bash2com.text.forks import Grammar, Way, fork, paths
from bash2com.text.wording import Quote

_LEAVES = "(?:break|return)"


def _parses_options(context: Context, node: tree.Command) -> bool:
    header = context.source[node.start : node.end].partition("\n")[0]
    cases = [each for each in walk.stages(walk.bodies(node)[-1]) if isinstance(each, tree.Case)]
    takes_arguments = re.search(r"\$#|\$\{#\}|\$\{?[1@*]|\btrue\b|while :", header)
    shifts = isinstance(node, tree.For) or mentions(context, node, "shift")
    return bool(cases) and (
        "getopts" in header or bool(takes_arguments and shifts and branches.are_options(cases[0]))
    )


def loop(
    context: Context,
    node: tree.While | tree.For | tree.CountingFor,
    read: Read,
    origin: Grammar = (),
) -> Gist | None:
    if isinstance(node, tree.For) and node.keyword.text == "select":
        return None
    if isinstance(node, tree.While) and conditions.acts(context, node.condition):
        return None
    found = read(node.body)
    if _parses_options(context, node) and not found.deletes:
        return Gist("parse the options", "work", 6)
    if found.role in ("leave", "skip") or (
        gists.deeds_of(context, node).deletions and not found.deletes
    ):
        return None
    action = found.words if found.core is None else fork((("may ", found.core), 1.0))
    rounds = fork(*_rounds(context, node, origin))
    ways: list[Way] = [((rounds, ", ", found.words), 0.2)]
    if found.core is None:
        ways.append(((gists.unbroken(action), " ", rounds), 0))
    if isinstance(node, tree.For) and not mentions(context, node, _LEAVES):
        ways += _with_each(action, node.variable.text)
    if isinstance(node, tree.While) and _only_waits(context, node, found):
        until = conditions.condition(context, node.condition)
        ends = until.fails if node.keyword.text == "while" else until.holds
        names = {command_of(each)[0] for each in context.walked(node.body)}
        gives_up = ", or give up" * bool(
            names & {"exit", "return", "break"} or found.role == "check"
        )
        if waits := [(("wait until ", way, gives_up), loss) for way, loss in ends]:
            return found._replace(words=fork(*waits), core=None)
    elif tried := _retried(context, node, read):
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


def _retried(
    context: Context, node: tree.While | tree.For | tree.CountingFor, read: Read
) -> Gist | None:
    """The command in a loop that opens with `COMMAND && break`, and then only waits."""
    first, *rest = node.body or (None,)
    if first is None or [word.text for word in first.operators] != ["&&"] or not rest:
        return None
    if [word.text for word in walk.words(first.pipelines[1].stages[0])] != ["break"]:
        return None
    waiting = read(tuple(rest))
    if waiting.rank > 1 or not mentions(context, node, "sleep"):
        return None
    found = read((alone(first.pipelines[0]),))
    is_action = found.core is None and not conditions.is_a_test(context, first.pipelines[0])
    return found._replace(words=gists.unbroken(found.words)) if is_action else None


def _rounds(context: Context, node: tree.Command, origin: Grammar) -> list[Way]:
    """Ways to say how often a loop's body runs."""
    ways: list[Way] = [("in a loop", 2.0)]
    if mentions(context, node, _LEAVES):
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
            ways.append(("for each line", 1.0))
            ways += [(("for each line ", origin), 0.0)] if origin else []
        elif name not in ("true", ":", "read"):
            holds = conditions.condition(context, node.condition).holds
            ways += [((f"repeatedly {node.keyword.text} ", way), loss) for way, loss in holds]
    return ways
