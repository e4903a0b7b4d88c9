"""The headlines of an assignment, which may call its variable by the words of its name."""

import re
from collections.abc import Iterator, Sequence

from bash2com.flow.functions import printing
from bash2com.flow.functions.steps import command_of
from bash2com.phrasing import expansions, idioms
from bash2com.phrasing.assignments import DECLARATIONS
from bash2com.phrasing.clause import Clause
from bash2com.phrasing.context import Context
from bash2com.phrasing.headlines import commands, gists, identifiers, pipelines, things
from bash2com.phrasing.headlines.abridging import abridged
from bash2com.phrasing.headlines.gists import Gist
from bash2com.semantics.values import Value
from bash2com.shell import tree, walk
from bash2com.shell.words import assignment
from bash2com.text.features import Feature, has
from bash2com.text.forks import Grammar, Way, fork, optional
from bash2com.text.wording import Quote, listed

_DEFAULT = re.compile(r"\$\{(\w+):?[-=](.+)\}", re.DOTALL)
# What an expansion does to a variable that is given its result.
_TRIMS = {
    "#?": ("drop the first character of ", ""),
    "%?": ("drop the last character of ", ""),
    "%/": ("drop a trailing slash from ", ""),
    "#/": ("drop a leading slash from ", ""),
    "%.*": ("cut ", " at its last dot"),
    "%%.*": ("cut ", " at its first dot"),
    "%% *": ("cut ", " at its first space"),
    "#* ": ("drop the first space-separated field of ", ""),
    "##*/": ("drop the directories from ", ""),
    "%/*": ("cut ", " at its last slash"),
}
_MOST_SOURCES = 2
_SUPPLIERS = ("echo", "printf")


def assigned(context: Context, node: tree.Simple) -> Sequence[tree.Assignment | None]:
    """What a command assigns, if that is all that it does. None stands for a bare name."""
    name, given = command_of(node)
    if not node.words:
        return node.assignments
    if name not in DECLARATIONS or node.assignments or context.is_function(name):
        return ()
    options = "".join(word.text[1:] for word in given if word.text[0] in "-+")
    if set(options) - set("grxaA") or any(word.text[0] == "+" for word in given):
        return ()
    return [assignment(word) for word in given if word.text[0] != "-"]


def target(variable: str) -> Grammar:
    name = identifiers.named(variable)
    return fork((Quote(variable), 0), (name.definite, name.loss)) if name else Quote(variable)


def gist(context: Context, node: tree.Simple, read: gists.Read) -> Gist:
    clause, done = commands.clause_of(context, node), gists.deeds_of(context, node)
    ways: list[Way] = [(abridged(clause.action(), exact=True), 0)]
    found = assigned(context, node)
    nodes = [each for each in found if each]
    around = context.view.surroundings(node) if context.view else None
    is_plain = (
        commands.is_as_it_seems(context, node)
        and not has(clause.asides, Feature.DOUBTS)
        and not any(around and set(around.attributes(n.name)) & set("nilu") for n in nodes)
    )
    verb = "export" if command_of(node)[0] == "export" else "set"
    acts = bool(done.changes or done.deletions)
    if is_plain and len(nodes) == 1:
        ways += _one(context, nodes[0], verb, clause, read if acts else None)
    elif is_plain and nodes and not acts:
        names = [Quote(each.name) for each in nodes]
        ways.append((abridged((verb, " ", listed(names))), 0.7 * len(names)))
    words = gists.owning_up(fork(*ways), done.deletions)
    variable = nodes[0].name if len(nodes) == 1 else ""
    if acts:
        return Gist(words, rank=done.rank, deletes=done.deletions, variable=variable)
    return Gist(words, "note", 2 if nodes else 0, variable=variable)


