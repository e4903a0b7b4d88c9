"""What a variable's name calls its value: `$backup_dir` is "the backup directory"."""

import re
from functools import lru_cache
from typing import NamedTuple

from bash2com.text.forks import Grammar
from bash2com.text.identifiers import INITIALS, words_of
from bash2com.text.wording import Quote

_MOST_WORDS = 4
_SPELLED_OUT = {
    "addr": "address", "arch": "architecture", "arg": "argument", "args": "arguments",
    "cert": "certificate", "certs": "certificates", "cfg": "config", "cmd": "command",
    "conf": "config", "ctx": "context", "cur": "current", "curr": "current", "db": "database",
    "deps": "dependencies", "desc": "description", "dest": "destination", "dir": "directory",
    "dirs": "directories", "dst": "destination", "env": "environment", "err": "error",
    "ext": "extension", "filename": "file name", "idx": "index", "iface": "interface",
    "img": "image", "len": "length", "logfile": "log file", "max": "maximum", "mem": "memory",
    "min": "minimum", "msg": "message", "ns": "namespace", "num": "number", "opt": "option",
    "opts": "options", "orig": "original", "out": "output", "params": "parameters",
    "passwd": "password", "pidfile": "pid file", "pkg": "package", "pkgs": "packages",
    "prev": "previous", "pw": "password", "repo": "repository", "repos": "repositories",
    "rev": "revision", "sig": "signature", "src": "source", "str": "string", "svc": "service",
    "temp": "temporary", "tempdir": "temporary directory", "tmp": "temporary",
    "tmpdir": "temporary directory", "tmpfile": "temporary file", "ts": "timestamp",
    "val": "value", "var": "variable", "vars": "variables", "ver": "version", "vol": "volume",
    "workdir": "work directory", "lockfile": "lock file", "keyfile": "key file",
    "basedir": "base directory", "outdir": "output directory", "outfile": "output file",
}  # fmt: skip
_MORE_INITIALS = {"aws", "cid", "cli", "ftp", "gid", "gpg", "html", "iso", "lts", "mtu", "php",
                  "sdk", "sha", "tcp", "udp", "uid", "uuid", "vm", "yaml"}  # fmt: skip
_DIRECTORIES = {"directory", "folder", "home", "root", "workspace"}
# The variable holds the path of such a thing, and not the thing.
_FILES = {"archive", "backup", "binary", "bundle", "cache", "certificate", "changelog", "config",
          "dump", "file", "keyring", "lock", "log", "manifest", "script", "socket", "tarball",
          "template"}  # fmt: skip
_PATHS = {"destination", "device", "disk", "location", "mountpoint", "path", "prefix", "source"}
_NOUNS = frozenset([
    *_DIRECTORIES, *_FILES, "account", "action", "address", "age", "alias", "answer", "app",
    "architecture", "argument", "artifact", "attempt", "author", "body", "branch", "bucket",
    "build", "channel", "checksum", "choice", "client", "cluster", "code", "codename", "color",
    "column", "command", "commit", "container", "content", "context", "count", "counter",
    "data", "database", "date",
    "deadline", "delay", "dependency", "description", "destination", "device",
    "digest", "disk", "distro", "domain", "drive", "duration", "email", "endpoint", "entry",
    "environment", "error", "extension", "field", "filter", "fingerprint", "flag", "format",
    "gateway", "group", "hash", "header", "height", "hook", "host", "hostname", "id", "image",
    "index", "input", "instance", "interface", "interval", "ip", "item", "job", "kernel", "key",
    "label", "length", "level", "limit", "line", "link", "list", "location", "memory", "message",
    "method", "mirror", "mode", "module", "mountpoint", "name", "namespace", "network", "node",
    "number", "offset", "option", "os", "output", "owner", "package", "parameter", "partition",
    "password", "patch", "path", "pattern", "payload", "peer", "pid", "platform", "plugin", "pod",
    "policy", "pool", "port", "prefix", "profile", "program", "project", "prompt", "protocol",
    "provider", "query", "range", "record", "ref", "regex", "region", "registry", "release",
    "remote", "reply", "report", "repository", "response", "result", "revision", "role", "rule",
    "secret", "server", "service", "session", "setting", "signature", "site", "size", "snapshot",
    "source", "stack", "state", "status", "string", "subject", "subnet", "suffix", "summary",
    "table", "tag", "target", "text", "threshold", "time", "timeout", "timestamp", "title",
    "token", "tool", "type", "unit", "uri", "url", "user", "username", "value", "variable",
    "variant", "version", "volume", "width", "zone",
])  # fmt: skip
# A name with one of these is a statement or a switch, and names no thing.
_NOT_OF_A_THING = re.compile(
    r"is|are|has|have|can|should|use|no|not|skip|enabled?|disabled?|force|allow|keep|with|without"
    r"|to|from|for|in|on|of|if|or|and|as|by|per|do|my|the|all|only|set|get|show|found|exists?"
    r"|needs?|minimize|customize|remove|delete|create|dry|verbose|quiet|debug|yes|true|false|ok|none|temporary$"
)
_VAGUE = {"directory", "file", "path", "name", "value", "result", "output", "string", "data"}
_OF_THE_SHELL = {"HOME": "home directory", "PWD": "current directory"}
_MISLEADING = {"PATH", "RANDOM", "REPLY", "SECONDS", "LINES", "COLUMNS", "BASH_SOURCE"}
VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:\[[@*]\]|:?-|:?\?[^{}]*)?\})")


