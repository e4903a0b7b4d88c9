"""A call of awk: its program, its files and its options."""

import re
from collections import Counter
from dataclasses import replace

from bash2com.languages.awk import outside_actions, parse, tree
from bash2com.languages.parsing import Node, walk
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.programs.awk_pieces import Pieces
from bash2com.phrasing.programs.awk_statements import Statements
from bash2com.phrasing.programs.awk_summary import summary
from bash2com.phrasing.programs.awk_terms import FIRST_FILE, NR, separator
from bash2com.phrasing.programs.inputs import ACROSS_FILES, files
from bash2com.phrasing.programs.written import LONGEST_TAKEN_APART
from bash2com.semantics.values import Value
from bash2com.text.wording import Quote, Wording, listed

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
_SET_BY_AWK = (
    "ARGC", "ARGIND", "ERRNO", "FILENAME", "FNR", "FS", "NF", "NR", "OFS", "ORS", "RLENGTH", "RS",
    "RSTART", "RT", "SUBSEP",
)  # fmt: skip
_OUTSIDE = {
    "run": "run commands",
    "write": "write files",
    "append": "write files",
    "read": "read other files",
}


def read(filling: Filling) -> Clause:
    call = filling.call
    program, operands = _program(filling)
    settings = (_ASSIGNMENT.match(value.text) for value in (*call.values("-v"), *operands))
    preset = [found[1] for found in settings if found]
    words = _taken_apart(filling, program, preset) if program else None
    assigned, operands, in_time = _assignments(filling, operands, words)
    edits = [value.text for value in call.values("-i")] == ["inplace"]
    inputs = files(filling, operands, edits)
    in_place = edits and bool(operands and inputs)
    # In place, what `BEGIN` and `END` print does not go to the files, and `exit` cuts them short.
    told = in_time and not (words and in_place and any(map(_breaks_in_place, words.nodes)))
    clause = summary(words, inputs) if words and told else None
    if words and clause and len(inputs) > 1 and not in_place and _numbers_lines(words.script):
        clause = replace(clause, modifiers=(*clause.modifiers, ACROSS_FILES))
    clause = clause or _named_only(filling, program, words, inputs)
    if words and clause.known and not filling.call.option_variables:
        clause = replace(clause, modifiers=(*clause.modifiers, *_unset_names(words, preset)))
    if words and clause.known and _sets_separator(words.script, None):
        late = "though the new separator only applies from the next line"
        clause = replace(clause, modifiers=(*clause.modifiers, late))
    filling.use("-F", "-f", "-e")
    overridden = "FS" in preset or (words and _sets_separator(words.script, tree.Phase("BEGIN")))
    separators = [] if overridden else call.values("-F")[-1:]
    split = [say("splitting fields at {0}", separator(value)) for value in separators]
    split += [say("with {0}", assigned)] if assigned else []
    if in_place:
        filling.use("-i")
        how = "writing the result back to {1}" if clause.known else "editing {1} in place"
        worded = say(f"{{0}}, {how}", clause.bare_action(), inputs)
        if clause.gives is not None and len(inputs) == 1:
            worded = say("replace the contents of {0} with {1}", inputs, clause.gives)
        clause = replace(clause, say=worded, gives=None, obvious=False)
    return filling.finished(
        replace(clause, modifiers=(*clause.modifiers, *split), reads_input=not inputs)
    )


def _program(filling: Filling) -> tuple[Value | None, list[Value]]:
    """The program, unless it is in a file, and the operands after it."""
    call = filling.call
    sources = call.values("-e")
    if call.has("-E") or sources[1:] or (sources and call.has("-f")):
        raise Unfit
    if call.has("-f"):
        return None, call.operands
    arguments = [*sources, *call.operands]
    if not arguments or arguments[0].splat or arguments[0].prose is not None:
        raise Unfit
    return arguments[0], arguments[1:]


