"""The language server. No other package imports pygls or knows the protocol."""
