import pytest

from bash2com.phrasing.reader import read_code


def meanings(code):
    return {part.text: part.meaning and part.meaning.plain() for part in read_code(code).parts}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("ps axu", {"a": "other users", "x": "no terminal", "u": "show the owner"}),
        ("tar xfC pack.tar dest", {"f pack.tar": "archive file", "C dest": "directory"}),
        ("tar -tfpack.tar", {"-t": "list", "-fpack.tar": "archive file"}),
        ('wget -nc "$url"', {"-nc": "already exist", '"$url"': "URL"}),
        ("sudo -u app ls -l", {"-u app": "as this user", "-l": "long format"}),
        ("xargs -0 rm -f", {"-0": "NUL", "-f": "never ask"}),
        ("git cherry-pick -n topic", {"-n": "do not commit"}),
        ("docker ps -a", {"ps": "containers", "-a": "stopped containers"}),
        ("sed -i '' s/a/b/ f", {"''": "BSD", "s/a/b/": "replace", "f": "file"}),
        ("sleep $((n*2))", {"sleep": "wait", "*": "multiplies"}),
        ('[ -z "$x" ]', {"-z": "is empty"}),
        ("ls 2>&1", {"2>&1": "standard error to where standard output"}),
        ('echo "${p##*/}"', {"${p##*/}": "last component"}),
        ("touch -- -x", {"--": "ends the options", "-x": "file to create"}),
        ("ssh h 'rm -r x'", {"-r": "directories"}),
        ("bash -c 'ls -l'", {"-l": "long format"}),
        ("timeout 5 env A=1 ls -l", {"-l": "long format"}),
        ("find . -exec rm -f {} +", {"-f": "never ask", "+": "many files"}),
        ("chmod u+x f", {"u+x": "add execute permission for the owner"}),
        ("set -euo pipefail", {"pipefail": "fail a pipeline"}),
        ("cat <<'E'\n$(date)\nE", {"<<'E'": "as they are"}),
        ("cp ~/a{,.bak}", {"~": "home directory", "{,.bak}": "one word for each"}),
        ("echo ${a[$(date -u)]}", {"-u": "UTC"}),
        ("mv -T a b c", {"a": "to move"}),
        ("x=$(date -u)", {"-u": "UTC"}),
        ("head -1", {"-1": "from the start"}),
        ("head -n -1", {"-n -1": "leave off the end"}),
        ("tail -n +2", {"-n +2": "line to start at"}),
        ("tail -n 2", {"-n 2": "from the end"}),
        ("sed -i.tmp s/a/b/ f", {"-i.tmp": "keeping the original", "f": "file to edit"}),
        ("sed -i s/a/b/ f", {"-i": "no backup"}),
        ("awk -F': ' '{print $2}'", {"-F': '": "separates fields"}),
        ("awk 1 n=2 f m=3 g", {"n=2": "before any line", "f": "to read", "m=3": "once the files"}),
        ("wrap 'a step' sed -n '/a/p' f", {"-n": "print only"}),
    ],
)
def test_parts_have_their_meanings(code, expected):
    found = meanings(code)
    for text, fragment in expected.items():
        assert fragment in found[text]


def test_nothing_is_guessed_about_an_unknown_program():
    assert meanings("zorbctl -f mesh") == {"zorbctl": None, "-f": None, "mesh": None}


def test_nothing_is_claimed_about_a_malformed_condition():
    assert "$a" not in meanings("[ $a -foo b ]")


def test_a_quoted_heredoc_has_no_commands():
    assert "date" not in meanings("cat <<'E'\n$(date)\nE")


@pytest.mark.parametrize(
    ("code", "text", "covered"),
    [("tar -xzf a", "-z", "z"), ("ssh h 'rm -r x'", "-r", "-r"), ("tail -n 5 f", "-n 5", "-n 5")],
)
def test_a_part_covers_its_own_characters(code, text, covered):
    (part,) = (part for part in read_code(code).parts if part.text == text)
    assert code[part.start : part.end] == covered


def test_a_list_of_programs_is_not_read_as_a_call():
    assert not any(meanings("need_tools sed awk grep").values())


def test_spaces_at_the_ends_of_a_piece_are_marked():
    found = (row for part in read_code("grep '^a b *c '").parts for _, row in part.outline())
    assert [part.label for part in found][-3:] == ["a b", "␣*", "c␣"]
