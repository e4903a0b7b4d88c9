"""Adds to a command's sentence why it does not do what it seems to."""

from collections.abc import Sequence
from dataclasses import replace

from bash2com.flow.surprises import Pitfall
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.filters import separators
from bash2com.semantics.values import shortened
from bash2com.text.wording import Quote, Wording

# These take the place of the sentence, which would be false.
_INSTEAD = {
    "builtin": "try to run the shell builtin {0} as a program, which fails or has no effect",
    "exit": "exit only the subshell that this runs in, not the script",
    "exec": "replace only this subshell with {0}",
    "alias": "run {0}, to which its alias expands",
    "read-only": "fail to change {0}, which is read-only",
    "fraction": "fail with an error, as shell arithmetic cannot take the fraction {0}",
    "bad octal": "fail with an error, as shell arithmetic reads {0} as octal, which has no 8 or 9",
    "no word": "fail with an error, as {0} is empty and has no quotes, which breaks the test",
    "several words": "fail with an error, as {0} splits into several words, which breaks the test",
    "required": "exit with an error, as {0} has no value here",
    "nounset": "exit with an error, as {0} is unset and `set -u` is on",
    "noexec": "do nothing, as commands are only read after `set -n`",
    "no integer": "fail with an error, as the test needs an integer and gets {0}",
    "too few": "fail and drop no argument, as there are too few for {0}",
    "by zero": "fail with an error, as the arithmetic divides by zero",
}
_ASIDES = {
    "function": "which looks for a program {0}, as it cannot reach the script's function",
    "input": "ignoring its standard input",
    "inner input": "though without {0} the input never reaches that command",
    "signal": "though {0} cannot be trapped, so this never runs on it",
    "lost": "but only in the pipeline's subshell, so the change is lost",
    "status": "which is always 0 here, the status of {0} itself",
    "noclobber": "failing if the file exists, as `noclobber` is on",
    "background": "but only in a subshell, so the change is lost",
    "never reads": "though it never reads what is piped to it",
    "at once": "though the stages of a pipeline run at the same time",
    "too short": "which gives nothing here, as {0} is shorter than that",
    "final slash": "which gives nothing here, as {0} ends in a slash",
    "backticks": "but first run {0}, as the backticks put its output in the message",
    "overridden": "ignoring the pipe, as its input is redirected",
    "drains": "though `ssh` also takes the rest of the loop's input",
    "idle alias": "or, where aliases are expanded, run {0}",
    "errexit": "carrying on if that command fails, as {0} hides its status from `set -e`",
    "nocasematch": "ignoring case, as `nocasematch` is on",
    "noglob": "taking patterns literally, as `noglob` is on",
    "nullglob": "where a pattern that matches nothing is left out, as `nullglob` is on",
    "failglob": "failing if a pattern matches nothing, as `failglob` is on",
    "dotglob": "where patterns match hidden files too, as `dotglob` is on",
    "nocaseglob": "where patterns ignore case, as `nocaseglob` is on",
    "globstar": "where `**` matches at any depth, as `globstar` is on",
    "no globstar": "where `**` is no more than `*` unless `globstar` is on",
    "first item": "using only the first item of the array {0}",
    "separators": "splitting at {0}, as `IFS` is set",
    "no separators": "splitting nothing, as `IFS` is empty",
    "joined": "joining with {0}, as `IFS` is set",
    "no key": "where {0} is read as a number, as the array is not associative",
    "referent": "which unsets {0}, the variable that it refers to",
    "spaced": "which assigns nothing, as there are spaces around the `=`",
    "no comparison": "as {0} redirects here and compares nothing",
    "reopened": "always from the start, as the file is opened anew each time",
    "was zero": "then exit, as {0} was 0, which `set -e` takes for a failure",
    "allexport": "exporting it, as `set -a` is on",
    "exported array": "though they never get an array",
    "redirected": "which an earlier `exec` sends to {0}",
    "failed test": "which is always 1 here, the status of the test itself",
    "exclusive or": "where `^` is exclusive or, not a power",
    "octal": "where {0} is read as octal",
    "unexpanded": "with {0} as literal text, not its value",
}
_ABOUT_INPUT = ("input", "inner input", "lost", "never reads", "at once", "overridden", "exec")


def _code(text: str) -> Wording:
    return Quote(shortened(text))


def told(clause: Clause, pitfalls: Sequence[Pitfall]) -> Clause:
    for kind, subject in pitfalls:
        quoted = separators(subject) if kind in ("separators", "joined") else _code(subject)
        if kind in _INSTEAD:
            status = say("with status {0}", quoted) if kind == "exit" and subject else None
            clause = Clause(
                say(_INSTEAD[kind], quoted),
                modifiers=(status,) if status else (),
                reads_input=kind in _ABOUT_INPUT,
            )
        elif not (kind == "inner input" and subject.startswith("!")):  # An option has said so.
            words = _ASIDES[kind]
            if kind == "status" and clause.program not in ("exit", "return"):
                words = "where `$?` is always 0, the status of {0} itself"
            if clause.compound and kind != "signal" and not clause.program:
                # It is true of a loop's or a `case`'s header, and not of all that they run.
                noted = (clause.action(), " (", say(words, quoted), ")")
                clause = Clause(
                    noted,
                    known=clause.known,
                    compound=True,
                    reads_input=clause.reads_input or kind in _ABOUT_INPUT,
                )
                continue
            # A test keeps its modifiers when it becomes a condition, and drops its asides.
            clause = replace(
                clause,
                modifiers=(*clause.modifiers, say(words, quoted)),
                reads_input=clause.reads_input or kind in _ABOUT_INPUT,
                compound=clause.compound and kind != "signal",
                tokens=None,
                obvious=False,
            )
    return clause
