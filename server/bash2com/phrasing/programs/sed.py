"""sed: its options and files, and the sentence for its script."""

from collections.abc import Iterator
from itertools import pairwise

from bash2com.languages import sed
from bash2com.languages.sed_samples import worked
from bash2com.languages.sed_text import plain
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.context import Piece
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.pieces import sed as sed_pieces
from bash2com.phrasing.programs import twists
from bash2com.phrasing.programs.inputs import ACROSS_FILES, files
from bash2com.phrasing.programs.sed_source import Source
from bash2com.phrasing.programs.sed_summary import LINE_COUNT, NOTHING, Summary, summary
from bash2com.phrasing.programs.sed_verbs import DELETE, STOP, Edit, in_turn
from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value
from bash2com.text.prose import Code
from bash2com.text.wording import Quote, Wording, listed

# Options under which the script's own words do not settle what comes out.
_CHANGE_OUTPUT = ("-f", "-i", "-z", "--posix", "--debug")


def read(filling: Filling) -> Clause:
    call = filling.call
    scripts, operands = call.values("-e"), call.operands
    if not call.has("-e", "-f"):
        if not operands or operands[0].splat or operands[0].prose is not None:
            raise Unfit
        scripts, operands = operands[:1], operands[1:]
    for suffix in call.values("-i"):
        if suffix.written:
            backup = "the backup's suffix" if suffix.text else "no backup"
            filling.context.note(suffix, "operand", f"{backup}; only BSD sed takes it as a word")
    inputs = files(filling, operands, call.has("-i"))
    quiet, in_place = call.has("-n"), call.has("-i")
    if in_place and not (operands and inputs):
        raise Unfit
    source = _source(call, scripts)
    quiet = quiet or bool(source and source.script.quiet)
    if not filling.context.brief:
        _take_apart(filling, scripts, source, quiet, filters=not (operands or inputs))
    try:
        if source is None or call.has("-f"):
            raise Unfit
        clause = _refused(source) or _worded(source, summary(source, quiet), inputs, call)
    except Unfit:
        clause = _unread(call, scripts, inputs, quiet, in_place)
    filling.use("-e", "-f", "-n", "-i")
    backups = [suffix for suffix in call.values("-i") if suffix.text]
    extra: tuple[Wording, ...] = (
        (say("keeping a backup with the suffix {0}", backups),) if backups else ()
    )
    worded = filling.finished(
        Clause(
            clause.say,
            clause.gives,
            modifiers=(*clause.modifiers, *extra),
            known=clause.known,
            obvious=not clause.known,
            reads_input=not inputs,
        )
    )
    notes = [*_in_patterns(source), *_swapped_back(source)] if source else []
    return twists.told(call, twists.noted(worded, notes))


def _swapped_back(source: Source) -> Iterator[Wording]:
    """`s/a/b/g; s/b/a/g` reads as a swap."""
    for first, second in pairwise(source.script.body):
        one, other = first.substitution, second.substitution
        if not (one and other and other.has("g")) or second.addresses or second.negated:
            continue
        old, new = one.pattern.program.text, other.pattern.program.text
        swaps = (plain(one.replacement), plain(other.replacement)) == (new, old)
        if swaps and old != new and (old + new).isalnum():
            yield say("which is no swap, as both end up as {0}", Quote(old))


def _in_patterns(source: Source) -> Iterator[Wording]:
    for pattern in (each for command in source.commands for each in command.patterns()):
        if not pattern.program.holes:
            yield from twists.in_regex(pattern.program.text, source.dialect == "basic")


def _unread(
    call: Call, scripts: list[Value], inputs: list[Value], quiet: bool, in_place: bool
) -> Clause:
    sources = [say("the `sed` script {0}", scripts)] if scripts else []
    sources += [say("the `sed` script in {0}", call.values("-f"))] if call.has("-f") else []
    modifiers = ("printing only what the script asks for",) if quiet else ()
    if in_place:
        edited = say("edit {0} in place with {1}", inputs, listed(sources))
        kept = ("keeping only what the script prints",) if quiet else ()
        return Clause(edited, modifiers=kept, known=False)
    worded = say("process {0} with {1}", inputs or "the lines", listed(sources))
    return Clause(worded, modifiers=modifiers, known=False)


