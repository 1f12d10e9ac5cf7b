"""The service, on a server."""

import asyncio
import os
import re
import shlex
import sys
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import click
import grpc

from artifactd.v1.service_pb2_grpc import ArtifactServiceStub

from ..addresses import is_local
from ..errors import ConfigError
from ..settings import Connection
from ..text import one_line
from .failures import CallFailed

# A watch gets a reply every 30 seconds at least.
_SILENCE_SECONDS = 75


class RemoteService:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        token = (connection.token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise click.UsageError("The token is not one line of ASCII.")
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._channel = _channel(connection)
        self._stub = ArtifactServiceStub(self._channel)

    async def call(self, method: str, request: Any) -> Any:
        try:
            send = getattr(self._stub, method)
            return await send(request, timeout=self._connection.timeout, metadata=self._metadata)
        except grpc.aio.AioRpcError as error:
            raise self._explained(error) from None

    async def watch(self, request: Any, take: Callable[[Any], Awaitable[None]]) -> None:
        stream: Any = self._stub.WatchArtifacts(request, metadata=self._metadata)
        try:
            while (reply := await asyncio.wait_for(stream.read(), _SILENCE_SECONDS)) is not grpc.aio.EOF:
                await take(reply)
        except grpc.aio.AioRpcError as error:
            raise self._explained(error) from None
        except TimeoutError:
            raise CallFailed("UNAVAILABLE", f"{self._connection.server} has gone silent.") from None
        finally:
            stream.cancel()

    async def close(self) -> None:
        await self._channel.close()

    def _explained(self, error: Any) -> CallFailed:
        from google.rpc.error_details_pb2 import ErrorInfo
        from google.rpc.status_pb2 import Status

        info, rich = ErrorInfo(), error.trailing_metadata().get("grpc-status-details-bin", b"")
        if any(detail.Unpack(info) for detail in Status.FromString(rich).details):
            flags = {
                key: value == "true" for key, value in info.metadata.items() if value in ("true", "false")
            }
            return CallFailed(info.reason, error.details(), info.metadata["hint"], flags)
        if error.code() is grpc.StatusCode.UNAVAILABLE:
            cause = f"No server answers at {self._connection.server}: {error.details()}"
            return CallFailed("UNAVAILABLE", cause, _no_server_hint())
        is_late = error.code() is grpc.StatusCode.DEADLINE_EXCEEDED
        return CallFailed(error.code().name, error.details(), "Raise --timeout." if is_late else "")


def _no_server_hint() -> str:
    hint = "Start one with `artifactd serve`, or check --server and the --tls options."
    kept, words = [], iter(sys.argv[1:])
    for word in words:
        # An address would clash with --no-server, and a token or a URL's query must not be shown.
        if word in ("--server", "--token"):
            next(words, None)
        elif not word.startswith(("--server=", "--token=")):
            kept.append(re.sub(r"(https?://[^?]*)\?.*", r"\1?...", word))
    command = one_line(shlex.join(["artifactd", *kept, "--no-server"]))
    return hint if kept[:1] == ["mcp"] else f"{hint} Or do without: {command}"


def _channel(connection: Connection) -> grpc.aio.Channel:
    options: list[tuple[str, Any]] = [
        ("grpc.max_receive_message_length", -1),
        ("grpc.max_reconnect_backoff_ms", 2000),
        ("grpc.service_config", files("artifactd.v1").joinpath("service_config.json").read_text()),
    ]
    if bool(connection.tls_cert) != bool(connection.tls_key):
        raise click.UsageError("--tls-cert and --tls-key go together.")
    if connection.tls or connection.tls_ca or connection.tls_cert:
        ca = (
            connection.tls_ca
            or os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH")
            or os.environ.get("SSL_CERT_FILE")
        )
        pems = map(_pem, (ca, connection.tls_key, connection.tls_cert))
        return grpc.aio.secure_channel(connection.server, grpc.ssl_channel_credentials(*pems), options)
    if connection.token and not connection.trust_network and not is_local(connection.server, "--server"):
        raise click.UsageError(
            "The token would cross the network unencrypted. Add --tls, or --trust-network."
        )
    # A proxy from the environment would see the call, and any token, in the clear.
    return grpc.aio.insecure_channel(connection.server, [*options, ("grpc.enable_http_proxy", 0)])


def _pem(path: str | None) -> bytes | None:
    try:
        return Path(path).read_bytes() if path else None
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from None
