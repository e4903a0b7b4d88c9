"""Whether a request asks for an effect. To mention deleting is not to ask for it."""

import re
from collections.abc import Iterator

from bash2com.suggesting.deeds import OTHER_RISK
from bash2com.suggesting.steps import Step
from bash2com.suggesting.words import mentions, table

DELETES_FILES = ("rm", "rmdir", "unlink", "shred", "find")

_NEGATION = re.compile(
    r"(\bnot?|n't|\bdont|never|without|instead of|rather than|before|avoid|nothing)( \w+){0,2} $"
)
_ONLY_LOOKS = re.compile(
    r"(?:(?:please|just|only|now|can you|how (?:do i|can i|to)|i (?:want|need) to) )*"
    r"(list|show|print|display|count|find|search|look|locate|grep|which|what(?!.* command)|who"
    r"|where|when|why|is|are|does|did|has|should|check|see|view|tell|how (many|much|big)|preview"
    r"|simulate|dry|report|identify)s?\b"
)
_ONLY_A_TRIAL = re.compile(r"dry.?run|preview|simulat|pretend|would be|(not|n't) actually")
_STARTS_A_CLAUSE = re.compile(r"(^|(\band|\bthen|,|\bwhile|\bby) )(\w+ly |also |force )?$")
_BEFORE_A_NOUN = re.compile(r"\b(the|an?|all|any|are|is|of|my|every|those|these) $")
_ADJECTIVE = re.compile(r"(empty|clean|blank) (files|dir|folders|lines)")
# What follows "remove" when the files themselves are to stay.
_PART_OF_A_FILE = re.compile(
    r"(?: (?!in\b|from\b|files?\b|with\b|that\b|under\b|of\b|named\b)\S+){0,4} "
    r"((line|row|column|field|word|char\w*|letter|digit|number|space|tab|newline|comment|duplicate"
    r"|header|extension|suffix|prefix|permission|bit|quote|comma|occurrence)s?"
    r"|whitespace|access)\b(?! files?)"
)


def asks_for(name: str, step: Step, asked: str) -> bool:
    """`asked` is the request's prose, in which the command's operands are no longer words."""
    if _ONLY_A_TRIAL.search(asked):
        return False
    if name == OTHER_RISK:
        return any(_orders(re.escape(step.name.split()[-1]), asked))
    effect = table("effects")[name]
    if not mentions(effect.get("needs", ""), asked) or mentions(effect.get("unless", "$^"), asked):
        return False
    hints = re.finditer(rf"\b(?:{effect['hints']})", asked) if "hints" in effect else ()
    if any(not _NEGATION.search(asked[: hint.start()]) for hint in hints):
        return True
    whole_files = name == "delete" and step.name in DELETES_FILES
    return "orders" in effect and any(
        not (whole_files and _PART_OF_A_FILE.match(asked, order.end()))
        for order in _orders(effect["orders"], asked)
    )


def _orders(verbs: str, asked: str) -> Iterator[re.Match[str]]:
    """Where one of the verbs is used to give an order."""
    stems = re.sub(r"(?<=[a-z]{2})e(?=\||$)", "e?", verbs)
    for verb in re.finditer(rf"(?<![\w-])(?:{stems})(?P<ending>e?s|[a-z]?ing)?(?![\w-])", asked):
        before = asked[: verb.start()]
        describes = _BEFORE_A_NOUN.search(before) or _ADJECTIVE.match(asked, verb.start())
        in_passing = _ONLY_LOOKS.match(asked) or verb["ending"]
        commands = _STARTS_A_CLAUSE.search(before) or not in_passing
        if commands and not describes and not _NEGATION.search(before):
            yield verb
