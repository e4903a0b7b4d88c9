"""Builtins whose meaning depends on more than options and operands."""

import re
from collections.abc import Sequence

from bash2com.phrasing import arithmetic, expansions, redirections
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.filters import signal
from bash2com.semantics.values import Value, shortened
from bash2com.shell.tree import Redirect, Word
from bash2com.text.wording import Quote, Wording, listed, separated

# By name: its letter, what turning it on does, and what turning it off does.
_SHELL_OPTIONS = {
    "errexit": ("e", "exit when a command fails", "keep going when a command fails"),
    "nounset": ("u", "treat unset variables as errors", "allow unset variables"),
    "pipefail": (
        "",
        "fail a pipeline if any of its commands fails",
        "judge a pipeline by its last command only",
    ),
    "xtrace": ("x", "trace each command before it runs", "stop tracing commands"),
    "verbose": ("v", "print each line as it is read", "stop printing lines as they are read"),
    "noglob": ("f", "turn off file name globbing", "turn file name globbing on"),
    "allexport": (
        "a",
        "export every variable that is set from now on",
        "stop exporting variables automatically",
    ),
    "noclobber": (
        "C",
        "refuse to overwrite files by redirection",
        "let redirections overwrite files",
    ),
    "errtrace": (
        "E",
        "pass the ERR trap on to functions and subshells",
        "keep the ERR trap out of functions and subshells",
    ),
    "functrace": (
        "T",
        "pass the DEBUG and RETURN traps on to functions",
        "keep the DEBUG and RETURN traps out of functions",
    ),
    "monitor": ("m", "turn job control on", "turn job control off"),
    "noexec": ("n", "read commands without running them", "run the commands that are read"),
    "hashall": (
        "h",
        "remember where commands are found",
        "stop remembering where commands are found",
    ),
    "histexpand": ("H", "turn history expansion on", "turn history expansion off"),
    "braceexpand": ("B", "turn brace expansion on", "turn brace expansion off"),
    "physical": (
        "P",
        "resolve symbolic links when changing directory",
        "keep symbolic links when changing directory",
    ),
    "notify": ("b", "report finished jobs at once", "report finished jobs at the next prompt"),
    "history": ("", "turn command history on", "turn command history off"),
    "posix": ("", "follow POSIX where Bash differs", "leave POSIX mode"),
    "vi": ("", "edit command lines as in vi", "stop editing command lines as in vi"),
    "emacs": ("", "edit command lines as in Emacs", "stop editing command lines as in Emacs"),
}
_BY_LETTER = {letter: name for name, (letter, _, _) in _SHELL_OPTIONS.items() if letter}
_EVENTS = {
    "EXIT": "when the shell exits",
    "0": "when the shell exits",
    "ERR": "when a command fails",
    "DEBUG": "before each command",
    "RETURN": "when a function or sourced file returns",
}


def colon(context: Context, name: Value, arguments: Sequence[Value]) -> Clause:
    context.note(name, "command", "do nothing, but let the shell expand the arguments")
    expanded = [argument for argument in arguments if not argument.literal]
    effects = list(filter(None, map(expansions.effect, expanded)))
    unsaid = [word for word in expanded if expansions.effect(word) is None]
    if effects and not any(re.search("[(`=?]", word.text) for word in unsaid):
        return Clause(separated(effects, "; "))
    worded = say("expand {0} for any side effects", expanded) if expanded else "do nothing"
    return Clause(worded, obvious=True, cannot_fail=True, program="" if expanded else "colon")