def _source(call: Call, scripts: list[Value]) -> Source | None:
    if not scripts or any(script.prose is not None for script in scripts):
        return None
    parsed = sed.parse(sed.joined([script.program for script in scripts]))
    if parsed is None:
        return None
    return Source(parsed, scripts, "extended" if call.has("-E") else "basic", call.has("-z"))


def _take_apart(
    filling: Filling, scripts: list[Value], source: Source | None, quiet: bool, filters: bool
) -> None:
    context, call = filling.context, filling.call
    found = sed_pieces.pieces(source, quiet) if source else [[] for _ in scripts]
    for script, pieces in zip(scripts, found, strict=True):
        if not call.has("-e"):
            alone = pieces[0] if len(pieces) == 1 else Piece(script, "the `sed` script", pieces)
            context.note(script, "operand", alone.meaning)
            pieces = list(alone.pieces)
        context.take_apart(script, pieces)
    if source and filters and not call.has(*_CHANGE_OUTPUT) and not call.option_variables:
        example = worked(source.script, source.dialect, quiet)
        if example:
            context.example(*example)


def _refused(source: Source) -> Clause | None:
    """The usual slip: brackets written for the other kind of regex."""
    for command in source.commands:
        pattern = command.substitution.pattern if command.substitution else None
        if command.substitution is None or pattern is None or not pattern.program.text:
            continue
        parsed, wanted = source.regex(pattern), command.substitution.highest_group
        if parsed and not pattern.program.holes and wanted > parsed.groups:
            spelling = "(…)" if source.dialect == "extended" else "\\(…\\)"
            text = (
                f"fail, as {{0}} has no group {wanted} to refer to; here a group is written {{1}}"
            )
            return Clause(say(text, source.of(pattern), Code(spelling)))
    return None


def _worded(source: Source, whole: Summary, inputs: list[Value], call: Call) -> Clause:
    edits, picked, remarks, is_lines, hides_the_rest = whole
    done = [in_turn(edits, as_modifier=True)] if edits else []
    if call.has("-i"):
        return _in_place(whole, done, inputs)
    numbered = any(
        command.name == "=" or any(address.pattern is None for address in command.addresses)
        for command in source.commands
    )
    across = (ACROSS_FILES,) if numbered and len(inputs) > 1 and not call.has("-s") else ()
    modifiers = (*done, *remarks, *across)
    if picked == NOTHING:
        read = say("read {0} and ", inputs) if inputs else ()
        return Clause(
            (read, say("print nothing, as {0} hides all that the script does", Code("-n")))
        )
    if picked is not None and inputs:
        text = "{0} in {1}" if is_lines or picked == LINE_COUNT else "{0}, from {1}"
        return Clause(gives=say(text, picked, inputs), modifiers=modifiers)
    if picked is not None and is_lines:
        return Clause(say("keep only {0}", picked), modifiers=modifiers)
    if picked is not None:
        return Clause(gives=picked, modifiers=modifiers)
    instructions = in_turn(edits) if edits else "pass on every line"
    if inputs and not hides_the_rest:
        return Clause(gives=say("{0}", inputs), modifiers=modifiers)
    read = say("read {0} and ", inputs) if inputs else ()
    return Clause((read, instructions), modifiers=(*remarks, *across))


def _in_place(whole: Summary, done: list[Wording], inputs: list[Value]) -> Clause:
    if whole.picked == NOTHING:
        text = "empty {0}, editing in place: with {1}, the script prints nothing to keep"
        return Clause(say(text, inputs, Code("-n")))
    if whole.picked is not None:
        kept = say("keep only {0} in {1}, editing in place", whole.picked, inputs)
        return Clause(kept, modifiers=(*done, *whole.remarks))
    if whole.hides_the_rest or not whole.edits:
        raise Unfit
    instructions = in_turn(
        [Edit(DELETE, ("everything ", e.loses)) if e.verb == STOP else e for e in whole.edits]
    )
    edited = say("{0} in {1}, editing in place", instructions, inputs)
    return Clause(edited, modifiers=tuple(whole.remarks))
