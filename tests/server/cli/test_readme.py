import re
from pathlib import Path

README = (Path(__file__).parents[3] / "README.md").read_text(encoding="utf-8")


def test_the_example_is_what_the_command_prints(run):
    code, printed = re.search(r"explain '(.*)'\n```\n\n```\n((?s:.*?))```", README).groups()
    assert run("explain", code).out == printed


def test_the_overview_is_what_the_command_prints(run, tmp_path, monkeypatch):
    found = re.search(r"```bash\n((?s:.*?))```\n\n.* prints:\n\n```\n((?s:.*?))```", README)
    monkeypatch.chdir(tmp_path)
    Path("deploy.sh").write_text(found[1])
    assert run("overview", "deploy.sh").out == found[2]


def test_the_comment_is_what_the_command_adds(run, tmp_path):
    commented = re.search(r"```bash\n((?s:.*?))```", README)[1]
    script = tmp_path / "deploy.sh"
    script.write_text(re.sub(r"(?m)^# .*\n", "", commented))
    assert script.read_text() != commented
    assert run("comment", str(script)).out == commented
