"""Shares a call's operands out among the roles of a form."""

import re
from collections.abc import Sequence
from functools import cache

from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value

_VARIABLE = re.compile(r"\$\{?[A-Za-z_]\w*\}?")
_NAMES_AN_ADDRESS = re.compile(r"(?i)(?<!c)url|uri(?![a-z])|link|endpoint")


def is_before_the_address(value: Value, addresses: Sequence[Value]) -> bool:
    """Whether it is like `$insecure` in `curl $insecure "$url"`, and so likelier to be options."""
    return _may_be_options(value) and not all(
        map(_may_be_options, addresses[addresses.index(value) + 1 :])
    )


def _may_be_options(value: Value) -> bool:
    return (
        _VARIABLE.fullmatch(value.text) is not None
        and any(hole.content.splits for hole in value.holes)
        and not _NAMES_AN_ADDRESS.search(f"{value.written} {value.text}")
    )


def bind(pattern: str, call: Call, source: Value | None = None) -> dict[str, list[Value]] | None:
    """Share the operands out among a form's roles. A source of input must find an empty `input`."""
    roles = pattern.split()
    if "--" in roles:
        if source is not None:
            return None
        at = roles.index("--")
        split = call.before_separator if call.separator else len(call.operands)
        before = _share(roles[:at], call.operands[:split])
        after = _share(roles[at + 1 :], call.operands[split:])
        return None if before is None or after is None else before | after
    if source is None:
        return _share(roles, call.operands)
    others = [role for role in roles if role.rstrip("?*+") != "input"]
    bound = _share(others, call.operands) if others != roles else None
    return None if bound is None else bound | {"input": [source]}


@cache
def _counted(roles: tuple[str, ...]) -> list[tuple[str, str, int]]:
    """Each role, its name, and how many operands the roles after it need."""
    return [
        (role, role.rstrip("?*+"), sum(later[-1] not in "?*" for later in roles[index + 1 :]))
        for index, role in enumerate(roles)
    ]


def _share(roles: Sequence[str], operands: Sequence[Value]) -> dict[str, list[Value]] | None:
    bound: dict[str, list[Value]] = {}
    rest = list(operands)
    for role, name, needed_later in _counted(tuple(roles)):
        spare = len(rest) - needed_later
        if name == "env":
            spare = next(
                (i for i, v in enumerate(rest) if not re.match(r"\w+=", v.text)), len(rest)
            )
        taken = max(0, spare if role[-1] in "*+" else min(spare, 1))
        bound[name], rest = rest[:taken], rest[taken:]
        if not taken and role[-1] not in "?*":
            return None
        if name == "input" and any(re.match(r"\+[\d$]", value.text) for value in bound[name]):
            return None  # The old `tail +5` and `sort +1` name no file.
        if role[-1] not in "*+" and any(value.splat for value in bound[name]):
            return None
    return None if rest else bound
