"""The study of English to Bash on the NLC2CMD corpus: its split, metric and systems."""
