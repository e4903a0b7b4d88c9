"""Fills a glossary entry's templates from a call, keeping track of the options that they word."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from bash2com.glossary.entries import Entry, Option
from bash2com.glossary.templates import Field, PhraseName, Template, Term, condition, template
from bash2com.phrasing.clause import Clause, Setting, Tokens, concatenated, say
from bash2com.phrasing.context import ITEM_PRONOUNS, Context, Input
from bash2com.phrasing.filters import FILTERS, plural
from bash2com.semantics.arguments import Call
from bash2com.semantics.conditions import Subject
from bash2com.semantics.values import Value, shortened
from bash2com.text.features import Feature, marked, takes_pronoun
from bash2com.text.wording import Quote, Wording, listed

_CHANGE_USER = ("sudo", "doas", "su", "runuser")
_OF_A_MACHINE = ("HOME", "HOSTNAME", "PATH", "PWD", "SHELL", "USER", "?", "$", "!")
_RUN_ELSEWHERE = ("ssh", "docker", "kubectl")


def _expanded_here(sent: Iterable[Value]) -> list[Wording]:
    """In code for another machine, the expansions that seem to be that machine's."""
    local = dict.fromkeys(
        Quote(shortened(run.source.text))
        for value in sent
        for run in value.segments
        if run.kind == "command" or (run.kind == "parameter" and run.inner in _OF_A_MACHINE)
    )
    return [say("with {0} expanded on this machine first", listed(local))] if local else []


@lru_cache(maxsize=256)
def _in_order(entry: Entry) -> list[Option]:
    return list(dict.fromkeys(o for each in entry.lineage() for o in each.options.values()))


class Unfit(Exception):
    """A template cannot be filled from this call."""


