"""Finds the commands that zsh or ksh reads otherwise than Bash does."""

import re
from collections.abc import Iterator
from itertools import pairwise

from bash2com.errors import LimitError
from bash2com.shell import tree, walk
from bash2com.shell.tokens import Damage
from bash2com.shell.tree import Body, Command, Dialect, Pipeline, Redirect, Segment, Word
from bash2com.shell.words import assignment, segments

# Builtins and keywords that only one of the shells has, or that only share their name.
_BOTH = (
    "print whence functions integer float autoload shopt mapfile readarray history fc hash bind "
    "complete compgen compopt enable disable help caller r"
)
_OTHER_BUILTINS = {
    "zsh": f"{_BOTH} repeat foreach end noglob nocorrect emulate which where log sched limit - !",
    "ksh": f"{_BOTH} local declare nameref compound enum hist builtin namespace pushd popd dirs",
}
# The options of a builtin that mean the same everywhere.
_SHARED_OPTIONS = {
    "read": "rd",
    "set": "euxvnCao",
    "export": "p",
    "readonly": "p",
    "unset": "fv",
    "cd": "LP",
    **dict.fromkeys(("typeset", "declare", "local"), "aAirx"),
    **dict.fromkeys(("alias", "unalias", "type", "wait", "disown", "trap", "pushd", "popd"), ""),
}
_SHARED_SETTINGS = {"errexit", "nounset", "xtrace", "pipefail", "noclobber", "noglob", "allexport"}
_CHANGES_THE_SHELL = re.compile(
    r"read|cd|exit|return|exec|eval|source|\.|set|unset|export|typeset|declare|local|let|shift"
)
_BASH_VARIABLE = re.compile(r"#?(?:BASH\w*|FUNCNAME|PIPESTATUS|COMP_\w+|COMPREPLY|SHELLOPTS)\b")
_OPERATION = r"(?:|:?[-=+?].*|[#%/].*|:[ \d$(][^:]*(?::[ \d$(-].*)?)"
_SHARED_PARAMETER = {
    "zsh": re.compile(
        rf"#\w+\[[@*]\]|#(?:\d+|[@*])|(?:\w+(?:\[[@*]\])?|[@*#?$!-]){_OPERATION}", re.DOTALL
    ),
    "ksh": re.compile(rf"#?(?:\w+(?:\[.*?\])?|[@*#?$!-]){_OPERATION}|!\w+\[[@*]\]", re.DOTALL),
}
# In zsh these go on past the name: `$list[1]`, `$file:t`, `$#list`, `$+name`, `$=words`.
_ZSH_UNBRACED = re.compile(r"\$(?:(?:\w+|[@*])(?:\[|:[aAcehlPqQrstu&]|:gs)|[#+=~^]+[A-Za-z_@*])")
_OTHER_PATTERN = {"zsh": re.compile(r"\(|\*\*|^\^|/\^|\*.*[~#]"), "ksh": re.compile(r"[~}]\(")}
_OTHER_ARITHMETIC = {
    "zsh": re.compile(r"\d\.|\.\d|\[|\b0\d|\w\(|\$[#+]\w|\*\*|<<|>>|(?<![&|])[&|^](?![&|])"),
    "ksh": re.compile(r"\d\.|\.\d|\b0\d|\w\("),
}
_ZSH_SPECIAL_VARIABLES = {"path", "cdpath", "manpath", "status", "argv", "options", "prompt"}


def differences(source: str, body: Body, dialect: Dialect) -> list[Damage]:
    """One for each command that must not be explained as Bash, at its first character."""
    return [
        Damage(
            start, start + 1, f"This is not explained, as {dialect} differs from Bash in {what}."
        )
        for start, what in _Comparison(source, dialect).body(body, in_function=False)
    ]


