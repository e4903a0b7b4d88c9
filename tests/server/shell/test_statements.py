import pytest

from bash2com.errors import LimitError
from bash2com.shell.limits import MAX_FILE_CHARS, MAX_NESTING, MAX_STATEMENT_CHARS
from bash2com.shell.script import Script
from bash2com.shell.trivia import prose

# Scripts that tree-sitter-bash misreads, with the line of each statement.
MISREAD = [
    ("ps ax | sort | uniq\nmkdir out && ls\n", [1, 2]),
    ("ps ax | sort | uniq\nmkdir out\nls\npwd >f\n", [1, 2, 3, 4]),
    ("a=1 b=2\nls\n", [1, 2]),
    ("[ 1 -gt 0 ]\ndate >stamp\n[ 2 -gt 0 ]\n", [1, 2, 3]),
    ("cd /tmp\n\\rm old\n", [1, 2]),
    ("echo ==\nls -l\n", [1, 2]),
    ("cat <<END\n  END\nrm x\nEND\nls\n", [1, 5]),
    ("cat <<END\nENDING soon\nrm x\nEND\nls\n", [1, 5]),
    ("<<END wc\nrm x\nEND\nls\n", [1, 4]),
    ("wc <<END 2>err | sort\nx\nEND\nls\n", [1, 4]),
    ("paste /dev/fd/3 - 3<<A <<B\n1\nA\nrm x\nB\nls\n", [1, 6]),
    ("cat <<END>out\nx\nEND\nls\n", [1, 4]),
    ("wc -c >n <<<word\nls\n", [1, 2]),
    ("shopt -s extglob\nls !(keep)\n[[ $f == *.@(c|h) ]]\npwd\n", [1, 2, 3, 4]),
    ("echo $((10#$n))\nls\n", [1, 2]),
    ('echo "${s:$n}"\nls\n', [1, 2]),
    ("echo ${v:-a;b}\nls\n", [1, 2]),
    ("exec 4<>data\nls\n", [1, 2]),
    ("[ \\( -f a -o -f b \\) ]\nls\n", [1, 2]),
    ("echo {\U000f0001,b}\nls\n", [1, 2]),
    ("rm -r \\\n  old\nls |\n  wc -l\npwd\n", [1, 3, 5]),
    ("msg='a\nrm x\n'\nls\n", [1, 4]),
    ("# a\fb\u2028c\nls\n", [2]),
    ("\ufeff#!/bin/bash\r\nls -l\r\npwd\r\n", [2, 3]),
    ("echo {\udb80,b}\nls\n", [1, 2]),
    ("cat <<é <<è\nè\né\né\nè\nls\n", [1, 6]),
    ("cat <<END\na\\\nEND\nEND\nls\n", [1, 5]),
    ("cat <<'END'\na\\\nEND\nls\n", [1, 4]),
    ("cat <<-E\\ND\n\tx\n\tEND\nls\n", [1, 4]),
    ("cat <<''\nx\n\nls\n", [1, 4]),
    ("cat <<END\r\nx\r\nEND\r\nls\r\n", [1, 4]),
    ("cat <<END\nEND\r\nx\nEND\nls\n", [1, 5]),
    ("x=$(cat <<END\n)\nEND)\nls\n", [1, 4]),
    ("x=$(case $a in b) c;; esac # )\n)\nls\n", [1, 3]),
    ("echo $((a) | b) $((1 << 2))\nls\n", [1, 2]),
    ("a[1<<2]=x\nls\n", [1, 2]),
    ("sed s#a#$b#\necho $$#\n", [1, 2]),
]


@pytest.mark.parametrize(("text", "lines"), MISREAD)
def test_each_statement_is_found(text, lines):
    assert [(each.line, each.problem) for each in Script(text).statements()] == [
        (line, None) for line in lines
    ]


def outline(text):
    """Each statement's code, after its header's type or `!` if it is broken."""
    return [
        f"! {each.code}"
        if each.problem
        else f"{type(each.header).__name__} {each.code}".removeprefix("NoneType ")
        for each in Script(text).statements()
    ]


VALID = [
    ("a && b | c & d; e # f", ["a && b | c &", "d", "e"]),
    (
        "if a; b; then c\nelif d\nthen e\nelse f\nfi >g",
        ["If if a; b; then", "c", "Branch elif d\nthen", "e", "f"],
    ),
    ("for a do b; done", ["For for a do", "b"]),
    ("for ((;;)) { a; }", ["CountingFor for ((;;)) {", "a"]),
    ("case a in\n(b | c) d;;\ne) ;&\nesac", ["Case case a in", "Arm (b | c)", "d", "Arm e)"]),
    ("f()\n{\n  a\n}", ["Function f()\n{", "a"]),
    ("function f ( a )", ["Function function f (", "a"]),
    ("f() [[ a ]]", ["f() [[ a ]]"]),
    ("time {\n  a\n}", ["Group time {", "a"]),
    ("a | while b; do\n  c\ndone | d\ne", ["While a | while b; do", "c", "e"]),
    ("a && {\n  b\n} || {\n  c\n}", ["Group a && {", "b", "Group {", "c"]),
    ("a || { b; c; }", ["a || { b; c; }"]),
    ("(a; b) | c", ["(a; b) | c"]),
    ("a=$(\n  b\n  c\n)", ["a=$(\n  b\n  c\n)"]),
    ("a \\\r\n  b\r\nc\\\r\n\r\n", ["a \\\r\n  b", "c"]),
    ("a\rb", ["a\rb"]),
    ("\ufeffif a; then b; fi", ["If if a; then", "b"]),
    ("", []),
]


