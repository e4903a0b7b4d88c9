import json
import subprocess
import sys
from pathlib import Path


def test_explain_gives_the_hosts_own_lines_and_text(run):
    Path("Makefile").write_text("all:\n\n\t@rm -f $(OUT)\n")
    (answer,) = map(json.loads, run("explain", "--json", "--file", "Makefile").out.splitlines())
    assert (answer["line"], answer["code"]) == (3, "@rm -f $(OUT)")
    assert "`$(OUT)`" in answer["summary"]


def test_comment_says_where_there_is_no_place(run):
    text = '{"scripts": {\n"clean": "rm -rf dist"}}'
    Path("package.json").write_text(text)
    result = run("comment", "package.json")
    assert (result.status, result.out) == (0, text)
    assert "line 2 was skipped" in result.err and "no place" in result.err


def test_a_plain_script_loads_no_host():
    code = (
        "import sys; from bash2com.cli.main import main; main(['explain', '--file', '-']);"
        "assert not {'yaml', 'markdown_it', 'bash2com.hosts.regions'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], input=b"a=1", check=True, capture_output=True)
