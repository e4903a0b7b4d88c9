from pathlib import Path
from urllib.parse import unquote, urlparse

from lsp_client import CAPABLE, URI

SCRIPT = "#!/bin/bash\nrm -r '/srv/[a](b)'\nls\n"
TITLE = "Explain this script"


def hovered(client, offset=3, uri=URI):
    return client.hover(offset, uri)["contents"]["value"]


def test_the_shebangs_hover_follows_edits(client):
    client.open(SCRIPT)
    assert client.hover(3)["range"] == client.range(0, 11)
    assert "**Risks, worst first**\n\n- deletes `/srv/[a](b)` recursively" in hovered(client)
    client.edit(12, 12, "sudo ")
    assert "take root with `sudo`" in hovered(client)
    client.configure(hoverDetail="summary")
    assert "Risks" in hovered(client)
    assert "Programs" not in hovered(client)


def test_another_comment_has_no_hover(client):
    client.open("# A script\nls\n")
    assert client.hover(3) is None


def test_a_change_to_a_sourced_file_is_noticed(client, tmp_path):
    uri = (tmp_path / "a.sh").as_uri()
    client.open("#!/bin/sh\n. ./lib.sh\n", uri)
    for name in ("first", "another"):
        (tmp_path / "lib.sh").write_text(f"rm {name}\n")
        assert f"delete `{name}`" in hovered(client, uri=uri)
    client.close(uri)


def test_other_hovers_do_not_wait_and_an_edit_stops_it(client):
    client.open("#!/bin/bash\n" + "".join(f"cp a{n} b\n" for n in range(30_000)))
    slow = client.start("textDocument/hover", client.at(3))
    assert client.hover(13)
    client.edit(12, len(client.texts[URI]), "ls\n")
    assert client.result(slow) is None
    assert hovered(client).startswith("A script of 2 lines")


def test_where_the_action_is_offered(client):
    client.open(SCRIPT)
    assert TITLE in client.actions(0)
    assert TITLE in client.actions(14, only=["source"])
    assert TITLE not in client.actions(14)
    assert TITLE not in client.actions(0, only=["refactor"])


def test_a_plain_client_gets_the_page_as_a_message(client):
    client.open(SCRIPT)
    page = client.request("workspace/executeCommand", client.actions(0)[TITLE]["command"])
    assert page.startswith("example.sh (")
    assert client.messages() == [f"bash2com: {page}"]


def test_the_page_opens_as_a_document_that_goes_with_the_server(start):
    client = start(CAPABLE | {"window": {"showDocument": {"support": True}}})
    client.open(SCRIPT)
    page = client.request("workspace/executeCommand", client.actions(0)[TITLE]["command"])
    path = Path(unquote(urlparse(client.expect("window/showDocument")["uri"]).path))
    assert (path.name, path.read_text(), client.messages()) == ("example.sh.overview.txt", page, [])
    client.request("shutdown")
    assert not path.parent.parent.exists()