@dataclass
class Filling:
    """One attempt to word a call. It records what the words have accounted for."""

    context: Context
    call: Call
    stdin: Input
    roles: Mapping[str, Sequence[Value]] = field(default_factory=dict)
    used: set[Option] = field(default_factory=set)
    rows: set[tuple[str, str]] = field(default_factory=set)
    inner: dict[Value, tuple[Clause, Sequence[Value]]] = field(default_factory=dict)
    reads_input: bool = False

    def use(self, *spellings: str) -> None:
        self.used.update(filter(None, map(self.call.entry.option, spellings)))

    def holds(self, text: str, groups: dict[str, Value]) -> bool:
        subject = Subject(self.call, self.roles, self.stdin.open)
        return all(self._term(subject, term, groups) != term.negated for term in condition(text))

    def _term(self, subject: Subject, term: Term, groups: dict[str, Value]) -> bool:
        found = [name for name in term.names if subject.relates(name, term, groups)]
        if found and not term.negated:
            # Which of several alternatives was given is still to be said, if it has words.
            options = filter(None, map(self.call.entry.option, found))
            self.used.update(o for o in options if len(term.names) == 1 or not o.say)
            self.reads_input |= "piped" in found
        return bool(found)

    def fill(self, text: str, groups: Mapping[str, Value], own: Option | None = None) -> Wording:
        return self._fill(template(text), groups, own, ())

    def _fill(
        self, pieces: Template, groups: Mapping[str, Value], own: Option | None, before: Wording
    ) -> Wording:
        filled: list[Wording] = []
        for piece in pieces:
            if isinstance(piece, Field):
                filled.append(self._field(piece, groups, own, (before, *filled)))
            elif isinstance(piece, PhraseName):
                filled.append(self._phrase(piece.name, groups, (before, *filled)))
            else:
                filled.append(piece)
        return tuple(filled)

    def _phrase(self, name: str, outer: Mapping[str, Value], before: Wording) -> Wording:
        owner = next(entry for entry in self.call.entry.lineage() if name in entry.phrases)
        for when, text in owner.phrases[name].items():
            used, rows, groups = set(self.used), set(self.rows), dict(outer)
            try:
                if self.holds(when, groups):
                    self.rows.add((f"{owner.name} <{name}>", when))
                    return self._fill(template(text), groups, None, before)
            except Unfit:
                pass
            self.used &= used
            self.rows &= rows
        raise Unfit

    def _field(
        self, piece: Field, groups: Mapping[str, Value], own: Option | None, before: Wording
    ) -> Wording:
        values = self._values(piece.name, groups, own)
        if not values:
            raise Unfit
        if piece.filter == "script" or (piece.name == "command" and not piece.filter):
            return self._embedded(values, as_script=bool(piece.filter))
        worded = FILTERS[piece.filter](values, piece.argument)
        if worded is None:
            raise Unfit
        if values[0].prose not in ITEM_PRONOUNS or takes_pronoun(before):
            return worded
        if piece.filter != "noun":
            return "named by each one"
        return f"{plural(piece.argument)} listed"

    def _values(
        self, name: str, groups: Mapping[str, Value], own: Option | None
    ) -> Sequence[Value]:
        if name in groups:
            return [groups[name]]
        if name in self.roles:
            return self.roles[name]
        spelling, index = (name[:-2], int(name[-1]) - 1) if re.search(r"\.\d$", name) else (name, 0)
        option = self.call.entry.option(spelling) if spelling else own
        if option:
            self.used.add(option)
        return [g.values[index] for g in self.call.given if g.option is option and g.values[index:]]

    def _embedded(self, values: Sequence[Value], as_script: bool) -> Wording:
        if as_script:
            clause = self.context.script(values, self.stdin, same_shell=self.call.entry.builtin)
        else:
            clause = self.context.wrapped(values, self.stdin)
        self.inner[values[0]] = clause, values
        return clause.action()

    def modifiers(self) -> tuple[Wording, ...]:
        """Word the options that nothing else has accounted for."""
        worded = []
        for option in self._present():
            if option in self.used or option.minor or option.dry_run:
                continue
            if option.say is None:
                raise Unfit
            worded.append(marked(Feature.OF_AN_OPTION, self.fill(option.say, {}, option)))
        if self.call.option_variables:
            worded.append(say("with the options in {0}", self.call.option_variables))
        return tuple(dict.fromkeys(worded))

    def _present(self) -> list[Option]:
        """The options given, in the glossary's order: the written order does not matter."""
        given = {g.option for g in self.call.given}
        return [option for option in _in_order(self.call.entry) if option in given] if given else []

    def tokens(self, operands: Iterable[Value]) -> Tokens:
        tokens: list[Tokens] = [tuple(self.call.entry.name.split())]
        for option in self._present():
            if option in self.used or not option.minor:
                for given in self.call.given:
                    if given.option is option:
                        tokens += [option.spellings[:1], self._arguments(given.values)]
        tokens += [("$options", variable) for variable in self.call.option_variables]
        return concatenated(*tokens, self._arguments(list(operands)))

    def _arguments(self, values: Sequence[Value]) -> Tokens:
        runs: list[Tokens] = []
        index = 0
        while index < len(values):
            if values[index] in self.inner:
                clause, covered = self.inner[values[index]]
                runs.append(clause.tokens)
                index += len(covered)
            else:
                runs.append((values[index],))
                index += 1
        return concatenated(*runs)

    def _setting(self, inner: Sequence[Clause]) -> Setting:
        name = self.call.entry.name
        setting = Setting.ELEVATED if name in _CHANGE_USER else Setting.PLAIN
        if inner and name.split()[0] in _RUN_ELSEWHERE:
            setting |= Setting.ELSEWHERE
        for wrapped in inner:
            setting |= wrapped.setting & ~Setting.DIVERTED
        return setting

    def finished(self, clause: Clause) -> Clause:
        """Add the remaining options, a dry run, and what wrapped commands bring with them."""
        dry_runs = {option for option in self._present() if option.dry_run}
        inner = [wrapped for wrapped, _ in self.inner.values()]
        if modifiers := self.modifiers():
            clause = replace(clause, modifiers=(*clause.modifiers, *modifiers))
        if inner and self.call.entry.name.split()[0] in _RUN_ELSEWHERE:
            sent = (value for _, values in self.inner.values() for value in values)
            clause = replace(clause, asides=(*clause.asides, *_expanded_here(sent)))
        if dry_runs - self.used:
            preview = say("do a dry run, changing nothing: {0}", clause.bare_action())
            clause = replace(clause, say=preview, gives=None, test=None)
        call = self.call
        operands = list(call.operands)
        if call.separator and any("--" in f.operands + f.when for f in call.entry.forms):
            operands.insert(call.before_separator, call.separator)
        return replace(
            clause,
            tokens=clause.tokens or self.tokens(operands),
            program=call.entry.name,
            inputs=tuple(self.roles.get("input", ())),
            setting=self._setting(inner),
            known=clause.known and all(i.known for i in inner),
            reads_input=clause.reads_input or self.reads_input or any(i.reads_input for i in inner),
        )
