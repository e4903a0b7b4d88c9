"""Code that a command runs: an argument, its input, or a file."""

import re
from collections.abc import Sequence

from bash2com.flow import assigning, splitting, words
from bash2com.flow.cycles import FILE
from bash2com.flow.outcome import (
    UNREADABLE,
    UNSEEN_FILE,
    WAITING_CODE,
    WAITING_EVAL,
    Outcome,
    Site,
)
from bash2com.flow.words import INPUT, Values
from bash2com.flow.writes import SEPARATORS
from bash2com.glossary.effects import Rule
from bash2com.languages import sql
from bash2com.semantics import signs, terms
from bash2com.semantics.facts import Effect
from bash2com.semantics.terms import Term, Unknown
from bash2com.semantics.values import Value

# In code that is an argument, each character from this one on stands for an unknown stretch.
FIRST_HOLE = 0xF0000
MOST_HOLES = 0x1000
_FILE = Rule("run", how="file")
_SQL_CHANGES = {
    "drop": Rule("delete", on="data", say="delete {} with SQL", harm="loss",
                 risk="deletes {} and its data from the database"),
    "empty": Rule("delete", on="data", say="empty the table {}", harm="loss",
                  risk="deletes all rows of {} from the database"),
    "delete": Rule("delete", on="data", say="delete data from the table {}", harm="loss",
                   risk="deletes data from {} in the database"),
    "grant": Rule("permissions", on="user", say="grant database rights to {}", harm="access",
                  risk="gives {} full rights in the database"),
    "remove": Rule("delete", on="data", say="delete {} with SQL", harm="removal",
                   risk="removes {} from the database"),
    "overwrite": Rule("write", on="data", say="update every row of {}", harm="loss",
                      risk="overwrites values in every row of {}"),
    "publish": Rule("permissions", on="user", say="grant database rights to everyone",
                    harm="access", risk="gives rights to every user of the database"),
    "password": Rule("permissions", on="user", say="set the database password of {}",
                     harm="access", risk="changes how {} logs in to the database"),
    "logs": Rule("delete", on="data", say="delete the database's binary logs", harm="loss",
                 risk="deletes binary logs, which replicas and recovery need"),
    "unguard": Rule("configure", say="turn off checks on the table {}", harm="protection",
                    risk="turns off triggers or row security on {}"),
}  # fmt: skip
_UNTRAPPABLE = re.compile(r"(SIG)?(KILL|STOP)|9", re.IGNORECASE)


def spaced(values: Sequence[Value]) -> Term:
    return terms.joined([piece for value in values for piece in (" ", *value.term)][1:])


def run_as(site: Site, rule: Rule, values: Sequence[Value]) -> Outcome:
    if rule.how != "file":
        return _in_language(site, rule, spaced(values), named=bool(rule.say))
    path = values[0]
    if path.text in ("-", "/dev/stdin"):
        return site.only(Effect(rule, content=terms.any_of(site.input())))
    if site.piped and (only := terms.lone(path.term)) and only.spread:
        # With no arguments, `bash "$@"` runs its input.
        from_input = site.only(Effect(rule, content=terms.any_of(site.input())))
        return Outcome.one_of([site.only(_file(rule, path)), from_input])
    return site.only(_file(rule, path))


def _file(rule: Rule, path: Value) -> Effect:
    stream = terms.STREAM in terms.marks(path.term)
    content = (terms.content_of(path.term),) if stream else ()
    return Effect(rule, terms.bare(path.term), written=path.written, content=content)


def run_input(site: Site, rule: Rule) -> Outcome:
    codes = site.input()
    return Outcome.one_of([_in_language(site.without_input(), rule, code) for code in codes])


def _in_language(site: Site, rule: Rule, code: Term, named: bool = False) -> Outcome:
    """A rule with words of its own may have a name, such as a task's, in place of code."""
    if rule.how == "script":
        return run(site, code, same_shell=False)
    whole = terms.whole(code)
    outcome = site.only(Effect(rule, code if named else None, content=(whole,) if whole else ()))
    for change in sql.changes(terms.shown(code)) if rule.how == "sql" else ():
        name = (change.name,) if change.name else None
        outcome.effects.add(Effect(_SQL_CHANGES[change.kind], name, spot=site.spot))
    if rule.how == "code" and not named:
        for effect in signs.of_code(terms.shown(code)):
            outcome.effects.add(effect._replace(spot=site.spot))
        for line in signs.shell_commands(terms.shown(code)):
            outcome.effects.merge(run(site.without_input(), (line,), False).effects, certain=False)
    return outcome


