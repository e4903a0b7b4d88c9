"""What the name of a command that cannot be seen suggests: enough to name it or leave it out."""

import re
from functools import lru_cache

from bash2com.glossary import entries

_LOGS = re.compile(
    r"(?:.*_)?(?:log(?:it|ger)?|info|warn|warning|debug|err|error|msg|notice|trace|verbose)\d*"
    r"|(?:.*_)?log_(?:info|warn|debug|err|verbose|msg|trace|success|notice|exclaim|quiet|\w+_msg)\w*"
    r"|timestamp|pass|note|success"
)
_GIVES_UP = re.compile(
    r"(?:.*_)?(?:die|fatal|abort|panic|bail|fail|usage|exiterr|exit_with_error|(?:user|exit)_error"
    r"|error_exit)(?:__\w+)?"
)
DELETING_WORD = re.compile(
    r"(?i)(?<![a-z])(?:rm|del|remove|purge|prune|destroy|drop|uninstall|wipe|flush|clear-)"
)
_SHOWS = re.compile(r"(?:.*_)?(?:log|echo|print)(?:_.*)?")


def is_unknown(name: str) -> bool:
    return bool(name) and entries.lookup(name.rpartition("/")[2]) is None


@lru_cache(maxsize=1024)
def suggests_logging(name: str) -> bool:
    return _LOGS.fullmatch(_snake_case(name)) is not None and is_unknown(name)


@lru_cache(maxsize=1024)
def suggests_giving_up(name: str) -> bool:
    return _GIVES_UP.fullmatch(_snake_case(name)) is not None and is_unknown(name)


def suggests_deleting(name: str) -> bool:
    return DELETING_WORD.search(_snake_case(name)) is not None and is_unknown(name)


def suggests_showing(name: str) -> bool:
    """It is a logger only where it is given a message: `log_rotate` is none."""
    return _SHOWS.fullmatch(_snake_case(name)) is not None and is_unknown(name)


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-|::", "_", name).lower()
