"""Words whose opposite the code does: verbs, directions, conditions, and "dry run"."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from bash2com.ide.stale.claims import Claim, Contradiction, words_of
from bash2com.ide.stale.evidence import Evidence
from bash2com.semantics.senses import senses_in, senses_of, senses_of_output
from bash2com.semantics.values import Value
from bash2com.shell import tree
from bash2com.shell.walk import stages
from bash2com.text.prose import code_span


class _Sense(NamedTuple):
    said: str  # A pattern. One that starts with `^` must be the comment's verb.
    spelled: str  # The words by which a command's name says so.
    done: str  # "The code …"
    opposites: str
    hints: str = ""  # Further words that bear it out.


_REMOVING = "remove delete rm del unset clear clean cleanup purge drop prune strip erase"
_SENSES = {
    "start": _Sense("^start|^launch", "start", "starts something", "stop", "restart run up"),
    "stop": _Sense("^stop|^kill", "stop", "stops something", "start,restart", "kill down exit"),
    "restart": _Sense("^restart", "restart", "restarts something", "stop", "start reload"),
    "enable": _Sense("^enable|^turn on", "enable", "enables something", "disable", "on"),
    "disable": _Sense("^disable|^turn off", "disable", "disables something", "enable", "off no"),
    "install": _Sense("^install", "install", "installs something", "uninstall", "add"),
    "uninstall": _Sense("^uninstall", "uninstall", "uninstalls something", "install", _REMOVING),
    "create": _Sense(
        r"^create|^make(?= an? | (?:\w+ ){1,2}(?:folder|dir))", "create", "creates something",
        "delete", "new add",
    ),
    "add": _Sense("^add", "add", "adds something", "delete", "create append insert set"),
    "delete": _Sense(
        "^delete|^remove", "delete remove rm", "deletes something",
        "create,add,install,copy", f"{_REMOVING} uninstall sed tr grep awk cut",
    ),
    "copy": _Sense("^copy|^copie", "", "copies", "move,delete", "cp copy rsync scp install cat"),
    "move": _Sense("^move|^rename", "", "moves", "copy", "mv move rename rm"),
    "mount": _Sense("^mount", "mount", "mounts", "unmount"),
    "unmount": _Sense("^un?mount", "umount unmount", "unmounts", "mount"),
    "lock": _Sense("^lock", "lock", "locks", "unlock"),
    "unlock": _Sense("^unlock", "unlock", "unlocks", "lock"),
    "load": _Sense("^load|^read", "load", "loads", "unload,save", "read get source cat"),
    "unload": _Sense("^unload", "unload", "unloads", "load"),
    "save": _Sense("^save|^store", "save", "saves", "load", "write store set"),
    "push": _Sense("^push", "push", "pushes", "pull"),
    "pull": _Sense("^pull", "pull", "pulls", "push", "fetch"),
    "download": _Sense("^download|^fetch", "download", "downloads", "upload", "get curl wget"),
    "upload": _Sense("^upload", "upload", "uploads", "download", "put post curl"),
    "compress": _Sense("^compress|^archive|^pack", "compress", "packs", "extract"),
    "extract": _Sense("^extract|^unpack|^(?:de|un)compress|^unzip", "", "unpacks", "compress"),
    "encode": _Sense("^(?:base64[- ])?encode", "encode", "encodes", "decode"),
    "decode": _Sense("^(?:base64[- ])?decode", "decode", "decodes", "encode"),
    "encrypt": _Sense("^encrypt", "encrypt", "encrypts", "decrypt"),
    "decrypt": _Sense("^decrypt", "decrypt", "decrypts", "encrypt"),
    "allow": _Sense("^allow|^accept", "allow accept", "allows something", "deny"),
    "deny": _Sense("^deny|^block", "deny reject", "denies something", "allow", "drop"),
    "increment": _Sense("^increment|^increase", "", "counts up", "decrement"),
    "decrement": _Sense("^decrement|^decrease", "", "counts down", "increment"),
    "append": _Sense("^append", "", "appends", "overwrite", "sed"),
    "overwrite": _Sense("^overwrite|^truncate", "", "overwrites", "append"),
    "first": _Sense(r"first(?: +\w+)? +lines?", "", "takes the first lines", "last", "head"),
    "last": _Sense(r"last(?: +\w+)? +lines?", "", "takes the last lines", "first", "tail tac"),
    "ascending": _Sense("ascending|smallest first", "", "sorts upwards", "descending", "tac"),
    "descending": _Sense(
        "descending|in reverse|(?:largest|biggest|highest) first", "", "sorts downwards",
        "ascending", "tac reverse",
    ),
    "lower": _Sense("(?:to|in) +lower[- ]?case|^lowercase", "", "makes lower case", "upper"),
    "upper": _Sense("(?:to|in) +upper[- ]?case|^uppercase", "", "makes upper case", "lower"),
    "leading": _Sense("leading", "", "works on the start", "trailing", "sed"),
    "trailing": _Sense("trailing", "", "works on the end", "leading", "sed"),
    "older": _Sense(r"older +than|more +than +\w+ +\w+ +ago", "", "picks older files", "newer"),
    "newer": _Sense(r"newer +than|(?:with)?in +the +[lp]ast", "", "picks newer files", "older"),
    "above": _Sense("(?:larger|bigger) +than", "", "picks larger ones", "below"),
    "below": _Sense("smaller +than", "", "picks smaller ones", "above"),
    "any case": _Sense(
        "case[- ]insensitive(?:ly)?|ignoring +case", "", "ignores case", "exact case"
    ),
    "exact case": _Sense("case[- ]sensitive(?:ly)?", "", "heeds case", "any case"),
    "symbolic": _Sense("symlink|symbolic +link", "", "makes a symbolic link", "hard"),
    "hard": _Sense("hard[- ]?link", "", "makes a hard link", "symbolic"),
    "stderr": _Sense("to +(?:stderr|standard +error)", "", "writes to standard error", ""),
    "stdout": _Sense("to +(?:stdout|standard +output)", "", "", "stderr"),
    "executable": _Sense("^make .* executable", "", "", "not executable"),
    "not executable": _Sense("non-executable", "", "takes that permission away", "executable"),
}  # fmt: skip
# One of a kind, named where the code has another.
_ALTERNATIVES = [
    {"curl", "wget"},
    {"gzip", "bzip2", "xz", "zstd"},
    {"md5", "sha1", "sha256", "sha512"},
    {"tcp", "udp"},
    {"apt", "yum", "apk", "pacman", "zypper"},
    {"npm", "yarn", "pnpm"},
    {"staging", "production"},
]
_DRY_RUN = re.compile(
    r"^(?:(?:do|perform|run|this is) +)?(?:(?:just|only) +)?(?:an? +)?"
    r"(?:dry[- ]?run|simulate|preview)\b"
    r"|\(dry[- ]?run\)|\b(?:as|in) +(?:a +)?dry[- ]?run\b"
    r"|\bwithout +(?:actually +)?(?:deleting|removing) +(?:anything|them)"
    r"|\bnothing +(?:is|gets) +(?:deleted|removed|changed)|^(?:only +)?(?:show|list|print) +what\b"
)
_MOVES = re.compile(
    r"(?:copy|copies|move|rename|sync|mirror|upload|download|restore|back ?up)s? +(?P<source>.+?)"
    r" +(?:to|into|onto) +(?P<target>.+)"
)
_MOVERS = ("cp", "mv", "rsync", "scp", "install", "aws s3 cp", "aws s3 sync", "docker cp")
_CONDITION = re.compile(
    r"(?<!check )(?<!see )(?<!test )(?<!checks )(?<!determine )\b(?:if|when) +([^,;:]+)"
)
_STATES = [
    ("-e -f -d", r"exists?|present|found", r"missing|absent", "exists", "does not exist"),
    ("-n", r"set|defined|provided|given|specified", r"empty|unset|blank|missing",
     "is set", "is empty"),
]  # fmt: skip
_LEAVES = re.compile(r"\b(?:else|elif|return|exit|continue|break|die)\b")


@cache
def _pattern(name: str) -> re.Pattern[str]:
    verbs = [each[1:] for each in _SENSES[name].said.split("|") if each.startswith("^")]
    said = _SENSES[name].said.replace("^", r"\A")
    return re.compile(rf"\b(?:{said}){'(?:e?s)?' if verbs else ''}\b(?![-_/.]\w)")


def wrong_senses(claim: Claim, evidence: Evidence) -> Iterator[Contradiction]:
    if claim.is_negated and not claim.is_instruction:
        return
    prose, words = claim.prose[claim.opening :], set(words_of(claim.text))
    for name, sense in _SENSES.items():
        found = _pattern(name).search(prose)
        if not found or (found.start() and claim.is_negated):
            continue
        hints = {name, *sense.spelled.split(), *sense.hints.split()}
        done = _senses(evidence)
        if name in done or name in senses_in(evidence.close_support(claim)):
            continue
        if name in ("create", "add") and _may_make_room(done, words, evidence):
            continue
        # The object may be such a word, as in "Enable the disable flag".
        for opposite in filter(done.__contains__, sense.opposites.split(",")):
            other = _SENSES[opposite]
            is_named = _pattern(opposite).search(prose) or any(
                word.startswith((opposite, *other.spelled.split())) for word in words
            )
            if not is_named and hints.isdisjoint(evidence.supporting_words):
                span = claim.opening + found.start(), claim.opening + found.end()
                yield claim.against(span, other.done)
    for group in _ALTERNATIVES:
        named = [f for f in re.finditer(r"\w+", claim.prose) if f[0] in group]
        if len(named) == 1 and named[0][0] not in (evidence.support + evidence.implied).lower():
            used = {word.removesuffix("sum") for word in re.findall(r"\w+", evidence.first)} & group
            if len(used) == 1:
                yield claim.against(named[0].span(), f"has {code_span(used.pop())}")


def _may_make_room(done: set[str], words: set[str], evidence: Evidence) -> bool:
    """Whether a deletion may only clear the way for what is to be made."""
    makes = not done.isdisjoint(("overwrite", "append", "copy", "move", "symbolic", "hard"))
    is_guarded = isinstance(evidence.statement.header, tree.If)
    return makes or is_guarded or not words.isdisjoint(_REMOVING.split())


def _senses(evidence: Evidence) -> set[str]:
    found = set(senses_in(evidence.paragraph))
    if "nocase" in evidence.surroundings.code:
        found.add("any case")
    for command in evidence.commands:
        found.update(senses_of_output(command.redirects))
    for words, facts in evidence.facts:
        found.update(senses_of(facts))
        if words[0].text not in ("echo", "printf"):
            verbs = [word.text for word in words[1:4] if re.fullmatch(r"-*[a-z-]+", word.written)]
            spelled = words_of(" ".join([words[0].text.rpartition("/")[2], *verbs]))
            found.update(n for n, s in _SENSES.items() if set(s.spelled.split()) & set(spelled))
    return found


def false_dry_run(claim: Claim, evidence: Evidence) -> Iterator[Contradiction]:
    found = _DRY_RUN.search(claim.prose)
    if not found or re.search(r"\b(?:not|if|unless|then|real|done|over)\b", claim.prose):
        return
    if re.search(r"(?i)dry|simul|noop|preview|pretend", evidence.support):
        return
    if any(facts.call and facts.call.is_dry_run for _, facts in evidence.facts):
        return
    for words, facts in evidence.facts:
        can_be_dry = facts.call and any(o.dry_run for o in facts.call.entry.options.values())
        harms = ("delete", "uninstall", *(("write", "upload", "install") if can_be_dry else ()))
        is_sure = facts.call and facts.call.certain and not facts.call.option_variables
        kinds = {effect.kind for effect in facts.effects if effect.kind in harms}
        if kinds and is_sure and words[0].text in evidence.first:
            deed = "deletes" if "delete" in kinds else "changes things"
            yield claim.against(found.span(), f"really {deed}, with {code_span(words[0].text)}")


def wrong_direction(claim: Claim, evidence: Evidence) -> Iterator[Contradiction]:
    found = _MOVES.match(claim.prose, claim.opening)
    if not found or claim.is_negated:
        return
    calls = [f.call for _, f in evidence.facts if f.call and f.call.entry.name in _MOVERS]
    if len(calls) != 1 or len(calls[0].operands) != 2 or calls[0].has("-t"):
        return
    said = [set(words_of(claim.text[slice(*found.span(side))])) for side in ("source", "target")]
    source, target = calls[0].operands
    own = [_words(source) - _words(target), _words(target) - _words(source)]
    said = [said[0] - said[1], said[1] - said[0]]
    straight = len(said[0] & own[0]) + len(said[1] & own[1])
    crossed = bool(said[0] & own[1]) + bool(said[1] & own[0])
    if not straight and crossed >= (2 if all(own) else 1):
        way = f"goes from {code_span(source.text)} to {code_span(target.text)}"
        yield claim.against(found.span(), way)


def _words(value: Value) -> set[str]:
    return set(words_of(value.text)) - {"file", "dir", "path", "the"}


def wrong_condition(claim: Claim, evidence: Evidence) -> Iterator[Contradiction]:
    """Only where one test guards one branch: a comment may be about any other branch or a guard."""
    found, header = _CONDITION.search(claim.prose), evidence.statement.header
    if not found or not isinstance(header, tree.If) or len(_CONDITION.findall(claim.prose)) > 1:
        return
    test = _sole_test(header.branches[0].condition)
    if test is None or re.search(
        r"\b(?:and|or|else|otherwise|skip|nothing|allow|require|must)\b", claim.prose
    ):
        return
    is_bare = not claim.prose[: found.start()].strip() and not claim.prose[found.end() :].strip(
        ",:. "
    )
    leaves = {*_LEAVES.findall(evidence.paragraph)} - {*words_of(claim.prose)}
    operator, subject, holds = test
    is_about_it = set(words_of(subject)) & set(words_of(claim.text)) or " it " in found[0]
    if (leaves and not is_bare) or not is_about_it:
        return
    negated = len(re.findall(r"\b(?:not|no|non)\b|n't", found[1])) % 2 == 1
    for operators, positive, negative, *states in _STATES:
        state = re.search(rf"\b(?:({positive})|{negative})\b", found[1])
        if state and operator in operators.split() and (bool(state[1]) != negated) != holds:
            yield claim.against(found.span(), f"acts if {code_span(subject)} {states[not holds]}")


def _sole_test(condition: tree.Body) -> tuple[str, str, bool] | None:
    """The operator and subject of a test such as `[ ! -f x ]`, and whether it must hold."""
    commands: Sequence[tree.Command] = list(stages(condition))
    if len(commands) != 1 or not isinstance(commands[0], tree.Simple | tree.Conditional):
        return None
    words = [word.text for word in commands[0].words]
    if isinstance(commands[0], tree.Simple) and words[:1] not in (["["], ["test"]):
        return None
    words += [word.text for word in condition[0].pipelines[0].prefixes]
    match [word for word in words if word not in ("[", "]", "[[", "]]", "test", "!")]:
        case [operator, subject]:
            holds = (words.count("!") + (operator == "-z")) % 2 == 0
            return operator.replace("-z", "-n"), subject.strip('"'), holds
    return None
