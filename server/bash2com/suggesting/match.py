"""Compares a request with our own reading of a command."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bash2com.phrasing.clause import Reading
from bash2com.suggesting.clauses import limits_in, without
from bash2com.suggesting.limits import is_spoken_of, is_unanswered, still_open
from bash2com.suggesting.steps import Step
from bash2com.suggesting.words import content_words, mentions, stem, table
from bash2com.text.prose import Code
from bash2com.text.wording import phrase

_QUANTITY = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?) ([a-z]+)")
_MORE = r"older|more than|over|larger|bigger|greater|above|exceed\w*|at least|longer|before"
_LESS = r"less|smaller|under|below|within|last|past|newer|younger|fewer|at most|since|up to"
_DIRECTION = re.compile(rf"\b(?:(?P<more>{_MORE})|{_LESS})( (than|the|of|last|past))* $")
_NEGATED = re.compile(
    r"(\bnot|n't|\bno|never|nobody|\bun(touched|modified|changed|used))( (?!and\b)[a-z]+){0,5} $"
)
_AS_A_PLACE = re.compile(
    r"\b(in|under|from|across) (all|every|any|its)( the)? (sub-?)?(dir|folder)\w*"
)
# Not a negated age, which is compared as an amount, nor a change ruled out, which is an effect.
_EXCLUDES = (
    r"(except|exclud|other than|apart from|lack|(not|no|\w+n't|dont|doesnt|without)\b"
    r"(?!( \w+){0,2}? (modif|chang|touch|updat|access|open|used|read|ask|prompt|confirm|delet|remov"
    r"|los[ei]|overwrit|clobber|extract|unpack|unzip|restart|stop|kill|runn|sudo|sav|edit|matter"
    r"|sure|know|exist|already|fail|complain|error|care|need|want|more than|longer)|$))"
)
_EXCLUDED = (
    r"not?\b|\w+n't|non|un(?!der)|except|exclud|other than|without|lack|only|skip|drop|omit|delet"
    r"|remov|leav|ignor|hid|discard|strip|directly|empty|(from|at) line"
    r"|at least one|but\b|quiet|silent|missing"
)
_NOT_THAT_KIND = re.compile(
    r"\b(no|not|without|except|excluding|leave|don't touch)( the)? (files|folders|dir\w+)"
    r"( alone)?( ,|$)"
)
_COUNTS_A_LISTING = re.compile(r"^(list the (?:\w+ )?(files|directories)\b.*then )count the lines")
# These tell of the trouble that led to the request, and exclude nothing.
_COMPLAINT = re.compile(
    r"\b(won'?t|can'?t|cannot|couldn't|no (idea|space|clue)|command not found|yes or no|or not"
    r"|(not|\w+n't) (respond|work|start|load|show|see|remember)\w*)\b"
)
_BOTH_KINDS = r"files? (or|and) (directories|folders|dirs)\b"
_RIGHTS = {"r": "read", "w": "writ", "x": "exec|run|enter|search"}
_ONE_RIGHT = (
    r"(add|give|grant|remove|revoke|deny|take)\b.* (read|write|exec\w*)"
    r" (perm|access|bit|right|from|for)"
)
# A megabyte may be 1,000 or 1,024 kilobytes.
_TOLERANCE = 0.08
# What an operand says, which the reading only quotes.
_OPERAND_IDEAS = {
    "~": "home",
    "/": "everywhere",
    ".": "current directory",
    ".*": "hidden",
    "*": "current directory",
}


class _Quantity(NamedTuple):
    dimension: str
    amount: float
    direction: int  # 1 for "more than", -1 for "less than", 0 if the words do not say.
    number: float  # As written.
    is_a_moment: bool = False  # "Ten minutes ago" does not take in all that is older.

    def is_met_by(self, other: "_Quantity") -> bool:
        return (
            self.dimension == other.dimension
            and abs(other.amount - self.amount) <= _TOLERANCE * self.amount
            and self.direction in (0, other.direction)
            and not (self.is_a_moment and other.direction == 1)
        )


@dataclass(frozen=True)
class Match:
    contradicts: bool
    uncovered: tuple[str, ...]  # The request's words that nothing in the reading answers to.
    coverage: float  # The share of its words that something does.
    missed: frozenset[str]  # Claims that only the request makes.
    added: frozenset[str]  # Claims that only the reading makes.
    does_another_thing: bool  # It copies, stops or the like, and no word of the request means that.
    drops_a_negation: bool
    speaks_of_a_limit: bool  # The reading says that it leaves out what the request rules out.
    ignores_a_limit: bool
    sense: frozenset[str]  # The reading's words and operands.
    amounts: frozenset[float]  # The request's ages and sizes that the reading has, in any unit.


def prose_of(reading: Reading) -> str:
    pieces = phrase(reading.wording).pieces
    return "".join("§" if isinstance(piece, Code) else piece for piece in pieces).lower()


def compare(whole: str, reading: Reading, steps: Sequence[Step]) -> Match:
    """`whole` is the request's prose."""
    asked = still_open(whole, steps)
    said = _COUNTS_A_LISTING.sub(r"\1count the \2", prose_of(reading))
    said += "".join(f", {idea}" for idea in _operand_ideas(steps))
    calls = [step.call for step in steps if step.call]
    names = [f"{call.entry.name}: {call.entry.purpose}" for call in calls]
    options = [given.option.means for call in calls for given in call.given if given.option]
    # An option's description tells of more than this use of it, so it backs no claim.
    stated = ", ".join([said, *names, *(() if reading.known else options)]).lower()
    background = ", ".join([stated, *options]).lower()

    patterns = (*table("ideas").values(), *table("claims").values())
    families = table("families").items()
    operands = {
        word for step in steps for word in re.findall(r"\w+", " ".join(w.text for w in step.words))
    }
    shared = [name for name, endings in families if not operands.isdisjoint(endings.split())]
    shared += [pattern for pattern in patterns if mentions(pattern, background)]
    rest = re.sub(rf"\b(?:{'|'.join(shared) or '$^'})[\w'-]*", " ", asked)
    stems = {stem(word) for word in re.findall(r"[a-z0-9]+", background)}
    uncovered = tuple(word for word in content_words(rest) if stem(word) not in stems)
    claims = table("claims").items()
    bounds = ", ".join([said, *_nominal_bounds(steps)])
    return Match(
        contradicts=_is_opposite(without(whole, [(e.start, e.end) for e in limits_in(whole)]), said)
        or any(mentions(a, asked) and mentions(b, said) for a, b in table("clashes").values())
        or _differs_in_amount(asked, bounds)
        or _compares_the_other_way(asked, steps)
        or _changes_other_rights(asked, steps)
        or _finds_the_other_kind(asked, steps),
        uncovered=uncovered,
        coverage=1 - len(uncovered) / max(1, len(content_words(asked)), len(uncovered)),
        missed=frozenset(n for n, c in claims if mentions(c, asked) and not mentions(c, stated)),
        added=frozenset(n for n, c in claims if mentions(c, said) and not mentions(c, whole)),
        does_another_thing=any(
            re.search(rf"(^|then |and )({deed})\b", said) and not mentions(ground, whole)
            for deed, ground in table("grounds").values()
        ),
        drops_a_negation=mentions(_EXCLUDES, _COMPLAINT.sub("", _NOT_THAT_KIND.sub("", asked)))
        and not mentions(_EXCLUDED, stated if reading.known else background),
        speaks_of_a_limit=is_spoken_of(whole, said),
        ignores_a_limit=is_unanswered(whole, said, steps),
        sense=frozenset(re.findall(r"`[^`]*`|\w+", phrase(reading.wording).plain())),
        amounts=frozenset(
            wanted.number
            for wanted in _quantities(asked)
            if any(wanted.is_met_by(each) for each in _quantities(bounds))
        ),
    )


