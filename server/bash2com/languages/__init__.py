"""Parsers for the small languages inside arguments. Nothing here knows English."""
