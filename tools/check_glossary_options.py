"""Compare the glossary's options with the installed man pages, and with `help` for builtins.

    python tools/check_glossary_options.py [NAME...]

A difference is a lead, not a verdict: an entry may cover another version or system than this
machine's, and a page may be incomplete or misread. So differences do not fail the run.
"""

import argparse
import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bash2com.glossary import entries
from bash2com.glossary.entries import Entry
from bash2com.glossary.manpages import Manual, read_options

AGREES = "agrees"
MENTIONED = "mentioned, but its values could not be read"
ABSENT = "not in the reference"
EXTRA_VALUE = "takes a value only in the glossary"
MISSING_VALUE = "takes a value only in the reference"
DIFFERENCES = (ABSENT, EXTRA_VALUE, MISSING_VALUE)


class Reference(NamedTuple):
    text: str
    takes_value: Mapping[str, bool]


def read_help(text: str) -> Reference:
    """Read the usage line of a builtin, such as `read [-ers] [-a array] [name ...]`."""
    takes_value: dict[str, bool] = {}
    for letters, value in re.findall(
        r"[\[|] ?-([A-Za-z]+)(?:\|\+\w)?( [a-z])?", text.split("\n")[0]
    ):
        takes_value = {f"-{letter}": bool(value) for letter in letters} | takes_value
    return Reference(text, takes_value)


def find_reference(entry: Entry, manual: Manual) -> Reference | None:
    if entry.builtin:
        # The help for `local` leaves its options to that for `declare`.
        topic = "declare" if entry.name == "local" else entry.name
        command = ["bash", "-c", 'help -- "$1"', "bash", topic]
        text = subprocess.run(command, capture_output=True, text=True).stdout
        return read_help(text) if text else None
    page = manual.text(entry.name.replace(" ", "-"))
    if page is None:
        return None
    return Reference(page, {s: option.takes_value for s, option in read_options(page).items()})


def compare(entry: Entry, reference: Reference) -> Iterator[tuple[str, str]]:
    """Yield each of the entry's spellings with its verdict."""
    text = "\n".join(re.sub(r"\[(no-?)\]", prefix, reference.text) for prefix in ("", r"\1"))
    for spelling, option in entry.options.items():
        takes_value = option.values > 0 and not option.optional
        # `help` lists `-x` and says once that a plus turns any of them off.
        listed = "-" + spelling[1:] if entry.builtin else spelling
        if listed in reference.takes_value:
            differs = EXTRA_VALUE if takes_value else MISSING_VALUE
            yield spelling, AGREES if takes_value == reference.takes_value[listed] else differs
        else:
            end = "" if listed.endswith("=") else r"(?![\w-])"
            found = re.search(rf"(?<![\w-]){re.escape(listed)}{end}", text)
            yield spelling, MENTIONED if found else ABSENT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="entries to check (default: all)")
    names = parser.parse_args().names or sorted(entries.names())
    if unknown := sorted(set(names) - entries.names()):
        parser.error(f"the glossary has no entry for {', '.join(unknown)}")

    manual = Manual(os.environ, timeout_seconds=60)
    totals: Counter[str] = Counter()
    for name in names:
        for entry in entries.load(name).family():
            reference = find_reference(entry, manual) if entry.options else None
            if reference is None:
                totals["no reference installed"] += len(entry.options)
                continue
            verdicts = dict(compare(entry, reference))
            totals.update(verdicts.values())
            for difference in DIFFERENCES:
                if spellings := [s for s, verdict in verdicts.items() if verdict == difference]:
                    print(f"{entry.name}: {difference}: {' '.join(spellings)}")

    print(f"\n{totals.total()} spellings in {len(names)} entries")
    for verdict, count in (+totals).most_common():
        print(f"{count:7} {verdict}")


if __name__ == "__main__":
    main()
