"""The variables that a script takes from its environment."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bash2com.flow import words, writes
from bash2com.flow.survey.arguments import Input, default_in
from bash2com.flow.survey.census import Census, Command
from bash2com.semantics import terms
from bash2com.shell.tree import Segment
from bash2com.shell.words import PARAMETER, segments

_THE_SHELLS_OWN = re.compile(
    r"_|\d+|\W|(?:BASH|ZSH|KSH|COMP|READLINE)_\w+|BASH(?:OPTS|PID)?|COLUMNS|COMPREPLY|COPROC|DIRSTACK"
    r"|EPOCH\w+|E?UID|FUNCNAME|GROUPS|HOST(?:NAME|TYPE)|IFS|LINENO|LINES|MACHTYPE|MAPFILE|(?:OLD)?PWD"
    r"|OPT(?:ARG|ERR|IND)|OSTYPE|PIPESTATUS|PPID|PS\d|S?RANDOM|REPLY|SECONDS|SHELLOPTS|SHLVL"
)
# What `/etc/os-release` and `/etc/lsb-release` set, whether or not this machine has them.
_OF_A_RELEASE = re.compile(r"ID(?:_LIKE)?|(?:PRETTY_)?NAME|VERSION_(?:ID|CODENAME)|DISTRIB_\w+")
_TESTS_IF_EMPTY = r"""(?:-z|-n|\[\[?|!|test) +"?\$\{{?{}\b[^\n]*(?:\n\s*then)?\s*\Z"""
_LONGEST_TEST = 200


class _Use(NamedTuple):
    command: Command
    segment: Segment

    @property
    def offset(self) -> int:
        return self.command.frame.origin.offset + self.segment.source.start


def environment(census: Census, sees_all: bool) -> Iterator[Input]:
    """`sees_all` is false if code that is not seen may set variables too."""
    uses: dict[str, list[_Use]] = {}
    by_name: set[str] = set()  # A function that is given a variable's name may set it.
    reads_release = False
    for command in census.commands:
        step = command.step
        if step.name in census.calls or step.name == "eval":
            by_name.update(word.text.strip("'\"").partition("=")[0] for word in command.words[1:])
        elif step.name in writes.SOURCES:
            reads_release |= any("-release" in word.text for word in command.words)
        by_name.update(each.name for each in getattr(step.node, "assignments", ()) if step.name)
        for segment in step.expansions:
            if segment.kind == "parameter" and (found := PARAMETER.fullmatch(segment.inner)):
                uses.setdefault(found["name"], []).append(_Use(command, segment))
    for name, found_uses in uses.items():
        census.pause()
        if _THE_SHELLS_OWN.fullmatch(name) or (reads_release and _OF_A_RELEASE.fullmatch(name)):
            continue
        if name.isupper() or (sees_all and name not in by_name):
            yield from _variable(census, name, found_uses)


def _variable(census: Census, name: str, uses: list[_Use]) -> Iterator[Input]:
    every = census.setters.get(name, [])
    if any(each.is_local(name) for each in every):
        # Another function may be called by the one whose local it is.
        uses = [use for use in uses if not use.command.function]
    own = [each for each in every if not each.is_local(name)]
    if not uses or (not _comes_first(name, uses, own) if own else name in census.set_by_the_system):
        return
    defaults = {default_in(piece) for use in uses for piece in _pieces(use)} - {None}
    if own and _is_guarded(name, own[0]):
        defaults = {_given(own[0], name)}
    default = defaults.pop() if len(defaults) == 1 else None
    yield from (Input("variable", name, use.offset, default) for use in uses)


def _pieces(use: _Use) -> list[terms.Unknown]:
    return [piece for piece in words.pattern([use.segment]) if not isinstance(piece, str)]


def _comes_first(name: str, uses: list[_Use], setters: list[Command]) -> bool:
    """Whether a variable is read before the script has given it a value of its own."""
    outer = [each for each in setters if not each.function]
    first = (outer or setters)[0]
    given = [each for each in first.assignments() if each.name == name]
    reads = [use for use in uses if use.command == first]
    if any(piece.operation for use in reads for piece in _pieces(use)) or _is_guarded(name, first):
        return bool(outer) or len(setters) == 1
    if len(outer) < len(setters) and not reads:
        return False
    if not outer or first.step.scope.rounds or (reads and not given):
        return False
    top = (use for use in uses if not use.command.function and not use.command.step.scope.rounds)
    return first.spot.path == uses[0].command.spot.path and (
        bool(reads) or any(use.offset < first.spot.offset for use in top)
    )


def _is_guarded(name: str, setter: Command) -> bool:
    """`[ -z "$x" ] && x=1`, and the same with `if`."""
    offset, text = setter.spot.offset, setter.frame.module.script.text
    if not setter.step.scope.depth or setter.step.scope.rounds:
        return False
    before = text[max(offset - _LONGEST_TEST, 0) : offset]
    test = name in before and re.search(_TESTS_IF_EMPTY.format(re.escape(name)), before)
    if not test or re.search(r"\s(?:[!=]?=|=~|-(?:eq|ne|lt|gt|le|ge))\s", test[0]):
        return False
    return (test[0].startswith(("-z", "!")) or "-z" in test[0]) != ("||" in test[0])


def _given(setter: Command, name: str) -> str | None:
    values = [each.value for each in setter.assignments() if each.name == name]
    texts = [text for value in values for text in setter.frame.texts(setter.step, segments(value))]
    return (terms.shown(texts[0]) or None) if len(texts) == 1 else None
