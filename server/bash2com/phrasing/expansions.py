"""Parameter expansions and substitutions, as noun phrases."""

import re
from collections.abc import Iterable

from bash2com.phrasing import arithmetic, step_files
from bash2com.phrasing.clause import say
from bash2com.phrasing.context import Context
from bash2com.semantics.values import Value, shortened
from bash2com.shell.tree import Segment, Word
from bash2com.shell.words import PARAMETER, segments
from bash2com.text.features import Feature, has, marked
from bash2com.text.wording import Quote, Wording, marked_up

_SPECIAL: dict[str, Wording] = {
    "@": "all the arguments",
    "*": marked(Feature.SEVERAL, "the joined arguments"),
    "#": "the number of arguments",
    "?": "the exit status of the last command",
    "$": "the process ID of this shell",
    "!": "the process ID of the last background job",
    "-": marked(Feature.SEVERAL, "the shell's option flags"),
    "_": "the last argument of the previous command",
    "0": "the name that the script was run by",
}
_SET_BY_BASH = {
    "BASH_SOURCE": "the path of the current source file",
    "BASH_SOURCE[0]": "the path of the current source file",
    "BASH_REMATCH[0]": "what the last `=~` matched",
    "BASHPID": "the process ID of the current Bash process",
    "EUID": "the effective user ID",
    "FUNCNAME": "the name of the current function",
    "FUNCNAME[0]": "the name of the current function",
    **step_files.FILES,
    "HOME": "the user's home directory",
    "LINENO": "the current line number",
    "OLDPWD": "the previous working directory",
    "OPTARG": "the value of the option that `getopts` just read",
    "OPTIND": "the position of the next argument for `getopts`",
    "PATH": "the directories that are searched for commands",
    "PIPESTATUS[0]": "the exit status of the first stage of the last pipeline",
    "PPID": "the process ID of this shell's parent",
    "PWD": "the current directory",
    "RANDOM": "a random number from 0 to 32767",
    "SECONDS": "the seconds since the shell started",
    "UID": "the real user ID",
}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_BRACES = re.compile(r"\{(?:[^{},]*,[^{}]*|(?:\d+\.\.\d+|[a-zA-Z]\.\.[a-zA-Z])(?:\.\.\d+)?)\}")
_TRIMS = {
    "##*/": "the last component of the path in {0}",
    "%/*": "the path in {0} without its last component",
    "%.*": "{0} up to its last dot",
    "%%.*": "{0} up to its first dot",
    "##*.": "what follows the last dot in {0}",
    "%/": "{0} without a trailing slash",
    "#?": "{0} without its first character",
    "%?": "{0} without its last character",
}
_WHOLE = {
    "!#": "the last argument",
    "0##*/": "the script's file name",
    **{f"BASH_REMATCH[{n}]": f"what group {n} of the last `=~` matched" for n in range(1, 10)},
}
_CASES = {
    "^^": "{0} in upper case",
    ",,": "{0} in lower case",
    "^": "{0} with its first letter in upper case",
    ",": "{0} with its first letter in lower case",
    "@U": "{0} in upper case",
    "@L": "{0} in lower case",
    "@u": "{0} with its first letter in upper case",
    "@Q": "{0}, quoted for reuse as shell input",
    "@E": "{0} with its backslash escapes expanded",
    "@P": "{0} expanded as a prompt",
    "@A": "an assignment that recreates {0}",
    "@a": "the attributes of {0}",
    "@K": "the keys and values of {0}, quoted",
    "@k": "the keys and values of {0}",
}
_REPLACED = {"/": "the first {1}", "//": "every {1}", "/#": "a leading {1}", "/%": "a trailing {1}"}


