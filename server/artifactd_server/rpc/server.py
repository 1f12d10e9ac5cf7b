"""Assembling one process's gRPC server, and draining it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2_grpc

from artifactd.v1.service_pb2_grpc import add_ArtifactServiceServicer_to_server

from .. import limits
from ..credentials import TlsFiles
from ..errors import ConfigError
from ..reloading import Reloading
from ..service.service import Service
from ..settings import Settings
from ..telemetry import SERVICE
from .health import Health
from .interceptor import Interceptor
from .reflection import add_reflection
from .servicer import Servicer

# Time for clients to hear NOT_SERVING, and for calls and replies that are in transit to arrive.
LAME_DUCK_SECONDS = 0.25


class Server:
    """The service, health and reflection, on some addresses."""

    def __init__(
        self, settings: Settings, service: Service, tls: Reloading[TlsFiles] | None, addresses: Sequence[str]
    ) -> None:
        self._grace = settings.shutdown_grace
        self._service = service
        self.health = Health()
        for handler in logging.root.handlers:
            handler.addFilter(_is_worth_logging)
        interceptor = Interceptor(service, mutual_tls=bool(settings.tls_client_ca))
        self._server = grpc.aio.server(interceptors=[interceptor], options=_options(settings))
        add_ArtifactServiceServicer_to_server(Servicer(service, settings.max_connection_age), self._server)
        health_pb2_grpc.add_HealthServicer_to_server(self.health, self._server)
        add_reflection(self._server, [SERVICE, health.SERVICE_NAME])
        for address in addresses:
            try:
                if tls:
                    self._server.add_secure_port(address, _rotating_credentials(tls))
                else:
                    self._server.add_insecure_port(address)
            except RuntimeError:
                raise ConfigError(f"Cannot listen on {address}. Choose another with --listen.") from None

    async def start(self) -> None:
        await self._server.start()

    async def drain(self) -> None:
        """Turn unhealthy, serve while callers move away, then stop and let the last calls finish."""
        began = time.monotonic()
        self.health.report(is_serving=False)
        self._service.end_watches()
        await asyncio.sleep(min(LAME_DUCK_SECONDS, self._grace / 2))
        await self._until_idle(began + self._grace / 2)
        self.health.end_watches()
        stopping = asyncio.create_task(self._server.stop(max(began + self._grace - time.monotonic(), 0)))
        await asyncio.wait([stopping], timeout=LAME_DUCK_SECONDS)
        await self._until_idle(began + self._grace)
        # Whatever is still open is not a call to the service. It may be an idle reflection stream.
        await self._server.stop(LAME_DUCK_SECONDS)

    async def _until_idle(self, deadline: float) -> None:
        while not self._service.is_idle and time.monotonic() < deadline:
            await asyncio.sleep(0.01)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """gRPC logs a traceback when it cannot send to a caller that has just left."""
    return not (record.exc_info and isinstance(record.exc_info[1], grpc.aio.InternalError))


def _options(settings: Settings) -> list[tuple[str, int]]:
    return [
        ("grpc.so_reuseport", settings.workers > 1),
        ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
        # With this probe on, gRPC widens its windows and buffers whole requests before they are admitted.
        ("grpc.http2.bdp_probe", 0),
        # Past these limits, gRPC cancels calls before we see them. They are high so that callers get our
        # OVERLOADED instead, which tells them more.
        ("grpc.server.max_pending_requests", 20_000),
        ("grpc.server.max_pending_requests_hard_limit", 30_000),
        # By default, a client that pings more than once in five minutes is disconnected.
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.http2.min_ping_interval_without_data_ms", 50),
        ("grpc.keepalive_time_ms", 120_000),
        ("grpc.max_connection_age_ms", int(settings.max_connection_age * 1000)),
        ("grpc.max_connection_age_grace_ms", 120_000),
    ]


def _rotating_credentials(tls: Reloading[TlsFiles]) -> grpc.ServerCredentials:
    in_use = tls.value

    def configuration() -> grpc.ServerCertificateConfiguration:
        return grpc.ssl_server_certificate_configuration([(in_use.key, in_use.cert)], in_use.client_ca)

    def before_handshake() -> Any:
        nonlocal in_use
        if in_use is tls.value:
            return None
        in_use = tls.value
        return configuration()

    return grpc.dynamic_ssl_server_credentials(configuration(), before_handshake, bool(in_use.client_ca))
