"""Simple commands: finds out what the first word names, and has the rest read accordingly."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module

from bash2com.flow.surprises import Pitfall
from bash2com.flow.view import View
from bash2com.glossary import entries
from bash2com.glossary.languages import by_program
from bash2com.phrasing import (
    assignments,
    breakdown,
    conditions,
    expansions,
    forms,
    known_values,
    pitfalls,
    redirections,
    step_files,
    unquoted,
)
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.filling import Filling, Unfit
from bash2com.phrasing.programs import builtins, refinements, twists
from bash2com.phrasing.programs.inputs import wrapped_program
from bash2com.semantics.arguments import HELP, VERSION, Call, manual_entry, read_call
from bash2com.semantics.commands import entry_of, program_name
from bash2com.semantics.values import Value, as_quoted, brace_expanded, joined
from bash2com.shell.tree import Simple
from bash2com.text.features import Feature, opens_with
from bash2com.text.wording import Quote, Wording, listed, marked_up

_LONGEST_OPTIONS = 200
_SUDO_VARIABLE = re.compile(r"\$(?:sudo|\{sudo(?::?-)?\})", re.IGNORECASE)
# Sourced libraries often define functions with these names, so a man page proves nothing.
_HELPER_NAMES = {
    "abort", "ask", "banner", "build", "check", "compose", "debug", "edit", "error", "fail",
    "header", "import", "info", "init", "line", "log", "main", "message", "notify", "open",
    "print", "prompt", "prove", "reset", "retry", "run", "say", "see", "setup", "skill", "start",
    "status", "stop", "success", "title", "try", "verify", "view", "warn", "write",
}  # fmt: skip
# They take their arguments as written, or as text whatever it holds.
_OWN_SYNTAX = frozenset({":", "[", "let", "test", *assignments.DECLARATIONS})


def _on_demand(program: str) -> Callable[[Filling], Clause | None]:
    """A reader that is large enough to slow the start of every other answer."""
    return lambda filling: import_module(f"bash2com.phrasing.programs.{program}").read(filling)


_LANGUAGES: dict[str, Callable[[Filling], Clause | None]] = {
    "awk": _on_demand("awk"),
    "jq": _on_demand("jq"),
    "sed": _on_demand("sed"),
    "xargs": _on_demand("xargs"),
    "set": builtins.set_,
    "trap": builtins.trap,
    "let": builtins.let,
    **dict.fromkeys(assignments.DECLARATIONS, assignments.declaration),
}


def simple(context: Context, node: Simple, stdin: Input) -> Clause:
    stdin = redirections.input_of(context, node.redirects, stdin)
    found = context.view.pitfalls(node) if context.view else []
    given = Input() if any(each.kind == "inner input" for each in found) else stdin
    words = [value for word in node.words for value in brace_expanded(context.value(word))]
    for word in node.words:
        expansions.note_shorthands(context, context.value(word))
    if Pitfall("noglob") in found:
        words = list(map(as_quoted, words))
    name = words[0].text if words else ""
    if not words and node.assignments:
        clause = assignments.plain(context, node)
    elif node.redirects and len(words) < 2 and name in ("", ":", "exec", "true"):
        return pitfalls.told(builtins.only_redirections(context, words, node.redirects), found)
    else:
        clause = _command(context, node, words, given)
    if words and node.assignments:
        clause = assignments.for_command(context, node.assignments, words, clause)
    if any("\N{NO-BREAK SPACE}" in word.unquoted for word in words if not word.text.isascii()):
        pasted = "where a no-break space joins two words into one"
        clause = replace(clause, asides=(*clause.asides, pasted), tokens=None)
    clause = redirections.applied(context, node.redirects, stdin, clause)
    return pitfalls.told(step_files.reworded(context, node, words, clause), found)


def _command(context: Context, node: Simple, words: Sequence[Value], stdin: Input) -> Clause:
    view = context.view
    if view and words[0].literal and (definitions := view.definitions(node, words[0].text)):
        return context.call(definitions, node, words, stdin)
    if (
        view
        and not words[0].literal
        and (clause := _in_variable(context, view, node, words, stdin))
    ):
        return clause
    if not words[0].literal or entry_of(words[0]) is None or words[0].text in _OWN_SYNTAX:
        return program(context, words, stdin)
    unread = replace(stdin)

    def read(within: Context, given: Sequence[Value]) -> Clause:
        return program(within, given, stdin if within is context else replace(unread))

    return known_values.read(context, node, words, read)


def _in_variable(
    context: Context, view: View, node: Simple, words: Sequence[Value], stdin: Input
) -> Clause | None:
    """A command whose program is in a variable, where the script gives that a known value."""
    name = words[0]
    values, sure = view.programs(node)
    if not values:
        return None
    may_be_sudo = not (sure and len(values) == 1) and all(v[:1] in ([], ["sudo"]) for v in values)
    if may_be_sudo and any(values) and words[1:] and words[1].text[:1] != "-":
        context.note(name, "command", marked_up("a command in a variable, which may hold `sudo`"))
        return _through(context, name, words[1:], stdin)
    held = [Quote(" ".join(value) or '""') for value in values]
    either = listed([*held, *([] if sure else ["what it is given from elsewhere"])], "or")
    meaning = ("a command in a variable, which holds ", either)
    if len(values) > 1:
        context.note(name, "command", meaning)
        breakdown.note_unknown(context, words[1:])
        worded = say("run {0} ({1}){2}", name, either, _with(words[1:]))
        return Clause(worded, known=False, obvious=True)
    spelled = [Value.of(word, name.start, name.start) for word in values[0]]
    if not (*spelled, *words[1:]) or (spelled and context.is_function(spelled[0].text)):
        return None
    clause = program(context, [*spelled, *words[1:]], stdin)
    context.note(name, "command", meaning)
    remark = say(f"{'as' if sure else 'if'} {{0}} is {{1}}", name, held[0])
    return replace(clause, asides=(*clause.asides, remark), tokens=None)


def program(context: Context, words: Sequence[Value], stdin: Input) -> Clause:
    name, *arguments = words
    plain = program_name(name)
    if not name.literal or name.prose is not None:
        return _computed(context, name, arguments, stdin)
    if plain in ("[", "test"):
        return conditions.test_command(context, name, arguments)
    if re.fullmatch(r"python[\d.]*", plain) and [a.text for a in arguments[:2]] == ["-m", "pip"]:
        context.note(name, "command", "run Python")
        context.note(arguments[0], "option", "run the module that follows as a program")
        return program(context, arguments[1:], stdin)
    if plain == ":" and arguments:
        return builtins.colon(context, name, arguments)
    manuals = not context.brief and plain not in _HELPER_NAMES
    entry = entries.lookup(plain) or (manual_entry(plain) if manuals else None)
    if entry is None:
        return _unknown(context, name, arguments)
    if entry.name == "find":
        from bash2com.phrasing.programs import find

        call = Call(entry, [(name, entry)])
        clause = find.read(context, call, arguments)
        clause = clause and twists.noted(clause, twists.in_find(arguments))
    else:
        call = read_call(entry, name, arguments, manuals)
        call.certain &= not twists.may_hold_options(call)
        clause = _called(context, call, stdin)
    return clause or _named_only(context, call, arguments)


def _unknown(context: Context, name: Value, arguments: Sequence[Value]) -> Clause:
    context.note(name, "command", None)
    at = wrapped_program(arguments)
    breakdown.note_unknown(context, arguments[:at])
    if re.match(r"[\w-]+ -", name.text):
        text = "look for one program named {0}, as the quotes keep those words together"
        return Clause(say(text, name), known=False)
    if at is not None and (inner := program(context, arguments[at:], Input())).known:
        passed = listed([*([joined(arguments[:at], as_written=True)] if at else []), "a command"])
        return Clause(say("run {0} with {1} that would {2}", name, passed, inner.action()))
    return Clause(("run ", name.quote, _with(arguments)), known=False, obvious=True)


def _called(context: Context, call: Call, stdin: Input) -> Clause | None:
    breakdown.note_options(context, call)
    if not call.certain:
        return None
    asked = {given.option for given in call.given}
    if asked in ({HELP}, {VERSION}) and not call.operands:
        what = "help" if HELP in asked else "version"
        names = joined([name for name, _ in call.names])
        return Clause(gives=say(f"the {what} of {{0}}", names))
    if asked & {HELP, VERSION}:
        return None
    if call.entry.name in _LANGUAGES:
        try:
            return _LANGUAGES[call.entry.name](Filling(context, call, stdin))
        except Unfit:
            return None
    if call.entry.name == "yq" and (queried := _on_demand("yq")(Filling(context, call, stdin))):
        return queried
    _count_newline(call, stdin)
    # The parsers of patterns are slow to import, and most programs take none.
    if takes_a_language := call.entry.name in by_program() or call.entry.name == "perl":
        from bash2com.phrasing.pieces import arguments as languages

        languages.note(context, call, stdin)
    fit = forms.choose(context, call, stdin)
    if fit is None:
        return None
    breakdown.note_roles(context, call, fit.filling)
    clause = unquoted.hedged(fit, languages.reworded(fit) if takes_a_language else fit.clause)
    return twists.told(call, refinements.refined(context, call, stdin, clause))


def _count_newline(call: Call, stdin: Input) -> None:
    """`echo` and `<<<` end their text with a newline, which a checksum or a byte count includes."""
    name, source = call.entry.name, stdin.source
    exact = (
        name.endswith("sum")
        or name in ("base32", "base64", "od", "xxd")
        or (name == "wc" and call.has("-c", "-m"))
    )
    if (
        exact
        and source
        and source.prose
        and opens_with(source.prose, Feature.TEXT)
        and not call.has("--decode", "--check")
    ):
        stdin.source = replace(source, prose=(source.prose, " plus a newline"))


def _named_only(context: Context, call: Call, arguments: Sequence[Value]) -> Clause:
    """The little that is certain of a call which no form accounts for."""
    if call.entry.name not in ("find", *assignments.DECLARATIONS):
        breakdown.note_operands(context, call)
    names = [name for name, _ in call.names]
    rest = [value for value in arguments if not any(value is name for name in names)]
    purpose = (" (", marked_up(call.entry.purpose), ")") if call.entry.purpose else ()
    return Clause(("run ", joined(names), purpose, _with(rest)), known=False, obvious=True)


def _computed(context: Context, name: Value, arguments: Sequence[Value], stdin: Input) -> Clause:
    context.note(name, "command", "a command whose name is only known when the script runs")
    if name.written in ('"$@"', '"${@}"') and not arguments:
        return Clause("run the arguments as a command")
    if _SUDO_VARIABLE.fullmatch(name.written) and arguments and arguments[0].text[:1] != "-":
        return _through(context, name, arguments, stdin)
    breakdown.note_unknown(context, arguments)
    whole = len(name.segments) == 1 and name.segments[0].kind == "parameter"
    what = say("the command in {0}", name) if whole else name.quote
    return Clause(("run ", what, _with(arguments)), known=False, obvious=True)


def _through(context: Context, name: Value, arguments: Sequence[Value], stdin: Input) -> Clause:
    inner = context.wrapped(arguments, stdin)
    through = say("through the command in {0}, if any", name)
    return replace(inner, modifiers=(*inner.modifiers, through), tokens=None)


def _with(arguments: Sequence[Value]) -> Wording:
    """Nothing else is said of them, so a run of options is quoted at greater length."""
    if sum(value.text.startswith("-") for value in arguments) > 2:
        return (" with ", joined(arguments, as_written=True, longest=_LONGEST_OPTIONS))
    return (" with ", joined(arguments, as_written=len(arguments) > 1)) if arguments else ()