def _operand_ideas(steps: Sequence[Step]) -> Iterator[str]:
    for argument in (argument for step in steps for argument in step.arguments):
        text = argument.value.text
        if "*" in text:
            yield "matching" if "/" in text else "matching here"
        if text in _OPERAND_IDEAS and (argument.kind == "path" or argument.option == "-name"):
            yield _OPERAND_IDEAS[text]


def _nominal_bounds(steps: Sequence[Step]) -> Iterator[str]:
    """Amounts as people ask for them. dd counts blocks and find rounds, and a reading says so."""
    for step in (step for step in steps if step.name == "dd"):
        if found := re.search(r"bs=1([KMG]) count=(\d+)", " ".join(w.text for w in step.words)):
            yield f"{found[2]} {found[1].lower()}ib"
    for call in (step.call for step in steps if step.name == "find" and step.call):
        for value in (value for kind in "mac" for value in call.values(f"-{kind}time")):
            if value.text.startswith("+"):
                yield f"more than {value.text[1:]} days"
            elif value.text.isdecimal():
                yield f"{value.text} days"
        for value in call.values("-size"):
            if found := re.fullmatch(r"-(\d+)([kMG])", value.text):
                yield f"less than {found[1]} {found[2].lower()}ib"


def _compares_the_other_way(asked: str, steps: Sequence[Step]) -> bool:
    """As `awk '$2 > 18'` does for "under 18"."""
    programs = [a.value.text for s in steps if s.name == "awk" for a in s.arguments[:2]]
    for found in re.finditer(r"\d+", asked):
        bound = _DIRECTION.search(before := asked[: found.start()].replace("shorter", "less"))
        if bound and not _NEGATED.search(before[: bound.start()]):
            wrong = rf"{'<' if bound['more'] else '>'}=? *{found[0]}\b"
            if any(re.search(wrong, program) for program in programs):
                return True
    return False


