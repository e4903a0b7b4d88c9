"""Measures suggestions on everyday requests."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.steps import steps_of
from bash2com.suggesting.suggester import Suggester
from bash2com_training.nlc2cmd.metric import utilities
from bash2com_training.requests.sources import Case


def is_reference(code: str, references: Sequence[str]) -> bool:
    """Whether it has a reference's subcommands, options and operands. Others can be right too."""
    return _shape(code) in map(_shape, references)


def _shape(code: str) -> tuple[object, ...]:
    code = re.sub(r"\{\{\w+\}\}", "OPEN", PLACEHOLDER.sub("OPEN", code))
    steps = steps_of(code) or ()
    operands = [
        sorted(a.value.text.replace(" ", "").removeprefix("./").rstrip("/") for a in step.arguments)
        for step in steps
    ]
    return [step.name for step in steps], utilities(code), operands


def measure(suggester: Suggester, cases: Sequence[Case]) -> Iterator[str]:
    """Yield each request with its first suggestion, for a reader to judge, and then the counts."""
    counts: Counter[str] = Counter()
    for case in cases:
        codes = [suggestion.code for suggestion in suggester.suggest(case.text)]
        starts = [any(u.name in case.programs for u in utilities(code)[:1]) for code in codes]
        same = [is_reference(code, case.commands) for code in codes]
        mark, first = "=" if any(same[:1]) else " ", codes[0] if codes else "no suggestion"
        yield f"{mark} {case.text}\t{first}"
        if case.commands:
            counts["requests"] += 1
            counts["with no suggestion"] += not codes
            counts["where one of five starts with a right program"] += any(starts)
            counts["where the first does"] += any(starts[:1])
            counts["where one of five equals a reference"] += any(same)
            counts["where the first equals one (marked =)"] += any(same[:1])
        else:
            counts["texts that ask for no command"] += 1
            counts["of them with no suggestion"] += not codes
    yield from (f"{count:4} {name}" for name, count in counts.items())
