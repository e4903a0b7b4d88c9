import shutil
from pathlib import Path

import pytest

from bash2com.lsp.hints import MOST_HINTS
from bash2com.lsp.settings import Settings, read_settings
from bash2com_model.bundle import SHIPPED, Bundle
from lsp_client import CAPABLE

CODE = "cp -r src backup"
GOOD = [
    ((None, [], {}), Settings()),
    (({"model": "", "device": None},), Settings()),
    (({"bash2com": {"inlayHints": True}},), Settings(inlay_hints=True)),
    (({"device": "cpu", "commentWidth": 60}, {"commentWidth": 70}), Settings(None, "cpu", 70)),
    (({"model": "mine"}, {"model": ""}), Settings()),
    (({"model": "mine"},), Settings(Path("/project/mine"))),
    (({"model": "none"},), Settings("none")),
    (({"model": "~/mine"},), Settings(Path.home() / "mine")),
]
BAD = [
    ({"device": "tpu"}, 'device must be "auto", "cpu" or "cuda", not `"tpu"`'),
    ({"commentWidth": "80"}, "commentWidth must be a whole number"),
    ({"commentWidth": True}, "commentWidth must be a whole number"),
    ({"commentWidth": 19}, "20 or more, not `19`"),
    ({"hoverDetail": ["full"]}, "hoverDetail must be"),
    ({"inlayHints": "yes"}, "inlayHints must be true or false"),
    ({"model": 3}, "model must be the path of a folder"),
    ({"inlayhints": True}, "no setting `inlayhints`"),
    ("cpu", "must be an object"),
]


@pytest.mark.parametrize(("layers", "expected"), GOOD)
def test_good_settings(layers, expected):
    assert read_settings(*layers, root=Path("/project")) == (expected, [])


@pytest.mark.parametrize(("layer", "cause"), BAD)
def test_a_bad_setting_gives_a_message_and_the_default(layer, cause):
    settings, [message] = read_settings(layer)
    assert settings == Settings()
    assert cause in message


def test_a_bad_setting_is_reported_once_and_the_others_apply(client, summary):
    for _ in range(2):
        client.configure(device="tpu", hoverDetail="summary")
    assert client.hover(*client.open(f"‸{CODE}"))["contents"]["value"] == summary(CODE).markdown()
    assert len(client.messages()) == 1


def test_without_a_network_the_rules_answer(start):
    client = start(options={"model": "none"})
    status = client.loaded()
    assert (status["state"], status["model"]) == ("ready", "none")
    hover = client.hover(*client.open('‸mkdir -p "$backup_dir"'))["contents"]["value"]
    assert hover.split("\n\n")[:2] == [
        "Create the backup directory",
        "Create directory `$backup_dir`, including any missing parents",
    ]
    assert client.messages() == []


def test_comment_width(client, summary):
    client.configure(commentWidth=30)
    action = client.actions(*client.open(f"‸{CODE}"))["Generate comment"]
    *comment, _ = client.edited(client.request("codeAction/resolve", action)["edit"]).split("\n")
    assert max(map(len, comment)) <= 30
    assert " ".join(line[2:] for line in comment) == summary(CODE).plain()


def test_inlay_hints_are_off_until_asked_for(client, summary):
    client.open(f"frobnicate\r\n{CODE}; ls # é\r\necho 'half")
    assert client.hints() == []
    client.configure(inlayHints=True)
    client.expect("workspace/inlayHint/refresh")
    label = "— " + summary(f"{CODE}; ls").plain()
    position = {"line": 1, "character": 24}
    assert client.hints() == [{"position": position, "label": label, "paddingLeft": True}]


def test_a_long_document_gets_the_hints_nearest_the_user(client):
    client.configure(inlayHints=True)
    client.hover(*client.open(f"{CODE}\n" * 999 + f"‸{CODE}"))
    lines = [hint["position"]["line"] for hint in client.hints()]
    assert lines == list(range(1000 - MOST_HINTS, 1000))


def test_the_workspace_is_asked_for_its_settings(start):
    client = start(CAPABLE | {"workspace": {"configuration": True}}, {"inlayHints": True})
    client.configuration = {"hoverDetail": "summary"}
    assert client.expect("workspace/configuration") == {"items": [{"section": "bash2com"}]}
    [cursor] = client.open(f"‸{CODE}")
    assert client.hints()
    assert "◀" not in client.hover(cursor)["contents"]["value"]
    client.configuration = None
    client.notify("workspace/didChangeConfiguration", {"settings": None})
    client.expect("workspace/configuration")
    assert client.hints()
    assert "◀" in client.hover(cursor)["contents"]["value"]


def test_the_model_changes_without_a_restart_and_a_damaged_one_falls_back(start, tmp_path):
    shipped = Bundle.open(SHIPPED).manifest.encoder
    other = shutil.copytree(SHIPPED, tmp_path / "other")
    manifest = (other / "manifest.json").read_text()
    (other / "manifest.json").write_text(manifest.replace(f'"{shipped}"', '"another"'))
    broken = shutil.copytree(SHIPPED, tmp_path / "broken")
    (broken / "source-tokenizer.json").write_bytes(b"cut short")

    client = start(options={"device": "cpu"}, rootUri=tmp_path.as_uri())
    ready = {"state": "ready", "model": shipped, "device": "cpu", "reason": "the CPU was asked for"}
    assert client.loaded() == client.request("bash2com/status") == ready
    hover = client.hover(*client.open(f"‸{CODE}"))
    client.configure(model="other")
    assert client.loaded() == ready | {"model": "another"}
    assert client.messages() == []

    for name, cause in [("broken", "damaged"), ("absent", "no model bundle")]:
        client.configure(model=name)
        assert client.hover(0) == hover
        assert client.loaded() == ready
        [message] = client.messages()
        assert cause in message
        assert message.endswith("Using the shipped model.")
    assert client.log() == ""


def test_cuda_without_a_gpu_gives_a_message_and_the_cpu(start):
    client = start(options={"device": "cuda"}, env={"CUDA_VISIBLE_DEVICES": ""})
    assert client.hover(*client.open(f"‸{CODE}"))
    assert client.loaded()["device"] == "cpu"
    [message] = client.messages()
    assert "CUDA cannot be used" in message


def test_a_missing_shipped_bundle_gives_one_message_and_composed_hovers(start, tmp_path):
    removal = f"import bash2com_model.bundle as b; b.SHIPPED = b.Path({str(tmp_path)!r})"
    (tmp_path / "sitecustomize.py").write_text(removal)
    client = start(env={"PYTHONPATH": str(tmp_path)})
    for cursor in client.open(f"‸{CODE}\n‸frobnicate"):
        assert client.hover(cursor)
    status = client.loaded()
    assert (status["state"], client.messages()) == ("failed", [f"bash2com: {status['reason']}"])
    assert client.log() == ""
