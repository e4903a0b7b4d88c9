"""Explains Bash commands: the engine, the language server and the command line."""
