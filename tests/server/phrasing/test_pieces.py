import pytest

from bash2com.glossary import entries, languages
from bash2com.lsp.hover import hover_text
from bash2com.phrasing.explanation import Explanation
from bash2com.phrasing.pieces import cron, regex
from bash2com.phrasing.reader import read_code
from bash2com.semantics.values import Value
from bash2com.text.wording import phrase, sentence


def rows(code):
    found = (row for part in read_code(code).parts for _, row in part.outline())
    return [f"{part.text} — {part.told().plain()}" for part in found]


def value(text):
    return Value.of(text, 0, len(text))


@pytest.mark.parametrize(
    ("code", "row"),
    [
        (r"[[ $v =~ ^v?\.[0-9] ]]", r"\. — a dot"),
        ("[[ $v =~ ^v?([0-9]+) ]]", "([0-9]+) — one or more digits (group 1)"),
        ('[[ $v =~ ^"a.*" ]]', '"a.*" — the text `a.*`'),
        ("[[ $v =~ ^$p ]]", "$p — whatever `$p` gives, read as part of the pattern"),
        ('[[ $v =~ ^"$p" ]]', "$p — whatever `$p` gives, taken literally"),
        ("grep '^a+'", "a+ — the text `a+`"),
        ("egrep '^a+'", "a+ — one or more `a` characters"),
        (r"grep -P '\d{4,}'", r"\d{4,} — 4 or more digits"),
        (r"grep -E '\d'", r"\d — just `d` (in this syntax, GNU ignores the backslash)"),
        ("sudo pgrep -f 'a|b'", "b — or the character `b`"),
        (r"expr $a : '\(.*\)='", r"\(.*\) — any text (group 1)"),
        ("ls sd[a-c]", "[a-c] — a letter from `a` to `c`"),
        ("case $1 in *[!0-9]*) ;; esac", "[!0-9] — a character other than a digit"),
        ("a=${x//[^a-z]/_}", "[^a-z] — a character other than a lowercase letter"),
        ("tr -d '[:space:]'", "[:space:] — whitespace characters"),
        (
            "jq '.a[]?.b'",
            ".a[]?.b — take `.b` of each item of `.a`, "
            "giving nothing where a step marked `?` would fail",
        ),
        ("cut -f1,3-", "3- — field 3 and all after it"),
        ("printf '%s %-5d' a 1", "%-5d — argument 2 as a whole number, left-aligned in 5 columns"),
        ("printf '%(%H)T'", "%H — the hour, on the 24-hour clock"),
        ("date +%-d", "%-d — the day of the month, unpadded"),
        (r"stat --printf '%s\n' f", r"\n — a newline"),
        ("sed 's/a.*b//'", ".* — any text, as much as possible"),
        ("sed 's/a.*//'", ".* — any text"),
        (r"perl -pe 's/\d+/$1/g'", r"\d+ — one or more digits"),
        ("git log --pretty=format:%an", "%an — the author's name"),
    ],
)  # fmt: skip
def test_a_piece_and_its_meaning(code, row):
    assert row in rows(code)


@pytest.mark.parametrize(
    "code",
    [
        "grep -F '^a*'", "grep $opts '^a+'", "grep -f list '^a'", "grep word", "ls *.txt",
        "ls '[a-c]'", "[[ $v =~ '^a+' ]]", "[[ $v == 'a?' ]]", "stat -f -c %s .",
        "unset a[1]", "date -d 1%d", "tr abc xyz",
    ],
)  # fmt: skip
def test_what_is_no_pattern_or_tells_nothing_has_no_pieces(code):
    assert not any(part.pieces for part in read_code(code).parts)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (r"[[ $v =~ ^v?[0-9]+\.[0-9]+$ ]]", r"\.[0-9]+$` (for text such as `v12.3` or `12.3`)"),
        ("[[ $v =~ ^[0-9]*$ ]]", "is empty or consists only of digits"),
        ("[[ ! $v =~ ^(a|b)$ ]]", "is not `a` or `b`"),
        ("[[ $v =~ ^a|b$ ]]", "starts with `a` or ends with `b`"),
        ("[[ ! $v =~ ^a|b$ ]]", "does not start with `a` and does not end with `b`"),
        ("[[ $v =~ ^[0-9]* ]]", "matches the regular expression"),
        ('[[ $v == *"$a"* ]]', "contains `$a`"),
        ("[[ $v == *$a* ]]", "matches the pattern"),
        ("[[ $v != a*b ]]", "does not match the pattern"),
        (r"ls | grep -v '^\s*#'", "drop the lines that start with `#` after any whitespace"),
        ("grep -x '[0-9]\\{3\\}' f", "that are 3 digits"),
        ("grep -w '^a' f", "match `^a` as a whole word"),
        ("grep 'a.b' f", "match `a.b`"),
    ],
)  # fmt: skip
def test_the_summary_says_what_a_simple_pattern_asks(code, words):
    assert words in sentence(read_code(code).wording).plain()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("a=${x%.*}", "`foo.bar.baz` gives `foo.bar`"),
        ("a=${x%%.*}", "`foo.bar.baz` gives `foo`"),
        ("ls | cut -d: -f2", "`a:b:c` gives `b`"),
        ("date +%F", "for example `2025-03-27`"),
        ("[[ $v =~ ^[0-9]+$ ]]", "it matches `12`, but not `12x`"),
    ],
)
def test_a_part_has_a_worked_example(code, words):
    assert any(words in row for row in rows(code))


