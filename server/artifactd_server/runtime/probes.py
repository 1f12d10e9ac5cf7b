"""The HTTP side door: /metrics, /healthz and /readyz."""

import threading
from collections.abc import Callable
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client import REGISTRY, CollectorRegistry, MetricsHandler, disable_created_metrics
from prometheus_client.multiprocess import MultiProcessCollector

from ..addresses import endpoints
from ..errors import ConfigError


def serve_probes(address: str, is_ready: Callable[[], bool], workers_dir: str | None) -> str:
    """Start answering, and return the address. `workers_dir` holds the workers' metrics, if any."""
    endpoint = min(endpoints(address, "--metrics-listen"))
    disable_created_metrics()  # type: ignore[no-untyped-call]

    class Handler(MetricsHandler):
        timeout = 10
        registry = CollectorRegistry() if workers_dir else REGISTRY

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                return super().do_GET()
            status = {"/healthz": 200, "/readyz": 200 if is_ready() else 503}.get(path, 404)
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{self.responses[status][0]}\n".encode())
            return None

    class Server(ThreadingTCPServer):
        address_family = endpoint.family
        allow_reuse_address = daemon_threads = True
        request_queue_size = 64

        def handle_error(self, *_: Any) -> None:
            """A prober that hangs up early is no event."""

    if workers_dir:
        MultiProcessCollector(Handler.registry, workers_dir)  # type: ignore[no-untyped-call]
    try:
        server = Server((endpoint.host, endpoint.port), Handler)
    except OSError as error:
        raise ConfigError(
            f"Cannot listen on {address}: {error.strerror}. Choose another --metrics-listen."
        ) from None
    threading.Thread(target=server.serve_forever, name="probes", daemon=True).start()
    return str(endpoint._replace(port=server.server_address[1]))
