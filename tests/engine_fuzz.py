"""Feeds broken and mangled code to the whole reading: `python tests/engine_fuzz.py COUNT`."""

import random
import sys

from bash2com.glossary import entries, idiom_files
from bash2com.ide.flows import flow_of
from bash2com.phrasing.headlines.reading import read_headlined
from bash2com.shell.script import Script
from bash2com.text.wording import sentence
from bash2com_training.labelled import labelled
from shell_fuzz import any_input

ODDITIES = ["''", "-", "--", "{}", '"$@"', "-1", "=", "$'\\n'", "é", "²", "!", "+", "-x=", "$()"]


def inputs(chance, count):
    families = (entries.load(name).family() for name in sorted(entries.names()))
    commands = [code for family in families for entry in family for code in entry.examples]
    commands += [code for idiom in idiom_files.everything() for code in idiom.examples]
    commands += [pair.source for pair in labelled()]
    for _ in range(count):
        if chance.random() < 0.25:
            yield any_input(chance)
            continue
        words = chance.choice(commands).split(" ")
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(words))
            cut = chance.randint(0, len(words[at]))
            words[at : at + 1] = chance.choice(
                [
                    [words[at], chance.choice(ODDITIES)],
                    [words[at], chance.choice(chance.choice(commands).split(" "))],
                    [words[at][:cut] + words[at][cut + 1 :]],
                    [words[at]] * 2,
                    [chance.choice(ODDITIES)],
                    [""],
                ]
            )
        yield " ".join(words)


def check(source):
    """Read every statement that can be read, and return how many there were."""
    script = Script(source)
    statements = [statement for statement in script.statements() if not statement.problem]
    for statement in statements:
        reading = read_headlined(flow_of(script), statement)
        summary = sentence(reading.wording)
        assert summary.plain().isprintable() and summary.plain().strip(), source
        assert all(0 <= part.start < part.end for part in reading.parts), source
        for headline in reading.headlines:
            assert sentence(headline.leaves).plain().isprintable(), source
    return len(statements)


if __name__ == "__main__":
    total = sum(map(check, inputs(random.Random(1), int(sys.argv[1]))))
    print(f"{total} statements read")
