"""What the server must never do, watched from inside its process by an audit hook."""

import os

import psutil
import pytest

from lsp_client import URI, ResponseError

SECRET = "hunter2"
WATCHER = """
import os, sys

WATCHED = ("import", "subprocess.", "os.exec", "os.system", "os.posix_spawn", "os.fork", "socket.")
record = open(os.environ["EVENTS"], "w", buffering=1)

def watch(event, arguments):
    if event.startswith(WATCHED):
        print(event, arguments[1] if event == "socket.__new__" else arguments[:1], file=record)

sys.addaudithook(watch)
"""
SABOTEUR = """
import os
from bash2com.ide.explainer import Explainer

def explain(self, script, *_):
    os.write(1, b"noise from a native library")
    raise ValueError(script.text)

Explainer.explain = explain
"""


def test_serving_runs_nothing_opens_no_socket_and_needs_no_torch(start, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    for name in ("frobnicate", "tar"):
        (tmp_path / name).write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
        (tmp_path / name).chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    env = {"PYTHONPATH": str(tmp_path), "EVENTS": str(tmp_path / "events"), "PATH": path}
    client = start(options={"inlayHints": True}, env=env)
    assert client.loaded()["state"] == "ready"

    lines = [f"frobnicate -p {SECRET}", "tar -xf $(frobnicate)", f"{tmp_path}/tar", "cp -r a b"]
    for cursor in client.open("".join(f"‸{line}\n" for line in lines)):
        assert client.hover(cursor)
        assert client.actions(cursor)
    assert client.hints()

    events = (tmp_path / "events").read_text().splitlines()
    imported = {event.split("'")[1].split(".")[0] for event in events if event.startswith("import")}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "transformers"}
    # The event loop wakes itself through one pair of local sockets, which have no address.
    assert [e for e in events if not e.startswith("import")] == ["socket.__new__ 1"] * 2
    assert psutil.Process(client.process.pid).net_connections("inet") == []
    assert not (tmp_path / "ran").exists()
    assert client.log() == ""


def test_a_fault_costs_one_request_and_logs_no_script_text(start, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SABOTEUR)
    client = start(env={"PYTHONPATH": str(tmp_path)})
    [cursor] = client.open(f"‸mkdir {SECRET}")
    with pytest.raises(ResponseError, match="internal error") as caught:
        client.hover(cursor)
    client.notify("textDocument/didOpen", {"textDocument": {"uri": URI, "text": SECRET}})
    client.notify("textDocument/didSave", {"textDocument": {"uri": URI}, "text": SECRET})
    assert client.actions(cursor, triggerKind=2)
    assert "ValueError" in client.log()
    assert "noise from a native library" in client.log()
    assert SECRET not in client.log() + str(caught.value) + str(client.received)
