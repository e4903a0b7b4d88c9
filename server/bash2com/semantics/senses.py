"""Which way a command goes, where it could go the opposite way: up or down, first or last."""

import re
from collections.abc import Iterator, Sequence

from bash2com.semantics.facts import Facts
from bash2com.shell import tree

# A program, the options that decide, and its sense with any of them and with none.
_BY_OPTION = [
    ("sort", "-r", "descending", "ascending"),
    ("grep", "-v", "excluding", "matching"),
    ("grep", "-i", "any case", "exact case"),
    ("tee", "-a", "append", "overwrite"),
    ("tar", "-x", "extract", ""),
    ("tar", "-c", "compress", ""),
    ("base64", "-d", "decode", "encode"),
    *((name, "-d", "extract", "compress") for name in ("gzip", "bzip2", "xz", "zstd")),
    ("gpg", "-d", "decrypt", ""),
    ("gpg", "-e -c", "encrypt", ""),
    ("ln", "-s", "symbolic", "hard"),
]
_BY_PROGRAM = {
    "head": "first",
    "tail": "last",
    "cp": "copy",
    "mv": "move",
    "mkdir": "create",
    "touch": "create",
    "zip": "compress",
    "unzip": "extract",
    "kill": "stop",
    "pkill": "stop",
    "killall": "stop",
}
_BY_EFFECT = ("download", "upload", "install", "uninstall", "delete")
_BY_TEXT = {
    r"\btr\s+\S*(?:\[:upper:\]|A-Z)\S*\s+\S*(?:\[:lower:\]|a-z)|\$\{\w+,,\}|tolower": "lower",
    r"\btr\s+\S*(?:\[:lower:\]|a-z)\S*\s+\S*(?:\[:upper:\]|A-Z)|\$\{\w+\^\^\}|toupper": "upper",
    r"\$\{\w+#|\bs[/|#]\^": "leading",
    r"\$\{\w+%|\$[/|#]{2}": "trailing",
    r"\s-[acm](?:time|min) [\"']?\+": "older",
    r"\s-[acm](?:time|min) [\"']?-": "newer",
    r"\s-size [\"']?\+|\s-g[te]\s": "above",
    r"\s-size [\"']?-|\s-l[te]\s": "below",
    r"\w\+\+|\+\+\w|\+= ?1\b|\w ?\+ ?1 ?\)": "increment",
    r"\w--\W|\(--\w|-= ?1\b|\w ?- ?1 ?\)": "decrement",
    r"\bshopt -s|\bset -[eux]": "enable",
    r"\bshopt -u|\bset \+[eux]": "disable",
    r"\bchmod (?:-R )?[ugoa]*\+\w*x": "executable",
    r"\bchmod (?:-R )?[ugoa]*-[rw]*x": "not executable",
}
_OUTPUT = {">>": "append", ">": "overwrite"}


def senses_of(facts: Facts) -> Iterator[str]:
    for effect in facts.effects:
        if effect.kind in _BY_EFFECT and effect.rule.how != "moved":
            yield effect.kind
    if call := facts.call:
        program = call.entry.name
        # `tail -n +2` leaves out the first line, and `head -n -1` the last.
        counts_back = any(v.text[:1] in "+-" for given in call.given for v in given.values)
        if program in _BY_PROGRAM and not (program in ("head", "tail") and counts_back):
            yield _BY_PROGRAM[program]
        for name, options, present, absent in _BY_OPTION:
            if name == program and call.certain and not call.has("-k"):
                yield present if call.has(*options.split()) else absent


def senses_in(code: str) -> Iterator[str]:
    return (sense for pattern, sense in _BY_TEXT.items() if re.search(pattern, code))


def senses_of_output(redirects: Sequence[tree.Redirect]) -> Iterator[str]:
    for redirect in redirects:
        target = redirect.target.text
        if "1" not in redirect.descriptors:
            continue
        if target in ("2", "/dev/stderr") and redirect.operator in (">&", ">"):
            yield "stderr"
        elif not target.startswith("/dev/"):
            yield _OUTPUT.get(redirect.operator, "")
