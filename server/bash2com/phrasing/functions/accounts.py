"""What a function does whatever its arguments: retold if it is short, and otherwise in outline."""

from typing import NamedTuple

from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface, printing
from bash2com.flow.functions.steps import once
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.functions import remarks
from bash2com.phrasing.functions.brevity import MOST_WORDS
from bash2com.phrasing.functions.outline import outline
from bash2com.phrasing.functions.retelling import Setting, retold
from bash2com.shell import tree
from bash2com.text.features import Feature, opens_with
from bash2com.text.wording import Wording, listed, phrase, sentence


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


@once
def account(definition: Definition, arm: tree.Arm | None = None) -> Account | None:
    """None if nothing is known that is worth saying."""
    if printing.is_reporter(definition):
        single = [each.onwards for each in interface.arguments(definition)] == [False]
        return reported(definition, f"its argument{'' if single else 's'} as a message")
    short = retold(definition, arm, None, Setting(printing.filters_input(definition)))
    if short:
        return of_clause(short.clause)
    return outlined(definition, arm)


def outlined(
    definition: Definition, arm: tree.Arm | None, room: int = MOST_WORDS
) -> Account | None:
    long = outline(definition, arm, room)
    return Account(long.wording, "may" if long.hedged else "verb") if long else None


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
