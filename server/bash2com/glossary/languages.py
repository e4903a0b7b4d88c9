"""Loads the table of which arguments are written in a small language."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from functools import cache
from pathlib import Path

import tomli

from bash2com.records import record


@record
class Argument:
    """Each mapping goes from conditions to answers, and the first condition that holds decides."""

    programs: Sequence[str]  # Names of glossary entries, such as `git grep`.
    name: Mapping[str, str]  # An option, a role, or the number of a group in the condition.
    # A dialect of regex, `glob`, `tr`, a kind of format, the unit of a `cut` list, or "" for none.
    # The `plain` dialects are grep's, in which `\t` is a `t`. In sed's it is a tab.
    language: Mapping[str, str]
    operands: str = "operands*"
    ignore_case: str = ""  # A condition.
    # `start` or `whole` if the program anchors the regex, or `unknown` for no example.
    reach: Mapping[str, str] = field(default_factory=dict)
    filter: str = ""  # `grep`, `tr` or `cut`: how to work out a before and after.
    spelled: Mapping[str, str] = field(default_factory=dict)  # From an option's spelling.


@cache
def by_program() -> Mapping[str, Sequence[Argument]]:
    table = tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    found: dict[str, list[Argument]] = {}
    for row in table["argument"]:
        argument = Argument(**row)
        for program in argument.programs:
            found.setdefault(program, []).append(argument)
    return found
