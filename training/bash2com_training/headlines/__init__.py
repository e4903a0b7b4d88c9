"""The data that teaches the network to choose a headline, and its measures."""