def run(site: Site, code: Term, same_shell: bool, later: bool = False) -> Outcome:
    first = next((piece for piece in code if not isinstance(piece, str) or piece.strip()), "")
    holes = [piece for piece in code if not isinstance(piece, str)]
    if len(holes) > MOST_HOLES or site.is_spent():
        return site.past_a_bound()
    marks = iter(range(FIRST_HOLE, FIRST_HOLE + len(holes)))
    text = "".join(piece if isinstance(piece, str) else chr(next(marks)) for piece in code)
    graph = site.frame.module.graph_of(text)
    if graph is None:
        return site.only(Effect(UNREADABLE, content=(terms.derived("", [code]),)))

    def outside(key: str) -> Values:
        if key == INPUT:
            return tuple((term,) for term in site.input())
        if not same_shell:
            return splitting.USUAL if key == SEPARATORS else (words.unknown(key),)
        return (
            _when_trapped(site, key) if later else assigning.for_command(site.frame, site.step, key)
        )

    frame = site.frame.nested(graph, outside, site.spot, holes, same_shell, later)
    frame.runs = site.runs
    frame.piped = site.piped
    outcome = frame.total(graph.steps)
    outcome.output.append(lambda: frame.output(graph.output))
    if not same_shell:
        outcome.exits, outcome.may_stop, outcome.may_end = {}, False, False
    if isinstance(first, Unknown) and first.symbol and not later:
        # A call may fill it with any syntax.
        waiting = Effect(WAITING_EVAL if same_shell else WAITING_CODE, words=(code,))
        outcome.effects = site.only(waiting).effects
    return outcome.ending(same_shell and isinstance(first, Unknown))


def _when_trapped(site: Site, key: str) -> Values:
    """What a variable holds as a trap is set, or is given at any time."""
    frame = site.frame
    if frame.reach == "none" or not frame.same_shell or frame.has_own_functions:
        return (words.unknown(key),)
    is_inner = frame.is_body or frame.holes is not None or frame.module is not site.flow.root
    if is_inner or site.step.scope.subshell:
        # Here a substitution may be running it, and the variable's value may be waiting for that.
        return site.flow.globals.constant(key, False)
    ever = site.flow.anywhere(key)
    if any(len(items) == 1 and terms.lone(items[0]) for items in ever):
        return ever
    return words.merged(key, [*ever, *frame.value(site.step, key)])


def trap(site: Site, operands: Sequence[Value]) -> Outcome:
    if len(operands) < 2 or operands[0].text in ("", "-"):
        return Outcome()
    futile = [each.text for each in operands[1:] if _UNTRAPPABLE.fullmatch(each.text)]
    misused = [("signal", name) for name in futile]
    if len(futile) == len(operands) - 1:
        return Outcome(misused=misused)
    handler = run(site.without_input(), operands[0].term, same_shell=True, later=True)
    effects = handler.within(Effect(_FILE, certain=False, later="trap")).effects
    # As a substitution ends, its trap may still print.
    return Outcome(effects, [lambda: [(Unknown(""),)]], misused=misused)


def source(site: Site, path: Sequence[Value]) -> Outcome:
    if not path:
        return Outcome()
    if path[0].text == "/dev/stdin":
        return Outcome.one_of([run(site.without_input(), code, True) for code in site.input()])
    included = site.flow.included(site.spot) if site.frame.holes is None else None
    outcome = site.only(_file(_FILE if included else UNSEEN_FILE, path[0]))
    frame = site.frame
    returns = (
        included and frame.is_body and site.flow.cycles.joins(frame.owner, FILE + included.path)
    )
    if returns or frame.reach == "none":
        return site.past_a_bound().ending()
    if included and (whole := included.total()):
        outcome.ending(whole.may_end)
        outcome.effects.merge(whole.effects)
        outcome.exits.update(whole.exits)
    outcome.may_stop |= bool(outcome.exits)
    return outcome.ending(included is None)
