"""Finds the shell in other files, and maps positions both ways. Nothing here knows meanings."""
