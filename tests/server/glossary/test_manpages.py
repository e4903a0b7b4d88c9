import gzip
import os
import shutil
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from bash2com.glossary import manpages
from bash2com.glossary.manpages import Manual, read_options

needs_man = pytest.mark.skipif(shutil.which("man") is None, reason="man is not installed")

OPTIONS = r"""
.SH OPTIONS
.TP
\fB\-o\fR, \fB\-\-output\fR=\fIFILE\fR
Write to FILE. It is overwritten.
.TP
.B \-q
Print nothing.
"""


@pytest.fixture
def root(tmp_path):
    return tmp_path / "manual"


def install(root, file, name_line, body=OPTIONS):
    path = root / file
    path.parent.mkdir(parents=True, exist_ok=True)
    source = f".TH PAGE 1\n.SH NAME\n{name_line}{body}".encode()
    path.write_bytes(gzip.compress(source) if file.endswith(".gz") else source)
    return path


def manual(root, **environ):
    return Manual({"PATH": os.environ["PATH"], "MANPATH": str(root), **environ}, timeout_seconds=60)


def install_man(folder, script):
    folder.mkdir(exist_ok=True)
    (folder / "man").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "man").chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def runs(monkeypatch):
    """The argument lists of the processes that were started."""
    started, run = [], subprocess.run

    def record(arguments, **keywords):
        started.append(arguments)
        return run(arguments, **keywords)

    monkeypatch.setattr(subprocess, "run", record)
    return started


@needs_man
@pytest.mark.parametrize(
    ("file", "names", "name"),
    [
        ("man1/frob.1", "frob", "frob"),
        ("man1/frob.1.gz", "frob", "frob"),
        ("man1/frob.1ssl", "frob", "frob"),
        ("man1/frob3.11.1", "frob3.11", "frob3.11"),
        ("man1/frob-all.1", r"frob\-all", "frob-all"),
        ("man1/frob-all.1", "frob all", "frob-all"),
        ("man1/unfrob.1", "frob, unfrob", "unfrob"),
        ("man6/frob.6", "frob", "frob"),
        ("man8/frob.8", "frob", "frob"),
    ],
)
def test_reads_a_page(root, file, names, name):
    install(root, file, rf"{names} \- polish widgets")
    assert manual(root).lookup(name) == manpages.ManPage(
        "polish widgets",
        {
            "-o": manpages.ManOption("Write to FILE", takes_value=True),
            "--output": manpages.ManOption("Write to FILE", takes_value=True),
            "-q": manpages.ManOption("Print nothing", takes_value=False),
        },
    )


@needs_man
def test_reads_a_bsd_page(root):
    install(root, "man1/frob.1", "").write_text(
        ".Dd May 1, 2020\n.Dt FROB 1\n.Os\n.Sh NAME\n.Nm frob\n.Nd polish widgets\n"
        ".Sh DESCRIPTION\n.Bl -tag -width Ds\n.It Fl o Ar file\nWrite there.\n.El\n"
    )
    assert manual(root).lookup("frob") == manpages.ManPage(
        "polish widgets", {"-o": manpages.ManOption("Write there", takes_value=True)}
    )


@needs_man
def test_an_included_page_gives_each_program_its_own_line(root):
    install(root, "man1/frob.1", "frob \\- polish widgets\n.br\nunfrob \\- dull widgets")
    (root / "man1/unfrob.1").write_text(".so man1/frob.1\n")
    assert manual(root).lookup("unfrob").purpose == "dull widgets"


@needs_man
@pytest.mark.parametrize("name_line", [r"other \- a faster frob", r"Frob \- polish", "frob"])
def test_a_page_that_does_not_describe_the_program_is_ignored(root, name_line):
    install(root, "man1/frob.1", name_line)
    assert manual(root).lookup("frob") is None


@needs_man
def test_the_first_section_wins(root):
    install(root, "man8/frob.8", r"frob \- the daemon")
    install(root, "man1/frob.1", r"frob \- the command")
    assert manual(root).lookup("frob").purpose == "the command"


@needs_man
def test_default_manuals_lie_beside_the_programs(tmp_path):
    install(tmp_path / "share/man", "man1/frob.1", r"frob \- polish widgets")
    path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    assert manual("", PATH=path).lookup("frob").purpose == "polish widgets"


@needs_man
def test_the_users_settings_change_nothing(root):
    install(root, "man1/frob.1", r"frob \- polish widgets")
    settings = {"MANOPT": "-w", "MANWIDTH": "20", "MANPAGER": "false", "LC_ALL": "ja_JP.UTF-8"}
    assert manual(root, **settings).lookup("frob").purpose == "polish widgets"


@pytest.mark.parametrize(
    "name", ["missing", "FROB", "call", "-l", "./frob", "../man1/frob", "frob.1", "fr*", "", "a\0"]
)
def test_a_miss_starts_no_process(root, runs, name):
    install(root, "man1/frob.1", r"frob \- polish widgets")
    install(root, "man1/-l.1", r"\-l \- not a program")
    install(root, "man3/call.3", r"call \- a library function")
    assert manual(root).lookup(name) is None
    assert runs == []


