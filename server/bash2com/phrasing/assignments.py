"""Assignments: on their own, before a command, and through `export`, `local` and their like."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bash2com.flow.surroundings import Surroundings
from bash2com.phrasing import arithmetic, expansions, filters, idioms, subjects
from bash2com.phrasing.clause import Clause, Setting, Test, concatenated, say
from bash2com.phrasing.context import Context
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.semantics.values import Value
from bash2com.shell.tree import Assignment, Segment, Simple, Word
from bash2com.shell.words import assignment
from bash2com.text.features import Feature, has, opens_with
from bash2com.text.wording import Quote, Wording, listed, prose, separated

DECLARATIONS = ("declare", "export", "local", "readonly", "typeset")
_ATTRIBUTES = {
    "-g": "global",
    "-r": "read-only",
    "-x": "exported",
    "-i": "integer",
    "-l": "lower-case",
    "-u": "upper-case",
}
_KINDS = {"-a": "array", "-A": "associative array", "-n": "name reference"}
_CASES = {"l": "lower", "u": "upper"}
# What they print is no result of what they do.
_PRINT_NOTHING = frozenset({
    "cd", "chmod", "chown", "cp", "exit", "export", "false", "kill", "ln", "mkdir", "mv", "rm",
    "rmdir", "sleep", "touch", "true",
})  # fmt: skip
_MAX_CAPTURED_LENGTH = 200
_MAX_COMPARED = 16
_DEFAULT = re.compile(r"\$\{(\w+)(:?)[-=](.+)\}", re.DOTALL)


def plain(context: Context, node: Simple) -> Clause:
    around = context.view.surroundings(node) if context.view else None
    return _together([_as_declared(context, one, around) for one in node.assignments])


def _as_declared(context: Context, node: Assignment, around: Surroundings | None) -> Clause:
    """An assignment to a variable whose attributes may change what it does."""
    if around is None:
        return _assigned(context, node, "")
    name, subscripted, _ = node.name.partition("[")
    letters = around.attributes(name)
    if "n" in letters:
        referent = around.referent(name)
        if not referent:
            return _assigned(context, node, "the name reference ")
        clause = _assigned(context, node, "the target of ")
        note = say("as {0} is a reference to {1}", Quote(name), Quote(referent.strip("'\"")))
        return replace(clause, asides=(*clause.asides, note), obvious=False)
    kind = "the integer variable " if "i" in letters else ""
    is_text = node.elements is None and not subscripted
    if is_text and around.is_indexed_array(name):
        return replace(_assigned(context, node, "the first item of " + kind), obvious=False)
    clause = _assigned(context, node, kind)
    notes = [f"converted to {case} case" for letter, case in _CASES.items() if letter in letters]
    if not notes:
        return clause
    return replace(clause, asides=(*clause.asides, *notes), tokens=None, obvious=False)


def _together(clauses: Sequence[Clause]) -> Clause:
    if len(clauses) == 1:
        return clauses[0]
    actions = [clause.action() for clause in clauses]
    simple = not has(tuple(actions), Feature.COMMA, Feature.COLON, Feature.CONDITION)
    return Clause(
        listed(actions) if simple else separated(actions, "; "),
        known=all(clause.known for clause in clauses),
        obvious=all(clause.obvious for clause in clauses),
    )


def _assigned(context: Context, node: Assignment, kind: str) -> Clause:
    """One assignment. `kind` says what its target is, as in "the local variable "."""
    name = Value.of(node.name, node.word.start, node.word.start + len(node.name))
    verb = "appends to" if node.appends else "assigns to"
    noun = "variable" if node.elements is None else "array"
    context.note(
        replace(name, end=node.value.start), "assignment", say(f"{verb} the {noun} {{0}}", name)
    )
    if node.elements is not None:
        items = [context.value(element) for element in node.elements]
        target = (kind.replace("variable", "array") or "the array ", name.quote)
        if not items:
            text = "append nothing to {0}" if node.appends else "make {0} empty"
            return Clause(say(text, target), obvious=True, cannot_fail=True)
        text = "append {1} to {0}" if node.appends else "set {0} to {1}"
        for item in items:
            expansions.note_shorthands(context, item)
        cannot_fail = all(s.kind != "command" for item in items for s in item.segments)
        placed = [bool(re.match(r"\[\d+\]=", item.written)) for item in items]
        mixed = any(placed) and not all(item.written.startswith("[") for item in items)
        return Clause(
            say(text, target, subjects.items(items)),
            asides=("where a number in brackets is that item's index",) if mixed else (),
            obvious=not mixed,
            cannot_fail=cannot_fail,
        )
    value = context.value(node.value)
    if not context.brief and value.literal and context.view and context.view.is_a_regex(node.name):
        from bash2com.phrasing.pieces import shell_patterns

        shell_patterns.note_regex(context, value)
    target = (kind, name.quote)
    segments = [s for s in value.segments if s.kind != "literal" or s.inner]
    if [segment.kind for segment in segments] == ["command"] and not node.appends:
        clause = _captured(context, segments[0], target)
        tokens = None if kind else concatenated([name, "=$("], clause.tokens, [")"])
        return replace(clause, tokens=tokens)
    if "integer" in kind and (node.appends or re.search(r"[^\d-]|^0\d", _literal_text(value))):
        text = "increase {0} by {1}" if node.appends else "set {0} to the result of {1}"
        return Clause(say(text, target, value), obvious=True)
    worded = idioms.described(context, value) if value.text else "an empty string"
    if (
        [segment.kind for segment in segments] == ["arithmetic"]
        and not node.appends
        and not kind
        and worded == expansions.described(value)
    ):
        updated = arithmetic.update(f"{node.name}={segments[0].inner}")
        if updated is not None:
            return Clause(updated, obvious=True, cannot_fail=True)
    cannot_fail = all(segment.kind != "command" for segment in segments)
    if "name reference" in kind and not node.appends:
        referent = (
            say("the variable {0}", value) if value.literal else expansions.variable_named(value)
        )
        local = "local " if "local" in kind else ""
        return Clause(say(f"make {{0}} a {local}reference to {{1}}", name, referent))
    if node.appends:
        return Clause(
            say("append {1} to {0}", target, worded), obvious=True, cannot_fail=cannot_fail
        )
    own = re.escape(node.name)
    found = _DEFAULT.fullmatch(value.text) if len(segments) == 1 and not value.literal else None
    if found and found[1] == node.name and not kind.startswith("the local"):
        missing = "unset or empty" if found[2] else "unset"
        text = f"set {{0}} to {{1}} if it is {missing}"
        return Clause(say(text, target, value.group(found, 3)), cannot_fail=True)
    if node.name.endswith("PATH") and not value.shown:
        variable = rf"\$(?:{own}\b|\{{{own}\}})"
        for pattern, end in ((rf"(.+):{variable}", "front"), (rf"{variable}:(.+)", "end")):
            if found := re.fullmatch(pattern, value.text):
                text = f"add {{1}} to the {end} of {{0}}"
                return Clause(say(text, target, value.group(found, 1)), cannot_fail=cannot_fail)
    if node.name == "IFS" and value.literal and "\\" in value.text:
        return Clause(say("set {0} to split at {1}", target, filters.separators(value.text)))
    explains = worded != value.quote and not re.fullmatch(r"\$\{?\d\}?|", value.text)
    return Clause(
        say("set {0} to {1}", target, worded), obvious=not explains, cannot_fail=cannot_fail
    )


def _literal_text(value: Value) -> str:
    return "".join(segment.inner for segment in value.segments if segment.kind == "literal")


def _captured(context: Context, segment: Segment, target: Wording) -> Clause:
    code = segment.inner.strip()
    if segment.in_this_shell:
        context.substitution(segment)
        quoted = Value.of(code.removesuffix(";"), segment.source.start, segment.source.end)
        if segment.gives_reply:
            text = "run {1} in this shell, and set {0} to what it leaves in {2}"
            return Clause(say(text, target, quoted, Quote("REPLY")), compound=True)
        return Clause(say("set {0} to the output of {1}, run in this shell", target, quoted))
    if not code:
        return Clause(say("set {0} to an empty string", target), obvious=True)
    if found := re.fullmatch(r"<\s*([^\s<>]+)", code):
        return Clause(say("set {0} to the contents of {1}", target, Quote(found[1].strip('"'))))
    clause = context.substitution(segment)
    if clause is None or not _tells_output(clause):
        quoted = Value.of(code, segment.source.start, segment.source.end)
        return Clause(
            say("set {0} to the output of {1}", target, quoted), known=False, obvious=True
        )
    if clause.compound:
        worded = clause.gives or ("the output of these steps, run in a subshell: ", clause.action())
        return Clause(say("set {0} to {1}", target, worded), compound=clause.gives is None)
    shared = replace(clause, test=None, obvious=False, cannot_fail=False)
    if clause.gives is not None and not clause.lead:
        # "Print `f`" means its contents, but "set `x` to `f`" would mean its name.
        edited = clause.program in ("sed", "awk") and opens_with(clause.gives, Feature.CODE)
        value = ("the contents of " if edited else "", clause.gives)
        return replace(shared, say=say("set {0} to {1}", target, value), gives=None)
    # A function's result may be taken for its status.
    kept = "what it prints" if clause.program == "function" else "the result"
    stored = say(f"{{0}}, and store {kept} in {{1}}", clause.action(), target)
    return replace(shared, say=stored, gives=None, lead=(), modifiers=(), asides=())


def _tells_output(clause: Clause) -> bool:
    """Whether the clause's words say more of what is captured than its code does."""
    if clause.compound:
        return clause.known and len(prose(clause.action())) <= _MAX_CAPTURED_LENGTH
    acts = clause.gives is not None or (
        clause.say is not None and clause.program not in _PRINT_NOTHING
    )
    prints = acts and not clause.setting & (Setting.DIVERTED | Setting.SILENT)
    return prints and bool(clause.program) and (clause.known or bool(clause.lead))


