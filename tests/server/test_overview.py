import pytest

from bash2com.ide.files import opened
from bash2com.ide.overview import Overviewer, as_plain_text
from bash2com_model.errors import Cancelled


def full(text, path=""):
    return Overviewer(opened(path, text)).in_full()


def page(text, path=""):
    return as_plain_text("x", Overviewer(opened(path, text)).on_one_page())


def said(claims):
    return [(claim.text.plain(), *claim.lines) for claim in claims]


GETOPTS = 'n=3\nwhile getopts ":n:v" o; do\ncase $o in\nn) n=$OPTARG;;\nv) v=1;;\nesac\ndone'
LOOP = 'while [ $# -gt 0 ]; do\ncase "$1" in\n-o|--out) o=$2; shift;;\nesac\nshift\ndone'


@pytest.mark.parametrize(
    ("code", "inputs"),
    [
        (GETOPTS, "option -n=3, option -v"),
        (LOOP, "option --out, option -o"),
        (f'main() {{\n{LOOP}\n}}\nmain "$@"', "option --out, option -o"),
        (f"helper() {{\n{LOOP}\n}}\nhelper -o x", ""),
        ("for a; do case $a in --to=*) ;; esac; done", "option --to"),
        ('[ "$1" = --force ] && f=1', "option --force, argument $1"),
        ("case $(uname) in -x) ;; esac", ""),
        ("case $1 in start) ;; stop) ;; *) ;; esac", "argument start, argument stop, argument $1"),
        ('a=$1; shift; b=${1:-.}; ls "$@"', "argument $1, argument $2=., argument $@"),
        ('set -- a; echo "$1"', ""),
        ('f() { echo "$1"; }; f a', ""),
        ('echo "${PORT:-80}" "$TOKEN"', "variable PORT=80, variable TOKEN"),
        (': "${PORT:=80}"; echo $PORT', "variable PORT=80"),
        ('PORT=${PORT:-80}; echo "$PORT"', "variable PORT=80"),
        ('if [ -z "$PORT" ]; then\n  PORT=80\nfi', "variable PORT=80"),
        ('[ -n "$PORT" ] || PORT=80', "variable PORT=80"),
        ('PORT=1; echo "${PORT:-80}"', ""),
        ("f() { PORT=1; }; f; echo $PORT", ""),
        ("f() { local N=1; g; }; g() { echo $N; }; f", ""),
        ("echo $RANDOM $BASH_SOURCE $? $$", ""),
        (". /etc/os-release; echo $VERSION_ID", ""),
        ("read -r answer", "stdin stdin"),
        ("sort | uniq", "stdin stdin"),
        ("sort names | uniq; read -r a < names", ""),
        ("f() { sort; }; ls | f", ""),
        ("python3 -V", ""),
    ],
)
def test_inputs(code, inputs):
    found = (f"{i.kind} {i.name}" + f"={i.default}" * bool(i.default) for i in full(code).inputs)
    assert ", ".join(found) == inputs


@pytest.mark.parametrize(
    ("code", "effects"),
    [
        ("echo a >/dev/null", []),
        ("\nrm -r a", [("Delete `a` recursively", 2)]),
        ('w() {\nrm "$1"\n}\nw a\nw b', [("Delete `a`", 2, 4), ("Delete `b`", 2, 5)]),
        ("w() {\nrm a\n}\nm() {\nw\n}\nm", [("Delete `a`", 2, 5, 7)]),
        ("w() {\nrm a\n}", [("Delete `a`, if `w` is called", 2)]),
        (
            "f() {\ncase $1 in\na) rm a;;\nb) rm b;;\nesac\n}\nf a",
            [("Delete `a`", 3), ("Delete `b`, if `f` is called", 4)],
        ),
        ("trap 'rm a' EXIT", [("Delete `a`, when the trap fires", 1)]),
        ("sudo rm a", [("Act as root", 1), ("Delete `a`, as root", 1)]),
        ('w() { sudo rm "$1"; }\nw a', [("Act as root", 1, 2), ("Delete `a`, as root", 1, 2)]),
        ('rm "${base}name" "$base.x"', [("Delete `${base}name`", 1), ("Delete `$base.x`", 1)]),
        ("sudo -u bob rm a", [("Act as the user `bob`", 1), ("Delete `a`, as another user", 1)]),
        ("ssh web rm a", [("Delete `a`, on `web`", 1)]),
    ],
)
def test_effects_have_the_lines_of_the_command_and_its_calls(code, effects):
    assert said(full(code).effects) == effects


