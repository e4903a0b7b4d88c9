"""Unquoted variables that stand where a script usually puts options, or nothing at all."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.forms import Fit
from bash2com.semantics.roles import is_before_the_address
from bash2com.semantics.values import Value

_NAMED = re.compile(r"\$\{?([A-Za-z_]\w+)\}?")
_OPERAND_NAME = re.compile(
    "file|dir|path|name|url|host|user|src|source|dest|target|tmp|temp|log|pkg|package|conf|home"
    "|folder|list|repo|branch|tag|version|commit|ref|image|pid|dev|key|cert|input|output"
)


def hedged(fit: Fit, clause: Clause) -> Clause:
    """The sentence takes such a variable for an operand, and says that it does."""
    doubted = [
        values[0]
        for role, values in fit.filling.roles.items()
        if values and _may_be_no_operand(fit, role, values)
    ]
    if not doubted:
        return clause
    remark = say("unless the unquoted {0} is empty or holds options", doubted[0])
    return replace(clause, asides=(*clause.asides, remark), tokens=None)


def _may_be_no_operand(fit: Fit, role: str, values: Sequence[Value]) -> bool:
    """The command is whole without it, and its name does not say that it is an operand."""
    call, first = fit.filling.call, values[0]
    named = _NAMED.fullmatch(first.written)
    if (
        not named
        or first.literal
        or first.settled
        or call.entry.builtin
        or "command" in call.entry.operands
    ):
        return False
    if role in ("url", "urls") and is_before_the_address(first, values):
        return True
    name = named[1].lower()
    if _OPERAND_NAME.search(name) or role.removesuffix("s") in name:
        return False
    optional = f"{role}?" in fit.form.operands.split() and role != "input"
    leads = bool(call.operands) and first is call.operands[0]
    return optional or (leads and any(not _NAMED.fullmatch(v.written) for v in values[1:]))
