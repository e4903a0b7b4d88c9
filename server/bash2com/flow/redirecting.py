"""The effects of a command's redirections, and the input that they give it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bash2com.flow.assigning import ON
from bash2com.flow.graph import Step
from bash2com.flow.writes import NOCLOBBER
from bash2com.glossary import hazards
from bash2com.glossary.effects import Rule
from bash2com.semantics import terms
from bash2com.semantics.declared import READ
from bash2com.semantics.facts import Effect
from bash2com.semantics.terms import Term, Unknown
from bash2com.shell import tree, walk
from bash2com.shell.words import heredoc_segments, segments

if TYPE_CHECKING:
    from bash2com.flow.frame import Frame

TRUNCATE = Rule("write", harm="loss", risk="overwrites {} if it exists")
_CREATE = Rule("write", how="create")
_APPEND = Rule("write", how="append")
WRITES = (TRUNCATE, _CREATE, _APPEND)
_READ_AND_WRITE = Rule("write", how="edit", say="open {} for reading and writing")
_SEND = Rule("upload", say="send data to {}")
_REMOTE_SHELL = Rule(
    "upload",
    say="connect a shell to {}",
    harm="code",
    risk="gives a shell on this machine to whoever listens at {}",
)
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")


def input_of(step: Step) -> tree.Redirect | None:
    if step.written is None:
        return None
    assert step.node and not isinstance(step.node, tree.Function)
    return next(
        (each for each in reversed(step.node.redirects) if each.descriptors == ("0",)), None
    )


def fed_by(frame: "Frame", step: Step, redirect: tree.Redirect) -> list[Term]:
    if redirect.body is not None:
        if walk.expands(redirect):
            return frame.texts(step, heredoc_segments(redirect.body))
        return frame.texts(
            step, [tree.Segment("literal", redirect.body, redirect.body.text, 0, True)]
        )
    texts = frame.texts(step, segments(redirect.target))
    if redirect.operator == "<<<":
        return [terms.joined((*text, "\n")) for text in texts]
    if redirect.duplicates:
        return [(Unknown(""),)]
    return [(_received(text),) for text in texts]


def _received(path: Term) -> Unknown:
    if hazards.among("connections", terms.shown(path)):
        return Unknown("", marks=frozenset({terms.DOWNLOADED}))
    return terms.content_of(path)


def effects(frame: "Frame", step: Step) -> Iterator[Effect]:
    assert step.node and not isinstance(step.node, tree.Function) and step.written is not None
    for redirect in step.node.redirects:
        target = redirect.target.text
        if (
            redirect.operator.startswith("<<")
            or redirect.duplicates
            or target.startswith("/dev/std")
        ):
            continue
        paths = [] if target == "/dev/null" else frame.texts(step, segments(redirect.target))
        channel = step.written.get(redirect.start)
        content = terms.any_of(frame.output(channel)) if channel and paths else ()
        for path in filter(None, paths):
            yield Effect(
                _rule(frame, step, redirect, terms.shown(path)),
                terms.bare(path),
                certain=len(paths) == 1,
                written=target if frame.holes is None else "",
                content=content,
                spot=frame.spot(step),
            )


def _rule(frame: "Frame", step: Step, redirect: tree.Redirect, path: str) -> Rule:
    if path.startswith("/dev/") and hazards.among("connections", path):
        is_shell = (step.name or "").rpartition("/")[2] in _SHELLS
        return _REMOTE_SHELL if is_shell else _SEND
    if redirect.operator == "<":
        return READ
    if redirect.operator == "<>":
        return _READ_AND_WRITE
    if redirect.operator.endswith(">>"):
        return _APPEND
    return _CREATE if is_guarded(frame, step, redirect) else TRUNCATE


def is_guarded(frame: "Frame", step: Step, redirect: tree.Redirect) -> bool:
    """Whether `noclobber` is sure to keep a redirection from replacing a file."""
    if redirect.operator not in (">", "&>") or not frame.module.mentions.may_set_noclobber:
        return False
    return frame.value(step, NOCLOBBER) == (ON,)