def _too_late(nodes: Sequence[Assignment], words: Sequence[Value]) -> tuple[Wording, ...]:
    """A command's words are expanded before its assignments are made."""
    runs = (s for word in words for s in word.segments if s.kind in ("parameter", "arithmetic"))
    used = {name for run in runs for name in re.findall(r"(?<![\w:-])\w+", run.inner)}
    if any(re.search(r"\$\*|\[\*\]\}", word.text) for word in words if not word.literal):
        used.add("IFS")
    stale = [Quote("$" + node.name) for node in nodes if node.name in used]
    return (
        (say("where {0} is expanded before the new value is set", listed(stale)),) if stale else ()
    )


def for_command(
    context: Context, assignments: Sequence[Assignment], words: Sequence[Value], clause: Clause
) -> Clause:
    """A command with the assignments that stand before it."""
    modifiers: list[Wording] = []
    settings = []
    for node in assignments:
        meaning = say("sets {0} for this command only", Quote(node.name))
        value = context.value(node.value)
        if node.name == "IFS" and clause.program == "read":
            split = say("splitting at {0}", filters.separator(value)) if value.text else None
            modifiers += [split] if split else []
            if (
                not split
                and len(words) > 2
                and all(w.text.isidentifier() for w in words[-2:])
                and words[-3].text in ("read", "-r")
            ):
                modifiers.append(say("though an empty `IFS` leaves it all in {0}", words[-2]))
            meaning = split or "keeps leading and trailing blanks, and splits nothing"
        else:
            settings.append(context.value(node.word))
        context.note(node.word, "assignment", meaning)
    tokens = (
        None
        if len(settings) < len(assignments)
        else concatenated(clause.tokens, ["env", *settings])
    )
    modifiers += [say("with {0} in the environment", settings)] if settings else []
    modifiers += _too_late(assignments, words)
    return replace(clause, modifiers=(*clause.modifiers, *modifiers), tokens=tokens)


