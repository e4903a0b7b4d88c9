"""What awk's own names mean. In a template, `{0}` is the first argument."""

# The name in a sentence, and what more a reader needs to know.
VARIABLES = {
    "NR": ("the line number", "counted from 1 across all the input; in `END`, the total"),
    "FNR": ("the line number within its file", "which starts again at 1 in each file"),
    "NF": ("the number of fields", "in the current line"),
    "FS": ("the field separator", "at which lines are split; by default, runs of blanks"),
    "OFS": ("the output separator", "which goes between printed values; by default, a space"),
    "RS": ("the record separator", "at which the input is split; by default, a newline"),
    "ORS": ("the output terminator", "which ends each `print`; by default, a newline"),
    "FILENAME": ("the file name", "of the input that is being read"),
    "RSTART": ("the start of the match", "from the last `match`, or 0 if that failed"),
    "RLENGTH": ("the length of the match", "from the last `match`, or -1 if that failed"),
    "SUBSEP": ("the key separator", "which joins the keys in `a[i, j]`"),
    "OFMT": ("the output format of numbers", "which `print` uses for fractions"),
    "CONVFMT": ("the conversion format", "which turns fractions into text"),
    "ENVIRON": ("the environment", "as an array of its variables by name"),
    "ARGC": ("the number of arguments", "counting awk's own name but not its options or program"),
    "ARGV": ("the arguments", "with awk's own name at 0 and its operands from 1"),
    "ARGIND": ("the position of the current file", "among the operands (gawk)"),
    "IGNORECASE": ("`IGNORECASE`", "which makes gawk ignore case unless it is 0 or empty"),
    "FPAT": ("the field pattern", "a regex for the fields themselves (gawk)"),
    "FIELDWIDTHS": ("the field widths", "for input in fixed columns (gawk)"),
    "RT": ("the record's terminator", "the text that `RS` matched (gawk)"),
    "ERRNO": ("the last system error", "as a message (gawk)"),
    "PROCINFO": ("`PROCINFO`", "facts about the process, and settings such as loop order (gawk)"),
}

# By name and number of arguments.
VALUES = {
    "length/0": "the length",
    "length/1": "the length of {0}",
    "substr/2": "{0} from character {1} on",
    "substr/3": "up to {2} characters of {0} from character {1}",
    "index/2": "the position of {1} in {0} (0 if absent)",
    "match/2": "the position where {1} first matches in {0} (0 if nowhere)",
    "tolower/1": "the lower-case form of {0}",
    "toupper/1": "the upper-case form of {0}",
    "int/1": "the whole part of {0}",
    "sqrt/1": "the square root of {0}",
    "exp/1": "e to the power of {0}",
    "log/1": "the natural logarithm of {0}",
    "sin/1": "the sine of {0}",
    "cos/1": "the cosine of {0}",
    "atan2/2": "the angle, in radians, of the point with y {0} and x {1}",
    "rand/0": "a random number from 0 up to 1",
    "systime/0": "the current time in seconds since 1970",
    "strftime/0": "the current date and time",
    "strftime/1": "the current time in the format {0}",
    "strftime/2": "the time {1} in the format {0}",
    "strftime/3": "the time {1} in the format {0}, in UTC unless {2} is 0 or empty",
    "mktime/1": "the date {0} in seconds since 1970",
    "strtonum/1": "{0} read as a decimal, octal or hexadecimal number",
    "and/2": "the bitwise and of {0} and {1}",
    "or/2": "the bitwise or of {0} and {1}",
    "xor/2": "the bitwise exclusive or of {0} and {1}",
    "compl/1": "the bitwise complement of {0}",
    "lshift/2": "{0} shifted left by {1} bits",
    "rshift/2": "{0} shifted right by {1} bits",
    "isarray/1": "whether {0} is an array",
    "typeof/1": "the type of {0}",
}

# Functions that are called for what they do, and what they return.
ACTIONS = {
    "split/2": (
        "split {0} as lines are split, into the array {1} (numbered from 1)",
        "the number of pieces",
    ),
    "split/3": ("split {0} at {2} into the array {1} (numbered from 1)", "the number of pieces"),
    "split/4": ("split {0} at {2} into {1}, with the separators in {3}", "the number of pieces"),
    "patsplit/3": ("put each match of {2} in {0} into the array {1}", "the number of matches"),
    "match/2": ("look for {1} in {0}, setting `RSTART` and `RLENGTH`", "its position, or 0"),
    "match/3": ("look for {1} in {0}, putting its groups in the array {2}", "its position, or 0"),
    "system/1": ("run {0} as a shell command", "its exit status"),
    "close/1": ("close the file or command {0}", "0 on success"),
    "fflush/0": ("write out any buffered output", "0 on success"),
    "fflush/1": ("write out the buffered output for {0}", "0 on success"),
    "srand/0": ("seed the random numbers from the time", "the previous seed"),
    "srand/1": ("seed the random numbers with {0}", "the previous seed"),
    "asort/1": ("sort the values of {0}, numbering them from 1", "their number"),
    "asort/2": ("put the sorted values of {0} in {1}", "their number"),
    "asorti/1": ("replace {0} with its sorted keys", "their number"),
    "asorti/2": ("put the sorted keys of {0} in {1}", "their number"),
}

# Which argument is a regex.
REGEX_ARGUMENTS = {"sub": 0, "gsub": 0, "gensub": 0, "match": 1, "patsplit": 2}
TEXT_FUNCTIONS = ("substr", "tolower", "toupper", "sprintf", "gensub", "strftime")

ARITHMETIC = {
    "+": "{0} plus {1}",
    "-": "{0} minus {1}",
    "*": "{0} times {1}",
    "/": "{0} divided by {1}",
    "%": "the remainder of {0} divided by {1}",
    "^": "{0} to the power of {1}",
    "**": "{0} to the power of {1}",
}
ASSIGNMENTS = {
    "=": "set {0} to {1}",
    "+=": "add {1} to {0}",
    "-=": "subtract {1} from {0}",
    "*=": "multiply {0} by {1}",
    "/=": "divide {0} by {1}",
    "%=": "set {0} to its remainder after division by {1}",
    "^=": "raise {0} to the power of {1}",
    "**=": "raise {0} to the power of {1}",
}
KEYWORDS = {
    "next": "skip to the next line",
    "nextfile": "skip the rest of this file",
    "break": "leave the loop or `switch`",
    "continue": "go on to the loop's next round",
    "return": "return from the function",
}
PHASES = {
    "BEGIN": "before reading any input",
    "END": "at the end",
    "BEGINFILE": "before each file",
    "ENDFILE": "after each file",
}
DIRECTIVES = {
    "include": "load the awk code in {0}",
    "load": "load the extension {0}",
    "namespace": "put the names that follow in the namespace {0}",
}
