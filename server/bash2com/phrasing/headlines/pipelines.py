"""The headlines of a pipeline: by what it comes to, or by where its text comes from."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bash2com.flow.functions.steps import command_of
from bash2com.phrasing import lists
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import ITEM_PRONOUNS, Context, Input
from bash2com.phrasing.headlines import commands, gists
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.gists import Gist
from bash2com.phrasing.stages import supplied
from bash2com.shell import tree
from bash2com.text.features import Feature, has
from bash2com.text.forks import Grammar, Way, fork, optional, paths
from bash2com.text.wording import Quote, Wording, listed, path, substituted

_ON_ITS_INPUT = re.compile(r"(\w+) the input\b(.*)")
_COMPUTES = re.compile(r"\$\d+\)? ?[-+*/] ?[\d$(]|\+=")
_VERBS = {
    **dict.fromkeys(("grep", "egrep", "fgrep", "head", "tail", "uniq"), "filter"),
    **dict.fromkeys(("cut", "awk", "jq", "yq"), "extract"),
    **dict.fromkeys(("sed", "tr", "rev", "paste", "column", "fold", "nl"), "rework"),
    **dict.fromkeys(("sort", "tac"), "sort"),
    "wc": "count",
}


class Source(NamedTuple):
    """Where a pipeline's text comes from, and what its later stages do to it."""

    words: Grammar  # As the object of "from".
    verbs: Sequence[str]
    text: Grammar  # As the object of a verb.


def is_a_filter(command: str) -> bool:
    return command.partition(" ")[0] in _VERBS


def clause_of(context: Context, node: tree.Pipeline) -> Clause:
    return context.recalled(node) or lists.pipeline(context, node, Input())


def source(context: Context, stages: Sequence[tree.Command]) -> Source | None:
    """None unless all the stages after the first only filter."""
    first, *rest = stages
    names = [command_of(stage)[0] for stage in stages]
    if not all(name in _VERBS and not context.is_function(name) for name in names[1:]):
        return None
    if any(gists.deeds_of(context, stage).changes for stage in rest):
        return None
    if not all(_is_direct(context, stage) for stage in stages):
        return None
    clause = commands.clause_of(context, first)
    if any(v.start >= s.start for s in rest for v in commands.clause_of(context, s).inputs):
        return None
    first_verb, *verbs = (
        "rework"
        if name == "awk" and _COMPUTES.search(context.source, s.start, s.end)
        else _VERBS.get(name, "")
        for name, s in zip(names, stages, strict=True)
    )
    named: list[Way] = []
    texts: list[Way] = []
    if value := supplied(clause):
        named = texts = [(abridged(value.quote), 0)]
    elif names[0] in ("echo", "printf") and (text := _sole_text(context, first)):
        named = texts = [(abridged(text), 0)]
    elif names[0] in _VERBS and len(clause.inputs) == 1 and not clause.elsewhere:
        named = texts = [(abridged(clause.inputs[0].quote), 0)]
        verbs.insert(0, first_verb)
    else:
        if given := _given(clause):
            named.append((abridged(given), 0))
            texts.append(named[0])
        if (short := commands.program(first)) and names[0] not in _VERBS:
            named.append((short, 0.9))
            texts.append((("the output of ", short), 0.6))
    return Source(fork(*named), verbs, fork(*texts)) if named else None


def _sole_text(context: Context, node: tree.Command) -> Wording | None:
    """The one variable that `printf '%s\\n'` or `echo -n` hands on."""
    values = [context.value(word) for word in command_of(node)[1]]
    is_plain = len(values) == 2 and values[0].text in ("%s", "%s\\n", "-n", "-e")
    return values[1].quote if is_plain and values[1].expansion else None


def _is_direct(context: Context, stage: tree.Command) -> bool:
    """Whether its output goes on down the pipe."""
    if not isinstance(stage, tree.Simple) or not commands.is_as_it_seems(context, stage):
        return False
    return all("1" not in each.descriptors for each in stage.redirects)


def _given(clause: Clause) -> Wording | None:
    output = clause.gives if clause.program == "find" else clause.output()
    return None if output is None or clause.compound else replace(clause, lead=()).modified(output)


def pipeline(context: Context, node: tree.Pipeline, read: Callable[[tree.Command], Gist]) -> Gist:
    clause = clause_of(context, node)
    done = gists.deeds_of(context, gists.alone(node))
    deletions = done.deletions
    ways: list[Way] = [(abridged(clause.action(), bool(deletions)), 0)]
    is_plain = all(commands.is_as_it_seems(context, stage) for stage in node.stages)
    is_plain &= not node.pipes or command_of(node.stages[0])[0] not in ("true", ":")
    if is_plain and clause.program != "idiom" and not node.prefixes and clause.test is None:
        ways += _filtered(context, node.stages, read) if not deletions else []
        ways += _acted_on(context, node.stages, read)
        ways += _passed_through(context, node.stages) if not (deletions or done.changes) else []
    words: Grammar = fork(*ways)
    if deletions:
        is_own = not done.called and clause.known and not gists.mentions_deleting(words).paths
        words = ways[0][0] if is_own else gists.owning_up(words, deletions)
    return Gist(words, rank=done.rank, deletes=deletions)


