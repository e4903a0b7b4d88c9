"""A word as the subject or the object of a test."""

from bash2com.phrasing import expansions
from bash2com.phrasing.clause import say
from bash2com.phrasing.context import Context
from bash2com.semantics.values import Value
from bash2com.text.features import Feature, is_singular, opens_with
from bash2com.text.wording import Wording


def subject(context: Context, value: Value) -> Wording:
    """A word in plain English, where that is short enough to be the subject of a clause."""
    runs = value.expansion is not None and value.expansion.kind == "command"
    return output(context, value) if runs else expansions.subject(value)


def output(context: Context, value: Value) -> Wording:
    """A command substitution in words, and any other word as it stands."""
    if value.expansion is None or value.expansion.kind != "command" or value.expansion.gives_reply:
        return value.quote
    clause = context.substitution(value.expansion)
    if clause is None or clause.modifiers or clause.lead or clause.compound:
        return expansions.described(value)
    match clause.tokens:
        case ("cat", Value() as file):
            return say("the text in {0}", file)
    given = clause.gives if opens_with(clause.say, Feature.COUNTS) else clause.output()
    if given is not None and is_singular(given):
        return given
    return expansions.described(value)
