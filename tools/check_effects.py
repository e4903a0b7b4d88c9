"""Runs our own examples of local commands, and compares what they change with their effects.

Each runs in a throw-away folder, several times, with other guesses at what its operands are.
"""

import argparse
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from random import Random

import fixtures
from bash2com.flow.assigning import KEPT
from bash2com.flow.project import Flow
from bash2com.glossary import entries
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect
from bash2com.shell import tree, walk
from bash2com.shell.script import Script
from bash2com.shell.words import segments
from bash2com_training.labelled import labelled
from experiments import REPORT, Judge, Sandbox, Verdict, reported, sandbox, shares, snapshot
from fixtures import Guess

OWN_EXAMPLES = Path(__file__).with_name("effect_examples.txt")
PROGRAMS = frozenset(
    """ar awk base32 base64 basename bash bunzip2 bzcat bzip2 cat chgrp chmod cksum cmp column comm
    cp csplit cut date dd diff dirname du env expand fallocate find flock fmt fold grep gunzip gzip
    head iconv install join jq ln ls lz4 lzma md5sum mkdir mkfifo mktemp mv nice nl nohup od paste
    patch readlink realpath rename rev rm rmdir sed seq sh sha1sum sha256sum shred shuf sort split
    stat stdbuf tac tail tar tee timeout touch tr truncate unexpand uniq unlink unlz4 unlzma unxz
    unzip unzstd wc xargs xxd xz xzcat zcat zip zstd""".split()  # noqa: SIM905
)
_BUILTINS = frozenset(
    """: [ break builtin cd command continue declare echo eval exec export false getopts let local
    mapfile printf pushd popd pwd read readarray readonly return set shift shopt test trap true
    typeset umask unset wait""".split()  # noqa: SIM905
)
# An absolute path, a way out of the folder or to another machine, or a change of what can be run.
_LEAVES = re.compile(
    r"""(?:^|[\s=:,;|&<>(){@`]|\s-\w+)["']*/|\.\.|~[\w+-]|\w@[\w.]+:|\b(?:PATH|sudo|ssh|curl|wget)\b"""
    r"""|\$\{[^}]*\W[^}]*\}"?/|\$[\d@*]"?/|tar .*:|\\(?:x|0|57)"""
)
_CHANGES_DIRECTORY = re.compile(r"\b(?:cd|pushd)\b|-execdir|\benv -C")
_SET_BY_BASH = re.compile(
    r"_.*|BASH.*|EPOCH.*|S?RANDOM|SECONDS|LINENO|PIPESTATUS|FUNCNAME|DIRSTACK"
)
_AT_ONCE = 4  # Most of a run is spent waiting.
_RUNNER = f"""{REPORT}
_all() {{ local IFS=$'\\n'; _report $(compgen -v) >| "$_notes/$1"; }}
_all before
set -- one two
eval "$_code" 2> "$_notes/errors" || exit
wait; set +eu; _all after
"""


class Example:
    def __init__(self, code: str) -> None:
        self.code = code
        self.flow = Flow(Script(code + "\n"))
        total = self.flow.root.total()
        self.effects: list[Effect] = list(total.effects) if total else []
        body = walk.readable(code)
        self.commands = list(walk.Source(code).walk(body or ()))

    @cached_property
    def variables(self) -> set[str]:
        """Those that it reads and never sets."""
        names = set(re.findall(r"\$\{?([A-Za-z_]\w*)", self.code))
        return {
            name
            for name in names - {"HOME", "TMPDIR", "PWD", "IFS"}
            if not _SET_BY_BASH.fullmatch(name)
            and self.flow.root.leaves(name) == [KEPT]
            and not re.search(rf"\b(?:for|read\b[^;|]*) {name}\b|(?<![\w-]){name}=", self.code)
        }

    @property
    def may_change_files(self) -> bool:
        return any(e.kind in ("write", "delete", "permissions", "unknown") for e in self.effects)

    def is_local(self) -> bool:
        """Whether it is sure to run only allowed programs, on paths inside the folder."""
        simple = [each for each in self.commands if isinstance(each, tree.Simple)]
        names = {each.words[0].text for each in simple if each.words}
        names |= {terms.shown(e.target or ()) for e in self.effects if e.kind == "call"}
        allowed = PROGRAMS | _BUILTINS | set(self.flow.root.script.function_names)
        local = ("read", "write", "delete", "permissions", "call", "decode")
        roots = set(re.findall(r'\$\{?(\w+)\}?"?/', self.code)) - {"HOME", "TMPDIR"}
        return (
            bool(self.commands)
            and not _LEAVES.search(self.code)
            and names <= allowed
            and roots <= self.variables
            and all(e.kind in local or e.rule.how in ("option", "undeclared") for e in self.effects)
        )

    def words(self, given: dict[str, str]) -> list[str]:
        """Whatever in it may name a file, whether or not we take it for one."""
        found = []
        for command in self.commands:
            own = list(walk.words(command))
            own = own[1:] if isinstance(command, tree.Simple) and not command.assignments else own
            own += [each.target for each in getattr(command, "redirects", ()) if not each.body]
            for word in own:
                runs = segments(word)
                text = "".join(
                    run.inner if run.kind == "literal" else given.get(run.inner, "\0")
                    for run in runs
                )
                found += [re.sub(r"^-?-?[\w-]+=", "", part) for part in (text, *text.split())]
        return found


def own_examples() -> list[str]:
    return [line for line in OWN_EXAMPLES.read_text().splitlines() if line and line[0] != "#"]


