"""Runs generated scripts in Bash, and compares what they did and set with what flow predicts."""

import argparse
import posixpath
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from zlib import crc32

import random_scripts
from bash2com.flow.project import Flow
from bash2com.flow.view import View
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect
from bash2com.shell.script import Script, Statement
from experiments import REPORT, Judge, Sandbox, Verdict, reported, sandbox, shares, snapshot
from random_scripts import ARGUMENTS, LIBRARY, TAG, TEXTS, VARIABLES

_BATCH = 100
_HOVERS = 5
# Each script has a subshell of its own. A broken pipe is to show as a failure.
# A recursion reads its fuel from descriptor 8, which all subshells share.
_RUNNER = f"""{REPORT}
trap '' PIPE
for _case in [0-9]*; do
  IFS= read -rd '' _code < "$_case/main.sh"
  (
    cd "$_case/files" || exit
    ulimit -t 2
    set -- {ARGUMENTS}
    eval "$_code"$'\\n''_report {" ".join(VARIABLES)} >&9'
  ) 8<<< $'\\n\\n\\n' 2> "$_case/errors" 9> "$_case/report"
  (($? < 128)) || echo killed >> "$_case/errors"
done
"""


class Case:
    def __init__(self, main: str, library: str) -> None:
        self.main, self.library = main, library
        self.script = Script(main, path="main.sh")

    def __str__(self) -> str:
        return self.main + (f"# {LIBRARY}\n{self.library}" if LIBRARY in self.main else "")

    def flow(self) -> Flow:
        return Flow(
            self.script, lambda p: self.library if posixpath.basename(p) == LIBRARY else None
        )

    def effects(self, flow: Flow) -> list[Effect]:
        total = flow.root.total()
        assert total
        return list(total.effects)

    def prepare(self, folder: Path, effects: Sequence[Effect]) -> None:
        """Makes the files that it is likely to delete, or said not to replace."""
        (folder / "files").mkdir(parents=True)
        (folder / "main.sh").write_text(self.main)
        (folder / "files" / LIBRARY).write_text(self.library)
        ends = re.findall(rf"{TAG}\d+\.old", str(self))
        named = [terms.literal(e.target) for e in effects if e.kind == "delete" and e.target]
        for name in {*(text + end for text in ("", *TEXTS) for end in ends), *named}:
            if name and name.endswith(".old"):
                (folder / "files" / name).touch()
        for effect in effects:
            guarded = effect.rule.how == "create" and not effect.rule.target
            if guarded and (name := terms.literal(effect.target or ())):
                (folder / "files" / name).write_text("What noclobber must keep.")

    def order_matters(self) -> Iterator[str]:
        """A hover asks a fresh flow, and the command line asks one flow about each statement."""
        shared, statements = self.flow(), list(self.script.statements())
        yield from (f"not read: {each.code!r}" for each in statements if each.problem)
        answers = [(each, _risks(shared, each)) for each in statements if not each.problem]
        # Fresh flows are slow. Those with risks come first, and the text decides among the rest.
        answers.sort(key=lambda answer: (not answer[1], crc32(answer[0].code.encode())))
        for statement, late in answers[:_HOVERS]:
            if (fresh := _risks(self.flow(), statement)) != late:
                yield f"order: line {statement.line} has the risks {fresh} or {late}"


def _risks(flow: Flow, statement: Statement) -> list[tuple[str, str, bool]]:
    found = View(flow.root, statement.offset).risks(statement).risks
    return sorted({(r.words, terms.shown(r.subject or ()), r.effect.certain) for r in found})


def verdicts(box: Sandbox, cases: Sequence[Case], seconds: int = 180) -> list[Verdict]:
    with box.folder() as batch:
        flows = [case.flow() for case in cases]
        predicted = [case.effects(flow) for case, flow in zip(cases, flows, strict=True)]
        folders = [batch / str(number) for number in range(len(cases))]
        for case, folder, effects in zip(cases, folders, predicted, strict=True):
            case.prepare(folder, effects)
        box.hand_over(batch)
        before = [snapshot(folder / "files") for folder in folders]
        box.run(_RUNNER, batch, seconds, {})
        found = []
        for case, flow, folder, effects, old in zip(
            cases, flows, folders, predicted, before, strict=True
        ):
            judge = Judge(old, snapshot(folder / "files"), wildcard=f"[^{TAG}]*")
            nothing_failed = not (folder / "errors").read_bytes()
            judge.effects(effects, nothing_failed)
            for name, real in reported(folder / "report").items():
                judge.variable(name, real, flow.root.before(name, len(case.main)))
            judge.verdict.counts["clean runs"] += nothing_failed
            judge.verdict.disagreements += case.order_matters()
            found.append(judge.verdict)
        return found


def _shrunk(box: Sandbox, script: random_scripts.Statement, kind: str) -> Case:
    """A small script that disagrees in the same way."""
    position = 0
    while candidate := next(islice(random_scripts.smaller(script), position, None), None):
        try:
            (verdict,) = verdicts(box, [Case(*random_scripts.texts(candidate))], seconds=2)
        except TimeoutError:
            verdict = Verdict()  # What was left out had kept it short.
        if any(each.startswith(kind) for each in verdict.disagreements):
            script = candidate
        else:
            position += 1
    return Case(*random_scripts.texts(script))


def check(seeds: range, shrink: int = 0) -> tuple[list[str], Counter[str]]:
    """A report for each script that disagrees, the first few made small, and the figures."""
    reports: list[str] = []
    counts: Counter[str] = Counter()
    with sandbox(random_scripts.PROGRAMS) as box:
        for start in range(0, len(seeds), _BATCH):
            batch = seeds[start : start + _BATCH]
            scripts = [random_scripts.generated(Random(seed)) for seed in batch]
            cases = [Case(*random_scripts.texts(script)) for script in scripts]
            for seed, script, verdict in zip(batch, scripts, verdicts(box, cases), strict=True):
                counts += verdict.counts
                if verdict.disagreements and len(reports) < shrink:
                    small = _shrunk(box, script, verdict.disagreements[0].partition(":")[0])
                    problems = "; ".join(verdicts(box, [small])[0].disagreements)
                    reports.append(f"seed {seed}: {problems}\n{small}")
                elif verdict.disagreements:
                    reports.append(f"seed {seed}: {verdict.disagreements[0]}")
    return reports, counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="that of the first script")
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--shrink", type=int, default=5, help="how many failures to make small")
    options = parser.parse_args()
    reports, counts = check(range(options.seed, options.seed + options.count), options.shrink)
    print(*reports, sep="\n")
    print(f"{options.count:,} scripts, {len(reports)} with a disagreement")
    clean, certain = counts["clean runs"], counts["certain effects"]
    print(f"{clean:,} ran with no failure, and had {certain:,} certain effects")
    print(shares(counts, "events"), shares(counts, "values"), sep="\n")
    return bool(reports)


if __name__ == "__main__":
    sys.exit(main())
