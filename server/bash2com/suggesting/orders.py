"""Whether a request asks for an effect. To mention deleting is not to ask for it."""

import re
from collections.abc import Iterator, Sequence

from bash2com.flow.redirecting import TRUNCATE
from bash2com.suggesting.changes import Change
from bash2com.suggesting.steps import Step
from bash2com.suggesting.words import mentions, table

_KILLERS = ("kill", "pkill", "killall", "fuser")
_NEGATION = re.compile(
    r"(\bnot?|n't|\bdont|never|without|instead of|rather than|before|avoid|nothing)( \w+){0,2} $"
)
_FORBIDS = r"(?:not?|(?!can)\w+n't|dont|never|without|instead of|rather than|avoid)(?: \w+){0,2}?"
_ONLY_LOOKS = re.compile(
    r"(?:(?:please|just|only|now|can you|how (?:do i|can i|to)|i (?:want|need) to) )*"
    r"(list|show|print|display|count|find|search|look|locate|grep|which|what(?!.* command)|who"
    r"|where|when|why|is|are|does|did|has|should|check|see|view|tell|how (many|much|big)|preview"
    r"|dry|report|identify|compare|diff)s?\b"
)
_ASKS_WHAT_TO_TYPE = re.compile(
    r"is there an? (\w+ )?way|what.* (do i|should i|way to)|tell me how"
)
_ONLY_A_TRIAL = re.compile(
    r"dry.?run|preview|simulat(?!.*login)|pretend|would be|what( \S+){1,2} would|(not|n't) actually"
)
_MAY_BE_A_TRIAL = (
    r"would|(without|not|\w+n't) (really|actually|\w+ anything)|test|try|verify|validat|syntax"
)
_ACTS = re.compile(
    r"(please )?(kill|stop|restart|reboot|install|uninstall|shut ?down)\b(?! (at|after))"
)
_DELETES = re.compile(r"(please )?(delete|remove|erase)\b(?!.*(output|list|result))")
_STARTS_A_CLAUSE = re.compile(r"(^|(\band|\bthen|,|\bwhile|\bby) )(\w+ly |also |force )?$")
_BEFORE_A_NOUN = re.compile(r"\b(the|an?|all|any|are|is|of|my|every|those|these) $")
_ADJECTIVE = re.compile(r"(empty|clean|blank) (files|dir|folders|lines)")
_SPARES_FILES = re.compile(r"without overwriting|skipping (existing files|files that already)")
_KEEPS_ALIVE = re.compile(
    r"(reload|pause|suspend|send sig(stop|tstp|cont))\b(?!.*(then| and | or ))"
)
# What follows "remove" when the files themselves are to stay.
_PART_OF_A_FILE = re.compile(
    r"(?: (?!in\b|from\b|files?\b|with\b|that\b|under\b|of\b|named\b)\S+){0,4} "
    r"((line|row|column|field|word|char\w*|letter|digit|number|space|tab|newline|comment|duplicate"
    r"|header|extension|suffix|prefix|permission|bit|quote|comma|occurrence)s?"
    r"|whitespace|access)\b(?! files?)"
)


def is_idle(changes: Sequence[Change], steps: Sequence[Step], asked: str) -> bool:
    """Whether it only looks, or only rehearses, where the request wants something done."""
    if changes or _ONLY_A_TRIAL.search(asked) or _ONLY_LOOKS.match(asked):
        return False
    rehearses = any(step.call and step.call.is_dry_run for step in steps)
    only_lists = _DELETES.match(asked) and steps and steps[0].name in ("find", "ls")
    is_an_act = _ACTS.match(asked) or only_lists
    return (rehearses and not mentions(_MAY_BE_A_TRIAL, asked)) or bool(is_an_act)


def is_ruled_out(changes: Sequence[Change], asked: str, said: str) -> bool:
    """`said` is the prose of the command's reading."""
    is_a_trial = _ONLY_A_TRIAL.search(asked) is not None
    return any(is_a_trial or _is_ruled_out(change, asked, said) for change in changes)


def unasked(changes: Sequence[Change], asked: str) -> list[Change]:
    """`asked` is the request's prose, in which the command's operands are no longer words."""
    wanted = [change for change in changes if _asks_for(change, asked)]
    doers = [change.step for change in wanted if change.rule.does != "privilege"]
    # What a program does on its way, as `shred` writes and `git push` uploads, needs no order.
    return [
        change
        for change in changes
        if change not in wanted
        and not (change.is_mild and change.rule.does != "run" and change.step in doers)
    ]


