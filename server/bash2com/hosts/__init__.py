"""Finds the shell in other files, and maps positions both ways. Nothing here knows meanings.

YAML and Markdown are parsed by libraries. The other formats are scanned here, since a reader of
them must give columns and survive half-typed text.
"""
