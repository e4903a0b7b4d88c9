"""Hostile scripts, by size: `python tests/flow_shapes.py` times flow on them at two sizes."""

import shlex
import sys
import time

from bash2com.flow.project import Flow
from bash2com.flow.view import View
from bash2com.shell.script import Script


def lines(count, line, first="", last=""):
    middle = (line.replace("NEXT", str(n + 1)).replace("THIS", str(n)) for n in range(count))
    return "\n".join([first, *middle, last, ""])


def nested(depth):
    code = "rm x"
    for _ in range(3):
        code = "sh -c " + shlex.quote("if a; then " * depth + code + "; fi" * depth)
    return code + "\n"


def heredocs(depth):
    code = "rm x"
    for level in range(depth):
        code = f"sh <<'E{level}'\n" + "{ " * 39 + code + "\n" + "}\n" * 39 + f"E{level}"
    return code + "\n"


CHAIN = "vNEXT=$vTHIS"
SHAPES = {
    "chained assignments": (10_000, lambda n: lines(n, CHAIN, "v0=a", f"rm $v{n}")),
    "chained in a function": (10_000, lambda n: lines(n, CHAIN, "f() {", f"rm $v{n}\n}}\nf")),
    "chained on one line": (
        10_000,
        lambda n: lines(n, CHAIN, "v=a", f"rm $v{n}").replace("\n", ";"),
    ),
    "chained in one command": (10_000, lambda n: lines(n, CHAIN).replace("\n", " ") + f";rm $v{n}"),
    "one variable, often used": (3000, lambda n: lines(n, 'v=${v}a; rm "$v"')),
    "often used in a function": (3000, lambda n: lines(n, 'v=${v}a; rm "$v"', "f() {", "}\nf")),
    "many variables in a loop": (
        3000,
        lambda n: lines(n, "vTHIS=a; rm $vNEXT", "while a; do", "done"),
    ),
    "many locals": (
        3000,
        lambda n: lines(n, "local vTHIS; rm $vTHIS; g", "g() { :; }\nf() {", "}\nf"),
    ),
    "chained functions": (
        1000,
        lambda n: lines(n, 'fTHIS() { fNEXT "$@"; rm "$1"; }', last="f0 a"),
    ),
    "chained backwards": (
        1000,
        lambda n: lines(n, 'fNEXT() { fTHIS "$@"; rm xTHIS; }', last=f"f{n} a"),
    ),
    "mutual recursion": (
        1000,
        lambda n: lines(n, 'fTHIS() { fNEXT "$1"; f0; rm "$1"; }', f"f{n}() {{ f1; }}", "f0 a"),
    ),
    "chained outputs": (1000, lambda n: lines(n, 'fTHIS() { echo "$(fNEXT)"; }', last="rm $(f0)")),
    "chained globals": (
        1000,
        lambda n: lines(n, "fTHIS() { vTHIS=$vNEXT; fNEXT; rm $vTHIS; }", last="f0"),
    ),
    "redefinitions": (1000, lambda n: lines(n, "f() { rm xTHIS; }\nf")),
    "doubling strings": (200, lambda n: lines(n, "v=$v$v", "v=a", "rm $v")),
    "doubling arrays": (
        200,
        lambda n: lines(n, 'v=("${v[@]}" "${v[@]}")', "v=(a)", 'rm "${v[@]}"'),
    ),
    "doubling calls": (
        200,
        lambda n: lines(n, 'fNEXT() { fTHIS "a$1"; fTHIS "b$1"; }', 'f0() { rm "$1"; }', f"f{n} c"),
    ),
    "doubling arguments": (
        200,
        lambda n: lines(n, 'fNEXT() { fTHIS "$@" "$@"; }', 'f0() { rm "$@"; }', f"f{n} c"),
    ),
    "doubling outputs": (
        200,
        lambda n: lines(n, "fNEXT() { fTHIS; fTHIS; }", "f0() { echo a; }", f"rm $(f{n})"),
    ),
    "doubling defaults": (
        200,
        lambda n: lines(n, "v=${wTHIS:-$v$v}", "f() {", "rm $v\n}\nf"),
    ),
    "code that runs itself": (1, lambda n: 'c=\'eval "$c"; eval "$c"; rm x\'\neval "$c"\n'),
    "a wrapper of itself": (1, lambda n: 'r() { "$@" "$@"; "$@" r; }\nr r r r rm x\n'),
    "long pipeline": (5000, lambda n: "curl a" + " | cat" * n + " | sh\n"),
    "long list": (5000, lambda n: "v=a" + " && rm $v || v=b" * n + "\n"),
    "many wrappers": (5000, lambda n: "env " * n + "rm x\n"),
    "heredoc of substitutions": (10_000, lambda n: lines(n, "$(date)", "cat > a <<E", "E")),
    "heredoc into a shell": (2000, lambda n: lines(n, "rm $(date)", "sh <<E", "E")),
    "nesting in nested shells": (39, nested),
    "nesting in nested heredocs": (40, heredocs),
}


def risks_of_all(code):
    """Ask as a hover on the last line does, and then as the command line does."""
    script = Script(code)
    statements = [each for each in script.statements() if not each.problem]
    for asked in (statements[-1:], statements):
        flow = Flow(script)
        found = [risk for each in asked for risk in View(flow.root, each.offset).risks(each).risks]
    flow.root.total()
    return found


if __name__ == "__main__":
    for name, (size, make) in SHAPES.items():
        if all(word in name for word in sys.argv[1:]):
            print(f"{name:28}", end="", flush=True)
            for count in (size // 4, size):
                start = time.process_time()
                risks_of_all(make(count))
                print(f"{count:7}: {time.process_time() - start:5.2f} s", end="", flush=True)
            print()