def _changes_other_rights(asked: str, steps: Sequence[Step]) -> bool:
    """As `o-rwx` does for "remove write permission"."""
    if not mentions(_ONE_RIGHT, asked) or mentions("only|all (perm|access|rights)|full", asked):
        return False
    named = {letter for letter, words in _RIGHTS.items() if mentions(words, asked)}
    modes = (a.value.text for s in steps if s.name == "chmod" for a in s.arguments[:1])
    return any({*each} - named for mode in modes for each in re.findall(r"[-+]([rwx]+)", mode))


def _finds_the_other_kind(asked: str, steps: Sequence[Step]) -> bool:
    finds = (step.call for step in steps if step.name == "find" and step.call)
    kinds = {value.text for call in finds for value in call.values("-type")}
    asked = _NOT_THAT_KIND.sub("", asked)
    files, folders = (
        mentions("files\\b", asked),
        mentions("(sub-?)?(directories|folders|dirs)", asked),
    )
    if kinds in ({"f"}, {"d"}) and mentions(_BOTH_KINDS, asked) and len(steps) == 1:
        return True
    # In "delete *.pyc in all subdirectories", the directories are only where to look.
    sought, places = _AS_A_PLACE.subn("", asked)
    only_a_place = places and not mentions(r"(sub-?)?(director|folder|dir)", sought)
    return (kinds == {"d"} and ((files and not folders) or bool(only_a_place))) or (
        kinds == {"f"}
        and folders
        and not mentions(r"file|\S+ (in|under) .*(directories|folders)", asked)
    )


def _is_opposite(asked: str, said: str) -> bool:
    def only(prose: str, side: str, other: str) -> bool:
        return mentions(side, prose) and not mentions(other, prose)

    return any(
        only(asked, one, other) and only(said, other, one)
        for sides in table("opposites").values()
        for one, other in (sides, sides[::-1])
    )


def _differs_in_amount(asked: str, said: str) -> bool:
    """Whether the reading has an age or a size, but not the one that the request gives."""
    stated = list(_quantities(said))
    for wanted in _quantities(asked):
        rivals = [quantity for quantity in stated if quantity.dimension == wanted.dimension]
        if rivals and not any(map(wanted.is_met_by, rivals)):
            return True
    return False


def _quantities(prose: str) -> Iterator[_Quantity]:
    prose = re.sub(r"\b(last|past) (?=day|minute)", r"\1 1 ", prose).replace(
        " 512-byte block", " block"
    )
    for found in _QUANTITY.finditer(prose):
        before = prose[: found.start()]
        bound = _DIRECTION.search(before)
        recent = bound is not None and bound[0].endswith(("last ", "past "))
        direction = 0 if bound is None else 1 if bound["more"] and not recent else -1
        lead = before[: bound.start()] if bound else before
        # In "not changed in more than 7 days", the negation has been allowed for.
        if _NEGATED.search(lead) and not (direction == 1 and lead.endswith((" in ", " for "))):
            # "Not changed in 7 days" has no word for its direction but the negation.
            direction = -direction or 1
        if re.match(r"( ago)? or (more|older|longer|bigger|larger)", prose[found.end() :]):
            direction = 1
        is_a_moment = not direction and prose.startswith(" ago", found.end())
        for dimension in ("seconds", "bytes"):
            units = table(dimension) | ({"block": 512} if dimension == "bytes" else {})
            if unit := units.get(found[2]) or units.get(found[2].removesuffix("s")):
                number = float(found[1])
                yield _Quantity(dimension, number * unit, direction, number, is_a_moment)
