"""Calls of the script's own functions: what each does with the arguments that it is given."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bash2com.flow.assigning import spreading
from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface, naming, printing
from bash2com.flow.functions.main_path import Given, given_by
from bash2com.flow.functions.steps import always_reached
from bash2com.flow.writes import ARGUMENTS
from bash2com.phrasing.clause import Clause, Test
from bash2com.phrasing.context import Context, Input
from bash2com.phrasing.functions import accounts, effects
from bash2com.phrasing.functions.accounts import Account
from bash2com.phrasing.functions.binding import is_many
from bash2com.phrasing.functions.body import Body
from bash2com.phrasing.functions.brevity import MOST_WORDS, cited, length
from bash2com.phrasing.functions.retelling import Reteller, Setting, retold
from bash2com.semantics.values import Value, joined
from bash2com.shell import tree
from bash2com.text.features import Feature, has
from bash2com.text.wording import Quote, Wording, listed, quotes, shorter, substituted

_MOST_DEFINITIONS = 4
_MOST_WORDS_INSIDE = 10
_LINKS = {"verb": " to ", "may": ", which ", "other": ": "}


class _Named(Quote):
    """A function whose call the sentence tells of, and does not just quote."""


def call(
    context: Context,
    definitions: Sequence[Definition],
    node: tree.Simple,
    words: Sequence[Value],
    stdin: Input,
) -> Clause:
    name, *arguments = words
    files = _files(context, definitions)
    named: Wording = (_Named(name.text), shorter((" from ", files), ((), 0.1)) if files else ())
    # Which of several definitions a call reaches is not known, so their comments must agree.
    said = {accounts.authors_comment(each) for each in definitions[:_MOST_DEFINITIONS]} - {""}
    comment = said.pop() if len(said) == 1 else ""
    whose = ("a function from ", files) if files else "a function of this script"
    context.note(
        name, "command", (whose, ("; its comment says ", cited(comment)) if comment else ())
    )
    if shadowed := _shadowed(context, definitions, words, stdin):
        return shadowed
    wrapped = _wrapped(context, definitions, node, named, stdin)
    for position, argument in enumerate(() if wrapped else arguments, 1):
        context.note(argument, "operand", _label(definitions, arguments, position))
    found, is_bound = _account(definitions, arguments, stdin, context.capturing)
    alone = node is context.alone and not node.redirects
    described = accounts.description(definitions[0], found) if len(definitions) == 1 else ()
    remark = accounts.appended(described)
    if found and found.clause and is_bound:
        if described and found.clause.compound:
            return _linked(("call ", named), Account((found.wording, remark), found.opening), alone)
        clause = _passed_on(found, named, alone, context.capturing)
        return replace(clause, asides=(*clause.asides, described)) if described else clause
    if wrapped:
        return wrapped
    if found is None:
        opening: Wording = ("call the function ", named, _with(arguments), remark)
        return Clause(opening, known=False, obvious=not remark)
    if is_bound:
        clause = _linked(("call ", named), found, alone=True)
        plainly = [(found.wording, 0.3)] if found.opening == "verb" else []
        return replace(clause, say=shorter(clause.bare_action(), *plainly))
    shown = {quote.text for quote in quotes(found.wording) if found.clause is None}
    given = () if all(each.text in shown for each in arguments) else _with(arguments)
    opening = ("call ", named, shorter(given, ((), 1.0)) if given else ())
    return _linked(opening, Account((found.wording, remark), found.opening), alone)


def glossed(
    wording: Wording, calls: Sequence[tuple[Sequence[Definition], Sequence[Value]]]
) -> Wording:
    """Adds what a function does, where a sentence only quotes the code that calls it."""
    shown = list(quotes(wording))
    if any(isinstance(quote, _Named) for quote in shown):
        return wording
    for definitions, (name, *arguments) in reversed(calls):
        quoted = any(name.text in quote.text for quote in shown)
        if not quoted or len(definitions) > 1 or definitions[0].step.scope.depth:
            continue
        found, _ = _account(definitions, arguments, Input(), capturing=False)
        if found and _is_tangled(found) and found.clause:
            found = accounts.outlined(definitions[0], _given(arguments)) or found
        if found:
            link = {"verb": " will ", "may": " ", "other": ": "}[found.opening]
            remark = accounts.appended(accounts.description(definitions[0], found))
            return (wording, " (", Quote(name.text), link, found.wording, remark, ")")
    return wording


def _shadowed(
    context: Context, definitions: Sequence[Definition], words: Sequence[Value], stdin: Input
) -> Clause | None:
    """A program that the script replaces with a function only on some condition."""
    if not all(each.step.scope.depth for each in definitions) or naming.is_unknown(words[0].text):
        return None
    clause = context.wrapped(words, stdin)
    other = ("or call the script's own ", Quote(words[0].text), " where that is defined")
    return replace(clause, modifiers=(*clause.modifiers, other), tokens=None)


def nested_call(
    reader: Reteller, definitions: Sequence[Definition], words: Sequence[Value], stdin: Input
) -> Clause:
    """A call in a function that is being retold, where few words are left for it."""
    name, *arguments = words
    if shadowed := _shadowed(reader, definitions, words, stdin):
        return shadowed
    if not reader.terse and (stops := _stopping(definitions, arguments)):
        return Clause(stops.wording)
    if all(map(printing.echoes, definitions)):
        echo = Value.of("echo", name.start, name.end)
        return reader.wrapped([echo, *arguments[: _echoed(definitions[0])]], stdin)
    if reader.owner and any(_sets_a_local(each, reader.owner) for each in definitions):
        reader.only_named += 1
        return Clause(("call ", name.quote, _with(arguments)), program="function")
    room = _MOST_WORDS_INSIDE if reader.terse else MOST_WORDS
    if (
        len(definitions) == 1
        and definitions[0] is not reader.owner
        and not printing.is_reporter(definitions[0])
    ):
        arm = _arm(definitions[0], arguments)
        setting = Setting(stdin.open, stdin.source, reader.capturing, reader.setting.depth + 1)
        # If it is long in general, reading it anew for these arguments would seldom pay.
        general = retold(definitions[0], arm, None, Setting(stdin.open, depth=setting.depth))
        short = general and retold(definitions[0], arm, _written(arguments), setting)
        misleads = short and short.returns and short.clause.test is None
        if short and not misleads and length(short.clause.action()) <= room:
            stdin.named = short.names_input
            return short.clause
    if all(map(printing.is_reporter, definitions)):
        found = accounts.shared([accounts.reported(d, _message(d, arguments)) for d in definitions])
        if found and found.opening == "verb":
            return Clause(found.wording)
    opening = ("call ", name.quote, _with(arguments))
    deletes = len(definitions) == 1 and any(
        p.stays for p in effects.points(Body(definitions[0], _given(arguments)))
    )
    if deletes or reader.commands == 1 or (reader.commands == 2 and not reader.terse):
        room = _MOST_WORDS_INSIDE if reader.terse else MOST_WORDS - length(opening)
        is_plain = len(definitions) == 1 and (deletes or not reader.setting.depth)
        if is_plain and (long := accounts.outlined(definitions[0], _given(arguments), room)):
            return _linked(opening, _filled(long, definitions[0], arguments), alone=False)
    reader.only_named += 1
    return Clause(opening, program="function")


def _sets_a_local(called: Definition, caller: Definition) -> bool:
    """One that the caller never reads: retold, that would pass for setting a global."""
    inner, outer = called.frame.graph, caller.frame.graph
    names = (inner.sets - inner.locals) & outer.locals
    runs = (run for step in outer.steps for run in step.expansions)
    return bool(names) and names.isdisjoint(n for r in runs for n in re.findall(r"\w+", r.inner))


def _echoed(definition: Definition) -> int | None:
    return None if interface.arguments(definition)[0].onwards else 1


def _account(
    definitions: Sequence[Definition], arguments: Sequence[Value], stdin: Input, capturing: bool
) -> tuple[Account | None, bool]:
    """What all the definitions do, and whether that is told with the arguments in their places."""
    if len(definitions) > _MOST_DEFINITIONS:
        return None, False
    if all(map(printing.is_reporter, definitions)):
        return accounts.shared(
            [accounts.reported(d, _message(d, arguments)) for d in definitions]
        ), True
    if all(map(printing.echoes, definitions)) and len({_echoed(d) for d in definitions}) == 1:
        shown = arguments[: _echoed(definitions[0])]
        clause = Clause(gives=joined(shown) if shown else "an empty line", obvious=True)
        return accounts.of_clause(clause), True
    if stops := _stopping(definitions, arguments):
        return stops, True
    setting = Setting(stdin.open, stdin.source, capturing)
    short = [retold(d, _arm(d, arguments), _written(arguments), setting) for d in definitions]
    if found := accounts.shared([each and accounts.of_clause(each.clause) for each in short]):
        stdin.named = all(each and each.names_input for each in short)
        return found, True
    general = [
        accounts.in_short(each, _arm(each, arguments)) or accounts.outlined(each, _given(arguments))
        for each in definitions
    ]
    found = accounts.shared(general)
    return found and _filled(found, definitions[0], arguments), False


def _stopping(definitions: Sequence[Definition], arguments: Sequence[Value]) -> Account | None:
    message = ("the message ", arguments[0].quote) if len(arguments) == 1 else None
    if len(arguments) > 1:
        message = ("a message made from ", joined(arguments, True))
    return accounts.shared([accounts.stopping(d, message or "a message") for d in definitions])


def _given(arguments: Sequence[Value]) -> Given:
    return given_by([tree.Word(each or "''", 0) for each in _written(arguments)])


def _arm(definition: Definition, arguments: Sequence[Value]) -> tree.Arm | None:
    if not arguments:
        return None
    given = (tuple(spreading(each.term) for each in arguments),)
    return definition.arm_for(lambda key: given if key == ARGUMENTS else None)


def _is_many(argument: Value) -> bool:
    return argument.splat or is_many(argument.written)


def _written(arguments: Sequence[Value]) -> tuple[str, ...]:
    return tuple(each.written or each.text for each in arguments)


def _filled(found: Account, definition: Definition, arguments: Sequence[Value]) -> Account:
    """An account with the arguments for the variables that hold them, where it names those."""
    counted = next((i for i, each in enumerate(arguments) if _is_many(each)), len(arguments))
    values: dict[str, str] = {}
    own = definition.frame.graph.sets
    for each in interface.arguments(definition):
        if not each.onwards and each.position <= counted and arguments[each.position - 1].text:
            text = arguments[each.position - 1].text
            if set(re.findall(r"\$\{?(\w+)", text)) & (own - {each.name}):
                continue  # It would be taken for the function's variable of that name.
            if each.name in interface.aliases(definition):
                values[each.name] = text
            if ARGUMENTS not in definition.frame.graph.sets:
                values[str(each.position)] = text

    def value(variable: re.Match[str]) -> str:
        return values.get(variable[1] or variable[2], variable[0])

    wording = found.wording
    changes = {
        quote: replace(quote, text=text)
        for quote in quotes(wording)
        if found.clause is None
        and (text := re.sub(r"\$(\d|[A-Za-z_]\w*)|\$\{(\w+)\}", value, quote.text)) != quote.text
    }
    if any(new in changes for new in changes.values()):
        return found
    for old, new in changes.items():
        wording = substituted(wording, old, new)
    return found._replace(wording=wording)


def _passed_on(found: Account, named: Wording, alone: bool, capturing: bool) -> Clause:
    """A retold call stands where its commands would, so that it fits a test or a pipeline."""
    clause = found.clause
    assert clause is not None
    via = shorter((" (via ", named, ")"), ((), 0.3))
    own = replace(clause, inputs=(), tokens=None, program="function", known=True)
    test = clause.test and Test((clause.test.holds, via), (clause.test.fails, via))
    if not clause.compound and (clause.say is None or clause.output() or clause.lead):
        say, gives = ((each, via) if each else None for each in (clause.say, clause.gives))
        return replace(own, say=say, gives=gives, test=test)
    if clause.compound:
        told = found._replace(clause=None) if capturing else found
        return replace(_linked(("call ", named), told, alone), reads_input=clause.reads_input)
    opening = ("call ", named, _LINKS[found.opening])
    does = (shorter(opening, ((), 0.3)) if found.opening == "verb" else opening, clause.say or ())
    return replace(
        own, say=does, gives=clause.gives and (clause.gives, via), test=test, obvious=False
    )


def _is_tangled(found: Account) -> bool:
    return found.opening != "verb" or has(found.wording, Feature.SEMICOLON, Feature.COLON)


def _linked(opening: Wording, found: Account, alone: bool) -> Clause:
    """Among other commands, brackets show where the words about the function end."""
    if not alone and (found.clause is None or _is_tangled(found)):
        link = {"verb": "to ", "may": "which ", "other": ""}[found.opening]
        plainly = (opening, _LINKS[found.opening], found.wording)
        bracketed = shorter((opening, " (", link, found.wording, ")"), (plainly, -0.1))
        return Clause(bracketed, program="function")
    several = has(found.wording, Feature.SEMICOLON, Feature.COLON, Feature.CONDITION, Feature.THEN)
    wording = (opening, _LINKS[found.opening], found.wording)
    return Clause(wording, program="function", compound=several)


def _wrapped(
    context: Context,
    definitions: Sequence[Definition],
    node: tree.Simple,
    named: Wording,
    stdin: Input,
) -> Clause | None:
    """`run rm -rf x`, where the function runs its arguments as a command."""
    found = [interface.runs_arguments(each) for each in definitions]
    if len({each and each[0] for each in found}) != 1 or not found[0]:
        return None
    own, inner = node.words[1 : found[0][0] + 1], node.words[found[0][0] + 1 :]
    if not inner or any(is_many(word.text) for word in (*own, inner[0])):
        return None
    values = [context.value(word) for word in own]
    for position, value in enumerate(values, 1):
        context.note(value, "operand", _label(definitions, values, position))
    clause = context.command(node._replace(assignments=(), words=inner, redirects=()), stdin)
    steps = [step for each in found if each for step in each[1]]
    sure = all(always_reached(each, steps) for each in definitions)
    told = accounts.of_clause(clause)
    if not sure and told.opening == "verb":
        told = Account(("may ", told.wording), "may")
    repeats = ", perhaps more than once" if any(step.scope.rounds for step in steps) else ""
    if length(told.wording) > 2 * MOST_WORDS:
        return None
    also = [p.wording for each in definitions for p in effects.points(Body(each)) if p.stays][:1]
    also += ["exit"] if any(interface.statuses(each).exited for each in definitions) else []
    whole = told._replace(wording=(told.wording, repeats, ("; may ", listed(also)) if also else ()))
    return _linked(("call ", named, _with(values)), whole, alone=True)


def _files(context: Context, definitions: Sequence[Definition]) -> Wording | None:
    """The sourced files that define it, if the script itself does not."""
    modules = [each.outer.module for each in definitions]
    if context.view and context.view.module in modules:
        return None
    return listed(dict.fromkeys(Quote(each.path.rpartition("/")[2]) for each in modules), "or")


def _label(definitions: Sequence[Definition], arguments: Sequence[Value], position: int) -> Wording:
    if any(map(_is_many, arguments[:position])):
        return "further arguments for the function"
    names = {
        next((a.name for a in interface.arguments(each) if a[::3] == (position, False)), "")
        for each in definitions
    }
    name = names.pop() if len(names) == 1 else ""
    return (f"argument {position}", (", which the function calls ", Quote(name)) if name else ())


def _message(reporter: Definition, arguments: Sequence[Value]) -> Wording:
    last = interface.arguments(reporter)[-1]
    arguments = arguments if last.onwards else arguments[: last.position]
    if len(arguments) == 1:
        return ("the message ", arguments[0].quote)
    return ("a message made from ", joined(arguments, True)) if arguments else "an empty message"


def _with(arguments: Sequence[Value]) -> Wording:
    return (" with ", joined(arguments, as_written=len(arguments) > 1)) if arguments else ()
