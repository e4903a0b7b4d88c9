import json
import re
import shutil
import subprocess
import sys

import pytest

from bash2com_model.bundle import FILES, MANIFEST, RANKING, Bundle, checksum
from bash2com_model.errors import BundleError
from bash2com_model.runner import Runner


@pytest.fixture
def copy(tiny_bundle, tmp_path):
    return shutil.copytree(tiny_bundle, tmp_path / "bündle copy")


def change_manifest(folder, **changes):
    table = json.loads((folder / MANIFEST).read_bytes())
    (folder / MANIFEST).write_text(json.dumps(table | changes))


def test_a_bundle_can_be_moved(copy):
    assert Runner(copy).generate(["<house> pwd"], 1)[0][0].text == "print the current directory"


def test_missing_bundle(tmp_path):
    with pytest.raises(BundleError, match="There is no model bundle at"):
        Bundle.open(tmp_path / "absent")


@pytest.mark.parametrize("name", FILES)
def test_changed_or_missing_file(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-1])
    with pytest.raises(BundleError, match=f"{name} does not match its checksum"):
        Bundle.open(copy)
    (copy / name).unlink()
    with pytest.raises(BundleError, match=f"{name} is missing"):
        Bundle.open(copy)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is not JSON"),
        (b"\xff\x00\x80", "is not JSON"),
        (b"[]", "is not a JSON object"),
        (b'{"format": 1}', 'has no valid "encoder"'),
        (b'{"format": "1"}', 'has no valid "format"'),
        (b'{"format": 3}', "has format 3, newer than the format 2"),
    ],
)
def test_bad_manifest(tmp_path, content, message):
    (tmp_path / MANIFEST).write_bytes(content)
    with pytest.raises(BundleError, match=re.escape(message)):
        Bundle.open(tmp_path)


@pytest.mark.parametrize("name", ["decoder-cpu.onnx", "weights.bin", "source-tokenizer.json"])
def test_nonsense_with_a_true_checksum_gets_one_line(copy, name, capfd):
    (copy / name).write_text("nonsense")
    change_manifest(copy, checksums={name: checksum(copy / name) for name in FILES})
    with pytest.raises(BundleError, match=r"\A[^\n]+ is damaged: [^\n]+\Z"):
        Runner(copy, "cpu")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("bash2com_model.bundle, bash2com_model.errors", {"numpy", "onnxruntime", "tokenizers"}),
        ("bash2com_model.runner", {"onnx", "torch", "transformers"}),
    ],
)
def test_imports_stay_light_and_turn_telemetry_off(modules, unwanted, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    code = f"import os, sys, {modules}; print(os.environ['ORT_DISABLE_TELEMETRY'], *sys.modules)"
    disabled, *loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert disabled == "1"
    assert not unwanted.intersection(loaded)


def test_an_extra_file_counts_only_when_listed_and_is_verified(copy):
    (copy / RANKING).write_bytes(b"stray")
    assert Bundle.open(copy).extra(RANKING) is None
    assert Bundle.open(copy).with_extra(RANKING, b"{}").extra(RANKING) == b"{}"
    (copy / RANKING).write_bytes(b"[]")
    with pytest.raises(BundleError, match="does not match its checksum"):
        Bundle.open(copy)
