"""JSON-RPC on pygls, with the protocol's life cycle and without pygls's own workspace.

That workspace splits lines at form feeds, reads unopened documents from disk and would hold a
second copy of every script.
"""

import asyncio
import contextlib
import json
import os
import threading
from enum import Enum, EnumType
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcParseError,
    JsonRpcServerNotInitialized,
)
from pygls.io_ import StdoutWriter, run_async
from pygls.protocol import JsonRPCProtocol, default_converter

from bash2com.lsp import faults


def tolerant_converter() -> Any:
    """Keeps a value that an enumeration lacks, since a newer client may send one."""

    def member(value: Any, enumeration: type[Enum]) -> Any:
        try:
            return enumeration(value)
        except ValueError:
            return value

    converter = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, EnumType):
            converter.register_structure_hook(kind, member)
    return converter


class Protocol(JsonRPCProtocol):
    started = False
    stopped = False

    def get_message_type(self, method: str) -> type[Any] | None:
        known = types.METHOD_TO_TYPES.get(method)
        return known[0] if known else None

    def get_result_type(self, method: str) -> type[Any] | None:
        known = types.METHOD_TO_TYPES.get(method)
        return known[1] if known else None

    def structure_message(self, data: dict[str, Any]) -> Any:
        """Answer a request that cannot be read, for which pygls would leave the client waiting."""
        if "jsonrpc" in data and "method" in data and data["method"] not in types.METHOD_TO_TYPES:
            data["params"] = None  # No method outside the protocol takes any.
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                self._refuse(data["id"], JsonRpcInvalidParams())
            raise

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        serving = not self.stopped and (self.started or method == types.INITIALIZE)
        if isinstance(message, dict | list | str | int | float | None):
            self._refuse(None, JsonRpcInvalidRequest())
        elif method == types.INITIALIZE and self.started:
            self._refuse(message.id, JsonRpcInvalidRequest("The server is initialised already."))
        elif serving or method in (None, types.EXIT):
            super().handle_message(message)
        elif hasattr(message, "id") and self.stopped:
            self._refuse(message.id, JsonRpcInvalidRequest("The server has shut down."))
        elif hasattr(message, "id"):
            self._refuse(message.id, JsonRpcServerNotInitialized())

    def _refuse(self, request: int | str | None, error: JsonRpcException) -> None:
        # lsprotocol would leave out a null `id`, which JSON-RPC requires.
        details = {"code": error.code, "message": error.message}
        body = json.dumps({"jsonrpc": self.VERSION, "id": request, "error": details})
        assert self.writer is not None
        self.writer.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())

    def _failed(self, error: Exception, _: object) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError):
            self._refuse(None, JsonRpcParseError())
        else:
            faults.log(error)

    async def run(self, source: int, output: BinaryIO, stop: threading.Event) -> None:
        """Handle messages from the descriptor `source` until it ends or `stop` is set."""
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(
            lambda _, details: faults.log(details.get("exception", RuntimeError()))
        )
        reader = _Reader()
        threading.Thread(target=reader.pump, args=(source, loop), daemon=True).start()
        self.set_writer(StdoutWriter(output))
        # The input may end in the middle of a message, and the output may close at any time.
        with contextlib.suppress(asyncio.IncompleteReadError, BrokenPipeError):
            await run_async(stop, reader, self, error_handler=self._failed)


class _Reader(asyncio.StreamReader):
    """Costs one change of thread for a message, where pygls's reader costs two for every line."""

    def pump(self, source: int, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            with contextlib.suppress(OSError):
                while chunk := os.read(source, 1 << 16):
                    loop.call_soon_threadsafe(self.feed_data, chunk)
            loop.call_soon_threadsafe(self.feed_eof)

    async def readexactly(self, n: int) -> bytes:
        # The previous request must take its snapshot before the next edit is applied.
        await asyncio.sleep(0)
        return await super().readexactly(n)
