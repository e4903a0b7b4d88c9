"""`bash2com suggest`."""

import json
import sys
from collections.abc import Sequence

from bash2com.cli.terminal import complain
from bash2com.errors import LimitError
from bash2com.suggesting.suggester import Suggester, Suggestion
from bash2com.text.prose import printable


def suggest(suggester: Suggester, texts: Sequence[str], *, as_json: bool) -> int:
    """One answer for each request."""
    if not any(" " in text for text in texts) and all(texts):
        texts = [" ".join(texts)]  # One request without quotes.
    status = 0
    for number, text in enumerate(texts, 1):
        found: list[Suggestion] | None
        try:
            found = suggester.suggest(text)
        except LimitError as error:
            complain(f"argument {number}: {error}" if len(texts) > 1 else str(error))
            found, status = None, 1
        if as_json:
            print(json.dumps({"text": text, "suggestions": list(map(_record, found or ()))}))
        elif found is not None:
            if len(texts) > 1:
                print("\n" * (number > 1) + f"# {printable(text)}")
            _show(found)
    return status


def _record(suggestion: Suggestion) -> dict[str, object]:
    return {
        "code": suggestion.code,
        "summary": suggestion.explanation.summary.plain(),
        "confidence": round(suggestion.confidence, 3),
        "risks": [risk.plain() for risk in suggestion.explanation.risks],
    }


def _show(suggestions: Sequence[Suggestion]) -> None:
    if not suggestions:
        print("no suggestion")
    for number, suggestion in enumerate(suggestions, 1):
        explanation = suggestion.explanation
        if sys.stdout.isatty():
            from bash2com.cli.colour import print_in_colour

            print_in_colour(explanation, [], f"{number}. ")
        else:
            print(f"{number}. {suggestion.code}\n  {explanation.summary.plain()}")
            print(*(f"  Risk: {risk.plain()}\n" for risk in explanation.risks), sep="", end="")
