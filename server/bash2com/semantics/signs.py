"""Risks that show in a command's words or inline code, where no declared effect gives them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from bash2com.glossary import hazards
from bash2com.glossary.effects import Harm, Rule
from bash2com.glossary.hazards import Sign
from bash2com.semantics.facts import Effect, Facts, Nested, Place
from bash2com.semantics.values import Value

_MOST_WORDS = 60
_LONGEST_WORD = 300
_LONGEST_CODE = 20_000
_MOST_SUBCOMMANDS = 5
_SPACE = "␣"  # For white space inside a word, so that a message is never taken for several words.
_WHITE = re.compile(r"\s")
_PARTS = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")
# `ecto.drop` names a task, but `drop.sql` a file.
_NAME = re.compile(r"-{0,2}(?:[a-z]+\.)?[A-Za-z][\w:-]*")
_STRINGS = re.compile(r"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?:^|(?<=\s))(?:#|//) .*""")
_SHELLS_OUT = re.compile(
    r"""\b(?:system|popen|execSync|shell_exec|passthru|getoutput|subprocess\.\w+)[ (]+"""
    r"""(?:"([^"\\$]+)"|'([^'\\]+)')\s*(?:[);]|,\s*shell|$)"""
)
_PASS_ON_VARIABLES = ("env", "sudo", "docker", "podman")
_INLINE = {language: Rule("run", how=language) for language in ("sql", "code", "script")}
_DELETING: frozenset[Harm] = frozenset({"disk", "loss", "removal"})


@lru_cache(maxsize=1024)
def _rule(harm: Harm, risk: str) -> Rule:
    return Rule("call", how="hazard", harm=harm, risk=risk)


def hazard(harm: Harm, risk: str, subject: str | None = None) -> Effect:
    """An effect that is only a warning: nothing else is known to follow from it."""
    named = subject and "{}" in risk
    return Effect(_rule(harm, risk), (subject.replace(_SPACE, " "),) if subject and named else None)


def add(facts: Facts, program: str, arguments: Sequence[Value], piped: bool) -> None:
    """Complete a command's facts with what its words give away."""
    call = facts.call
    commands = (n for n in facts.nested if n.rule.how in ("command", "script") and not n.doubt)
    inner = {id(word) for nested in commands for word in nested.words}
    own = [word for word in arguments[:_MOST_WORDS] if id(word) not in inner]
    if (call and call.is_dry_run) or any(hazards.is_word("harmless", w.text) for w in own):
        return
    program = program.rpartition("/")[2]
    unknown = _unknown_words(facts, own)
    taken = {id(v) for given in call.given if given.option for v in given.values} if call else ()
    # In `curl -o -k`, the last word is no option.
    texts = ["…" if id(word) in taken and word.text[:1] == "-" else word.text for word in own]
    # A bundle such as `-sSLk` holds options too.
    bundled = [g.spelling for g in call.given if g.spelling not in texts] if call else []
    line = _line([*texts, *(each for each in bundled if len(each) == 2)])
    found = list(of_call(program, line))
    name = call.entry.name if call else program
    scripts = {id(n.words[0]) for n in facts.nested if n.rule.how == "file" and n.words}
    if call and call.operands and id(call.operands[0]) in scripts:
        # In `php artisan db:wipe`, the script is the program that matters.
        name = program = call.operands[0].text.rpartition("/")[2]
        unknown = call.operands[1:_MOST_WORDS]
        found += of_call(program, _line([word.text for word in unknown]))
    facts.nested += _inline(program, own, line, piped)
    if program in _PASS_ON_VARIABLES:
        found += (effect for text in texts if "=" in text for effect in of_variable(text))
    if unknown and re.fullmatch(r"[\w.+-]+", program) and not hazards.is_word("talkers", program):
        harms = {effect.rule.harm for effect in (*facts.effects, *found)}
        harms |= _DELETING if harms & _DELETING or found else set()
        words = tuple(word.text for word in unknown)
        found += (effect for effect in _guessed(name, words) if effect.rule.harm not in harms)
    declared = {effect.rule.harm for effect in facts.effects}
    facts.effects += (effect for effect in found if effect.rule.harm not in declared)
    facts.prints_secret = any(_fit(each, line) for each in hazards.secret_output().get(program, ()))


