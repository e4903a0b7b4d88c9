import json
import subprocess
import sys
from pathlib import Path

SCRIPT = '#!/bin/sh\nwipe() {\n  rm -rf "$1"\n}\nwipe "${DIR:-/srv}"\nfrobnicate\n'


def test_json_follows_the_contract(run):
    Path("a.sh").write_text(SCRIPT)
    (record,) = map(json.loads, run("overview", "--json", "a.sh").out.splitlines())
    assert record.pop("file") == "a.sh"
    assert record.pop("summary").startswith("A script of 6 lines and 1 function.")
    assert record["inputs"] == [
        {"kind": "variable", "name": "DIR", "default": "/srv", "lines": [5]}
    ]
    assert {key: list(value[0]) for key, value in record.items()} == {
        "inputs": ["kind", "name", "default", "lines"],
        "programs": ["name", "lines"],
        "effects": ["kind", "target", "text", "lines"],
        "risks": ["text", "lines"],
        "functions": ["name", "line", "summary"],
        "unseen": ["text", "lines"],
    }


def test_standard_input_and_a_file_that_fails(run):
    result = run("overview", "gone.sh", "-", stdin=SCRIPT.encode())
    assert (result.status, result.out.split(" (")[0]) == (1, "standard input")
    assert result.err.startswith("bash2com: gone.sh: It cannot be read")
    assert "\x1b" not in result.out


def test_a_scripts_text_cannot_drive_the_terminal(in_terminal, run):
    Path("a.sh").write_bytes(b"rm '\x1b]0;title\x07[red]\xff'\n")
    shown = in_terminal("overview", "a.sh")
    assert "\x1b[1" in shown
    for text in (shown, run("overview", "a.sh").out):
        assert "\x1b]" not in text
        assert r"\x1b]0;title\x07[red]\xff" in text
    assert "\\ud" not in run("overview", "--json", "a.sh").out


def test_the_network_is_not_loaded():
    code = (
        "import sys; from bash2com.cli.main import main; main(['overview', '-']);"
        "sys.exit('onnxruntime' in sys.modules or 'numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], input=SCRIPT.encode(), check=True)
