"""The headlines of one simple command."""

import re
from collections.abc import Sequence

from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface, naming, printing
from bash2com.flow.functions.main_path import always_exits, gives_up
from bash2com.flow.functions.steps import command_of
from bash2com.glossary import entries
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.headlines import edits, gists, things
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.gists import Gist, Role
from bash2com.phrasing.headlines.identifiers import VARIABLE
from bash2com.phrasing.lists import WORK_AS_MEANT
from bash2com.semantics.values import Value
from bash2com.shell import tree, walk
from bash2com.text.features import Feature, has
from bash2com.text.forks import Grammar, Way, fork
from bash2com.text.wording import Details, Quote, marked_up

_WITH_A_MESSAGE, _RANK_OF_LOGGING = 2, 6
_MOST_STEPS_OF_A_HELPER = 12
_MOST_WORDS_OF_A_LOGGER = 4
_PLAIN_WORD = re.compile(r"[A-Za-z][\w:-]*")
_DELETING_OPTION = re.compile(
    r"(?!--rm)-{0,2}(?:rm|del|delete|remove|purge|prune|destroy|drop)(?:-\w+)*"
)
_WRITE_AND_NO_MORE = frozenset([
    "awk", "cat", "cp", "cut", "echo", "envsubst", "grep", "install", "jq", "ln", "mkdir", "printf",
    "sed", "tee", "touch", "tr", "yq",
])  # fmt: skip
_WRAPPERS = ("command", "env", "exec", "ionice", "nice", "nohup", "sudo", "timeout", "xargs")
_DELETING_SQL = re.compile(r"(?i)\b(?:delete\s+from|drop\s+(?:table|database)|truncate\s+table)\b")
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


def program(node: tree.Command) -> Quote | None:
    """A command by its first plain words, as `git stash list`."""
    if not isinstance(node, tree.Simple) or not node.words:
        return None
    first, *rest = (word.text.strip('"') for word in node.words[:5])
    if first == "command" and rest and rest[0][:1] != "-":
        first, *rest = rest
    if re.search(r"[\s(`'\"]", first) or first in ("[", "test", "echo", "printf"):
        return None
    words = [first.rpartition("/")[2] if len(first) > 24 else first]
    for word in rest:
        if not (_PLAIN_WORD.fullmatch(word) or word in ("--help", "--version")) or len(words) > 3:
            break
        words.append(word)
    if len(words) > 3 and rest[len(words) - 1 :] and _PLAIN_WORD.fullmatch(rest[len(words) - 1]):
        words[2:] = ["…"]  # They are a list, and no subcommands.
    return None if words[-1] in _WRAPPERS else Quote(" ".join(words))


