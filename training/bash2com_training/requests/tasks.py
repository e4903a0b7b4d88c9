"""Generates requests that combine a task with options, or with a use for its output.

People combine these in more ways than written pairs can cover. `tasks.toml` has the phrases.
"""

import random
import re
import tomllib
from pathlib import Path

from bash2com_training.corpora import Pair
from bash2com_training.requests.searches import spelt_out

_TABLES = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text(encoding="utf-8"))
_TWO_FLAGS = re.compile(
    r"^((?:grep|ls|sort|rsync|curl|cp|diff) -[a-zA-Z]+) -([a-zA-Z]+ )(?!@[kn] |@out)"
)
_PLAIN_USE = 0.3


def task_pair(chance: random.Random) -> Pair:
    tasks = _TABLES["task"]
    (task,) = chance.choices(tasks, [1 + len(each.get("options", ())) for each in tasks])
    tables = task.get("options", [])
    places = chance.sample(range(len(tables)), min(len(tables), chance.choice([0, 1, 1, 2, 2, 3])))
    options = {place: chance.choice(list(tables[place])) for place in places}
    request = chance.choice(task.get("things") or task["orders"])
    for place, option in options.items():
        request += chance.choice([" ", " ", ", "]) + chance.choice(tables[place][option])
    flags = " ".join(options[place] for place in sorted(options))
    head, _, tail = task["code"].partition(" % ")
    code = f"{head} {flags} {tail}"
    while _TWO_FLAGS.search(code):
        code = _TWO_FLAGS.sub(r"\1\2", code)
    if "things" in task:
        use = "" if chance.random() < _PLAIN_USE else chance.choice(list(_TABLES["uses"]))
        code, request = f"{code} {use}", chance.choice(_TABLES["uses"][use]).replace("#", request)
    code, request = spelt_out(code, request, _TABLES["values"], chance)
    return Pair(" ".join(code.replace("//*", "/*").split()), " ".join(request.split()))