def _filtered(
    context: Context, stages: Sequence[tree.Command], read: Callable[[tree.Command], Gist]
) -> list[Way]:
    found = source(context, stages)
    if found is None:
        return []
    if not gists.deeds_of(context, stages[0]).only_fetches:
        return [((read(stages[0]).words, optional(" and filter its output", 0.8)), 0.6)]
    verbs = list(dict.fromkeys(found.verbs))
    loss = 1.4 + 0.3 * len(found.verbs)
    if not verbs:
        return []
    if verbs[-1] == "count":
        return [(("count what is picked from " if verbs[1:] else "count ", found.text), loss)]
    if "extract" in verbs or "count" in verbs:
        return [(("extract text from ", found.text), loss)]
    return [((" and ".join(verbs[:2]), " ", found.text), loss)]


def _passed_through(context: Context, stages: Sequence[tree.Command]) -> list[Way]:
    """For a pipeline of which nothing shorter is true."""
    found, names = source(context, stages[:1]), [command_of(stage)[0] for stage in stages[1:]]
    if found is None or not all(names) or "xargs" in names or source(context, stages):
        return []
    programs = list(dict.fromkeys(names))
    through = listed(map(Quote, programs)) if len(programs) < 4 else f"{len(names)} commands"
    return [(("pass ", found.text, " through ", abridged(through)), 2.4)]


def _acted_on(
    context: Context, stages: Sequence[tree.Command], read: Callable[[tree.Command], Gist]
) -> list[Way]:
    """A pipeline whose earlier stages only make the input of its last."""
    *earlier, last = stages
    if not isinstance(last, tree.Simple) or any(
        gists.deeds_of(context, stage).deletions for stage in earlier
    ):
        return []
    clause, done = commands.clause_of(context, last), gists.deeds_of(context, last)
    found = source(context, earlier)
    ways: list[Way] = []
    first, made = read(earlier[0]), gists.deeds_of(context, earlier[0])
    is_work = bool(made.changes or made.called) or not commands.clause_of(context, earlier[0]).known
    if found and commands.is_its_effect(clause, done):
        written = gists.by_effect(done.changes)
        if clause.program == "tee" and is_work:
            files = listed(filter(None, map(gists.target, done.changes))) if written else "a file"
            ways.append(((first.words, optional(abridged((", saving to ", files)), 1.0)), 0.2))
        elif all(effect.kind == "write" for effect in done.changes):
            origin = (" from " if not found.verbs else " with text from ", found.words)
            ways += [((way, origin), loss - 1.3) for way, loss in written]
            ways += written if not is_work else []
    if len(earlier) == 1 and made.changes and (done.changes or not clause.known):
        ways.append(((gists.unbroken(first.words), " and ", abridged(clause.action())), 0.1))
    pronouns = [leaf for leaf in path(clause.action()) if leaf in ITEM_PRONOUNS]
    is_doubtful = has((*clause.modifiers, *clause.asides), Feature.DOUBTS)
    if found and len(pronouns) == 1 and command_of(last)[0] == "xargs" and not is_doubtful:
        given = _given(commands.clause_of(context, earlier[0]))
        exact = bool(done.deletions)
        if given and len(earlier) == 1 and command_of(earlier[0])[0] == "find":
            ways.append((abridged(substituted(clause.action(), pronouns[0], given), exact), 0))
        elif short := commands.program(earlier[0]):
            picked: Wording = ("items picked from " if earlier[1:] else "the items from ", short)
            ways.append((abridged(substituted(clause.action(), pronouns[0], picked), exact), 1.8))
    elif not pronouns and (done.changes or not clause.known):
        short = commands.program(earlier[0])
        is_direct = len(earlier) == 1 and command_of(last)[0] not in _VERBS
        if short and is_direct and not made.changes:
            words = read(last).words
            ways += list(_fed(words, short)) or [((words, ", with input from ", short), 1.4)]
    return ways


def _fed(action: Grammar, program: Quote) -> Iterator[Way]:
    """ "Compress the output of `tar`", from "compress the input"."""
    for each in paths(action):
        first, *rest = each.leaves
        if isinstance(first, str) and (found := _ON_ITS_INPUT.fullmatch(first)):
            yield (found[1], " the output of ", program, found[2], *rest), each.loss + 0.6
