"""The HTTP side door: /metrics, /healthz and /readyz."""

import socket
import threading
from socketserver import ThreadingTCPServer
from typing import Any, Protocol

from prometheus_client import PROCESS_COLLECTOR, REGISTRY, MetricsHandler

from ..addresses import endpoints
from ..errors import ConfigError
from ..telemetry.metrics import Metrics, ProcessMetrics
from ..telemetry.recorder import Counts


class Workers(Protocol):
    """The one worker, or all of a supervisor's. These are called from other threads."""

    def is_alive(self) -> bool: ...

    def is_ready(self) -> bool: ...

    def counts(self) -> Counts: ...

    def child_pids(self) -> list[int]: ...


def serve_probes(address: str, workers: Workers) -> str:
    """Start answering, and return the address. A thread does it, to be able to report a stuck event loop."""
    endpoint = min(endpoints(address, "--metrics-listen"))
    probes = {"/healthz": workers.is_alive, "/readyz": workers.is_ready}
    REGISTRY.unregister(PROCESS_COLLECTOR)
    REGISTRY.register(ProcessMetrics(workers.child_pids))
    REGISTRY.register(Metrics(workers.counts, workers.is_ready))

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path in probes:
                self._answer(200 if probes[path]() else 503)
            else:
                self._answer(404)

        def _answer(self, status: int) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{self.responses[status][0]}\n".encode())

    class Server(ThreadingTCPServer):
        address_family = endpoint.family
        allow_reuse_address = daemon_threads = True
        request_queue_size = 64

        def server_bind(self) -> None:
            if endpoint.host == "::":
                self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
            super().server_bind()

        def handle_error(self, *_: Any) -> None:
            """A prober that hangs up early is no event."""

    try:
        server = Server((endpoint.host, endpoint.port), Handler)
    except OSError as error:
        raise ConfigError(
            f"Cannot listen on {address}: {error.strerror}. Choose another --metrics-listen."
        ) from None
    threading.Thread(target=server.serve_forever, name="probes", daemon=True).start()
    return str(endpoint._replace(port=server.server_address[1]))