@pytest.mark.parametrize(
    ("code", "example"),
    [
        ("cut -d, -f2", ("a,b,c", "b")),
        ("tr - _ < a > b", ("foo-bar", "foo_bar")),
        ("grep -v '^#'", ("#\nx#", "x#")),
        ("cut -d, -f2 file", None),
        ("cut -d, -f2 | wc -c", None),
        ("xargs cut -d, -f2", None),
        ('cut -d"$d" -f2', None),
        ("grep -n '^#'", None),
    ],
)
def test_only_a_lone_filter_has_an_example_of_its_own(code, example):
    assert read_code(code).example == example


@pytest.mark.parametrize(
    ("pattern", "words"),
    [("[0-9]+", "one or more digits"), ("^ *", "leading spaces"), (r"\s+$", "trailing whitespace")],
)
def test_a_regex_as_a_noun(pattern, words):
    assert phrase(regex.described(value(pattern), "extended")).plain() == words


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("* * * * *", "every minute"),
        ("*/15 9-17 * * 1-5", "every 15 minutes from 09:00 to 17:45 on Monday to Friday"),
        ("*/25 * * * *", "at minutes 0, 25 and 50 of every hour"),
        ("5 */2 * * *", "at minute 5, every 2 hours from midnight"),
        ("30 2 1,15 * fri", "at 02:30 on days 1 and 15 of the month and also on Friday"),
        ("0 0 */10 * 7", "at 00:00 on days 1, 11, 21 and 31 of the month, if that falls on Sunday"),
        ("0 0 1-31 * 1", "at 00:00 every day"),
        ("@monthly", "at 00:00 on day 1 of each month"),
        ("@yearly", "at 00:00 on day 1 in January"),
        ("60 * * * *", None),
        ("*/0 * * * *", None),
        ("* * * *", None),
    ],
)
def test_a_schedule(schedule, words):
    said = cron.described(value(schedule))
    assert (said and phrase(said).plain()) == words


def test_the_table_names_only_programs_that_the_glossary_has():
    for name in languages.by_program():
        assert name in [entry.name for entry in entries.lookup(name.split()[0]).family()]


def hover(code, at):
    reading = read_code(code)
    explanation = Explanation(code, sentence(reading.wording), "composed", reading.parts, (), True)
    return hover_text(explanation, code.index(at), markdown=False, parts=True).splitlines()[2:]


def test_the_hover_follows_the_cursor_into_the_pieces():
    code = 'grep -iE "\\"x[0-9]+" file'
    assert hover(code, "[0-9]")[1:] == [
        '  - `"x` — the text `"x`',
        "  - `[0-9]+` — one or more digits ◀",
    ]
    assert not any("digits" in line for line in hover(code, "file"))


def test_a_long_pattern_opens_only_the_group_at_the_cursor():
    code = "grep -E '(a+b+c+d+)(e+f+g+h+)(i+j+k+l+)'"
    lines = hover(code, "f+")
    assert "    - `f+` — one or more `f` characters ◀" in lines
    assert len(lines) == 8


@pytest.mark.parametrize("code", ["s/a$b/c/", "s/a@b/c/", "s/a/b/e", "s/a b/c/x", "s/a/b/; exit"])
def test_perl_that_is_no_plain_substitution_has_no_pieces(code):
    assert not any(part.pieces for part in read_code(f"perl -pe '{code}'").parts)
