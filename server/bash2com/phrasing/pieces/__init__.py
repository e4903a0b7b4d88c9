"""Words for the small languages inside arguments, piece by piece."""
