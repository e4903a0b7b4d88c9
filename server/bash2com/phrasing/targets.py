"""Puts the targets of effects into words, and fills the glossary's templates with them."""

import re
from collections.abc import Sequence

from bash2com.phrasing.filters import plural
from bash2com.semantics import terms
from bash2com.semantics.facts import Place
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import shortened, value_of
from bash2com.shell.tree import Word
from bash2com.shell.words import segments
from bash2com.text.features import Feature, opens_with, takes_pronoun
from bash2com.text.prose import Code
from bash2com.text.wording import Quote, Wording, listed, marked_up

_MOST_NAMED = 5
# By kind and manner, where the glossary's rule has no words.
ON_A_TARGET = {
    ("delete", ""): "delete {}",
    ("delete", "empty"): "remove the empty directory {}",
    ("delete", "moved"): "move {}",
    ("write", ""): "write {}",
    ("write", "append"): "append to {}",
    ("write", "edit"): "edit {}",
    ("write", "create"): "create {}",
    ("permissions", ""): "change the permissions or owner of {}",
    ("run", "file"): "run {}",
    ("unknown", "source"): "source {}",
    ("unknown", "program"): "run {}",
    ("unknown", "computed"): "run {}",
}
RANKS = {"install": 9, "uninstall": 9, "upload": 9, "process": 8, "download": 8, "configure": 7,
          "write": 7, "delete": 7, "run": 4, "unknown": 4, "permissions": 4}  # fmt: skip


def named(target: Term) -> Wording:
    match target:
        case (*start, Unknown(marks=marks)) if terms.FOUND in marks:
            place = terms.shown(tuple(start))
            where = "the current directory" if place in (".", "./") else Quote(shortened(place))
            itself = " (possibly that directory itself)" if "start" in marks else ""
            return ("what ", Code("find"), " finds in ", where, itself)
        case (Unknown(marks=marks),) if terms.ITEM in marks:
            return "the items that it is given"
        case (Unknown(shown="…"),):
            return "a path that it computes"
    return Quote(shortened(terms.shown(target)) or '""')


def as_written(word: str) -> Wording:
    return value_of(Word(word, 0), segments(Word(word, 0))).quote


def several(
    targets: Sequence[Wording], conjunction: str = "and", most: int = _MOST_NAMED
) -> Wording:
    distinct = list(dict.fromkeys(targets))
    if len(distinct) > most + 1:
        distinct[most:] = [f"{len(distinct) - most} more"]
    return listed(distinct, conjunction) if distinct else "something"


def filled(words: str, named: Sequence[Wording], most: int = _MOST_NAMED) -> Wording:
    """A rule's `say` or `risk`, whose one field is its targets. It is written for one of them."""
    before, field, after = words.partition("{}")
    opening = marked_up(before)
    if not field:
        return opening
    named = list(dict.fromkeys(named))
    follows_noun = not takes_pronoun(opening)
    if len(named) > 1:
        after = after.replace(" if it exists", " if they exist").replace(" its ", " their ")
        # Only a noun that the last "the" introduces: not the "if" of "the file system if".
        if follows_noun and re.search(r" the (?!.*\b(if|given|calls|uses?|reach)\b)", before):
            opening = marked_up(plural(before.rstrip()) + " ")
    link = "named by " if follows_noun and named and not opens_with(named[0], Feature.CODE) else ""
    conjunction = "or" if before.endswith(" if ") else "and"
    return (opening, link, several(named, conjunction, most), marked_up(after))


def where(place: Place | None) -> Wording:
    if place is None:
        return ()
    if place.name is None:
        return ", on another machine" if place.kind == "host" else ", in a container"
    return (", on " if place.kind == "host" else ", inside ", named(place.name))
