import subprocess
import sys
from pathlib import Path

STALE = "ls\n# Wait 5 seconds\nsleep 30\n\n# Start it,\n# right now\nsystemctl stop a\n"


def test_check_names_each_stale_comment_and_update_mends_them(run):
    Path("a.sh").write_text(STALE)
    result = run("comment", "--check", "a.sh")
    assert (result.status, result.err) == (1, "")
    assert result.out.splitlines() == [
        'a.sh:2: The comment says "5 seconds", but the code has `sleep 30`.',
        'a.sh:5: The comment says "Start", but the code stops something.',
    ]
    assert run("comment", "a.sh").out == STALE
    expected = run("comment", "--update", "a.sh").out
    patch = run("comment", "--update", "--diff", "a.sh").out
    subprocess.run(["git", "apply"], input=patch.encode(), check=True)
    assert Path("a.sh").read_text() == expected
    assert vars(run("comment", "--check", "a.sh")) == {"status": 0, "out": "", "err": ""}


def test_check_does_not_load_the_network(tmp_path):
    (path := tmp_path / "a.sh").write_text(STALE)
    code = "import sys; from bash2com.cli.main import main; main(); print(*sys.modules)"
    shown = subprocess.check_output([sys.executable, "-c", code, "comment", "--check", path])
    assert b"sleep 30" in shown and b"onnxruntime" not in shown
