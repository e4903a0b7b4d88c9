"""The shipped network, end to end."""

import random
import shutil
import subprocess
from dataclasses import replace

import pytest

from bash2com.errors import LimitError
from bash2com.ide.explainer import Explainer
from bash2com.phrasing.reader import read_code
from bash2com.suggesting.ranking import MOST
from bash2com.suggesting.suggester import Suggester
from bash2com.text.wording import sentence
from bash2com_model.bundle import FILES, SHIPPED, SHIPPED_SUGGESTER, Bundle

ANSWERS = {
    "delete log files older than 7 days in /var/log/app": (
        "find /var/log/app -type f -name '*.log' -mtime +7 -delete"
    ),
    "# show the last 20 lines of app.log": "tail -n 20 app.log",
    'copy "my notes.txt" to ~/backup': "cp 'my notes.txt' ~/backup",
    "replace foo with bar in app.conf in place on macOS": "sed -i '' 's/foo/bar/g' app.conf",
    "restart the api deployment in namespace prod": (
        "kubectl rollout restart deployment api -n prod"
    ),
    "count the lines in a file": 'wc -l "${FILL_IN_FILE:?}"',
}


@pytest.fixture(scope="module")
def suggester():
    return Suggester(Explainer())


@pytest.mark.parametrize(("text", "code"), ANSWERS.items())
def test_the_first_suggestion(suggester, text, code):
    found = suggester.suggest(text)
    assert found[0].code == code
    assert len(found) <= MOST
    confidences = [each.confidence for each in found]
    assert confidences == sorted(confidences, reverse=True)
    for each in found:
        reading = read_code(each.code)
        assert each.explanation.summary == sentence(reading.wording)
        assert each.explanation.risks == tuple(map(sentence, reading.risks))


@pytest.mark.parametrize(
    "text", ["", "???", "asdf qwer zxcv", "what is the capital of France", "bake me a cake", "你好"]
)
def test_nonsense_gets_no_suggestion(suggester, text):
    assert suggester.suggest(text) == []


@pytest.mark.parametrize("text", ["x" * 501, "list the files " * 25])
def test_a_long_request_is_refused(suggester, text):
    with pytest.raises(LimitError, match="too long"):
        suggester.suggest(text)


def test_any_operand_gives_valid_bash_with_no_risk(suggester):
    chance = random.Random(0)
    shapes = ['search for "{}" in a.txt', 'count the lines of "{}"', "list the files in {}"]
    codes = []
    for shape in shapes * 15:
        operand = "".join(chance.choices("ab/. '$`\\!*[({<|&;#~-\x1b\udc80", k=6))
        for each in suggester.suggest(shape.format(operand)):
            assert each.code.isprintable()
            assert not each.explanation.risks
            codes.append(each.code)
    assert len(codes) > 20
    assert subprocess.run(["bash", "-n"], input="\n".join(codes), text=True).returncode == 0


def test_a_bundle_with_only_a_network_suggests_too(tmp_path):
    for name in FILES:
        shutil.copy(SHIPPED_SUGGESTER / name, tmp_path)
    manifest = Bundle.open(SHIPPED_SUGGESTER).manifest
    replace(manifest, checksums={name: manifest.checksums[name] for name in FILES}).write(tmp_path)
    found = Suggester(Explainer(), tmp_path).suggest("show the last 20 lines of app.log")
    assert found[0].code == "tail -n 20 app.log"


def test_all_shipped_weights_fit_in_40_megabytes():
    files = [*SHIPPED.iterdir(), *SHIPPED_SUGGESTER.iterdir()]
    assert sum(file.stat().st_size for file in files) <= 40e6
