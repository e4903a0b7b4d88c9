"""The parts of a call of find, and the pieces of its patterns and formats."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from bash2com.languages import find
from bash2com.languages.find import Operation, Primary, Search
from bash2com.languages.regex import Dialect
from bash2com.phrasing.breakdown import note_operand, note_option, note_unknown
from bash2com.phrasing.context import Context, Piece
from bash2com.phrasing.pieces import formats, globs, regex
from bash2com.semantics.arguments import Call, Given
from bash2com.semantics.values import Value

_PUNCTUATION = {
    "(": "groups the tests up to its `)`",
    ")": "ends the group",
    "!": "true if the test that follows is false",
    ",": "evaluates both sides, whatever the first gives",
}
_GLOBS = ("name", "path", "wholename", "lname")
_Syntax: TypeAlias = Dialect | Literal["emacs"] | None
_REGEX_TYPES: dict[str, _Syntax] = {
    **dict.fromkeys(("posix-extended", "posix-egrep", "egrep"), "plain-extended"),
    **dict.fromkeys(("posix-basic", "sed", "grep", "ed"), "plain-basic"),
    **dict.fromkeys(("emacs", "findutils-default"), "emacs"),
}


def note(context: Context, call: Call, search: Search, words: Sequence[Value]) -> None:
    if context.brief:
        return
    for index in search.starts:
        note_operand(context, words[index], "where to start searching")
    dialect: _Syntax = "emacs"
    for node in (*search.leading, *find.walk(search.expression)):
        if isinstance(node, Primary):
            _note_primary(context, call, node, words)
            dialect = _dialect_after(node, words, dialect)
            if node.known and node.values:
                value = words[node.values[-1]]
                if pieces := _pieces(node.name, value, dialect):
                    context.take_apart(value, pieces)
        else:
            for index in node.marks if isinstance(node, Operation) else [node.at]:
                _note_word(context, call, words[index])


def _dialect_after(primary: Primary, words: Sequence[Value], before: _Syntax) -> _Syntax:
    if primary.name == "-regextype":
        return _REGEX_TYPES.get(words[primary.values[0]].text)
    return "plain-extended" if primary.name == "-E" else before


def _pieces(name: str, value: Value, dialect: _Syntax) -> list[Piece]:
    if name in ("-printf", "-fprintf"):
        return formats.pieces(value, "find")
    if name[1:].removeprefix("i") in _GLOBS and set("*?[") & set(value.text):
        return globs.pieces(value)
    if name not in ("-regex", "-iregex") or dialect is None:
        return []
    if dialect != "emacs":
        return regex.pieces(value, dialect)
    # GNU's default is basic, but for its bare `+` and `?`, and its lack of counts and classes.
    if re.search(r"\\[{+?]|\[:", value.text):
        return []
    if not re.search("[+?]", value.text):
        return regex.pieces(value, "plain-basic")
    return [] if re.search(r"[(|){]|.\^|\$.", value.text) else regex.pieces(value, "plain-extended")


def note_refused(context: Context, call: Call, words: Sequence[Value]) -> None:
    for word in words:
        _note_word(context, call, word)


def _note_word(context: Context, call: Call, word: Value, values: Sequence[Value] = ()) -> None:
    if word.text in _PUNCTUATION:
        context.note(word, "operator", _PUNCTUATION[word.text])
    elif option := call.entry.options.get(word.text):
        note_option(context, Given(option, word.written or word.text, word, tuple(values)))
    else:
        note_unknown(context, [word, *values])


def _note_primary(context: Context, call: Call, primary: Primary, words: Sequence[Value]) -> None:
    values = [words[index] for index in primary.values]
    if primary.ending is None:
        option = call.entry.options.get(primary.name)
        taken = option.values if option else 0
        _note_word(context, call, words[primary.at], values[:taken])
        note_unknown(context, values[taken:])
        return
    _note_word(context, call, words[primary.at])
    ending = words[primary.ending]
    how = "once for each file" if ending.text == ";" else "on many files at a time"
    context.note(ending, "operator", f"ends the command, which runs {how}")
