"""Shorter ways to name what a sentence quotes, given the words on each side of it."""

import re
from collections.abc import Iterator, Sequence

from bash2com.flow.functions import printing
from bash2com.phrasing.headlines import identifiers
from bash2com.phrasing.headlines.identifiers import Name, in_variable, singular
from bash2com.text.forks import Grammar, Way, fork
from bash2com.text.wording import Quote

# After these a noun phrase may stand, as after a verb that opens the sentence.
_OPENS_A_PHRASE = re.compile(
    r"(?:^|[,;:(] ?|\b(?:of|in|to|from|into|on|for|with|at|under|over|and|or|as|by|up|out|if|than"
    r"|about|whether|against|inside|between|onto|through|unless|while|until|is|not|that|beneath) "
    r"|(?:^|[,;:] |\b(?:then|and|may|to) )(?!the |an? |file |text |line |user )[a-z]+ )$"
)
# Nouns that say what the code after them is.
_LABEL = re.compile(
    r"(?:\bthe )?\b(director(?:y|ies)|(?:file|package|service|user|group|interface|script|version"
    r"|archive|repository|database|image|container|port|volume|release|key|command|device|cluster"
    r"|bucket|branch|secret|job|instance|program|pod|unit|module|snapshot|namespace|partition"
    r"|table|tag|host|node|context|server|remote|revision|commit|address|zone|region)s?) $"
)
# What follows is taken as text, and not as the name of something.
_AS_TEXT = re.compile(
    r"(?:\b(?:match(?:ing|es)?|contain(?:ing|s)?|named|print|text|lines?|message|take|pattern"
    r"|format|replace|replacing|prefix|suffix|(?:starts?|ends?|prompt) with|is(?: not)?"
    r"|length of|follows?|[Ss]et) )$"
)
_TESTS_A_PATH = re.compile(
    r" (?:exists|does not exist|is missing|has |lacks |is (?:not )?(?:a |readable|writ|exec|owned"
    r"|newer|older))"
)
_VERB = re.compile(r" (?:is|exists|does|has|lacks|matches|starts|ends|contains|sorts|was|holds)\b")
_MESSAGE = re.compile(r"\b(print|log|prompt with) (?:the message |a message made from )?$")
_PATTERN = re.compile(r"\b(?:match(?:ing|es)?|match of) $")
_URL = re.compile(r"(?:https?|ftp)://([\w.-]+\.[a-z]+)(?::\d+)?/(?:[^\s?]*/)?([^/\s?]*)(\?\S*)?")
_PATH = re.compile(r"((?:~|\.\.?|\$\w+|\$\{[^{}]+\}|\$\(.+\)|)(?:/[^/\s]+)*?)/([^/\s]+)/?")
_PLAIN_NAME = re.compile(r"(?:[\w.@+-]|\$\w+|\$\{\w+\})+")
_SENTENCE_END = re.compile(r"(?<=[\w)}])(?:\.{3}|[.!?])(?= |$)|(?<=\w{3})[,;] | \(| - |\\n")
_SWITCHES = ("true", "false", "yes", "no", "y", "n", "on", "off")
_COLOUR = re.compile(r"\\(?:033|e|x1[bB])\[[\d;]*m")
_ACTS_ON = re.compile(r"(?:^|[,;:] |\b(?:then|and|may) )[a-z]{3,} $")
_LONGEST_MESSAGE = 400
_LOOSE_END = re.compile(r"(?: (?:a|an|the|to|of|or|and|for|in|on|is|be|as|with|because))*[.,;:]*$")


def thing(before: str, quote: Quote, after: str, others: Sequence[Quote], exact: bool) -> Grammar:
    """The words before a quote, and it. If `exact`, where a path leads may not be left out."""
    ways: list[Way] = [((before, quote), 0)]
    if quote.bare:
        return ways[0][0]
    if (verb := _MESSAGE.search(before)) and printing.kind_of(quote.text) in ("message", "usage"):
        opening = before[: verb.start()]
        text = _the_prose(quote.text) if before.endswith("made from ") else quote.text
        return fork(*(((opening, way), loss) for way, loss in message(verb[1], text)))
    if _PATTERN.search(before) and len(quote.text) > 16 and re.search(r"[\[\\(|]", quote.text):
        ways.append(((before, "a pattern"), 1.2))
    elif name := in_variable(quote.text) or _directory(quote.text):
        rest = (other.text.rstrip("/") for other in others if other.text != quote.text)
        is_shared = name in map(in_variable, rest)
        is_switch = _VERB.match(after) and any(o.text.lower() in _SWITCHES for o in others)
        ways += () if is_shared or is_switch else _by_name(before, name, after)
    elif not _is_text(before, after):
        ways += _places(before, quote.text, after, others, exact)
    return fork(*ways) if ways[1:] else ways[0][0]