def all_examples() -> list[str]:
    names = sorted((PROGRAMS | _BUILTINS) & set(entries.names()))
    codes = [c for name in names for entry in entries.load(name).family() for c in entry.examples]
    return list(dict.fromkeys([*own_examples(), *codes, *(pair.source for pair in labelled())]))


def runnable(codes: Iterable[str]) -> list[Example]:
    found = (Example(code) for code in codes if not _LEAVES.search(code))
    return [example for example in found if example.is_local()]


def _run(box: Sandbox, example: Example, guess: Guess, given: dict[str, str]) -> Verdict | None:
    """None if it did not succeed."""
    with box.folder() as folder:
        for name in ("home", "tmp"):
            (folder / name).mkdir()
        fixtures.make(folder, example.code, example.words(given), guess)
        with box.folder() as notes:
            box.hand_over(folder)
            box.hand_over(notes)
            before = snapshot(folder)
            time.sleep(0.01)  # File times are coarse.
            status = box.run(
                _RUNNER, folder, 3, {**given, "_notes": str(notes), "_code": example.code}
            )
            if status != 0 or not (notes / "after").exists():
                return None
            complained = re.search(rb"(?m)^[\w-]+: ", (notes / "errors").read_bytes())
            old, new = reported(notes / "before"), reported(notes / "after")
        shown = {"~": "home", "$HOME": "home", "$TMPDIR": "tmp", "$PWD": "."}
        # In quoted code, a name may mean a variable that the program sets.
        own = {each.inner for command in example.commands for each in walk.expansions(command)}
        shown |= {form % n: given[n] for n in own & given.keys() for form in ("$%s", "${%s}")}
        moves = bool(_CHANGES_DIRECTORY.search(example.code))
        judge = Judge(before, _opened(folder), shown, moves=moves)
    judge.effects(example.effects, nothing_failed=not complained)
    for name in sorted(old.keys() | new.keys()):
        if old.get(name, []) != new.get(name, []) and not _SET_BY_BASH.fullmatch(name):
            _judge_variable(judge, example, name, new.get(name, []))
    judge.verdict.counts["clean"] = not complained
    return judge.verdict


def _opened(folder: Path) -> dict[str, os.stat_result]:
    """A snapshot that also sees into folders which the example has closed."""
    found = snapshot(folder)
    for name in list(found):
        if (folder / name).is_dir() and not os.access(folder / name, os.R_OK | os.X_OK):
            with suppress(OSError):
                (folder / name).chmod(0o700)
            found = {**_opened(folder), **found}
    return found


def _judge_variable(judge: Judge, example: Example, name: str, real: Sequence[str]) -> None:
    root = example.flow.root
    if root.leaves(name) == [KEPT] and not root.special(name):
        judge.verdict.disagreements.append(f"set, but not predicted: {name}")
    else:
        judge.variable(name, real, root.special(name) or root.before(name, len(root.script.text)))


def check(chosen: Sequence[Example]) -> tuple[list[str], Counter[str]]:
    reports: list[str] = []
    counts: Counter[str] = Counter()
    with sandbox(PROGRAMS) as box, ThreadPoolExecutor(_AT_ONCE) as pool:
        runs = pool.map(lambda example: list(_verdicts(box, example)), chosen)
        for example, found in zip(chosen, runs, strict=True):
            total = sum((verdict.counts for verdict in found), Counter[str]())
            counts += total
            if problems := {each for verdict in found for each in verdict.disagreements}:
                reports.append(f"{example.code}\n    " + "; ".join(sorted(problems)[:4]))
            counts[_standing(example, total)] += 1
    return reports, counts


def _verdicts(box: Sandbox, example: Example) -> Iterator[Verdict]:
    seen = set()
    for guess in fixtures.GUESSES:
        given = {name: fixtures.value_for(name, example.code, guess) for name in example.variables}
        plan = (*fixtures.plan(example.words(given), guess).items(), *given.values())
        try:
            verdict = None if plan in seen else _run(box, example, guess, given)
        except TimeoutError:
            return
        seen.add(plan)
        if verdict:
            yield verdict
            if verdict.counts["clean"] and not example.may_change_files:
                return


def _standing(example: Example, total: Counter[str]) -> str:
    if not total["clean"]:
        return "never succeeded"
    if total["events unknown"]:
        return "changed files, some covered only by an unknown"
    if total["events exact"] or total["events partly"]:
        return "changed files, all predicted by name"
    if any(key.startswith("values") for key in total):
        return "set only variables"
    if example.may_change_files:
        return "changed nothing, though it could have"
    return "changed nothing, as predicted"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--match", default="", help="only the examples with this regex in them")
    parser.add_argument("--sample", type=int, help="only so many, drawn with a fixed seed")
    options = parser.parse_args()
    chosen = runnable(code for code in all_examples() if re.search(options.match, code))
    chosen = Random(0).sample(chosen, options.sample) if options.sample else chosen
    reports, counts = check(chosen)
    print(*reports, sep="\n")
    print(f"{len(chosen):,} examples, {len(reports)} with a disagreement")
    for key in sorted(key for key in counts if key.startswith(("changed", "set", "never"))):
        print(f"{counts[key]:6,} {key}")
    print(f"{counts['certain effects']:,} certain effects")
    print(shares(counts, "events"), shares(counts, "values"), sep="\n")
    return bool(reports)


if __name__ == "__main__":
    sys.exit(main())
