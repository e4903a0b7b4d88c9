"""Finds the statements of a script and their syntax. It knows nothing of what commands mean."""
