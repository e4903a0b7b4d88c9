"""How much input is accepted. Each limit is well above what real scripts need."""

MAX_FILE_CHARS = 16_000_000

# Heredoc bodies, and the bodies of compound commands, do not count towards a statement's length.
MAX_STATEMENT_CHARS = 100_000

# Each `$` and backtick counts, in a heredoc whose lines are expanded.
MAX_HEREDOC_EXPANSIONS = 20_000

# The later commands of one statement are looked at for risks, but are not put into words.
MAX_WORDED_COMMANDS = 500

# Compound commands, substitutions and expansions all count. At a dozen frames a level, code that
# walks the tree recursively stays within half of Python's default recursion limit.
MAX_NESTING = 40

TOO_LONG = f"This statement is longer than {MAX_STATEMENT_CHARS:,} characters."
TOO_MANY = f"This here-document has more than {MAX_HEREDOC_EXPANSIONS:,} expansions."
TOO_DEEP = f"This statement nests more than {MAX_NESTING} levels deep."
