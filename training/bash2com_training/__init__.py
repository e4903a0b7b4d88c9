"""Corpora, the training loop and the measurements."""
