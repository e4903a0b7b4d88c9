"""What a script's own functions do: at their definitions, and at each call."""

from bash2com.flow.calls import Definition
from bash2com.phrasing.functions.calls import call
from bash2com.phrasing.functions.outline import outline
from bash2com.text.wording import Wording

__all__ = ["call", "summary"]


def summary(definition: Definition) -> Wording:
    """What a function does, as a short imperative. It starts with "may" if nothing is certain."""
    found = outline(definition)
    return found.wording if found else "run its commands"