def simple(context: Context, node: tree.Simple) -> Gist:
    clause, done = clause_of(context, node), gists.deeds_of(context, node)
    name, given = command_of(node)
    called = context.view.definitions(node, name) if context.view and name else ()
    deletions = done.deletions
    complete = abridged(clause.action(), exact=bool(deletions))
    if not is_as_it_seems(context, node):
        return Gist(complete, rank=done.rank, deletes=deletions)
    if called and (gist := _helper(called, [context.value(w) for w in given], complete, done)):
        return gist
    if name in _ROLES and not called and not done.changes:
        fails = name in ("exit", "return") and [word.text for word in given] not in ([], ["0"])
        status = given[0].text if given else ""
        verb = "exit with an error" if name == "exit" else "return failure"
        ways: list[Way] = [(complete, 0)]
        if name in ("exit", "return"):
            ways.append((name, 0 if status in ("", "$?") else 1.2))
            ways += [(verb, -0.2 * (status == "1"))] if fails and status.isdigit() else []
        return Gist(fork(*ways), _ROLES[name], 1, fails=fails)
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
            return Gist(
                gists.owning_up(fork(*ways), deletions),
                "talk",
                bool(text) + (text.count(" ") > 1),
                deletions,
            )
    is_doubtful = has((*clause.modifiers, *clause.asides), Feature.DOUBTS, Feature.CONDITION)
    is_limited = bool(deletions) and has(clause.modifiers, Feature.LIMITS)
    if not (called or is_doubtful or is_limited or clause.compound) and is_its_effect(clause, done):
        ways += edits.ways(context, node, clause, done)
    if not deletions:
        ways += _by_program(context, node, clause, bool(called))
    words = fork(*ways)
    if deletions and (called or clause.compound or not clause.known):
        return Gist(gists.owning_up(words, deletions), rank=done.rank, deletes=deletions)
    if deletions and (told := gists.mentions_deleting(words)).paths:
        words = told
    if clause.known and not called:
        is_a_remark = name == "echo" and re.match(r"#(?!!)|$", printing.text_of(name, given))
        return Gist(words, "work", 1 if name == "sleep" or is_a_remark else done.rank, deletions)
    if not called and naming.suggests_giving_up(name):
        return Gist(words, "leave", 1, fails=True, guessed=True)
    rank = _guessed_rank(context, node, done)
    is_talk = rank == _WITH_A_MESSAGE or (not called and naming.suggests_logging(name))
    if is_talk and not done.changes and not deletions and (called or naming.is_unknown(name)):
        return Gist(words, "talk", 1, guessed=True)
    return Gist(words, "work", rank, deletions)


def speaks_of_deleting(context: Context, node: tree.Command) -> bool:
    """Whether an argument that is no message does. Of an unknown program, that is all to go by."""
    texts = (re.sub(r"\$\{?#?\w+", "", context.value(word).text) for word in walk.words(node)[1:])
    return any(
        (_DELETING_SQL if printing.kind_of(text) == "message" else naming.DELETING_WORD).search(
            text
        )
        for text in texts
    )


def may_delete_unseen(context: Context, node: tree.Command) -> bool:
    """Whether it is not known, and its name or an argument speaks of deleting."""
    if not isinstance(node, tree.Simple) or not node.words:
        return False
    name = command_of(node)[0]
    if name and not naming.is_unknown(name):
        return False
    return speaks_of_deleting(context, node) or bool(naming.DELETING_WORD.search(name))


def _guessed_rank(context: Context, node: tree.Simple, done: gists.Deeds) -> int:
    """Only which step a block's headline names depends on it."""
    if speaks_of_deleting(context, node) or naming.DELETING_WORD.search(node.words[0].text):
        return 9
    tells = any(printing.kind_of(context.value(word).text) == "message" for word in node.words)
    tells &= len(node.words) <= _MOST_WORDS_OF_A_LOGGER
    return _WITH_A_MESSAGE if tells and done.rank <= _RANK_OF_LOGGING else max(done.rank, 5)


def is_its_effect(clause: Clause, done: gists.Deeds) -> bool:
    """Whether what it changes is what it is for, as a log or an archive's folder is not."""
    if any(effect.kind in ("run", "unknown") for effect in done.own):
        return False
    if all(effect.kind in ("write", "permissions") for effect in done.changes):
        return clause.program in _WRITE_AND_NO_MORE
    return clause.known


def _is_shown(context: Context, node: tree.Simple) -> bool:
    """Whether what it prints goes to a person."""
    seen = all(each.duplicates and each.target.text in "12" for each in node.redirects)
    runs = (run for word in node.words for run in context.value(word).segments)
    seen &= not any(run.kind == "command" and run.source.text[0] == "`" for run in runs)
    return seen and not context.capturing and "-v" not in [word.text for word in node.words[1:2]]


