"""A command by what it changes, and for a file, by what goes into it or out of it."""

import re
from collections.abc import Iterator, Sequence

from bash2com.flow.functions import printing
from bash2com.flow.functions.steps import command_of
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Context
from bash2com.phrasing.headlines import gists, things
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.shell import tree
from bash2com.text.features import Feature, has
from bash2com.text.forks import Way
from bash2com.text.wording import Quote, Wording

# One substitution, whose pattern opens with a word.
_KEYED = re.compile(
    r"s(?P<mark>[^\w\s\\])\^?(?:#\\?[?*]?|\\s\*| \*|\.\*|\\?\((?!\?)|\[\[:space:\]\]\*|\\\$)*"
    r"(?P<key>[A-Za-z_][\w.-]+\w)(?![\w*?{-]|\.\w|\\[?{.])"
    r"(?P<rest>(?:(?!(?P=mark)).)*)(?P=mark)(?:(?!(?P=mark)).)*(?P=mark)g?"
)
# What makes the word before it optional, or only a function that the real key is given to.
_LOOSE = re.compile(r"\||\)\\?[?*{]|^ ?\\?\( ?['\"]")
_SETTING = re.compile(r"\s*(?:export )?([A-Za-z_$][\w.-]+) ?= ?.*")


def ways(context: Context, node: tree.Simple, clause: Clause, done: gists.Deeds) -> Iterator[Way]:
    effect = done.changes[0] if len(done.changes) == 1 else None
    file = gists.target(effect) if effect and effect.kind == "write" else None
    by_effect = gists.by_effect(done.changes)
    if has(clause.action(), Feature.DESTROYS) and not done.deletions:
        yield from ((gists.mentions_deleting(way), loss) for way, loss in by_effect)
        if effect and file and effect.rule.how == "edit":
            yield abridged(("edit ", file, ", removing text")), 2.4
        return
    yield from by_effect
    if not effect or not file:
        return
    name, given = command_of(node)
    if clause.program == "sed" and effect.rule.how == "edit":
        words = [context.value(word).text for word in node.words if word.text != effect.written]
        yield from _by_lines(words, file)
    elif name == "echo" and gists.is_redirected(effect):
        verb = "append " if effect.rule.how == "append" else "write "
        for text, loss in _kinds(printing.text_of(name, given)):
            yield (verb, text, abridged((" to ", file))), loss


def _by_lines(words: Sequence[str], file: Wording) -> Iterator[Way]:
    """`sed -i` by a word that each line has which its one substitution changes."""
    given = words[words.index("sed") + 1 :] if "sed" in words else []
    scripts = [word for word in given if word[:1] != "-"]
    found = _KEYED.fullmatch(scripts[0]) if len(scripts) == 1 and "-n" not in words else None
    if found and not _LOOSE.search(found["rest"]):
        yield abridged(("edit the ", Quote(found["key"]), " lines in ", file)), 1.0


def _kinds(text: str) -> Iterator[Way]:
    """Ways to name a line that is written to a file."""
    if "\n" in text or "\\n" in text:
        return
    if setting := _SETTING.fullmatch(text):
        yield ("a line for ", Quote(setting[1])), 0.7
    elif printing.kind_of(text) == "message":
        yield from ((start, loss - 0.4) for start, loss in things.beginnings(text.strip()) if loss)
