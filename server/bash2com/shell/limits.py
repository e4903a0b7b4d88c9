"""How much input is accepted. Each limit is well above what real scripts need."""

MAX_FILE_CHARS = 16_000_000

# Heredoc bodies, and the bodies of compound commands, do not count towards a statement's length.
MAX_STATEMENT_CHARS = 100_000

# Compound commands, substitutions and expansions all count. At a dozen frames a level, code that
# walks the tree recursively stays within half of Python's default recursion limit.
MAX_NESTING = 40

TOO_LONG = f"This statement is longer than {MAX_STATEMENT_CHARS:,} characters."
TOO_DEEP = f"This statement nests more than {MAX_NESTING} levels deep."