def only_redirections(
    context: Context, words: Sequence[Value], redirects: Sequence[Redirect]
) -> Clause:
    """`exec 3>f`, which lasts, and `: >f` or `>f`, which only open a file."""
    redirections.note_all(context, redirects)
    meanings = [redirections.meaning(context, redirect) for redirect in redirects]
    if words and words[0].text == "exec":
        context.note(words[0], "command", "with no command, make the redirections last")
        written = [r.descriptor + r.operator + r.target.text for r in redirects]
        if len(written) == 2 and re.match("1?>", written[0]) and written[1] == "2>&1":
            meanings[1] = "send standard error there too"
        lasting = any(map(redirections.reroutes, redirects))
        return Clause(("from here on, " if lasting else "", separated(meanings, ", and ")))
    for word in words:
        context.note(word, "command", "do nothing")
    first = redirects[0]
    if len(redirects) == 1 and first.operator in (">", ">|", ">>"):
        if redirections.is_device(context.value(first.target)):
            return Clause(say("open {0} and write nothing", context.value(first.target)))
        text = (
            "create {0} if it does not exist"
            if first.operator == ">>"
            else "empty {0}, creating it if needed"
        )
        return Clause(say(text, context.value(first.target)))
    return Clause(("with no command, ", separated(meanings, ", and ")), obvious=True)


def set_(filling: Filling) -> Clause:
    context, call = filling.context, filling.call
    settings: dict[str, Wording] = {}  # The last word on an option wins.
    for given in call.given:
        sign, letter = given.spelling[0], given.spelling[1:]
        name = given.values[0].text if given.values else _BY_LETTER.get(letter)
        if name not in _SHELL_OPTIONS:
            raise Unfit
        settings[name] = _SHELL_OPTIONS[name][1 if sign == "-" else 2]
        for value in given.values:
            context.note(value, "operand", settings[name])
    steps = list(settings.values())
    operands = call.operands
    for operand in operands:
        context.note(operand, "operand", "becomes the next of `$1`, `$2` and so on")
    if operands and operands[0].text == "-" and not call.separator:
        raise Unfit
    if len(operands) > 1 and operands[0].text == "$@":
        steps.append(say("append {0} to the positional arguments", operands[1:]))
    elif len(operands) > 1 and operands[-1].text == "$@":
        steps.append(say("put {0} in front of the positional arguments", operands[:-1]))
    elif operands:
        steps.append(say("replace the positional arguments with {0}", operands))
    elif call.separator:
        steps.append("clear the positional arguments")
    if not steps:
        return Clause(gives="all shell variables and functions")
    return Clause(listed(steps), cannot_fail=True)


def trap(filling: Filling) -> Clause:
    context, call = filling.context, filling.call
    if call.has("-l"):
        return Clause(gives="the signal names and numbers")
    if call.has("-p") or not call.operands:
        chosen = say(" for {0}", call.operands) if call.operands else ""
        return Clause(gives=("the traps that are set", chosen))
    action, *names = call.operands
    if not names or action.text.isdigit():
        action, names = Value.of("-", action.start, action.start), call.operands
    signals: list[Wording] = []
    events: list[Wording] = []
    for name in names:
        event, worded = _EVENTS.get(name.text.upper()), signal(name)
        if event is None and worded is None:
            raise Unfit
        (events if event else signals).append(event or worded or "")
        context.note(name, "operand", event or ("on ", worded or ""))
    if action.text in ("-", ""):
        named = [
            *signals,
            *(
                say("the {0} trap", n.text.upper().replace("0", "EXIT"))
                for n in names
                if n.text.upper() in _EVENTS
            ),
        ]
        text = "reset {0} to the default behaviour" if action.text else "ignore {0}"
        context.note(action, "operand", say(text, "what follows"))
        return Clause(say(text, listed(named)))
    handler = context.script([action], Input(), same_shell=True)
    occasions = listed([*events, *([("on ", listed(signals, "or"))] if signals else [])], "or")
    early = {
        s.source.text: Quote(shortened(s.source.text))
        for s in action.segments
        if s.kind != "literal"
    }
    now = (
        say(" (with {0} expanded now, as the trap is set)", listed(early.values())) if early else ()
    )
    return Clause((occasions, ", ", handler.nested(), now), compound=True)


def let(filling: Filling) -> Clause:
    clauses = []
    for operand in filling.call.operands:
        if operand.text_start is None or not re.search(r"\w", operand.text):
            raise Unfit
        clauses.append(arithmetic.command(filling.context, Word(operand.text, operand.text_start)))
    if not clauses:
        raise Unfit
    return clauses[0] if len(clauses) == 1 else Clause(listed(c.action() for c in clauses))
