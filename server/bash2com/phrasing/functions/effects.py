"""A function's effects, as short imperatives. Like goes with like."""

import re
from collections.abc import Sequence

from bash2com.flow import redirecting
from bash2com.flow.functions import deeds, interface, printing
from bash2com.flow.functions.deeds import Deed
from bash2com.flow.functions.steps import command_of
from bash2com.phrasing import targets
from bash2com.phrasing.functions.body import Body, Point
from bash2com.semantics import terms
from bash2com.semantics.values import value_of
from bash2com.shell import tree, walk
from bash2com.shell.words import segments
from bash2com.text.identifiers import words_of
from bash2com.text.wording import Quote, Wording, listed

_UNNAMED = {
    "install": "install packages",
    "uninstall": "remove packages",
    "upload": "send data",
    "download": "make a request",
}
_OPTIONS = re.compile(r"(?i)\$\{?\w*(?:opt(?:ion)?s|args|flags|params)\W*")
_OPTION_NAME = re.compile(r"^(?:[io]f=|--[\w-]+=|-[A-Za-z]+(?=\$))")
_FROM_A_PIPE: tuple[list[str], ...] = ([], ["-s"], ["-"], ["/dev/stdin"])
_EMPTYING = "empty {}"
_LONGEST_TARGET = 56
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*|[\d@*(])")


def points(body: Body, most_named: int = 2) -> list[Point]:
    groups: dict[tuple[str, str, object, bool, bool], list[Deed]] = {}
    for deed in deeds.changes(body.definition, body.given, with_logs=True):
        effect = deed.effect

        template = effect.rule.say or targets.ON_A_TARGET.get((effect.kind, effect.rule.how), "")
        template = _EMPTYING if _empties(deed) else template
        scratch = _is_scratch(body, deed)
        if deeds.is_temporary(effect) or (effect.rule.how == "program" and deed.step.name):
            continue
        named = template and ("{}" not in template or target_of(deed))
        told = named and not scratch and effect.kind not in ("run", "unknown")
        if deed.is_own or told:
            key = (effect.kind, template, effect.place, deed.is_own, scratch)
            groups.setdefault(key, []).append(deed)
    found = (_point(body, key[1], group, most_named) for key, group in groups.items())
    return [point for point in found if point]


def _empties(deed: Deed) -> bool:
    """Whether it replaces a file's contents with nothing, or with a blank line."""
    name, given = command_of(deed.step.node)
    is_blank = name == ":" or (name in ("echo", "printf") and not printing.text_of(name, given))
    return deed.is_own and deed.effect.rule is redirecting.TRUNCATE and is_blank


def _is_scratch(body: Body, deed: Deed) -> bool:
    """A lock or a temporary file is the main thing for a function that is named for it."""
    is_its_subject = {"lock", "temp", "tmp"}.intersection(words_of(body.definition.name))
    return printing.is_log(deed.effect) or (deeds.is_scratch(deed.effect) and not is_its_subject)


def _is_run(deed: Deed) -> bool:
    """Whether what a command fetches is piped into a shell."""
    stages = deed.step.scope.pipeline.stages if deed.step.scope.pipeline else ()
    name, given = command_of(stages[-1] if len(stages) == 2 else None)
    return name in ("sh", "bash") and [word.text for word in given[:1]] in _FROM_A_PIPE


def target_of(deed: Deed) -> Wording | None:
    """As the function spells it. None if it would tell a reader nothing, or mislead."""
    effect, node = deed.effect, deed.step.node
    if effect.target is None or node is None:
        return None
    shown, written = terms.shown(effect.target), effect.written
    is_constant = terms.literal(effect.target) is not None and not deed.varies
    is_constant &= effect.doubt != "value" and (effect.certain or "$" not in written)
    if any(isinstance(piece, terms.Unknown) and "{}" in piece.shown for piece in effect.target):
        return (
            targets.named(effect.target)
            if deed.is_own and effect.kind != "write" and not written
            else None
        )
    if not deed.is_own:
        shown = shown if is_constant else _for_a_caller(deed, shown)
    elif not effect.rule.on_path and _may_be_options(written, node):
        return None
    elif written and not (is_constant and len(shown) <= _LONGEST_TARGET):
        shown = _text(written)
        if name := re.fullmatch(r"\$\{?(\w+)\}?", shown):
            held = interface.just_assigned(deed.doer, deed.step, name[1])
            is_path = "/" in held and len(held) <= _LONGEST_TARGET
            shown = held if is_path and not re.search(r"\$\(|`|\$\{\w+[^\w}]", held) else shown
    elif deed.varies and not any(shown in word.text for word in walk.words(node)):
        computed = [word.text for word in walk.words(node) if "$" in word.text]
        shown = _OPTION_NAME.sub("", _text(computed[0])) if len(computed) == 1 else ""
    if not effect.rule.on_path and _OPTIONS.fullmatch(shown):
        return None
    if re.match(r"https?://", shown) and len(shown) > _LONGEST_TARGET:
        return Quote(shown[: _LONGEST_TARGET - 1] + "…")
    if shown in ("", ".", "$@") or shown.startswith("-") or len(shown) > _LONGEST_TARGET:
        return None
    return Quote(re.sub(r"\$\{(\w+)\}(?![\w\[])", r"$\1", shown))


