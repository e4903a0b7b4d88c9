"""The server's settings, and reading them from what a client sends."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bash2com.hosts.known import HOSTS
from bash2com.text.prose import code_span
from bash2com_model.devices import DEVICE_CHOICES, NO_MODEL, DeviceChoice, ModelChoice

SECTION = "bash2com"


@dataclass(frozen=True, slots=True)
class Settings:
    model: ModelChoice = None
    device: DeviceChoice = "auto"
    comment_width: int = 80
    hover_detail: Literal["full", "summary"] = "full"
    inlay_hints: bool = False
    stale_comments: bool = True
    hosts_off: frozenset[str] = frozenset()


_HOSTS = [host.name for host in HOSTS]


def _are_switches(value: object) -> bool:
    if not isinstance(value, Mapping):
        return value == []  # Lua's empty table.
    return all(name in _HOSTS and isinstance(on, bool) for name, on in value.items())


# For each setting: its field, what it must be, and the test of that.
_RULES: dict[str, tuple[str, str, Callable[[Any], bool]]] = {
    "model": (
        "model",
        'the path of a folder, or "none"',
        lambda v: isinstance(v, str) and "\0" not in v,
    ),
    "device": (
        "device",
        '"{}", "{}" or "{}"'.format(*DEVICE_CHOICES),
        lambda v: v in DEVICE_CHOICES,
    ),
    "commentWidth": (
        "comment_width",
        "a whole number, 20 or more",
        lambda v: isinstance(v, int) and v >= 20,
    ),
    "hoverDetail": ("hover_detail", '"full" or "summary"', lambda v: v in ("full", "summary")),
    "inlayHints": ("inlay_hints", "true or false", lambda v: isinstance(v, bool)),
    "staleComments": ("stale_comments", "true or false", lambda v: isinstance(v, bool)),
    "hosts": ("hosts_off", f"true or false for any of {', '.join(_HOSTS)}", _are_switches),
}


def read_settings(*layers: object, root: Path | None = None) -> tuple[Settings, list[str]]:
    """Combine layers, the last winning. A bad value gives a message and its default."""
    problems = []
    given: dict[str, Any] = {}
    for layer in layers:
        if isinstance(layer, Mapping):
            layer = layer.get(SECTION, layer)
        if isinstance(layer, Mapping):
            given |= {name: value for name, value in layer.items() if value is not None}
        elif layer:  # Lua sends an empty table as a list.
            problems.append("The settings must be an object. Using the defaults.")

    fields: dict[str, Any] = {}
    for name, value in given.items():
        if name not in _RULES:
            problems.append(
                f"There is no setting {code_span(name)}. The settings are {', '.join(_RULES)}."
            )
            continue
        field, expected, holds = _RULES[name]
        if holds(value):
            fields[field] = value
        else:
            problems.append(
                f"The setting {name} must be {expected}, not {code_span(json.dumps(value)[:60])}. "
                "Using the default."
            )
    if model := fields.pop("model", ""):
        folder = (root or Path()) / os.path.expanduser(model)
        fields["model"] = NO_MODEL if model == NO_MODEL else folder
    switches = fields.pop("hosts_off", None) or {}
    fields["hosts_off"] = frozenset(name for name, on in switches.items() if not on)
    return Settings(**fields), problems
