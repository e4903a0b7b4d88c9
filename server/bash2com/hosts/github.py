"""The `run:` steps of GitHub's workflows and composite actions."""

import re
from collections.abc import Iterator
from functools import partial

from bash2com.hosts.regions import Code, Region, shell_options
from bash2com.hosts.traced import Expression
from bash2com.hosts.yaml_nodes import Node, documents

_EXPRESSION = r"\$\{\{((?:'[^']*+'|[^'}$]|\}(?!\}))*+)\}\}"
_NAMED_SHELLS = {"bash": ("errexit", "pipefail"), "sh": ("errexit",)}
_WINDOWS = re.compile(r"windows|\bwin(?:\d+|\b)|msvc", re.IGNORECASE)
_UNIX = re.compile(r"ubuntu|linux|macos", re.IGNORECASE)
_MEANINGS = {
    r"secrets\.([\w-]+)": "the secret `{0}`",
    r"env\.([\w-]+)": "the workflow's environment variable `{0}`",
    r"vars\.([\w-]+)": "the configuration variable `{0}`",
    r"(?:github\.event\.)?inputs\.([\w-]+)": "the input `{0}`",
    r"matrix\.([\w.-]+)": "this job's `{0}` in the matrix",
    r"steps\.([\w-]+)\.outputs\.([\w-]+)": "the output `{1}` of the step `{0}`",
    r"needs\.([\w-]+)\.outputs\.([\w-]+)": "the output `{1}` of the job `{0}`",
    r"github\.sha": "the commit that the workflow runs for",
    r"github\.ref": "the full name of the branch or tag that the workflow runs for",
    r"github\.ref_name": "the short name of the branch or tag that the workflow runs for",
    r"github\.head_ref": "the source branch of the pull request",
    r"github\.base_ref": "the target branch of the pull request",
    r"github\.repository": "the repository's owner and name",
    r"github\.actor": "the user who started the workflow",
    r"github\.token": "the job's access token",
    r"github\.workspace": "the job's working directory",
    r"github\.action_path": "the directory of this action",
    r"runner\.os": "the runner's operating system",
    r"runner\.temp": "the job's temporary directory",
}
# What anybody who can open an issue or a pull request may word freely.
_OUTSIDERS = re.compile(
    r"github\.head_ref|github\.event\.(?:"
    r"(?:issue|pull_request|discussion)\.(?:title|body)|(?:comment|review|review_comment)\.body"
    r"|pull_request\.head\.(?:ref|label|repo\.(?:default_branch|description|homepage))"
    r"|(?:(?:workflow_run\.)?head_commit|commits[^.]*(?:\.\*)?)\."
    r"(?:message|(?:author|committer)\.(?:name|email))"
    r"|workflow_run\.(?:head_branch|display_title)|pages[^.]*(?:\.\*)?\.page_name)\b",
    re.IGNORECASE,
)
# These give only true or false.
_TESTS = re.compile(
    r"'[^']*'\s*[!=]=\s*[\w.]+|(?:contains|startsWith|endsWith)\([^()]*\)"
    r"|(?<![\w.])[\w.]++\s*(?:[!=]=\s*[\w.]*|&&)|'[^']*'",
    re.IGNORECASE,
)


def regions(text: str, path: str) -> Iterator[Region]:
    for workflow in documents(text):
        for job in (*workflow["jobs"].values(), workflow["runs"]):
            shell = job["defaults"]["run"]["shell"].value
            shell = shell or workflow["defaults"]["run"]["shell"].value
            systems = _systems(job)
            for step in job["steps"].items or ():
                run = step["run"]
                options = (
                    _options(step, step["shell"].value or shell, systems) if run.value else None
                )
                if options is not None:
                    yield Region(
                        run.start,
                        run.end,
                        partial(_code, text, run),
                        options,
                        above=None if run.style == "|" else run.above(text),
                        comments="shell" if run.style == "|" else None,
                        inert=("${{", "{{"),
                    )


def _systems(job: Node) -> tuple[bool, bool]:
    """Whether the job may run on Windows, and whether on anything else."""
    labels = " ".join(each.value for each in job["runs-on"].scalars())
    if "${{" not in labels:
        windows = bool(_WINDOWS.search(labels))
        return windows, not windows
    labels += " ".join(f" {each.value}" for each in job["strategy"].scalars())
    windows = bool(_WINDOWS.search(labels))
    return windows, not windows or bool(_UNIX.search(labels))


def _options(step: Node, shell: str, systems: tuple[bool, bool]) -> tuple[str, ...] | None:
    if shell:
        return _NAMED_SHELLS.get(shell) or shell_options(shell.split())
    windows, others = systems
    if windows and others and (condition := step["if"].value):
        negated = re.search(r"!=|![\w(]", condition)
        others = not (_UNIX if negated else _WINDOWS).search(condition)
    return ("errexit",) if others else None


def _code(text: str, run: Node) -> Code:
    return Code(run.traced(text).sub(_EXPRESSION, _expression))


def _expression(found: re.Match[str]) -> Expression:
    inner = found[1].strip()
    known = (
        words.format(*named.groups())
        for pattern, words in _MEANINGS.items()
        if (named := re.fullmatch(pattern, inner))
    )
    meaning = (
        f"{next(known, 'a workflow expression')}, which GitHub pastes in before the shell starts"
    )
    risk = ""
    if outside := _OUTSIDERS.search(_TESTS.sub("", inner)):
        risk = f"pastes `{outside[0]}` into the script, so its author can run commands here"
    return Expression(found[0], meaning, risk)
