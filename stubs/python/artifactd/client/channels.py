"""The two transports to a server: over `grpc`, and over `grpc.aio`."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from ..v1.service_pb2_grpc import ArtifactServiceStub
from .connection import Connection
from .errors import ArtifactError

# The server sends a watch a reply at least every 30 seconds, so this much silence means a dead connection.
SILENCE_SECONDS = 75.0

_HINTS = {
    "UNAVAILABLE": "Start one with `artifactd serve`, or check the address and the TLS options.",
    "DEADLINE_EXCEEDED": "Retry, or raise the timeout.",
    "RESOURCE_EXHAUSTED": "Keep a request to 8 MiB.",
    "UNIMPLEMENTED": "Check the address, and upgrade the server if it is older than this client.",
}


class BlockingChannel:
    """The transport over `grpc`. Its coroutines block and never suspend. Threads may share it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._channel = connection.channel(grpc)
        self._stub: Any = ArtifactServiceStub(self._channel)

    async def call(self, method: str, request: Any) -> Any:
        send = getattr(self._stub, method)
        try:
            return send(request, timeout=self._connection.timeout, metadata=self._connection.metadata)
        except grpc.RpcError as error:
            raise _explained(error, self._connection) from None

    async def watch(self, request: Any) -> AsyncGenerator[Any, None]:
        stream = self._stub.WatchArtifacts(request, metadata=self._connection.metadata)
        try:
            while True:
                timer = threading.Timer(SILENCE_SECONDS, stream.cancel)
                timer.daemon = True
                timer.start()
                try:
                    reply = next(stream, None)
                finally:
                    timer.cancel()
                if reply is None:
                    return
                yield reply
        except grpc.RpcError as error:
            raise _explained(error, self._connection) from None
        finally:
            stream.cancel()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self._channel.close()


class AsyncChannel:
    """The transport over `grpc.aio`. It connects at its first call, so as to use that call's event loop."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._channel: Any = None
        self._stub: Any = None

    async def call(self, method: str, request: Any) -> Any:
        try:
            send = self._method(method)
            return await send(request, timeout=self._connection.timeout, metadata=self._connection.metadata)
        except grpc.RpcError as error:
            raise _explained(error, self._connection) from None

    async def watch(self, request: Any) -> AsyncGenerator[Any, None]:
        stream = self._method("WatchArtifacts")(request, metadata=self._connection.metadata)
        try:
            while True:
                async with asyncio.timeout(SILENCE_SECONDS):
                    reply = await stream.read()
                if reply is grpc.aio.EOF:
                    return
                yield reply
        except grpc.RpcError as error:
            raise _explained(error, self._connection) from None
        except TimeoutError:
            cause = f"{self._connection.server} has gone silent."
            raise ArtifactError("UNAVAILABLE", cause, "Connect again.") from None
        finally:
            stream.cancel()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        if self._channel:
            await self._channel.close()

    def _method(self, name: str) -> Any:
        if self._channel is None:
            self._channel = self._connection.channel(grpc.aio)
            self._stub = ArtifactServiceStub(self._channel)
        return getattr(self._stub, name)


def _explained(error: Any, connection: Connection) -> ArtifactError:
    from google.rpc.error_details_pb2 import ErrorInfo  # Only a failure needs them.
    from google.rpc.status_pb2 import Status

    info, trailers = ErrorInfo(), dict(list(error.trailing_metadata() or ()))
    with suppress(DecodeError):
        details = Status.FromString(trailers.get("grpc-status-details-bin", b"")).details
        if any(detail.Unpack(info) for detail in details):
            flags = {key: text == "true" for key, text in info.metadata.items() if text in ("true", "false")}
            return ArtifactError(
                info.reason, error.details(), info.metadata["hint"], info.metadata["run_id"], flags
            )
    reason, cause = error.code().name, error.details() or ""
    if reason == "UNAVAILABLE":
        cause = f"No server answers at {connection.server}: {cause}"
    return ArtifactError(reason, cause, _HINTS.get(reason, "Check the server, and any proxy before it."))
