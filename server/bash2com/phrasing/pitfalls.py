"""Adds to a command's sentence why it does not do what it seems to."""

from collections.abc import Sequence
from dataclasses import replace

from bash2com.flow.pitfalls import Pitfall
from bash2com.phrasing.clause import Clause, say
from bash2com.semantics.values import shortened
from bash2com.text.wording import Quote

# These take the place of the sentence, which would be false.
_INSTEAD = {
    "builtin": "try to run the shell builtin {0} as a program, which fails or has no effect",
    "exit": "exit only the subshell that this runs in, not the script",
}
_ASIDES = {
    "function": "which looks for a program {0}, as it cannot reach the script's function",
    "input": "ignoring its standard input",
    "inner input": "though without {0} the input never reaches that command",
    "signal": "though {0} cannot be trapped, so this never runs on it",
    "lost": "but only in the pipeline's subshell, so the change is lost",
    "status": "which is always 0 here, the status of {0} itself",
    "noclobber": "failing if the file exists, as `noclobber` is on",
}


def told(clause: Clause, pitfalls: Sequence[Pitfall]) -> Clause:
    for kind, subject in pitfalls:
        quoted = Quote(shortened(subject))
        if kind in _INSTEAD:
            status = say("with status {0}", quoted) if kind == "exit" and subject else None
            clause = Clause(say(_INSTEAD[kind], quoted), modifiers=(status,) if status else ())
        elif kind == "exec":
            clause = Clause(say("replace only this subshell with {0}", quoted), reads_input=True)
        else:
            words = _ASIDES[kind]
            if kind == "status" and clause.program not in ("exit", "return"):
                words = "where `$?` is always 0, the status of {0} itself"
            # A test keeps its modifiers when it becomes a condition, and drops its asides.
            clause = replace(
                clause,
                modifiers=(*clause.modifiers, say(words, quoted)),
                reads_input=clause.reads_input or kind in ("input", "inner input", "lost"),
                compound=clause.compound and kind != "signal",
                tokens=None,
                obvious=False,
            )
    return clause
