"""Generates requests to find files and act on them, with their commands.

Such a request combines a kind of file, a place, tests and an action in more ways than written pairs
can cover. `searches.toml` has the phrases.
"""

import random
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path

from bash2com_training.corpora import Pair

_TABLES = tomllib.loads(Path(__file__).with_name("searches.toml").read_text(encoding="utf-8"))
_TESTS = ("name", "age", "size", "owner", "permission")


def spelt_out(
    code: str, phrase: str, values: Mapping[str, str], chance: random.Random
) -> tuple[str, str]:
    """Give each `@name` one of its values on both sides, and make the phrase's choices."""
    names = f"@({'|'.join(sorted(values, key=len, reverse=True))})"
    chosen = {n: chance.choice(values[n].split()) for n in dict.fromkeys(re.findall(names, phrase))}
    code, phrase = (re.sub(names, lambda m: chosen[m[1]], text) for text in (code, phrase))
    while (choice := re.search(r"\(([^()]*)\)", phrase)) is not None:
        phrase = phrase.replace(choice[0], chance.choice(choice[1].split("|")), 1)
    return code, phrase


def search_pair(chance: random.Random) -> Pair:
    def pick(name: str) -> tuple[str, str]:
        rows = _TABLES[name]
        code = chance.choices(list(rows), [len(phrases) for phrases in rows.values()])[0]
        return spelt_out(code, chance.choice(rows[code]), _TABLES["values"], chance)

    (kind, things), (start, place) = pick("kind"), pick("place")
    fitting = [
        name
        for name in _TESTS
        if not (name == "name" and "-name" in kind)
        and not (name == "size" and re.search("-type [dl]|-empty", kind))
    ]
    weights = [3 if name in ("name", "age", "size") else 1 for name in fitting]
    chosen = chance.choices(fitting, weights, k=chance.choice([0, 1, 1, 1, 2]))
    tests = {name: pick(name) for name in _TESTS if name in chosen}
    effect, action = pick(
        "action" if "-type f" in kind and "-empty" not in kind else "plain_action"
    )
    if not tests and not re.search("-name|-empty", kind) and effect not in ("", "| wc -l"):
        return search_pair(chance)
    said = [phrase for _, phrase in tests.values()]
    chance.shuffle(said)
    qualities = chance.choice([" and ", " and ", " ", ", "]).join(said)
    noun = f"{chance.choice(['', '', 'all', 'the', 'all the', 'any'])} {things}"
    fronted = place.startswith(("in ", "under ")) and chance.random() < 0.12
    tail = [qualities] if fronted else chance.sample([place, qualities], 2)
    request = (f"{place}, " if fronted else "") + action.replace("#", " ".join([noun, *tail]))
    command = " ".join(["find", start, kind, *(code for code, _ in tests.values()), effect])
    return Pair(" ".join(command.split()), " ".join(request.split()))
