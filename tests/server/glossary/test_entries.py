import shutil
import subprocess

import pytest

import lint_glossary as lint
from bash2com.glossary import entries


@pytest.mark.parametrize("name", sorted(entries.names()))
def test_entry_is_sound(name):
    assert list(lint.faults(name)) == []


def test_every_builtin_has_an_entry():
    builtins = subprocess.check_output([shutil.which("bash"), "-c", "compgen -b"], text=True)
    assert [name for name in builtins.split() if entries.lookup(name) is None] == []


@pytest.fixture
def glossary(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "FOLDER", tmp_path)
    entries.names.cache_clear()
    yield tmp_path
    entries.names.cache_clear()


ENTRY = """
purpose = "polish things"
examples = ["{name} -n 2 boots"]
operands = {{ things = "what to polish" }}
options = {{ "-n COUNT" = {{ means = "how often", say = "{{:count time}}" }} }}
forms = [{{ operands = "things+", say = "polish {{{field}}}" }}]
"""


def test_a_new_command_takes_one_file(glossary):
    (glossary / "buff.toml").write_text(ENTRY.format(name="buff", field="things"))
    assert lint.describe("buff -n 2 boots") == "Polish `boots`, 2 times"


def test_lint_names_a_field_that_does_not_exist(glossary):
    (glossary / "scuff.toml").write_text(ENTRY.format(name="scuff", field="thing"))
    assert list(lint.faults("scuff")) == ["scuff: {thing} is no option or role"]
