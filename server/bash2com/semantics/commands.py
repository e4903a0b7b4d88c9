"""The facts of one simple command whose words are known as far as they can be."""

import re
from collections.abc import Sequence

from bash2com.glossary import entries
from bash2com.glossary.effects import Rule
from bash2com.glossary.entries import Entry
from bash2com.semantics import programs, signs
from bash2com.semantics.arguments import HELP, VERSION, Call, read_call
from bash2com.semantics.declared import declared
from bash2com.semantics.facts import (
    UNDECLARED,
    UNKNOWN_OPTION,
    UNKNOWN_PROGRAM,
    Facts,
    Nested,
    effect_on,
)
from bash2com.semantics.values import Value

# A program anywhere else may be anything, whatever it is called.
_SYSTEM_PROGRAM = re.compile(r"(?:/usr(?:/local)?)?/(?:s?bin|libexec)/([^/]+)")
_PYTHON_3 = re.compile(r"python3\.\d+")
_WRAPPED = Rule("run", how="command")
_HARMLESS_IN_A_DRY_RUN = ("read", "download", "privilege")
# An unknown wrapper has few arguments of its own.
_WRAPPER_WORDS = 8


def program_name(word: Value) -> str:
    """The name that the glossary would know it by."""
    if word.text.isalnum():
        return word.text
    system = _SYSTEM_PROGRAM.fullmatch(word.text)
    name = system[1] if system else word.text
    return "python3" if _PYTHON_3.fullmatch(name) else name


def entry_of(word: Value) -> Entry | None:
    entry = entries.lookup(program_name(word)) if word.literal else None
    return entries.lookup("find") if entry and entry.same_as == "find" else entry


def facts_of(words: Sequence[Value], piped: bool) -> Facts:
    facts = _facts_of(words, piped)
    if not (facts.call and facts.call.names[0][0] is not words[0]):  # `python -m pip` has them.
        signs.add(facts, program_name(words[0]), words[1:], piped)
    return facts


def _facts_of(words: Sequence[Value], piped: bool) -> Facts:
    name, *arguments = words
    entry = entry_of(name)
    if entry is None:
        return Facts(effects=[effect_on(UNKNOWN_PROGRAM, name)], nested=maybe_wrapped(arguments))
    if entry.name.startswith("python") and [a.text for a in arguments[:2]] == ["-m", "pip"]:
        return facts_of(arguments[1:], piped)
    if entry.name == "find":
        return programs.find(Call(entry, [(name, entry)]), arguments)
    call = read_call(entry, name, arguments)
    if any(given.option in (HELP, VERSION) or given.spelling == "--help" for given in call.given):
        return Facts(call)
    if call.option_variables and not call.operands:
        call.operands = call.option_variables  # Their names may mislead.
    facts = declared(call, piped)
    if read := programs.READERS.get(call.entry.name):
        read(call, facts)
    elif call.entry.effects is None:
        facts.effects.append(effect_on(UNDECLARED, name))
    if call.is_dry_run:
        kept = (e for e in facts.effects if e.kind in _HARMLESS_IN_A_DRY_RUN)
        # It may ask a server, and fetches nothing to keep.
        facts.effects = [
            e._replace(certain=False, doubt="dry run") if e.kind == "download" else e for e in kept
        ]
        facts.nested = []
    if not call.certain or call.option_variables:
        _doubt(facts, "option" if any(given.option is None for given in call.given) else "")
        facts.effects.append(effect_on(UNKNOWN_OPTION, name))
    return facts


def _doubt(facts: Facts, doubt: str) -> None:
    facts.effects = [effect._replace(certain=False, doubt=doubt) for effect in facts.effects]
    facts.nested = [nested._replace(certain=False, doubt=doubt) for nested in facts.nested]
    if doubt:
        # The unknown option may have taken the word that seems to be the command.
        for nested in [n for n in facts.nested if n.rule.how == "command" and n.words]:
            if entry_of(nested.words[0]) is None:
                more = maybe_wrapped(nested.words[1:], obvious_only=False)
                facts.nested += (each._replace(place=nested.place, doubt=doubt) for each in more)


def maybe_wrapped(arguments: Sequence[Value], obvious_only: bool = True) -> list[Nested]:
    """The command that an unknown program's arguments may be.

    `tool rm x` is as likely a subcommand, so only `--`, an option of `rm` or `sudo` gives it away.
    """
    for index, word in enumerate(arguments[:_WRAPPER_WORDS]):
        entry = entry_of(word)
        if entry is None or entry.builtin or not arguments[index + 1 :]:
            continue
        call = read_call(entry, word, arguments[index + 1 :])
        set_apart = index > 0 and arguments[index - 1].text == "--"
        obvious = call.certain and (bool(call.given) or len(call.names) > 1 or word.text == "sudo")
        if set_apart or obvious or not obvious_only:
            return [Nested(_WRAPPED, arguments[index:], certain=False, doubt="wrapper")]
    return []
