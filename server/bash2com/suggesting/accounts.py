"""Whether a command has each name, number and program of the request, once and in its place."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bash2com.glossary import entries
from bash2com.suggesting.match import Match
from bash2com.suggesting.operands import Filled
from bash2com.suggesting.places import is_taken_apart, located
from bash2com.suggesting.request import Literal, Request
from bash2com.suggesting.steps import Argument, Step
from bash2com.suggesting.words import extension, mentions, plain_words, table, word_list

_INSTRUMENT = re.compile(
    r"\b(?:(?P<with>with)|using|(?<!in )use|via) (?P<program>[a-z][\w-]*)"
    r"(?=$| ,| command| (?:to|and|in|on|from)\b)"
    r"|^(?P<verb>[a-z][\w-]*) <"
)
_VERSION = re.compile(
    r"^(?:(?:what|which|show|print|check|get|tell)\b.*?\b)?"
    r"(?:version of (?P<after>[a-z][\w-]*)|(?P<before>[a-z][\w-]*) version\b(?! of| <))"
)
# Here "with" brings in a text, and no tool.
_WITH_A_TEXT = r"replac|swap|substitut|(lines?|files?|process\w*|\w+ing|starts?|ends?|begins?) with"
_BEFORE_A_FILE = r"(files?|folder|dir\w*|named|called|copy|move|rename|of|in|from)$"
_BEFORE_A_STRING = "(string|phrase|sentence|the (text|word))$"
_FOLDER = "(folder|directory|dir)"
_ASKS_A_VERSION = re.compile(r"-{0,2}version|-[vV]")
_ACTS_ON_A_NAME = r"^((re)?start|stop|kill|enable|disable|reload|(un)?install)$"
_IN_A_NAME = re.compile(r"[A-Za-z$]\d|\d\.[a-z]")
# These look like operands, but name a technology, a key or a layout.
_NO_OPERAND = re.compile(
    r"etc\.?|\^M|node\.js|c\+\+|i/o|ctrl[-+]\w|7-zip|\d+-bit|(base64|utf-?8|sha-?\d+)-[a-z]+|x86[-_]64|wi-?fi"
    r"|((dd|mm|yy(yy)?|hh|ss|day|month|year)[-/:.]?){2,3}",
    re.IGNORECASE,
)
# Over a request's shape: `N` is a name that the command has, and `w` another word.
_BROKEN_LIST = re.compile(r"N,N,?&w$")
_AMOUNTS = {"seconds": "days|minutes|seconds|duration|interval", "bytes": "size|bytes"}


def left_out(filled: Filled, request: Request, match: Match) -> list[Literal]:
    """What is plainly an operand in the request, and is nowhere in the command."""
    return [
        literal
        for slot, literal in request.slots.items()
        if slot not in filled.used
        and (literal.certain or _is_a_name(literal, match))
        and not (literal.is_spared and literal.kind == "number")
        and not _is_implied(literal, filled.code, match)
    ]


def is_surely_a_target(literal: Literal) -> bool:
    """A bare word may only describe, as "Alpine" does in "the Alpine package"."""
    is_an_object = mentions(_ACTS_ON_A_NAME, literal.before) and literal.text not in entries.names()
    is_coined = literal.label and re.search(r"[\d-]", literal.text)
    return bool(
        literal.certain or literal.label in word_list("scopes") or is_an_object or is_coined
    )


def breaks_a_list(filled: Filled, request: Request) -> bool:
    """Whether it takes some names of a list and not the last, as for "bin, lib and share"."""
    shape = "".join(
        "N" if slot in filled.used else {",": ",", "and": "&", "or": "&"}.get(word, "w")
        for word, slot in request.pieces
    )
    last = request.pieces[-1][0]
    is_an_order = mentions(r"(sort|count|print|show|delete|remove|exit|quit|push|commit)$", last)
    return bool(_BROKEN_LIST.search(shape)) and last not in filled.code and not is_an_order


def lacks_an_age(filled: Filled, request: Request, match: Match) -> bool:
    """For one with no number of its own, as in "older than a day"."""
    return any(
        slot not in filled.used
        and literal.kind == "number"
        and mentions("(older|newer|more|less) than$", literal.before)
        and not _is_implied(literal, filled.code, match)
        for slot, literal in request.slots.items()
    )


def lacks_a_scope(code: str, request: Request) -> bool:
    """For a name that is so common a word that it has no slot, as in "namespace batch"."""
    return any(
        label in word_list("scopes")
        and slot is None
        and name.isalpha()
        and name not in word_list("function") | word_list("filler") | {"named", "called"}
        and name not in code
        for (label, _), (name, slot) in pairwise(request.pieces)
        if label != "context"
    )


def _is_a_name(literal: Literal, match: Match) -> bool:
    """Whether a bare word that the reading does not answer to is what something is called."""
    word = literal.text.lower()
    if literal.kind != "word" or word in word_list("labels") or extension(word):
        return False
    is_prose = word in plain_words() or word.removesuffix("s") in plain_words()
    is_prose |= re.fullmatch(r"[a-z]{5,}ly", word) is not None
    if (is_prose or f"{word} {literal.after}" == "right now") and literal.label not in word_list(
        "scopes"
    ):
        return False
    looks_so = re.fullmatch(r"[a-z]{3,}-?\d+", word) or word in entries.names()
    is_the_object = mentions(_ACTS_ON_A_NAME, literal.before) and not literal.after
    is_so = literal.label or is_the_object or (looks_so and word not in word_list("ordinary"))
    return bool(is_so) and re.split(r"[^a-z0-9']", word)[0] in match.uncovered


def _is_implied(literal: Literal, code: str, match: Match) -> bool:
    """Whether it needs no slot, because the command has it anyway, or in another unit."""
    text = literal.text
    if literal.kind == "number":
        one_day = (text, literal.after) == ("24", "hours") and bool(re.search(r"time|day", code))
        whole = re.search(rf"(?<!\d){re.escape(text)}(?!\d)", code)
        word_size = text in ("32", "64") and (literal.after in ("bit", "or"))
        return one_day or word_size or bool(whole) or float(text) in match.amounts
    return bool(_NO_OPERAND.fullmatch(text)) or text.strip("*./").lower() in code.lower()


def has_the_programs(steps: Sequence[Step], request: Request) -> bool:
    """Whether it runs the tool that the request says to use, and asks the right one's version."""
    asked = " ".join(word for word, _ in request.pieces)
    operands = {each.text.strip("*") for step in steps for each in step.words}
    tools = {
        found["program"] or found["verb"]
        for found in _INSTRUMENT.finditer(asked)
        if not (found["with"] and (mentions(_WITH_A_TEXT, asked) or found["program"] in operands))
    }
    for tool in (tools & entries.names()) - word_list("ordinary"):
        if not any(_is(step, tool) for step in steps):
            return False
    found = _VERSION.match(asked)
    program = found and (found["after"] or found["before"])
    if not program or program not in entries.names() or program in ("set", "which", "last"):
        return True
    reporting = [s for s in steps if any(_ASKS_A_VERSION.fullmatch(w.text) for w in s.words)]
    if reporting:
        return any(_is(step, program) for step in reporting)
    # A package manager can tell a version too.
    others = (step for step in steps if not _is(step, program))
    return any(each.value.text == program for step in others for each in step.arguments)


