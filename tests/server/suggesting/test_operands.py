import random
import subprocess

import pytest

from bash2com.suggesting.operands import fill
from bash2com.suggesting.request import Literal, Request, read_request
from bash2com.suggesting.steps import steps_of
from bash2com.suggesting.template import runs_of, tokens_of


def filled(template, request):
    request = read_request(request, set()) if isinstance(request, str) else request
    found = fill(" ".join(tokens_of(template)), request)
    return found and found.code


@pytest.mark.parametrize(
    ("template", "text", "expected"),
    [
        ("rm {§1}", "*.log", "rm *.log"),
        ("find . -name {§1}", "*.log", "find . -name '*.log'"),
        ("rm {§1}", '"my notes.txt"', "rm 'my notes.txt'"),
        ("rm {§1}", '"~/My Files/*.txt"', "rm ~/'My Files/'*.txt"),
        ("rm {§1}", '"-rf"', "rm ./-rf"),
        ("rm {§1}", '"$(reboot)"', "rm '$(reboot)'"),
        ("rm {§1}", '"a; reboot"', "rm 'a; reboot'"),
        ("ls {§1}", "$dir/src", 'ls "$dir/src"'),
        ("ls {§1}/*", "src/", "ls src/*"),
        ("echo {§1}", '"it\'s $5!"', "echo 'it'\\''s $5!'"),
        ("grep {§1} f", '"-v"', "grep -e -v f"),
        ("grep {§1} f", "10.0.0.1", "grep -F 10.0.0.1 f"),
        ("grep {§1} f", '"^a|b+"', "grep -E '^a|b+' f"),
        ("grep '^{§1}' f", "a.b", "grep '^a\\.b' f"),
        ("sed 's/{§1}/{§2}/g' f", "a.com R&D", "sed 's/a\\.com/R\\&D/g' f"),
        ("sed 's/{§1}/{§2}/g' f", "/usr/a /opt/b", "sed 's|/usr/a|/opt/b|g' f"),
        ("sed '/{§1}/d' f", "a/b", "sed '/a\\/b/d' f"),
        ("sed 's/{¿old}/x/' f", "", 'sed "s|${FILL_IN_OLD:?}|x|" f'),
        ("tar -cf a --exclude={§1} b", "*.o", "tar -cf a --exclude='*.o' b"),
        ('kill "$(cat {§1})"', '"a b.pid"', "kill \"$(cat 'a b.pid')\""),
        ("cp {¿file} {¿file}.bak", "", 'cp "${FILL_IN_FILE:?}" "${FILL_IN_FILE:?}.bak"'),
        ("me=$(hostname)", 'save the host name in variable "HOST"', "HOST=$(hostname)"),
        ("x=$(date)", "set now to the date", "now=$(date)"),
        ("TZ=UTC date", "print the time in the variable zone", "TZ=UTC date"),
        ("cat {§2}", "a.txt", None),
        ("sh -c 'ls {§1}'", '"a; reboot"', None),
        ("awk '/{§1}/' f", '"/{system(1)}/"', None),
        ("sed {§1} f", '"w /etc/passwd"', None),
        ("cat '{§1}", "a.txt", None),
    ],
)
def test_filling(template, text, expected):
    assert filled(template, text) == expected


@pytest.mark.parametrize(
    ("text", "start"), [("skip the first 4 lines", "5"), ("print from line 4 on", "4")]
)
def test_tail_starts_after_the_lines_to_skip(text, start):
    request = read_request(text)
    (slot,) = (slot for slot, literal in request.slots.items() if literal.text == "4")
    assert filled(f"tail -n +{{{slot}}} f", request) == f"tail -n +{start} f"


def test_a_guessed_start_is_put_right():
    assert filled("tail -n +6 f", "all but the first 10 lines") == "tail -n +11 f"


def hostile_requests(count):
    chance = random.Random(0)
    for _ in range(count):
        text = "x" + "".join(
            chance.choices("ab '\"$`\\!*?[]{}()<>|&;#~/.^+-é", k=chance.randint(1, 8))
        )
        yield text, Request(text, (), {"§1": Literal(text, "text", certain=True)})


def test_the_shell_receives_any_text_as_it_was_written():
    texts, requests = zip(*hostile_requests(300), strict=True)
    for template, shape in [
        ("echo {§1}", "{}"),
        ("echo 'a {§1}'", "a {}"),
        ('echo "$1{§1}"', "1{}"),
    ]:
        codes = [filled(template, request) for request in requests]
        assert all(len(steps_of(code)) == 1 for code in codes)
        script = "\n".join(codes)
        run = subprocess.run(["bash", "-c", script, "bash", "1"], capture_output=True, text=True)
        assert run.stdout.splitlines() == list(map(shape.format, texts))


def test_sed_takes_any_text_literally():
    cases = [
        (text, filled("sed 's/{§1}/<{§1}>/'", request)) for text, request in hostile_requests(150)
    ]
    cases = [(text, code) for text, code in cases if code]
    assert len(cases) > 130
    script = "\n".join(f'{code} <<< "${{{n}}}"' for n, (_, code) in enumerate(cases, 1))
    texts = [text for text, _ in cases]
    run = subprocess.run(["bash", "-c", script, "bash", *texts], capture_output=True, text=True)
    assert run.stdout.splitlines() == [f"<{text}>" for text in texts]


def test_a_placeholder_stops_its_command(tmp_path):
    code = filled("echo {¿text} > out", "")
    assert subprocess.run(["bash", "-c", code], cwd=tmp_path, capture_output=True).returncode
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "command",
    [
        "tar -czf {§1}.tgz {§2}{§3}",
        "cut -d' ' -f1 | awk '{print $2}'",
        "git cherry-pick -n {¿name}",
    ],
)
def test_tokens_join_to_the_command_again(command):
    runs = runs_of(tokens_of(command))
    assert "".join(f"{{{run}}}" if n % 2 else run for n, run in enumerate(runs)) == command
