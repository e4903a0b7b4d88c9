"""Imports lsprotocol without finishing the message classes that are never used.

attrs generates and compiles the methods of all 554 classes at import, which is half of the server's
start. A session touches a few dozen, so each is finished when it is first needed instead.
"""

import importlib
import threading
from typing import Any

import attrs

_define = attrs.define
_finishing = threading.RLock()


class _Unfinished:
    """Stands for an attribute that attrs will add, and has attrs add it on the first look."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> Any:
        _finish(owner)
        return getattr(owner if instance is None else instance, self.name)


def _defer(cls: type) -> type:
    # Every use of a class starts with one of these: cattrs reads the first; a call, the second.
    for name in ("__attrs_attrs__", "__init__"):
        setattr(cls, name, _Unfinished(name))
    return cls


def _finish(cls: type) -> None:
    from lsprotocol.types import ALL_TYPES_MAP

    with _finishing:
        if isinstance(vars(cls).get("__init__"), _Unfinished):
            # attrs sets both attributes over their stand-ins, so no other thread sees them missing.
            _define(cls, slots=False, init=True)
            attrs.resolve_types(cls, ALL_TYPES_MAP, {})


def import_lsprotocol() -> None:
    """Call this before anything else imports lsprotocol or pygls."""
    attrs.define = _defer  # type: ignore[assignment]
    try:
        importlib.import_module("lsprotocol.types")
    finally:
        attrs.define = _define
    # Its converter would resolve, and so finish, every class. `_finish` does that for each one.
    vars(importlib.import_module("lsprotocol._hooks"))["_resolved_forward_references"] = True
