"""The headlines of one simple command."""

import re
from collections.abc import Sequence

from bash2com.flow.calls import Definition
from bash2com.flow.functions import naming, printing
from bash2com.flow.functions.main_path import always_exits, gives_up
from bash2com.flow.functions.steps import command_of
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.functions import accounts
from bash2com.phrasing.headlines import gists, things
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.gists import Gist, Role
from bash2com.phrasing.lists import WORK_AS_MEANT
from bash2com.shell import tree
from bash2com.text.features import Feature, has
from bash2com.text.forks import Grammar, Way, fork
from bash2com.text.wording import Details, Quote

_PLAIN_WORD = re.compile(r"[A-Za-z][\w:-]*")
_DELETING_WORD = re.compile(r"(?i)(?<![a-z])(?:rm|del|delete|remove|purge|prune|destroy|drop)")
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("exit", "return", "break", "continue"), "leave"),
    **dict.fromkeys(("cd", "pushd"), "move"),
    **dict.fromkeys(("shift", "unset", "set", "shopt", "popd", "true", ":", "let"), "note"),
}


def clause_of(context: Context, node: tree.Command) -> Clause:
    return context.recalled(node) or context.command(node, Input())


def is_as_it_seems(context: Context, node: tree.Command) -> bool:
    """Whether it has no pitfall, which only its own words would tell."""
    found = context.view.pitfalls(node) if context.view else []
    return all(each.kind in WORK_AS_MEANT for each in found)


def program(node: tree.Command) -> Grammar | None:
    """A command by its first plain words, as `git stash list`."""
    if not isinstance(node, tree.Simple) or not node.words:
        return None
    first, *rest = (word.text.strip('"') for word in node.words[:4])
    if re.search(r"[\s(`'\"]", first) or first in ("[", "test", "echo", "printf"):
        return None
    words = [first.rpartition("/")[2] if len(first) > 24 else first]
    for word in rest:
        if not _PLAIN_WORD.fullmatch(word) or len(words) > 2 + (first == "sudo"):
            break
        words.append(word)
    return None if words[-1] in ("sudo", "env", "xargs") else Quote(" ".join(words))


def simple(context: Context, node: tree.Simple) -> Gist:
    clause, done = clause_of(context, node), gists.deeds_of(context, node)
    name, given = command_of(node)
    called = context.view.definitions(node, name) if context.view and name else ()
    deletions = done.deletions
    complete = abridged(clause.action(), exact=bool(deletions))
    if not is_as_it_seems(context, node):
        return Gist(complete, rank=done.rank, deletes=bool(deletions))
    if called and (gist := _helper(called, given, complete, done)):
        return gist
    if name in _ROLES and not called and not done.changes:
        fails = name in ("exit", "return") and [word.text for word in given] not in ([], ["0"])
        status = given[0].text if given else ""
        verb = "exit with an error" if name == "exit" else "return failure"
        ways = [(verb, -0.3), (name, 1.0)] if fails and status.isdigit() else []
        return Gist(fork((complete, 0), *ways), _ROLES[name], 1, fails=fails)
    ways = [(complete, 0.0)]
    if name in ("echo", "printf") and not called and not done.changes and _is_shown(context, node):
        text = printing.text_of(name, given)
        if (kind := printing.kind_of(text)) in ("message", "usage"):
            ways = things.message("print", text)
        elif kind == "text":
            ways.append(("print a block of text", 1.5))
        elif kind == "blank" and len(text) > 4:
            ways.append(("print a separator", 0))
        if kind != "value":
            return Gist(gists.owning_up(fork(*ways), deletions), "talk", 1, bool(deletions))
    is_doubtful = has((*clause.modifiers, *clause.asides), Feature.LIMITS, Feature.CONDITION)
    if not called and not (is_doubtful and deletions) and not clause.compound:
        ways += gists.by_effect(done.changes)
    if not deletions and (short := _by_program(node, clause, bool(called))):
        ways.append(short)
    words = fork(*ways)
    if deletions and (called or clause.compound or not clause.known):
        return Gist(gists.owning_up(words, deletions), rank=done.rank, deletes=True)
    if deletions and (told := gists.mentions_deleting(words)).paths:
        words = told
    if not called and naming.suggests_giving_up(name):
        return Gist(words, "leave", 1, fails=True)
    is_talk = not called and naming.suggests_logging(name) and not done.changes
    rank = max(done.rank, 4 if not clause.known or called else 0)
    return Gist(words, "talk" if is_talk else "work", 1 if is_talk else rank, bool(deletions))


def _is_shown(context: Context, node: tree.Simple) -> bool:
    """Whether what it prints goes to a person."""
    seen = all(each.duplicates and each.target.text in "12" for each in node.redirects)
    return seen and not context.capturing and "-v" not in [word.text for word in node.words[1:2]]


def _helper(
    called: Sequence[Definition], given: Sequence[tree.Word], complete: Grammar, done: gists.Deeds
) -> Gist | None:
    """A call of a function such as `die` or `warn`."""
    if done.changes or any(map(gists.destroys, done.own)):
        return None
    if all(always_exits(each) and gives_up(each) for each in called):
        is_plain = all(accounts.stopping(each) or each.frame.graph.steps[3:] == [] for each in called)
        if done.deletions or not is_plain:
            words = gists.owning_up(fork((complete, 0), (_calling(called), 1.5)), done.deletions)
            return Gist(words, "leave", 1, bool(done.deletions), fails=True)
        ways: list[Way] = [(complete, 0.5), ("exit", 1.3)]
        if accounts.exits_with_an_error(called):
            ways.append(("exit with an error", 0))
        return Gist(fork(*ways), "leave", 1, fails=True)
    if all(printing.is_reporter(each) or printing.echoes(each) for each in called):
        return Gist(complete, "talk", 1)
    return None


def _calling(called: Sequence[Definition]) -> Grammar:
    return ("exit through ", Quote(called[0].name))


def _by_program(node: tree.Simple, clause: Clause, is_call: bool) -> Way | None:
    """A command that is only named tells as much without its arguments."""
    short = program(node)
    if short is None or any(_DELETING_WORD.search(word.text) for word in node.words[1:]):
        return None
    if clause.known and not is_call:
        return None
    details = Details(tuple((", ", each) for each in (*clause.modifiers, *clause.asides)))
    rest = abridged(details) if not clause.known else ()
    if clause.known and node.redirects:
        return None
    return ("call " if is_call else "run ", short, rest), 3.5 if clause.known else 1.4
