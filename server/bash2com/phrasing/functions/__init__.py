"""What a script's own functions do: at their definitions, and at each call."""

from bash2com.phrasing.functions.accounts import summary

__all__ = ["summary"]