def declaration(filling: Filling) -> Clause:
    context, call = filling.context, filling.call
    builtin = call.entry.name
    flags = {given.spelling for given in call.given}
    nodes = [assignment(Word(value.written, value.start)) for value in call.operands]
    names = [value for value, node in zip(call.operands, nodes, strict=True) if node is None]
    for name in names:
        context.note(name, "operand", "name to declare or look up")
    if call.operands[1:] and call.operands[0].text == "+r" and not flags and not any(nodes):
        text = "try to make {0} writable, which Bash refuses for a read-only variable"
        return Clause(say(text, names[1:]))
    if any(name.text.startswith("+") for name in names):
        raise Unfit
    if not any(nodes) and (special := _inquiry(builtin, flags, call.operands)):
        return special
    if (
        not call.operands
        or not flags <= {*_ATTRIBUTES, *_KINDS}
        or (builtin, flags) == ("export", {"-n"})
    ):
        raise Unfit
    implied = {"local": ["local"], "readonly": ["read-only"], "export": ["exported"]}.get(
        builtin, []
    )
    qualities = [*implied, *(word for flag, word in _ATTRIBUTES.items() if flag in flags)]
    noun = next((word for flag, word in _KINDS.items() if flag in flags), "variable")
    kind = " ".join(["the", *dict.fromkeys(qualities), noun])
    clauses = [_assigned(context, node, kind + " ") for node in nodes if node is not None]
    if [name.text for name in names] == ["-"] and builtin == "local":
        clauses.append(Clause("restore the shell options when the function returns"))
    elif any(not name.literal or "=" in name.text for name in names):
        verb = "export" if builtin == "export" and not flags else "declare"
        plural = "the variables" if verb == "export" else f"{kind}s"
        clauses.append(Clause(say(f"{verb} {plural} given by {{0}}", names)))
    elif names:
        text = f"declare {kind}{'s' if len(names) > 1 else ''} {{0}}"
        if not flags:
            exported = "export {0} to the commands that run from here"
            text = {"export": exported, "readonly": "make {0} read-only"}.get(builtin, text)
        clauses.append(Clause(say(text, names), obvious=not flags))
    captures = any(s.kind == "command" for value in call.operands for s in value.segments)
    stale = [
        note
        for index, node in enumerate(nodes[:_MAX_COMPARED])
        if node is not None
        for note in _too_late([node], call.operands[index + 1 :])
    ]
    whole = _together(clauses)
    return replace(
        whole,
        asides=(*whole.asides, *stale),
        cannot_fail=True,
        program="declaration" if captures else "",
    )