def note_all(context: Context, pieces: Iterable[Segment]) -> None:
    for segment in pieces:
        meaning: Wording | None = None
        if segment.kind == "parameter":
            if context.brief and not re.search("[$`]", segment.inner):
                continue
            meaning = _SET_BY_BASH.get(segment.inner) or parameter(segment.inner)
            if segment.inner[1:] and not segment.inner.isidentifier():
                from bash2com.phrasing.pieces import parameters

                parameters.note(context, segment)
            found = PARAMETER.fullmatch(segment.inner)
            for piece in ("index", "rest"):
                if found and re.search("[$`]", found[piece] or ""):
                    context.value(Word(found[piece], segment.inner_start + found.start(piece)))
            if re.fullmatch(r"[A-Za-z_]\w+|[A-Za-z]", segment.inner) and not isinstance(
                meaning, str
            ):
                continue
        elif segment.kind == "arithmetic":
            arithmetic.note_operators(context, Word(segment.inner, segment.inner_start))
            meaning = "the result of this integer arithmetic"
        elif segment.kind == "literal":
            continue
        else:
            context.substitution(segment)
            meaning = {
                "command": "what this command prints, without trailing newlines",
                "process_in": "a file name from which this command's output can be read",
                "process_out": "a file name through which this command is given input",
            }[segment.kind]
            if segment.gives_reply:
                meaning = say("what these commands leave in {0}", _code("REPLY"))
            elif segment.in_this_shell:
                meaning = "what these commands print, run in this shell and not in a subshell"
        context.note(segment.source, "expansion", meaning)


def note_shorthands(context: Context, value: Value) -> None:
    """Note `~` and `{a,b}`, in a word where the shell expands them."""
    if context.brief:
        return
    if re.search(r"[?\[(]", value.unquoted):
        from bash2com.phrasing.pieces import shell_patterns

        shell_patterns.note_path(context, value)
    if re.match("~(/|$)", value.written):
        context.note(Word("~", value.start), "expansion", "the user's home directory")
    for segment in value.segments:
        if segment.kind == "literal" and not segment.quoted:
            for found in _BRACES.finditer(segment.source.text):
                each = "of these alternatives" if "," in found[0] else "step of this range"
                at = Word(found[0], segment.source.start + found.start())
                context.note(at, "expansion", f"makes one word for each {each}")


def described(value: Value) -> Wording:
    """What a word expands to if it is one expansion, and otherwise the word itself."""
    match value.expansion:
        case Segment(kind="parameter", inner=inner):
            return parameter(inner) or value.quote
        case Segment(kind="arithmetic", inner=inner):
            return say("the result of {0}", _code(inner.strip()))
        case Segment(gives_reply=True, inner=inner):
            code = _code(inner.strip())
            return say("the value that {0} leaves in {1}", code, _code("REPLY"))
        case Segment(kind="command", inner=inner):
            if read := re.fullmatch(r"\s*<\s*([^\s<>|;&]+)\s*", inner):
                return say("the text in {0}", _word(read[1]))
            return say("the output of {0}", _code(inner.strip()))
    return value.quote


def may_be_any_text(segment: Segment) -> bool:
    """Whether it is an unquoted expansion that may hold blanks or wildcards."""
    number = segment.kind == "parameter" and (segment.inner[:1] == "#" or segment.inner in "?$!")
    return segment.kind in ("parameter", "command") and not segment.quoted and not number


def is_pattern(value: Value) -> bool:
    """Whether it is more than text in `case`, or on the right of `==` in `[[ ]]`."""
    wild = re.search(r"[*?\[(]", value.unquoted)
    return bool(wild) or any(map(may_be_any_text, value.segments))


def value_of_variable(name: str) -> Wording:
    """The value of a parameter, as a singular noun phrase."""
    return parameter(name) or Quote(name) if name.isdigit() else Quote("$" + name)


def variable_named(name: Value) -> Wording:
    return say("the variable named by {0}", name)


def subject(value: Value) -> Wording:
    """A word in plain English, where that is short enough to be the subject of a clause."""
    # `${x:-}` only keeps `set -u` quiet.
    guarded = re.fullmatch(r"\$\{(\w+):?-\}", value.text) if not value.shown else None
    worded = parameter(guarded[1]) if guarded else described(value)
    return value.quote if worded is None or has(worded, Feature.COMMA) or value.splat else worded


