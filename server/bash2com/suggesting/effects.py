"""What each step of a command changes, and whether the request asked for that."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bash2com.reading import commands
from bash2com.reading.context import Input
from bash2com.reading.reader import Reader
from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.request import Literal, Request
from bash2com.suggesting.steps import Argument, Step
from bash2com.suggesting.words import mentions, table
from bash2com.wording import prose

# After these, what was there is gone.
IRREVERSIBLE = frozenset({"delete", "empty", "edit", "stop", "move", "permissions", "owner"})

_NEGATION = re.compile(
    r"(\bnot?|n't|\bdont|never|without|instead of|rather than|before|avoid|nothing)( \w+){0,2} $"
)
_ONLY_LOOKS = re.compile(
    r"(?:(?:please|just|only|now|can you|how (?:do i|can i|to)|i (?:want|need) to) )*"
    r"(list|show|print|display|count|find|search|look|locate|grep|which|what(?!.* command)|who"
    r"|where|when|why|is|are|does|did|has|should|check|see|view|tell|how (many|much|big)|preview"
    r"|simulate|dry|report|identify)s?\b"
)
_STARTS_A_CLAUSE = re.compile(r"(^|(\band|\bthen|,|\bwhile|\bby) )(\w+ly |also |force )?$")
_ONLY_A_TRIAL = re.compile(r"dry.?run|preview|simulat|pretend|would be|(not|n't) actually")
_UNCHANGED = re.compile(
    r"(without|not|n't) (\w+ )?(chang|modif|edit|touch|alter|sav|overwrit)|unchanged|intact"
)
# What follows "remove" when the files themselves are to stay.
_PART_OF_A_FILE = re.compile(
    r"(?: (?!in\b|from\b|files?\b|with\b|that\b|under\b|of\b|named\b)\S+){0,4} "
    r"((line|row|column|field|word|char\w*|letter|digit|number|space|tab|newline|comment|duplicate"
    r"|header|extension|suffix|prefix|permission|bit|quote|comma|occurrence)s?"
    r"|whitespace|access)\b(?! files?)"
)
_DELETES_OPERANDS = ("rm", "rmdir", "unlink", "shred")
_HAS_DESTINATION = ("cp", "mv", "rsync", "scp")
_WRITES = (">", ">|", "&>", "-fprint", "-fprint0", "-fprintf", "-fls")


class Deed(NamedTuple):
    step: Step
    effects: frozenset[str]  # The tables of `[effects]`, or "unknown" for any other risk.
    only_prints: bool


def deed_of(step: Step) -> Deed:
    written = any(_is_written(argument) for argument in step.arguments)
    appended = any(argument.option == ">>" for argument in step.arguments)
    effects = {"overwrite"} if written else set()
    if step.call is None:
        return Deed(step, frozenset(effects), not step.words and not written and not appended)
    clause = commands.program(Reader("", lambda _: None, brief=True), step.words, Input(step.piped))
    entry = step.call.entry
    wraps = any(inner.words[:1] and inner.words[0] in step.words for inner in step.nested)
    filters = entry.filter or "input" in entry.operands
    prints = clause.output() is not None or clause.say is None
    action = prose(clause.bare_action()) if clause.known else entry.purpose
    risks = [] if wraps else [re.sub("^can ", "", prose(risk)) for risk in clause.risks]
    verbs = risks if wraps or prints or (filters and not _packs(action)) else [action, *risks]
    tables = table("effects")
    named = {
        name for name, each in tables.items() if step.name in each.get("programs", "").split("|")
    }
    # For these, the program's name says it all: `chmod -x` "removes", but deletes nothing.
    if named - {"copy", "root"} or step.name == "dd":
        verbs = risks = []
    if not action.startswith("do a dry run"):
        effects |= named
        effects |= {name for name, each in tables.items() for verb in verbs if _begins(each, verb)}
    effects |= {"unknown" for risk in risks if not any(_begins(e, risk) for e in tables.values())}
    if step.name == "find" and step.call.has("-delete"):
        effects.add("delete")
    # Where the reading gave up, it has no risks to tell of these.
    if step.name in ("sed", "awk", "perl") and step.call.has("-i"):
        effects.add("edit")
    if step.name == "tee" and step.call.operands and not step.call.has("-a"):
        effects.add("overwrite")
    harmless = not effects and not appended and step.name != "tee"
    return Deed(step, frozenset(effects), harmless and (prints or filters or wraps))


def _packs(action: str) -> bool:
    return action.startswith(("compress", "decompress"))


def _begins(effect: dict[str, str], phrase: str) -> bool:
    return "verbs" in effect and re.match(rf"({effect['verbs']})(e?s)?\b", phrase) is not None


def _is_written(argument: Argument) -> bool:
    is_output = argument.option in _WRITES
    return is_output and not re.match("/dev/(null|tty|std)", argument.value.text)


def was_asked_for(deeds: Sequence[Deed], request: Request, asked: str) -> bool:
    """`asked` is the request's prose, in which the operands of this command are no longer words."""
    for deed in deeds:
        if not all(_asks(effect, deed.step, asked) for effect in deed.effects):
            return False
        if deed.effects and not _aims_right(deed, deeds, request, asked):
            return False
    return True


