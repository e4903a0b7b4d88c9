"""`bash2com comment --check`."""

from collections.abc import Sequence

from bash2com.cli.files import read_file
from bash2com.cli.terminal import complain
from bash2com.errors import Bash2ComError
from bash2com.ide.stale.finding import stale_comments
from bash2com.text.prose import printable


def check(names: Sequence[str]) -> int:
    """Name each stale comment. A file that fails gets a message, and the others go on."""
    status = 0
    for name in names:
        try:
            file = read_file(name)
            for stale in stale_comments(file):
                line = file.line_of(stale.contradiction.span[0]) + 1
                print(printable(f"{name}:{line}: {stale.contradiction.reason}"))
                status = 1
        except Bash2ComError as error:
            complain(f"{name}: {error}")
            status = 1
    return status
