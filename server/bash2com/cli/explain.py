"""`bash2com explain`."""

import sys
from collections.abc import Sequence

from bash2com.cli.terminal import Progress, complain, harmless, print_json
from bash2com.errors import Bash2ComError
from bash2com.ide.explainer import Explainer
from bash2com.phrasing.explanation import Explanation, Part
from bash2com.text.prose import Text, printable

_WIDEST_COLUMN = 28


def explain_arguments(explainer: Explainer, codes: Sequence[str], *, as_json: bool) -> int:
    """One answer for each argument, or for standard input when there is none."""
    printer = _Printer(as_json, numbered=False)
    status = 0
    if not codes:
        from bash2com.cli.files import read_text

        if sys.stdin.isatty():
            complain("Reading a command from the terminal. End it with Ctrl-D.")
        try:
            codes = [read_text("-").removeprefix("\ufeff").strip("\r\n")]
        except Bash2ComError as error:
            raise Bash2ComError(f"standard input: {error}") from error
    for number, code in enumerate(codes, 1):
        try:
            printer.show(explainer.explain_code(code), 1)
        except Bash2ComError as error:
            complain(f"argument {number}: {error}" if len(codes) > 1 else str(error))
            status = 1
            if as_json and len(codes) > 1:  # Readers match answers to arguments by position.
                printer.show(Explanation(code, Text((str(error),)), "composed", (), (), False), 1)
    return status


def explain_file(explainer: Explainer, name: str, *, as_json: bool) -> int:
    """One answer for each statement, in order."""
    from bash2com.cli.files import read_file
    from bash2com.ide import passages

    try:
        file = read_file(name)
    except Bash2ComError as error:
        raise Bash2ComError(f"{name}: {error}") from error
    printer = _Printer(as_json, numbered=True)
    statements = list(file.passages())
    explanations = passages.explain_many(explainer, statements)
    if not sys.stdout.isatty():  # Otherwise the answers themselves show the progress.
        explanations = Progress().track(explanations, len(statements), name)
    for statement, explanation in zip(statements, explanations, strict=True):
        printer.show(explanation, statement.line)
    return 0


class _Printer:
    def __init__(self, as_json: bool, *, numbered: bool) -> None:
        self._as_json = as_json
        self._numbered = numbered
        self._first = True

    def show(self, explanation: Explanation, line: int) -> None:
        if self._as_json:
            print_json(_record(explanation, line))
            return
        if not self._first:
            print()
        self._first = False
        prefix = f"{line}: " if self._numbered else ""
        if sys.stdout.isatty():
            from bash2com.cli.colour import print_in_colour

            print_in_colour(explanation, _key(explanation), prefix)
        else:
            print(_plain(explanation, prefix))


def _record(explanation: Explanation, line: int) -> dict[str, object]:
    facts = [{"label": label, "text": text.plain()} for label, text in explanation.facts]
    return {
        "code": explanation.code,
        "line": line,
        "summary": explanation.summary.plain(),
        "detail": explanation.detail.plain() if explanation.detail else None,
        "source": explanation.source,
        "parts": list(map(_part_record, explanation.parts)),
        "risks": [risk.plain() for risk in explanation.risks],
        **({"facts": facts} if facts else {}),
        "example": explanation.example._asdict() if explanation.example else None,
    }


def _part_record(part: Part) -> dict[str, object]:
    return {
        "text": part.text,
        "meaning": part.meaning.plain() if part.meaning else None,
        "pieces": list(map(_part_record, part.pieces)),
    }


def _plain(explanation: Explanation, prefix: str) -> str:
    lines = [prefix + harmless(explanation.code).replace("\r\n", "\n")]
    lines.append(f"  {explanation.summary.plain()}")
    lines += [f"  {explanation.detail.plain()}"] if explanation.detail else []
    lines += [f"  Risk: {risk.plain()}" for risk in explanation.risks]
    lines += [f"  {label}: {text.plain()}" for label, text in explanation.facts]
    lines += [f"  Example: {explanation.example.told().plain()}"] if explanation.example else []
    key = [("  " * d + printable(part.label), part.told().plain()) for d, part in _key(explanation)]
    width = min(max((len(text) for text, _ in key), default=0), _WIDEST_COLUMN)
    return "\n".join(lines + [f"    {text:{width}}  {meaning}" for text, meaning in key])


def _key(explanation: Explanation) -> list[tuple[int, Part]]:
    """The parts and their pieces, each with its depth."""
    return [row for part in explanation.listed_parts() for row in part.outline()]
