"""What is true of a script as a whole: its inputs, all its effects, and what cannot be seen."""
