"""A statement's headlines, with what is needed to fit them into those of a block."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from bash2com.flow import redirecting
from bash2com.flow.functions import deeds
from bash2com.phrasing import targets
from bash2com.phrasing.context import Context, Span
from bash2com.phrasing.filters import plural
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.targets import ON_A_TARGET, RANKS
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect
from bash2com.shell import tree
from bash2com.text.features import Feature, has
from bash2com.text.forks import Fork, Grammar, Way, fork, paths
from bash2com.text.wording import Quote, Wording

# `note` sets a variable; `move` changes directory; `check` may only stop the script with an error;
# `skip` may pass over what follows it; `leave` surely does.
Role: TypeAlias = Literal["work", "talk", "note", "move", "check", "skip", "leave"]
# Ranks: of a command that changes nothing, and of one whose output goes to a file.
ORDINARY, REDIRECTED = 3, 6


class Gist(NamedTuple):
    words: Grammar
    role: Role = "work"
    rank: int = ORDINARY  # How likely a maintainer is to mention it, from 1 to 10.
    deletes: tuple[Effect, ...] = ()
    # If its words have a condition or a loop: what it may do, without those.
    core: Grammar | None = None
    variable: str = ""  # The one that it sets.
    fails: bool = False  # It leaves with an error.
    guessed: bool = False  # Its role is, which is enough to leave it out and never to name it.

    @property
    def loose(self) -> Grammar:
        return self.words if self.core is None else self.core


Read: TypeAlias = Callable[[tree.Body], Gist]


def alone(node: tree.Pipeline) -> tree.AndOr:
    return tree.AndOr(node.stages[0].start, node.stages[-1].end, (node,), (), None)


def mentions(context: Context, node: tree.Command, word: str) -> bool:
    return re.search(rf"\b{word}\b", context.source[node.start : node.end]) is not None


class Deeds(NamedTuple):
    """The effects of some commands. Those of a function that they call are not their own."""

    own: Sequence[Effect] = ()
    called: Sequence[Effect] = ()

    @property
    def deletions(self) -> tuple[Effect, ...]:
        far = [e for e in self.called if not deeds.is_scratch(e) and not e.later]
        return tuple(filter(destroys, (*self.own, *far)))

    @property
    def changes(self) -> list[Effect]:
        kinds = RANKS.keys() - {"unknown"}
        return [e for e in self.own if e.kind in kinds and not deeds.is_on_a_device(e)]

    @property
    def only_fetches(self) -> bool:
        """Whether it is run for its output alone."""
        harmless = self.rank == ORDINARY or all(
            effect.kind == "download" for effect in self.changes
        )
        return harmless and not self.deletions

    @property
    def rank(self) -> int:
        """That of the gravest thing that it does. A file that only takes its output is not that."""
        called = (_rank(effect) - 1 for effect in self.called if effect.kind in RANKS)
        own = [_rank(effect) for effect in self.changes]
        return max((*own, *called), default=ORDINARY)


def _rank(effect: Effect) -> int:
    if effect.rule.how == "create" or effect.kind == "permissions":
        return 2
    if is_redirected(effect):
        return REDIRECTED
    return max(RANKS.get(effect.kind, 0), 4, 9 * bool(effect.rule.harm and effect.rule.say))


def is_redirected(effect: Effect) -> bool:
    return effect.rule in redirecting.WRITES


def destroys(effect: Effect) -> bool:
    removes = effect.kind in ("delete", "uninstall") and effect.rule.how != "moved"
    # Overwriting a file is what most writing does.
    is_lost = effect.kind != "write" or (bool(effect.rule.say) and not effect.rule.on_path)
    discards = effect.rule.harm == "loss" and is_lost and not effect.rule.possible
    return removes or discards or effect.rule.harm == "disk"


def deeds_of(context: Context, span: Span) -> Deeds:
    return Deeds(*context.view.effects(span.start, span.end)) if context.view else Deeds()


def mentions_deleting(grammar: Grammar) -> Fork:
    """The paths that do."""
    return Fork(tuple(path for path in paths(grammar) if has(path.leaves, Feature.DESTROYS)))


def unbroken(grammar: Grammar) -> Fork:
    """The paths that are one clause, so that words after them belong to the whole."""
    breaks = (Feature.COMMA, Feature.SEMICOLON, Feature.COLON, Feature.CONDITION)
    return Fork(tuple(path for path in paths(grammar) if not has(path.leaves, *breaks)))


def broken(grammar: Grammar) -> Fork:
    return _without(grammar, unbroken(grammar))


def _without(grammar: Grammar, some: Fork) -> Fork:
    return Fork(tuple(path for path in paths(grammar) if path not in some.paths))


def owning_up(grammar: Grammar, deletions: Sequence[Effect]) -> Grammar:
    """The paths that tell of a deletion, and the others with one added."""
    if not deletions:
        return grammar
    told = mentions_deleting(grammar)
    untold = _without(grammar, told)
    return fork((told, 0), ((untold, "; may ", deleting(deletions)), 0.8))


def deleting(deletions: Sequence[Effect]) -> Grammar:
    if all(effect.kind == "uninstall" for effect in deletions):
        return "remove packages"
    if all(effect.rule.on_path and effect.kind == "delete" for effect in deletions):
        return "delete files"
    if all(effect.rule.harm == "disk" and effect.kind != "delete" for effect in deletions):
        return "wipe data"
    words = {re.sub(r"\s*\{\}.*", "", effect.rule.say) for effect in deletions}
    kind = (
        re.fullmatch(
            r"(?:delete|remove) the ((?:\w+ )?\w+)(?<! in)(?<! of)(?<! at)(?<!under)(?<!from)",
            words.pop(),
        )
        if len(words) == 1
        else None
    )
    return f"delete {plural(kind[1])}" if kind and kind[1][-1] != "s" else "delete data"


def by_effect(effects: Iterable[Effect]) -> list[Way]:
    """A command by the one thing that it surely changes, as it spells that."""
    found = [effect for effect in effects if effect.kind != "run"]
    if len({effect.kind for effect in found} - {"write", "permissions"}) > 1:
        return []
    if len(set(map(is_redirected, found))) > 1:
        return []
    top = max((RANKS[effect.kind] for effect in found), default=0)
    found = [effect for effect in found if RANKS[effect.kind] == top]
    templates = {e.rule.say or ON_A_TARGET.get((e.kind, e.rule.how), "") for e in found}
    if len(templates) != 1 or not (template := templates.pop()):
        return []
    if any(
        e.doubt or e.later or e.place or e.rule.possible or e.rule.how == "moved" for e in found
    ):
        return []
    named = list(dict.fromkeys(map(target, found)))
    if None in named if "{}" in template else any(destroys(e) or not e.certain for e in found):
        return []
    if template == "write {}" and re.search(
        r"/\W?$", found[0].written or terms.shown(found[0].target or ())
    ):
        template = "write into {}"
    wording = targets.filled(template, [each for each in named if each is not None])
    loss = 2.0 if all(map(is_redirected, found)) else 2.7
    return [(abridged(wording, exact=any(map(destroys, found))), loss)]


def target(effect: Effect) -> Wording | None:
    shown = terms.shown(effect.target or ())
    if not shown or re.search(r"\{\}|…|^[-.]$|GITHUB_|^>\(", shown):
        return None
    if effect.written:
        is_whole = not re.match(r"-|\w+=", effect.written)
        return targets.as_written(effect.written) if is_whole else None
    return Quote(shown) if effect.certain and terms.literal(effect.target or ()) else None
