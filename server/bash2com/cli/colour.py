"""An explanation for a terminal: the command with its parts in colour, and the key to them."""

from itertools import groupby

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text as Styled

from bash2com.cli.terminal import harmless
from bash2com.phrasing.explanation import Explanation, Part, Role
from bash2com.text.prose import Code, Text, printable

# Only colours that stay legible on both light and dark backgrounds.
_STYLES: dict[Role, str] = {
    "command": "bold blue",
    "option": "cyan",
    "operand": "green",
    "operator": "bold magenta",
    "keyword": "bold magenta",
    "redirection": "magenta",
    "expansion": "yellow",
    "assignment": "yellow",
}


def print_in_colour(explanation: Explanation, key: list[tuple[int, Part]], prefix: str) -> None:
    console = Console()
    console.print(Styled.assemble((prefix, "dim"), _command(explanation)), soft_wrap=True)
    console.print(Padding.indent(styled(explanation.summary, "bold"), 2))
    if explanation.detail:
        console.print(Padding.indent(styled(explanation.detail), 2))
    for risk in explanation.risks:
        console.print(Padding.indent(Styled.assemble(("Risk: ", "bold red"), styled(risk)), 2))
    for name, text in explanation.facts:
        console.print(Padding.indent(Styled(f"{name}: ") + styled(text), 2))
    if explanation.example:
        console.print(Padding.indent(Styled("Example: ") + styled(explanation.example.told()), 2))
    if key:
        table = Table.grid(padding=(0, 2))
        table.add_column(max_width=console.width // 3, overflow="fold")
        table.add_column(overflow="fold")
        for depth, part in key:
            label = Styled("  " * depth + printable(part.label), _STYLES[part.role])
            table.add_row(label, styled(part.told()))
        console.print(Padding.indent(table, 4))


def _command(explanation: Explanation) -> Styled:
    code = explanation.code
    if not explanation.parts:  # A statement that is past the limit may be very long.
        return Styled(harmless(code))
    styles = [""] * len(code)
    # Inner parts are shorter, so they are painted last.
    for part in sorted(explanation.parts, key=lambda part: part.start - part.end):
        size = len(code[part.start : part.end])
        styles[part.start : part.start + size] = [_STYLES[part.role]] * size
    command = Styled()
    for style, run in groupby(zip(styles, code, strict=True), key=lambda pair: pair[0]):
        command.append(harmless("".join(character for _, character in run)), style)
    return command


def styled(text: Text, style: str = "") -> Styled:
    prose = Styled(style=style)
    for piece in text.pieces:
        if isinstance(piece, Code):
            prose.append(printable(piece.text), "green")
        else:
            prose.append(printable(piece))
    return prose