def _one(
    context: Context,
    node: tree.Assignment,
    verb: str,
    clause: Clause,
    read: gists.Read | None,
) -> Iterator[Way]:
    what = target(node.name)
    if node.elements is not None:
        if not node.elements or read:
            return
        items = abridged(("add ", listed(context.value(each).quote for each in node.elements)))
        if node.appends:
            yield (items, " to ", what), 0
            yield ("extend ", what), 1.8
        else:
            count = len(node.elements)
            is_sure = all(context.value(e).literal and "*" not in e.text for e in node.elements)
            size = f" to a list of {count}" if is_sure and count > 2 else " to a list"
            yield (verb, " ", what, optional(size, 0.9)), 1.4
            run = context.value(node.elements[0]).expansion if count == 1 else None
            body = context.inside(run) if run and run.kind == "command" else None
            if tools := body and _tools(context, body):
                yield ("fill ", what, " from ", tools), 0.6
            if is_sure and count > 2:
                first = abridged(context.value(node.elements[0]).quote, exact=True)
                yield (verb, " ", what, " to ", first, f" and {count - 1} more"), 1.0
        return
    value = context.value(node.value)
    run = value.expansion
    if run and run.kind == "command" and not node.appends and not run.in_this_shell:
        body = context.inside(run)
        yield from _captured(context, body, node.name, clause, read) if body else ()
    elif read:
        return
    elif node.appends or re.match(rf"\$\{{?{re.escape(node.name)}\b(?![:#%/^,\[-]).+", value.text):
        if not (run and run.kind == "parameter"):
            if (name := identifiers.named(node.name)) and name.is_place:
                what = Quote(node.name)  # It is the path that grows, and not the file.
            yield ("add to " if node.appends else "extend ", what), 2.0
            own = rf"^\$(?:{re.escape(node.name)}\b|\{{{re.escape(node.name)}\}})"
            added = value.text if node.appends else re.sub(own, "", value.text)
            if (added := added.strip(" ")) and "\n" not in added and "'" not in node.value.text:
                yield ("append ", Quote(added), " to ", what), -0.3
    else:
        yield from _valued(context, node.name, value, verb)


def _valued(context: Context, variable: str, value: Value, verb: str) -> Iterator[Way]:
    what, run = target(variable), value.expansion
    name = identifiers.named(variable)
    if value.text.startswith(("/", "~/")) and name and not name.holds_a_path:
        what = Quote(variable)  # `DB_PASSWORD=/run/secret` sets no password.
    default = _DEFAULT.fullmatch(value.text) if run and run.kind == "parameter" else None
    if default and default[1] == variable:
        yield (
            ("default ", what, abridged((" to ", value.group(default, 2).quote), exact=True)),
            -0.3,
        )
        yield ("give ", what, " a default"), 1.6
        return
    own = run.inner.partition(variable) if run and run.kind == "parameter" else None
    if own and not own[0] and own[2] in _TRIMS and verb == "set":
        before, after = _TRIMS[own[2]]
        yield (before, Quote(variable), after), -0.5
    described = idioms.described(context, value) if value.text else "an empty string"
    is_sum = run is not None and run.kind == "arithmetic"
    link = " as " if verb == "export" else " to "
    if run and re.fullmatch(r"\d(?::?[-?].*)?", run.inner) and run.kind == "parameter":
        argument = expansions.value_of_variable(run.inner[0])
        has_default = re.match(r"\d:?-.", run.inner)
        yield (
            ("take ", what, " from ", abridged(argument), ", if given" if has_default else ""),
            (0.8 if has_default else -0.2),
        )
    elif default:
        yield ("take ", what, " from ", Quote("$" + default[1]), " or a default"), 1.0
    if in_words := not identifiers.in_variable(value.text) or identifiers.in_variable(
        value.text
    ) != identifiers.named(variable):
        yield (verb, " ", what, abridged((link, described), exact=True)), 0
    if sources := _sources(value, variable) if in_words else None:
        making = "compute " if is_sum else "derive " if run else "form "
        # A file's path is made, and not the file.
        is_a_file = name and name.is_place and not name.is_directory and "/" in value.text
        made = fork((Quote(variable), 0), ((name.definite, " path"), name.loss)) if name else what
        yield (making, made if is_a_file else what, abridged((" from ", listed(sources)))), 1.3
    if printing.kind_of(value.text) == "message" and value.text.count(" ") > 7 and not run:
        starts = things.beginnings(things.tidied(value.text))
        yield from (((verb, " ", what, link, q), loss) for q, loss in starts if loss)
    yield ("compute" if is_sum else verb, " ", what), 4.2


def _sources(value: Value, own: str) -> list[Quote]:
    """The few variables that a value is made from, if nothing else goes into it."""
    if value.literal or re.search(r"\$\((?!\()|`|\$\{?[\d@*!#?$]", value.text):
        return []
    is_sum = value.expansion is not None and value.expansion.kind == "arithmetic"
    names = list(
        dict.fromkeys(re.findall(r"\b([A-Za-z_]\w*)" if is_sum else r"\$\{?(\w+)", value.text))
    )
    is_copy = identifiers.VARIABLE.fullmatch(value.text)
    called = {identifiers.named(name) or name for name in names}
    fits = len(names) <= _MOST_SOURCES and not is_copy
    fits &= (identifiers.named(own) or own) not in called
    return [Quote("$" + name) for name in names] if fits else []


