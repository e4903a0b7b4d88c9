"""The sections of a function's header comment, as Google's shell style guide has them."""

from bash2com.flow.functions import deeds, interface
from bash2com.ide.flows import flow_of
from bash2com.phrasing.functions import accounts, definitions, names
from bash2com.phrasing.functions.brevity import MOST_WORDS, length
from bash2com.shell.script import Script, Statement
from bash2com.text.features import Feature, has
from bash2com.text.wording import Quote, Wording, phrase, quotes, sentence, separated

_MOST_GLOBALS = 12
_MOST_BRIEFLY = 5


def sections(script: Script, statement: Statement) -> list[tuple[str, list[str]]]:
    """Each heading with its entries. None is empty."""
    definition = flow_of(script).root.definition_at(statement.start)
    if definition is None:
        return []
    read, written = interface.globals_read(definition), interface.globals_set(definition)
    every = sorted({*read, *written})
    used = [
        name + ((" (read and set)" if name in read else " (set)") if name in written else "")
        for name in every[:_MOST_GLOBALS]
    ]
    used += [f"and {len(every) - _MOST_GLOBALS} more"] if every[_MOST_GLOBALS:] else []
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


def brief_interface(script: Script, statement: Statement) -> list[str]:
    """What a caller must know, for a header without sections."""
    definition = flow_of(script).root.definition_at(statement.start)
    if definition is None:
        return []
    arguments, options = definitions.arguments(definition), interface.options(definition)
    found: list[Wording] = []
    is_named = any(len(each) > 1 for each in arguments)
    if 1 < len(options) <= _MOST_BRIEFLY:
        found.append(("options: ", separated(map(Quote, options), ", ")))
    elif is_named and len(arguments) <= _MOST_BRIEFLY:
        found.append(("arguments: ", separated([separated(each, " ") for each in arguments], ", ")))
    whole = [line for line in found if not any("…" in quote.text for quote in quotes(line))]
    return [sentence(line).plain() for line in whole if length(line) <= MOST_WORDS]


def has_telling_summary(script: Script, statement: Statement, is_hard: bool) -> bool:
    """Whether a function's summary spares a reader its hard code, or says what it changes.
    Possibilities, or what it prints along the way, do not say what it is for."""
    definition = flow_of(script).root.definition_at(statement.start)
    changes = [d for d in deeds.changes(definition) if d.effect.kind != "run"] if definition else []
    account = accounts.account(definition) if definition and (is_hard or changes) else None
    if not definition or not account or account.opening == "may":
        return False
    if account.clause is None:
        # An outline that names one thing, or needs the words of the name, misses the purpose.
        is_full = len(list(quotes(account.wording))) > 1
        is_muddled = has(account.wording, Feature.COLON, Feature.SEMICOLON)
        return not is_muddled and any(is_full or deeds.deletes(deed.effect) for deed in changes)
    return not names.speaks_of_help(definition.name)