class _Comparison:
    def __init__(self, source: str, dialect: Dialect) -> None:
        self._source = walk.Source(source)
        self._dialect = dialect
        self._is_zsh = dialect == "zsh"

    def body(self, body: Body, in_function: bool) -> Iterator[tuple[int, str]]:
        for one in body:
            for pipeline in one.pipelines:
                if what := self._pipeline(pipeline):
                    yield pipeline.stages[0].start, what
                for stage in pipeline.stages:
                    yield from self._family(stage, in_function)

    def _family(self, command: Command, in_function: bool) -> Iterator[tuple[int, str]]:
        if isinstance(command, tree.Function):
            yield from self._family(command.body, True)
            return
        try:
            what = next(self._command(command, in_function), None)
        except LimitError:
            what = "how deeply it nests"
        if what:
            yield command.start, what
        for body in walk.bodies(command):
            yield from self.body(body, in_function)

    def _pipeline(self, pipeline: Pipeline) -> str | None:
        *earlier, last = pipeline.stages
        if any(prefix.text == "coproc" for prefix in pipeline.prefixes) or (
            not self._is_zsh and any(pipe.text == "|&" for pipe in pipeline.pipes)
        ):
            return "its coprocesses"
        if earlier and not (
            isinstance(last, tree.Simple)
            and last.words
            and not _CHANGES_THE_SHELL.fullmatch(last.words[0].text)
        ):
            return "running a pipeline's last command in the shell itself"
        piped = (stage for stage in earlier if not isinstance(stage, tree.Function))
        if self._is_zsh and any("1" in _streams(stage.redirects) for stage in piped):
            return "sending output both to a pipe and elsewhere"
        return None

    def _command(self, command: Command, in_function: bool) -> Iterator[str]:
        assert not isinstance(command, tree.Function)
        yield from self._redirects(command.redirects)
        lists: list[Word] = []  # Words of which Bash would make several.
        match command:
            case tree.Simple():
                yield from self._builtin([word.text for word in command.words], in_function)
                for assigned in filter(None, map(assignment, walk.words(command))):
                    lists += assigned.elements or ()
                    name = assigned.name
                    if self._is_zsh and ("[" in name or name in _ZSH_SPECIAL_VARIABLES):
                        yield "its subscripts" if "[" in name else f"the variable `{name}`"
                    if any(re.match(r"\[|\w+=", word.text) for word in assigned.elements or ()):
                        yield "its subscripts"
                takes_list = command.words and command.words[0].text in ("set", "printf")
                lists += command.words if takes_list else command.words[:1]
                if self._is_zsh and not command.words and not command.assignments:
                    yield "what a redirection with no command does"
            case tree.For():
                lists += command.items or ()
            case tree.Conditional() if any(w.text in ("=~", "-o") for w in command.words):
                yield "this test"
            case tree.Conditional():
                lists += (b for a, b in pairwise(command.words) if a.text in ("=", "==", "!="))
            case tree.Arithmetic() | tree.CountingFor():
                yield from self._arithmetic(command.expression.text)
        if self._is_zsh and any(_is_split(run) for word in lists for run in segments(word)):
            yield "not splitting a variable into words"
        if not isinstance(command, tree.Arithmetic | tree.CountingFor):
            for word in (*walk.words(command), *lists):
                yield from self._word(word)
        for segment in walk.expansions(command):
            yield from self._expansion(segment, in_function)

    def _builtin(self, words: list[str], in_function: bool) -> Iterator[str]:
        while words[:1] in (["command"], ["builtin"]) and self._is_zsh:
            words = words[1:]
        name, *arguments = words or [""]
        options = "".join(word[1:] for word in arguments if re.fullmatch(r"[-+]\w+", word))
        operands = [word for word in arguments if not word.startswith(("-", "+"))]
        if (
            name in _OTHER_BUILTINS[self._dialect].split()
            or set(options) - set(_SHARED_OPTIONS.get(name, options))
            or (name == "read" and any("?" in word for word in operands))
            or (name == "set" and "o" in options and set(operands) - _SHARED_SETTINGS)
            or (name == "cd" and len(operands) > 1)
            or (name in ("unset", "shift") and self._is_zsh and "[" in "".join(operands))
            or (name == "trap" and (in_function or {"RETURN", "DEBUG"} & set(operands)))
            or (name == "typeset" and in_function and not self._is_zsh)
        ):
            yield f"its `{name}`"
        elif name == "echo" and "e" not in options and re.search(r"\\[\\\w]", " ".join(arguments)):
            yield "how `echo` reads backslashes"
        elif name == "let":
            yield from self._arithmetic(" ".join(arguments))
        elif self._is_zsh and arguments[-1:] == ["}"]:
            yield "where a `}` may stand"

    def _redirects(self, redirects: tuple[Redirect, ...]) -> Iterator[str]:
        streams = _streams(redirects)
        if self._is_zsh and len(streams) > len(set(streams)):
            yield "using every redirection of a stream"
        for redirect in redirects:
            written = redirect.operator + redirect.target.text
            if re.fullmatch(r"[<>]&p|.*>[!&]|>&?!.*|<\d*-\d*|[<>]#.*", written):
                yield "this redirection"

    def _word(self, word: Word) -> Iterator[str]:
        assigned = assignment(word)
        if assigned and assigned.elements is not None:
            return
        runs = segments(word)
        unquoted = "".join(r.inner if r.kind == "literal" and not r.quoted else "_" for r in runs)
        if word.text != "(" and _OTHER_PATTERN[self._dialect].search(unquoted):
            yield "its patterns"
        if re.search(r"\{\w*(?:_\.\.|\.\._)", unquoted):
            yield "a variable in a range"
        if self._is_zsh and re.match(r"=[\w(]", unquoted):
            yield "a word that starts with `=`"
        if self._is_zsh and _ZSH_UNBRACED.search(re.sub(r"^'[^']*'$", "", word.text)):
            yield "this expansion"

    def _expansion(self, segment: Segment, in_function: bool) -> Iterator[str]:
        inner = segment.inner
        if segment.kind == "arithmetic":
            yield from self._arithmetic(inner)
        elif segment.kind == "parameter":
            if _BASH_VARIABLE.match(inner) or not _SHARED_PARAMETER[self._dialect].fullmatch(inner):
                yield "this expansion"
            elif in_function and re.match(r"0\b", inner):
                yield "what `$0` is in a function"
        elif not re.fullmatch(r"\s*<\s*\S+\s*", inner):
            inside = self._source.inside(segment) or ()
            yield from (what for _, what in self.body(inside, in_function))

    def _arithmetic(self, expression: str) -> Iterator[str]:
        if _OTHER_ARITHMETIC[self._dialect].search(expression):
            yield "its arithmetic"


def _is_split(run: Segment) -> bool:
    return run.kind == "parameter" and not run.quoted


def _streams(redirects: tuple[Redirect, ...]) -> list[str]:
    return [each.descriptor or ("0" if each.operator[0] == "<" else "1") for each in redirects]
