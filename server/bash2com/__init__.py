"""Explains Bash commands: the engine, the language server and the command line."""

# As in pyproject.toml. Asking `importlib.metadata` would slow every start of the server.
__version__ = "0.6.0"
