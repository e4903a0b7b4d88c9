import pytest

from bash2com.errors import LimitError
from bash2com.shell.limits import MAX_NESTING
from bash2com.shell.parser import parse
from bash2com.shell.tree import AndOr, Assignment, Pipeline, Word


def shape(node):
    """A tree on one line, without offsets, empty parts, or lists and pipelines of one."""
    if isinstance(node, Word):
        return node.text
    if isinstance(node, Assignment):
        return f"{node.name}:={node.value.text}"
    if type(node) is tuple:
        return " ".join(map(shape, node))
    if not isinstance(node, tuple):
        return str(node)
    parts = [value for value in node if value and type(value) is not int]
    if isinstance(node, AndOr | Pipeline) and len(parts) == 1:
        return shape(parts[0])
    return f"{type(node).__name__.replace('Simple', '')}({', '.join(map(shape, parts))})"


TREES = [
    ("sort 2>err -r names", "(sort -r names, Redirect(2, >, err))"),
    ("make && ls 2>&1 &", "AndOr((make) (ls, Redirect(2, >&, 1)), &&, &)"),
    ("cp $src/a/$1 b", "(cp $src/a/$1 b)"),
    ("time -p { a; }", "Pipeline(time -p, Group((a)))"),
    ("! a |& time b", "Pipeline(!, (a) (time b), |&)"),
    ("coproc N (a)", "Pipeline(coproc N, Group(True, (a)))"),
    ("time", "(time)"),
    ("a=1 m[i + 1]=2 env b=3", "(a:=1 m[i + 1]:=2, env b=3)"),
    ("local a=(1 2) <(b)", "(local a=(1 2) <(b))"),
    ("{fd}<>f &>>g", "(Redirect({fd}, <>, f) Redirect(&>>, g))"),
    ("cat <<'E'\nx\nE", "(cat, Redirect(<<, 'E', x\n))"),
    ("[[ ! (a<b) && c =~ ^(d| e)$ ]]", "Conditional(! ( a < b ) && c =~ ^(d| e)$)"),
    ("((a > (1))) >f", "Arithmetic(a > (1), Redirect(>, f))"),
    ("((a); b)", "Group(True, Group(True, (a)) (b))"),
    ("if a; then b; else c; fi", "If(Branch(if, (a), (b)) Branch(else, (c)))"),
    ("until a; do b; done <f", "While(until, (a), (b), Redirect(<, f))"),
    ("select a in do b; do c; done", "For(select, a, do b, (c))"),
    ("for ((;;)); do a; done", "CountingFor(;;, (a))"),
    ("case a in b|c) d;;& *) esac", "Case(a, Arm(b c, (d), ;;&) Arm(*))"),
    ("f() { if a; then b; fi }", "Function(f, Group(If(Branch(if, (a), (b)))))"),
    ("echo if done }", "(echo if done })"),
    ("# Nothing.", ""),
]


@pytest.mark.parametrize(("source", "expected"), TREES)
def test_the_tree(source, expected):
    assert shape(parse(source)) == expected


@pytest.mark.parametrize(
    "source",
    ["a 'b", "a |", "a; ;", "a (b)", "{ a }", "{ }", "if a; fi", "[[ a b ]]", "a <<E", "f() a"],
)
def test_invalid_syntax_has_no_tree(source):
    assert parse(source) is None


def test_a_slice_keeps_the_offsets_of_its_source():
    (found,) = parse('x="$(ls -l)"', 5, 10)
    assert found.pipelines[0].stages[0].words == (Word("ls", 5), Word("-l", 8))


def test_a_loop_without_in_differs_from_one_over_nothing():
    loops = parse("for a; do b; done; for a in; do b; done")
    assert [loop.pipelines[0].stages[0].items for loop in loops] == [None, ()]


def test_nesting_is_limited():
    assert parse("{ " * MAX_NESTING + "a" + "; }" * MAX_NESTING)
    with pytest.raises(LimitError):
        parse("{ " * MAX_NESTING + "$(a)" + "; }" * MAX_NESTING)


# A line is continued at each `~`.
CONTINUED = [
    "a &~& b |~| c |~& d",
    "i~f a; th~en b; el~se c; f~i",
    "wh~ile a; d~o b; do~ne",
    "f~or a i~n b; do c; done",
    "ca~se a in b) c;~; d) e;~;~& es~ac",
    "a >~> f 2~>~&1 &~>g <~<~<h",
    "cat <~<E\nx\nE",
    "(~(i++))",
    "[~[ a =~= b &~& -~f c ]~]",
    "na~me~=1",
    "ti~me a",
]


@pytest.mark.parametrize("marked", CONTINUED)
def test_a_line_may_be_continued_inside_a_token(marked):
    assert shape(parse(marked.replace("~", "\\\n"))) == shape(parse(marked.replace("~", "")))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("exec {pipe[1]}>&-", "(exec, Redirect({pipe[1]}, >&, -))"),
        ("echo {a,b}>f", "(echo {a,b}, Redirect(>, f))"),
        ('echo "${ { a; }; echo }; }b" c', '(echo "${ { a; }; echo }; }b" c)'),
        ("cat <<$'a\\tb'\nx\na\tb", "(cat, Redirect(<<, $'a\\tb', x\n))"),
        ('cat <<"a\\"b"\nx\na"b', '(cat, Redirect(<<, "a\\"b", x\n))'),
    ],
)
def test_rare_syntax(code, expected):
    assert shape(parse(code)) == expected