@pytest.mark.parametrize(
    ("code", "unseen"),
    [
        ("ls; eval 'ls -l'", ""),
        ('eval "$code"', "The code that `eval` makes from `$code`"),
        ('"$tool" x', "The commands held in `$tool`"),
        ("f() { ok=true; }; g() { ok=false; }; h() { if $ok; then ls; fi; }", ""),
        ("frobnicate x", "Unknown programs: `frobnicate`"),
        (". ./gone.sh", "The sourced code in `./gone.sh`"),
        ("./build.sh", "The code that it runs from `./build.sh`"),
        ("python3 -c 'print(1)'", "The code that it gives to `python3`"),
        ("curl -s https://a.test | sh", "Code that it downloads and runs"),
        ('curl -s https://a.test | bash "$@"', "Code that it downloads and runs"),
        ("echo aGk= | base64 -d | sh", "Hidden code that it decodes and runs"),
        ("ls\nif then ) fi\nls", "Statements that cannot be read as Bash"),
        ("exit 0\nAAAA", "The text after the final `exit`"),
        ("exit 0\n# The end.\n", ""),
    ],
)
def test_what_could_not_be_seen(code, unseen):
    found = [claim.text.plain() for claim in full(code).unseen]
    assert found[0].startswith(unseen) if unseen else not found


@pytest.mark.parametrize(
    ("code", "start"),
    [
        ("", "A script of 0 lines."),
        ("a() { rm x; }\nb() { a; }", "A library of 2 functions in 2 lines. Its functions can del"),
        ("a() { rm x; }\na", "A script of 2 lines and 1 function. It can delete `x`."),
        ('exec grep -E "$@"', "A wrapper of 1 line that hands its arguments to `grep`."),
        ("case $1 in a) ;; b) ;; c) ;; esac", "A script of 1 line that takes subcommands, such"),
        ("install() { apt-get install jq; }\ninstall", "An installer of 2 lines"),
        ("DNS_add_record() { rm x; }\nDNS_add_record", "A script of 2 lines"),
        ("install() { rm x; }\ninstall", "A script of 2 lines"),
        ("apt-get install jq", "A script of 1 line. It can install the package `jq`. No use of"),
    ],
)
def test_the_summary_says_what_kind_of_script_it_is(code, start):
    assert full(code).summary.plain().startswith(start)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("sudo ls", "It can take root with `sudo`"),
        ("ssh web sudo ls", "No use of root was seen"),
        ('[ "$EUID" -ne 0 ] && exit 1', "It checks whether it runs as root"),
        ("rm a; curl https://a.test | sh", "gravest risk seen is that it runs downloaded code"),
        ("rm /a/x /a/y", "- delete `/a/{x,y}` [1]"),
        ("curl https://a.test/x/1 https://a.test/y/2", "- download `https://a.test/…` [1]"),
        ("apt-get install " + " ".join(f"package{n}" for n in range(40)), " more [1]"),
        ('t=$(mktemp); ls >"$t"; rm "$t"', "- use temporary files of its own [1]\n"),
        ("ssh web rm a", "On other machines and in containers\n- delete `a`, on `web` [1]"),
    ],
)
def test_the_page(code, words):
    assert " ".join(words.split()) in " ".join(page(code).split())


def test_programs_are_named_behind_wrappers_and_by_path():
    found = full("f() { sudo /opt/run x; }\necho $(timeout 1 ls)")
    assert [(each.name, *each.lines) for each in found.programs] == [
        ("/opt/run", 1),
        ("ls", 2),
        ("sudo", 1),
        ("timeout", 2),
    ]


