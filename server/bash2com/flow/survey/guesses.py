"""What a command held in a variable does, if it is one of those that the script puts there."""

import re
from collections.abc import Iterator

from bash2com.flow import calls, running, scripts
from bash2com.flow.outcome import Site
from bash2com.flow.survey.census import Command
from bash2com.flow.survey.spellings import Spellings
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect
from bash2com.semantics.terms import Term
from bash2com.semantics.values import Value

_MOST_GUESSES = 6
# A part of a word, and an option before it, which would take the wrong word for its value.
_CUT_SHORT = re.compile(r"(?:\s+-\S+)?(?:^|\s+)\S*\Z")


def guessed(command: Command, spellings: Spellings) -> Iterator[Effect]:
    """The effects of `$GET "$url"` or `eval "$INSTALL" x`, where flow has lost the value."""
    frame, step = command
    site = Site(frame, step, command.spot, frame.is_fed(step), lambda: frame.input(step))
    for way in frame.outcome(step).ways:
        evaluates = step.name == "eval"
        first, *rest = way[evaluates:] or [Value.holding(())]
        if not terms.lone(first.term) and not evaluates:
            continue
        for start in _starts(spellings.of(first.term, command.function), evaluates):
            if evaluates:
                code = terms.joined((start, *first.term[1:], " ", *scripts.spaced(rest)))
                outcome = scripts.run(site, code, same_shell=True)
            else:
                words = [Value.holding((word,)) for word in start.split()]
                outcome = running.command(site, [*words, *rest], in_shell=False)
            for effect in calls.closed(frame, step, outcome.effects):
                if effect.kind != "unknown" and effect.spot == command.spot:
                    yield effect._replace(certain=True, doubt=effect.doubt or "value")


def _starts(spellings: list[Term], evaluates: bool) -> list[str]:
    """Each command as far as its words are known."""
    found: dict[str, None] = {}
    for text in spellings:
        known = text[0] if isinstance(text[0], str) else ""
        if len(text) > 1:
            known = _CUT_SHORT.sub("", known)
        if known.strip() and (len(text) == 1 or not evaluates or not set(known) & {'"', "'"}):
            found[known.strip()] = None
    return list(found)[:_MOST_GUESSES]
