from lsp_client import CAPABLE

AUTOMATIC = 2
OPEN = "if a; then\r\n\t# count the lines‸ in a file\r\nfi\r\n"


def commands(client, marked, **context):
    actions = client.actions(*client.open(marked), **context)
    return [action for title, action in actions.items() if title.startswith("Generate command")]


def test_generate_command(client):
    offered = commands(client, "# delete ‸notes.txt\npwd\n")
    assert 1 <= len(offered) <= 5
    assert offered[0]["title"] == (
        "Generate command: rm notes.txt — Risk: Deletes `notes.txt` for good — Delete `notes.txt`"
    )
    assert client.edited(offered[0]["edit"]) == "# delete notes.txt\nrm notes.txt\npwd\n"


def test_a_placeholder_is_plain_text_without_snippets(client):
    edit = commands(client, OPEN)[0]["edit"]
    assert client.edited(edit).split("\r\n")[2:] == ['\twc -l "${FILL_IN_FILE:?}"', "fi", ""]


def test_a_placeholder_is_a_tab_stop_with_snippets(start):
    client = start(
        {"workspace": {"workspaceEdit": {"documentChanges": True, "snippetEditSupport": True}}}
    )
    (change,) = commands(client, OPEN)[0]["edit"]["documentChanges"]
    (edit,) = change["edits"]
    assert edit["snippet"] == {
        "kind": "snippet",
        "value": '\twc -l "${1:\\${FILL_IN_FILE:?\\}}"\r\n',
    }
    assert edit["range"]["start"] == edit["range"]["end"] == {"line": 2, "character": 0}


def test_the_light_bulb_skips_a_comment_that_has_its_code(client):
    assert commands(client, "# delete ‸notes.txt\npwd\n", triggerKind=AUTOMATIC) == []
    assert commands(client, "# delete ‸notes.txt\n\npwd\n", triggerKind=AUTOMATIC) != []


def test_nonsense_is_told_so_where_the_client_can_show_it(client, start):
    assert commands(client, "# asdf qwer‸ zxcv\n") == []
    able = start(CAPABLE | {"textDocument": {"codeAction": {"disabledSupport": True}}})
    (action,) = commands(able, "# asdf qwer‸ zxcv\n")
    assert action["disabled"] == {"reason": "No suggestion."}