def _helper(
    called: Sequence[Definition], given: Sequence[Value], complete: Grammar, done: gists.Deeds
) -> Gist | None:
    """A call of a function such as `die` or `warn`."""
    if done.changes or any(map(gists.destroys, done.own)):
        return None
    if all(always_exits(each) and gives_up(each) for each in called):
        is_small = all(len(each.frame.graph.steps) <= _MOST_STEPS_OF_A_HELPER for each in called)
        runs = any(effect.kind in ("run", "unknown") for effect in done.called)
        if not naming.suggests_giving_up(called[0].name) and (runs or not is_small):
            return None  # It ends the script because it is the script's work.
        if done.deletions or done.rank > _RANK_OF_LOGGING:
            words = gists.owning_up(fork((complete, 0), (_calling(called), 1.5)), done.deletions)
            return Gist(words, "leave", 1, done.deletions, fails=True)
        ways: list[Way] = [(complete, 0.2), ("exit", 1.7)]
        if _exits_with_an_error(called):
            ways.append(("exit with an error", 0.6))
        shows = len(given) == 1 and all(map(printing.mentions_arguments, called))
        if shows and printing.kind_of(given[0].text) == "message":
            ways.append(
                (("exit with ", fork(*things.beginnings(things.tidied(given[0].text)))), -0.5)
            )
        return Gist(fork(*ways), "leave", 1, fails=True)
    if all(printing.is_reporter(each) or printing.echoes(each) for each in called):
        return Gist(complete, "talk", 1)
    return None


def _exits_with_an_error(definitions: Sequence[Definition]) -> bool:
    found = [interface.statuses(each).exited for each in definitions]
    return all(each and all(s.isdigit() and s != "0" for s in each) for each in found)


def _calling(called: Sequence[Definition]) -> Grammar:
    return ("call ", Quote(called[0].name), " and exit")


def _by_program(context: Context, node: tree.Simple, clause: Clause, is_call: bool) -> list[Way]:
    """A command that is only named tells nearly as much with one argument, or none."""
    short = program(node)
    values = [context.value(word) for word in node.words[1:]]
    lines = ((each, things.tidied(each.text.partition("\n")[0])) for each in values)
    messages = [each for each, line in lines if printing.kind_of(line) in ("message", "usage")]
    if short is None or (clause.known and (node.redirects or not is_call)):
        return []
    if clause.program not in ("", "function") or VARIABLE.fullmatch(short.text):
        return []  # It may only wrap the command that matters.
    if speaks_of_deleting(context, node):
        words = [Quote(each.text) for each in values if _DELETING_OPTION.fullmatch(each.text)]
        if len(words) != 1 or is_call or words[0].text in short.text:
            return []
        return [(("run ", short, " with ", words[0], ", among other arguments"), 4.0)]
    entry = None if is_call else entries.lookup(short.text)
    if entry and entry.subcommands and not is_call and " " not in short.text:
        return []  # Its subcommand stands after some options, and is what matters.
    messages = [] if entry else messages  # For a known program it is as likely a header or a query.
    purpose = (" (", marked_up(entry.purpose), ")") if entry and entry.purpose else ""
    name = ("call " if is_call else "run ", short, abridged(purpose))
    details = Details(tuple((", ", each) for each in (*clause.modifiers, *clause.asides)))
    rest = () if clause.known else abridged(details)
    loss = 2.6 if clause.known else 1.6
    # An argument of several words may be a command, which the function is to run.
    has_code = is_call and not messages and any(" " in each.text.strip() for each in values)
    if has_code and len(values) == 1:
        return [((name, abridged((" with ", values[0].quote))), 0.0)]
    operands = [each for at, each in enumerate(values) if not at or values[at - 1].text[:1] != "-"]
    paths = [each for each in operands if re.match(r"[^-\s][^\s=]*/\S+$", each.text)]
    ways: list[Way] = [((name, rest), loss + (2.3 if messages else 1.5 * (len(paths) == 1)))]
    if messages:
        start = fork(*things.beginnings(things.tidied(messages[0].text)))
        ways.append(((name, " with ", start, rest), loss - 1.4))
    elif len(paths) == 1:
        ways.append(((name, abridged((" with ", paths[0].quote)), rest), loss - 1.0))
    return ways
