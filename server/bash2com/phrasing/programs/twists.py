"""Arguments that a program, or the shell before it, takes otherwise than they read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from bash2com.phrasing.clause import Clause, Setting, say
from bash2com.semantics.arguments import Call
from bash2com.semantics.commands import entry_of
from bash2com.semantics.conditions import Subject
from bash2com.semantics.values import Value
from bash2com.text.wording import Quote, Wording

_BRACKETS = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]")
# Operators of extended regexes, used in a way that plain text hardly is.
_EXTENDED = re.compile(r"(?<=[\w)])(\|)(?=[\w(^])|(?<=[\]).])(\+)|(?<=[\w\]).])(\{\d+(?:,\d*)?\})")
_GLOBBED = "though the shell first replaces {0} with any paths that match it"
# When a program that could print its result puts it in a file.
_SILENT = {
    **dict.fromkeys(("bzip2", "gzip", "xz", "zstd"), "files !-c !-l !-v"),
    "curl": "-o|-O !-w !-D",
    "sed": "-i",
    "sort": "-o",
    "tar": "-c -f !-v",
    "wget": "files !--spider",
}
_TAKE_A_PROGRAM = ("awk", "grep", "jq", "sed")
_TAKE_A_PLACE = ("ssh", "docker run", "docker exec", "kubectl exec")
_NAMES_A_PLACE = re.compile(
    r"host|server|srv|user|ip|addr|node|remote|target|dest|machine|vm|box|login|peer|master"
    r"|im(?:a)?g|tag|repo|container|name|id|pod|service"
    r"|^(?-i:[a-z\d])$",
    re.IGNORECASE,
)


def may_hold_options(call: Call) -> bool:
    """Whether a variable without quotes stands before what looks like the real first operand."""
    if len(call.operands) < 2 or call.separator or call.entry.builtin:
        return False
    first, second = call.operands[:2]
    run = first.expansion
    if run is None or run.quoted or run.kind != "parameter":
        return False
    if call.entry.name in _TAKE_A_PROGRAM:
        return second.written.startswith("'") and not call.has("-e", "-f")
    if call.entry.name not in _TAKE_A_PLACE or _NAMES_A_PLACE.search(run.inner):
        return False
    is_a_host = second.text == "host" or "@" in second.text.partition(" ")[0]
    is_a_command = entry_of(second) or re.search(r"^[./~]|\s|\.sh$", second.text)
    return is_a_host or (bool(call.operands[2:]) and not is_a_command)


def told(call: Call, clause: Clause) -> Clause:
    if _keeps_its_result(call):
        clause = replace(clause, setting=clause.setting | Setting.SILENT)
    return noted(clause, _notes(call))


def _keeps_its_result(call: Call) -> bool:
    when = _SILENT.get(call.entry.name)
    if when is None or call.option_variables:
        return False
    values = [*call.operands, *(value for given in call.given for value in given.values)]
    streams = any(re.search(r"^-$|/dev/(?!null)|^[$@][^/.]*$", value.text) for value in values)
    return not streams and Subject(call, {"files": call.operands}, False).holds(when, {})


def in_find(arguments: Sequence[Value]) -> Iterator[Wording]:
    for option, value in pairwise(arguments):
        if option.text in ("-name", "-iname") and "*" in value.unquoted:
            yield say(_GLOBBED, value)


def noted(clause: Clause, found: Iterable[Wording]) -> Clause:
    notes = tuple(dict.fromkeys(found))
    if not notes:
        return clause
    return replace(clause, modifiers=(*clause.modifiers, *notes), tokens=None, obvious=False)


def _notes(call: Call) -> Iterator[Wording]:
    name = call.entry.name
    if name == "grep":
        yield from _in_patterns(call)
    if name == "rsync":
        yield from _in_rules(call)
    if name == "tar" and call.has("-c") and call.operands:
        late = [v for v in call.values("--exclude") if v.start > call.operands[-1].start]
        if late:
            yield say("though GNU `tar` ignores an exclusion that follows the files")
    if name == "printf":
        yield from _in_numbers(call)
    if name == "ln" and call.has("-s") and not call.has("-r", "-t") and len(call.operands) == 2:
        target, link = call.operands
        is_elsewhere = re.match(r"(?!\./[^/]*$).*/.", link.text)
        if is_elsewhere and target.literal and target.text[:1].isalnum():
            yield say("where {0} counts from the link's directory", target)
    if name == "sudo":
        yield from (
            say("though the calling user's shell expands {0}", value)
            for value in call.operands
            if value.text.startswith("/root/") and "*" in value.unquoted
        )
    if name == "date":
        fixed = [value for value in call.values("-v") if value.text[:1].isalnum()]
        if fixed:
            yield say("where a value with no sign ({0}) sets that part of the date", fixed)
    if name == "echo":
        yield from _in_echo(call)
    if name == "expr" and any(value.written == "*" for value in call.operands):
        yield say("though the shell first replaces {0} with file names", Quote("*"))
    if name == "cut" and any(value.text == "\\t" for value in call.values("-d")):
        yield say("though {0} is two characters here, which {1} refuses", Quote("\\t"), Quote(name))


def _in_patterns(call: Call) -> Iterator[Wording]:
    from bash2com.phrasing.pieces.arguments import found_in

    for found in found_in(call):
        for value in found.values if found.row.filter == "grep" else ():
            yield from _in_pattern(value, found.language)


def _in_pattern(value: Value, language: str) -> Iterator[Wording]:
    if value.unquoted.startswith("*"):
        yield say(_GLOBBED, value)
    if value.literal and language in ("plain-basic", "plain-extended"):
        yield from in_regex(value.text, language == "plain-basic")


def in_regex(text: str, is_basic: bool) -> Iterator[Wording]:
    """What looks like an operator, but belongs to another kind of regex."""
    outside = _BRACKETS.sub("[]", text[:400])
    if "\\d" in re.findall(r"\\.", outside):
        yield say("where {0} is not a digit, except in a Perl-style pattern", Quote("\\d"))
    elif is_basic and (sign := _EXTENDED.search(re.sub(r"\\.", " ", outside))):
        yield say("with {0} as plain text, as the pattern is a basic one", Quote(sign[0]))


def _in_rules(call: Call) -> Iterator[Wording]:
    """The first of rsync's rules that matches a file decides."""
    includes = call.occurrences("--include")
    excludes = call.occurrences("--exclude")
    if not includes or not excludes:
        return
    place = {id(given): index for index, given in enumerate(call.given)}
    earlier = [each for each in excludes if place[id(each)] < place[id(includes[-1])]]
    if any(each.values[0].text == "*" for each in earlier):
        yield say("though the exclusion of {0} comes first and so wins", Quote("*"))
    elif earlier:
        yield "where the first rule given that matches a file wins"


def _in_numbers(call: Call) -> Iterator[Wording]:
    if len(call.operands) != 2 or not re.fullmatch(r"[^%$]*%\d*[dix][^%$]*", call.operands[0].text):
        return
    value = call.operands[1]
    if value.literal and re.fullmatch(r"[A-Za-z]\w*|0\d*[89]\d*|\d+\.\d+", value.text):
        yield say("which fails, as {0} is no valid integer", value)
    elif value.literal and re.fullmatch(r"0+[1-7][0-7]+", value.text):
        yield say("where {0} is read as octal", value)


def _in_echo(call: Call) -> Iterator[Wording]:
    for value in call.operands:
        if found := re.search(r"\{[^{},]+\.\.[^{},]+\}", value.text):
            if "{" not in value.unquoted:
                continue
            if "$" in found[0]:
                yield "with the braces left in, as a range cannot use a variable"
            elif value.splat:
                yield "with each range in braces written out"
            return