def _is(step: Step, program: str) -> bool:
    packs = step.name == "tar" and program in ("gzip", "bzip2", "xz", "zstd")
    runs_it = any(word.text.lstrip("-") == program for word in step.words[1:])
    named = any(name.startswith((program, f"un{program}")) for name in (step.program, step.name))
    return named or packs or (runs_it and step.name in ("parallel", "ip", "certbot"))


def misplaces(steps: Sequence[Step], request: Request) -> bool:
    """Whether an operand stands where the words around it say that it cannot."""
    paths = [a.value.text for step in steps for a in step.arguments if a.kind == "path"]
    for name in (each.text for each in request.slots.values() if each.kind == "file"):
        # One named file is neither a folder nor the end of a pattern.
        if any(path.endswith((f"*{name}", f"*.{name}")) or f"{name}/*." in path for path in paths):
            return True
    for pattern in (each.text for each in request.slots.values() if each.text.startswith("*.")):
        if any(f"{pattern}/" in word.text for step in steps for word in step.words):
            return True
    for slots in located(request):
        if is_taken_apart(steps, *(request.slots[slot] for slot in slots)):
            return True
    return any(
        _is_misplaced(literal, step, argument)
        for literal in request.slots.values()
        for step, argument in _places(literal, steps)
    )


def _is_misplaced(literal: Literal, step: Step, argument: Argument) -> bool:
    text, label = argument.value.text, literal.label
    if literal.kind == "number":
        fits_not = [
            names
            for dimension, names in _AMOUNTS.items()
            for other in _AMOUNTS.keys() - {dimension}
            if {literal.after, literal.after.removesuffix("s")} & table(other).keys()
            and literal.after not in ("m", "s")
        ]
        # The first line is not the one that has a 1, and find's unit of size is seldom meant.
        if (not literal.certain and f"/{literal.text}/" in text) or (
            argument.option == "-size"
            and text[-1].isdigit()
            and literal.after in word_list("function")
        ):
            return literal.text != "0"
        if label == "port":
            fits_not += [*_AMOUNTS.values(), "count|lines|levels|files?|input|targets|containers?"]
        if text == literal.text and not mentions(_BEFORE_A_FILE, literal.before):
            fits_not.append("source|input")
        return any(re.fullmatch(names, argument.name) for names in fits_not)
    is_a_string = literal.kind in ("name", "text") and mentions(_BEFORE_A_STRING, literal.before)
    is_opened = argument.kind == "path" and text == literal.text
    if (is_a_string and is_opened) or _takes_a_folder_for_a_file(literal, step, argument):
        return True
    if _is_an_afterthought(literal, step, argument) or _seeks_the_exception(
        literal, step, argument
    ):
        return True
    if (is_opened and _is_no_path(literal)) or _has_lost_its_role(literal, step, argument):
        return True
    if step.name == "tr" and mentions("(word|string|phrase)$", literal.before):
        return True
    if step.name == "ln" and literal.before.endswith(" as") and text == literal.text:
        return argument is not step.arguments[-1]
    if argument.name == "type" and text in step.name.split():
        return True
    if argument.name in table("roles").get(label or "", "").split():
        return True
    if label and _follows_another_label(argument, step, label):
        return True
    # "Backups" are a kind of file, and not the name or the owner of one.
    is_a_plural = literal.kind == "word" and text.endswith("s")
    is_a_family = any(re.fullmatch(family, text[:-1]) for family in table("families"))
    if is_a_plural and (extension(text[:-1]) or is_a_family) and step.search and argument.option:
        return not mentions("(named|called|user|by)$", literal.before)
    if label == "bucket":
        return "://" not in text and argument.name != "bucket"
    if label and label in _words_before(argument, step):
        return False
    if label in word_list("scopes") and step.call and step.call.entry.accepted(f"--{label}"):
        return argument.name != label and argument.option not in _spellings(step, f"--{label}")
    # In "drain node a", `node` says what `a` is.
    is_label = text in word_list("labels") and literal.after not in word_list("function")
    roles = (text, f"{text}s", "refs", "branches", "revision")
    return is_label and literal.kind == "word" and argument.name in roles


