"""Whether what a command deletes or overwrites is what the request meant, and not its neighbour."""

import re
from collections.abc import Sequence

from bash2com.flow.origins import path_of
from bash2com.flow.redirecting import TRUNCATE
from bash2com.languages import find
from bash2com.semantics import terms
from bash2com.suggesting.bystanders import (
    hits_a_bystander,
    makes_no_exception,
    spares_the_wrong_files,
)
from bash2com.suggesting.changes import Change
from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.request import Request
from bash2com.suggesting.steps import Step
from bash2com.suggesting.words import mentions, table

_SPARES_A_KIND = re.compile(
    r"(but )?(not|keep\w*|leav\w+|(don't|do not|without) (touch|chang)\w*)( the)? "
    r"(?P<kind>files|dirs|directories|folders|\w+ structure)( alone| as they are| untouched)?$"
)
_ONLY_HERE = re.compile(
    r"\b(but )?((non|not).?recurs\w*|(not|without|ignoring)( \w+){0,3} sub-?(dir|folder)\w*)"
)
_KEEPS_THE_FOLDER = re.compile(
    r"( ,)? (but|and) (keep|leave) the (folder|directory|dir)( itself)?$"
)
_A_NAMED_FOLDER = re.compile(
    r"\b(?:delete|remove|erase|wipe) the ([a-z]+) (?:folder|directory|dir)\b"
)
_DESCRIBES_A_FOLDER = ("current", "empty", "entire", "given", "home", "old", "same", "whole")
_EXCEPTION = r"except|but\b|keep|other than|exclud|skip|spar|leav|unless"
# Ages are compared with their negation in `match.py`.
_NEGATION = (
    rf"{_EXCEPTION}|(not?|\w+n't|without|non)\b"
    r"(?!( \w+){0,2} (modif|chang|touch|updat|access|open|used|read|sub|recurs|ask|prompt|confirm))"
)
_EVERYTHING = re.compile(r"[/~]+\*?|\.+/?")
_LISTERS = ("find", "ls", "grep", "locate", "cat")
_IN_PLACE = "in.?place|(save|write) it back|same file"
_CALLED = "(called|named)$"
_FILLS_A_FILE = (
    "creat|mak|writ|overwrit|sav|empt|clear|wip|blank|truncat|fill|put|stor|in.?place|format|eras"
    "|back up|captur|record|dump|export"
)


def is_aimed_right(
    changes: Sequence[Change], steps: Sequence[Step], request: Request, asked: str
) -> bool:
    searches = [step.search for step in steps if step.search]
    # `orders.py` sees to it that the folder stays.
    asked = _KEEPS_THE_FOLDER.sub("", asked)
    changes_found = any(c.rule is not TRUNCATE and c.rule.does != "privilege" for c in changes)
    return (
        all(_overwrites_right(each, steps, request, asked) for each in changes if each.overwrites)
        and _goes_the_right_way(changes, request)
        and all(_deletes_right(each, request, asked) for each in changes if each.deletes_files)
        and not _moves_the_place(changes, request, asked)
        and not _renames_many_to_one(changes, asked)
        and not (changes_found and makes_no_exception(steps, asked))
        and not any(hits_a_bystander(each, request, asked) for each in changes)
        and not (changes_found and any(spares_the_wrong_files(s, request) for s in searches))
        and not (changes_found and any(_finds_too_much(s, request, asked) for s in searches))
    )


def _overwrites_right(change: Change, steps: Sequence[Step], request: Request, asked: str) -> bool:
    arguments = [argument for step in steps for argument in step.arguments]
    read = {a.value.text for a in arguments if a.name == "input" or a.option == "<"}
    text = change.target
    # The shell empties a file before the program reads it, but `sort -o` waits.
    in_place = change.rule is not TRUNCATE and mentions(_IN_PLACE, asked)
    if text in (*read, *change.sources) and not in_place:
        return False
    literals = request.slots.values()
    destinations = [each.text for each in literals if each.is_destination]
    # In "a patch called p from a to b", p is what is made.
    made = [each.text for each in literals if mentions(_CALLED, each.before)]
    if made and any(mentions(r"from \S+ to$", each.before) for each in literals):
        destinations = made
    named = (
        (in_place and text in read)
        or PLACEHOLDER.fullmatch(text)
        or any(each in text for each in destinations)
    )
    # In "format /dev/sdb1 as ext4", ext4 is no rival.
    rivals = [e for e in literals if e.text in destinations and e.kind not in ("word", "name")]
    is_theirs = not destinations or any(each.text == text for each in literals)
    return bool(named) or (not rivals and is_theirs and mentions(_FILLS_A_FILE, asked))