def _captured(
    context: Context,
    body: tree.Body,
    variable: str,
    clause: Clause,
    read: gists.Read | None,
) -> Iterator[Way]:
    what = target(variable)
    first = body[0].pipelines[0]
    if not clause.known and any(commands.speaks_of_deleting(context, s) for s in walk.stages(body)):
        return
    ignored = [command_of(each.stages[0])[0] for each in body[0].pipelines[1:] if each.stages]
    is_one = len(body) == 1 and len(ignored) < 2 and bool(first.stages)
    has_fallback = ignored not in ([], ["true"], [":"])
    is_one &= all(word.text == "||" for word in body[0].operators) and not first.prefixes
    name, given = command_of(first.stages[0]) if is_one else ("", ())
    if name == "mktemp" and not has_fallback and len(first.stages) == 1 and clause.known:
        options = "".join(
            word.text[1:2] + word.text[2:] * (word.text[1:2] != "-")
            for word in given
            if word.text[0] == "-"
        )
        if set(options) <= set("dtpq"):
            yield "create a temporary " + ("directory" if "d" in options else "file"), 0
        return
    found = pipelines.source(context, first.stages) if is_one else None
    opening, files = command_of(first.stages[0]) if first.stages else ("", ())
    if opening in (".", "source") and len(files) == 1 and ignored == ["echo"] and not read:
        yield ("get ", what, abridged((" from ", context.value(files[0]).quote))), 0.6
    tools = _tools(context, body)
    if read:
        if found and found.verbs:
            fetching = read((gists.alone(first._replace(stages=first.stages[:1], pipes=())),))
            yield (fetching.words, ", and keep the filtered output in ", what), 0.3
        else:
            yield (read(body).words, ", and keep the output in ", what), 0.3
        if not gists.deeds_of(context, body[0]).only_fetches:
            kinds = {effect.kind for effect in gists.deeds_of(context, body[0]).changes}
            if tools and kinds <= {"download", "process", "run"}:
                yield ("get ", what, " by running ", tools), 3.0
            return
    if found is None:
        yield (("get ", what, " with ", tools), 1.8) if tools else (("work out ", what), 4.2)
        return
    inner = pipelines.clause_of(context, first)
    if inner.gives is not None and not (inner.lead or inner.compound or has_fallback):
        is_text = inner.program in ("sed", "awk", "tr", "cat", "envsubst")
        if not is_text:
            yield ("set ", what, abridged(inner.modified((" to ", inner.gives)), exact=True)), 0
            yield abridged(inner.modified(("get ", inner.gives)), exact=True), 0.6
    opening_code = context.source[first.stages[0].start : first.stages[0].end] * (
        name in _SUPPLIERS
    )
    loss = 1.0 + 0.15 * len(found.verbs)
    last = context.source[first.stages[-1].start : first.stages[-1].end]
    if re.fullmatch(r"wc -l|e?grep -\w*c\b.*", last):
        which = "certain lines from " if found.verbs[1:] or last[0] != "w" else "the lines from "
        yield ("count ", which, found.words, optional((" into ", what), 0.7)), loss - 0.4
    picks = re.fullmatch(r"(?:head|tail) -(?:n ?)?1", last) and "extract" not in found.verbs
    verb = "extract " if found.verbs[-1:] == ["extract"] else "pick " if picks else "get "
    other = optional(" or a fallback", 0.8) if has_fallback else ()
    if found.verbs and tools and re.search(rf"\$\{{?{re.escape(variable)}\b", opening_code):
        yield ("rework ", what, " with ", tools), loss
    elif found.verbs or (short := commands.program(first.stages[0])) is None:
        yield (verb, what, " from ", found.words, other), loss
    else:
        yield (verb, what, " from ", short, other), 2.0 if inner.known else 0.6
    yield ("get ", what), 4.2


def _tools(context: Context, body: tree.Body) -> Grammar | None:
    """The few programs that some code runs. Filters count only if there is nothing else."""
    stages = list(walk.stages(body))
    if any(walk.bodies(each) or gists.deeds_of(context, each).deletions for each in stages):
        return None
    named = list(dict.fromkeys(filter(None, map(commands.program, stages))))
    named = [] if Quote("pwd") in named else named
    if not stages or not (commands.program(stages[0]) or command_of(stages[0])[0] in _SUPPLIERS):
        return None
    main = [each for each in named if not pipelines.is_a_filter(each.text)] or named
    return abridged(listed(main), exact=True) if 0 < len(main) <= _MOST_SOURCES else None
