"""The words that a function's name lends, where the facts bear out its verb.

The words after the verb are the author's, and are not checked.
"""

import re
from collections.abc import Collection, Set
from typing import NamedTuple

from bash2com.glossary import entries
from bash2com.text.identifiers import INITIALS, QUESTIONS, words_of
from bash2com.text.wording import Quote, Wording

# Verbs, and the kinds of fact of which one must hold. A kind is that of an effect, the verb of an
# effect's rule, or one of `value` (it prints one), `sets`, `prints`, `status`, `tests`, `options`,
# `asks`, `waits`, `edit` and `program` (it runs one whose effects are not known).
_EVIDENCE = {
    "install reinstall upgrade deploy": "install write upload",
    "download fetch pull clone": "download",
    "upload send post push publish notify submit": "upload",
    "remove delete uninstall purge clean cleanup clear flush prune wipe erase": "delete uninstall",
    "check verify validate ensure require assert test": "status",
    "get detect find determine resolve compute calculate read lookup locate guess select choose "
    "extract count": "value sets",
    "format normalize normalise convert encode decode escape strip trim sanitize split": "value",
    "parse process handle": "options",
    "parse load set init initialize initialise reset": "sets",
    "print show display list dump report": "prints value",
    "setup configure prepare init initialize initialise": "write configure install permissions",
    "create make generate add write save store append copy backup restore": "write configure",
    "generate make build create": "value",
    "update migrate fix patch edit apply": "write configure install",
    "build compile": "program write",
    "run execute launch": "run program",
    "ask prompt confirm": "asks",
    "choose select": "asks",
    "clear flush reset": "write sets",
    "remove delete": "edit",
    "use": "sets",
    "set": "write configure",
    "check": "tests",
    "search filter sort compare analyze analyse summarize describe": "prints value",
    "wait": "waits",
    "renew revoke sign import export register": "write upload configure",
    "enable disable": "write configure edit",
    **{verb: verb for verb in ("start", "stop", "restart", "reload", "enable", "disable", "mount")},
}
_SPELLED_OUT = {
    "rm": "remove", "del": "delete", "calc": "calculate", "gen": "generate", "mk": "make",
    "ls": "list", "chk": "check", "exec": "execute",
}  # fmt: skip
_SAID_AS = {"setup": "set up", "cleanup": "clean up", "backup": "back up", "lookup": "look up",
            "init": "initialise"}  # fmt: skip
_TAKES_NO_ARTICLE = re.compile(
    r"about|if|for|from|to|in|on|by|with|without|at|as|and|or|all|any|no|not|up|is|has|the|an?|my|each"
)
# Before a verb, these say that the function does not itself do it.
_NO_PREFIX = re.compile(r"no|not|dont|never|skip|un|pre|post|before|after|on|maybe|try|fake|mock")
_VERBS = {"verify", "install", "check", "remove", "delete", "get", "set", "create", "add", "is",
          "copy"}  # fmt: skip
_MOST_WORDS = 4
_ENDS_NO_PHRASE = re.compile(
    r"full|pre|post|early|late|tmp|v\d|init|new|old|main|sudo|internal|only|if|for|to|in|on|as|with|all|up"
    r"|pass|step|stage|phase|exists"
    r"|menu|no|available|once|local|remote|global|common|quiet|default|[a-z]{3,}(?<!e)ed|[a-z]{3,}ly"
)
_VALUES = frozenset([
    "address", "arch", "branch", "count", "date", "dir", "directory", "domain", "file", "hash",
    "host", "id", "ip", "key", "label", "level", "list", "name", "number", "owner", "path",
    "platform", "port", "prefix", "repo", "root", "size", "status", "tag", "time", "token", "type",
    "uri", "url", "user", "value", "version",
])  # fmt: skip


def _needs() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for verbs, kinds in _EVIDENCE.items():
        for verb in verbs.split():
            found.setdefault(verb, set()).update(kinds.split())
    return found


_NEEDS = _needs()


def speaks_of_help(name: str) -> bool:
    """`usage` and `show_help` do, but not `disk_usage`."""
    words = set(words_of(name)) - {"show", "print", "display", "func", "fn", "text"}
    return (
        words == {"usage"}
        or ("help" in words and len(words) <= 2)
        or name.endswith(("_help", "-help"))
    )


def speaks_of_a_request(name: str) -> bool:
    words = words_of(name)
    return words in (["get"], ["post"]) or not {
        "api",
        "rest",
        "request",
        "http",
        "download",
    }.isdisjoint(words)


def speaks_of_testing(name: str) -> bool:
    return any(word in QUESTIONS or "status" in _NEEDS.get(word, ()) for word in words_of(name))


class Lent(NamedTuple):
    verb: str
    thing: Wording  # With its article.
    needs: Set[str]  # The kinds of fact, any of which bears the verb out.

    @property
    def wording(self) -> Wording:
        return (_SAID_AS.get(self.verb, self.verb), " ", self.thing)


def lent(name: str, neighbours: Collection[str]) -> Lent | None:
    """`get_cache_dir` as "get the cache dir". Before the verb may stand a library's prefix."""
    words = words_of(name)
    for index, word in enumerate(words[:3]):
        verb, rest = _SPELLED_OUT.get(word, word), words[index + 1 :]
        if verb not in _NEEDS:
            continue
        rest = rest[:-1] if rest[-1:] in (["impl"], ["func"], ["fn"], ["helper"]) else rest
        if not _is_a_thing(rest) or not _is_prefix(words[:index], name, neighbours):
            return None
        proper = rest[0] in words[:index] or (
            len(rest) == 1
            and ((rest[0] in INITIALS and verb == "configure") or _is_a_program(rest[0]))
        )
        plain = (
            proper
            or _TAKES_NO_ARTICLE.fullmatch(rest[0])
            or verb
            in ("install", "setup", "start", "stop", "restart", "reload", "enable", "disable")
        )
        return Lent(verb, ("" if plain else "the ", _spelled(rest)), _NEEDS[verb])
    return None


def value_named(name: str) -> Wording | None:
    """`default_branch` as "the default branch", for a function that only prints a value."""
    words = [word for word in words_of(name) if word != "fn"]
    words = words[1:] if words[:1] == ["get"] else words
    if (
        not _is_a_thing(words)
        or words[-1].removesuffix("s") not in _VALUES
        or not _NEEDS.keys().isdisjoint(words[:-1])
    ):
        return None
    return None if any(map(_TAKES_NO_ARTICLE.fullmatch, words)) else ("the ", _spelled(words))


def _is_a_thing(words: list[str]) -> bool:
    return (
        0 < len(words) <= _MOST_WORDS
        and words[0] not in ("and", "or")
        and _VERBS.isdisjoint(words)
        and not _ENDS_NO_PHRASE.fullmatch(words[-1])
        and all(len(word) > 1 and not word.isdigit() for word in words)
    )


def _spelled(words: list[str]) -> Wording:
    """The name's words are the script's own, so they have no features."""
    return Quote(" ".join(w.upper() if w in INITIALS else w for w in words), bare=True)


def _is_a_program(word: str) -> bool:
    entry = entries.lookup(word)
    return entry is not None and not entry.builtin


def _is_prefix(words: list[str], name: str, neighbours: Collection[str]) -> bool:
    if words in (["cmd"], ["command"], ["do"], ["fn"]):
        return True
    if not words or any(map(_NO_PREFIX.fullmatch, words)):
        return not words
    start = name[: name.lower().index(words[0].lower()) + len(words[0])]
    return any(other.startswith(start) and other != name for other in neighbours)
