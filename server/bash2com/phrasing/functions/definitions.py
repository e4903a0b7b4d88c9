"""The line that defines a function: its summary, and the facts that are listed below that."""

from collections.abc import Iterator

from bash2com.flow.calls import Definition
from bash2com.flow.functions import deeds, interface, printing
from bash2com.flow.functions.interface import Argument
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.explanation import Fact
from bash2com.phrasing.functions import accounts, effects
from bash2com.phrasing.functions.body import Body
from bash2com.phrasing.functions.brevity import cited, few, length
from bash2com.text.forks import MOST_WORDS
from bash2com.text.wording import Quote, Wording, listed, phrase, separated, shorter

_LINKS = {"verb": " to ", "may": ", which ", "other": " to do this: "}
_MOST_LISTED = 10
_LONGEST_COMMENT = 400
_STREAMS = {"output": "standard output", "errors": "standard error", "log": "a log"}
_PRINTED = {"usage": "the usage text", "message": "messages", "text": "text", "value": "a result"}


def defined(definition: Definition, as_comment: bool) -> Clause:
    """A comment stands right above the name, so it needs neither that nor the word "define"."""
    name = Quote(definition.name)
    found = accounts.account(definition)
    remark = () if as_comment else accounts.appended(accounts.description(definition, found))
    if found is None:
        return Clause(("define the function ", name, remark), known=False, obvious=not remark)

    def told(account: accounts.Account) -> Wording:
        opening = () if as_comment else ("define ", name, _LINKS[account.opening])
        return (opening, account.wording, remark)

    is_long = found.clause is not None and length(found.wording) > MOST_WORDS
    outline = accounts.outlined(definition) if is_long else None
    return Clause(shorter(told(found), *([(told(outline), 1.5)] if outline else ())), compound=True)


def facts(definition: Definition) -> tuple[Fact, ...]:
    comment = accounts.authors_comment(definition)
    if len(comment) > _LONGEST_COMMENT:
        comment = comment[:_LONGEST_COMMENT] + "…"
    done = sorted(effects.points(Body(definition), most_named=4), key=lambda point: -point.rank)
    called = list(deeds.callees(definition))
    lines: dict[str, list[Wording]] = {
        "Author's comment": [cited(comment)] if comment else [],
        "Arguments": [separated(each, " ") for each in arguments(definition)],
        "Options": _names(interface.options(definition)),
        "Reads": _names(interface.globals_read(definition)),
        "Sets": _names(list(interface.globals_set(definition))),
        "Prints": list(outputs(definition)),
        "Status": list(statuses(definition)),
        "Effects": [("" if p.sure else "may ", p.wording) for p in done[:_MOST_LISTED]],
        "Calls": _names(called),
    }
    return tuple(
        Fact(label, phrase(separated(items, "; "))) for label, items in lines.items() if items
    )


def _names(names: list[str]) -> list[Wording]:
    return [few(names, _MOST_LISTED)] if names else []


def arguments(definition: Definition) -> list[list[Wording]]:
    """Each as its spelling, and then what is known of it."""
    return [_argument(each) for each in interface.arguments(definition)[:_MOST_LISTED]]


def _argument(argument: Argument) -> list[Wording]:
    position, name, default, onwards = argument
    spelled = f"${position}" if position < 10 else f"${{{position}}}"
    if onwards:
        spelled = "$@" if position == 1 else spelled + "..."
    told: list[Wording] = [Quote(spelled)]
    told += [("as ", Quote(name))] if name else []
    return told + ([("(default ", Quote(default.strip("\"'") or '""'), ")")] if default else [])


def outputs(definition: Definition) -> Iterator[Wording]:
    """What it is known to print, by where. The programs that it runs may print more."""
    prints = printing.prints(definition)
    for stream, place in _STREAMS.items():
        kinds = {each.kind for each in prints if stream in each.streams} - {"blank"}
        if "value" in kinds:
            kinds = kinds - {"value"} | {"message" if stream != "output" else "text"}
        if stream == "output" and Body(definition).givers:
            kinds = kinds - {"text"} | {"value"}
        if printing.is_reporter(definition):
            kinds = {"message"} if stream in printing.streams(definition) else set()
        if kinds:
            yield (
                listed([text for kind, text in _PRINTED.items() if kind in kinds]),
                " to ",
                place,
            )


def statuses(definition: Definition) -> Iterator[Wording]:
    """Nothing for a function that never speaks of its status."""
    returned, exited, passes_on = interface.statuses(definition)
    found = accounts.account(definition)
    clause = found.clause if found else None
    if clause and clause.test and clause.say is None and not clause.gives and not clause.lead:
        yield ("0 if ", clause.test.holds, ", and otherwise not 0")
    elif returned:
        others = ["that of its last command"] if passes_on else []
        yield listed([*(Quote(each, bare=each.isdigit()) for each in returned[:6]), *others], "or")
    if exited:
        known = sorted(exited) if all(each.isdigit() for each in exited) else []
        verb = "exits" if any(exited.values()) else "may exit"
        yield (verb, " the shell", (" with status ", listed(known, "or")) if known else ())