def _unknown_words(facts: Facts, own: Sequence[Value]) -> Sequence[Value]:
    """Those whose part in the command the glossary does not tell."""
    call = facts.call
    if call is None:
        return own
    entry = call.entry
    if entry.builtin or (entry.effects is not None and not entry.effects and not entry.subcommands):
        return ()
    if (
        hazards.runs_tasks(entry.name)
        or (entry.subcommands and (entry.effects is None or not call.certain))
        or (entry.parent and entry.effects is None)
    ):
        known = {id(value) for given in call.given if given.option for value in given.values}
        known |= {id(given.at) for given in call.given if given.option}
        known |= {id(name) for name, _ in call.names}
        return [word for word in own if id(word) not in known]
    unknown = {id(given.at) for given in call.given if given.option is None}
    return [word for word in own if id(word) in unknown]


def _line(words: Sequence[str]) -> str:
    """The words as the tables see them: `--a=b` is `--a b`, and an empty one is `""`."""
    parts = []
    for word in words:
        text = _WHITE.sub(_SPACE, word[:_LONGEST_WORD])
        key, equals, value = text.partition("=")
        parts += [key, value] if equals and re.fullmatch(r"--[\w.-]+|-[a-z-]{2,}", key) else [text]
    return " ".join(part or '""' for part in parts)


def _among(pattern: str, line: str) -> re.Match[str] | None:
    """Where a pattern matches a run of whole words."""
    return _of_whole_words(pattern).search(line)


@cache
def _of_whole_words(pattern: str) -> re.Pattern[str]:
    flags = re.VERBOSE if pattern.startswith("(?x)") else 0
    pattern = pattern.removeprefix("(?x)").replace("{}", r"(?P<it>[^-\s]\S*)")
    return re.compile(rf"(?<!\S)(?:{pattern})(?!\S)", flags)


def _fit(condition: str, line: str) -> dict[str, str] | None:
    """What a condition's terms capture, if all of them hold."""
    captured = {"it": ""}
    for term in filter(None, condition.split(", ")):
        found = _among(term.removeprefix("!"), line)
        if bool(found) == term.startswith("!"):
            return None
        captured |= found.groupdict("") if found else {}
    return captured


def of_call(program: str, line: str) -> Iterator[Effect]:
    for row in hazards.commands().get(program, ()):
        if captured := _fit(row.match, line):
            yield hazard(row.harm, row.risk, captured["it"])


def _inline(program: str, words: Sequence[Value], line: str, piped: bool) -> Iterator[Nested]:
    if program not in hazards.inline():
        return
    condition, language = hazards.inline()[program]
    if not (captured := _fit(condition, line)):
        return
    rule, place = _INLINE[language], Place("host", None) if language == "script" else None
    for word in words:
        code = word.slice(word.text.find("=") + 1) if re.match(r"--[\w-]+=", word.text) else word
        text = _line([code.text])
        if text == captured["it"] or (not captured["it"] and re.search(f"[({_SPACE}]", text)):
            yield Nested(rule, [code], place, gets_input=False, certain=False)
    if piped and not captured["it"]:
        yield Nested(rule, (), certain=False)


def of_variable(setting: str) -> Iterator[Effect]:
    """For `NAME=value`, or the bare name of a variable that is unset."""
    name = setting.partition("=")[0].rstrip("+")
    row = hazards.variables().get(name)
    if row and re.fullmatch(row.match, setting[:_LONGEST_WORD], re.DOTALL):
        yield hazard(row.harm, row.risk, name)


