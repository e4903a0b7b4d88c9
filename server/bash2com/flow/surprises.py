"""Where a command's words are not what they look like: arithmetic, patterns, arrays and quotes."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bash2com.flow import writes
from bash2com.flow.frame import Frame
from bash2com.flow.graph import Step
from bash2com.flow.splitting import BLANKS
from bash2com.flow.surroundings import Surroundings
from bash2com.glossary import entries
from bash2com.semantics import terms
from bash2com.shell import tree
from bash2com.shell.tree import Segment, Word
from bash2com.shell.words import segments


class Pitfall(NamedTuple):
    kind: str
    subject: str = ""  # The name, option or code concerned.


_PATH_OPTIONS = ("nullglob", "failglob", "dotglob", "nocaseglob")
_NUMERIC = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
_OPERAND = re.compile(r"(?<![\w#.$])(?:\d+#[\w${}]*|\$?\{?[A-Za-z_]\w*\}?(?![\w\[{#])|[\d.]+\w*)")
# The programs that are often handed a `$name` which was meant for the shell.
_TAKE_TEXT = ("printf", "sed", "grep", "egrep", "fgrep", "curl", "find")
_FAMILIAR = ("HOME", "USER", "PATH", "PWD", "HOSTNAME", "SHELL")
_TAKES_THE_END = re.compile(r"([A-Za-z_]\w*)(?:##\*/|:[ (]-([1-9]\d{0,3})\)?)")
MOST_WORDS = 64


def surprises_of(around: Surroundings) -> Iterator[Pitfall]:
    frame, step, node = around.frame, around.step, around.step.node
    if frame.module.script.dialect != "bash":
        return
    yield from _arithmetic(frame, step)
    if isinstance(node, tree.Simple | tree.For):
        words = _expanded_words(node)
        yield from _patterns(around, words)
        yield from _separators(frame, step, words)
    if isinstance(node, tree.Simple):
        yield from _syntax(frame, step, node)
        yield from _not_one_word(frame, step, node)
        yield from _unexpanded(frame, step, node)
        yield from _comes_to_nothing(frame, step)
        yield from _shifts_too_far(frame, step, node)
        yield from _run_in_a_message(step, node)


def _expanded_words(node: tree.Simple | tree.For) -> Sequence[Word]:
    """Those that are split, and replaced by paths."""
    if isinstance(node, tree.For):
        return (node.items or ())[:MOST_WORDS]
    declares = bool(node.words) and node.words[0].text in writes.DECLARATIONS
    elements = (word for each in node.assignments for word in each.elements or ())
    return [*elements, *(() if declares else node.words[1:])][:MOST_WORDS]


def _patterns(around: Surroundings, words: Sequence[Word]) -> Iterator[Pitfall]:
    runs = (run for word in words if re.search(r"[*?]", word.text) for run in segments(word))
    text = " ".join(run.inner for run in runs if run.kind == "literal" and not run.quoted)
    if not re.search(r"[*?]", text):
        return
    if around.is_on("noglob"):
        yield Pitfall("noglob")
        return
    options = [option for option in _PATH_OPTIONS if around.is_on(option)]
    yield from (Pitfall(o) for o in options if o != "nullglob" or "failglob" not in options)
    if "**" in text:
        yield Pitfall("globstar" if around.is_on("globstar") else "no globstar")


def may_be_a_match(frame: Frame, step: Step, run: Segment) -> bool:
    """After `for f in *.c`, flow holds the pattern in `f`, where the shell has a path."""
    found = re.match(r"\w+|[@*]", run.inner) if run.kind == "parameter" else None
    if found is None:
        return False
    name, mentions = found[0], frame.module.mentions
    key = name if name.isidentifier() else writes.ARGUMENTS
    values = (*frame.value(step, key), *(frame.module.flow.anywhere(key) if frame.is_body else ()))
    texts = (p for items in values for term in items for p in term if isinstance(p, str))
    patterns = [text for text in texts if re.search(r"[*?\[]", text) and text[0] != "-"]
    lines = [mentions.line(at)[1] for at in mentions.of(name)[:MOST_WORDS]] if patterns else []
    return not all(
        any(re.search(rf"(?:^{name}=|['\"]){re.escape(text)}", line) for line in lines)
        for text in patterns
    )


def known_text(frame: Frame, step: Step, name: str) -> str | None:
    match frame.value(step, name):
        case ((term,),):
            return terms.literal(term)
    return None


def _separators(frame: Frame, step: Step, words: Sequence[Word]) -> Iterator[Pitfall]:
    node = step.node
    if not frame.module.flow.may_set_separators:
        return
    if isinstance(node, tree.Simple) and any(each.name == "IFS" for each in node.assignments):
        return
    runs = [run for word in words if "$" in word.text for run in segments(word)]
    splits = step.name in ("", "set") and any(map(_is_split, runs))
    texts = [word.text for word in words]
    fields = texts[1:] and all(map(str.isidentifier, texts[-2:]))
    reads = step.name == "read" and (fields or any(re.fullmatch(r"-\w*a", t) for t in texts))
    joins = any(s.quoted and re.fullmatch(r"\*|\w+\[\*\]", s.inner) for s in step.expansions)
    separators = known_text(frame, step, "IFS") if splits or reads or joins else None
    if separators is None or separators == BLANKS:
        return
    if not joins:
        yield Pitfall("separators" if separators else "no separators", separators)
    elif separators[:1] != " ":
        yield Pitfall("joined", separators[:1])


def _is_split(run: Segment) -> bool:
    return run.kind in ("parameter", "command") and not run.quoted


def _expressions(step: Step) -> Iterator[str]:
    yield from (segment.inner for segment in step.expansions if segment.kind == "arithmetic")
    match step.node:
        case tree.Arithmetic(expression=expression) | tree.CountingFor(expression=expression):
            yield expression.text
        case tree.Simple(words=words) if step.name == "let":
            yield from (word.text.strip("'\"") for word in words[1:])
        case tree.Conditional(words=words) if len(words) == 3 and words[1].text in _NUMERIC:
            yield from (word.text.strip("'\"") for word in words[::2])


def _arithmetic(frame: Frame, step: Step) -> Iterator[Pitfall]:
    for expression in _expressions(step):
        # What other expansions hold is no operand, and a subscript may be a key.
        if re.search(r"[`\[]|\$\(|\$\{(?!\w+\})", expression):
            continue
        if re.fullmatch(r"\s*\d+\s*\^\s*\$?\w+\s*|\s*\$?\w+\s*\^\s*[23]\s*", expression):
            yield Pitfall("exclusive or")
        for found in list(_OPERAND.finditer(expression))[:MOST_WORDS]:
            number, name = found[0], found[0].strip("${}")
            if name.isidentifier():
                is_set = re.search(rf"\b{name}\s*=(?!=)", expression)
                number = "" if is_set else known_text(frame, step, name) or ""
            divides = re.search(r"[/%]\s*$", expression[max(found.start() - 8, 0) : found.start()])
            if number == "0" and divides and not re.search(r"[?|&]|\+\+|--|\*\*", expression):
                yield Pitfall("by zero")
            elif re.fullmatch(r"-?\d*\.\d+", number):
                yield Pitfall("fraction", number)
            elif re.fullmatch(r"0\d*[89]\d*", number):
                yield Pitfall("bad octal", number)
            elif re.fullmatch(r"0+[1-7][0-7]{1,9}", number) and not _is_a_mask(
                step, expression, number
            ):
                yield Pitfall("octal", number)


def _is_a_mask(step: Step, expression: str, number: str) -> bool:
    """Whether octal is meant, or is told already."""
    return bool(re.search("[&|]", expression)) or (
        isinstance(step.node, tree.Conditional) and expression == number
    )


def _not_one_word(frame: Frame, step: Step, node: tree.Simple) -> Iterator[Pitfall]:
    """In `[ $x = a ]`, anything else breaks the expression."""
    given = node.words[1:-1] if step.name == "[" else node.words[1:] if step.name == "test" else ()
    if len(given) != 3 or given[1].text not in ("=", "==", "!=", *_NUMERIC):
        return
    for word in given[::2] if not frame.module.flow.may_set_separators else ():
        found = re.fullmatch(r'"?\$\{?([A-Za-z_]\w*)\}?"?', word.text)
        text = known_text(frame, step, found[1]) if found else None
        if text and given[1].text in _NUMERIC and re.fullmatch(r"\d*\.\d+|\d*[A-Za-z%]+", text):
            yield Pitfall("no integer", text)
            return
        if text is not None and word.text[0] == "$" and re.fullmatch(r"\s*|\w+( \w+)+", text):
            yield Pitfall("several words" if text.strip() else "no word", word.text)
            return


def _syntax(frame: Frame, step: Step, node: tree.Simple) -> Iterator[Pitfall]:
    command, rest = step.name or "", [word.text for word in node.words[1:3]]
    is_unknown = rest[:1] == ["="] and command.isidentifier() and entries.lookup(command) is None
    declares = command in writes.DECLARATIONS and rest[1:] == ["="]
    if declares or (is_unknown and not frame.may_call(step)):
        yield Pitfall("spaced")
    for redirect in node.redirects:
        if command == "[" and redirect.end <= node.words[-1].start:
            yield Pitfall("no comparison", redirect.operator)
        if command == "read" and redirect.operator == "<" and _opens_a_loop(frame, node):
            target = redirect.target.text
            if re.fullmatch(r"[\w.-]+\.\w+|\w+|\S*file\S*", target) and "fifo" not in target:
                yield Pitfall("reopened")


def _opens_a_loop(frame: Frame, node: tree.Simple) -> bool:
    return frame.graph.source.text.endswith("while ", 0, node.start)


def _unexpanded(frame: Frame, step: Step, node: tree.Simple) -> Iterator[Pitfall]:
    for word in node.words[1:MOST_WORDS] if step.name in _TAKE_TEXT else ():
        runs = segments(word) if "'" in word.text and "$" in word.text else ()
        for run in (run for run in runs if run.kind == "literal" and run.quoted):
            for found in re.finditer(r"(?<!\\)\$\{?([A-Za-z_]\w+)\}?", run.inner[:400]):
                # No command of `sed` for the last line is spelled so.
                stands_out = step.name == "sed" and re.fullmatch(r"[A-Z][A-Z_]{2,}", found[1])
                if stands_out or found[1] in _FAMILIAR or _is_assigned(frame, found[1]):
                    yield Pitfall("unexpanded", "$" + found[1])
                    return


def _comes_to_nothing(frame: Frame, step: Step) -> Iterator[Pitfall]:
    """The end of a value that is too short, or the last component of a path that ends in `/`."""
    for run in step.expansions[:MOST_WORDS]:
        found = _TAKES_THE_END.fullmatch(run.inner) if run.kind == "parameter" else None
        text = known_text(frame, step, found[1]) if found else None
        if not (found and text) or re.search(r"[*?\[~]", text):
            continue
        if found[2] and len(text) < int(found[2]):
            yield Pitfall("too short", "$" + found[1])
        elif not found[2] and text.endswith("/"):
            yield Pitfall("final slash", "$" + found[1])


def _shifts_too_far(frame: Frame, step: Step, node: tree.Simple) -> Iterator[Pitfall]:
    count = node.words[1].text if step.name == "shift" and len(node.words) == 2 else ""
    if not re.fullmatch(r"[1-9]\d?", count) or frame.is_body:
        return
    match frame.value(step, writes.ARGUMENTS):
        case (items,) if len(items) < int(count):
            if all(re.fullmatch(r"[\w./ -]+", terms.literal(item) or "") for item in items):
                yield Pitfall("too few", "shift " + count)


def _run_in_a_message(step: Step, node: tree.Simple) -> Iterator[Pitfall]:
    """Backticks that may have been meant as Markdown."""
    for option, word in pairwise(node.words[:MOST_WORDS]) if step.name == "git" else ():
        for run in segments(word) if re.fullmatch(r"-a?m|--message", option.text) else ():
            if run.kind == "command" and run.quoted and run.source.text.startswith("`"):
                yield Pitfall("backticks", run.inner)


def _is_assigned(frame: Frame, name: str) -> bool:
    mentions = frame.module.mentions
    lines = map(mentions.line, mentions.of(name)[:MOST_WORDS])
    return any(after.startswith(("=", " in "), len(name)) for _, after in lines)
