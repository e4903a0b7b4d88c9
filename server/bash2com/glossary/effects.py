"""The effects that glossary entries declare. docs/glossary.md introduces them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal[
    "read",
    "write",
    "delete",
    "permissions",  # Owners and attributes too.
    # Their target is the URL or host. A file that is sent also has a `read`, and one that is saved
    # a `write`.
    "download",
    "upload",
    "install",
    "uninstall",
    "process",  # Starting, stopping or signalling a process, service, container or machine.
    "configure",  # Any other lasting change: users, mounts, firewalls, settings, commits.
    "privilege",  # Acting as the target, or as root if there is none.
    "decode",  # As `base64 -d` does.
    "run",  # Its target is the code, or `stdin`.
    # The rest come from the shell itself, and no entry declares them.
    "call",
    "print",
    "exit",
    "unknown",
]
# Worst first.
Harm: TypeAlias = Literal[
    "disk",  # Overwriting a disk, a partition table or a file system.
    "code",  # Running downloaded or hidden code, or giving another machine a shell.
    "secret",  # Sending keys or passwords away.
    "access",  # Granting root or logins, or opening something to everyone.
    "protection",  # Turning off a firewall, auditing or signature checks, or erasing logs.
    "startup",  # Setting something to run at boot, at login or on a schedule.
    "loss",  # Losing data or history for good.
    "outage",  # Stopping the machine, or killing with no chance to save.
    "removal",  # Uninstalling, or deleting what can be made again.
]
STANDARD_INPUT = "stdin"
HOWS: dict[str, tuple[str, ...]] = {
    # By default it replaces. `edit` changes a file in place, and `create` destroys nothing.
    "write": ("", "append", "edit", "create"),
    # `empty` is for empty directories only. What is `moved` lives on elsewhere.
    "delete": ("", "empty", "moved"),
    # A command's words, shell code, a program's path, SQL, or code in another language. The last
    # two are only searched for what is dangerous.
    "run": ("command", "script", "file", "sql", "code"),
}
_ON_PATHS = ("read", "write", "delete", "permissions")


@dataclass(frozen=True, eq=False)
class Rule:
    """Each rule that applies gives an effect for each of its targets."""

    does: Kind
    # A role, an option, the number of a group of `when`, or fixed text in backticks, which may
    # hold fields and `*`. The rule does not apply if this has no value, or is the path `-`.
    # Left out, the effect has no target, or is on a path that is not known.
    target: str = ""
    operands: str | None = None  # As in a form. By default, those of the first form that fits.
    when: str = ""  # Here `=` and `~` hold if any one value matches.
    match: str = ""  # A target must match it whole. Its first group, if any, is then the target.
    on: str = ""  # What the target is, if not a local path: `container`, `user`.
    how: str = ""  # One of `HOWS`.
    tree: bool = False  # It may reach anything at or below the path.
    possible: bool = False  # It may not happen even if the command succeeds, as with `rm -i`.
    # A short imperative, with `{}` for the target. Local paths, `run`, `privilege` and `decode`
    # need none.
    say: str = ""
    risk: str = ""  # What happens, in the third person, with `{}` for the target.
    harm: Harm | None = None
    # Of what is run.
    place: Literal["", "host", "container"] = ""
    at: str = ""  # The role or option that names the place.
    input: str = ""  # A condition without which it gets no standard input.
    later: bool = False  # It is scheduled.

    @property
    def on_path(self) -> bool:
        return self.does in _ON_PATHS and not self.on
