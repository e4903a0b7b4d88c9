"""Whether two commands are ways of doing one thing to what one search finds."""

from bash2com.languages import find
from bash2com.suggesting.vetting import Vetted

_MAY_DESCEND = ("rm", "chmod", "chown", "chgrp", "cp")
_OPERATORS = {"-not": "!", "-or": "-o"}


def has_the_same_effect(one: Vetted, other: Vetted) -> bool:
    """As `-exec rm` has beside `-delete`."""
    searches = one.reading.known and any(step.search for step in one.steps)
    return searches and _tests(one) == _tests(other) and _deed(one) == _deed(other)


def _tests(vetted: Vetted) -> tuple[str, bool]:
    """The words of its search up to the first action, and whether only files are affected."""
    words: list[str] = []
    for search in (step.search for step in vetted.steps if step.search):
        actions = (each.at for each in search.primaries() if each.name in find.ACTIONS)
        words += (word.text for word in search.words[: min(actions, default=None)])
    tests = " ".join(_OPERATORS.get(word, word) for word in words)
    # Without it, an `rm` that is not recursive still takes no directory.
    only_deletes = all(change.step.name == "rm" for change in vetted.changes)
    spares_folders = only_deletes and not _descends(vetted) and "-type" not in words
    return tests.replace(" -type f", ""), spares_folders or " -type f" in tests


def _deed(vetted: Vetted) -> tuple[object, ...]:
    steps = [step for step in vetted.steps if step.name not in ("find", "xargs")]
    return (
        {(change.rule.does, change.rule.how) for change in vetted.changes},
        {step.name for step in steps} - {"rm"},
        {argument.value.text for step in steps for argument in step.arguments} - {"{}"},
        _descends(vetted),
    )


def _descends(vetted: Vetted) -> bool:
    calls = (step.call for step in vetted.steps if step.name in _MAY_DESCEND)
    return any(call and call.has("-r", "-R") for call in calls)
