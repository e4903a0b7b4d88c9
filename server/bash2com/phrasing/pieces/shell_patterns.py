"""The patterns that the shell itself matches, in which whatever is quoted is literal."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from bash2com.languages import globs, regex
from bash2com.languages.patterns import (
    Anchor,
    Character,
    Group,
    Opaque,
    Regex,
    Set,
    options,
    walk,
)
from bash2com.languages.samples import samples
from bash2com.phrasing.clause import Test
from bash2com.phrasing.context import Context, Piece
from bash2com.phrasing.pieces import examples, predicates
from bash2com.phrasing.pieces.patterns import Describer, is_any_text
from bash2com.semantics.values import Value, shortened
from bash2com.text.features import Feature, agreeing, opens_with
from bash2com.text.wording import Quote, Wording, listed, shorter

_LONGEST_SAMPLE = 24


@dataclass
class Pattern:
    value: Value

    @cached_property
    def _characters(self) -> list[tuple[int, int, bool]]:
        """For each character: its span in the script with its quotes, and whether it is quoted."""
        found: list[tuple[int, int, bool]] = []
        holes = iter(self.value.holes)
        for segment in self.value.segments:
            source = segment.source
            if segment.kind != "literal":
                hole = next(holes)
                found += [(source.start, source.end, segment.quoted)] * (hole.end - hole.start)
                continue
            for index in range(size := len(segment.inner)):
                start = segment.inner_start + index if index else source.start
                end = segment.inner_start + index + 1 if index < size - 1 else source.end
                found.append((start, end, segment.quoted))
        return found

    @cached_property
    def _quoted(self) -> set[int]:
        return {offset for offset, (_, _, quoted) in enumerate(self._characters) if quoted}

    def _is_readable(self) -> bool:
        value = self.value
        whole = len(value.text) <= regex.LONGEST and len(self._characters) == len(value.text)
        return whole and not value.written.startswith("~")

    def slice(self, start: int, end: int) -> Value:
        """As written, with its quotes and backslashes."""
        low, high = self._characters[start][0], self._characters[end - 1][1]
        written = self.value.written[low - self.value.start : high - self.value.start]
        torn = any(re.sub(r"\\.", "", written).count(quote) % 2 for quote in "\"'")
        return Value.of(self.value.text[start:end] if torn else written, low, high)

    def glob(self) -> Regex | None:
        readable = self._is_readable()
        return globs.parse(self.value.program, self._quoted, extended=True) if readable else None

    def regex(self) -> Regex | None:
        if not self._is_readable():
            return None
        parsed = regex.parse(self.value.program, "plain-extended", self._quoted)
        for node in walk(parsed.root) if parsed else ():
            # Bash drops the quotes within brackets, so there they may not protect anything.
            inner = range(node.start + 1, node.end - 1) if isinstance(node, Set) else ()
            for offset in self._quoted.intersection(inner):
                character = self.value.text[offset]
                if character in "[]^\\:" or (character == "-" and offset != node.end - 2):
                    return None
        return parsed

    def glob_pieces(self, glob: Regex, star: str = "any text") -> list[Piece]:
        """None for a glob whose only wildcards are stars, which tell their own story."""
        plain = all(
            isinstance(node, Character | Opaque) or is_any_text(node)
            for node in options(glob.root)[0].items
        )
        return [] if plain else Describer(glob, star).pieces(self)


def regex_test(context: Context, subject: Wording, value: Value) -> Test:
    """Words `=~`, and takes its right side apart."""
    pattern = Pattern(value)
    parsed = pattern.regex()
    if parsed and not context.brief and has_operators(parsed):
        pieces, sample = Describer(parsed).pieces(pattern), examples.of_pattern(parsed)
        context.take_apart(value, pieces, sample, "an extended regular expression")
    if parsed and (test := _test(subject, predicates.claims(parsed))):
        return test
    code = Quote(shortened(value.written)) if value.unquoted else value.quote
    if all(segment.quoted for segment in value.segments):
        verbs, what = ("contains", "does not contain"), code
    else:
        verbs = ("matches", "does not match")
        what = ("the regular expression ", code, _instances(parsed) if parsed else ())
    return Test(*((subject, " ", agreeing(subject, verb), " ", what) for verb in verbs))


def note_regex(context: Context, value: Value) -> None:
    """Takes apart a text that is kept for `=~`."""
    parsed = regex.parse(value.program, "plain-extended")
    if parsed and has_operators(parsed):
        context.note(value, "operand", "an extended regular expression")
        context.take_apart(value, Describer(parsed).pieces(value), examples.of_pattern(parsed))


def has_operators(parsed: Regex) -> bool:
    """Whether it is more than the text that it spells. A backslash counts."""
    return len(options(parsed.root)) > 1 or any(
        not isinstance(node, Opaque)
        and (not isinstance(node, Character) or node.end > node.start + 1)
        for node in options(parsed.root)[0].items
    )


def _instances(parsed: Regex) -> Wording:
    """Only a pattern that is anchored at both ends has texts that show its whole shape."""
    items = options(parsed.root)[0].items
    anchored = len(items) > 2 and isinstance(items[0], Anchor) and isinstance(items[-1], Anchor)
    found = list(islice(filter(str.strip, samples(parsed)), 2)) if anchored else []
    if not found or max(map(len, found)) > _LONGEST_SAMPLE:
        return ()
    shown = (" (for text such as ", listed(map(examples.shown, found), "or"), ")")
    return shorter(shown, ((), 0.9))


def glob_test(context: Context, subject: Wording, values: Sequence[Value]) -> Test | None:
    """Takes the patterns of `==` or of a `case` arm apart, and words them if they are simple."""
    found: list[predicates.Claim] | None = []
    for value in values:
        pattern = Pattern(value)
        glob = pattern.glob()
        claims = glob and predicates.claims(glob, whole=True)
        found = None if found is None or not claims else found + claims
        if glob and not context.brief and has_operators(glob) and value.written != "*":
            pieces = pattern.glob_pieces(glob)
            if pieces or not claims:
                context.take_apart(
                    value,
                    pieces,
                    examples.of_pattern(glob, whole=True),
                    "a glob, which must match the whole text",
                )
    return _test(subject, found)


def _test(subject: Wording, found: Sequence[predicates.Claim] | None) -> Test | None:
    form: predicates.Form = "plural" if opens_with(subject, Feature.SEVERAL) else "singular"
    holds, fails = (predicates.worded(found, form, negated) for negated in (False, True))
    return Test((subject, " ", holds), (subject, " ", fails)) if holds and fails else None


def note_path(context: Context, value: Value) -> None:
    """Takes apart a word that the shell replaces with the paths that match it."""
    if context.brief or not re.search(r"[?\[]|[*+@!]\(", value.unquoted):
        return
    # An assignment or an array's item, as `declare` and `unset` take them.
    if re.match(
        r"\w+(\[.*\])?\+?=|\w+\[(?![a-z]-[a-z]\]|\d-\d\]).*\]$", value.written
    ) or re.search("[{]|://", value.unquoted):
        return
    pattern = Pattern(value)
    glob = pattern.glob()
    if glob is None or "**" in value.unquoted:
        return
    nested = [node for node in walk(glob.root) if isinstance(node, Set | Group)]
    if any("/" in glob.text[node.start : node.end] for node in nested):
        return
    names = glob.text.split("/")

    def visible(path: str) -> bool:
        """No wildcard matches a slash, or the dot that starts a name."""
        found = path.split("/")
        pairs = zip(found, names, strict=False)
        return len(found) == len(names) and all(
            name.startswith(".") == wanted.startswith(".") and bool(name) == bool(wanted)
            for name, wanted in pairs
        )

    if pieces := pattern.glob_pieces(glob, "any text without a slash"):
        context.take_apart(value, pieces, examples.of_pattern(glob, whole=True, usable=visible))
