"""Whether what comes down a pipe is the list of names that xargs takes it for."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from bash2com.semantics.values import value_of
from bash2com.shell.tree import Command, Simple
from bash2com.shell.words import segments

# "table": lines of several words. "lines": a name on each line. "nul": a NUL after each name.
Layout: TypeAlias = Literal["table", "lines", "nul"]

# Patterns for a whole command, its words joined by spaces. The first that matches decides.
_PRODUCERS: tuple[tuple[str, Layout | None], ...] = (
    (r"find (.* )?-(exec|execdir|ok|okdir|printf) .*", None),
    (r"find (.* )?-print0( .*)?", "nul"),
    (r"find (.* )?-ls( .*)?", "table"),
    (r"find( [^$]*)?|find \S+( -[^$]*)?", "lines"),
    (r"ls (.* )?(-[A-Za-z1]*[lgnosi][A-Za-z1]*)( .*)?", "table"),
    (r"ls (.* )?(--zero|\$)(.*)", None),
    (r"ls( .*)?", "lines"),
    (r"ps (.* )?(-?[A-Za-z]*[oO]|--format|\$).*", None),
    (r"(ps|df|du|wc|who|w|mount|netstat|ss|(md5|sha\d+)sum)( .*)?", "table"),
    (r"pgrep (.* )?-\w*[la]\w*( .*)?", "table"),
    (r"(lsof|jobs) (.* )?(-\w*[tpF]|\$).*", None),
    (r"(lsof|jobs)( .*)?", "table"),
    (r"(docker|podman|kubectl) (.* )?(-[a-z]*[qo]|--(quiet|format|output|template)|\$).*", None),
    (r"(docker|podman) (ps|images|\w+ ls)( .*)?|kubectl get .*", "table"),
    (r"dpkg (-l|--list|--get-selections)( .*)?|pip3? list( --outdated)?", "table"),
    (r"git status( (-s|--short|--porcelain))*|git log --oneline", "table"),
)
# These pass on some of the lines, each unchanged.
_KEEPS_LINES = re.compile(
    r"[ef]?grep( -[iEFvwx]+)* [^- ]\S*|sort( -[rnuhV]+| -k ?[\d,]+[nrh]*)*|uniq|tac"
    r"|(head|tail)( -n)?( [-+]?\d+)?"
)


def layout(stages: Sequence[Command]) -> Layout | None:
    """Of the output of the stages before xargs, where it is known."""
    filtered = False
    for stage in reversed(stages):
        if not isinstance(stage, Simple) or any(r.descriptor != "2" for r in stage.redirects):
            return None
        words = [value_of(word, segments(word)).text for word in stage.words[:40]]
        words = words[1:] if words[:1] == ["sudo"] else words
        # A blank inside an argument must not pass for the start of an option.
        line = " ".join(re.sub(r"\s", "_", word[:80]) for word in words)
        if _KEEPS_LINES.fullmatch(line):
            filtered = True
            continue
        found = next((kind for shape, kind in _PRODUCERS if re.fullmatch(shape, line)), None)
        return None if found == "nul" and filtered else found
    return None
