"""A long `a && b && c`, taken as the steps that it is meant as."""

from bash2com.hosts.regions import Note
from bash2com.hosts.traced import Traced
from bash2com.shell.tree import Arithmetic, Conditional, Pipeline, Simple
from bash2com.shell.walk import readable

_FEWEST_STEPS = 3
_TESTS = frozenset({"[", "test", "grep", "command", "which", "type", "hash", "cmp", "diff"})
_AFTER = "this step runs only if the steps before it succeeded"


def in_steps(shell: Traced) -> tuple[Traced, list[Note]]:
    """At the end of a script, such a chain does what `set -e; a; b; c` does."""
    body = readable(shell.text) if shell.text.count("&&") >= _FEWEST_STEPS - 1 else None
    if not body or body[-1].background:
        return shell, []
    chain = body[-1]
    # All that comes before an `||` is its condition, and so is a test for what follows it.
    first = max((i + 1 for i, word in enumerate(chain.operators) if word.text == "||"), default=0)
    tests = (i for i, each in enumerate(chain.pipelines) if i >= first and _is_test(each))
    operators = chain.operators[first : next(tests, None)]
    if len(operators) < _FEWEST_STEPS - 1:
        return shell, []
    notes = [Note(shell.starts[w.start], shell.ends[w.end - 1], _AFTER) for w in operators]
    changes = [(word.start, word.end, ";") for word in operators]
    return shell.replaced([(chain.start, chain.start, "set -e\n"), *changes]), notes


def _is_test(pipeline: Pipeline) -> bool:
    if any(word.text == "!" for word in pipeline.prefixes) or not pipeline.stages:
        return True
    last = pipeline.stages[-1]
    if isinstance(last, Simple):
        return bool(last.words) and last.words[0].text in _TESTS
    return isinstance(last, Conditional | Arithmetic)
