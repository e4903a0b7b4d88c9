"""What a request names without wanting it changed: an exception, a source, a relative."""

import re
from collections.abc import Sequence

from bash2com.languages import find
from bash2com.suggesting.changes import Change
from bash2com.suggesting.request import Literal, Request
from bash2com.suggesting.steps import Step
from bash2com.suggesting.words import extension, mentions

# Each matches the words that lead up to an operand.
_EXCEPTED = r"(except|but|but not|excluding|other than|apart from)( (for|the|file|folder|dir\w*))*$"
_SOURCE = r"(overwrite|replace) \S+ with$"
_PLACE_LEFT = r"out of( the| my)?$"
_RELATIVE = (
    r"(parent|child|children|cop(y|ies)|backups?|duplicates?|image|home \w+) of( the)?( \w+)?$"
)
_HOLDS_A_PART = r"the (?!contents?|data|text|lines|logs?|stuff|entries)\w+ (in|from)$"

_NEGATES = (
    r"except|but\b|keep|other than|apart|exclud|skip|spar|leav|unless|not?\b|\w+n't|non|without"
)
_ALL_BUT = (
    r"except|other than|apart from|(all|every\w*)( \S+){0,5} but"
    r" (?!keep|leav|don't|do not|not? (?!(the )?(§|folder|dir))|only|ask|with|first|show|print)"
)
_LEAVES_OUT = re.compile(
    r"!|,\$|exclude|ignore|filter|complement|^(-not|-prune|-mindepth|-[xXe]|-[a-zA-Z]?v[a-zA-Z]?|\+\d+)$"
)
_THE_USER = r"(i|me|my\w*|mine|current|own|user)\b"


def hits_a_bystander(change: Change, request: Request, asked: str) -> bool:
    if any(each.value.text == "$USER" for each in change.step.arguments):
        return not mentions(_THE_USER, asked) and "$USER" not in request.text
    return any(_is_hit(literal, change, request) for literal in request.slots.values())


def _is_hit(literal: Literal, change: Change, request: Request) -> bool:
    name, program = literal.text.rstrip("/"), change.step.name
    operands = [each.value.text for each in change.step.arguments if not each.option]
    loses = program == "kill" or (change.rule.how != "moved" and not change.is_mild)
    if operands == [name] and loses and mentions(_RELATIVE, literal.before):
        return True
    if program == "rm" and name in operands and f"{name}'s " in request.text:
        return True
    # In "/srv is full, delete the logs in there", what is meant is inside it.
    is_a_place = re.search(
        rf"(?i){re.escape(literal.text)}\W.*\b(from|in|out of) there\b", request.text
    )
    if is_a_place and change.rule.does == "delete" and name == change.target.rstrip("/"):
        return True
    is_a_kind = literal.kind == "word" and extension(literal.text) and not literal.is_folder
    takes_all = change.rule.does == "delete" and re.search(r"(^|/)\*$", change.target)
    if is_a_kind and takes_all and name not in change.target:
        return True
    if name in change.sources and mentions(_EXCEPTED, literal.before):
        return True
    if name != change.target.rstrip("/"):
        return False
    return (
        (change.rule.on_path and mentions(_EXCEPTED, literal.before))
        or (change.rule.how != "moved" and mentions(_SOURCE, literal.before))
        or (program == "mv" and mentions(_PLACE_LEFT, literal.before))
        or (program == "truncate" and mentions(_HOLDS_A_PART, literal.before))
    )


def makes_no_exception(steps: Sequence[Step], asked: str) -> bool:
    """For a command that changes something: whether it has no means to leave anything out."""
    words = (word.text for step in steps for word in step.words)
    return mentions(_ALL_BUT, asked) and not any(map(_LEAVES_OUT.search, words))


def spares_the_wrong_files(search: find.Search, request: Request) -> bool:
    """For a search whose results are changed."""
    words = " ".join(word.text for word in search.words)
    negated = {each.strip("*.") for each in re.findall(r"(?:!|-not) -i?name (\S+)", words)}
    descends = {each.name for each in search.primaries()}.isdisjoint(
        ("-maxdepth", "-prune", "-path")
    )
    is_an_exception = False
    for word, slot in request.pieces:
        literal = request.slots.get(slot or "")
        if literal and not negated.isdisjoint((literal.text.strip("*./"), extension(literal.text))):
            # `! -name a` spares a directory's name, and nothing that is in it.
            enters_it = descends and _may_be_a_folder(literal, words)
            if enters_it or not is_an_exception:
                return True
        is_an_exception |= mentions(_NEGATES, word)
    return False


def _may_be_a_folder(literal: Literal, search: str) -> bool:
    is_an_ending = extension(literal.text) and "-type d" not in search
    return literal.is_folder or (
        literal.kind == "word" and literal.text.islower() and not is_an_ending
    )
