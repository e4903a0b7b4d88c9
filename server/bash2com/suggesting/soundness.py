"""Whether a command could run as it stands, and has no operand that the network made up."""

import re
from collections.abc import Sequence
from itertools import pairwise

from bash2com.languages import awk, find, sed
from bash2com.languages.source import Program
from bash2com.suggesting.operands import PLACEHOLDER
from bash2com.suggesting.request import Request, System
from bash2com.suggesting.steps import Argument, Step
from bash2com.suggesting.systems import runs_on
from bash2com.suggesting.values import is_fit
from bash2com.suggesting.words import extension, table, word_list

_REPEATS_MEAN_MORE = ("ssh", "lspci", "tcpdump", "git branch", "ps")
_SILENT = ("touch", "mkdir", "rmdir", "cp", "mv", "rm", "ln", "chmod", "chown", "cd")
_SYSTEM_PATH = re.compile(r"/(proc|sys|etc|var/log)/")
_CONVENTIONAL = re.compile(
    r"^HEAD[~^]\d*$|^\d+/(tcp|udp)$|/bin/activate$|^https\?://|^s3://|^\./(gradlew|mvnw)$"
)
_FIND_ACTIONS = find.ACTIONS | {"-quit"}


def uses_real_options(step: Step, system: System = "linux") -> bool:
    """Whether the glossary knows the program and all its options, and the system has those."""
    if step.call is None:
        return not step.words
    return step.call.certain and runs_on(system, step)


def is_sound(steps: Sequence[Step], request: Request) -> bool:
    if _stutters(steps):
        return False
    named = {literal.text for literal in request.slots.values() if literal.kind in ("file", "path")}
    for step in steps:
        # The user may name a script of their own, or leave the command open.
        program = step.words[0].text if step.words and not step.call else ""
        theirs = named & {program, program.removeprefix("./")} or PLACEHOLDER.fullmatch(program)
        if not (theirs or uses_real_options(step, request.system)) or _repeats_an_option(step):
            return False
        if _repeats_a_file(step) or _saves_no_output(step):
            return False
        if not step.fits or _unlinks_folders(step) or (step.search and _is_misordered(step.search)):
            return False
        if not all(_is_well_formed(step, a) and is_fit(step, a, request) for a in step.arguments):
            return False
    return True


def invented(steps: Sequence[Step], request: Request) -> list[tuple[Step, Argument]]:
    return [
        (step, argument)
        for step in steps
        for argument in step.arguments
        if is_invented(argument, request) and not _CONVENTIONAL.search(argument.value.text)
    ]


def may_be_known(step: Step, argument: Argument) -> bool:
    """Whether the system could be its source, as for `/proc/mdstat` or `lspci | grep VGA`."""
    texts = (each.value.text for each in step.arguments if each.kind == "path")
    of_the_system = step.piped or any(_SYSTEM_PATH.match(text) for text in texts)
    if argument.kind == "path":
        return bool(_SYSTEM_PATH.match(argument.value.text))
    return of_the_system and not step.search


def _stutters(steps: Sequence[Step]) -> bool:
    """Whether a step does nothing after the one before it, or throws that one's output away."""
    for before, step in pairwise(step for step in steps if step.start is not None):
        ours, theirs = ([word.text for word in each.words] for each in (step, before))
        has_input = any(a.name == "input" and a.value.text != "-" for a in step.arguments)
        counted = before.name == "wc" or (before.name == "grep" and "-c" in theirs)
        again = step.name == before.name and theirs[: len(ours)] == ours
        says_nothing = before.name in (*_SILENT, "kill", "pkill") and "-v" not in theirs
        if step.piped and (has_input or again or says_nothing or (counted and step.name == "wc")):
            return True
        if (ours and ours == theirs) or ours == ["xargs", "-0"]:
            return True
    return False


