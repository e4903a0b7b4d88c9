"""Logging that cannot hold a script's text."""

import logging
import sys
import threading
import traceback


def log(error: BaseException) -> None:
    """Record where a fault happened. Its message may quote a script, so that is left out."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    print(f"bash2com: internal error: {type(error).__name__}\n{frames}", end="", file=sys.stderr)


def keep_scripts_out_of_logs() -> None:
    # pygls logs message bodies, even at the error level, and asyncio logs its tasks' arguments.
    logging.disable()
    sys.excepthook = lambda kind, error, frames: log(error)
    threading.excepthook = lambda details: log(details.exc_value or details.exc_type())
