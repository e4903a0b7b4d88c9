"""A script in up to three sentences: what it is, what it can do, and what to beware of."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from bash2com.flow.risks import HARMS
from bash2com.flow.survey import character
from bash2com.phrasing import targets
from bash2com.phrasing.overview import effects, folding, needs, warnings
from bash2com.phrasing.overview.effects import Group
from bash2com.phrasing.overview.findings import Findings, Found
from bash2com.phrasing.overview.folding import counted, quoted, spelled
from bash2com.semantics import terms
from bash2com.text.prose import Text
from bash2com.text.wording import Quote, Wording, listed, sentence, separated

_MOST_CLAUSES = 5
_ROOM = 45
_LOSS = HARMS.index("loss")
_TOLD = ("download", "install", "write", "upload", "delete", "uninstall", "configure", "process")
_HOST = re.compile(r"(?:\w+://(?:[^/@]*@)?|git@)([\w-]+(?:\.[\w-]+)+)(?![\w.$-])")


def summary(findings: Findings, groups: dict[Group, list[Found]]) -> Text:
    parts = [_what_it_is(findings), _what_it_does(findings, groups), _what_to_mind(findings)]
    pieces = [piece for part in parts if part for piece in (" ", *sentence((part, ".")).pieces)]
    return Text(tuple(pieces[1:]))


def _what_it_is(findings: Findings) -> Wording:
    survey = findings.script
    if survey is None:
        return f"a file with {counted(len(findings.parts), 'piece')} of shell code"
    functions = counted(len({each.name for each, _ in findings.functions}), "function")
    script = survey.script
    lines = counted(script.line_of(len(script.text.rstrip("\r\n"))) + bool(script.text), "line")
    size = lines + (f" and {functions}" if findings.functions else "")
    subcommands = [each.name for each in needs.merged(findings) if each.kind == "subcommand"]
    if findings.is_library:
        return f"a library of {functions} in {lines}"
    if character.is_installer(survey):
        return f"an installer of {size}"
    if last := character.handover(survey):
        program = quoted(spelled(last.program))
        if last.passes_arguments and not findings.functions:
            return f"a wrapper of {size} that hands its arguments to ", program
        passed = ", passing on its arguments" if last.passes_arguments else ""
        return f"a script of {size} that ends by handing over to ", program, passed
    if len(subcommands) > 2:
        named = listed(map(Quote, subcommands[:3]))
        return f"a script of {size} that takes subcommands, such as ", named
    return f"a script of {size}"


def _what_it_does(findings: Findings, groups: dict[Group, list[Found]]) -> Wording:
    subject = "its functions can " if findings.is_library else "it can "
    lasting: dict[Group, list[Found]] = {}
    for group, members in groups.items():
        for each in members if group.kind in _TOLD and not group.doubt else ():
            if not effects.is_temporary(each.sighting.effect):
                lasting.setdefault(group._replace(user="", later="", doubt=""), []).append(each)
    clauses = list(_clauses(findings, lasting))
    if len(clauses) > 2:
        kept = clauses[:_MOST_CLAUSES]
        return subject, separated(kept[:-1], "; "), "; and ", kept[-1]
    if clauses:
        return subject, separated(clauses, ", and ")
    named = folding.some((quoted(name) for name, _ in needs.programs(findings)), 2 * _ROOM)
    if findings.script and character.handover(findings.script) and len(named) == 1:
        return ()
    if any(warnings.unseen_rows(findings)) or any(g.kind in ("permissions", "run") for g in groups):
        return (subject, "run ", listed(named)) if named else ()
    quiet = "no lasting change to files or to the system was seen"
    return (subject, "run ", listed(named), ", and ", quiet) if named else quiet


def _clauses(findings: Findings, groups: dict[Group, list[Found]]) -> Iterator[Wording]:
    harms: dict[int, int] = {}
    for risk, found in findings.risks:
        if not warnings.is_routine(risk):
            harms.setdefault(id(found), HARMS.index(risk.harm))

    def rank(group: Group) -> tuple[bool, bool, int, int]:
        found = groups[group]
        worst = min(harms.get(id(each), len(HARMS)) for each in found)
        rule = found[0].sighting.effect.rule
        slight = rule.how == "create" or (rule.does == "write" and not rule.on_path)
        return bool(group.place), slight, worst, -len({each.name for each in found})

    kinds = {group.kind for group in groups}
    for kind in _TOLD:
        ranked = sorted((group for group in groups if group.kind == kind), key=rank)
        here = [each for group in ranked if not group.place for each in groups[group]]
        if kind == "download" and (hosts := _hosts(here)):
            yield "download from ", _few([(Quote(host), 1) for host in hosts])
            continue
        for number, group in enumerate(ranked[:2]):
            _, slight, worst, _ = rank(group)
            on_path = groups[group][0].sighting.effect.rule.on_path
            is_main = kind in _TOLD[:4] or on_path or worst < _LOSS
            is_second = number == 1 and (slight or kind != "write" or rank(ranked[0])[2] >= _LOSS)
            if len(kinds) <= 2 or (not is_second and (is_main or len(kinds & {*_TOLD[:4]}) < 3)):
                yield _clause(findings, group, groups[group])


def _clause(findings: Findings, group: Group, found: Sequence[Found]) -> Wording:
    members = set(map(id, found))
    grave = [(r, f) for r, f in findings.risks if id(f) in members and HARMS.index(r.harm) < _LOSS]
    first = {id(each) for _, each in grave}
    # Where a command's arguments are not known, `.` may stand in for the file that they name.
    found = [each for each in found if each.name != "."] or found
    ordered = sorted(found, key=lambda each: id(each) not in first)
    named = effects.named_by(group, ordered)
    if len(named) == 1 and grave and grave[0][0].effect.doubt == "value":
        named = [((named[0][0], ", such as ", quoted(spelled(grave[0][0].subject or ()))), 1)]
    said = effects.filled(group.words, folding.within(named, _ROOM, most=2))
    return said, targets.where(group.place)


def _few(named: Sequence[tuple[Wording, int]]) -> Wording:
    return listed(folding.within(named, _ROOM, most=2))


def _hosts(found: Sequence[Found]) -> list[str]:
    texts = (
        terms.shown(text)
        for each in found
        for text in (each.sighting.effect.target or (), *each.sighting.spellings)
    )
    hosts = Counter(host[1] for host in map(_HOST.match, texts) if host)
    return [host for host, _ in hosts.most_common()]


def _what_to_mind(findings: Findings) -> Wording:
    clauses: list[Wording] = []
    elevators = dict.fromkeys(
        name for part in findings.parts for name in character.elevators(part.survey)
    )
    if elevators:
        clauses.append(("it can take root with ", listed(map(Quote, elevators), "or")))
    elif any(character.checks_for_root(part.survey) for part in findings.parts):
        clauses.append("it checks whether it runs as root")
    elif not findings.is_library and findings.script:
        clauses.append("no use of root was seen")
    for group, pairs in warnings.risk_groups(findings).items():
        if HARMS.index(pairs[0][0].harm) < _LOSS:
            said = warnings.risk_wording(group, pairs, _ROOM)
            clauses.append(("the gravest risk seen is that it ", said))
            break
    if warnings.hides_much(findings):
        clauses.append("parts of it could not be seen")
    return separated(clauses, "; ")
