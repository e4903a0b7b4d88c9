"""Pipeline stages that mean more, or less, because of the stage next to them."""

import re
from dataclasses import replace
from itertools import takewhile

from bash2com.phrasing.clause import Clause, concatenated, say
from bash2com.semantics.values import Value
from bash2com.text.features import Feature, has, is_the, marked

# By the stage before and the stage itself, each as its program and options.
_AFTER = {
    ("sort", "uniq"): "drop the duplicates",
    ("sort", "uniq -c"): "count how often each one occurs",
    ("sort", "uniq -d"): "keep one copy of each duplicate line",
    ("sort", "uniq -u"): "keep only the lines that occur once",
    ("sort -n", "uniq -c"): "count how often each one occurs",
    ("uniq -c", "sort -n -r"): "sort them with the most frequent first",
    ("uniq -c", "sort -n"): "sort them with the least frequent first",
}
_NUL_OPTIONS = {"-0", "-z"}
_NUL_OUTPUT = {"-z", "-Z"}


def _signature(stage: Clause) -> str:
    options = (t for t in stage.tokens or () if isinstance(t, str) and t.startswith("-"))
    return " ".join([stage.program, *sorted(options)]) if stage.tokens else ""


def supplied(stage: Clause) -> Value | None:
    """What a first stage that only hands something on, `cat FILE` or `echo TEXT`, supplies."""
    match stage.tokens:
        case ("cat", Value() as file) if not (file.splat or re.search(r"[*?]|^-$", file.text)):
            return file
        case ("echo", Value() as text) if not text.splat and not set("*?") & set(text.unquoted):
            return replace(text, prose=marked(Feature.TEXT, say("the text {0}", text)))
    return None


def counted(stages: list[Clause], pipes: list[str]) -> Clause | None:
    """`grep x f | wc -l` as "count the lines of `f` that match `x`"."""
    first = stages[0]
    if pipes != ["|"] or stages[1].tokens != ("wc", "-l") or first.gives is None:
        return None
    if has(first.action(), Feature.NUL) or first.program not in ("grep", "find", "awk"):
        return None
    context = set(_signature(first).split()) & {"-A", "-B", "-C", "-printf", "-ls"}
    if context or not is_the(first.gives, Feature.ITEMS):
        return None
    return replace(
        first,
        say=say("count {0}", first.gives),
        gives=say("the count of {0}", first.gives),
        test=None,
        tokens=concatenated(first.tokens, pipes, stages[1].tokens),
    )


def in_company(stages: list[Clause]) -> list[Clause]:
    signatures = [_signature(stage) for stage in stages]
    worded = []
    for index, stage in enumerate(stages):
        before, own = signatures[index - 1] if index else "", signatures[index]
        if (before, own) in _AFTER and stage.reads_input and not stage.modifiers:
            stage = replace(stage, say=say(_AFTER[before, own]), gives=None)
        worded.append(stage)
    return _without_plumbing(worded, signatures)


def _without_plumbing(stages: list[Clause], signatures: list[str]) -> list[Clause]:
    """Where every stage up to an `xargs` agrees on NUL as the separator, that is not meaning."""
    agreeing = takewhile(lambda i: _NUL_OPTIONS & set(signatures[i].split()), range(1, len(stages)))
    last = max((i for i in agreeing if stages[i].program == "xargs"), default=0)
    if not last or not has(stages[0].action(), Feature.NUL):
        return stages
    # What the last command itself separates with NULs is still news to the stage after it.
    own = _NUL_OUTPUT & set(signatures[last].split()) if stages[last + 1 :] else set()
    return [
        replace(stage, modifiers=tuple(m for m in stage.modifiers if not has(m, Feature.NUL)))
        if index < last or (index == last and not own)
        else stage
        for index, stage in enumerate(stages)
    ]