def effect(value: Value) -> Wording | None:
    """What `${x:=y}`, `${x:?}` or `$((i++))` does when it is expanded only for its effect."""
    segment = value.expansion
    if segment and segment.kind == "arithmetic":
        return arithmetic.update(segment.inner)
    found = PARAMETER.fullmatch(segment.inner) if segment and segment.kind == "parameter" else None
    if not found or found["prefix"] or found["operator"].lstrip(":") not in ("=", "?"):
        return None
    name, missing = _subject(found), _missing(found["operator"])
    if found["operator"].endswith("?"):
        return say(f"exit with an error if {{0}} is {missing}", name)
    variable = Quote(found.string[: found.start("operator")])
    return say(f"set {{0}} to {{1}} if it is {missing}", variable, _word(found["rest"]))


def parameter(inner: str) -> Wording | None:
    """`${inner}` in words, or None if it is not an expansion that Bash has."""
    if inner in _WHOLE:
        return marked_up(_WHOLE[inner])
    found = PARAMETER.fullmatch(inner)
    if not found or inner.startswith("!#"):
        return None
    prefix, name, index, operator, rest = found.groups()
    if prefix == "!" and index is None and operator + rest in ("*", "@"):
        names = say("the names of the variables that start with {0}", Quote(name))
        return marked(Feature.SEVERAL, names)
    if not operator and rest:
        return None
    if prefix == "#":
        if name in "@*" or index in ("@", "*"):
            return _SPECIAL["#"] if name in "@*" else say("the number of items in {0}", Quote(name))
        return None if operator else say("the length of {0}", _subject(found))
    variable = _subject(found)
    several = name in "@*" or index in ("@", "*")
    if not operator:
        return variable
    if operator == ":":
        sliced = Quote(name) if several and not prefix else variable
        return _substring(sliced, rest, several, name in "@*")
    if operator[-1] in "-=?+":
        return _default(variable, operator, rest)
    if several:
        variable = say("each of {0}", variable)
    if text := _TRIMS.get(operator + rest) or _CASES.get(operator + rest):
        return say(text, variable)
    if operator[0] in "#%":
        return _trimmed(variable, operator, rest) if rest else None
    return _replaced(variable, operator, rest) if operator[0] == "/" else None


def _subject(found: re.Match[str]) -> Wording:
    name, index = found["name"], found["index"]
    if found["prefix"] == "!":
        if index in ("@", "*"):
            return marked(Feature.SEVERAL, say("the keys of {0}", Quote(name)))
        holder = f"${name}" if index is None else f"${{{name}[{index}]}}"
        return say("the variable whose name is in {0}", Quote(holder))
    if index in ("@", "*"):
        text = "the joined items of {0}" if index == "*" else "the items of {0}"
        return marked(Feature.SEVERAL, say(text, Quote(name)))
    if index == "-1":
        return say("the last item of {0}", Quote(name))
    if index is not None:
        return say("item {1} of {0}", Quote(name), Quote(index, bare=index.isdigit()))
    if name in _SPECIAL:
        return _SPECIAL[name]
    if re.fullmatch("[1-9]", name):
        return f"the {_ORDINALS[int(name) - 1]} argument"
    return Quote(f"${{{name}}}" if name.isdigit() else "$" + name)


def _code(text: str) -> Quote:
    return Quote(shortened(text))


def _word(text: str) -> Wording:
    plain = re.fullmatch(r"\"([^\"]*)\"|'([^'$]*)'", text)
    text = text if plain is None or text[1:-1] != text[1:-1].strip() else text[1:-1]
    return "an empty string" if not text else "a space" if text == " " else _code(text)


def _missing(operator: str) -> str:
    return "unset or empty" if operator.startswith(":") else "unset"


def _default(variable: Wording, operator: str, rest: str) -> Wording:
    missing = _missing(operator)
    text = {
        "-": f"{{0}}, or {{1}} if that is {missing}",
        "=": f"{{0}}, after setting that to {{1}} if it is {missing}",
        "?": f"{{0}}, exiting with an error if that is {missing}",
        "+": f"{{1}}, or nothing if {{0}} is {missing}",
    }[operator[-1]]
    if operator[-1] == "-" and not rest:
        text = "{0}, or an empty string if that is unset"
    return say(text, variable, _word(rest))


