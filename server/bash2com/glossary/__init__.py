"""The facts about commands: data in `commands/`, and the code that loads it."""
