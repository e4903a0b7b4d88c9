PUBLISH = "textDocument/publishDiagnostics"
STALE = "# Wait ‸5 seconds‸\nsleep 30\n"


def test_a_stale_comment_is_marked_until_it_is_updated(client):
    start, end = client.open(STALE)
    [diagnostic] = client.expect(PUBLISH)["diagnostics"]
    assert diagnostic["range"] == client.range(start, end)
    assert "`sleep 30`" in diagnostic["message"]
    [fix] = client.actions(start, only=["quickfix"]).values()
    assert (fix["title"], fix["diagnostics"]) == ("Update comment", [diagnostic])
    assert client.edited(fix["edit"]) == "# Wait 30 seconds\nsleep 30\n"
    client.edit(start, start + 1, "30")
    assert client.expect(PUBLISH)["diagnostics"] == []


def test_the_setting_and_closing_take_the_marks_away(client):
    start, _ = client.open(STALE)
    assert client.expect(PUBLISH)["diagnostics"]
    client.configure(staleComments=False)
    assert client.expect(PUBLISH)["diagnostics"] == []
    assert client.actions(start, only=["quickfix"]) == {}
    client.configure(staleComments=True)
    assert client.expect(PUBLISH)["diagnostics"]
    client.close()
    assert client.expect(PUBLISH)["diagnostics"] == []


def test_a_host_is_checked_too(client):
    uri = "file:///r/Dockerfile"
    start, end = client.open("FROM a\n# Wait ‸5 seconds‸\nRUN sleep 30\n", uri, "dockerfile")
    assert client.expect(PUBLISH)["diagnostics"][0]["range"] == client.range(start, end, uri)
