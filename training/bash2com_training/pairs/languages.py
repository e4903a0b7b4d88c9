"""Random commands of the programs whose arguments are a language: find, sed, awk and jq."""

import random
import re
import tomllib
from pathlib import Path

_RULES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def sample(rule: str, chance: random.Random) -> str:
    (choice,) = chance.choices(list(_RULES[rule]), list(_RULES[rule].values()))
    return re.sub(r"<([a-z][a-z ]*)>", lambda found: sample(found[1], chance), choice)
