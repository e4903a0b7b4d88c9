from lsp_client import CAPABLE

WORKFLOW = "file:///r/.github/workflows/ci.yml"
STEPS = (
    "jobs:\n  a:\n    steps:\n      - ‸name: é😀\n        run: |\n          ‸rm -f ${{ env.A }}‸\n"
)


def test_a_hover_covers_the_statement_and_follows_edits(client):
    outside, start, end = client.open(STEPS, WORKFLOW, "yaml")
    assert client.hover(outside, WORKFLOW) is None
    client.edit(outside + 6, outside + 6, "a ", WORKFLOW)
    hover = client.hover(end - 2, WORKFLOW)
    assert hover["range"] == client.range(start + 2, end + 2, WORKFLOW)
    assert "**`${{ env.A }}` — " in hover["contents"]["value"]


def test_a_host_can_be_turned_off_and_on(client):
    _, start, _ = client.open(STEPS, WORKFLOW, "yaml")
    client.configure(hosts={"github": False}, inlayHints=True)
    assert client.hover(start, WORKFLOW) is None
    assert client.actions(start, uri=WORKFLOW) == {}
    client.configure(hosts={"makefile": False}, inlayHints=True)
    assert client.hover(start, WORKFLOW)
    assert [hint["position"]["line"] for hint in client.hints(WORKFLOW)] == [5]
    assert client.messages() == []
    client.configure(hosts={"ansible": False})
    assert "true or false for any of dockerfile" in client.messages()[0]


def test_a_comment_holds_no_expression_for_github_to_paste(client):
    outside, start, _ = client.open(STEPS, WORKFLOW, "yaml")
    assert client.actions(outside, uri=WORKFLOW) == {}
    assert "Comment this file" in client.actions(outside, uri=WORKFLOW, only=["source"])
    action = client.request(
        "codeAction/resolve", client.actions(start, uri=WORKFLOW)["Generate comment"]
    )
    comment = client.edited(action["edit"], WORKFLOW).splitlines()[5]
    assert comment.startswith("          # ") and "`{{ env.A }}`" in comment


def test_only_shell_code_is_told_that_a_comment_has_no_place(start):
    client = start(CAPABLE | {"textDocument": {"codeAction": {"disabledSupport": True}}})
    uri = "file:///r/package.json"
    outside, inside = client.open('{"‸name": "a",\n"scripts": {"b": "‸rm c"}}', uri, "json")
    assert "no place" in client.actions(inside, uri=uri)["Generate comment"]["disabled"]["reason"]
    assert client.actions(outside, uri=uri) == {}
    client.open("a: b", "file:///r/other.yml", "yaml")
    assert client.actions(0, uri="file:///r/other.yml") == {}
    assert client.messages() == []
