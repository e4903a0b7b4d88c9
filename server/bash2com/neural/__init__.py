"""Masking, decoding and the check. Nothing here knows shell syntax."""