@needs_man
def test_hits_and_failures_are_cached_for_all_threads(root, runs):
    install(root, "man1/frob.1", r"frob \- polish widgets")
    install(root, "man1/link.1", r"other \- polish widgets")
    pages = manual(root)
    first = [pages.lookup("frob"), pages.lookup("link")]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pages.lookup, ["frob", "link"] * 8)) == first * 8
    assert len(runs) == 2


def test_the_current_directory_supplies_neither_man_nor_pages(root, runs, tmp_path, monkeypatch):
    install(root, "man1/frob.1", r"frob \- polish widgets")
    install_man(tmp_path, "exit 0")
    monkeypatch.chdir(tmp_path)
    assert manual(root, PATH=f".{os.pathsep}").lookup("frob") is None
    assert manual(root.name).lookup("frob") is None
    assert runs == []


@pytest.mark.parametrize("script", ["echo 'NAME\n  frob - half a page'; exit 1", "exec sleep 60"])
def test_a_failing_or_hanging_man_gives_no_page(root, tmp_path, script):
    install(root, "man1/frob.1", r"frob \- polish widgets")
    environ = {"PATH": install_man(tmp_path / "bin", script), "MANPATH": str(root)}
    assert Manual(environ, timeout_seconds=0.2).lookup("frob") is None


def test_terminal_codes_are_removed(root, tmp_path):
    install(root, "man1/frob.1", "")
    path = install_man(tmp_path / "bin", r"printf 'N\bNAME\n  \033[1mfrob\033[0m - pol\007ish\n'")
    assert manual(root, PATH=path).lookup("frob").purpose == "polish"


def options(text):
    return read_options("OPTIONS\n" + textwrap.indent(text, " " * 7))


@pytest.mark.parametrize(
    ("tag", "takes_value"),
    [
        ("-a, --all", {"-a": False, "--all": False}),
        ("-a --all", {"-a": False, "--all": False}),
        ("-a\n--all", {"-a": False, "--all": False}),
        ("-o, --out=FILE", {"-o": True, "--out": True}),
        ("-o, --out file", {"-o": True, "--out": True}),
        ("-o <file>, --out=<file>", {"-o": True, "--out": True}),
        ("-i[SUFFIX], --in[=SUFFIX]", {"-i": False, "--in": False}),
        ("-c  --format=FORMAT", {"-c": True, "--format": True}),
        ("--user name\n-u", {"--user": True, "-u": True}),
        ("-x, --proxy [scheme://]host[:port]", {"-x": True, "--proxy": True}),
        ("--stat[=<a>[,<b>[,<c>]]]", {"--stat": False}),
        ("--color [when]", {"--color": False}),
        ("-name pattern", {"-name": True}),
        ("--[no-]sign", {"--sign": False}),
        ("--sign, --no-sign", {"--sign": False}),
        ("--no-sign, --sign", {"--no-sign": False}),
        ("--enable-x, --disable-x", {"--enable-x": False}),
        ("-a is the same as giving all", {}),
    ],
)
def test_tags(tag, takes_value):
    found = options(f"{tag}\n       Do it.")
    assert {spelling: option.takes_value for spelling, option in found.items()} == takes_value


def test_a_fixed_value_is_not_the_short_options():
    found = options("-p, --style=slash\n  Add a slash.\n\n--a=X\n  Set a.\n\n--b=Y\n  Set b.")
    assert not found["-p"].takes_value


@pytest.mark.parametrize(
    ("text", "meanings"),
    [
        ("-a     Show all. Slow.", {"-a": "Show all"}),
        ("-o OUT Write there.", {"-o": "Write there"}),
        ("-a\n    Show all, e.g. Dot files.  Slow.", {"-a": "Show all, e.g. Dot files"}),
        ("-a     Show names like . and ..\n", {"-a": "Show names like . and .."}),
        ("-a\n\n    Show all:\n\n    More.", {"-a": "Show all"}),
        ("--fast is no longer needed.", {}),
        ("-9       64 MiB       6     674 MiB", {}),
        ("-v     List more.\n\n-v     Verify.", {}),
        ("-v     List more.\n\n       -v     A nested remark.", {"-v": "List more"}),
    ],
)
def test_meanings(text, meanings):
    assert {spelling: option.meaning for spelling, option in options(text).items()} == meanings


def test_a_long_sentence_is_cut():
    meaning = options("-a     " + "word " * 100)["-a"].meaning
    assert len(meaning) <= manpages.MAX_SENTENCE_CHARS
    assert meaning.endswith("word…")


@pytest.mark.skipif(shutil.which("mandoc") is None, reason="mandoc is not installed")
def test_mandoc_accepts_the_width(root, tmp_path):
    install(root, "man1/tool.1", r"tool \- do things")
    # As `man` calls it on macOS and FreeBSD.
    path = install_man(tmp_path / "bin", 'exec mandoc -T ascii -O width="$MANWIDTH" "$@"')
    assert manual(root, PATH=path).lookup("tool").options["-o"].takes_value
