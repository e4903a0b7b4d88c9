"""yq. Two programs have this name, so only what both read as jq does is put into words."""

from dataclasses import replace

from bash2com.languages.jq import tree
from bash2com.languages.parsing import Hole, Node, children
from bash2com.phrasing.clause import Clause, say
from bash2com.phrasing.filling import Filling
from bash2com.phrasing.programs import jq
from bash2com.phrasing.programs.inputs import files
from bash2com.phrasing.programs.jq_summary import gist, summary
from bash2com.phrasing.programs.jq_terms import Terms

_SHARED_CALLS = (
    "select/1", "del/1", "has/1", "length/0", "map/1", "to_entries/0", "from_entries/0",
    "with_entries/1", "sort/0", "sort_by/1", "reverse/0", "join/1", "not/0", "test/1",
    "@tsv/0", "@csv/0",
)  # fmt: skip
_SHARED_OPERATORS = ("=", "|=", "+=", "==", "!=", "//", "and", "or")
_SHARED_NODES = (tree.Path, tree.Index, tree.Key, tree.Each, tree.Constant, tree.Group, Hole)
_ACTIONS = ("e", "eval")
# Those that change neither what is read nor where the result goes.
_WORDED_OPTIONS = ("-r", "-e", "-y", "-o", "-P")


def read(filling: Filling) -> Clause | None:
    """None leaves the sentence to the glossary's forms."""
    call, context = filling.call, filling.context
    action = call.operands[:1] if call.operands and call.operands[0].text in _ACTIONS else []
    arguments = call.operands[len(action) :]
    if not arguments or arguments[0].splat or arguments[0].prose is not None:
        return None
    expression, *operands = arguments
    words = jq.parsed(expression)
    # Alone, `.config.yaml` may be a file's name.
    if not words or not (operands or filling.stdin.open) or not _is_shared(words, words.root):
        return None
    jq.take_apart(context, words, {})
    worded = [call.entry.option(spelling) for spelling in _WORDED_OPTIONS]
    meaning = gist(words)
    if meaning is None or any(given.option not in worded for given in call.given):
        return None
    for word in action:
        context.note(word, "operand", call.entry.operands["action"])
    context.note(expression, "operand", meaning)
    inputs = files(filling, operands)
    # The Go yq reads other formats too, by a file's suffix.
    kind = "YAML" if all(file.text.endswith((".yaml", ".yml")) for file in operands) else "data"
    clause = summary(words, say(f"the {kind} in {{0}}", inputs) if inputs else "the YAML")
    return clause and filling.finished(replace(clause, reads_input=not inputs))


def _is_shared(words: Terms, node: Node) -> bool:
    inner = children(node)
    match node:
        case tree.Call():
            shared = words.builtin(node) in _SHARED_CALLS
        case tree.String(parts, format):
            # The Go yq takes `*` and `?` for wildcards.
            texts = "".join(part for part in parts if isinstance(part, str))
            shared = (
                not format and not set("*?") & set(texts) and all(type(n) is Hole for n in inner)
            )
        case tree.Binary(operator):
            # The two rank their operators differently.
            nested = [n.operator for n in inner if isinstance(n, tree.Binary)]
            allowed = ("==", "!=", operator) if operator in ("and", "or") else ()
            shared = operator in _SHARED_OPERATORS and all(one in allowed for one in nested)
        case tree.Array(tree.Comma(items)):
            # Elsewhere, the two disagree on whether `,` or `|` binds more tightly.
            shared, inner = not any(isinstance(item, tree.Binary) for item in items), list(items)
        case tree.Pipe():
            shared = not any(
                isinstance(n, tree.Binary) and n.operator in ("and", "or") for n in inner
            )
        case _:
            shared = isinstance(node, _SHARED_NODES)
    return shared and all(_is_shared(words, child) for child in inner)