def _is_no_path(literal: Literal) -> bool:
    """Without a colon, even scp takes `me@host` for a local file."""
    if literal.kind == "remote":
        return ":" not in literal.text and not extension(literal.text.rpartition(".")[2])
    is_last = literal.after in word_list("function") | {"", ",", "read", "write"}
    return literal.kind == "word" and literal.before.endswith(" user") and is_last


def _has_lost_its_role(literal: Literal, step: Step, argument: Argument) -> bool:
    """As bob has in `pkill -u python bob`, for "user bob"."""
    users = [each.value.text for each in step.arguments if each.name == "user" and each.option]
    is_elsewhere = bool(users) and literal.text not in users and step.name != "sudo"
    return literal.label == "user" and is_elsewhere and argument.value.text == literal.text


def _seeks_the_exception(literal: Literal, step: Step, argument: Argument) -> bool:
    """As `-name '*.swp'` does for "except .swp files"."""
    if not step.search or argument.option not in ("-name", "-iname"):
        return False
    words = [word.text for word in step.words]
    before = [word.text for word in step.words if word.end < argument.value.start]
    is_sought = "-prune" not in words and not {"!", "-not"} & {*before}
    return is_sought and mentions(
        r"(except|ignoring|excluding|but not)( the| for)?$", literal.before
    )