def _the_prose(arguments: str) -> str:
    """Of several arguments, the others may be a colour or a level, and are not printed."""
    if not re.search("[\"']", arguments):
        return arguments
    words = re.findall(r"""(?:"(?:\\.|[^"])*(?:"|$)|'[^']*(?:'|$)|[^\s"'])+""", arguments)
    prose = [word for word in words if printing.kind_of(word) in ("message", "usage")]
    is_one = len(prose) == 1 and prose[0][0] not in re.sub(r"\\.", "", prose[0][1:-1])
    return prose[0] if is_one else ""


def _directory(code: str) -> Name | None:
    name = in_variable(code.removesuffix("/"))
    return name if name and name.is_directory else None


def _is_text(before: str, after: str) -> bool:
    is_written = before.endswith(("append ", "write ")) and after.startswith((" to ", " in the f"))
    return is_written or _AS_TEXT.search(before) is not None


def _by_name(before: str, name: Name, after: str) -> Iterator[Way]:
    verb = _VERB.match(after)
    if name.is_plural and verb:
        return
    is_text = _is_text(before, after) or (verb and not _TESTS_A_PATH.match(after))
    if label := _LABEL.search(before):
        opening, noun = before[: label.start()], singular(label[1])
        words = name.words[:-1] if name.words[1:] and name.noun in ("name", "id") else name.words
        if not _OPENS_A_PHRASE.search(opening):
            return
        if noun in map(singular, words) and (noun == label[1] or name.is_plural):
            yield (opening, name._replace(words=words).definite), min(name.loss, -0.2)
        elif noun == label[1] and name.noun not in ("name", "path", "id", "value"):
            yield (opening, name.definite, "" if name.is_directory else f" {noun}"), 0.2
    elif before.endswith("the text ") and not name.is_place:
        yield (before.removesuffix("the text "), name.definite), name.loss
    elif name.noun in ("id", "name") and not is_text and _ACTS_ON.search(before):
        # It is the container that is deleted, and not its ID.
        if thing := identifiers.named("_".join(name.words[:-1])):
            yield (before, thing.definite), thing.loss
    elif _OPENS_A_PHRASE.search(before):
        if not (is_text and name.is_place):
            yield (before, name.definite), name.loss
        elif name.is_directory or name.noun == "file":
            yield (before, name.definite, " path"), name.loss + 0.3


def tested(before: str, quote: Quote, test: str, others: Sequence[Quote]) -> list[Way]:
    """Ways to say that something is empty or is a directory, or is not."""
    name, is_set = in_variable(quote.text), " not " in test
    if test.endswith("directory"):
        verb = " is missing" if is_set else " exists"
        loss = -0.3 if name and name.is_directory else 0.3
        return [((thing(before, quote, verb, others, exact=False), verb), loss)]
    if not identifiers.VARIABLE.fullmatch(quote.text) or _LABEL.search(before):
        return []
    ways: list[Way] = [((before, quote, " is set"), -0.1)] if is_set else []
    if name and _OPENS_A_PHRASE.search(before):
        verb = " are set" if name.is_plural else " is set"
        ways.append(((before, "the " if is_set else "no ", name.bare, verb), name.loss))
    return ways