@pytest.mark.parametrize(("text", "expected"), VALID)
def test_a_statement_is_a_list_or_a_header(text, expected):
    assert outline(text) == expected


HALF_TYPED = [
    ('echo "a\nls\necho "b c"\npwd\n', ['! echo "a', "ls", 'echo "b c"', "pwd"]),
    ("echo 'a\nls\nsed 's/a/b/'\n", ["! echo 'a", "ls", "sed 's/a/b/'"]),
    ('echo "a\nm="b\nc"\nls\n', ['! echo "a', 'm="b\nc"', "ls"]),
    ('m="b\nc"\necho "a\nls\n', ['m="b\nc"', '! echo "a', "ls"]),
    ("a=`b\nc=`d`\n", ["! a=`b", "c=`d`"]),
    ("f() {\n  a=$(b\n  c\n}\nd\n", ["Function f() {", "! a=$(b", "c", "d"]),
    ("f() {\n  a=${b\n  c\n}\nd\n", ["Function f() {", "! a=${b", "c", "d"]),
    ("(\n  a=$(b\n  c\n)\n", ["Group (", "! a=$(b", "c"]),
    ("a=(b\ncase c in\n  d) e;;\nesac\n", ["! a=(b", "Case case c in", "Arm d)", "e"]),
    ("a=$((1 +\nb\n", ["! a=$((1 +", "b"]),
    ("[[ -f a\nb c d\n[[ e ]]\n", ["! [[ -f a", "b c d", "[[ e ]]"]),
    ("if a\nb\nc\n", ["! if a", "b", "c"]),
    ("if a\n  b\nfi\nc\n", ["! if a", "b", "c"]),
    ("if a; then\n  b\nelse\n  c\nd\n", ["! if a; then", "b", "c", "d"]),
    ("if a; then\nfi\nb\n", ["! if a; then", "b"]),
    ("if a; then\n  if b; then\n  c\nfi\n", ["If if a; then", "! if b; then", "c"]),
    ('if [ "$a ]; then\n  b\nelse\n  c\nfi\n', ['! if [ "$a ]; then', "b", "c"]),
    ("for\n\\\na\n", ["! for", "a"]),
    ("for a in b\n  c\ndone\n", ["! for a in b", "c"]),
    ('for a in "b; do\n  c\ndone\n', ['! for a in "b; do', "c"]),
    ("f() {\n  while a; do\n  b\n}\n", ["Function f() {", "! while a; do", "b"]),
    ("f() {\ng() {\n  a\n}\n", ["! f() {", "Function g() {", "a"]),
    ("f()\na\n", ["! f()", "a"]),
    ("case a in\n  b) c;;\nd\n", ["! case a in", "Arm b)", "c", "d"]),
    ("case a in\n  b\n  c;;\n  d) e;;\nesac\n", ["Case case a in", "! b", "c", "Arm d)", "e"]),
    (
        "case a in\n  b)\n    if c; then\n    ;;\n  d) ;;\nesac\n",
        ["Case case a in", "Arm b)", "! if c; then", "Arm d)"],
    ),
    ("a\ndone\nb\n", ["a", "! done", "b"]),
    ("a\nb |", ["a", "! b |"]),
    ("{\n  a &&\n}\nb\n", ["Group {", "! a &&", "b"]),
    ("a >\nb\n", ["! a >", "b"]),
    ("cat <<END\na\nb\n", ["! cat <<END", "a", "b"]),
    ("ls *(N.om[1]) x(\nfor a (b c) d\ne\n", ["! ls *(N.om[1]) x(", "! for a (b c) d", "e"]),
    ("a=1 b[ c\nd\n", ["! a=1 b[ c", "d"]),
]


@pytest.mark.parametrize(("text", "expected"), HALF_TYPED)
def test_half_typed_code_costs_one_statement(text, expected):
    assert outline(text) == expected
    assert outline(text.replace("\n", "\r\n")) == [code.replace("\n", "\r\n") for code in expected]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("echo 'a", "A quote is not closed."),
        ("echo $(a", "A substitution is not closed or not valid."),
        ("while a; do b", "The closing `done` is missing."),
        ("if a", "`then` is missing."),
        ("fi", "Nothing is open for `fi` to follow."),
        ("a &&", "No command follows `&&`."),
        ("cat <<END\n", "This heredoc has no closing line."),
    ],
)
def test_a_broken_statement_names_the_cause(text, problem):
    statement = next(Script(text).statements())
    assert (statement.node, statement.header, statement.problem) == (None, None, problem)


