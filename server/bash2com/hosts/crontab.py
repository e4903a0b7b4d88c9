"""The jobs of a crontab, as Vixie cron and its descendants read them."""

import re
from collections.abc import Iterator
from functools import partial

from bash2com.hosts.regions import Above, Code, Note, Region, shell_options
from bash2com.hosts.traced import Traced, lines

_JOB = re.compile(
    r"(?P<indentation>[ \t]*)(?P<schedule>@[a-z]+|[\d*][^ \t]*(?:[ \t]+[\d*][^ \t]*){2}"
    r"(?:[ \t]+[\w*,/-]+){2})[ \t]+(?P<rest>(?:(?P<user>[a-z_][\w-]*)[ \t]+)?(?P<command>\S.*))"
)
_SHELL = re.compile(r"""[ \t]*SHELL[ \t]*=[ \t"']*([^\s"']*)""")
_SYSTEM = re.compile(r"(?:^|/)etc/crontab$|(?:^|/)cron\.d/[^/]*$|\.cron\.d$")
_SYSTEM_USERS = ("root", "www-data", "nobody")
_COMMAND = re.compile(r"(?:[^%\\]|\\.?)*")
_CUT = "cron ends the command at the first `%`; write `\\%` for a percent sign"


def regions(text: str, path: str) -> Iterator[Region]:
    jobs, is_shell = [], True
    for span in lines(text):
        if chosen := _SHELL.match(text, *span):
            is_shell = shell_options([chosen[1]]) is not None
        elif is_shell and (job := _JOB.fullmatch(text, *span)):
            jobs.append(job)
    has_users = bool(_SYSTEM.search(path)) or any(job["user"] in _SYSTEM_USERS for job in jobs)
    for job in jobs:
        if job["user"] or not has_users:
            # A copy of a system's crontab may have any name.
            may_have_user = not has_users and job["user"] and job["command"][0] != "-"
            yield Region(
                job.start("schedule"),
                job.end(),
                partial(_code, job, has_users),
                in_steps=False,
                doubtful="first word" if may_have_user else None,
                above=Above(job.start(), job["indentation"]),
            )


def _code(job: re.Match[str], has_user: bool) -> Code:
    notes = [Note(*job.span("schedule"), "when cron runs the command", language="cron")]
    if has_user:
        notes.append(Note(*job.span("user"), "the user that the command runs as"))
    start = job.start("command" if has_user else "rest")
    command = _COMMAND.match(job.string, start, job.end())
    assert command is not None
    if command.end() < job.end():
        meaning = "given to the command as its input, with each further `%` as a line break"
        notes.append(Note(command.end(), job.end(), meaning, _CUT))
    return Code(Traced.of(job.string, *command.span()).sub(r"\\%", "%"), notes)