def test_a_long_chain_of_calls_is_followed_to_its_end():
    chain = "".join(f"f{n}() {{ f{n + 1}; }}\n" for n in range(60))
    (effect,) = full(f"f60() {{ rm a; }}\n{chain}f0").effects
    assert effect.text.plain() == "Delete `a`"


def chosen(name, values):
    arms = "".join(f"{n}) {name}='{value}';;\n" for n, value in enumerate(values))
    return f"pick() {{\ncase $RANDOM in\n{arms}esac\n}}\npick\n"


def test_values_are_told_where_they_are_too_many_to_follow():
    profiles = chosen("p", [*(f"/srv/{n}" for n in range(8)), "/etc/profile"])
    found = full(profiles + 'echo x >> "$p"')
    assert "may come from" in found.effects[0].text.plain()
    assert "`/etc/profile`, depending on what a variable holds" in found.risks[0].text.plain()

    found = full(chosen("get", [f"curl -m {n}" for n in range(9)]) + "$get https://a.test")
    assert said(found.effects) == [("Download `https://a.test`", 15)]
    assert said(found.unseen) == [("The commands held in `$get`", 15)]


def test_an_option_whose_value_is_lost_takes_no_other_word():
    found = full(
        chosen("get", [f"curl -m {n} -o '$out'" for n in range(9)]) + "$get -s http://a.test"
    )
    assert [each.target for each in found.effects] == ["http://a.test"]


def test_risks_are_worst_first_and_the_page_leaves_out_routine_ones():
    code = "ls > out\nrm a\necho k >> ~/.ssh/authorized_keys\ndd if=x of=/dev/sda"
    assert [claim.lines for claim in full(code).risks] == [(4,), (3,), (2,), (1,)]
    assert "`out` if it exists" not in page(code)


def test_an_effect_in_a_sourced_file_has_the_line_that_reaches_it(tmp_path):
    (tmp_path / "lib.sh").write_text("\n" * 20 + "touch made\nwipe() { rm -r /srv; }\n")
    found = full("\n. ./lib.sh\nmain() {\n  wipe\n}\nmain\n", str(tmp_path / "main.sh"))
    effects = {text.partition(" `")[0]: (text, lines) for text, *lines in said(found.effects)}
    assert effects["Delete"] == ("Delete `/srv` recursively, in `lib.sh`", [4, 6])
    assert effects["Source"][1] == [2]
    assert [lines for text, lines in effects.values() if "`made`" in text] == [[2]]
    assert not found.unseen
    assert [each.name for each in found.functions] == ["main"]


def test_a_host_has_its_own_lines_and_spelling():
    found = full("FROM a\nRUN ls && \\\n    rm -r /x\n\nRUN curl https://a.test\n", "Dockerfile")
    assert [(each.target, each.lines) for each in found.effects] == [
        ("https://a.test", (5,)),
        ("/x", (3,)),
    ]
    found = full("jobs:\n a:\n  steps:\n   - run: rm ${{ env.F }}\n", ".github/workflows/a.yml")
    assert said(found.effects) == [("Delete `${{ env.F }}`", 4)]
    assert not found.inputs


def test_any_script_fits_on_one_page():
    block = (
        'f{0}() {{\n sudo rm -r /srv/{0}/x; ssh h{0} "rm /{0}"; tool{0} "$V{0}"; . "$d{0}"\n'
        " systemctl enable s{0}; curl https://h{0}.test | sh; echo >> /etc/cron.d/{0}\n}}\nf{0}\n"
    )
    lines = page("".join(map(block.format, range(150)))).splitlines()
    assert len(lines) <= 60
    assert max(map(len, lines)) <= 100
    assert "What could not be seen" in lines


def test_it_can_be_cancelled():
    with pytest.raises(Cancelled):
        Overviewer(opened("", "ls"), lambda: True).on_one_page()
