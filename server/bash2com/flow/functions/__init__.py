"""Facts about one function as a whole: what it takes, prints and does."""
