"""Builds the syntax tree from tree-sitter's parse of a skeleton.

tree-sitter-bash misreads many words, redirects and heredocs, and can crash on some characters.
In the skeleton a whole simple command is one letter, so it meets none of them.

For example, `if [[ -d $1 ]]; then tar -c x | wc; fi` becomes `if c ; then c | c ; fi ;`. Since a
skeleton is always valid, tree-sitter's error recovery, which is quadratic, never runs.
"""

import threading
from itertools import accumulate
from typing import TYPE_CHECKING, TypeAlias

from bash2com.shell.leaves import read_simple
from bash2com.shell.lexer import Lexer, joined
from bash2com.shell.limits import MAX_NESTING, TOO_MANY
from bash2com.shell.tokens import CASE, FOR, LEAF, PATTERN, Damage, Scan, Token
from bash2com.shell.tree import (
    AndOr,
    Arithmetic,
    Arm,
    Body,
    Branch,
    Case,
    Command,
    Conditional,
    CountingFor,
    For,
    Function,
    Group,
    If,
    Pipeline,
    Redirect,
    Simple,
    While,
    Word,
)
from bash2com.shell.words import assignment, expands, expands_too_much

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_parsers = threading.local()

# Nodes that only group their children. tree-sitter nests chains as deep as they are long.
_GROUPING = frozenset({"list", "pipeline", "do_group", "elif_clause", "else_clause", "case_item"})
_COMMANDS = frozenset({LEAF, FOR, CASE, "if", "while", "until", "{", "("})
_SEPARATORS = frozenset({";", "&", "&&", "||", "|", "|&"})

_Child: TypeAlias = "tuple[Token, Node | None]"
# A keyword, and the commands and operators between it and the next one.
_Section: TypeAlias = "tuple[Token, list[_Child]]"


def _parser() -> "Parser":
    """This thread's own. Only compound commands need it, so others do not wait for the import."""
    if not hasattr(_parsers, "bash"):
        import tree_sitter_bash
        from tree_sitter import Language, Parser

        _parsers.bash = Parser(Language(tree_sitter_bash.language()))
    parser: Parser = _parsers.bash
    return parser


