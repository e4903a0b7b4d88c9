"""What programs do with a file whose name they are given, as far as its lines are concerned."""

import re
from collections.abc import Sequence

from bash2com.shell.tree import Segment, Word
from bash2com.shell.words import assignment, segments


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


SHELLS = _names("sh bash dash ash zsh ksh ksh93 mksh yash source .")
INTERPRETERS = _names(
    "python perl ruby node php tclsh wish expect lua Rscript osascript pwsh awk gawk mawk nawk"
)
READERS = INTERPRETERS | _names(
    "cat tac head tail sed gsed grep egrep fgrep rg cut dd od xxd wc nl less more split csplit "
    "strings sort uniq ed ex base64 uudecode unzip zcat gunzip openssl gpg cksum md5sum sha1sum "
    "sha256sum sha512sum shasum pod2usage pod2text pod2man perldoc"
)
# They take file names from their standard input.
TAKES_NAMES = _names("parallel cpio pax")
# They print a full path for the name.
RESOLVERS = _names("readlink greadlink realpath grealpath which type whence cygpath wslpath")
# They print their arguments, or parts of them.
PRINTERS = _names("echo printf print ls expr stat gettext eval_gettext")
COPIERS = _names("cp mv ln install")
DECLARERS = _names("local declare typeset readonly export")
NEVER_READ = _names(
    "dirname [ test : true false cd pushd chmod chown chgrp touch rm unlink mkdir rmdir mktemp "
    "logger getopt getopts pgrep pkill pidof killall ps df exit return unset shift complete "
    "compdef man lockfile hash"
)
# A logging function from a file that is not seen. One for help or usage may well read the script.
LOGGER = re.compile(
    r"(?:.*[_:.-])?e?(?:log|err|error|warn|warning|die|fatal|fail|abort|panic|info|notice|debug"
    r"|msg|message|say|echo)(?:[_:.-].*)?",
    re.IGNORECASE,
)
# Each runs the command that follows its options, of which these take a value.
WRAPPERS = {
    "sudo": "-u -g -p -C",
    "doas": "-u",
    "pkexec": "--user",
    "gosu": "",
    "su-exec": "",
    "exec": "-a",
    "env": "-u -C",
    "nice": "-n",
    "ionice": "-c -n",
    "timeout": "-s -k",
    "flock": "-w -E",
    **dict.fromkeys(
        _names("command builtin nohup setsid stdbuf time fakeroot unshare busybox caffeinate"), ""
    ),
}
# These have one operand of their own before the command.
WRAPPERS_WITH_AN_OPERAND = _names("timeout flock gosu su-exec")
# Code up to the place of a file that it reads: `tail -n +3 `.
READING_CODE = re.compile(
    rf"(?:(?:^|[|;&(`\n])\s*(?:\S*/)?(?:{'|'.join(sorted(READERS))})[\d.]*\s[^|&\n]*"
    r"|\s<\s*['\"]?)\Z"
)


def spelling(run: Segment) -> str:
    return run.inner if run.kind == "literal" else run.source.text


def unquoted(word: Word) -> str:
    return "".join(map(spelling, segments(word)))


def sets(word: Word) -> bool:
    return assignment(word) is not None


def program(word: Word) -> str:
    """Its name, or that of the variable that holds it: `$SED` is taken for sed."""
    runs = segments(word)
    if len(runs) == 1 and runs[0].kind == "parameter":
        return re.split(r"\W", runs[0].inner)[0].lower()
    return unquoted(word).rpartition("/")[2]


def past_options(words: Sequence[Word], index: int, with_a_value: str) -> int:
    while index < len(words) and (words[index].text.startswith("-") or sets(words[index])):
        index += 2 if words[index].text in with_a_value.split() else 1
    return index


def past_wrappers(words: Sequence[Word]) -> int:
    index = 0
    while index < len(words) and (name := program(words[index])) in WRAPPERS:
        index = past_options(words, index + 1, WRAPPERS[name])
        index += name in WRAPPERS_WITH_AN_OPERAND
    return index
