"""Puts the survey of a whole script into words: in full, and folded to one page."""
