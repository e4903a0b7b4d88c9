import shutil
import subprocess

import pytest

from bash2com.ide.comments import comment_site
from bash2com.shell.script import Script

# Each is run, after this, in Bash and in its own shell.
SETTING = "a=(x y z); s='p q'; f=d/e.txt; cd \"$1\"; mkdir -p d/d; : >d/d/g\n"
DIFFERENT = {
    "zsh": [
        'echo "${a[1]}"',
        "echo $a[1]",
        'echo "${#a}"',
        "echo $#a",
        'a[1]=n; echo "${a[@]}"',
        "echo $((a[1] + 010))",
        "echo $((1.0 / 2))",
        'for w in $s; do echo "$w"; done',
        'b=($s); echo "${#b[@]}"',
        "set -- $s; echo $#",
        'echo new | read s; echo "$s"',
        'echo n | while read w; do s=$w; done; echo "$s"',
        "print -l a b",
        'read -p ask s <<<new; echo "$s"',
        'typeset -U a=(x x); echo "${a[@]}"',
        'echo "${(U)s}"',
        'echo "${f:t}"',
        "echo $f:h",
        "echo *(/)",
        "echo **/g",
        "echo =ls",
        r"echo 'a\tb'",
        'echo "$(print a)"',
        "echo a >one >two; cat one",
        "echo a >one | cat",
        'g() { echo "$0"; }; g',
        "path=(/none); ls -d /",
        "repeat 2 echo a",
    ],
    "ksh": [
        'echo new | read s; echo "$s"',
        "print -r a",
        'read -p ask s <<<new; echo "$s"',
        'typeset -Z3 n=1; echo "$n"',
        'g() { typeset s=new; }; g; echo "$s"',
        'set -A a n; echo "${a[0]}"',
        "echo $((1.0 / 2))",
        'n=s; echo "${!n}"',
        "echo a |& cat",
    ],
}
SAME = [
    'echo "$s" "${f##*/}" "${n:-none}" "${#a[@]}" "${s:0:1}"',
    'for w in "${a[@]}"; do echo "$w"; done',
    "ls d | sort | head -n 1",
    "set -eu; export n=$((1 + 2)); cd d && ls $PWD",
    '[[ ( -d d ) && $s == p* ]] && read -r w <<<new; echo "$w"',
    "echo 'a $b[1]' >one 2>&1; n=$(<one); echo \"$n\"",
]
CASES = [(shell, code, True) for shell, codes in DIFFERENT.items() for code in codes]
CASES += [(shell, code, False) for shell in DIFFERENT for code in SAME]


@pytest.mark.parametrize(("shell", "code", "differs"), CASES)
def test_only_what_differs_is_declined(shell, code, differs):
    assert any(each.declined for each in Script(code, shell).statements()) == differs
    assert not any(each.problem for each in Script(code).statements())


@pytest.mark.parametrize(("shell", "code", "differs"), CASES)
def test_the_real_shell_agrees(shell, code, differs, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")

    def printed(program):
        (folder := tmp_path / program).mkdir()
        command = [program, "-c", SETTING + code, "name", folder]
        return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).stdout

    assert (printed(shell) != printed("bash")) == differs


@pytest.mark.parametrize(
    "line",
    [
        "ls *.txt(N.)",
        'for f in "$d"/*.c(N); do ls; done',
        "for x (a b) echo $x",
        "() { ls; }",
        "() {\n  ls\n}",
        "if [[ -d a ]] { ls }",
        "f() { ls }",
        "{ ls } always { pwd }",
        "diff =(ls) b",
        "foreach x (a b)\n  ls\nend",
    ],
)
def test_one_unreadable_line_does_not_silence_the_rest(line):
    script = Script(f"{line}\nmkdir out\n", "zsh")
    first, *_, last = script.statements()
    assert "zsh" in first.problem
    assert (last.code, last.problem) == ("mkdir out", None)
    assert comment_site(script, last)


def test_the_dialect_lasts_through_edits():
    assert Script("ls", "zsh").edited(0, 2, "print a").statement_at(0).declined
