"""Opens a text as whatever kind of file it is."""

import os

from bash2com.hosts.files import File, HostFile, ScriptFile
from bash2com.hosts.kinds import kind_of
from bash2com.hosts.known import host_of


def opened(path: str, text: str) -> File:
    """Raises `Bash2ComError` if it is of no kind that holds shell code."""
    kind = kind_of(path, text)
    path = path and os.path.abspath(path)
    host = host_of(kind, path, text)
    return hosted(host, path, text) if host else ScriptFile(kind.script(path, text))


def hosted(host: str, path: str, text: str) -> File:
    return HostFile(host, path, text, _is_program)


def _is_program(name: str) -> bool:
    from bash2com.glossary import entries

    return entries.lookup(name) is not None
