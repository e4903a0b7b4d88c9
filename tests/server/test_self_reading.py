import random

import pytest

from bash2com.flow.self_reading import self_reading
from bash2com.ide.comments import left_alone, left_alone_below
from bash2com.shell.script import Script
from shell_fuzz import any_input

READS = [
    'sed 1,3d "$0" | base64 -d',
    'SELF=$(readlink -f "$0"); tail -n +5 "$SELF"',
    "awk 'NR>5' \"$0\"",
    "usage() {\n  grep '^#' \"$0\" | cut -c3-\n}",
    'exec node "$0"',
    '# \\\nexec tclsh "$0" "$@"',
    "''''exec python3 -- \"$0\" \"$@\" # '''",
    "eval 'exec perl -S $0 ${1+\"$@\"}'",
    'frobnicate "${BASH_SOURCE[0]}"',
    'f() { head "$c"; }\nc=$b\nb=${a}\na=${BASH_SOURCE:-$0}',
    'files=(a "$0"); for f in "${files[@]}"; do frob "$f"; done',
    'show() {\n  local file=$1\n  sed -n 2,9p "$file"\n}\nshow "$0"',
    'me() { realpath "$0"; }\nfrob "$(me)"',
    'while read -r line; do :; done <"$0"',
    'text=$(<"$0")',
    'exec 3<"$0"',
    'frob "$(dirname "$0")/$(basename "$0")"',
    'cd "${0%/*}"; tail -n 3 "${0##*/}"',
    'frob "`which $0`"',
    "echo `echo \\`sed 1d $0\\``",
    'frob "$(command -v "$0")"',
    "tail -n +9 setup.sh",
    'frob "$here/setup.sh"',
    'dd if="$0" skip=1',
    'echo "$0" | xargs tail',
    'echo "$0" | while read f; do frob "$f"; done',
    'read -r me <<<"$0"; frob "$me"',
    "cat <<E\n$(sed -n 2,5p $0)\nE",
    "python3 - <<E\nprint(open('$0').read())\nE",
    "python3 -c \"print(open('$0').read())\"",
    "export ME=$0\nperl -e 'open F, $ENV{ME}'",
    'ME="$0" frob',
    'sudo -u root tail "$0"',
    'sh -c \'tail "$1"\' _ "$0"',
    'bash -c "tail -n 3 $0"',
    'run="tail -n 3 $0"\n$run',
    "trap 'tail \"$0\"' EXIT",
    ': "${me:=$0}"; frob "$me"',
    'printf -v me %s "$0"; frob "$me"',
    'set -- "$0"\nfrob "$1"',
    'cp "$0" /tmp/copy; tail -n +4 /tmp/copy',
    'tail "${0%.sh}.sh"',
    "tail /proc/$$/fd/255",
    'tail "${(%):-%x}"',
    "tail -n +3 $0 *.txt(N)",
    'print_help "$0"',
    'me=$0\nme=$(realpath "$me")\nfrob "$me"',
]
OTHERS = [
    ("start=$((LINENO + 2))", "counts"),
    ("start=`expr $LINENO + 2`", "counts"),
    ("unpack\n__DATA__\na b", "data"),
    ("unpack; exit\n__ARCHIVE_BELOW__\nabc", "data"),
    ("unpack\nexit 0\n# PAYLOAD\nabc", "data"),
    ("unpack\nexit 0\nSGVsbG8=", "data"),
    ("exec frob\nprint(1)", "data"),
]
HARMLESS = [
    'dir=$(readlink -f "$0")\ndir=$(dirname "$dir")\nfrob "$dir"',
    'find . | xargs -n 1 "$0" --one',
    'tail -n +2 "$(dirname "$0")/data.csv"',
    'here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd); cat "$here/a"; frob "$here"',
    'cat "${0%/*}/a" "$0.conf" "${0%.sh}.txt"; frob "${0:A:h}"',
    'echo "Usage: $0 FILE" >&2; printf "%s\\n" "$0"',
    "cat <<E | less\nUsage: $0\n  cat a | $0\nE",
    'die "usage: $0"; log_error "$0"; frob "see $0 --help"',
    'say() { echo "$*" | tee -a log; }\nsay "$0"',
    'name=$(basename "$0"); frob --tag "$name"; cat "/run/$name.pid"',
    '[[ ${BASH_SOURCE[0]} == "$0" ]] && main; [ -L "$0" ]; case $0 in a) ;; esac',
    'exec sudo -u root -E bash "$0" "$@"',
    '"$0" --again; nohup "$0" & "$BASH" -x "$0"; flock -n "$0" "$0"; su -c "$0 $*"',
    "awk '{ print $0 }' a",
    '# tail "$0"\ncat <<\'E\'\n$(tail "$0")\nE',
    'cp "$0" /usr/local/bin/tool; chmod +x "$0"',
    "curl https://example.com/setup.sh; cat old-setup.sh; echo run setup.sh",
    'echo "failed at $LINENO - $why"',
    "cat <<__END__\na\n__END__\nb",
    "exit 0\n# Notes.\nold_code a",
    'echo "usage: $0',
]


@pytest.mark.parametrize(("text", "kind"), [(text, "reads") for text in READS] + OTHERS)
def test_a_script_that_depends_on_its_lines(text, kind):
    assert self_reading(Script(f"{text}\n", path="setup.sh")).kind == kind


@pytest.mark.parametrize("text", HARMLESS)
def test_a_harmless_use(text):
    assert self_reading(Script(f"{text}\n", path="setup.sh")) is None


def test_the_reason_names_the_line():
    assert "line 4 may read" in left_alone(Script('me=$0\nf() {\n  ls\n  head "$me"\n}\n'))
    assert "from line 3 on" in left_alone_below(Script("ls\nexit\nls\n"))
    assert left_alone_below(Script("ls\nexit\n# The end.\n")) is None


def test_any_input_gets_an_answer():
    rng = random.Random(3)
    for _ in range(300):
        text = any_input(rng)
        at = rng.randint(0, len(text))
        found = self_reading(Script(f"{text[:at]} $0 {text[at:]}", path="a"))
        assert found is None or 0 <= found.offset < len(text) + 4
