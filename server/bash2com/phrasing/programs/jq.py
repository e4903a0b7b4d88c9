"""A call of jq: its filter, its input and its options."""

from collections.abc import Mapping
from dataclasses import replace

from bash2com.languages.jq import parse, tree
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.context import Context
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.programs.inputs import files
from bash2com.phrasing.programs.jq_pieces import Pieces
from bash2com.phrasing.programs.jq_steps import Steps
from bash2com.phrasing.programs.jq_summary import gist, summary
from bash2com.phrasing.programs.written import LONGEST_TAKEN_APART
from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording, listed

_VARIABLE_OPTIONS = {
    "--arg": "the string {0}, from `--arg`",
    "--argjson": "the JSON value {0}, from `--argjson`",
    "--slurpfile": "an array of the JSON values in {0}",
    "--rawfile": "the text of {0}",
    "--argfile": "the JSON in {0}",
}


def read(filling: Filling) -> Clause:
    call, context = filling.call, filling.context
    if call.has("-f") or (call.operands and (call.operands[0].splat or call.operands[0].prose)):
        raise Unfit
    program, *operands = call.operands or [Value.of(".", 0, 0)]
    words = parsed(program)
    if words and call.operands:
        take_apart(context, words, _variables(call))
    if call.has("-n"):
        return _built(filling, program, words)
    if call.has("--args", "--jsonargs"):
        raise Unfit
    inputs = files(filling, operands)
    subject = say("the JSON in {0}", inputs) if inputs else "the JSON"
    if call.has("-R"):
        whole = "the whole text" if call.has("-s") else "each line"
        subject = say(f"{whole} of {{0}}", inputs) if inputs else whole
    elif call.has("-s"):
        subject = say("an array of all {0}", subject)
    if program.text == "empty" and not call.has("-R"):
        context.note(program, "operand", "gives nothing, so only the syntax is checked")
        return filling.finished(Clause(say("check that {0} is valid", subject)))
    lines = call.has("-R") and not call.has("-s")
    clause = summary(words, subject, many=lines) if words else None
    if call.has("-R") and program.text == ".":
        clause = None if call.has("-r", "-j") else Clause(gives=(subject, " as a JSON string"))
    text = "apply the `jq` filter {0} to {1}"
    clause = clause or Clause(say(text, program, subject), known=False, obvious=True)
    if not context.brief:
        context.note(program, "operand", (words and gist(words)) or "the `jq` filter")
    filling.use("-s", "-e")
    strict = ("failing if the result is false or null",) if call.has("-e") else ()
    return filling.finished(
        replace(clause, modifiers=(*strict, *_settings(filling)), reads_input=not inputs)
    )


def parsed(program: Value) -> Steps | None:
    root = None if program.expansion else parse(program.program)
    return Steps(program, root) if root else None


def take_apart(context: Context, words: Steps, variables: Mapping[str, Wording]) -> None:
    if not context.brief and len(words.program.text) <= LONGEST_TAKEN_APART:
        context.take_apart(words.program, Pieces(words, variables).steps(words.root))


def _variables(call: Call) -> dict[str, Wording]:
    return {
        f"${given.values[0].text}": say(text, given.values[1])
        for spelling, text in _VARIABLE_OPTIONS.items()
        for given in call.occurrences(spelling)
        if len(given.values) == 2
    }


def _settings(filling: Filling) -> tuple[Wording, ...]:
    """An option that sets several variables, pair by pair. The glossary would list names apart."""
    pairs = []
    for spelling in _VARIABLE_OPTIONS:
        if len(givens := filling.call.occurrences(spelling)) > 1:
            filling.use(spelling)
            text = "{0} read from {1}" if spelling.endswith("file") else "{0} set to {1}"
            pairs += [say(text, *given.values) for given in givens if len(given.values) == 2]
    return (("with ", listed(pairs)),) if pairs else ()


def _built(filling: Filling, program: Value, words: Steps | None) -> Clause:
    """`jq -n`, which reads nothing unless its filter asks for input."""
    nodes = words.nodes if words else []
    if (
        len(filling.call.operands) != 1
        or tree.Call("input") in nodes
        or tree.Call("inputs") in nodes
    ):
        raise Unfit
    filling.use("-n")
    filling.context.note(program, "operand", "the `jq` filter, which builds the result")
    is_json = words and isinstance(words.root, tree.Object | tree.Array)
    text = "JSON that the `jq` filter {0} builds" if is_json else "result of the `jq` filter {0}"
    built = say(f"the {text}", program)
    return filling.finished(Clause(gives=built, modifiers=_settings(filling)))
