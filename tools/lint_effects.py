"""The part of `lint_glossary.py` that checks declared effects."""

import re
from collections.abc import Iterator, Sequence
from typing import get_args

from bash2com.glossary.effects import HOWS, STANDARD_INPUT, Harm, Kind, Rule
from bash2com.glossary.entries import Entry
from bash2com.glossary.templates import condition
from bash2com.semantics import terms
from bash2com.semantics.commands import facts_of
from bash2com.semantics.facts import Effect, Nested
from bash2com.semantics.values import Value, value_of
from bash2com.shell import tree
from bash2com.shell.walk import Source, readable
from bash2com.shell.words import segments

_SAID_BY_KIND = ("run", "privilege", "decode")
_DECLARABLE = get_args(Kind)[: get_args(Kind).index("call")]


def faults(entry: Entry) -> Iterator[str]:
    spellings = {spelling for relative in entry.lineage() for spelling in relative.options}
    family = {spelling for relative in entry.family() for spelling in relative.options}
    for spelling in {s for group in entry.exclusive for s in group} - spellings - family:
        yield f"{entry.name}: {spelling} in `exclusive` is no option"
    for spelling in set(entry.overrules).union(*entry.overrules.values()) - spellings:
        yield f"{entry.name}: {spelling} in `overrules` is no option"
    for rule in entry.effects or ():
        patterns = [f.operands for f in entry.forms] if rule.operands is None else [rule.operands]
        roles = {role.rstrip("?*+") for pattern in patterns for role in pattern.split()}
        known = {*spellings, *roles, "", "piped", "--", STANDARD_INPUT, *"123456789"}
        for fault in _rule_faults(rule, known):
            yield f"{entry.name}: the effect {rule.does} {rule.target!r} {fault}"


def _rule_faults(rule: Rule, known: set[str]) -> Iterator[str]:
    terms_ = condition(f"{rule.when} {rule.input}")
    for pattern in (rule.match, *(term.argument for term in terms_ if term.relation == "~")):
        re.compile(pattern)
    named = re.findall(r"\{([^}]+)\}", rule.target) if "`" in rule.target else [rule.target]
    for name in {*named, rule.at, *(name for term in terms_ for name in term.names)} - known:
        yield f"names {name}, which is no option or role"
    problems = {
        "is of no kind": rule.does not in _DECLARABLE,
        "has a wrong `how`": rule.how not in HOWS.get(rule.does, ("",)),
        "needs `say`": not (rule.say or rule.does in _SAID_BY_KIND or rule.on_path),
        "needs a target, or `say`": not rule.target
        and ((rule.on_path and not rule.say) or rule.does == "run"),
        "needs both `harm` and `risk`, or neither": bool(rule.harm) != bool(rule.risk),
        "has a wrong `harm`": rule.harm not in (None, *get_args(Harm)),
        "has `{}` but no target": "{}" in rule.say + rule.risk and not rule.target,
        "may have no field but `{}`": bool(re.search(r"\{[^}]|<\w+>", rule.say + rule.risk)),
    }
    yield from (problem for problem, found in problems.items() if found)


def _facts(code: str) -> Iterator[Effect | Nested]:
    body = readable(code) or ()
    later = {id(s) for one in body for pipeline in one.pipelines for s in pipeline.stages[1:]}
    for node in Source(code).walk(body):
        if isinstance(node, tree.Simple) and node.words:
            piped = id(node) in later or any(r.operator[0] == "<" for r in node.redirects)
            yield from _run([value_of(word, segments(word)) for word in node.words], piped)


def _run(words: Sequence[Value], piped: bool) -> Iterator[Effect | Nested]:
    facts = facts_of(words, piped)
    yield from facts.effects
    for nested in facts.nested:
        yield nested
        if nested.rule.how == "command" and nested.words:
            yield from _run(nested.words, piped and nested.gets_input)


def unreached(family: Sequence[Entry]) -> Iterator[str]:
    reached = {fact.rule for entry in family for code in entry.examples for fact in _facts(code)}
    for entry in family:
        for rule in entry.effects or ():
            if rule not in reached:
                yield f"{entry.name}: no example reaches the effect {rule.does} {rule.when!r}"


def described(code: str) -> Iterator[str]:
    for fact in _facts(code):
        rule = fact.rule
        if isinstance(fact, Nested):
            target = " ".join(word.text for word in fact.words) or STANDARD_INPUT
        else:
            target = "" if fact.target is None else terms.shown(fact.target)
        traits = [rule.how, "tree" * rule.tree, rule.place, "possible" * (not fact.certain)]
        risk = f"{rule.harm}: {rule.risk}" if rule.harm else ""
        yield "→ " + " | ".join(filter(None, [rule.does, target, *traits, rule.say, risk]))