@pytest.mark.parametrize(
    ("marked", "code"),
    [
        ("a\nb ‸c\n", "b c"),
        ("a;‸ b", None),
        ("a # ‸b", None),
        ("a && # ‸b\nc", None),
        ("a\n‸\nb", None),
        ("if ‸a; then b; fi", "if a; then"),
        ("if a; then ‸b; fi", "b"),
        ("if a; then b; ‸else c; fi", None),
        ("if a; then b; ‸fi", None),
        ("while a; do\n  b\ndone <‸f", "while a; do"),
        ("a $(‸b)", "a $(b)"),
        ("a <<E; b\n‸x\nE\nc", "a <<E"),
        ("a <<E; b <<F\nE\nx\n‸F\nc", "b <<F"),
        ("while a; do b; done <<E\n# ‸x\nE\n", "while a; do"),
        ("a‸", None),
    ],
)
def test_the_statement_at_a_position(marked, code):
    statement = Script(marked.replace("‸", "")).statement_at(marked.index("‸"))
    assert (statement and statement.code) == code


@pytest.mark.parametrize(
    ("start", "end", "codes"),
    [(0, 0, ["aa"]), (1, 6, ["aa", "{"]), (2, 3, []), (6, 99, ["bb", "cc"])],
)
def test_the_statements_in_a_range(start, end, codes):
    assert [
        each.code for each in Script("aa\n{\n bb\n}\ncc").statements_between(start, end)
    ] == codes


def test_nodes_index_the_statements_own_source():
    statement = Script("pwd\n# List.\nls -l; a; b\nc\n").statement_at(12)
    word = statement.node.pipelines[0].stages[0].words[1]
    assert (statement.source[word.start : word.end], word.start + statement.offset) == ("-l", 15)
    assert [statement.source[each.start : each.end] for each in statement.followers] == ["a", "b"]


def test_a_broken_sibling_is_no_follower():
    assert len(Script("a; b; c 'd").statement_at(0).followers) == 1


@pytest.mark.parametrize(
    ("text", "comment"),
    [
        ("# Makes it\n#   so.\nf() { :; }", "Makes it so."),
        ("#######\n# --- Makes it. ---\n#=====\nfunction f { :; }", "Makes it."),
        ("#!/bin/sh\r\n# Makes it.\r\n# shellcheck disable=SC1\r\nf() { :; }", "Makes it."),
        ("g() {\n  # Inner.\n  f() { :; }\n}", "Inner."),
        ("# Apart.\n\nf() { :; }", ""),
        ("a # Beside.\nf() { :; }", ""),
        ("a '\n# Quoted.'\nf() { :; }", ""),
        ("cat <<E\nf() { :; }\nE\n", None),
        ("f\nff() { :; }", None),
    ],
)
def test_a_functions_comment(text, comment):
    script = Script(text)
    found = [prose(script.comments_above(start)) for start in script.function_starts("f")]
    assert found == ([] if comment is None else [comment])


def test_lines_are_those_of_an_editor():
    script = Script("a\r\nb\rc\f\u2028\nd")
    assert [script.line_start(line) for line in range(5)] == [0, 3, 5, 9, 10]
    assert [script.line_of(offset) for offset in (0, 2, 3, 5, 8, 10)] == [0, 0, 1, 2, 2, 3]


def test_long_chains_are_read():
    assert len(Script(" && ".join(["a"] * 1200)).statement_at(0).node.pipelines) == 1200
    chain = "if a; then b\n" + "elif a; then b\n" * 1200 + "fi"
    assert len(Script(chain).statement_at(0).header.branches) == 1201


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="limit is 16,000,000"):
        Script("a").edited(0, 0, "#" * MAX_FILE_CHARS)


@pytest.mark.parametrize(("length", "read"), [(0, True), (1, False)])
def test_a_long_statement_costs_only_itself(length, read):
    text = "{\n" + "a" * (MAX_STATEMENT_CHARS + length) + "\nb\n}"
    assert [bool(each.node) for each in Script(text).statements()] == [True, read, True]


def test_a_heredoc_may_be_longer_than_a_statement():
    assert outline("cat <<E\n" + "data\n" * MAX_STATEMENT_CHARS + "E\nb") == ["cat <<E", "b"]


@pytest.mark.parametrize(("opener", "closer"), [("{\n", "\n}"), ('"$(', ')"'), ("${a:-", "}")])
@pytest.mark.parametrize("depth", [MAX_NESTING - 1, MAX_NESTING + 2, 3000])
def test_a_deep_statement_costs_only_itself(opener, closer, depth):
    statements = list(Script(f"{opener * depth}a{closer * depth}\nb\n").statements())
    too_deep = [f"This statement nests more than {MAX_NESTING} levels deep."]
    assert [each.problem for each in statements if each.problem] == too_deep * (depth > MAX_NESTING)
    assert statements[-1].code == "b"
