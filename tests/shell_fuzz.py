"""Seeded generators of shell text: valid scripts, half-typed ones, and noise."""

import random

WORDS = [
    *["ls", "-l", "--all", "a.txt", "*.c", "~/x", "{a,b}", "==", "a#b", "é", "{\U000f0001,b}"],
    *["fi", "done", "$x", "${x:-a;b}", "${s:$n}", "${#a[@]}", "$((10#$n))", "$src/a/$1", "\\;"],
    *["'a b'", '"$x y"', '"it\'s"', "$'\\''", "`date`", "@(a|b)", "$$", '"$(pwd)"', "''"],
    *["'one\n# two\nrm x\n'", '"one\nfi\n"', "a\\\nb", "\\\n  c"],
]
NAMES = ["ls", "echo", "grep -r", "\\rm", "sudo tail -n 5", "a=1 env", '"$cmd"', "git commit -m"]
FIXED = [
    *["a=1 b=2", "a+=(1 2)", "a=(\n  one # first\n  two\n)", "local -a b=(x)", "m[i + 1]=2"],
    *["[ \\( -f a -o -f b \\) ]", "[[ $a =~ ^(b|c d)$ ]]", "[[ -f a &&\n ! ( b < c ) ]]"],
    *["(( i <<= 1 ))", "exec 4<>data", "sort 2>err -r names", ">out", "wc <<<word"],
]
REDIRECTS = [">out", "2>&1", "&>>log", "< in", "{fd}>f", ">|f"]
HEREDOCS = [
    "cat <<END\n  END\nrm x\nENDING $y\nEND",
    "cat <<'END' | sort\nit's \\\nEND",
    "cat <<-END >out\n\t# data\n\tEND",
    "<<A paste 3<<B\n1\nA\nfi\nB",
    "cat <<END |\nx\nEND\n  sort",
]
TRIVIA = ["", "", "# a note", "# don't \\", "# shellcheck disable=SC2086"]
FRAGMENTS = [
    *["'", '"', "`", "$(", "${", "$((", "((", "))", "(", ")", "{ ", " }", "[[ ", " ]]", "[", "]"],
    *["if ", "then ", "elif ", "else ", "fi", "for ", " in ", "do ", "done", "while ", "case "],
    *["esac", "function ", "f()", "time ", "! ", "coproc ", ";", ";;", ";&", "&", "&&", "|", "||"],
    *["<<END", "<<-", "END", "<", ">", "<(", "a=(", "\\", "#", "$", "=", " ", "\t", "x", "$'"],
    *["\n", "\n", "\n", "\n", "\r\n", "\r", "\\\n", "\0", "\x0c", "\u2028", "\ufeff", "\udc80"],
]


def valid_script(rng: random.Random, size: int = 5) -> str:
    """A script that Bash accepts with `extglob` on."""
    return rng.choice(["", "#!/bin/bash\n"]) + _lines(rng, 3, "", size)


def random_edit(rng: random.Random, text: str) -> tuple[int, int, str]:
    """The start, end and new text of an edit such as typing makes."""
    start = rng.randint(0, len(text))
    end = min(start + rng.choice([0, 0, 1, 1, 3, 20]), len(text))
    return start, end, rng.choice(["", rng.choice(FRAGMENTS), rng.choice(FRAGMENTS)])


def any_input(rng: random.Random) -> str:
    """A valid script, one with a few edits, or noise."""
    if rng.random() < 0.3:
        return "".join(rng.choices(FRAGMENTS + WORDS + NAMES, k=rng.randint(1, 25)))
    text = valid_script(rng, 3)
    for _ in range(rng.randint(0, 3)):
        start, end, new_text = random_edit(rng, text)
        text = text[:start] + new_text + text[end:]
    return text


def _lines(rng, depth, indent, most=2):
    lines = []
    for _ in range(rng.randint(1, most)):
        if rng.random() < 0.2:
            lines.append(indent + rng.choice(TRIVIA))
        if rng.random() < 0.1:
            lines.append(indent + rng.choice(HEREDOCS))
        else:
            ending = rng.choice(["", "", "", "", ";", " &", " # why", "; pwd"])
            lines.append(indent + _list(rng, depth, indent) + ending)
    return "".join(f"{line}\n" for line in lines)


def _list(rng, depth, indent):
    text = rng.choice(["", "", "", "", "! ", "time "]) + _command(rng, depth, indent)
    while rng.random() < 0.25:
        text += rng.choice([" | ", " && ", " || ", " |& ", " |\n", " && # so\n", " \\\n || "])
        text += _command(rng, depth, indent)
    return text


def _command(rng, depth, indent):
    chance = rng.random()
    if depth and chance < 0.3:
        return _compound(rng, depth - 1, indent) + rng.choice(["", "", f" {rng.choice(REDIRECTS)}"])
    if depth and chance < 0.35:
        return f"x=$(\n{_lines(rng, depth - 1, indent + '  ')}{indent})"
    if chance < 0.5:
        return rng.choice(FIXED)
    return " ".join([rng.choice(NAMES), *rng.choices(WORDS + REDIRECTS, k=rng.randint(0, 3))])


def _compound(rng, depth, indent):
    template = rng.choice(
        [
            "if TEST; then BODY fi",
            "if TEST\nthen BODY elif TEST; then BODY else BODY fi",
            "while TEST; do BODY done",
            "until TEST\ndo BODY done",
            "for f in a *.c; do BODY done",
            "for a do BODY done",
            "for ((i = 0; i < 3; i++)) { BODY }",
            "select f in a b; do BODY done",
            "case $x in a | b) BODY ;; (c) BODY ;& d) ;;& *) BODY esac",
            "case $x in\n(a) BODY ;;\n@(b|c)) BODY ;;\nesac",
            "{ BODY }",
            "( BODY )",
            "f() { BODY }",
            "function g\n{ BODY }",
            "h () ( BODY )",
        ]
    )
    while "TEST" in template:
        template = template.replace("TEST", _list(rng, 0, indent), 1)
    first, *rest = template.split(" BODY ")
    for piece in rest:
        if rng.random() < 0.25:
            first += f" {_list(rng, 0, indent)}; {piece}"
        else:
            first += f"\n{_lines(rng, depth, indent + '  ')}{indent}{piece}"
    return first