def may_be_implied(change: Change, asked: str) -> bool:
    """Whether a request with no order for it can still mean it, as "timezone to UTC" does."""
    stops = change.rule.does == "process" and change.step.name in _KILLERS
    only_looks = _ONLY_LOOKS.match(asked) and not _ASKS_WHAT_TO_TYPE.match(asked)
    is_a_wish = not only_looks or change.rule.does == "run"
    return change.is_mild and not stops and is_a_wish and len(asked.split()) > 1


def _asks_for(change: Change, asked: str) -> bool:
    rule = change.rule
    # "Patch main.c" and "rebase on main" ask for those programs, but not for their worst options.
    name = change.step.name.rpartition(" ")[2]
    is_its_job = not rule.harm or (not rule.when and rule.does != "delete" and rule is not TRUNCATE)
    by_name = name and is_its_job and not (rule.on_path and rule.does == "delete")
    if by_name and not _ONLY_LOOKS.match(name) and any(_orders(re.escape(name), asked)):
        return True
    if rule.does == "unknown" or (rule.does == "run" and rule.how in ("code", "sql")):
        # Nothing says what it does, so it must be the user's own choice.
        program = change.step.program.rstrip("0123456789")
        names = f"{re.escape(program)}\\d*|{table('products').get(program, '$^')}"
        if change.step.call and mentions(rf"({names})\b", asked):
            return True
    return any(_wishes(wish, change, asked) for wish in _wishes_for(change))


def _wishes_for(change: Change) -> tuple[str, ...]:
    """The tables of `[wishes]` of which a request must express one."""
    rule = change.rule
    match rule.does, rule.how:
        case "delete", "moved":
            return ("move", "delete") if rule.harm else ("move", "compress", "extract")
        case "write", _ if rule.harm == "disk" and not change.sources:
            return ("format", "overwrite", "empty")
        case "write", _ if rule.on and rule.harm == "loss":
            return ("discard", "force") if "push" in change.step.name else ("discard",)
        case "write", "edit":
            return ("edit", "empty") if rule.harm else ("edit", "compress", "configure")
        case "write", "append":
            return ("append", "overwrite", "empty")
        case "write", _ if rule is TRUNCATE:
            return ("overwrite",)
        case "write", _ if rule.harm:
            return ("overwrite", "empty", "copy") if change.sources else ("overwrite", "empty")
        case "write", _:
            return ("create", "copy", "move", "compress", "extract", "overwrite")
        case "permissions", _:
            roles = {argument.name for argument in change.step.arguments}
            if roles & {"owner", "group"}:
                return ("owner",)
            return ("permissions",) if "mode" in roles else ("permissions", "owner")
        case "configure", _ if rule.harm == "loss":
            return ("edit", "delete")
        case "process", _ if change.step.name in _KILLERS:
            return ("kill",)
        case "upload", _:
            return ("copy", "upload")
        case "uninstall", _:
            return ("delete",)
        case "unknown", _:
            return () if change.step.call and rule.how in ("option", "undeclared") else ("run",)
    return (rule.does,)


def _wishes(name: str, change: Change, asked: str) -> bool:
    wish = table("wishes")[name]
    if not mentions(wish.get("needs", ""), asked) or mentions(wish.get("unless", "$^"), asked):
        return False
    hints = re.finditer(rf"\b(?:{wish['hints']})", asked) if "hints" in wish else ()
    if any(not _NEGATION.search(asked[: hint.start()]) for hint in hints):
        return True
    return "orders" in wish and any(
        not (change.deletes_files and _PART_OF_A_FILE.match(asked, order.end()))
        for order in _orders(wish["orders"], asked)
    )


def _is_ruled_out(change: Change, asked: str, said: str) -> bool:
    rule = change.rule
    deletes = rule.does in ("delete", "uninstall") and rule.how != "moved"
    options = {argument.option for argument in change.step.arguments}
    holds = {
        "delete": deletes,
        "folder": deletes and not change.target.endswith("/*") and "-mindepth" not in options,
        "original": rule.how == "moved" or (rule.how == "edit" and bool(rule.harm)),
        "overwrite": rule.does == "write" and not rule.how and not _SPARES_FILES.search(said),
        "work": rule.harm == "loss" and bool(rule.on),
        "process": rule.does == "process" and not _KEEPS_ALIVE.match(said),
        "privilege": rule.does == "privilege",
        "anything": rule.does != "privilege",
    }
    bans = table("bans")
    return any(mentions(bans[ban].replace("NOT", _FORBIDS), asked) for ban in holds if holds[ban])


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