def _places(
    before: str, code: str, after: str, others: Sequence[Quote], exact: bool
) -> Iterator[Way]:
    if url := _URL.fullmatch(code):
        host, last = Quote(url[1]), url[2]
        if (
            re.fullmatch(r"[\w${}.-]+\.[a-z]{2,7}", last)
            and _is_closed(last)
            and before.endswith("download ")
        ):
            yield (before, Quote(last), " from ", host), 0.3
            yield (before, Quote(last)), 1.2
        if _OPENS_A_PHRASE.search(before):
            link = "from " if before.endswith("download ") and not after.strip() else "a URL on "
            yield (before, link, host), 1.0
        return
    if not (found := _PATH.fullmatch(code)):
        return
    folder, last = in_variable(found[1]), found[2]
    where = (" in ", folder.definite) if folder and folder.is_directory else None
    is_open = bool(_OPENS_A_PHRASE.search(before)) and not _VERB.match(after)
    if where and folder and is_open and last == "*":
        yield (before, "the contents of ", folder.definite), -0.9
    elif where and is_open and re.fullmatch(r"\*\.\w+", last):
        yield (before, "the ", Quote(last[1:]), " files", where), -0.9
    elif (name := in_variable(last)) and name.is_place:
        for way, loss in _by_name(before, name, after):
            yield from [((way, where), loss)] if where else ()
            yield from () if exact else [(way, loss + 1.2)]
    elif name:
        yield from [((before, Quote(last), where), -0.2)] if where else ()
    elif _PLAIN_NAME.fullmatch(last) and re.search(r"[A-Za-z]{3}", re.sub(r"\$\{?\w+", "", last)):
        yield from [((before, Quote(last), where), -0.4)] if where else ()
        is_shared = any(o.text != code and o.text.rstrip("/").endswith(last) for o in others)
        if (
            not (exact or is_shared or last == ".git")
            and (len(code) > 24 or "$" in code)
            and re.search(r"[._-]|.{9}", last)
        ):
            yield (before, Quote(last)), 0.5 if "." in last else 1.0
        parent = found[1].rpartition("/")[2] if found[1].count("/") else ""
        if not exact and _PLAIN_NAME.fullmatch(parent) and len(code) > 32:
            yield (before, Quote(f"…/{parent}/{last}")), 0.4


def message(verb: str, text: str) -> list[Way]:
    """Ways to say that some words for a person are shown."""
    text = tidied(text)
    if verb == "prompt with":
        asks = re.search(r"(?i)[\[(]y(?:es)?/no?[\])]", text)
        kind, verb = "ask for confirmation" if asks else "prompt for input", "ask"
    elif printing.kind_of(text) == "usage":
        kind = f"{verb} the usage"
    elif re.match(
        r"(?i)\W*(?:error|fatal|failed|could not|cannot|can't|unable to|invalid)\b", text
    ):
        kind = f"{verb} an error message"
    elif re.match(r"(?i)\W*warn(?:ing)?\b", text):
        kind = f"{verb} a warning"
    elif re.match(r"[A-Z][a-z]{2,}(?<!th)(?<!Miss)ing ", text):
        kind = f"{verb} a progress message"
    else:
        kind = f"{verb} a message"
    ways: list[Way] = [(kind, 2.9 if kind.endswith(" a message") else 2.2)]
    if not text or "…" in text[:30]:
        return ways
    return [*ways, *(((verb, " ", quote), loss) for quote, loss in beginnings(text))]


def tidied(text: str) -> str:
    """A message without its colours, and the marks that frame it."""
    text = printing.DECORATION.sub("", _COLOUR.sub("", text[:_LONGEST_MESSAGE]))
    if text[:1] in ('"', "'") and text[-1] in (text[0], "…"):
        text = text[1:].removesuffix(text[0])
    text = " ".join(
        re.sub(r"\\+(?=[nt])", r"\\", text).replace("\\t", " ").replace("\\`", "`").split()
    )
    return re.sub(r"^(?:[ =*#>!]|:+(?= )|-+(?=[ >])|\\n)+|(?<!\$)(?:[ =*#<:-]|\\n)+$", "", text)


def beginnings(text: str) -> list[Way]:
    """Some words for a person: whole, by their first sentence, and by their first few."""
    ways: list[Way] = []
    ends = (found.start() for found in _SENTENCE_END.finditer(text))
    whole = [end for end in ends if text[:end].count(" ") > 1 and _is_closed(text[:end])]
    if "…" not in text and text.count(" ") < 20:
        ways.append((Quote(text), 0))
    if whole and text[whole[0] :].strip(".!? "):
        ways.append((Quote(text[: whole[0]] + "…"), 0.6))
    for count, loss in ((9, 0.9), (6, 1.4)):
        start = _LOOSE_END.sub("", " ".join(text.split(" ")[:count]))
        if text.count(" ") >= count and _is_closed(start) and not re.search(r"…|\\n", start):
            ways.append((Quote(start + "…"), loss))
    return ways


def _is_closed(text: str) -> bool:
    return text.count("(") == text.count(")") and text.count("{") == text.count("}")


def several(before: str, quotes: Sequence[Quote], more: int) -> Way:
    """A long list by its first item."""
    return (before, quotes[0], f" and {len(quotes) - 1 + more} more"), 0.8 + 0.1 * len(quotes)


def has_verb(after: Grammar) -> bool:
    return isinstance(after, str) and _VERB.match(after) is not None