def _trimmed(variable: Wording, operator: str, pattern: str) -> Wording:
    side = "prefix" if operator[0] == "#" else "suffix"
    longest = len(operator) == 2
    if not _has_wildcard(pattern):
        return say(f"{{0}} without the {side} {{1}}", variable, _word(_unescaped(pattern)))
    mark = re.fullmatch(r"\*([^*?\[(\\]+)" if side == "prefix" else r"([^*?\[(\\]+)\*", pattern)
    if mark:
        which = "last" if longest == (side == "prefix") else "first"
        text = "what follows the {2} {1} in {0}" if side == "prefix" else "{0} up to its {2} {1}"
        return say(text, variable, _mark(mark[1]), which)
    length = "longest" if longest else "shortest"
    return say(f"{{0}} without the {length} {side} that matches {{1}}", variable, _code(pattern))


def _has_wildcard(pattern: str) -> bool:
    return any(
        s.kind == "literal" and not s.quoted and set("*?[(") & set(s.inner)
        for s in segments(Word(pattern, 0))
    )


def _unescaped(text: str) -> str:
    return text if set("$`'\"") & set(text) else re.sub(r"\\(.)", r"\1", text)


def _mark(text: str) -> Wording:
    return "space" if text in (" ", '" "', "' '", "\\ ") else _code(_unescaped(text))


def _replaced(variable: Wording, operator: str, rest: str) -> Wording | None:
    if operator in ("/#", "/%") and len(rest) > 1 and rest.startswith("/"):
        end = "start" if operator == "/#" else "end"
        return say(f"{{0}} with {{1}} added at the {end}", variable, _word(rest[1:]))
    found = re.fullmatch(
        r"((?:\\.|[^\\/{}\"']|\$\{\w+\}|\"[^\"]*\"|'[^']*')+)(?:/(.*))?", rest, re.S
    )
    # Since Bash 5.2, a bare `&` stands for what was matched.
    if not found or re.search(r"^[^\"']*(?<!\\)&", found[2] or ""):
        return None
    outcome = "replaced by {2}" if found[2] else "removed"
    text = f"{{0}} with {_REPLACED[operator]} {outcome}"
    old = ("match of " if _has_wildcard(found[1]) else "", _mark(found[1]))
    return say(text, variable, old, _word(_unescaped(found[2] or "")))


def _substring(variable: Wording, rest: str, several: bool, arguments: bool) -> Wording | None:
    found = re.fullmatch(r"([^:?]*)(?::([^:?]+))?", rest)
    if not found:
        return None
    offset, length = (
        re.sub(r"^\(([^()]*)\)$", r"\1", found[1].strip()).strip() or "0",
        (found[2] or "").strip(),
    )
    unit = "argument" if arguments else "item" if several else "character"
    whole: Wording = () if arguments else (" of ", variable)
    if re.fullmatch(r"-\d+", offset) and not length:
        if offset == "-1":
            return (f"the last {unit}", whole)
        return marked(Feature.SEVERAL, f"the last {offset[1:]} {unit}s", whole)
    if offset == "0" and not several and re.fullmatch(r"-?\d+", length):
        amount = unit if length.lstrip("-") == "1" else f"{length.lstrip('-')} {unit}s"
        if length.startswith("-"):
            return (variable, f" without its last {amount}")
        first = (f"the first {amount}", whole)
        return first if length == "1" else marked(Feature.SEVERAL, first)
    if offset.startswith("-") or length.startswith("-"):
        span = say(f"the {unit}s{{0}} in the range {{1}}", whole, _code(rest.strip()))
        return marked(Feature.SEVERAL, span)
    start = (
        " from number " if arguments else " from offset ",
        Quote(offset, bare=offset.isdigit()),
    )
    if not length:
        return marked(Feature.SEVERAL, f"the {unit}s", whole, start, " on")
    amount_of = Quote(length, bare=length.isdigit())
    if length == "1":
        return (amount_of, f" {unit}", whole, start)
    return marked(Feature.SEVERAL, amount_of, f" {unit}s", whole, start)