def _goes_the_right_way(changes: Sequence[Change], request: Request) -> bool:
    """`cp b a` for "copy a to b" would overwrite a."""
    destinations = {_bare(each.text) for each in request.slots.values() if each.is_destination}
    writes = [
        change
        for change in changes
        if change.rule.does in ("write", "upload") and change.rule is not TRUNCATE
    ]
    written = {_bare(change.target) for change in writes}
    read = {_bare(source) for change in writes for source in change.sources}
    return destinations.isdisjoint(read) or not destinations.isdisjoint(written)


def _deletes_right(change: Change, request: Request, asked: str) -> bool:
    if change.takes_items:
        return True
    literals = request.slots.values()
    excepted = {
        _bare(each.text)
        for each in literals
        if mentions(rf"({_EXCEPTION}|not)\w*( \w+)?$", each.before)
    }
    spared = excepted | {_bare(each.text) for each in literals if each.is_container}
    path = change.target
    if any(_bare(path).endswith(f"/{name}") or path.startswith(f"{name}/") for name in excepted):
        return False
    named = _A_NAMED_FOLDER.search(asked)
    if named and named[1] not in (*_DESCRIBES_A_FOLDER, *re.findall(r"\w+", path)):
        return bool(PLACEHOLDER.search(path))
    # rsync, which reads its sources, deletes only within its target.
    if _bare(path) in spared and not change.sources:
        return False
    if _EVERYTHING.fullmatch(path_of(change.effect.target or ())):
        return False
    all_of_it = re.search(r"(^|/)\*$", path)
    return not ("*" in path and mentions(_EXCEPTION, asked)) and (
        not all_of_it or mentions("all|every|content|empty|clear|clean|files", asked)
    )


def _moves_the_place(changes: Sequence[Change], request: Request, asked: str) -> bool:
    """For "move everything in a to b", neither `a` itself nor what is here may be moved."""
    places = {_bare(each.text) for each in request.slots.values() if each.is_container}
    moved = {_bare(change.target) for change in changes if change.rule.how == "moved"}
    is_wrong = not places.isdisjoint(moved) or bool(places and "*" in moved)
    return is_wrong and mentions(r"(all|every\w*|contents?|files)\b", asked)


def _renames_many_to_one(changes: Sequence[Change], asked: str) -> bool:
    """`mv *draft* final` gives no file a new name of its own."""
    moves = [change for change in changes if change.rule.how == "moved" and change.rule.tree]
    return (
        mentions(r"renam|(chang|replac|swap)\w* .*(name|extension|suffix|prefix)", asked)
        and any(move.takes_items or "*" in move.target for move in moves)
        and any(
            change.rule.does == "write" and terms.literal(change.effect.target or ())
            for change in changes
        )
    )


def _finds_too_much(search: find.Search, request: Request, asked: str) -> bool:
    """For a search whose results are changed: a wider place, or the other side of an exception."""
    names = {primary.name for primary in search.primaries()}
    asked, only_here = _ONLY_HERE.subn("", asked)
    if only_here and names.isdisjoint(("-maxdepth", "-prune")):
        return True
    if spared := _SPARES_A_KIND.search(asked):
        types = (each for each in search.primaries() if each.name == "-type")
        kinds = {search.words[at].text for each in types for at in each.values}
        if kinds == ({"d"} if spared["kind"] == "files" else {"f"}):
            asked = asked[: spared.start()]
    nodes = find.walk(search.expression)
    negates = any(isinstance(node, find.Operation) and node.kind == "not" for node in nodes)
    if mentions(_NEGATION, asked) and not negates and "-prune" not in names:
        return True
    if negates and not mentions(f"{_EXCEPTION}|not?\\b|\\w+n't|non", asked):
        return True
    tests = names - find.ACTIONS - {"-type", "-mindepth"}
    named = {_bare(literal.text) for literal in request.slots.values()}
    return any(
        not tests or not (place in named or mentions(table("claims")[claim], asked))
        for place, claim in (("/", "everywhere"), ("~", "home"))
        if place in (_bare(search.words[start].text) for start in search.starts)
    )


def splits_names(step: Step, steps: Sequence[Step]) -> bool:
    """Whether its files come from a listing that is cut at spaces, by xargs or by the shell."""
    reads_a_list = any(each.option == "<" for other in steps for each in other.arguments)
    if not reads_a_list and not any(other.name in _LISTERS for other in steps):
        return False
    feeders = (other.call for other in steps if other.name == "xargs" and step in other.family())
    paths = (argument.value for argument in step.arguments if argument.kind == "path")
    return any(call and not call.has("-0", "-d", "-I", "-i") for call in feeders) or any(
        segment.kind == "command" and not segment.quoted
        for path in paths
        for segment in path.segments
    )


def _bare(path: str) -> str:
    return path.removeprefix("./").rstrip("/") or path