def _asks(name: str, step: Step, asked: str) -> bool:
    if name == "unknown":
        return mentions(re.escape(step.name.split()[-1]), asked)
    effect = table("effects")[name]
    if name in IRREVERSIBLE and _ONLY_A_TRIAL.search(asked):
        return False
    if name == "edit" and _UNCHANGED.search(asked):
        return False
    if not mentions(effect.get("needs", ""), asked):
        return False
    hints = re.finditer(rf"\b(?:{effect['hints']})", asked) if "hints" in effect else ()
    if any(not _NEGATION.search(asked[: hint.start()]) for hint in hints):
        return True
    return "orders" in effect and any(
        name != "delete" or not _acts_on_files(step) or not _PART_OF_A_FILE.match(rest)
        for rest in _orders(effect["orders"], asked)
    )


def _acts_on_files(step: Step) -> bool:
    return step.name in (*_DELETES_OPERANDS, "find")


def _orders(verbs: str, asked: str) -> list[str]:
    """What follows each of the verbs, where it is used to give an order."""
    stems = re.sub(r"(?<=[a-z]{2})e(?=\||$)", "e?", verbs)
    found = []
    for verb in re.finditer(rf"(?<![\w-])(?:{stems})(?P<ending>e?s|[a-z]?ing)?(?![\w-])", asked):
        before, rest = asked[: verb.start()], asked[verb.end() :]
        starts = bool(_STARTS_A_CLAUSE.search(before))
        is_noun = re.search(r"\b(the|an?|all|any|are|is|of|my|every|those|these) $", before)
        describes = verb[0] in ("empty", "clean", "blank") and re.match(
            r" (files|dir|folders|lines)", rest
        )
        if _NEGATION.search(before) or is_noun or describes:
            continue
        if starts or not (_ONLY_LOOKS.match(asked) or verb["ending"]):
            found.append(rest)
    return found


def _aims_right(deed: Deed, deeds: Sequence[Deed], request: Request, asked: str) -> bool:
    """Whether what it deletes or overwrites is what the request meant, and not its neighbour."""
    step, literals = deed.step, request.slots.values()
    paths = [argument for argument in step.arguments if argument.kind == "path"]
    if step.name in _DELETES_OPERANDS:
        spared = {_bare(literal.text) for literal in literals if _is_spared(literal)}
        if any(_bare(path.value.text) in spared for path in paths):
            return False
        sweeping = any(re.search(r"(^|/)\*$|^[./~]+$", path.value.text) for path in paths)
        if sweeping and not mentions("all|every|content|empty|clear|clean|files", asked):
            return False
        if any(re.fullmatch(r"[./~]+|[/~]+\*", path.value.text) for path in paths):
            return False
    read = {
        a.value.text
        for d in deeds
        for a in d.step.arguments
        if a.name == "input" or a.option == "<"
    }
    destinations = [literal.text for literal in literals if literal.is_destination]
    for output in filter(_is_written, step.arguments):
        if output.value.text in read or not _is_among(output, destinations, asked):
            return False
    if step.name in _HAS_DESTINATION and paths:
        target = next(
            (path for path in paths if path.option in ("-t", "--target-directory")), paths[-1]
        )
        certain = [
            literal.text for literal in literals if literal.is_destination and literal.certain
        ]
        return not certain or any(_bare(text) in target.value.text for text in destinations)
    return True


def _is_spared(literal: Literal) -> bool:
    return literal.is_container or mentions(
        "(except|but|keep|not|other than|excluding)( \\w+)?$", literal.before
    )


def _is_among(output: Argument, destinations: Sequence[str], asked: str) -> bool:
    text = output.value.text
    if PLACEHOLDER.fullmatch(text) or any(destination in text for destination in destinations):
        return True
    return not destinations and mentions(
        "(creat|mak|writ|overwrit|sav|empt|clear|truncat|fill|put|stor)", asked
    )


def _bare(path: str) -> str:
    return path.removeprefix("./").rstrip("/") or path


def is_inert_until_filled(deeds: Sequence[Deed]) -> bool:
    """A placeholder stops only its own command, so the rest of a pipeline must be harmless."""

    def has_placeholder(step: Step) -> bool:
        values = (*step.words, *(argument.value for argument in step.arguments))
        return any(PLACEHOLDER.fullmatch(s.source.text) for v in values for s in v.segments)

    guards = [deed.step for deed in deeds if has_placeholder(deed.step)]
    stopped = {word for step in guards for word in step.words}
    return not guards or all(
        deed.only_prints or deed.step in guards or not stopped.isdisjoint(deed.step.words[:1])
        for deed in deeds
    )
