"""A small editor that drives a language server's real process, for tests and benchmarks."""

import json
import os
import re
import select
import subprocess
import sys
import tempfile
from pathlib import Path

SERVER = [str(Path(sys.executable).with_name("bash2com-lsp")), "--stdio"]
URI = "file:///scripts/example.sh"
CURSOR = "‸"
CAPABLE = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "codeAction": {"dataSupport": True, "resolveSupport": {"properties": ["edit"]}},
    },
    "workspace": {
        "applyEdit": True,
        "workspaceEdit": {"documentChanges": True},
        "inlayHint": {"refreshSupport": True},
    },
    "window": {"workDoneProgress": True},
    "experimental": {"bash2comStatus": True},
}
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_PATIENCE_SECONDS = 120


class ResponseError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Client:
    """Keeps its own copy of each document, and counts positions in its own way."""

    def __init__(self, command=SERVER, env=None, cwd=None):
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
        self.encoding = "utf-16"
        self.configuration = None
        self.texts, self.versions = {}, {}
        self.received = []  # The server's own requests and notifications.
        self._responses = {}
        self._buffer = b""
        self._last_id = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        for stream in (self.process.stdout, self.process.stdin, self._log):
            stream.close()

    def initialize(self, capabilities=CAPABLE, options=None, **params):
        params |= {"capabilities": capabilities, "initializationOptions": options}
        result = self.request("initialize", {"processId": None, "rootUri": None} | params)
        self.encoding = result["capabilities"].get("positionEncoding", "utf-16")
        self.notify("initialized", {})
        return result

    def log(self):
        return os.pread(self._log.fileno(), 1 << 24, 0).decode(errors="replace")

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method, params=None):
        self.send({"method": method} | ({} if params is None else {"params": params}))

    def start(self, method, params=None):
        self._last_id += 1
        message = {"id": self._last_id, "method": method}
        self.send(message | ({} if params is None else {"params": params}))
        return self._last_id

    def result(self, request):
        while request not in self._responses:
            self._receive()
        response = self._responses.pop(request)
        if "error" in response:
            raise ResponseError(response["error"])
        return response["result"]

    def request(self, method, params=None):
        return self.result(self.start(method, params))

    def expect(self, method, accept=lambda params: True):
        """Wait for a message from the server, and take it off the list."""
        while True:
            for message in self.received:
                if message["method"] == method and accept(message.get("params")):
                    self.received.remove(message)
                    return message.get("params")
            self._receive()

    def loaded(self):
        return self.expect("bash2com/status", lambda status: status["state"] != "loading")

    def take(self, method):
        """All that the server has sent of one kind so far."""
        self.request("bash2com/status")
        taken = [m.get("params") for m in self.received if m["method"] == method]
        self.received = [m for m in self.received if m["method"] != method]
        return taken

    def messages(self):
        return [params["message"] for params in self.take("window/showMessage")]

    def configure(self, **settings):
        self.notify("workspace/didChangeConfiguration", {"settings": {"bash2com": settings}})

    def open(self, marked, uri=URI, language="shellscript"):
        """Open a text, and return the offsets that were marked in it."""
        text = marked.replace(CURSOR, "")
        self.texts[uri], self.versions[uri] = text, 1
        item = {"uri": uri, "languageId": language, "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})
        return [match.start() - n for n, match in enumerate(re.finditer(CURSOR, marked))]

    def close(self, uri=URI):
        del self.texts[uri]
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def edit(self, start, end, new_text, uri=URI):
        change = {"range": self.range(start, end, uri), "text": new_text}
        self.change([change], self.texts[uri][:start] + new_text + self.texts[uri][end:], uri)

    def change(self, changes, result, uri=URI):
        self.texts[uri] = result
        self.versions[uri] += 1
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def position(self, offset, uri=URI):
        text = self.texts[uri]
        codec, size = _UNITS[self.encoding]
        head = text[text.rfind("\n", 0, offset) + 1 : offset].encode(codec, "surrogatepass")
        return {"line": text.count("\n", 0, offset), "character": len(head) // size}

    def offset(self, position, uri=URI):
        lines = self.texts[uri].split("\n")
        codec, size = _UNITS[self.encoding]
        head = lines[position["line"]].encode(codec)[: position["character"] * size].decode(codec)
        return sum(len(line) + 1 for line in lines[: position["line"]]) + len(head)

    def range(self, start, end, uri=URI):
        return {"start": self.position(start, uri), "end": self.position(end, uri)}

    def at(self, offset, uri=URI):
        return {"textDocument": {"uri": uri}, "position": self.position(offset, uri)}

    def hover(self, offset, uri=URI):
        return self.request("textDocument/hover", self.at(offset, uri))

    def actions(self, start, end=None, uri=URI, **context):
        """The code actions on offer, by title."""
        params = {
            "textDocument": {"uri": uri},
            "range": self.range(start, start if end is None else end, uri),
            "context": {"diagnostics": []} | context,
        }
        return {a["title"]: a for a in self.request("textDocument/codeAction", params)}

    def hints(self, uri=URI):
        span = self.range(0, len(self.texts[uri]), uri)
        return self.request("textDocument/inlayHint", {"textDocument": {"uri": uri}, "range": span})

    def edited(self, edit, uri=URI):
        """The text as a workspace edit would leave it."""
        edits = edit["changes"][uri] if "changes" in edit else edit["documentChanges"][0]["edits"]
        text = self.texts[uri]
        for item in reversed(edits):
            start, end = (self.offset(item["range"][side], uri) for side in ("start", "end"))
            text = text[:start] + item["newText"] + text[end:]
        return text

    def _receive(self):
        while b"\r\n\r\n" not in self._buffer:
            self._fill()
        header, self._buffer = self._buffer.split(b"\r\n\r\n", 1)
        length = int(re.match(rb"Content-Length: (\d+)", header)[1])
        while len(self._buffer) < length:
            self._fill()
        message, self._buffer = json.loads(self._buffer[:length]), self._buffer[length:]
        if "method" not in message:
            self._responses[message["id"]] = message
            return
        self.received.append(message)
        if "id" in message:
            results = {
                "workspace/configuration": [self.configuration],
                "workspace/applyEdit": {"applied": True},
                "window/showDocument": {"success": True},
            }
            self.send({"id": message["id"], "result": results.get(message["method"])})

    def _fill(self):
        if not select.select([self.process.stdout], [], [], _PATIENCE_SECONDS)[0]:
            raise TimeoutError(f"The server does not answer.\n{self.log()}")
        chunk = os.read(self.process.stdout.fileno(), 1 << 16)
        if not chunk:
            raise EOFError(f"The server has ended.\n{self.log()}")
        self._buffer += chunk
