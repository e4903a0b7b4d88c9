import subprocess
import sys
from pathlib import Path

import pytest

from lsp_client import SERVER, URI, Client, ResponseError


def error_code(client, method, params=None):
    with pytest.raises(ResponseError) as caught:
        client.request(method, params)
    return caught.value.code


def test_from_start_to_exit():
    with Client() as client:
        assert error_code(client, "bash2com/status") == -32002
        assert client.initialize({})["capabilities"] == {
            "positionEncoding": "utf-16",
            "textDocumentSync": {"openClose": True, "change": 2},
            "hoverProvider": True,
            "codeActionProvider": {
                "codeActionKinds": [
                    "refactor.rewrite",
                    "source.commentFile",
                    "source.explainScript",
                    "quickfix",
                ],
                "resolveProvider": True,
            },
            "executeCommandProvider": {
                "commands": ["bash2com.commentFile", "bash2com.explainScript"],
                "workDoneProgress": True,
            },
            "inlayHintProvider": True,
        }
        assert client.request("shutdown") is None
        assert error_code(client, "bash2com/status") == -32600
        client.notify("exit")
        assert (client.process.wait(), client.received, client.log()) == (0, [], "")


@pytest.mark.parametrize("ending", ["exit", "end of input"])
def test_ending_without_shutdown_is_a_failure(start, ending):
    client = start()
    if ending == "exit":
        client.notify("exit")
    else:
        client.process.stdin.write(b"Content-Length: 99\r\n\r\n{")
        client.process.stdin.close()
    assert (client.process.wait(), client.log()) == (1, "")


def test_bad_messages_cost_only_themselves(start):
    client = start()
    client.process.stdin.write(b"Content-Length: 4\r\n\r\n{no}Content-Length: 2\r\n\r\n[]")
    client.notify("$/unknown", {"a": 1})
    client.notify("$/cancelRequest", {"id": 999})
    client.notify("textDocument/didClose", {"textDocument": {"uri": URI}})
    assert error_code(client, "textDocument/hover", {"position": 1}) == -32602
    assert error_code(client, "workspace/executeCommand", {"command": "other"}) == -32602
    assert error_code(client, "no/such") == -32601
    assert client.hover(*client.open("‸ls -l"))


@pytest.mark.parametrize(
    ("body", "code"), [(b"{no}", -32700), (b'"\xff"', -32700), (b"[]", -32600)]
)
def test_what_is_no_message_is_answered_with_a_null_id(client, body, code):
    client.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    client.process.stdin.flush()
    with pytest.raises(ResponseError) as caught:
        client.result(None)
    assert caught.value.code == code


def test_a_second_initialize_is_refused(client):
    assert error_code(client, "initialize", {"processId": None, "capabilities": {}}) == -32600
    assert client.hover(*client.open("‸ls -l"))


def test_values_of_a_later_protocol_are_accepted_and_formats_go_in_order(start):
    text_document = {
        "documentSymbol": {"symbolKind": {"valueSet": [1, 27]}},
        "completion": {"completionItemKind": {"valueSet": [99]}, "insertTextMode": 7},
        "hover": {"contentFormat": ["asciidoc", "plaintext", "markdown"]},
    }
    workspace = {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "retry"}}
    client = start({"textDocument": text_document, "workspace": workspace}, trace="compact")
    assert client.hover(*client.open("‸ls -l"))["contents"]["kind"] == "plaintext"


def test_version():
    assert subprocess.check_output([SERVER[0], "--version"]).startswith(b"bash2com-lsp 0.")


def test_a_short_soak():
    soak = Path(__file__).parents[3] / "benchmarks" / "soak.py"
    result = subprocess.run([sys.executable, soak, "--steps=300"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "answers compared" in result.stdout
