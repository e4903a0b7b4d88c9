"""The sections of a function's header comment, as Google's shell style guide has them."""

from bash2com.flow.functions import interface
from bash2com.ide.flows import flow_of
from bash2com.phrasing.functions import definitions
from bash2com.shell.script import Script, Statement
from bash2com.text.wording import phrase, sentence, separated

_MOST_GLOBALS = 12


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


def argument_line(script: Script, statement: Statement) -> str:
    """The arguments in one line, if any has a name or a default."""
    definition = flow_of(script).root.definition_at(statement.start)
    arguments = definitions.arguments(definition) if definition else []
    if all(len(each) == 1 for each in arguments):
        return ""
    listed = separated([separated(each, " ") for each in arguments], ", ")
    return phrase(("Arguments: ", listed)).plain()
