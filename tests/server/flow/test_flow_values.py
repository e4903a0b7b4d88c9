import pytest

from bash2com.flow.project import Flow
from bash2com.shell.script import Script


def spelled(term):
    """`?` stands for whatever is not known."""
    return "".join(piece if isinstance(piece, str) else "?" for piece in term)


def changes(code, dialect="bash"):
    """The targets of a whole script's changes. Those in brackets are only possible."""
    effects = Flow(Script(code + "\n", dialect)).root.total().effects
    found = {
        spelled(effect.target).join(("", "") if effect.certain else "[]")
        for effect in effects
        if effect.kind in ("write", "delete")
    }
    return ", ".join(sorted(found))


@pytest.mark.parametrize(
    ("code", "values"),
    [
        ("x=a; x=b", "b"),
        ("x=a; c && x=b", "a | b"),
        ("if c; then x=a; else x=b; fi", "a | b"),
        ("if c; then x=a; fi", "? | a"),
        ("x=a; { x=b; } > log", "a | b"),
        ("x=a; { x=b; } > /dev/null", "b"),
        ('x=$(echo a; echo "$y")', "?"),
        ("x=a; x+=b", "ab"),
        ("y=a x=$y", "a"),
        ("y=b; y=a x=$(echo $y)", "?"),
        ("x=a; x=b true", "a"),
        ("x=a; (x=b); x=c | cat; x=d & y=$(x=e)", "a"),
        ("shopt -s lastpipe; x=a; echo b | x=c", "a | c"),
        ("x=a; read x", "?"),
        ("x=a; unset x; x=${x:-b}", "b"),
        ("y=; x=${y-a}", ""),
        ('f() { local y=$1; echo "${y-a}b"; }; x=$(f)', "b"),
        ("x=(a b); x+=(c)", "a,b,c"),
        ("x=(a b); x=c", "c,?"),
        ("x=a; for i in 1 2; do x=$x$i; done", "?1 | ?2 | a | a1 | a2"),
        ("x=a; f() { local x=b; }; f", "a"),
        ("x=a; f() { x=b; }; f", "a | b"),
        ("x=a; f() { x=b; local x; }; f", "a | b"),
        ("x=a\nf() {\nif c; then local x; fi\nx=b\n}\nf", "a | b"),
        ("x=a\nf() {\nlocal x\ndeclare -g x=b\n}\nf", "a | b"),
        ("x=a; f() { x=b; }", "a"),
        ('x=a; put() { printf -v "$1" b; }; f() { put x; }; f', "? | a"),
        ("y=a; x=c; f() { x=$y; }; g() { local y=b; f; }; g", "? | a | c"),
        ("y=a; x=c; f() { x=$y; }; f", "a | c"),
        ("x=a; f() { x=b; }; eval f", "? | a"),
        ("x=a; eval y=b", "a"),
        ('x=a; eval "$code"', "? | a"),
        ("x=a; . ./unseen", "? | a"),
        ("set -- a b c; shift 2; x=$1", "c"),
        ("set -- a; shift 2; x=$1", "a"),
        ('set -- a b; x="$*"', "a b"),
        ('set -- a b; IFS=:; x="$*"', "?"),
        ('f() { echo "$1.txt"; }; x=$(f a)', "a.txt"),
        ("f() { echo $1; }; x=$(f ' a')", "?"),
    ],
)
def test_the_values_of_a_variable(code, values):
    found = Flow(Script(code + "\n")).root.before("x", len(code) + 1)
    assert " | ".join(sorted({",".join(map(spelled, items)) for items in found})) == values


@pytest.mark.parametrize(
    ("code", "targets"),
    [
        ("x='a b'; rm $x", "a, b"),
        ("x='a b'; rm \"$x\"", "a b"),
        ("x='a:b c'; IFS=:; rm $x", "a, b c"),
        ("x='a:b c'; IFS=: read y; rm $x", "a:b, c"),
        ("x='a b'; IFS=$(c); rm $x", "[?], [a], [b]"),
        ("f() { local IFS=:; rm $1; }; f a:b", "?"),
        ("f() { rm $1.o; }; f 'a b'", "a, b.o"),
        ("set -- a $x; rm $@.o", "[?.o], [a.o], [a]"),
        ('f() { rm "$*"; }; g() { f a "$@"; }; g b c', "[a b c], [a]"),
        ('f() { local x="$@"; rm "$x"; }; f a b', "a b"),
        ("x='a b'; rm ${x:+c \"$x\"}", "a b, c"),
        ('f() { rm "$1"; }; g() { f $1; }; g a', "a"),
        ('f() { rm "$1"; }; g() { f $1; }; g "a b"', "?"),
        ('f() { rm "$2"; }; f $x/a b', "?"),
        ('f() { rm "$2"; }; f "$x"/a b', "b"),
        ('f() { shift 2; rm "$1"; }; f a b c', "c"),
        ('f() { shift 2; rm "$1"; }; f a', "?"),
        ("c && rm a; rm b", "[a], b"),
        ("c && exit; rm a", "[a]"),
        ("f() { c && return; rm a; }; f; rm b", "[a], b"),
        ("f() { c && exec d; }; f; rm a", "[a]"),
        ("f() { rm a; }; f() { rm b; }; f", "b"),
        ("f() { rm a; }; c && f() { rm b; }; f", "[a], [b]"),
        ("f() { rm a; }; (f() { rm b; }); f", "[a], [b]"),
        ("f() { rm a; }; eval 'f() { :; }'; f", "[a]"),
        ("rm a; rm() { :; }; rm b", "a"),
        ('f() { rm "$x"; }; g() { local x=a; f; }; x=b; g', "a"),
        ('f() { rm "$x"; }; x=a; x=b f', "b"),
        ("x=a; x=b eval 'rm $x'", "b"),
        ("x=a; sh -c 'rm \"$x\"'", "?"),
        ('run() { "$@"; }; run run rm a', "a"),
        ('run() { echo "$@"; }; run rm a', ""),
        ('die() { tidy; }; tidy() { run rm a; }; run() { "$@" || die; }; tidy', "a"),
        ("f() { case $1 in a) rm a;; b) rm b;; esac; }; f b", "[b]"),
        ('f() { [ "$X" ] || X=1 f "$@"; case $1 in a) rm a;; b) rm b;; esac; }; f b', "[b]"),
        ("x=a; trap 'rm $x' EXIT; x=b", "[a], [b]"),
        ('x=a; trap "rm $x" EXIT; x=b', "[a]"),
        ("sh <<E\nrm a\nE", "a"),
        ("cat <<E\nrm a\nE", ""),
    ],
)
def test_what_a_script_changes(code, targets):
    assert changes(code) == targets


@pytest.mark.parametrize(
    ("code", "targets"),
    [
        ("x='a b'; rm $x", "a b"),
        ("f() { rm $1; }; f 'a b'", "a b"),
        ("x=; $x rm a", "a"),
        ("rm $(echo a b)", "a, b"),
        ("x=(a b); rm $x", "?"),
        ('x=(a b); rm "${x[1]}"', "?"),
        ('x=(a b); rm "${x[@]}"', "a, b"),
        ("setopt shwordsplit; x='a b'; rm $x", "a, b"),
        ("sh -c 'x=\"a b\"; rm $x'", "a, b"),
    ],
)
def test_zsh_expands_in_its_own_way(code, targets):
    assert changes(code, "zsh") == targets
