"""A script's risks, and what in it could not be seen."""

from collections.abc import Iterator, Sequence

from bash2com.flow.risks import HARMS, Risk
from bash2com.glossary import hazards
from bash2com.phrasing import targets
from bash2com.phrasing.overview import effects, folding
from bash2com.phrasing.overview.claims import Claim, in_order
from bash2com.phrasing.overview.effects import Group, all_lines, own_lines, whereabouts
from bash2com.phrasing.overview.findings import Findings, Found
from bash2com.phrasing.overview.folding import Row, quoted, spelled
from bash2com.text.wording import Wording, listed, marked_up, sentence

# What could not be seen, the gravest first.
_UNSEEN = {
    "downloaded": "code that it downloads and runs",
    "downloaded_file": "the code in {}, which it downloads",
    "decoded": "hidden code that it decodes and runs",
    "decoded_file": "the code in {}, which it decodes",
    "eval": "the code that `eval` makes from {}",
    "computed": "the commands held in {}",
    "unreadable": "code that is given to a command and cannot be read as Bash",
    "source": "the sourced code in {}",
    "file": "the code that it runs from {}",
    "code": "the code that it gives to {}",
    "bound": "commands that are nested too deeply to follow",
    "program": "unknown programs: {}",
    "program or function": "unknown programs, or functions of a sourced file: {}",
    "undeclared": "the full effect of {}, whose arguments are not all understood",
    "system": "the sourced code in {}, which differs from one machine to the next",
}
_UNREAD = {
    "statement": "statements that cannot be read as Bash",
    "substitution": "commands in a substitution that cannot be read",
    "tail": "the text after the final `exit` or `exec`, which the shell does not run but which "
    "the script may use as data",
}
_TOPICS = {
    "disk": "disks",
    "code": "unseen code",
    "secret": "secrets",
    "access": "access",
    "protection": "protections",
    "startup": "what starts by itself",
    "loss": "loss of data",
    "outage": "outages",
    "removal": "removals",
}
_CODE_RISKS = ("downloaded", "downloaded_file", "decoded", "decoded_file")
_ROOM = 100
_UNSEEN_ROOM = 55
_SLIGHT = ("undeclared", "system")
_ESSENTIAL = 100


def risk_groups(findings: Findings) -> dict[Group, list[tuple[Risk, Found]]]:
    groups: dict[Group, list[tuple[Risk, Found]]] = {}
    for risk, found in findings.risks:
        effect = risk.effect
        place = found.sighting.effect.place
        group = Group(risk.harm, risk.words, place, "", effect.later, effect.doubt)
        groups.setdefault(group, []).append((risk, found))
    # Every `>` overwrites, so that comes after the other losses.
    return dict(sorted(groups.items(), key=lambda pair: _gravity(pair[1][0][0])))


def _gravity(risk: Risk) -> tuple[int, bool]:
    return HARMS.index(risk.harm), _overwrites(risk)


def _overwrites(risk: Risk) -> bool:
    return risk.harm == "loss" and risk.effect.kind == "write" and risk.effect.rule.on_path


def is_routine(risk: Risk) -> bool:
    """Whether it is what any script does to files of its own."""
    if effects.is_temporary(risk.effect):
        return risk.harm in ("loss", "removal")
    path = spelled(risk.subject or ())
    is_own = not path.startswith(("/", "~")) or path.startswith(("/tmp/", "/var/tmp/"))
    return _overwrites(risk) and not risk.effect.rule.how and is_own


def risk_claims(findings: Findings) -> Iterator[Claim]:
    yield from (Claim(sentence(row.wording), row.lines) for row in _of_hosts(findings))
    for group, pairs in risk_groups(findings).items():
        alike: dict[tuple[Wording, str], list[Found]] = {}
        for risk, found in pairs:
            subject = targets.named(risk.subject) if risk.subject else ()
            alike.setdefault((subject, found.sighting.file), []).append(found)
        for (subject, _), members in alike.items():
            said = targets.filled(group.words, [subject] if subject else [])
            text = sentence((said, effects.circumstances(group), whereabouts(members)))
            yield Claim(text, all_lines(members))


def _of_hosts(findings: Findings) -> Iterator[Row]:
    lines: dict[str, list[int]] = {}
    for part in findings.parts:
        for words, line in part.risks:
            lines.setdefault(words, []).append(line)
    return (Row(marked_up(words), in_order(at), 12) for words, at in lines.items())


def risk_wording(group: Group, pairs: Sequence[tuple[Risk, Found]], room: int) -> Wording:
    kept = set(map(id, effects.without_variants(found for _, found in pairs)))
    subjects = [effects.plainest(r.subject, f) for r, f in pairs if r.subject and id(f) in kept]
    named = folding.within(folding.together(subjects), room)
    return effects.filled(group.words, named), effects.circumstances(group)