class Builder:
    """Gives a scan's `body`, and where each header in it starts and ends."""

    def __init__(self, lexer: Lexer, scan: Scan) -> None:
        self._lexer = lexer
        self._heredocs = {heredoc.redirect: heredoc for heredoc in scan.heredocs}
        self.headers: dict[int, tuple[int, int]] = {}  # By the `id` of a compound, branch or arm.
        self.closer_ends: dict[int, int] = {}  # By the `id` of a compound.
        self.past_limits: list[Damage] = []
        tokens = scan.tokens
        if not scan.compounds:  # Commands and operators alone have no structure to find.
            self.body = self._body([(token, None) for token in tokens])
            return
        pieces = [token.skeleton + " " for token in tokens]
        self._tokens = dict(zip(accumulate(map(len, pieces), initial=0), tokens, strict=False))
        root = _parser().parse("".join(pieces).encode()).root_node
        assert not root.has_error, "The scanner let an invalid skeleton through."
        self.body = self._body(self._children(root))
        self._tokens = {}

    def _children(self, node: "Node") -> list[_Child]:
        children: list[_Child] = []
        stack = node.children[::-1]
        while stack:
            child = stack.pop()
            if child.type in _GROUPING:
                stack += child.children[::-1]
            elif token := self._tokens.get(child.start_byte):
                children.append((token, child))
        return children

    def _word(self, token: Token) -> Word:
        return Word(joined(self._lexer.text[token.start : token.end]), token.start)

    def _body(self, children: list[_Child]) -> Body:
        lists: list[AndOr] = []
        pipelines: list[Pipeline] = []
        operators: list[Word] = []
        prefixes: list[Word] = []
        stages: list[Command] = []
        pipes: list[Word] = []
        for token, node in children:
            if token.skeleton in _COMMANDS:
                prefixes += token.prefixes
                stages.append(self._command(token, node))
            elif token.skeleton in ("|", "|&"):
                pipes.append(self._word(token))
            else:
                pipelines.append(Pipeline(tuple(prefixes), tuple(stages), tuple(pipes)))
                end = stages[-1].end
                prefixes, stages, pipes = [], [], []
                if token.skeleton in ("&&", "||"):
                    operators.append(self._word(token))
                    continue
                first = pipelines[0]
                start = first.stages[0].start
                start = min(start, first.prefixes[0].start) if first.prefixes else start
                background = self._word(token) if token.skeleton == "&" else None
                end = background.end if background else end
                if end > start:  # A repair fills an empty body with a command of no length.
                    lists.append(AndOr(start, end, tuple(pipelines), tuple(operators), background))
                pipelines, operators = [], []
        return tuple(lists)

    def _command(self, token: Token, node: "Node | None") -> Command:
        if token.skeleton == LEAF:
            command = self._leaf(token)
        else:
            assert node
            command = self._compound(self._children(node))
        if token.function:
            return Function(token.function[0], command.end, token.function[1], command)
        return command

    def _redirects(self, redirects: tuple[Redirect, ...]) -> tuple[Redirect, ...]:
        if not self._heredocs:
            return redirects
        text = self._lexer.text
        filled = tuple(
            redirect._replace(body=Word(text[heredoc.start : heredoc.body_end], heredoc.start))
            if (heredoc := self._heredocs.get(redirect.start))
            else redirect
            for redirect in redirects
        )
        self.past_limits += (
            Damage(each.start, each.end, TOO_MANY)
            for each in filled
            if each.body and expands(each) and expands_too_much(each.body)
        )
        return filled

    def _leaf(self, token: Token) -> Command:
        kind, *parts = token.parts or ("simple", *read_simple(self._lexer, token.start, 0))
        if kind == "simple":
            words, redirects = parts[0], self._redirects(tuple(parts[1]))
            assignments = []
            for word in words:
                if not (found := assignment(word)):
                    break
                assignments.append(found)
            arguments = tuple(words[len(assignments) :])
            return Simple(token.start, token.end, tuple(assignments), arguments, redirects)
        if kind == "broken":
            # Cut short, so that no reader can find it too long or too deep.
            word = Word(self._word(token).text[:MAX_NESTING], token.start)
            return Simple(token.start, token.end, (), (word,), ())
        redirects = self._redirects(token.redirects)
        end = redirects[-1].end if redirects else token.end
        if kind == "conditional":
            return Conditional(token.start, end, parts[0], redirects)
        return Arithmetic(token.start, end, parts[0], redirects)

    def _compound(self, children: list[_Child]) -> Command:
        opener, closer = children[0][0], children[-1][0]
        sections: list[_Section] = [(opener, [])]
        for child in children[1:-1]:
            if child[0].skeleton in _COMMANDS or child[0].skeleton in _SEPARATORS:
                sections[-1][1].append(child)
            else:
                sections.append((child[0], []))
        redirects = self._redirects(closer.redirects)
        start, end = opener.start, redirects[-1].end if redirects else closer.end
        header_end = sections[1][0].end if opener.skeleton not in ("{", "(", CASE) else opener.end
        command: Command
        if opener.skeleton == "if":
            command = If(start, end, self._branches(sections), redirects)
        elif opener.skeleton == CASE:
            command = Case(start, end, opener.parts[0], self._arms(sections), redirects)
        else:
            body = self._body(sections[-1][1])
            if opener.skeleton in ("{", "("):
                command = Group(start, end, opener.skeleton == "(", body, redirects)
            elif opener.skeleton != FOR:
                condition = self._body(sections[0][1])
                command = While(start, end, self._word(opener), condition, body, redirects)
            elif len(opener.parts) == 1:
                command = CountingFor(start, end, opener.parts[0], body, redirects)
            else:
                keyword, variable, items = opener.parts
                command = For(start, end, keyword, variable, items, body, redirects)
        self.headers[id(command)] = start, header_end
        self.closer_ends[id(command)] = closer.end
        return command

    def _branches(self, sections: list[_Section]) -> tuple[Branch, ...]:
        branches = []
        remaining = iter(sections)
        for keyword, children in remaining:
            if keyword.skeleton == "else":
                branches.append(Branch(self._word(keyword), (), self._body(children)))
            else:
                then, body = next(remaining)
                branches.append(Branch(self._word(keyword), self._body(children), self._body(body)))
                self.headers[id(branches[-1])] = keyword.start, then.end
        return tuple(branches)

    def _arms(self, sections: list[_Section]) -> tuple[Arm, ...]:
        arms = []
        for index, (token, children) in enumerate(sections, 1):
            if token.skeleton == PATTERN:
                terminator = self._word(sections[index][0]) if index < len(sections) else None
                arms.append(Arm(token.parts, self._body(children), terminator))
                self.headers[id(arms[-1])] = token.start, token.end
        return tuple(arms)
