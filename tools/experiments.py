"""What the experiments share: a throw-away folder, what changed in it, and what was predicted.

A certain effect must happen if nothing failed, and nothing may happen that was neither predicted
nor marked unknown. A deletion of an unknown name cannot be confirmed, and after a change of folder
a relative path may match in any folder.
"""

import os
import posixpath
import re
import shutil
import signal
import stat
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bash2com.flow.words import Values
from bash2com.semantics import terms
from bash2com.semantics.facts import Effect
from bash2com.semantics.terms import Term, is_many

_NOBODY = 65534
_LIMITS = "ulimit -f 4096 -t 60; "
_CHANGES = ("write", "delete", "permissions")
# Prints each variable that it is given: its name, how many items it has, and those.
REPORT = r"""_report() {
  for _name; do
    eval "set -- \"\${$_name[@]}\""
    printf '%s\0' "$_name" "$#" "$@"
  done
}
"""


class Sandbox:
    """A folder, and a shell there that finds only some programs and is never root."""

    def __init__(self, root: Path, programs: Iterable[str]) -> None:
        self.root, self._programs = root, root / "programs"
        self._user = _NOBODY if os.geteuid() == 0 else None
        root.chmod(0o755)
        self._programs.mkdir()
        for name in programs:
            if path := shutil.which(name, path=os.defpath):
                (self._programs / name).symlink_to(path)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.root) as name:
            yield Path(name)

    def hand_over(self, folder: Path) -> None:
        for path in (folder, *folder.rglob("*")) if self._user else ():
            os.lchown(path, _NOBODY, _NOBODY)

    def run(self, code: str, folder: Path, seconds: float, given: Mapping[str, str]) -> int:
        """The exit status."""
        places = {"PATH": self._programs, "HOME": folder / "home", "TMPDIR": folder / "tmp"}
        limits = _LIMITS + "ulimit -u 200; " * bool(self._user)
        process = subprocess.Popen(
            [self._programs / "bash", "--norc", "-c", limits + code],
            cwd=folder,
            env={**given, "LC_ALL": "C", **places},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            user=self._user,
            group=self._user,
            extra_groups=[] if self._user else None,
            start_new_session=True,
            umask=0o022,
        )
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise TimeoutError(f"Bash did not end within {seconds} seconds.") from None


@contextmanager
def sandbox(programs: Iterable[str]) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="bash2com-experiment-") as name:
        yield Sandbox(Path(name), {"bash", *programs})


def reported(path: Path) -> dict[str, list[str]]:
    """The variables that `_report` wrote to a file; none if the script ended before that."""
    fields = iter(path.read_text(errors="replace").split("\0")[:-1] if path.exists() else ())
    return {name: [next(fields) for _ in range(int(next(fields)))] for name in fields}


def snapshot(folder: Path) -> dict[str, os.stat_result]:
    return {path.relative_to(folder).as_posix(): path.lstat() for path in folder.rglob("*")}


class Event(NamedTuple):
    kind: str  # As an effect's.
    path: str


def events(
    before: Mapping[str, os.stat_result], after: Mapping[str, os.stat_result]
) -> list[Event]:
    def content(state: os.stat_result) -> tuple[int, ...]:
        is_folder = stat.S_ISDIR(state.st_mode)
        return () if is_folder else (state.st_ino, state.st_size, state.st_mtime_ns)

    found = [Event("delete", path) for path in before if path not in after]
    for path, state in after.items():
        if path not in before or content(before[path]) != content(state):
            found.append(Event("write", path))
        elif (before[path].st_mode, before[path].st_gid) != (state.st_mode, state.st_gid):
            found.append(Event("permissions", path))
    return sorted(found)


@dataclass
class Verdict:
    disagreements: list[str] = field(default_factory=list)
    # Events and values by how they were predicted: `exact`, `partly`, or only as `unknown`.
    counts: Counter[str] = field(default_factory=Counter)


