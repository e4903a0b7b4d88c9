"""Which host a file is. Each is a module here, whose `regions(text, path)` finds its shell code."""

import re
from collections.abc import Callable
from typing import NamedTuple

from bash2com.hosts.kinds import Kind


class Host(NamedTuple):
    name: str  # Of its setting, and of its module.
    language: str
    path: str = ""  # It is told by a path like this, or by text that has all the signs.
    signs: tuple[str, ...] = ()


HOSTS = (
    Host("dockerfile", "Dockerfile"),
    Host("makefile", "Makefile"),
    Host("markdown", "Markdown"),
    Host("npm", "JSON", r"/package\.json$"),
    Host(
        "github",
        "YAML",
        r"/\.(?:github|gitea|forgejo)/workflows/|/action\.ya?ml$",
        (r"\njobs:", r"\n +runs-on:"),
    ),
    Host("gitlab", "YAML", r"gitlab-ci[^/]*$|/\.gitlab(?:-ci|/ci)/"),
    Host(
        "compose", "YAML", r"[/._-]compose[^/]*$", (r"(?:^|\n)services:", r"\n +(?:image|build):")
    ),
    Host("crontab", "a crontab"),
    Host("bats", "Bash", r"\.bats$", (r"\A#!.*\bbats\b",)),
)
_CRONTAB = re.compile(r"/cron\.d/[^/]*$|/cron/(?:crontabs/|tabs/)?[^/.]*$|\.cron(?:tab|\.d)?$")
_JOB = re.compile(r"^(?:@[a-z]+|(?:[\d*][\d*,/-]*[ \t]+){3}\S+[ \t]+\S+)[ \t]", re.MULTILINE)
_HEAD_CHARS = 10_000


def host_of(kind: Kind, path: str, text: str) -> str | None:
    path = "/" + path.replace("\\", "/")
    head = text[:_HEAD_CHARS]
    # Cron's folders hold scripts too.
    if _CRONTAB.search(path) and not head.startswith("#!") and _JOB.search(head):
        return "crontab"
    candidates = [host for host in HOSTS if host.language == kind.language]
    tests: list[Callable[[Host], object]] = [
        lambda host: re.search(host.path, path),
        lambda host: host.signs and all(re.search(sign, head) for sign in host.signs),
    ]
    return next((host.name for test in tests for host in candidates if test(host)), None)


def may_be_host(kind: Kind) -> bool:
    """Whether editors send every file of its language, on the chance that it holds shell code."""
    return not kind.dialect and any(host.language == kind.language for host in HOSTS)
