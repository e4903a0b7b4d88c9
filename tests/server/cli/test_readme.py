import re
from pathlib import Path

README = (Path(__file__).parents[3] / "README.md").read_text(encoding="utf-8")


def test_the_example_is_what_the_command_prints(run):
    code, printed = re.search(r"explain '(.*)'\n```\n\n```\n((?s:.*?))```", README).groups()
    assert run("explain", code).out == printed
