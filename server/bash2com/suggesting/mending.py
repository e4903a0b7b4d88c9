"""Mends the network's output where it is nearly right, before the operands are filled in."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from bash2com.suggesting.operands import fill
from bash2com.suggesting.places import is_taken_apart, located
from bash2com.suggesting.request import Literal, Request
from bash2com.suggesting.steps import steps_of
from bash2com.suggesting.template import runs_of
from bash2com.suggesting.words import mentions, rows, table, word_list

_SLOT = r"§\d+"
_COMMAND_START = r"(?:^|(?<=\| )|(?<=&& )|(?<=\$\())"
_INSTALLS = re.compile(r"(?:sudo )?(?P<tool>[\w-]+) (?:install|add|i|pull)\b(?: -[gyD]\b)?")
_VERSION = r"v?(?P<version>\d+(?:\.\d+)*)"
_NAME = r"(?P<name>[a-z@][\w./-]*)"
_PINNED = (
    rf"\bversion {_VERSION} of (?:the )?{_NAME}",
    rf"{_NAME}(?: package| image| library| module| gem)?,? (?:at |in )?version {_VERSION}(?!\S*\w)",
    rf"\b(?:install|add|pull) {_NAME} {_VERSION}(?!\S*\w)",
)


def mended(output: str, request: Request) -> str:
    code = "".join(runs_of(output.split()))
    asked = request.prose()
    for mend in rows("mend"):
        if request.system in mend.get("systems", [request.system]):
            code = _applied(mend, code, request, asked)
    return _joined(_pinned(code, request), request)


def _applied(mend: Mapping[str, Any], code: str, request: Request, asked: str) -> str:
    def replacement(found: re.Match[str]) -> str:
        fits = mentions(mend.get("asked", ""), asked) and not mentions(
            mend.get("unless", "$^"), asked
        )
        if fits and "slot" in found.groupdict():
            literal = request.slots.get(found["slot"])
            fits = literal is not None and _is_held(mend, literal)
        return found.expand(mend["becomes"]) if fits else found[0]

    return _pattern(mend["was"]).sub(replacement, code)


def _is_held(mend: Mapping[str, Any], literal: Literal) -> bool:
    is_so = literal.is_folder or not mend.get("folder")
    return is_so and re.fullmatch(mend.get("holds", ".*"), literal.text) is not None


@cache
def _pattern(was: str) -> re.Pattern[str]:
    was = re.sub(r"\(SLOT\)|SLOT", lambda _: f"(?P<slot>{_SLOT})", was)
    return re.compile(_COMMAND_START + was[1:] if was.startswith("^") else was)


def _pinned(code: str, request: Request) -> str:
    """`pip install a==1.2` for "install a version 1.2"."""
    installs = _INSTALLS.match(code)
    joint = table("pins").get(installs["tool"]) if installs else None
    pins = (re.search(pattern, request.text, re.IGNORECASE) for pattern in _PINNED)
    pin = next(filter(None, pins), None) if joint else None
    if not installs or not pin or pin["name"].lower() in word_list("function"):
        return code
    slots = {literal.text.removeprefix("v"): slot for slot, literal in request.slots.items()}
    with suppress(KeyError):
        # A common word has no slot, and is safe to write as it is.
        name = slots.get(pin["name"], pin["name"])
        return f"{installs[0]} {name}{joint}{slots[pin['version']]}"
    return code


def _joined(code: str, request: Request) -> str:
    """`/etc/hosts` for "hosts in /etc", unless the program takes the two apart, as find does."""
    for name, folder in located(request):
        marks = re.findall(_SLOT, code)
        if marks.count(name) != 1 or f"/{name}" in code:
            continue
        filled = fill(code, request)
        steps = steps_of(filled.code) or () if filled else ()
        if is_taken_apart(steps, request.slots[name], request.slots[folder]):
            code = re.sub(rf" {folder}/?(?= |$)", "", code)
            code = re.sub(rf"{name}(?!\d)", f"{folder}/{name}", code)
    return code
