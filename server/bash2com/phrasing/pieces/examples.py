"""Worked examples in words, to follow a part's meaning."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from bash2com.languages import formats, printing
from bash2com.languages.matching import Unsure
from bash2com.languages.patterns import Regex
from bash2com.languages.samples import near_miss, samples
from bash2com.semantics.values import Value
from bash2com.text.prose import Code
from bash2com.text.wording import Wording, listed

_MOST_ARGUMENTS = 4
_LONGEST_OUTPUT = 80


def shown(text: str) -> Wording:
    return Code(f'"{text}"' if text != text.strip(" ") else text) if text else "nothing"


def of_pattern(
    regex: Regex,
    ignore_case: bool = False,
    whole: bool = False,
    usable: Callable[[str], bool] = bool,
) -> Wording | None:
    found = list(islice(filter(usable, samples(regex, ignore_case, whole)), 2))
    if not found:
        return None
    miss = near_miss(regex, ignore_case, whole)
    but = () if miss is None else (", but not ", shown(miss))
    return ("it matches ", listed(map(shown, found)), but)


def of_change(before: str, after: str) -> Wording:
    return (shown(before), " gives ", shown(after))


def of_format(value: Value, kind: formats.Kind) -> Wording | None:
    items = formats.parse(value.program, kind) or []
    directives = [item for item in items if item.kind == "directive"]
    plain = all(item.text in "sd" and item.end - item.start == 2 for item in directives)
    if not directives or (kind == "printf" and (plain or len(directives) > _MOST_ARGUMENTS)):
        return None
    with suppress(Unsure):
        text = printing.printed(items, kind)
        if len(text) > _LONGEST_OUTPUT:
            return None
        if kind != "printf":
            return ("for example ", shown(text))
        return ("with ", listed(map(shown, printing.arguments(items))), " it gives ", shown(text))
    return None
