"""Measures `comment --check` on real scripts, which are only read.

Usage: python tools/measure_stale.py [--show KIND] [--seed N] SCRIPT...

It counts the untouched comments that are flagged, the authors' and ours. Then it changes the code
under comments so that it contradicts them, one change at a time, and counts those that are found.
The changes know nothing of the checker: they go by the words that a comment shares with its code.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from bash2com.cli.drafts import Plan, draft_of
from bash2com.cli.files import read_file
from bash2com.errors import Bash2ComError
from bash2com.hosts.files import File
from bash2com.ide.comments import applied
from bash2com.ide.explainer import Explainer
from bash2com.ide.files import opened
from bash2com.ide.sites import comment_above
from bash2com.ide.stale.evidence import Surroundings
from bash2com.ide.stale.finding import judged
from bash2com.shell.tree import Function

Change = Callable[[str, str, random.Random], str | None]  # From a comment and its code.

CASES = 300
# These are to be left alone, whatever their code does.
NO_DESCRIPTION = re.compile(
    r"(?i)\b(because|since|todo|fixme|xxx|note|e\.g|example|was|should|but|see)\b"
    r"|://|[>|&]|<<|(set|defined|used) (in|by)\b|\$\(|\w=|\"\$"
)
FILES = ["settings", "cache", "report", "state", "worker", "site", "local", "archive"]
NAMES = ["target", "work_dir", "retries", "label", "config_file", "remote_host", "suffix"]
# What the comment says, what the code has for it, and the opposite of that.
OPPOSITES = [
    *(
        (rf"^{said}s?\b", rf"(?<![a-z]){said}(?![a-z])", opposite)
        for pair in [
            ("start", "stop"), ("enable", "disable"), ("install", "uninstall"), ("push", "pull"),
            ("add", "remove"), ("create", "delete"), ("encode", "decode"), ("load", "unload"),
            ("upload", "download"), ("lock", "unlock"), ("mount", "umount"),
        ]
        for said, opposite in (pair, pair[::-1])
    ),
    (r"^(create|make)\b.*\b(director|folder)", r"\bmkdir( -p)?", "rmdir"),
    (r"^(delete|remove)\b", r"\A(sudo )?rm( -[rf]+)*", "touch"),
    (r"^copy\b", r"\bcp( -\w+)*", "mv"),
    (r"^(move|rename)\b", r"(?<!git )\bmv\b", "cp"),
    (r"\bappend", r">>", ">"),
    (r"\bfirst (\d+ )?line", r"\bhead\b", "tail"),
    (r"\blast (\d+ )?line", r"\btail\b", "head"),
    (r"\bolder\b|more than \d+ days", r"(?<=time )\+", "-"),
    (r"^(extract|unpack)\b", r"(?<=\btar )(-?)x", r"\1c"),
    (r"\blower ?case", r"\[:upper:\](.{1,3})\[:lower:\]", r"[:lower:]\1[:upper:]"),
    (r"\bupper ?case", r"\[:lower:\](.{1,3})\[:upper:\]", r"[:upper:]\1[:lower:]"),
    (r"\bexecutable", r"(?<=chmod )(\w*)\+x", r"\1-x"),
    (r"\b(reverse|descending|highest first)", r"(?<=sort -)r(?=\w)|(?<=sort) -r\b", ""),
    (r"(^|(?<!check )(?<!see ))\bif [^,]*\bexists",
     r"\Aif (\[\[?) (-[efd] \S+ \]\]?;)", r"if \1 ! \2"),
    (r"(^|(?<!check ))\bif [^,]*(not|n't) exist",
     r"\Aif (\[\[?) ! (-[efd] \S+ \]\]?;)", r"if \1 \2"),
    (r"^if [^,]* is (empty|not set|unset)", r"\Aif (\[\[?) -z( \S+ \]\]?;)", r"if \1 -n\2"),
    (r"dry.run", r" --dry-run\b", ""),
]  # fmt: skip


class Case(NamedTuple):
    kind: str
    name: str
    text: str
    comment: str
    start: int
    code: str
    changed: str


def replaced(pattern: str, new: str, code: str) -> str | None:
    changed = re.sub(pattern, new, code)
    return changed if changed != code else None


def number(comment: str, code: str, chance: random.Random) -> str | None:
    for old in re.findall(r"(?<![\w.$#/{\\-])\d+(?![\w/-]|\.\d)", re.sub(r"`.*?`", "", comment)):
        new = (
            "750"
            if re.fullmatch("0?[4-7][0-7][0-5]", old)
            else int(old) * chance.choice([2, 3]) + 3
        )
        if changed := replaced(rf"(?<![\w.$&{{\\]){old}(?![\d.>])", str(new), code):
            return changed
    return None


def path(comment: str, code: str, chance: random.Random) -> str | None:
    for old in re.findall(r"(?<![\w/])(?:/[\w.-]*\w){2,}|[\w-]{2,}\.[a-z]{2,4}\b", comment):
        folder, slash, base = old.rpartition("/")
        new = folder + slash + chance.choice(FILES) + "".join(base.partition(".")[1:])
        if folder != "/dev" and (changed := replaced(re.escape(old), new, code)):
            return changed
    return None


def name(comment: str, code: str, chance: random.Random) -> str | None:
    for old in re.findall(r"\$\{?([A-Za-z_]\w+)|\b([A-Za-z0-9]+_\w+)", comment):
        old = "".join(old)
        kept = old.rpartition("_")[0] + "_" if "_" in old and chance.random() < 0.5 else ""
        new = kept + chance.choice(NAMES)
        if re.search(rf"\$\{{?{old}\b|\b{old}=", code):
            return replaced(rf"\b{old}\b", new.upper() if old.isupper() else new, code)
    return None


def opposite(comment: str, code: str, _: random.Random) -> str | None:
    for said, old, new in OPPOSITES:
        is_said = re.search(said, comment.lower()) and not re.search(r"\b(and|or|then)\b", comment)
        is_command = re.search(old, re.sub(r"\"[^\"]* [^\"]*\"", '""', code.partition("\n")[0]))
        if is_said and is_command and not re.match(r"\w+ ?\(\)|function |(local )?\w+=[^$]", code):
            return replaced(old, new, code)
    return None


def direction(comment: str, code: str, _: random.Random) -> str | None:
    if not re.match(r"(?i)(copy|move|rename|sync)\b.* (in)?to ", comment):
        return None
    return replaced(r"(?m)\A((?:cp|mv|rsync)(?: -\S+)*) ([^-\s]\S*) (\S+)$", r"\1 \3 \2", code)


def header(comment: str, code: str, _: random.Random) -> str | None:
    listed = re.findall(r"\$([1-9])`?(?::| +[-=:]| as )", comment)
    if not listed or not re.match(r"[\w:.-]+ ?\(\)|function ", code):
        return None
    return replaced(rf"\$(?:{max(listed)}|\{{{max(listed)}\b[^{{}}]*\}})", "$value", code)


CHANGES: list[Change] = [number, path, name, opposite, direction, header]


def survey(name: str, file: File, skipped: set[str], flagged: list[str], cases: list[Case]) -> int:
    """Judge each comment that has not been met, and gather the ways to make it stale."""
    count, text = 0, file.text
    for shell in file.shells():
        surroundings = Surroundings(shell)
        for passage in shell.passages_between(0, len(text)):
            lines = [] if passage.problem else comment_above(passage)
            comment = " ".join(text[start + 1 : end].strip() for start, end in lines)
            if not lines or comment in skipped or passage.statement.node is None:
                continue
            skipped.add(comment)
            count += 1
            if stale := judged(passage, surroundings):
                reason = stale.contradiction.reason
                flagged.append(f"{name}:{passage.line}: {reason}\n# {comment}\n{passage.code}")
                continue
            end = passage.statement.offset + passage.statement.node.end
            is_function = isinstance(passage.statement.header, Function)
            if not is_function:
                end += re.search(r"\n\s*(\n|#)|\Z", text[end:]).start()  # type: ignore[union-attr]
            code = text[passage.start : end]
            is_plain = len(lines) <= 2 and not NO_DESCRIPTION.search(re.sub("`.*?`", "", comment))
            for change in CHANGES if is_plain else [header]:
                changed = change(comment, code, random.Random(comment))
                # A change to the statement itself is the likeliest to contradict the comment.
                if changed and (change is header or not changed.startswith(passage.code)):
                    kind = change.__name__
                    cases.append(Case(kind, name, text, comment, passage.start, code, changed))
    return count


def is_found(case: Case) -> bool:
    text = case.text[: case.start] + case.changed + case.text[case.start + len(case.code) :]
    passage = opened(case.name, text).passage_at(case.start)
    if passage is None or passage.problem:
        return False
    return judged(passage, Surroundings(passage.shell)) is not None


def evenly(cases: list[Case], chance: random.Random) -> Iterator[Case]:
    """Each kind in turn, for as long as it lasts."""
    by_kind = defaultdict(list)
    for case in chance.sample(cases, len(cases)):
        by_kind[case.kind].append(case)
    return (case for row in zip_longest(*by_kind.values()) for case in row if case)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="+")
    parser.add_argument("--show", nargs="+", choices=["flagged", "missed", "found"], default=[])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ours", type=int, default=60, help="how many scripts we comment")
    arguments = parser.parse_args()
    chance, explainer = random.Random(arguments.seed), Explainer()
    met: set[str] = set()
    ours = chance.sample(arguments.scripts, min(arguments.ours, len(arguments.scripts)))
    for whose, names in [("authors'", arguments.scripts), ("ours", ours)]:
        flagged: list[str] = []
        cases: list[Case] = []
        count = 0
        for name in names:
            try:
                file = read_file(name)
            except Bash2ComError:
                continue
            files = [file]
            if whose == "ours":
                drafts = (draft_of(explainer, file, Plan(80, every)) for every in (False, True))
                files = [opened(name, applied(file.text, draft.edits)) for draft in drafts]
            count += sum(survey(name, each, met, flagged, cases) for each in files if each.script)
        print(f"{whose}: {len(flagged)} of {count:,} different untouched comments are flagged")
        if "flagged" in arguments.show:
            print(*flagged, sep="\n\n")
        results = defaultdict(list)
        for case in list(evenly(cases, chance))[:CASES]:
            results[case.kind].append(found := is_found(case))
            if ("found" if found else "missed") in arguments.show:
                pairs = zip(case.code.split("\n"), case.changed.split("\n"), strict=False)
                old, new = next(pair for pair in pairs if pair[0] != pair[1])
                print(
                    f"[{case.kind}, {found}] # {case.comment}\n  - {old.strip()}\n  + {new.strip()}"
                )
        rows = {"all": [each for row in results.values() for each in row], **results}
        print(f"{whose}, made stale:", *(f"{k} {sum(v)}/{len(v)};" for k, v in rows.items()))


if __name__ == "__main__":
    main()
