"""Puts facts and syntax into words."""