def _assignments(
    filling: Filling, operands: list[Value], words: Statements | None
) -> tuple[list[Value], list[Value], bool]:
    """The `name=value` operands, the files, and whether the former hold for the whole program."""
    assigned: list[Value] = []
    paths: list[Value] = []
    in_time = True
    for operand in operands:
        if found := _ASSIGNMENT.match(operand.text):
            when = "once the files before it are read" if paths else "before any line is read"
            meaning = say(f"set the variable {{0}}, {when}", operand.group(found, 1))
            filling.context.note(operand, "operand", meaning)
            in_time &= not paths and not (words and tree.Phase("BEGIN") in words.nodes)
        (assigned if found else paths).append(operand)
    return assigned, paths, in_time


def _taken_apart(filling: Filling, program: Value, preset: list[str]) -> Statements | None:
    context = filling.context
    script = None if program.expansion else parse(program.program)
    words = Statements(program, script, preset) if script else None
    if not context.brief:
        short = len(program.text) <= LONGEST_TAKEN_APART
        told = words and summary(words, [])
        context.note(program, "operand", told.action() if told else "the `awk` program")
        context.take_apart(program, Pieces(words).all() if words and short else [])
    return words


def _named_only(
    filling: Filling, program: Value | None, words: Statements | None, inputs: list[Value]
) -> Clause:
    """What is certain of a program that cannot be summed up."""
    source = say("{0}", program) if program else say("in {0}", filling.call.values("-f"))
    rules = [item for item in words.script.items if isinstance(item, tree.Rule)] if words else []
    begins = bool(rules) and all(rule.pattern == tree.Phase("BEGIN") for rule in rules)
    subject: Wording | list[Value] = inputs or "the lines"
    on = () if begins and not inputs and not filling.stdin.open else say(" on {0}", subject)
    actions = outside_actions(words.script) if words else []
    kinds = list(dict.fromkeys(_OUTSIDE[action.kind] for action in actions))
    able: Wording = (" (the program can ", listed(kinds), ")") if kinds else ()
    if program and program.holes and not program.expansion:
        expanded = [program.slice(hole.start, hole.end) for hole in program.holes]
        able = (say(", after the shell has replaced {0} in it", expanded), able)
    worded = say("run the `awk` program {0}{1}{2}", source, on, able)
    return Clause(worded, known=False, obvious=not kinds)


def _unset_names(words: Statements, preset: list[str]) -> list[Wording]:
    """A name is neither a shell variable nor text, and is empty unless something sets it."""
    fields = [node.index for node in words.nodes if isinstance(node, tree.Field)]
    compared = [
        node.right
        for node in words.nodes
        if isinstance(node, tree.Binary) and node.operator in ("==", "!=")
    ]
    texts = Counter(re.findall(r"\w+", words.program.text))
    notes = (
        (fields, "which is the whole line, as `awk` has no variable {0}"),
        (compared, "where {0} is an empty variable, not text"),
    )
    return [
        say(note, Quote(name))
        for nodes, note in (() if words.program.holes else notes)
        for name, count in Counter(n.name for n in nodes if isinstance(n, tree.Name)).items()
        if count == texts[name] and name not in (*preset, *_SET_BY_AWK)
    ][:1]


def _breaks_in_place(node: Node) -> bool:
    match node:
        case tree.Rule(tree.Phase(), tree.Block() as action):
            return any(isinstance(inner, tree.Print) for inner in walk(action))
    return isinstance(node, tree.Keyword) and node.word in ("exit", "nextfile")


def _numbers_lines(script: tree.Script) -> bool:
    """Whether it uses `NR`, other than to tell the first file or to count all the lines."""
    rules = [r for r in script.items if isinstance(r, tree.Rule) and r.pattern != tree.Phase("END")]
    nodes = [node for rule in rules for node in walk(rule)]
    return nodes.count(NR) > sum(node in FIRST_FILE for node in nodes)


def _sets_separator(script: tree.Script, pattern: tree.Phase | None) -> bool:
    """Whether a rule with that pattern sets `FS`."""
    return any(
        tree.written(statement) == tree.Name("FS")
        for rule in script.items
        if isinstance(rule, tree.Rule) and rule.pattern == pattern and rule.action
        for statement in rule.action.statements
    )