def _is_an_afterthought(literal: Literal, step: Step, argument: Argument) -> bool:
    """As "crashing" is in `kubectl describe pod api crashing`."""
    describes = literal.kind == "word" and re.fullmatch(r"[a-z]{4,}(ing|ly)", literal.text)
    peers = [each for each in step.arguments if each.name == argument.name]
    follows_a_name = re.search(r"[\d>]$", literal.before)
    return bool(describes and len(peers) > 1 and follows_a_name and not argument.option)


def _takes_a_folder_for_a_file(literal: Literal, step: Step, argument: Argument) -> bool:
    """As `rm dist` does for "delete the dist folder"."""
    if step.name not in ("rm", "cp", "scp", "zip") or argument.value.text != literal.text:
        return False
    assert step.call
    is_a_folder = mentions(f"{_FOLDER}( called| named)?$", literal.before) or mentions(
        f"{_FOLDER}$", literal.after
    )
    is_acted_on = argument.name not in ("target", "destination") and not literal.is_destination
    return is_a_folder and is_acted_on and not step.call.has("-r", "-R", "-a", "-d")


def _follows_another_label(argument: Argument, step: Step, label: str) -> bool:
    """As in `kubectl delete namespace a` for "the pod a"."""
    words = [text.removesuffix("s") for text in _words_before(argument, step)]
    return (
        not argument.option
        and words[-1:] != [label]
        and any(word in word_list("scopes") for word in words[-1:])
    )


def _words_before(argument: Argument, step: Step) -> list[str]:
    texts = (word.text for word in step.words if word.end < argument.value.start)
    return ["namespace" if text == "ns" else text for text in texts]


def _spellings(step: Step, spelling: str) -> Sequence[str]:
    option = step.call.entry.accepted(spelling) if step.call else None
    return option.spellings if option else ()


def doubles(steps: Sequence[Step], request: Request) -> bool:
    """Whether a number or a word that the request gives once serves two ends."""
    times = Counter(slot for _, slot in request.pieces)
    for slot, literal in request.slots.items():
        if literal.kind == "number" and literal.certain:
            if literal.text == "1" and all(step.name in ("seq", "shuf") for step in steps):
                continue
            given = sum(times[s] for s, each in request.slots.items() if each.text == literal.text)
            if len(list(_places(literal, steps))) > given:
                return True
        elif any(_is_repeated(literal, times[slot], step) for step in steps):
            return True
    return False


def _is_repeated(literal: Literal, given: int, step: Step) -> bool:
    if given == 1 and _is_its_own_operand(literal, step):
        return True
    uses = sum(each.value.text.split("://").count(literal.text) for each in step.arguments)
    return literal.kind in ("word", "name") and uses > given


def _is_its_own_operand(literal: Literal, step: Step) -> bool:
    """As in `tmux attach -t tmux`. A package manager may well be told to install itself."""
    texts = (each.value.text for each in step.arguments if not each.name.startswith("package"))
    return literal.text == step.program and literal.text in texts


def _places(literal: Literal, steps: Sequence[Step]) -> Iterator[tuple[Step, Argument]]:
    edge = r"\d" if literal.kind == "number" else r"[\w.-]"
    whole = re.compile(rf"(?<!{edge}){re.escape(literal.text)}(?!{edge})")
    for step in steps:
        for argument in step.arguments:
            holds_commands = any(s.kind == "command" for s in argument.value.segments)
            # `-maxdepth 1`, `$1` and `a1.txt` are no copies of the 1 in "1 day".
            text = argument.value.text
            own = literal.kind == "number" and (
                argument.name == "levels" or _IN_A_NAME.search(text)
            )
            if whole.search(text) and not (own or holds_commands or argument.kind == "script"):
                yield step, argument
