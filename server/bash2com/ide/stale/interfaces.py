"""A function's header against the arguments and globals that the function uses."""

import re
from collections.abc import Iterator

from bash2com.ide.stale.claims import Contradiction, words_of
from bash2com.ide.stale.evidence import Evidence
from bash2com.text.prose import code_span

_LABEL = re.compile(r"(?m)^[ \t]*([A-Z][A-Za-z ]{2,20}):")
_ARGUMENT = re.compile(
    r"(?m)(?:^[ \t]*(?:[-*@]\w* +)?|(?<=[:;,]) +)`?\$\{?([1-9])\}?`?(?![\w$.])([^\n$]*)"
)
_GLOBAL = re.compile(
    r"(?:^|,| and )[ \t\n]*(?:[-*] +)?`?\$?([A-Z_][A-Z0-9_]{2,}|\w+_\w+|(?<=`)\w+)\b(?![*<])", re.M
)
_ANY_NUMBER = re.compile(
    r"\$\{?[@*#]|\$\{!|\b(?:shift|getopts|eval|source)\b|\bfor \w+\s*(?:;|do\b)"
)
_POSITIONAL = re.compile(r"\$\{?#?([1-9])")
_KEPT = re.compile(r"(\w+)=\"?\$\{?([1-9])\b")
_SINGLE_QUOTED = re.compile(r"'[^']*'")
_ARGUMENT_LABELS = ("arguments", "args", "parameters", "params")
_GLOBAL_LABELS = ("globals", "global variables", "reads", "sets")


def wrong_interface(text: str, start: int, evidence: Evidence) -> Iterator[Contradiction]:
    """`text` is the comment with its marks blanked out."""
    if evidence.function is None:
        return
    body = evidence.paragraph

    def against(low: int, high: int, reason: str) -> Contradiction:
        return Contradiction((start + low, start + high), f"The header {reason}.")

    labels = list(_LABEL.finditer(text))
    ends = [*(label.start() for label in labels[1:]), len(text)]
    sections = {
        label[1].lower(): (label.end(), end) for label, end in zip(labels, ends, strict=False)
    }
    shown = [span for label, span in sections.items() if label.startswith(("example", "usage"))]
    listed = [f for f in _ARGUMENT.finditer(text) if not any(a <= f.start(1) < b for a, b in shown)]
    is_open = _ANY_NUMBER.search(body) is not None
    used = set(_POSITIONAL.findall(body))
    # Not awk's fields, nor the arguments of a function inside it.
    is_flat = len(re.findall(r"\(\)|\bfunction\b", body.partition("{")[2])) == 0
    surely_used = set(_POSITIONAL.findall(_SINGLE_QUOTED.sub("", body.replace("\\$", ""))))
    kept = {position: set(words_of(name)) for name, position in _KEPT.findall(body)}
    for found in [] if is_open else listed:
        span = found.start(1) - 1, found.end(1)
        said = set(words_of(found[2])[:3])
        if found[1] not in used and not said & {"unused", "ignored"}:
            yield against(*span, f"lists `${found[1]}`, but the function does not use it")
        elif found[1] in kept and not kept[found[1]] & set(words_of(found[2])):
            others = {each[1]: set(words_of(each[2])) for each in listed}
            for position, name in kept.items():
                if name <= said and not name & others.get(position, set()):
                    yield against(
                        *span, f"has as `${found[1]}` what the function takes as `${position}`"
                    )
    for label, (low, high) in sections.items():
        content = text[low:high]
        if label in _ARGUMENT_LABELS and is_flat and not re.search(r"\.\.|…|\$[@*]", content):
            known = {found[1] for found in listed} | set(_POSITIONAL.findall(content))
            if (known or content.strip().lower().rstrip(".") == "none") and surely_used - known:
                missing = f"`${min(surely_used - known)}`"
                yield against(
                    low - len(label) - 1, low - 1, f"lacks {missing}, which the function uses"
                )
        elif label in _GLOBAL_LABELS:
            for found in _GLOBAL.finditer(content):
                name = found[1]
                is_used = re.search(rf"\b{name}\b", evidence.support) or name == "NONE"
                if not is_used and not _may_reach(name, evidence):
                    reason = f"lists {code_span(name)}, but the function does not use it"
                    yield against(low + found.start(1), low + found.end(1), reason)


def _may_reach(name: str, evidence: Evidence) -> bool:
    """Whether a function of another file, or a computed name, may be what uses a global."""
    if re.search(r"\$\{!|\beval\b", evidence.paragraph):
        return True
    return any(
        facts.call is None
        and words[0].text not in evidence.surroundings.script.function_names
        and re.search(r"[_:$]", words[0].text)
        for words, facts in evidence.facts
    )
