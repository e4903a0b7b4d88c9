"""`bash2com overview`."""

import sys
from collections.abc import Sequence

from bash2com.cli.files import read_file
from bash2com.cli.terminal import complain, print_json
from bash2com.errors import Bash2ComError
from bash2com.ide.overview import KEY, Overviewer, as_plain_text
from bash2com.phrasing.overview.claims import Page
from bash2com.text.prose import Text, printable


def overview(names: Sequence[str], *, as_json: bool) -> int:
    """One overview for each file. One that fails gets a message, and the others go on."""
    status, separator = 0, ""
    for name in names:
        if name == "-" and sys.stdin.isatty():
            complain("Reading a script from the terminal. End it with Ctrl-D.")
        try:
            overviewer = Overviewer(read_file(name))
            found = overviewer.in_full() if as_json else overviewer.on_one_page()
        except Bash2ComError as error:
            complain(f"{name}: {error}")
            status = 1
            continue
        if not isinstance(found, Page):
            print_json({"file": name} | {key: _data(v) for key, v in found._asdict().items()})
            continue
        title = "standard input" if name == "-" else name
        print(end=separator)
        separator = "\n"
        if sys.stdout.isatty():
            _print_in_colour(title, found)
        else:
            print(as_plain_text(title, found), end="")
    return status


def _data(value: object) -> object:
    if isinstance(value, Text):
        return value.plain()
    if hasattr(value, "_asdict"):
        return {key: _data(each) for key, each in value._asdict().items()}
    return list(map(_data, value)) if isinstance(value, list | tuple) else value


def _print_in_colour(title: str, page: Page) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text as Styled

    from bash2com.cli.colour import styled

    console = Console()
    console.print(Styled.assemble((printable(title), "bold blue"), (f" ({KEY})", "dim")))
    console.print(styled(page.summary, "bold"))
    for section in page.sections:
        console.print(Styled("\n" + section.title, "bold red" if section.warns else "bold blue"))
        table = Table.grid(padding=(0, 1))
        table.add_column()
        table.add_column(overflow="fold")
        for row in section.rows:
            table.add_row("-", styled(row))
        console.print(table)
