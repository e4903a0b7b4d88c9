"""Resolves a statement against the glossary: its parts, its risks and its wording."""
