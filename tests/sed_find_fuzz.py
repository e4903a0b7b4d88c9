"""Feeds damaged input to the parsers of sed and find.

For a long run: PYTHONPATH=tools python tests/sed_find_fuzz.py 100000
"""

import random
import re
import shlex
import sys
import time

from bash2com.languages import find, sed
from bash2com.languages.source import Program
from check_sed_examples import generated

NOISE = [*"/\\[]{};!,$^&~+#:\n 0s\0é", "[:", "${x}", "\\c", "\\d3", "9" * 30]
WORDS = [
    "(", ")", "!", ",", "-o", "-o", "-a", "-type d", "-type f", "-name *.c", "-path ./a", "-prune",
    "-print", "-print0", "-delete", "-quit", "-empty", "-exec rm {} ;", "-exec ls {} +", "-ok",
    "-mtime +1", "-mmin 2", "-size -2M", "-size ${x}", "-maxdepth 1", "-mindepth 0", "-daystart",
    "-fprintf a %p", "-regex .*", "-perm /0", "-links -2", "-true", "-frob", "${x}", "-name", "-L",
]  # fmt: skip


def mangled(chance, text):
    for _ in range(chance.choice([0, 0, 1, 2, 5])):
        at = chance.randint(0, len(text))
        text = text[:at] + chance.choice(["", *NOISE]) + text[at + chance.randint(0, 2) :]
    return text


def with_holes(text):
    return Program(text, tuple(found.span() for found in re.finditer(r"\$\{x\}", text)))


def find_words(chance):
    chosen = [
        chance.choice(["", ".", "a b", "${x}"]),
        *chance.choices(WORDS, k=chance.randint(0, 6)),
    ]
    return " ".join(chosen).split()


def find_line(chance):
    return "find " + " ".join(w if w == "${x}" else shlex.quote(w) for w in find_words(chance))


def check_sed(text):
    script = sed.parse(with_holes(text))
    for command in script.commands() if script else ():
        assert 0 <= command.start <= command.name_start < command.end <= len(text), text


def check_find(words):
    if not (search := find.parse([with_holes(word) for word in words])):
        return
    covered = [*search.starts]
    for node in (*search.leading, *find.walk(search.expression)):
        covered += node.marks if isinstance(node, find.Operation) else [node.at]
        if isinstance(node, find.Primary):
            covered += [*node.values, *filter(None, [node.ending])]
            search.start_reaches(node)
    assert sorted(covered) == list(range(len(words))), words


def fuzz(count, seed=0):
    """The most CPU time that one input of each took together."""
    chance, slowest = random.Random(seed), 0.0
    for case in generated(chance, count):
        text, words = mangled(chance, case.program.text), find_words(chance)
        start = time.process_time()
        check_sed(text)
        check_find(words)
        slowest = max(slowest, time.process_time() - start)
    return slowest


if __name__ == "__main__":
    print(f"slowest: {fuzz(int(sys.argv[1])) * 1000:.1f} ms")
