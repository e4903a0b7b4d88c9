"""Whether a command honours what a request rules out, by its reading and its program's options."""

import re
from collections.abc import Iterator, Sequence

from bash2com.glossary.entries import Option
from bash2com.semantics.arguments import Call
from bash2com.suggesting.changes import Change
from bash2com.suggesting.clauses import Limit, limits_in, without
from bash2com.suggesting.request import Request
from bash2com.suggesting.steps import Step
from bash2com.suggesting.words import content_stems, mentions

_DENIES = (
    r"not?|never|without|except|exclud\w+|skip\w*|omit\w*|ignor\w+|keep\w*|leav\w+|unless|before"
    r"|instead of|would|other than|lack\w*|if"
)
_DENIAL = re.compile(rf"\b(?:{_DENIES})\b[^,;:]*")
_DENIAL_OR_REMOVAL = re.compile(rf"\b(?:{_DENIES}|delete|remove|strip|drop)\b[^,;:]*")
_SWITCHES_OFF = re.compile(
    r"(?:do not|never|leave out|skip|omit"
    r"|(?:\w+ ){1,2}(?:no|without|before(?: the \w+(?= \w))?))\b([^,;:(]*)"
)
_ENDING = re.compile(r"(.)(?:\1|y)$")


def is_broken(asked: str, said: str, changes: Sequence[Change], steps: Sequence[Step]) -> bool:
    """Whether the reading says that it does a ruled-out deed, or takes in a ruled-out thing."""
    if not changes and any(step.call and step.call.is_dry_run for step in steps):
        return False
    # What is to happen at boot does not happen now.
    said = re.sub(r"start (at boot|automatically)", "", said)
    destroys = any(not change.is_mild for change in changes)
    for limit in limits_in(asked):
        denial = _DENIAL_OR_REMOVAL if limit.subtracts else _DENIAL
        applies = {"deed": True, "kept": destroys, "thing": bool(changes)}[limit.kind]
        if applies and _is_about(limit, denial.sub("", said)):
            return True
    return False


def takes_what_is_spared(request: Request, changes: Sequence[Change]) -> bool:
    """As `ufw deny 23 22` does for "close 23 but leave 22 open"."""
    spared = {each.text for each in request.slots.values() if each.is_spared}
    return any(
        argument.value.text in spared and not argument.option and argument.kind != "path"
        for change in changes
        for argument in change.step.arguments
    )


def is_spoken_of(asked: str, said: str) -> bool:
    return any(_is_denied(limit, said) for limit in limits_in(asked))


def is_unanswered(asked: str, said: str, steps: Sequence[Step]) -> bool:
    """Whether nothing shows that a thing is left out or kept."""
    return any(
        limit.kind != "deed" and not _is_denied(limit, said) and not _takes_an_option(limit, steps)
        for limit in limits_in(asked)
    ) and not _DENIAL_OR_REMOVAL.search(said)


def still_open(asked: str, steps: Sequence[Step]) -> str:
    """The prose without the limits that a command honours just by not breaking them."""
    spans = [
        (limit.start, limit.end)
        for limit in limits_in(asked)
        if limit.kind == "deed" or _takes_an_option(limit, steps)
    ]
    return without(asked, spans)


def lacking_option(asked: str, said: str, step: Step, changes: bool) -> Option | None:
    """The option that switches off what is ruled out, as `--no-deps` does, if it is not given."""
    if step.call is None or step.search:
        return None
    for limit in limits_in(asked):
        if (
            limit.kind == "kept"
            or (limit.kind == "deed" and not changes)
            or _is_denied(limit, said)
        ):
            continue
        options = [
            option
            for option in _flags(step.call)
            if (off := _SWITCHES_OFF.match(option.means)) and _is_about(limit, off[1], wholly=True)
        ]
        given = [each.option for each in step.call.given if each.option]
        if options and not any(each in options or _is_about(limit, each.means) for each in given):
            return min(options, key=lambda option: len(option.means))
    return None


def _takes_an_option(limit: Limit, steps: Sequence[Step]) -> bool:
    """Whether the thing is touched only on request, as a home directory is by `userdel -r`.

    Among files, a word such as "links" picks some of the operands, whatever the options are.
    """
    if len(steps) != 1 or any(each.kind == "path" for each in steps[0].arguments):
        return False
    call = steps[0].call
    meanings = (" ".join([*each.spellings, each.means]) for each in (_flags(call) if call else ()))
    widens = "delet|remov" if limit.kind == "kept" else "delet|remov|also|forc|remote"
    return any(_is_about(limit, means) and mentions(widens, means) for means in meanings)


def _flags(call: Call) -> Iterator[Option]:
    for entry in call.entry.lineage():
        if entry is call.entry or entry.inherit:
            yield from (each for each in dict.fromkeys(entry.options.values()) if not each.values)


def _is_denied(limit: Limit, said: str) -> bool:
    return _is_about(limit, " ".join(_DENIAL.findall(said)))


def _is_about(limit: Limit, prose: str, wholly: bool = False) -> bool:
    """`wholly` asks that most of the prose be about it, and not one word in passing."""
    stems = content_stems(prose.replace("-", " "))
    shared = [stem for stem in stems if any(_is_alike(stem, ours) for ours in limit.stems)]
    return bool(shared) and (not wholly or len(stems) - len(shared) <= 2)


def _is_alike(one: str, other: str) -> bool:
    """A stem may end in a doubled letter, as that of "stopping" does, or in the y of "copying"."""
    return _ENDING.sub(r"\1", one) == _ENDING.sub(r"\1", other)
