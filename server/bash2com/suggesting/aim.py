"""Whether what a command deletes or overwrites is what the request meant, and not its neighbour."""

import re
from collections.abc import Sequence

from bash2com.suggesting.deeds import Deed
from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.orders import DELETES_FILES
from bash2com.suggesting.request import Request
from bash2com.suggesting.steps import Argument, Step
from bash2com.suggesting.words import mentions, table

_EXCEPTION = r"except|but\b|keep|other than|exclud|skip|spar|leav|unless"
# Ages are compared with their negation in `match.py`.
_NEGATION = (
    rf"{_EXCEPTION}|(not?|\w+n't|without|non)\b"
    r"(?!( \w+){0,2} (modif|chang|touch|updat|access|open|used|read|sub|recurs|ask|prompt|confirm))"
)
_EVERYTHING = re.compile(r"[/~]+\*?|\.+/?")
_LISTERS = ("find", "ls", "grep", "locate", "cat")
_FILLS_A_FILE = "creat|mak|writ|overwrit|sav|empt|clear|truncat|fill|put|stor|in.?place"


def is_aimed_right(deeds: Sequence[Deed], request: Request, asked: str) -> bool:
    steps = [deed.step for deed in deeds]
    changes = any(deed.effects - {"overwrite", "root"} for deed in deeds)
    return (
        all(_overwrites_right(deed, steps, request, asked) for deed in deeds)
        and all(_goes_the_right_way(step, request) for step in steps)
        and all(_deletes_right(step, request, asked) for step in steps)
        and not (changes and any(_finds_too_much(step, request, asked) for step in steps))
    )


def _overwrites_right(deed: Deed, steps: Sequence[Step], request: Request, asked: str) -> bool:
    arguments = [argument for step in steps for argument in step.arguments]
    read = {a.value.text for a in arguments if a.name == "input" or a.option == "<"}
    destinations = [literal.text for literal in request.slots.values() if literal.is_destination]
    if deed.step.name == "diff":  # In "the changes from a to b", b is read.
        compared = (
            each for each in request.slots.values() if mentions(r"from \S+ to$", each.before)
        )
        read.update(each.text for each in compared)
    for output in deed.overwritten:
        text = output.value.text
        if text in read and not (output.option == "-o" and mentions("in.?place", asked)):
            return False
        named = PLACEHOLDER.fullmatch(text) or any(each in text for each in destinations)
        if not named and (destinations or not mentions(_FILLS_A_FILE, asked)):
            return False
    return True


def _goes_the_right_way(step: Step, request: Request) -> bool:
    """`cp b a` for "copy a to b" would overwrite a."""
    paths = [argument for argument in step.arguments if argument.kind == "path"]
    target = _target(step, paths) if paths else None
    if target is None:
        return True
    destinations = {_bare(each.text) for each in request.slots.values() if each.is_destination}
    others = {_bare(path.value.text) for path in paths if path is not target}
    return destinations.isdisjoint(others) or _bare(target.value.text) in destinations


def _target(step: Step, paths: Sequence[Argument]) -> Argument | None:
    operands = [path for path in paths if not path.option]
    if step.name in ("cp", "mv", "rsync", "scp"):
        return next(
            (path for path in paths if path.option == "-t"), operands[-1] if operands else None
        )
    if step.name == "dd" or (step.name == "tar" and step.call and step.call.has("-c")):
        return next((path for path in paths if path.option in ("of=", "-f", "f")), None)
    return None


def _deletes_right(step: Step, request: Request, asked: str) -> bool:
    if step.name not in DELETES_FILES or step.name == "find":
        return True
    spared = {
        _bare(literal.text)
        for literal in request.slots.values()
        if literal.is_container or mentions(rf"({_EXCEPTION}|not)\w*( \w+)?$", literal.before)
    }
    paths = [argument.value.text for argument in step.arguments if not argument.option]
    if any(_bare(path) in spared or _EVERYTHING.fullmatch(path) for path in paths):
        return False
    sweeps = any("*" in path for path in paths)
    all_of_it = any(re.search(r"(^|/)\*$", path) for path in paths)
    return not (sweeps and mentions(_EXCEPTION, asked)) and (
        not all_of_it or mentions("all|every|content|empty|clear|clean|files", asked)
    )


def _finds_too_much(step: Step, request: Request, asked: str) -> bool:
    """For a search whose results are changed: a wider place, or the other side of an exception."""
    if step.name != "find" or step.call is None:
        return False
    spellings = {given.spelling for given in step.call.given}
    if mentions(_NEGATION, asked) and spellings.isdisjoint(("!", "-not", "-prune")):
        return True
    if not spellings.isdisjoint(("!", "-not")) and not mentions(
        f"{_EXCEPTION}|not?\\b|\\w+n't|non", asked
    ):
        return True
    tests = spellings - {"-delete", "-exec", "-execdir", "-type", "-mindepth", "-print", "-print0"}
    named = {_bare(literal.text) for literal in request.slots.values()}
    return any(
        not tests or not (place in named or mentions(table("claims")[claim], asked))
        for place, claim in (("/", "everywhere"), ("~", "home"))
        if place in (_bare(start.text) for start in step.call.operands)
    )


def splits_names(step: Step, steps: Sequence[Step]) -> bool:
    """Whether its files come from a listing that is cut at spaces, by xargs or by the shell."""
    if not any(other.name in _LISTERS for other in steps):
        return False
    feeders = (other.call for other in steps if other.name == "xargs" and step in other.nested)
    paths = (argument.value for argument in step.arguments if argument.kind == "path")
    return any(call and not call.has("-0", "-d", "-I", "-i") for call in feeders) or any(
        segment.kind == "command" and not segment.quoted
        for path in paths
        for segment in path.segments
    )


def _bare(path: str) -> str:
    return path.removeprefix("./").rstrip("/") or path
