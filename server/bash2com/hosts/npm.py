"""The `scripts` of a package.json. It is read token by token, so that it may be half typed."""

import re
from collections.abc import Iterator
from functools import partial

from bash2com.hosts.argument_lists import JSON_STRING, json_string
from bash2com.hosts.regions import Code, Region
from bash2com.hosts.traced import Traced

_TOKEN = re.compile(rf'({JSON_STRING})\s*:\s*({JSON_STRING}|\{{)?|{JSON_STRING}|"[^\n]*|[\[\]{{}}]')


def regions(text: str, path: str) -> Iterator[Region]:
    keys: list[str | None] = []  # Of the objects and lists that are open.
    for token in _TOKEN.finditer(text):
        key, value = token[1], token[2]
        if value == "{" or token[0] in ("{", "["):
            keys.append(key)
        elif token[0] in ("}", "]"):
            del keys[-1:]
        # JSON has no comments, so people write them as scripts named `//`.
        elif value and keys == [None, '"scripts"'] and not re.match(r'"(?://|#|_*comment)', key):
            yield Region(*token.span(2), partial(_code, text, *token.span(2)))


def _code(text: str, start: int, end: int) -> Code:
    return Code(json_string(Traced.of(text, start, end)))
