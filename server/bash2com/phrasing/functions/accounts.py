"""What a function does whatever its arguments: retold if it is short, and otherwise in outline."""

from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions import deeds, interface, naming, printing
from bash2com.flow.functions.main_path import ANY, Given, always_exits, gives_up
from bash2com.flow.functions.steps import once
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.functions import names, remarks
from bash2com.phrasing.functions.brevity import MOST_WORDS_OF_AN_OUTLINE, cited, length
from bash2com.phrasing.functions.outline import outline
from bash2com.phrasing.functions.retelling import Setting, retold
from bash2com.shell import tree
from bash2com.text.features import Feature, opens_with
from bash2com.text.wording import Wording, listed, phrase, sentence, shorter

_MOST_PLAIN_STEPS = 3
_MOST_STEPS_OF_A_HELPER = 30
_MOST_WORDS_OF_A_PLAIN_ACCOUNT = 8


class Account(NamedTuple):
    wording: Wording
    # How it starts: with a `verb` in the imperative, with "may", or with something else.
    opening: str = "verb"
    clause: Clause | None = None  # If it is retold.


def of_clause(clause: Clause) -> Account:
    action = clause.action()
    aslant = opens_with(action, Feature.CONDITION, Feature.TAKES_OBJECT)
    return Account(action, "other" if aslant else "verb", clause)


def reported(definition: Definition, what: Wording) -> Account:
    """What a function that only reports does with a message."""
    sure = printing.sure_streams(definition)
    where = sure or printing.streams(definition)
    ways: list[Wording] = []
    if where - {"log"}:
        ways.append(("print ", what, " to standard error" * ("output" not in where)))
    if "log" in where:
        ways.append(("log ", "it" if ways else what))
    return Account(listed(ways)) if sure else Account(("may ", listed(ways, "or")), "may")


def stopping(definition: Definition, message: Wording | None = None) -> Account | None:
    """What an error helper does, unless it is plain enough to be retold."""
    steps = definition.frame.graph.steps
    if not always_exits(definition) or not printing.streams(definition):
        return None
    text, body = definition.frame.graph.source.text, definition.node.body
    coloured = printing.DECORATION.search(text, body.start, body.end)
    calls = deeds.callees(definition) or any(deeds.is_talk(definition, step) for step in steps)
    is_plain = len(steps) <= _MOST_PLAIN_STEPS and all(step.name != "printf" for step in steps)
    if is_plain and not calls and not coloured:
        return None
    own = [deed.effect for deed in deeds.changes(definition) if deed.is_own]
    if naming.suggests_giving_up(definition.name):
        own = [effect for effect in own if effect.kind != "unknown"]
    if not all(map(deeds.is_scratch, own)):
        return None
    prints = printing.prints(definition)
    usage = any(each.kind == "usage" for each in prints) or names.speaks_of_help(definition.name)
    if not usage and (not gives_up(definition) or len(steps) > _MOST_STEPS_OF_A_HELPER):
        return None
    if not prints or len(deeds.callees(definition)) > 2:
        return None
    what: Wording = "the usage text" if usage else "a message"
    if not usage and printing.mentions_arguments(definition):
        what = message or "the given message"
    status = " ".join(interface.statuses(definition).exited)
    return Account(("print ", what, " and exit", f" with status {status}" * status.isdigit()))


@once
def account(definition: Definition, arm: tree.Arm | None = None) -> Account | None:
    """None if nothing is known that is worth saying."""
    if printing.is_reporter(definition):
        single = [each.onwards for each in interface.arguments(definition)] == [False]
        return reported(definition, f"its argument{'' if single else 's'} as a message")
    return stopping(definition) or in_short(definition, arm) or outlined(definition)


def in_short(definition: Definition, arm: tree.Arm | None) -> Account | None:
    short = retold(definition, arm, None, Setting(printing.filters_input(definition)))
    return of_clause(short.clause) if short else None


def outlined(
    definition: Definition, given: Given = ANY, room: int = MOST_WORDS_OF_AN_OUTLINE
) -> Account | None:
    long = outline(definition, given, room)
    return Account(long.wording, "may" if long.hedged else "verb") if long else None


def description(definition: Definition, found: Account | None) -> Wording:
    """The author's word for what it is for, unless the facts are few and say it all."""
    clause = found.clause if found else None
    if found and printing.is_reporter(definition):
        return ()
    if clause and clause.known and length(clause.bare_action()) <= _MOST_WORDS_OF_A_PLAIN_ACCOUNT:
        return ()
    text = remarks.declared(definition) or (
        authors_comment(definition) and remarks.gist(definition)
    )
    return ("described as ", cited(text)) if text else ()


def appended(remark: Wording) -> Wording:
    return shorter((", ", remark), ((), 0.8)) if remark else ()


def summary(definition: Definition) -> Wording:
    """What a function does, as a short imperative. It starts with "may" if nothing is certain."""
    found = account(definition)
    return found.wording if found else "run its commands"


def authors_comment(definition: Definition) -> str:
    """A header that only repeats our own summary is not the author's."""
    comment = remarks.comment_of(definition)
    ours = comment and sentence(summary(definition)).plain()
    return "" if comment.rstrip(".").split() == ours.rstrip(".").split() else comment


def shared(accounts: list[Account | None]) -> Account | None:
    same = None not in accounts and len({phrase(each.wording) for each in accounts if each}) == 1
    return accounts[0] if same else None
