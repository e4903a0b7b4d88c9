"""Tells commands from other text, where a host does not mark the difference."""

import re
from collections.abc import Callable

from bash2com.hosts.regions import Region
from bash2com.shell.script import Statement
from bash2com.shell.tree import Command, Simple
from bash2com.shell.walk import stages

_PATH_OR_VARIABLE = re.compile(r"""(?:\.{0,2}|~|[\w.-]+)/[\w./-]*\w|"?\$[\w{(].*""", re.DOTALL)
_COLUMNS = re.compile(r"\S {3,}[A-Za-z]\S* \S")  # A command, and beside it what it does.
_NAME = re.compile(r"[a-z_][\w.+-]*")
# `[options]` and `...` are the marks of a synopsis, or of something left out.
_SYNOPSIS = re.compile(r"\[[-$A-Za-z][^\]]*\]*(?:\.\.\.)?|\.\.\.|[-=]+>")


def is_surely_shell(
    statement: Statement, region: Region, is_program: Callable[[str], bool]
) -> bool:
    if statement.node is None:
        return region.doubtful != "lines" and is_program(statement.code.split()[0])

    def is_command(command: Command) -> bool:
        if not isinstance(command, Simple):
            return True
        if not command.words:
            return bool(command.assignments)
        name = command.words[0].text
        return bool(_PATH_OR_VARIABLE.fullmatch(name)) or name == "[" or is_program(name)

    commands = list(stages((statement.node,)))
    if region.doubtful == "first word":
        return any(map(is_command, commands[:1]))
    simple = [command for command in commands if isinstance(command, Simple) and command.words]
    return (
        not _COLUMNS.search(statement.code)
        and any(map(is_command, commands))
        and all(is_command(each) or _NAME.fullmatch(each.words[0].text) for each in simple)
        and not any(_SYNOPSIS.fullmatch(word.text) for each in simple for word in each.words[1:])
    )
