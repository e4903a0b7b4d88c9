"""Something that is done on a condition, or on the outcome of a command."""

from collections.abc import Iterator
from itertools import product

from bash2com.phrasing.headlines import (
    gists,
    things,
)
from bash2com.phrasing.headlines.conditions import Condition
from bash2com.phrasing.headlines.gists import Gist, Role
from bash2com.text.forks import Fork, Grammar, Way, fork, paths
from bash2com.text.wording import Quote


def on_outcome(first: Gist | None, then: Gist, outcome: str) -> Gist | None:
    """A command, and what is done on its success or its failure."""
    if first is None or first.core is not None:
        return None
    ways: list[Way] = [((first.words, f"; on {outcome}, ", then.words), 0.2)]
    if outcome == "failure" and then.core is None:
        single = gists.unbroken(first.words)
        ways = [((gists.broken(first.words), "; on failure, ", then.words), 0)]
        ways.append(((single, ", or else ", then.words), 0))
    gives_up = then.role == "leave" and then.fails and outcome == "failure"
    if not then.deletes and (gives_up or then.role == "talk"):
        ways.append((first.words, 1.7 if gives_up else 1.0))
    is_skip = then.role == "leave" and not then.fails
    role: Role = "skip" if is_skip and first.role != "work" else first.role
    role = "work" if then.role == "work" else role
    rank, deletes = max(first.rank, then.rank - 1), first.deletes + then.deletes
    return Gist(fork(*ways), role, rank, deletes, variable=first.variable)


def guarded(then: Gist, when: Condition) -> Gist:
    """Something that is done on a condition."""
    role = then.role
    if role == "leave":
        role = "check" if then.fails else "skip"
    action = then.words if then.core is None else ("may ", then.core)
    single = gists.unbroken(action)
    ways: list[Way] = [((single, when.after), 0), ((when.before, gists.broken(action)), 0.2)]
    ways += _with_a_pronoun(single, when.after)
    # That it may leave tells nothing without the reason.
    loss = 3.6 - 0.8 * (then.core is not None) + 3.0 * (then.role == "leave")
    ways.append((("may ", then.loose), loss))
    return then._replace(words=fork(*ways), role=role, core=then.loose, fails=False)


def _with_a_pronoun(action: Fork, condition: Grammar) -> Iterator[Way]:
    """ "Create `x` unless it exists"."""
    for first, second in product(action.paths, paths(condition)):
        link, *rest = second.leaves
        rest = rest[1:] if rest[:1] == ["the "] else rest
        named = [leaf.text for leaf in first.leaves if isinstance(leaf, Quote)]
        is_last = isinstance(first.leaves[-1], Quote) and len(named) == 1
        is_linked = is_last and link in (" if ", " unless ") and len(rest) > 1
        if is_linked and getattr(rest[0], "text", None) == named[0] and things.has_verb(rest[1]):
            yield (first.leaves, link, "it", *rest[1:]), first.loss + second.loss
