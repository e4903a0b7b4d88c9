"""The commands that a call runs when all goes well, as far as its arguments decide that."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, TypeAlias

from bash2com.flow import writes
from bash2com.flow.calls import Definition
from bash2com.flow.functions import interface, naming
from bash2com.flow.functions.steps import body_of, called_by, command_of, fails, once, sole_command
from bash2com.flow.graph import Step
from bash2com.shell import tree, walk

# The text of each argument, or None where it is computed. A last None stands for any number.
Given: TypeAlias = tuple[str | None, ...]
ANY: Given = (None,)
_Texts: TypeAlias = Callable[[tree.Word], str | None]

_VARIABLE = re.compile(r"""(?x) "? \$ (?: (\d|[A-Za-z_]\w*) | \{ (\w+) (?: :?- )? \} ) "? """)
_MOST_DEPTH = 3


class Guard(NamedTuple):
    """A condition on which the function gives up."""

    condition: tree.Body
    must_hold: bool


class MainPath(NamedTuple):
    steps: list[Step]
    guards: list[Guard]
    failing: set[Step]  # Those that run only on the way to a failure.
    undecided: set[Step]  # Those that an argument chooses whose text is not known.


@once
def always_exits(definition: Definition, depth: int = 0) -> bool:
    """Whether no call comes back."""
    graph = definition.frame.graph

    def ends(body: tree.Body) -> bool:
        stages = [stage for each in body[-1:] for one in each.pipelines for stage in one.stages]
        names = [command_of(stage)[0] for stage in stages]
        if names in (["echo", "exit"], ["printf", "exit"]):
            return [each.text for each in body[-1].operators] == ["&&"]
        last = sole_command(body[-1:])
        if isinstance(last, tree.If):
            return not last.branches[-1].condition and all(ends(b.body) for b in last.branches)
        name = command_of(last)[0]
        called = definition.outer.module.flow.definitions(name, None)[0]
        if called and depth < _MOST_DEPTH:
            return all(always_exits(each, depth + 1) for each in called)
        return name == "exit"

    returns = any(step.name == "return" for step in graph.steps)
    return (
        not returns
        and isinstance(definition.node.body, tree.Group)
        and (not definition.node.body.subshell and ends(body_of(definition)))
    )


@once
def gives_up(definition: Definition) -> bool:
    """Whether it is like `die`: a caller turns to it only when the work is over."""
    last = sole_command(body_of(definition)[-1:])
    if always_exits(definition):
        succeeds = [word.text for word in command_of(last)[1]] in ([], ["0"], ["$?"])
        if command_of(last)[0] != "exit" or not succeeds:
            return True
    ends = fails(last) or any(step.name == "exit" for step in definition.frame.graph.steps)
    return ends and naming.suggests_giving_up(definition.name)


def given_by(words: Sequence[tree.Word], text_of: _Texts = writes.plain) -> Given:
    texts: list[str | None] = []
    for word in words:
        text = text_of(word)
        if text is None and (word.text[0] != '"' or "@" in word.text):
            return (*texts, None)
        texts.append(text)
    # An empty last one keeps a computed argument from standing for any number.
    return (*texts, "")


def texts_at(definition: Definition, step: Step | None, given: Given) -> _Texts:
    """The text of a word at a step, if it is plain or is an argument that is."""

    def text_of(word: tree.Word) -> str | None:
        is_whole = (
            "$" in word.text and step is not None and interface.shifted(definition, step) == 0
        )
        if word.text.strip('"') == "$#" and is_whole and given[-1] is not None:
            return str(len(given) - 1)
        if word.text == '"$*"' and is_whole and None not in given:
            return " ".join(text or "" for text in given[:-1])
        position = _position(definition, step, word)
        if position is None:
            return writes.plain(word)
        return given[min(position, len(given)) - 1]

    return text_of


def _position(definition: Definition, step: Step | None, word: tree.Word) -> int | None:
    found = _VARIABLE.fullmatch(word.text)
    name = found and (found[1] or found[2])
    if name and (alias := interface.aliases(definition).get(name)):
        step, name = alias.step, alias.segment.inner.removesuffix("-").removesuffix(":")
    if not name or step is None or not name.isdigit() or name == "0" or step.scope.rounds:
        return None
    dropped = interface.shifted(definition, step)
    return None if dropped is None else dropped + int(name)


@once
def main_path(definition: Definition, given: Given = ANY) -> MainPath:
    walker = _Walker(definition, given)
    walker.body(body_of(definition))
    off = walker.dead | walker.failing
    steps = [step for step in definition.frame.graph.steps if step not in off]
    return MainPath(steps, walker.guards, walker.failing - walker.dead, walker.undecided)


class _Walker:
    def __init__(self, definition: Definition, given: Given) -> None:
        self._definition, self._given, self._graph = definition, given, definition.frame.graph
        self.dead: set[Step] = set()
        self.failing: set[Step] = set()
        self.undecided: set[Step] = set()
        self.guards: list[Guard] = []

    def _steps(self, body: Sequence[tree.AndOr | tree.Command]) -> list[Step]:
        return self._graph.between(body[0].start, body[-1].end) if body else []

    def body(self, body: tree.Body) -> bool:
        """Whether it is sure to leave the function."""
        for index, statement in enumerate(body):
            if self._statement(statement):
                self.dead.update(self._steps(body[index + 1 :]))
                return True
        return False

    def _statement(self, statement: tree.AndOr) -> bool:
        first, *rest = statement.pipelines
        leaves = [self._command(stage) for stage in first.stages] == [True]
        if not rest:
            return leaves and not statement.background
        operators = {each.text for each in statement.operators}
        holds = self._settled(first) if len(operators) == 1 else None
        later = [stage for each in rest for stage in each.stages]
        if holds is not None and holds != ("&&" in operators):
            self.dead.update(self._steps(later))
        elif later and self._is_failure(later[-1]):
            self.failing.update(self._steps(later[-1:]))
            before = tree.AndOr(
                statement.start,
                statement.pipelines[-2].stages[-1].end,
                statement.pipelines[:-1],
                statement.operators[:-1],
                None,
            )
            self.guards.append(Guard((before,), statement.operators[-1].text == "||"))
        else:
            if holds is None and self._compares_an_argument(first):
                self.undecided.update(self._steps(later))
            return [self._command(stage) for stage in later] == [True] and holds is not None
        return False

    def _command(self, node: tree.Command) -> bool:
        if isinstance(node, tree.If):
            return self._if(node)
        if isinstance(node, tree.Case):
            return self._case(node)
        if isinstance(node, tree.Group):
            return self.body(node.body) and not node.subshell
        for body in () if isinstance(node, tree.Function) else walk.bodies(node):
            self.body(body)
        return command_of(node)[0] in ("return", "exit")

    def _if(self, node: tree.If) -> bool:
        is_open = chosen = False
        for index, branch in enumerate(node.branches):
            tests = [each for statement in branch.condition for each in statement.pipelines]
            holds = self._settled(tests[0]) if len(tests) == 1 else None if tests else True
            if holds is False:
                self.dead.update(self._steps(branch.body))
                continue
            chosen |= holds is None and any(map(self._compares_an_argument, tests))
            self.undecided.update(self._steps(branch.body) if chosen else ())
            leaves = self._branch(branch.body)
            if self._always_fails(branch.body) and (tests or index == 1):
                self.guards.append(Guard(branch.condition or node.branches[0].condition, not tests))
            if holds:
                for later in node.branches[index + 1 :]:
                    self.dead.update(self._steps((*later.condition, *later.body)))
                return leaves and not is_open
            is_open = True
        return False

    def _case(self, node: tree.Case) -> bool:
        step = next((each for each in self._steps([node]) if each.node is node), None)
        text = texts_at(self._definition, step, self._given)(node.subject)
        patterns = [(arm, word) for arm in node.arms for word in arm.patterns]
        plain = all(
            re.fullmatch(r"""[\w*?.:=/+-]+|"[\w.-]*"|'[\w.-]*'""", w.text) for _, w in patterns
        )
        falls = any(arm.terminator and arm.terminator.text != ";;" for arm in node.arms)
        if text is not None and plain and not falls:
            taken = next((a for a, w in patterns if fnmatchcase(text, w.text.strip("\"'"))), None)
            for arm in node.arms:
                self.dead.update(() if arm is taken else self._steps(arm.body))
            return taken is not None and self.body(taken.body)
        chosen = _position(self._definition, step, node.subject) is not None
        for arm in node.arms:
            self.undecided.update(self._steps(arm.body) if chosen else ())
            self._branch(arm.body)
        return False

    def _branch(self, body: tree.Body) -> bool:
        if self._always_fails(body):
            self.failing.update(self._steps(body))
            return False
        return self.body(body)

    def _always_fails(self, body: tree.Body) -> bool:
        if not self._is_failure(sole_command(body[-1:])):
            return False
        ends = (step for step in self._steps(body) if step.name in ("return", "exit"))
        return all(fails(step.node) for step in ends)

    def _is_failure(self, node: tree.Command | None) -> bool:
        if isinstance(node, tree.Group):
            return self._always_fails(node.body)
        name = command_of(node)[0]
        step = self._graph.holding(node.start) if node and name else None
        if step and (called := called_by(self._definition, step)):
            return all(map(gives_up, called))
        return fails(node) or naming.suggests_giving_up(name)

    def _step_of(self, pipeline: tree.Pipeline) -> Step | None:
        return self._graph.holding(pipeline.stages[0].start) if pipeline.stages else None

    def _settled(self, pipeline: tree.Pipeline) -> bool | None:
        return settled(pipeline, texts_at(self._definition, self._step_of(pipeline), self._given))

    def _compares_an_argument(self, pipeline: tree.Pipeline) -> bool:
        step = self._step_of(pipeline)
        words = list(walk.words(step.node)) if step and step.node else []
        return any(word.text in ("=", "==", "!=") for word in words) and any(
            _position(self._definition, step, word) for word in words
        )


def settled(pipeline: tree.Pipeline, text_of: _Texts = writes.plain) -> bool | None:
    """The outcome of a test whose words are all known, as they often are for one call."""
    node = pipeline.stages[0] if len(pipeline.stages) == 1 and not pipeline.prefixes else None
    name, given = command_of(node)
    if isinstance(node, tree.Conditional):
        given = [word for word in node.words if word.text not in ("[[", "]]")]
    elif name != "[":
        return None
    texts = [text_of(word) for word in given if word.text != "]"]
    if any(text is None or re.search(r"[*?\[(~]", text) for text in texts):
        return None
    match texts:
        case ["!", left, "=" | "==" | "!=" as operator, right]:
            return (left == right) == (operator == "!=")
        case [text] | ["-n", text]:
            return bool(text)
        case ["-z" | "!", text]:
            return not text
        case [str(left), "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge" as operator, str(right)]:
            if re.fullmatch(r"(0|[1-9]\d{0,8}) (0|[1-9]\d{0,8})", f"{left} {right}"):
                return bool(getattr(int(left), f"__{operator[1:]}__")(int(right)))
        case [left, "=" | "==" | "!=" as operator, right]:
            return (left == right) == (operator != "!=")
    return None