def _repeats_an_option(step: Step) -> bool:
    if step.call is None or step.name in _REPEATS_MEAN_MORE:
        return False
    if step.call.overridden:
        return True
    given = [
        (given.option, *(value.text for value in given.values))
        for given in step.call.given
        if step.name != "find" or (given.values and given.spelling != "-type")
    ]
    return len(set(given)) < len(given)


def _repeats_a_file(step: Step) -> bool:
    paths = [a.value.text for a in step.arguments if a.kind == "path" and not a.option]
    return len(set(paths)) < len(paths)


def _saves_no_output(step: Step) -> bool:
    """`touch a > b` only empties b."""
    silent = step.name in _SILENT and step.call is not None and not step.call.has("-v")
    return silent and any(argument.option == ">" for argument in step.arguments)


def _unlinks_folders(step: Step) -> bool:
    """`find -type d -exec rm {} +` only prints errors."""
    kinds = step.call.values("-type") if step.call and step.search else ()
    removals = (each.call for each in step.nested if each.name == "rm" and each.call)
    return [kind.text for kind in kinds] == ["d"] and any(
        not call.has("-r", "-d") for call in removals
    )


def _is_misordered(search: find.Search) -> bool:
    """Whether a test fails to limit an action, by following it or by standing across an `-o`."""
    names = [primary.name for primary in search.primaries()]
    actions = [place for place, name in enumerate(names) if name in _FIND_ACTIONS]
    if not actions or "-prune" in names:
        return False
    top = search.expression
    splits = isinstance(top, find.Operation) and top.kind == "or"
    return splits or not _FIND_ACTIONS.issuperset(names[actions[0] :])


def _is_well_formed(step: Step, argument: Argument) -> bool:
    text = argument.value.text
    if "**" in argument.value.unquoted:
        return False  # It goes deeper than `*` only with the shell's option globstar.
    bare_ending = re.search(r"(?:^|/)\*(\w+)$", text)
    if re.search(r"(^|\*)\.\.\w|\*\*\.", text) or (bare_ending and extension(bare_ending[1])):
        return False  # As in `*..log` or `*pdfs`.
    if argument.kind == "path" and argument.option and re.fullmatch("-[a-zA-Z]", text):
        return False
    edits = step.name == "sed" and argument.kind == "code"
    renames = step.name == "rename" and text.startswith("s/")
    if edits or renames:
        script = "".join(s.inner if s.kind == "literal" else "1" for s in argument.value.segments)
        if sed.parse(Program(script)) is None:
            return False
    # ".jpg" in a request means the files that end so.
    names_a_file = argument.kind == "path" or argument.option in ("-name", "-iname")
    if names_a_file and text.startswith(".") and extension(text[1:].removeprefix("tar.")):
        return False
    if argument.kind == "code" and step.name == "awk":
        return awk.parse(argument.value.program) is not None
    return True


def is_invented(argument: Argument, request: Request) -> bool:
    """Whether it names a file, a pattern or an amount that the request gives no ground for."""
    asked = request.text.lower()
    text = PLACEHOLDER.sub("", argument.value.text)
    if any(segment.kind.startswith(("command", "process")) for segment in argument.value.segments):
        return False
    if argument.name in ("days", "minutes") or argument.option == "-size":
        has_number = any(literal.kind == "number" for literal in request.slots.values())
        return not has_number and text.strip("+-") not in ("", "0", "1") and argument.value.literal
    if argument.kind not in ("path", "regex") and not argument.name.startswith(("pattern", "glob")):
        return False
    endings = {extension(word) for word in re.findall(r"\w+", asked)}
    for family, members in table("families").items():
        endings.update(members.split() if re.search(rf"\b({family})", asked) else ())
    words = re.findall(r"(?<!\\)[A-Za-z][A-Za-z0-9]+", re.sub(r"\[.*?\]+|\\\w", " ", text))
    fixed = word_list("fixed") if "*." not in text else frozenset()
    return any(
        w not in asked and w not in endings and w not in fixed for w in map(str.lower, words)
    )
