"""Pairs for the network that turns a request into a command."""
