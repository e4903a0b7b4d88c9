"""Checks glossary entries, and prints the sentences of their examples."""

import argparse
import re
import sys
from collections.abc import Iterator
from unittest.mock import patch

import lint_effects
from bash2com.glossary import entries
from bash2com.glossary.entries import Entry
from bash2com.glossary.templates import Field, PhraseName, Template, condition, template
from bash2com.phrasing import forms
from bash2com.phrasing.filters import FILTERS
from bash2com.phrasing.reader import read_code
from bash2com.text.wording import phrase, sentence


def describe(code: str) -> str:
    reading = read_code(code)
    if reading is None:
        return "(not valid Bash)"
    risks = "".join(f"  [risk: {phrase(risk).plain()}]" for risk in reading.risks)
    return sentence(reading.wording).plain() + risks


def _show(code: str) -> None:
    print(code, describe(code), *lint_effects.described(code), sep="\n    ")


def faults(name: str) -> Iterator[str]:
    try:
        family = list(entries.load(name).family())
        found = [fault for entry in family for fault in _format_faults(entry)]
    except (ValueError, TypeError, KeyError, re.error) as error:
        found = [f"{name}: {error!r}"]
    yield from found or (*_example_faults(family), *lint_effects.unreached(family))


def _format_faults(entry: Entry) -> Iterator[str]:
    if not entry.purpose and not entry.same_as:
        yield f"{entry.name}: no purpose"
    yield from lint_effects.faults(entry)
    described = {role for relative in entry.lineage() for role in relative.operands}
    for option in set(entry.options.values()):
        if option.say:
            yield from _template_faults(entry, template(option.say))
    for form in entry.forms:
        roles = {role.rstrip("?*+") for role in form.operands.split()} - {"--"}
        yield from (f"{entry.name}: role {role} is not described" for role in roles - described)
        if not (form.say or form.gives or form.tests):
            yield f"{entry.name}: a form has no say, gives or tests"
        yield from _condition_faults(entry, form.when)
        for text in filter(None, (form.say, form.gives, *(form.tests or ()))):
            yield from _template_faults(entry, template(text))
    for rows in entry.phrases.values():
        for when, text in rows.items():
            yield from _condition_faults(entry, when)
            yield from _template_faults(entry, template(text))


def _is_name(entry: Entry, name: str) -> bool:
    relatives = (*entry.lineage(), *entry.family())
    return any(name in relative.options or name in relative.operands for relative in relatives)


def _condition_faults(entry: Entry, text: str) -> Iterator[str]:
    for term in condition(text):
        if term.relation == "~":
            re.compile(term.argument)
        for name in term.names:
            if name not in ("piped", "--") and not _is_name(entry, name):
                yield f"{entry.name}: {name} in {text!r} is no option or role"


def _template_faults(entry: Entry, pieces: Template) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, PhraseName):
            if not any(piece.name in relative.phrases for relative in entry.lineage()):
                yield f"{entry.name}: there is no phrase <{piece.name}>"
        elif isinstance(piece, Field):
            name = re.sub(r"\.\d$", "", piece.name)
            if name and not name.isdigit() and not _is_name(entry, name):
                yield f"{entry.name}: {{{name}}} is no option or role"
            if piece.filter not in (*FILTERS, "script"):
                yield f"{entry.name}: there is no filter {piece.filter}"


def _example_faults(family: list[Entry]) -> Iterator[str]:
    fits: list[forms.Fit] = []
    choose = forms.choose

    def recording(*arguments: object) -> forms.Fit | None:
        fit = choose(*arguments)  # type: ignore[arg-type]
        fits.extend(filter(None, [fit]))
        return fit

    has_forms = any(entry.forms for entry in family)
    for code in (example for entry in family for example in entry.examples):
        earlier = len(fits)
        with patch.object(forms, "choose", recording):
            reading = read_code(code)
        if reading is None or (has_forms and not reading.known and len(fits) == earlier):
            yield f"no full sentence: {code}  →  {describe(code)}"
    reached = {fit.form for fit in fits}
    rows = {row for fit in fits for row in fit.filling.rows}
    for entry in family:
        for form in entry.forms:
            if form not in reached:
                words = form.say or form.gives or form.tests
                yield f"{entry.name}: no example reaches the form {words!r}"
        for name, table in entry.phrases.items():
            for when in table:
                if (f"{entry.name} <{name}>", when) not in rows:
                    yield f"{entry.name}: no example reaches the row {when!r} of <{name}>"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python tools/lint_glossary.py", description=__doc__)
    parser.add_argument("names", nargs="*", help="entries to check; all of them by default")
    parser.add_argument("--try", dest="codes", nargs="+", default=[], help="code to describe")
    options = parser.parse_args()
    for code in options.codes:
        _show(code)
    found = []
    for name in options.names or ([] if options.codes else sorted(entries.names())):
        own = list(faults(name))
        found += own
        if options.names and not any(
            fault.startswith(f"{name}: ") and "reaches" not in fault for fault in own
        ):
            for code in (code for entry in entries.load(name).family() for code in entry.examples):
                _show(code)
    for fault in found:
        print("FAULT", fault)
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