def _for_a_caller(deed: Deed, filled: str) -> str:
    """A callee's target, if it can be put in the caller's words or in the script's globals."""
    assert deed.step.node is not None
    passed = {name for word in walk.words(deed.step.node) for name in _VARIABLE.findall(word.text)}
    used = set(_VARIABLE.findall(filled))
    if used and used <= passed and len(deed.effect.through) == 1 and not deed.varies:
        return filled
    written = _text(deed.effect.written) if deed.effect.written else filled
    own = deed.doer.frame.graph.sets
    names = _VARIABLE.findall(written)
    return written if names and all(n.isupper() and n not in own for n in names) else ""


def _text(written: str) -> str:
    word = tree.Word(written, 0)
    return value_of(word, segments(word)).text


def _may_be_options(word: str, node: tree.Command) -> bool:
    """An unquoted variable before other operands, as in `docker run $ports "$image"`."""
    earlier = [each.text for each in walk.words(node)[:-1]]
    return word in earlier and re.fullmatch(r"\$\{?\w+\}?", word) is not None


def _point(body: Body, template: str, group: Sequence[Deed], most: int) -> Point | None:
    first = group[0]
    effect = first.effect
    by_target: dict[Wording | None, list[Deed]] = {}
    for deed in group:
        by_target.setdefault(target_of(deed) if "{}" in template else None, []).append(deed)
    named = [target for target in by_target if target is not None]
    shown = ([each for each in named if _is_sure(body, by_target[each])] or named)[:most]
    sure = all(_is_sure(body, by_target[each]) for each in shown or by_target)
    is_named = bool(template) and ("{}" not in template or bool(named))
    steps = {deed.step for deed in group}
    copies = first.program in ("ln", "cp", "install", "rsync", "tar", "unzip")
    tells_more = not is_named or (len(steps) == 1 and copies and effect.kind == "write")
    sentence = (
        body.sentence(first.step)
        if first.is_own and tells_more and not body.is_fed(first.step)
        else None
    )
    programs = list(dict.fromkeys(deed.program for deed in group if deed.program))
    tools = listed(map(Quote, programs), "or") if programs else ()
    wording: Wording
    if first.is_own and first.step.name is None and effect.kind in ("unknown", "run"):
        wording, sure = ("run ", body.code(first.step)), body.sure([first.step])
    elif sentence:
        wording, sure = sentence, body.sure([first.step])
    elif is_named:
        more = ["more"] if shown and len(shown) < len(by_target) else []
        if template == "write {}" and all(deed.program == "rsync" for deed in group):
            template = "copy files to {}"
        wording = targets.filled(template, [*shown, *more])
        if first.is_own and effect.kind in ("download", "upload") and len(programs) == 2:
            wording = (wording, " with ", tools)
        wording = (wording, " as root" * all(deed.as_root for deed in group))
        wording = (wording, targets.where(effect.place))
    elif first.program and (deeds.deletes(effect) or effect.kind in _UNNAMED):
        # A variable may hold other programs too.
        is_sure_of_tools = all(deed.step.name for deed in group)
        wording = (
            _UNNAMED.get(effect.kind, "delete something"),
            (" with ", tools) if is_sure_of_tools else (),
        )
        sure = body.sure([deed.step for deed in group])
    else:
        return None
    if effect.kind == "download" and all(map(_is_run, group)):
        wording = (wording, " and run it as shell code")
    rank = targets.RANKS[effect.kind] - (not first.is_own) * (2 - deeds.deletes(effect))
    is_a_detail = effect.kind == "write" and (
        first.program in ("curl", "wget", "touch")
        or not (first.is_own or terms.literal(effect.target or ()))
    )
    is_asked = effect.kind in ("run", "unknown") and first.step.scope.subshell == "substitution"
    if is_a_detail or is_asked or first.program == "mkdir" or effect.rule.how in ("moved", "empty"):
        rank = 3
    if _is_scratch(body, first):
        rank = 3 if first.is_own and effect.rule.how == "edit" else 1
    stays = first.is_own and (deeds.deletes(effect) or template == _EMPTYING) and rank > 1
    kinds = {effect.kind, effect.rule.how, effect.rule.say.partition(" ")[0]}
    return Point(wording, sure, rank, first.step.order, frozenset(kinds), stays)


def _is_sure(body: Body, group: Sequence[Deed]) -> bool:
    return body.sure([deed.step for deed in group if deed.effect.certain])
