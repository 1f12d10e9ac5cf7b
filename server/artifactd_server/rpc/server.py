"""Assembling one process's gRPC server, and draining it."""

import time
from collections.abc import Sequence
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2_grpc

from .. import limits
from ..credentials import Credentials, Reloading, TlsFiles
from ..errors import ConfigError
from ..operations.table import operations
from ..settings import Settings
from ..telemetry import SERVICE
from ..telemetry.recorder import Recorder
from .health import Health
from .pool import ElasticPool
from .reflection import Reflection
from .service import ArtifactService

# Time for watchers to hear NOT_SERVING, and for calls already on the wire to land.
LAME_DUCK_SECONDS = 0.25


class Server:
    def __init__(self, settings: Settings, credentials: Credentials, addresses: Sequence[str]) -> None:
        self._grace = settings.shutdown_grace
        tokens, tls, table = credentials.tokens, credentials.tls, operations(settings)
        self._recorder = Recorder(table, with_metrics=bool(settings.metrics_listen))
        self._service = ArtifactService(table, tokens, bool(settings.tls_client_ca), self._recorder)
        self.health = Health()

        # The default pool is left to health, so that no other load delays it.
        self._server = grpc.server(ElasticPool(limits.THREADS), [self._service], options=_options(settings))
        health_pb2_grpc.add_HealthServicer_to_server(self.health, self._server)
        self._reflection = Reflection(self._server, [SERVICE, health.SERVICE_NAME])
        for address in addresses:
            try:
                if tls:
                    self._server.add_secure_port(address, _rotating_credentials(tls))
                else:
                    self._server.add_insecure_port(address)
            except RuntimeError:
                raise ConfigError(f"Cannot listen on {address}. Choose another with --listen.") from None

    def start(self) -> None:
        self._server.start()

    def drain(self) -> None:
        """Turn unhealthy, serve while callers move away, then stop and let the last calls finish."""
        began = time.monotonic()
        self.health.report(serving=False)
        time.sleep(min(LAME_DUCK_SECONDS, self._grace / 2))
        while not self._service.pool.is_idle and time.monotonic() < began + self._grace / 2:
            time.sleep(0.01)
        left = max(began + self._grace - time.monotonic(), 0)
        stopped = self._server.stop(left)
        self.health.end_watches()
        self._reflection.end_streams()
        stopped.wait(left + 1)
        self._recorder.close()


def _options(settings: Settings) -> list[tuple[str, int]]:
    return [
        ("grpc.so_reuseport", settings.workers > 1),
        ("grpc.max_receive_message_length", limits.REQUEST_BYTES),
        # Past these, gRPC cancels calls that we have not yet seen. OVERLOADED tells callers more.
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