def _inquiry(builtin: str, flags: set[str], names: Sequence[Value]) -> Clause | None:
    """The uses of the declaration builtins that declare no variable."""
    listing = list(names)
    if not names:
        what = {"export": "exported ", "readonly": "read-only ", "local": "local "}.get(builtin, "")
        if flags <= {"-p"}:
            return Clause(gives=f"the {what}variables and their values")
        return Clause(gives="the names of all functions") if flags == {"-F"} else None
    functions = filters.noun(names, "function")
    if (builtin, flags) == ("export", {"-n"}) or flags == {"+x"}:
        return Clause(say("stop exporting {0}", listing))
    if (builtin, flags) == ("export", {"-f"}) or flags == {"-f", "-x"}:
        return Clause(say("export the {0} to child shells", functions))
    if (builtin, flags) == ("readonly", {"-f"}) or flags == {"-f", "-r"}:
        return Clause(say("make the {0} read-only", functions))
    if builtin in ("declare", "typeset") and flags in ({"-f"}, {"-F"}, {"-f", "-F"}, {"-p"}):
        defined = "{0} is declared" if "-p" in flags else "the function {0} is defined"
        if len(names) > 1:
            return None if "-F" in flags else Clause(gives=say("the definitions of {0}", listing))
        test = Test(say(defined, listing), say(defined.replace(" is ", " is not "), listing))
        gives = None if "-F" in flags else say("the definition of {0}", listing)
        return Clause(gives=gives, test=test)
    return None
