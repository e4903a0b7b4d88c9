"""Which variables a command may set, as far as its own text tells."""

import re
from collections.abc import Iterator, Sequence

from bash2com.glossary import entries
from bash2com.semantics.arguments import read_call
from bash2com.semantics.values import value_of
from bash2com.shell import tree
from bash2com.shell.tree import Segment, Word
from bash2com.shell.words import segments

# Keys that are no variable's name.
ARGUMENTS = "@"
NOCLOBBER = "-C"
ANYTHING = "*"
SEPARATORS = "IFS"

DECLARATIONS = frozenset({"declare", "export", "local", "readonly", "typeset"})
SOURCES = frozenset({"source", "."})
WRAPPERS = ("command", "builtin")
_FIXED = {
    "shift": (ARGUMENTS,),
    "eval": (ANYTHING,),
    **dict.fromkeys(SOURCES, (ANYTHING,)),
    **dict.fromkeys(("cd", "pushd", "popd"), ("PWD", "OLDPWD")),
}
_NAMED_BY_OPTION = {"printf": r"-v ?(\S+)", "wait": r"(?:-[fn]+ )*-[fn]*p ?(\S+)"}
_READERS = ("read", "mapfile", "readarray")
_SETTERS = {*_FIXED, *DECLARATIONS, *_NAMED_BY_OPTION, *_READERS, "getopts", "let", "set", "unset"}
_COMPARES_NUMBERS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_NAMED = re.compile(r"""["']?([A-Za-z_]\w*)["']?(?:$|\[|\+?=)""")
_UPDATED = re.compile(
    r"([A-Za-z_]\w*)(?:\[[^\]]*\])?\s*(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=(?!=))"
    r"|(?:\+\+|--)\s*([A-Za-z_]\w*)"
)
_ASSIGNS_A_DEFAULT = re.compile(r"(\w+):?=")
_GLOBAL_OPTION = re.compile(r"-\w*g\w*")
_PLAIN = re.compile(r"""\\?([^$`'"\\]+)|"([^$`"\\]*)"|'([^']*)'""")


def plain(word: Word) -> str | None:
    """A word without its quotes, if it has no expansion and is simply quoted."""
    if word.text.isalnum():
        return word.text
    found = _PLAIN.fullmatch(word.text)
    return found[found.lastindex or 0] if found else None


def unwrapped(words: Sequence[Word]) -> Sequence[Word]:
    while words and words[0].text in WRAPPERS and len(words) > 1 and words[1].text[:1] != "-":
        words = words[1:]
    return words


def written_by(node: tree.Command, expansions: Sequence[Segment]) -> frozenset[str]:
    keys = set(_by_command(node))
    for segment in expansions:
        if segment.kind == "arithmetic":
            keys.update(_updated(segment.inner))
        elif segment.kind == "parameter" and (found := _ASSIGNS_A_DEFAULT.match(segment.inner)):
            keys.add(found[1])
    for redirect in () if isinstance(node, tree.Function) else node.redirects:
        keys.update(_IDENTIFIER.findall(redirect.descriptor))
    return frozenset(keys)


def declares_locally(node: tree.Command) -> bool:
    """Whether it makes its names local, if it stands in a function."""
    if not isinstance(node, tree.Simple) or not node.words:
        return False
    name = unwrapped(node.words)[0]
    return name.text in ("local", "declare", "typeset") and not declares_globally(node)


def declares_globally(node: tree.Command | None) -> bool:
    given = unwrapped(node.words) if isinstance(node, tree.Simple) else ()
    declares = bool(given) and given[0].text in DECLARATIONS
    return declares and any(_GLOBAL_OPTION.fullmatch(word.text) for word in given)


def _updated(expression: str) -> Iterator[str]:
    return (after or before for after, before in _UPDATED.findall(expression))


def _by_command(node: tree.Command) -> Iterator[str]:
    match node:
        case tree.Simple() if node.words:
            words = unwrapped(node.words)
            if (builtin := plain(words[0])) in _SETTERS:
                yield from _by_builtin(builtin, words[1:])
        case tree.Simple():
            yield from (assignment.name.partition("[")[0] for assignment in node.assignments)
        case tree.For():
            yield node.variable.text
        case tree.Arithmetic() | tree.CountingFor():
            yield from _updated(node.expression.text)
        case tree.Conditional():
            texts = [word.text for word in node.words]
            for index in (i for i, text in enumerate(texts) if text in _COMPARES_NUMBERS):
                yield from _updated(" ".join(texts[index - 1 : index + 2 : 2]))


def _by_builtin(name: str, arguments: Sequence[Word]) -> Iterator[str]:
    texts = [word.text for word in arguments]
    operands = [word for word in arguments if word.text[0] not in "-+"]
    if name in _FIXED:
        yield from _FIXED[name]
    elif name in DECLARATIONS or name == "unset":
        if not any(re.fullmatch(r"-\w*[fFp]\w*", text) for text in texts):
            keeps = name in ("export", "readonly")
            yield from _names(
                [w for w in operands if not (keeps and _IDENTIFIER.fullmatch(w.text))]
            )
    elif name in _READERS:
        values = [value_of(word, segments(word)) for word in (Word(name, 0), *arguments)]
        call = read_call(entries.load(name), values[0], values[1:])
        named = [Word(value.text, 0) for value in (*call.operands, *call.values("-a"))]
        yield from _names(named) if named else ("REPLY", "MAPFILE")
    elif name == "getopts":
        yield from (*_names(arguments[1:2]), "OPTARG", "OPTIND")
    elif name in _NAMED_BY_OPTION and (found := re.match(_NAMED_BY_OPTION[name], " ".join(texts))):
        yield from _names([Word(found[1], 0)])
    elif name == "let":
        yield from _updated(" ".join(texts))
    elif name == "set":
        if any(re.fullmatch(r"[-+]\w*C\w*|noclobber", text) for text in texts):
            yield NOCLOBBER
        named_options = sum(bool(re.fullmatch(r"[-+]\w*o", text)) for text in texts)
        if "--" in texts or len(operands) > named_options:
            yield ARGUMENTS


def _names(words: Sequence[Word]) -> Iterator[str]:
    for word in words:
        found = _NAMED.match(word.text)
        yield found[1] if found else ANYTHING
