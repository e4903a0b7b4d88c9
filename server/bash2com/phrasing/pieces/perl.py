"""Perl code that is a single substitution, as in `perl -pe 's/a/b/g'`."""

import re

from bash2com.phrasing.clause import say
from bash2com.phrasing.context import Context, Piece
from bash2com.phrasing.pieces import regex
from bash2com.semantics.arguments import Call
from bash2com.semantics.values import Value
from bash2com.text.wording import Wording

# Only with slashes: another delimiter, once escaped, may turn into an operator.
_SUBSTITUTION = re.compile(r"s/((?:\\.|[^\\/])+)/((?:\\.|[^\\/])*)/([gi]*);?")
# Perl pastes its own variables into a pattern, and changes case, before the pattern is read.
_INTERPOLATES = re.compile(r"(?<!\\)(?:\\\\)*(?:\$[^)|]|@[\w{$:]|\\[LUluE])")
_FLAGS = {"g": "replace every match, not only the first", "i": "ignore case"}
_LONGEST = 2000


def note(context: Context, call: Call) -> None:
    codes = [*call.values("-e"), *call.values("-E")]
    if len(codes) != 1 or not codes[0].literal or len(codes[0].text) > _LONGEST:
        return
    code = codes[0]
    found = _SUBSTITUTION.fullmatch(code.text)
    if found is None or _INTERPOLATES.search(found[1]):
        return
    pattern, new = code.group(found, 1), code.group(found, 2)
    if steps := regex.pieces(pattern, "perl"):
        at = new if new.text else code.slice(found.end(1), found.start(3))
        pieces = [Piece(pattern, "look for this:", steps), Piece(at, _replacement(new))]
        flags = (code.slice(index, index + 1) for index in range(*found.span(3)))
        pieces += (Piece(flag, _FLAGS[flag.text]) for flag in flags)
        context.take_apart(code, pieces)


def _replacement(new: Value) -> Wording:
    if not new.text:
        return "replace it with nothing"
    if group := re.fullmatch(r"\$([1-9])", new.text):
        return f"replace it with what group {group[1]} matched"
    if set(new.text) & set("$@\\"):
        return say("replace it with this text, in which Perl expands variables and escapes")
    return say("replace it with {0}", new)
