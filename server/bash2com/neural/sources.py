"""What the network reads of a headline: its words, and the rough shape of the code in it."""

import re
from collections.abc import Sequence

from bash2com.text.forks import Path
from bash2com.text.wording import Quote

_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z']+|\d+|[!-/:-@\[-^|~…]")
_MOST_TOKENS_OF_CODE = 9
_MOST_TOKENS_OF_A_STATEMENT = 36
_COST_STEP = 0.25


def option(path: Path) -> str:
    """It starts with a mark for how much worse the rules think it than their best."""
    tokens = [f"¤{round(path.loss / _COST_STEP)}"]
    for leaf in path.leaves:
        if isinstance(leaf, str) or (isinstance(leaf, Quote) and leaf.bare):
            tokens += _tokens(leaf if isinstance(leaf, str) else leaf.text)
        else:
            tokens += ["`", *_shape(leaf.text, _MOST_TOKENS_OF_CODE), "`"]
    return " ".join(tokens)


def options(paths: Sequence[Path]) -> list[str]:
    return list(map(option, paths))


def comments(paths: Sequence[Path], code: str) -> list[str]:
    """The options for a comment. The first is the code by itself, which stands for no comment."""
    lines = f"¤lines{min(len(code.splitlines()).bit_length(), 5)}"
    return [" ".join(["¤none", lines, *_shape(code, _MOST_TOKENS_OF_A_STATEMENT)]), *options(paths)]


def _shape(code: str, most: int) -> list[str]:
    """The first tokens of some code, and a mark for the length of the rest."""
    tokens = _tokens(code)
    return tokens if len(tokens) <= most else [*tokens[:most], f"+{min(len(tokens) // most, 4)}"]


def _tokens(text: str) -> list[str]:
    return ["0" if token.isdigit() else token.lower()[:20] for token in _TOKEN.findall(text)]
