"""Every short, true way to say what a statement, a block or a function does."""