class Name(NamedTuple):
    words: tuple[str, ...]
    is_plural: bool
    is_english: bool  # It ends in a common noun.

    @property
    def bare(self) -> Grammar:
        spelled = (w.upper() if w in INITIALS or w in _MORE_INITIALS else w for w in self.words)
        return Quote(" ".join(spelled), bare=True)

    @property
    def definite(self) -> Grammar:
        return ("the ", self.bare)

    @property
    def noun(self) -> str:
        return singular(self.words[-1]) if self.is_plural else self.words[-1]

    @property
    def is_directory(self) -> bool:
        return self.noun in _DIRECTORIES

    @property
    def is_place(self) -> bool:
        return self.is_directory or self.noun in _FILES

    @property
    def holds_a_path(self) -> bool:
        return self.is_place or self.noun in _PATHS

    @property
    def loss(self) -> float:
        """Good English is a gain over a variable, which makes up for its extra words."""
        if len(self.words) == 1 and self.noun in _VAGUE:
            return 0.1
        return -0.1 - 0.2 * min(len(self.words), 3) if self.is_english else 0.3


def singular(noun: str) -> str:
    return re.sub(r"ies$", "y", re.sub(r"(?:(?<=ch)|(?<=ss)|(?<=ias))es$|(?<!ie)s$", "", noun))


@lru_cache(maxsize=2048)
def named(variable: str) -> Name | None:
    if variable in _MISLEADING or variable.startswith("GITHUB_") or not variable.isidentifier():
        return None
    written = [word.lower() for word in words_of(variable)]
    text = _OF_THE_SHELL.get(variable) or " ".join(_SPELLED_OUT.get(w, w) for w in written)
    words = tuple(text.split())
    if not 0 < len(written) <= _MOST_WORDS or words[-1] in ("temporary", "current", "previous"):
        return None
    # "The root directory" is `/` to any reader.
    if words[0] == "root" and words[-1] in (*_DIRECTORIES, "path"):
        return None
    if any(_NOT_OF_A_THING.fullmatch(word) for word in words if word != "temporary"):
        return None
    if not all(w.isalpha() and (len(w) > 2 or w in INITIALS or w in _MORE_INITIALS) for w in words):
        return None
    last = words[-1]
    is_plural = last not in _NOUNS and last.endswith("s") and not last.endswith(("ss", "us"))
    is_english = (singular(last) if is_plural else last) in _NOUNS
    is_no_noun = re.search(r"(?:ed|ly|ing|est|able)$|^(?:new|old|last|first|next)$", last)
    if not is_english and (is_no_noun or len(words) == 1):
        return None
    return Name(words, is_plural, is_english)


def in_variable(code: str) -> Name | None:
    """The name of code that is one variable."""
    found = VARIABLE.fullmatch(code)
    name = found and named(found[1] or found[2])
    return None if name and "[" in code and not name.is_plural else name
