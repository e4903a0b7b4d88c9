"""Failures whose message is fit to show a user."""


class Bash2ComError(Exception):
    """Something that the user can put right. The message names the cause."""


class LimitError(Bash2ComError):
    """The input is past one of the stated limits."""
