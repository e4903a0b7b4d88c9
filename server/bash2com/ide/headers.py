"""The sections of a function's header comment, as Google's shell style guide has them."""

from bash2com.flow.functions import deeds, interface
from bash2com.ide.flows import flow_of
from bash2com.phrasing.functions import accounts, definitions, effects, names
from bash2com.phrasing.functions.brevity import MOST_WORDS, length
from bash2com.phrasing.functions.outline import joined
from bash2com.shell.script import Script, Statement
from bash2com.text.wording import Quote, Wording, listed, phrase, sentence, separated

_MOST_GLOBALS = 12
_MOST_BRIEFLY = 5
_MOST_RESULTS = 3
_MOST_EFFECTS = 3


def sections(script: Script, statement: Statement) -> list[tuple[str, list[str]]]:
    """Each heading with its entries. None is empty."""
    definition = flow_of(script).root.definition_at(statement.start)
    if definition is None:
        return []
    read, written = interface.globals_read(definition), interface.globals_set(definition)
    names = sorted({*read, *written})
    used = [
        name + ((" (read and set)" if name in read else " (set)") if name in written else "")
        for name in names[:_MOST_GLOBALS]
    ]
    used += [f"and {len(names) - _MOST_GLOBALS} more"] if names[_MOST_GLOBALS:] else []
    arguments = definitions.arguments(definition)
    found = {
        "Globals": used,
        "Arguments": [phrase(separated(each, " ")).plain() for each in arguments],
        "Outputs": [
            sentence(("writes ", each)).plain() for each in definitions.outputs(definition)
        ],
        "Returns": [sentence(each).plain() for each in definitions.statuses(definition)],
    }
    return [(heading, entries) for heading, entries in found.items() if entries]


def brief_interface(script: Script, statement: Statement, is_alone: bool) -> list[str]:
    """What a caller must know, for a header without sections. `is_alone` if it has no summary."""
    definition = flow_of(script).root.definition_at(statement.start)
    if definition is None:
        return []
    arguments, results = definitions.arguments(definition), interface.results(definition)
    options = interface.options(definition)
    found: list[Wording] = []
    if 0 < len(results) <= _MOST_RESULTS:
        globals_ = ("the globals " if results[1:] else "the global ", listed(map(Quote, results)))
        head = is_alone and names.lent(definition.name, {"sets"}, script.function_names)
        found.append((head, ": set ", globals_) if head else ("sets ", globals_))
    # A lone argument is named on the function's first line anyway.
    is_named = sum(len(each) > 1 for each in arguments) > (is_alone and not found)
    if 1 < len(options) <= _MOST_BRIEFLY:
        found.append(("options: ", separated(map(Quote, options), ", ")))
    elif is_named and len(arguments) <= _MOST_BRIEFLY:
        found.append(("arguments: ", separated([separated(each, " ") for each in arguments], ", ")))
    return [sentence(line).plain() for line in found if length(line) <= MOST_WORDS]


def is_retold(script: Script, statement: Statement) -> bool:
    """Whether a function's summary goes through its commands, and is no mere outline."""
    definition = flow_of(script).root.definition_at(statement.start)
    account = definition and accounts.account(definition)
    return bool(account and account.clause and account.clause.known)


def brief_effects(script: Script, statement: Statement) -> Wording | None:
    """What a function changes outside the shell, if all of it can be said in a few words."""
    definition = flow_of(script).root.definition_at(statement.start)
    if definition is None:
        return None
    points = [each for each in effects.points(definition, None, _MOST_BRIEFLY) if not each.opaque]
    if not 0 < len(points) <= _MOST_EFFECTS or all(point.deep for point in points):
        return None
    sure, unsure = ([p.wording for p in points if p.sure == wanted] for wanted in (True, False))
    told = [*([joined(sure)] if sure else ()), *([("may ", joined(unsure))] if unsure else ())]
    kinds = {deed.effect.kind for deed in deeds.main_effects(definition, None)}
    head = names.lent(definition.name, kinds, script.function_names)
    if not head and not sure:
        return None  # Possibilities alone do not say what it is for.
    return ((head, ": ") if head else (), separated(told, "; "))
