import runpy
from pathlib import Path
from types import SimpleNamespace

from bash2com.glossary.entries import Entry, Option

SCRIPT = Path(__file__).parents[2] / "tools" / "check_glossary_options.py"
tool = SimpleNamespace(**runpy.run_path(str(SCRIPT)))


def test_a_usage_line_tells_which_options_take_values():
    reference = tool.read_help("frob: frob [-ab] [-d delim] [-s name | -n number] [file ...]\n")
    assert reference.takes_value == {"-a": False, "-b": False, "-d": True, "-s": True, "-n": True}


def test_each_spelling_gets_its_verdict():
    values = {"-a": 0, "-b": 1, "-c": 0, "--no-sign": 0, "--all": 0}
    entry = Entry("frob", options={s: Option((s,), "", count) for s, count in values.items()})
    reference = tool.Reference("--[no-]sign --all-files", {"-a": False, "-b": False, "-c": True})
    assert dict(tool.compare(entry, reference)) == {
        "-a": tool.AGREES,
        "-b": tool.EXTRA_VALUE,
        "-c": tool.MISSING_VALUE,
        "--no-sign": tool.MENTIONED,
        "--all": tool.ABSENT,
    }
