"""The network that chooses among true headlines. Nothing here knows shell syntax."""