def risk_rows(findings: Findings) -> Iterator[Row]:
    yield from _of_hosts(findings)
    routine: list[Found] = []
    for rank, (group, every) in enumerate(risk_groups(findings).items()):
        routine += (
            f for risk, f in every if is_routine(risk) and not effects.is_temporary(risk.effect)
        )
        if pairs := [pair for pair in every if not is_routine(pair[0])]:
            found = [each for _, each in pairs]
            grave = HARMS.index(pairs[0][0].harm) < HARMS.index("loss")
            said = risk_wording(group, pairs, _ROOM), whereabouts(found, not findings.is_library)
            weight = _ESSENTIAL - rank if grave else 9 / (1 + rank / 8)
            yield Row(said, own_lines(found), weight, _TOPICS[group.kind])
    if lines := own_lines(routine):
        yield Row(
            f"can overwrite a file in {folding.counted(len(lines), 'place')}",
            lines,
            2,
            _TOPICS["loss"],
        )


def _unseen(findings: Findings) -> dict[str, dict[str, list[Found]]]:
    """By kind, then by name."""
    kinds: dict[str, dict[str, list[Found]]] = {kind: {} for kind in _UNSEEN}
    code_risks = {hazards.risk(name)[1]: name for name in _CODE_RISKS}
    explained = set()
    for risk, found in findings.risks:
        if kind := code_risks.get(risk.words):
            name = spelled(risk.subject or ()) if kind.endswith("file") else ""
            kinds[kind].setdefault(name, []).append(found)
            explained.add((found.lines, risk.effect.rule))
    runners = {f.sighting.effect.spot: name for name, at in findings.programs.items() for f in at}
    for found in findings.effects:
        effect = found.sighting.effect
        if (kind := _kind_of(found)) and (found.lines, effect.rule) not in explained:
            name = spelled(effect.target or ())
            if kind == "code":
                name = found.part.survey.declarer(effect) or runners.get(effect.spot, "")
            kinds[kind].setdefault(name if "{}" in _UNSEEN[kind] else "", []).append(found)
    return {kind: names for kind, names in kinds.items() if names}


def _kind_of(found: Found) -> str:
    effect, survey = found.sighting.effect, found.part.survey
    how = effect.rule.how
    if effect.kind == "run":
        if survey.is_sourced(effect):
            return ""
        if effects.is_source(found):
            return "system"
        return "file" if how == "file" and effect.target else "code"
    if effect.kind != "unknown":
        return ""
    if how == "computed" and survey.evaluates(effect):
        return "eval"
    if how == "program" and survey.sources_unseen:
        return "program or function"
    return {"option": "undeclared"}.get(how, how if how in _UNSEEN else "bound")


def _unread(findings: Findings) -> Iterator[Row]:
    for kind, words in _UNREAD.items():
        lines = in_order(
            part.line_of(each.offset)
            for part in findings.parts
            for each in part.survey.unread
            if each.kind == kind
        )
        if lines:
            yield Row(marked_up(words), lines, _ESSENTIAL)


def _named(name: str) -> Wording:
    return quoted(name) if name else "text that is not known"


def _said(kind: str, named: Sequence[Wording]) -> Wording:
    before, field, after = _UNSEEN[kind].partition("{}")
    return marked_up(before), listed(named) if field else (), marked_up(after)


def unseen_claims(findings: Findings) -> Iterator[Claim]:
    for kind, names in _unseen(findings).items():
        for name, found in names.items():
            said = _said(kind, [_named(name)]), _where(found), whereabouts(found)
            yield Claim(sentence(said), all_lines(found))
    yield from (Claim(sentence(row.wording), row.lines) for row in _unread(findings))


def _where(found: Sequence[Found]) -> Wording:
    places = {each.sighting.effect.place for each in found}
    return targets.where(places.pop()) if len(places) == 1 else ()


def unseen_rows(findings: Findings) -> Iterator[Row]:
    for kind, names in _unseen(findings).items():
        found = [each for members in names.values() for each in members]
        kept = {spelled(e.sighting.effect.target or ()) for e in effects.without_variants(found)}
        shown = [name for name in names if name in kept or "source" not in kind]
        named = folding.some(map(_named, sorted(shown or names, key=lambda n: not n)), _UNSEEN_ROOM)
        said = _said(kind, named), _where(found), whereabouts(found, uncalled=False)
        yield Row(said, own_lines(found), 1 if kind in _SLIGHT else _ESSENTIAL)
    yield from _unread(findings)


def hides_much(findings: Findings) -> bool:
    return any(row.weight == _ESSENTIAL for row in unseen_rows(findings))
