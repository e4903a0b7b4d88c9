"""Builds the pairs that the shipped network learns from."""
