"""Words as the subject or the object of a test, or as the items of a list."""

import re
from collections.abc import Sequence

from bash2com.phrasing import expansions
from bash2com.phrasing.clause import say
from bash2com.phrasing.context import Context
from bash2com.semantics.values import Value, enumerated, shortened
from bash2com.text.features import Feature, is_singular, opens_with
from bash2com.text.wording import Quote, Wording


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


def items(values: Sequence[Value]) -> Wording:
    """The words that a loop goes through or an array is given."""
    if len(values) != 1:
        return enumerated(values) if values else "an empty list"
    (item,) = values
    segment = item.expansion
    if item.splat and (item.text == "$@" or "[@]" in item.text):
        splits = segment and not segment.quoted and "!" not in item.text
        return ("the words in " if splits else "", expansions.described(item))
    if not item.literal and re.fullmatch(r"\{[^,]*\.\.[^,]*\}", item.written):
        return say("the one word {0} (a range in braces cannot use a variable)", item)
    if found := re.fullmatch(r"\{(\d+)\.\.(\d+)\}|\$\(seq (\d+) (\d+)\)", item.written):
        first, last = filter(None, found.groups())
        rising = int(first[:18]) <= int(last[:18])
        if found[1] or rising:
            return f"the numbers {first} {'to' if rising else 'down to'} {last}"
    found = re.fullmatch(r"\$\(seq (?:(\d+) )?\"?([1-9]\d*|\$\w+|\$\{\w+\})\"?\)", item.written)
    if found and not (found[1] and found[2].isdigit()):
        return (f"the numbers {found[1] or 1} to ", Quote(found[2], bare=found[2].isdigit()))
    if set("*?") & set(item.unquoted) and not item.text.startswith("["):
        return say("the paths that match {0}", item)
    if segment and segment.quoted and (segment.kind == "command" or "*" in item.text):
        return say("the one word {0}", item)
    if segment is None or segment.quoted or segment.kind not in ("command", "parameter"):
        return item.quote
    if segment.kind == "command" and not segment.gives_reply:
        return say("the words that {0} prints", Quote(shortened(segment.inner.strip())))
    return say("the words in {0}", item)
