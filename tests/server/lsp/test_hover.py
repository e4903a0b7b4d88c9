import re

import pytest

from bash2com.shell.limits import MAX_FILE_CHARS, MAX_NESTING, MAX_STATEMENT_CHARS
from lsp_client import URI

TAR = "tar -xzf site.tgz"
# A marked script, and the statement whose hover it must get.
FOUND = [
    (f"#!/bin/sh\n‸{TAR}\n", TAR),
    ("if true; then\n  cp -r a ‸b\nfi\n", "cp -r a b"),
    ("echo one\r\nmkdir ‸-p x\r\n", "mkdir -p x"),
    ("\ufeffmkdir ‸-p x", "mkdir -p x"),
    ("echo '\f\u2028'\necho é😀; mkdir ‸-p x", "mkdir -p x"),
    ("cp -r \\\n  a ‸b\n", "cp -r \\\n  a b"),
    ("mkdir ‸-p x\necho 'half\n", "mkdir -p x"),
]
SILENT = ["‸", "ls\n‸\nls\n", "# a ‸comment\nls\n", "ls\nec‸ho 'half\n", "l‸s |"]


def first_line(hover):
    return hover["contents"]["value"].partition("\n")[0]


@pytest.mark.parametrize(("marked", "code"), FOUND)
def test_hover_explains_the_statement(client, summary, marked, code):
    [cursor] = client.open(marked)
    start = client.texts[URI].index(code)
    hover = client.hover(cursor)
    assert first_line(hover) == summary(code).markdown()
    assert hover["range"] == client.range(start, start + len(code))
    assert client.hover(cursor) == hover


@pytest.mark.parametrize("marked", SILENT)
def test_silence(client, marked):
    assert client.hover(*client.open(marked)) is None


def test_the_whole_response(client, summary):
    assert client.hover(*client.open("\nfrob‸nicate\n")) == {
        "contents": {"kind": "markdown", "value": summary("frobnicate").markdown()},
        "range": {"start": {"line": 1, "character": 0}, "end": {"line": 1, "character": 10}},
    }


def test_the_mark_follows_the_cursor(client):
    hovers = [client.hover(cursor) for cursor in client.open("\n  ‸tar -‸x‸zf site.tgz")]
    marked = [re.findall(r"\*\*`(.*?)`.* ◀", hover["contents"]["value"]) for hover in hovers]
    assert marked == [["tar"], ["-x"], ["-z"]]


def test_markup_and_escapes_in_a_script_stay_text(client):
    [cursor] = client.open("‸cat '[a](http://b)' '<img src=x>' '``\x1b[2J'")
    text = client.hover(cursor)["contents"]["value"]
    outside_code = re.sub(r"(?<![\\`])(`+)(?!`).*?(?<!`)\1(?!`)", "", text)
    assert "<img src=x>" in text
    assert "\x1b" not in text
    assert not re.search(r"(?<!\\)[<\[`]", outside_code)


def test_a_client_without_markdown_gets_plain_text(start, summary):
    client = start({"textDocument": {"hover": {"contentFormat": ["plaintext"]}}})
    hover = client.hover(*client.open(f"‸{TAR}"))
    assert hover["contents"]["kind"] == "plaintext"
    assert first_line(hover) == summary(TAR).plain()
    assert "**" not in hover["contents"]["value"]


def test_a_document_that_is_not_open_gives_nothing(client, tmp_path):
    (path := tmp_path / "closed.sh").write_text(TAR)
    client.open(TAR, path.as_uri())
    request = client.at(0, path.as_uri())
    client.close(path.as_uri())
    assert client.request("textDocument/hover", request) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_edits_in_each_encoding(start, summary, encoding):
    client = start({"general": {"positionEncodings": [encoding, "utf-16"]}})
    assert client.encoding == encoding
    cursor, name, end = client.open("echo '\f'\r\necho é😀; ‸mkdir -p ‸old‸\r\n")
    assert first_line(client.hover(cursor)) == summary("mkdir -p old").markdown()
    client.edit(name, end, "né😀")
    hover = client.hover(cursor)
    assert first_line(hover) == summary("mkdir -p né😀").markdown()
    assert hover["range"] == client.range(cursor, end)


def test_several_changes_apply_in_order(client, summary):
    client.open("ls")
    line = {"start": {"line": 1, "character": 9}, "end": {"line": 1, "character": 10}}
    client.change([{"text": "\nmkdir -p x"}, {"range": line, "text": "y"}], "\nmkdir -p y")
    assert first_line(client.hover(1)) == summary("mkdir -p y").markdown()


@pytest.mark.parametrize(
    ("code", "limit"),
    [
        ("echo " + "a" * MAX_STATEMENT_CHARS, MAX_STATEMENT_CHARS),
        ("echo " + "$(echo " * 99 + ")" * 99, MAX_NESTING),
    ],
    ids=["length", "nesting"],
)
def test_a_statement_past_a_limit_says_so(client, code, limit):
    assert f" {limit:,} " in first_line(client.hover(*client.open(f"‸{code}\n")))


def test_a_document_past_the_limit_is_refused_once_and_returns_when_it_shrinks(client, summary):
    client.open(f"{TAR}\n" + "#" * MAX_FILE_CHARS)
    client.edit(20, 20, "#")
    assert client.hover(0) is None
    [message] = client.messages()
    assert f"{MAX_FILE_CHARS:,}" in message
    client.edit(20, len(client.texts[URI]), "")
    assert first_line(client.hover(0)) == summary(TAR).markdown()


def test_eglot_gets_the_risk_on_the_first_line(start):
    client = start(clientInfo={"name": "Eglot"})
    [cursor] = client.open("rm ‸-rf build\n")
    assert first_line(client.hover(cursor)).startswith("**Risk:** ")
