"""awk's rules and statements."""

from bash2com.languages.awk import tree
from bash2com.languages.awk.expressions import REDIRECTIONS, Expressions
from bash2com.languages.parsing import HOLE, Hole, Malformed, Node, bounded
from bash2com.languages.source import Program

_PHASES = ("BEGIN", "END", "BEGINFILE", "ENDFILE")
_ENDINGS = (";", "\n", "}", "")


def parse(program: Program) -> tree.Script | None:
    """The tree of a program, or None if it is malformed, very long or very deep."""
    return bounded(program, lambda source: _Parser(source).script())


class _Parser(Expressions):
    def script(self) -> tree.Script:
        items: list[tree.Rule | tree.Function | tree.Directive] = []
        while self._skip_endings():
            items.append(self.placed(self.start, self._item()))
        return tree.Script(tuple(items), start=0, end=len(self.text))

    def _skip_endings(self) -> str:
        while self.accept(";", "\n"):
            pass
        return self.token

    def _item(self) -> tree.Rule | tree.Function | tree.Directive:
        start = self.start
        if self.accept("function", "func"):
            return self._function()
        if self.masked.startswith(("@include", "@load", "@namespace"), start) and self.take():
            return tree.Directive(self.take(), self.expression())
        if self.token in _PHASES:
            return tree.Rule(self.placed(start, tree.Phase(self.take())), self._block())
        pattern = None if self.token == "{" else self.expression()
        if pattern and self.accept(","):
            self.skip_newlines()
            pattern = self.placed(start, tree.Range(pattern, self.expression()))
        if self.token == "{":
            return tree.Rule(pattern, self._block())
        # A hole may hold whole rules, with their ending.
        if self.token not in (";", "\n", "") and not isinstance(pattern, Hole):
            raise Malformed
        return tree.Rule(pattern, None)

    def _function(self) -> tree.Function:
        name = self.name().name
        self.expect("(")
        parameters: list[tree.Name] = []
        while not self.accept(")"):
            if parameters:
                self.expect(",")
                self.skip_newlines()
            parameters.append(self.name())
        self.skip_newlines()
        return tree.Function(name, tuple(parameters), self._block())

    def _block(self) -> tree.Block:
        start = self.start
        self.expect("{")
        statements = self._statements("}")
        self.expect("}")
        return self.placed(start, tree.Block(statements))

    def _statements(self, *until: str) -> tuple[Node, ...]:
        statements = []
        while self._skip_endings() not in until:
            statements.append(self._statement())
        return tuple(statements)

    def _statement(self) -> Node:
        """A statement, without the `;` or newline after it."""
        with self.nested():
            return self.placed(self.start, self._compound() or self._simple())

    def _compound(self) -> Node | None:
        if self.token == "{":
            return self._block()
        if self.accept("if"):
            condition, then = self._condition(), self._body()
            return tree.If(condition, then, self._body() if self._continues("else") else None)
        if self.accept("while"):
            return tree.While(self._condition(), self._body())
        if self.accept("do"):
            body = self._body()
            if not self._continues("while"):
                raise Malformed
            return tree.Do(body, self._condition())
        if self.accept("for"):
            return self._for()
        return self._switch() if self.accept("switch") else None

    def _continues(self, word: str) -> bool:
        """Take a word that carries a statement on past the end of its body."""
        end = self.end
        self.accept(";")
        self.skip_newlines()
        if not (found := self.accept(word)):
            self.move_to(end)
        return found

    def _condition(self) -> Node:
        self.expect("(")
        condition = self.expression()
        self.expect(")")
        return condition

    def _body(self) -> Node:
        self.skip_newlines()
        if self.token == ";":
            return tree.Block((), start=self.end, end=self.end)
        return self._statement()

    def _for(self) -> Node:
        self.expect("(")
        first = None if self.token == ";" else self.expression()
        match first:
            case tree.Binary("in", tree.Name() as key, array) if self.accept(")"):
                return tree.ForIn(key, array, self._body())
        condition, step = self._clause(";"), self._clause(")")
        self.expect(")")
        return tree.For(first, condition, step, self._body())

    def _clause(self, closer: str) -> Node | None:
        self.expect(";")
        self.skip_newlines()
        return None if self.token == closer else self.expression()

    def _switch(self) -> Node:
        subject = self._condition()
        self.skip_newlines()
        self.expect("{")
        self.skip_newlines()
        cases = []
        while not self.accept("}"):
            start, label = self.start, None
            if not self.accept("default"):
                self.expect("case")
                label = self.expression()
            self.expect(":")
            cases.append(
                self.placed(start, tree.Case(label, self._statements("case", "default", "}")))
            )
        return tree.Switch(subject, tuple(cases))

    def _simple(self) -> Node:
        node: Node
        if self.token in ("print", "printf"):
            node = self._print()
        elif self.token in ("next", "nextfile", "break", "continue"):
            node = tree.Keyword(self.take())
        elif self.token in ("exit", "return"):
            node = tree.Keyword(self.take(), None if self.token in _ENDINGS else self.expression())
        elif self.token == "delete":
            node = tree.Keyword(self.take(), self.expression())
        else:
            node = self.expression()
        if self.token not in _ENDINGS and self.masked[self.end - 1] != HOLE:
            raise Malformed
        return node

    def _print(self) -> Node:
        keyword = self.take()
        bare = self.token in _ENDINGS or self.token in REDIRECTIONS
        items = () if bare else self.expressions(printing=True)
        if len(items) == 1 and isinstance(items[0], tree.Group):
            items = items[0].items
        if self.token not in REDIRECTIONS:
            return tree.Print(keyword, items)
        redirect = self.placed(self.start, tree.Redirect(self.take(), self.destination()))
        return tree.Print(keyword, items, redirect)