@dataclass
class Judge:
    """Compares one run with its prediction."""

    before: Mapping[str, os.stat_result]
    after: Mapping[str, os.stat_result]
    given: Mapping[str, str] = field(default_factory=dict)  # What unknowns stood for, as shown.
    wildcard: str = ".*"  # What any other unknown stretch may be.
    moves: bool = False  # It changes its directory, so a relative path may start anywhere.
    verdict: Verdict = field(default_factory=Verdict)

    def effects(self, predicted: Iterable[Effect], nothing_failed: bool) -> None:
        predicted = list(predicted)
        changes = [e for e in predicted if e.rule.on_path and e.kind in _CHANGES and not e.place]
        unknown = any(_is_unknown(effect) for effect in predicted)
        for event in events(self.before, self.after):
            covering = [effect for effect in changes if self._covers(effect, event)]
            removed = any(e.kind == "delete" and self._names(e, event.path) for e in changes)
            if covering and not (unknown or removed) and self._was_not_spared(covering, event):
                self.verdict.disagreements.append(f"not spared: {event.path!r}")
            elif covering or unknown:
                self.verdict.counts[f"events {self._precision(covering, event)}"] += 1
            else:
                self.verdict.disagreements.append(f"not predicted: {event.kind} {event.path!r}")
        for effect in changes if nothing_failed else ():
            if effect.certain and effect.target:
                self.verdict.counts["certain effects"] += 1
                if not self._happened(effect, changes):
                    shown = terms.shown(effect.target)
                    self.verdict.disagreements.append(f"did not happen: {effect.kind} {shown!r}")

    def variable(self, name: str, real: Sequence[str], predicted: Values) -> None:
        text = "".join(item + "\0" for item in real)
        fitting = [
            items
            for items in predicted
            if re.fullmatch("".join(map(self._item, items)), text, re.DOTALL)
        ]
        if not fitting:
            shown = [list(map(terms.shown, items)) for items in predicted]
            self.verdict.disagreements.append(f"value: {name} is {real}, not one of {shown}")
        elif any(all(terms.literal(term) is not None for term in items) for items in fitting):
            self.verdict.counts["values exact"] += 1
        else:
            has_text = any(not terms.lone(term) for items in fitting for term in items)
            self.verdict.counts["values partly" if has_text else "values unknown"] += 1

    def _item(self, term: Term) -> str:
        whole = "".join(
            re.escape(p) if isinstance(p, str) else ".*" if is_many(p) else "[^\0]*" for p in term
        )
        return f"(?:{whole}\0)" + "?" * all(map(is_many, term)) * bool(term)

    def _filled(self, target: Term) -> Term:
        return terms.joined(p if isinstance(p, str) else self.given.get(p.shown, p) for p in target)

    def _pattern(self, target: Term) -> str:
        """For the paths that a target may name. Where a word splits, each field is one."""
        target = self._filled(target)
        cuts = [index for index, piece in enumerate(target) if is_many(piece)]
        spans = {(low, high) for low in (0, *cuts) for high in (*cuts, len(target)) if low <= high}
        whole = "|".join(self._path(target[low : high + 1]) for low, high in sorted(spans))
        return "(?:.*/)?" * self.moves + f"(?:{whole})"

    def _path(self, target: Term) -> str:
        marked = "".join(
            piece if isinstance(piece, str) else "/\1" if terms.FOUND in piece.marks else "\0"
            for piece in target
        )
        pattern = re.escape(posixpath.normpath(marked) + "/").removeprefix(r"\./")
        for glob, meaning in ((r"\\\*", "[^/]*"), (r"\\\?", "[^/]"), (r"\\\[.+?\\\]", "[^/]")):
            pattern = re.sub(glob, meaning, pattern)
        found = pattern.replace("/\1", "(?:/.*)?").replace("\1/", "(?:.*/)?").replace("\1", ".*")
        return found.replace("\0", self.wildcard)

    def _names(self, effect: Effect, path: str) -> bool:
        if effect.target is None:
            return True
        below = ".*" if effect.rule.tree else ""
        return re.fullmatch(self._pattern(effect.target) + below, path + "/", re.DOTALL) is not None

    def _covers(self, effect: Effect, event: Event) -> bool:
        # What is written anew may get another mode, and the folders that lead to it.
        if effect.kind != event.kind and (effect.kind, event.kind) != ("write", "permissions"):
            return False
        inside = (path for path in self.after if path.startswith(event.path + "/"))
        paths = (event.path, *(inside if event.kind == "write" else ()))
        return any(self._names(effect, path) for path in paths)

    def _was_not_spared(self, covering: Sequence[Effect], event: Event) -> bool:
        """Whether a file lost its content, though it was at most to be created."""
        old, new = self.before.get(event.path), self.after.get(event.path)
        lost = old and new and stat.S_ISREG(old.st_mode) and old.st_size != new.st_size
        return bool(lost) and all(effect.rule.how == "create" for effect in covering)

    def _precision(self, covering: Sequence[Effect], event: Event) -> str:
        targets = [self._filled(effect.target) for effect in covering if effect.target]
        texts = [posixpath.normpath(text) for text in map(terms.literal, targets) if text]
        if event.path in texts:
            return "exact"
        return "partly" if any(not terms.lone(target) for target in targets) else "unknown"

    def _happened(self, effect: Effect, changes: Sequence[Effect]) -> bool:
        assert effect.target
        target = self._filled(effect.target)
        if all(map(is_many, target)):
            return True  # It may be no argument at all.
        old, new = (
            [p for p in each if self._names(effect, p)] for each in (self.before, self.after)
        )
        others = [other for other in changes if {other.kind, effect.kind} >= {"write", "delete"}]
        paths = [*new, posixpath.normpath(terms.shown(target))]
        if any(self._names(other, path) for other in others for path in paths):
            return True  # Another command may have undone it.
        if effect.kind == "delete":
            # `rm -f` may have been given a name that no file has.
            unnamed = self.moves or terms.literal(target) is None
            return unnamed or not new or bool(set(old) - set(new))
        if effect.rule.how in ("create", "append"):
            return bool(new)
        return any(
            p not in old or self.before[p].st_ctime_ns != self.after[p].st_ctime_ns for p in new
        )


def _is_unknown(effect: Effect) -> bool:
    """Whether it stands for code that was not read. A sourced file's effects are listed."""
    unread = effect.kind == "run" and effect.written.removeprefix("./") != "lib.sh"
    return effect.kind == "unknown" or unread


def shares(counts: Counter[str], subject: str) -> str:
    """A line of the report, on how well the events or the values were predicted."""
    found = {how: counts[f"{subject} {how}"] for how in ("exact", "partly", "unknown")}
    total = sum(found.values())
    parts = (f"{number / max(total, 1):.1%} {how}" for how, number in found.items())
    return f"{total:,} {subject}: " + ", ".join(parts)
