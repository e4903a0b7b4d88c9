"""Measures how true the explanations are. docs/quality.md has the commands and the figures."""