@lru_cache(maxsize=1024)
def _guessed(program: str, words: tuple[str, ...]) -> list[Effect]:
    return list(_guesses(program, words))


def _guesses(program: str, words: Sequence[str]) -> Iterator[Effect]:
    line, deletes = _line(words), False
    for sign in hazards.signs("signs"):
        word = _with_verb(sign, words) if sign.verb else _with_words(sign, line)
        if word and not (deletes and sign.harm in _DELETING):
            deletes |= sign.harm in _DELETING
            yield hazard(sign.harm, sign.risk.replace("{program}", f"`{program}`"), word)
    if any(hazards.is_word("senders", word) for word in (*program.split(), *line.split())):
        for before, word in zip(["", *words], words, strict=False):
            # The value of another option is more likely a key to log in with.
            is_sent = not before.startswith("-") or before in ("--file", "-f", "--body", "--public")
            path = word.rpartition("@")[2]
            if is_sent and not word.startswith("-") and hazards.among("secrets", path):
                yield hazard(*hazards.risk("maybe_secret"), path)


def _with_words(sign: Sign, line: str) -> str | None:
    found = _among(sign.words, line)
    if not found or line.startswith(" false", found.end()):
        return None
    return None if sign.unless and _among(sign.unless, line) else found[0]


def _with_verb(sign: Sign, words: Sequence[str]) -> str | None:
    """The subcommand or option that starts or ends with a verb."""
    room, only_looks = _MOST_SUBCOMMANDS, False
    for word in words:
        is_option = word.startswith("-")
        name, _, value = word.partition("=") if is_option else (word, "", "")
        if not _NAME.fullmatch(name) or value == "false":
            continue
        room -= not is_option
        parts = _PARTS.findall(name.rpartition(".")[2])
        ends = [parts[0], parts[-1], *name.split(":")[1:]] if parts else []
        if "." in name:
            # Two letters after a dot, as in `setup.rb`, are a file's suffix.
            ends = [end for end in name.split(".")[-1:] if len(end) > 2]
        elif len(parts) > 1 and parts[0] in ("batch", "force", "bulk"):
            ends.append(parts[1])
        if not is_option and room >= 0 and hazards.is_word("other_verbs", name):
            room, only_looks = -1, True
        elif (
            (room >= 0 or (is_option and not only_looks))
            and any(re.fullmatch(sign.verb, part.lower()) for part in ends)
            and not re.fullmatch(sign.unless, name.lower())
        ):
            return name
    return None


def of_code(code: str) -> Iterator[Effect]:
    """For a program in a language that is not read."""
    code = code[:_LONGEST_CODE]
    bare = _STRINGS.sub(lambda found: '""' if found[1] else "", code)
    for sign in hazards.signs("code"):
        calls = [re.search(pattern, bare, re.MULTILINE) for pattern in sign.calls]
        if all(calls) and re.search(sign.text, code):
            names = (name for found in calls if found for name in found.groupdict().values())
            yield hazard(sign.harm, sign.risk, next(filter(None, names), None))


def shell_commands(code: str) -> Iterator[str]:
    """The literal command lines that such a program may hand to a shell."""
    code = code[:_LONGEST_CODE]
    quoted = [range(*found.span()) for found in _STRINGS.finditer(code)]
    for found in _SHELLS_OUT.finditer(code):
        if not any(found.start() in span for span in quoted):
            yield found[1] or found[2]


def of_builtin(name: str, words: Sequence[str]) -> Iterator[Effect]:
    """For a builtin that has no other facts."""
    if name == "unset" and "-f" not in words:
        yield from (effect for word in words for effect in of_variable(word))
    elif name in ("export", "declare", "typeset", "readonly", "local"):
        yield from (effect for word in words if "=" in word for effect in of_variable(word))
    elif name == "set":
        yield from of_call(name, _line(words[:_MOST_WORDS]))
