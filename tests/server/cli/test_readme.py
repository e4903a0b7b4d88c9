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
