"""The scripts of GitLab CI's jobs."""

import re
from collections.abc import Iterator
from functools import partial

from bash2com.hosts.regions import Code, Region
from bash2com.hosts.traced import Expression
from bash2com.hosts.yaml_nodes import Node, documents

_SCRIPTS = ("before_script", "script", "after_script")
_NOT_JOBS = ("variables", "include", "workflow", "spec")
_WINDOWS = re.compile(r"windows|\bwin(?:\d+|\b)|powershell|pwsh", re.IGNORECASE)
_MOST_PARENTS = 32


def regions(text: str, path: str) -> Iterator[Region]:
    for pipeline in documents(text):
        jobs = [job for name, job in (pipeline.entries or {}).items() if name not in _NOT_JOBS]
        shell: set[Node] = set()
        other: set[Node] = set()
        for job in (pipeline, *jobs):
            family = _with_parents(pipeline, job)
            tags = next((each["tags"] for each in family if each["tags"].items), Node())
            on_windows = any(_WINDOWS.search(tag.value) for tag in tags.scalars())
            for each in family[:-1] if on_windows else [job]:
                for script in (*(each[key] for key in _SCRIPTS), each["hooks"]):
                    (other if on_windows else shell).update(_items(script))
        for item in shell - other:
            yield Region(
                item.start,
                item.end,
                partial(_code, text, item),
                ("errexit", "pipefail"),
                above=None if item.style == "|" else item.above(text),
                comments="shell" if item.style == "|" else None,
                inert=("$[[", "[["),
            )


def _with_parents(pipeline: Node, job: Node) -> list[Node]:
    """The job, those that it extends, and last the defaults."""
    family = [job]
    for _, each in zip(range(_MOST_PARENTS), family, strict=False):
        family += (pipeline[name.value] for name in each["extends"].scalars())
    return [*family, pipeline["default"]]


def _items(script: Node) -> Iterator[Node]:
    """Lists are spliced. A `!reference` names a place, and a mapping is a mistake in quoting."""
    seen, waiting = set(), [script, script["pre_get_sources_script"]]
    while waiting:
        if (node := waiting.pop()) not in seen and not node.tag:
            seen.add(node)
            waiting += node.items or ()
            if node.value:
                yield node


def _code(text: str, item: Node) -> Code:
    meaning = "an input of this pipeline, which GitLab pastes in before the job starts"
    shell = item.traced(text)
    return Code(shell.sub(r"\$\[\[[^\[\]]*\]\]", lambda found: Expression(found[0], meaning)))
