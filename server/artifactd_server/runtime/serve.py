"""`artifactd serve`, from checking the flags to the last call."""

import os
import threading
from contextlib import ExitStack
from tempfile import TemporaryDirectory

from .. import __version__
from ..addresses import is_local
from ..credentials import Credentials
from ..errors import ConfigError
from ..guard.writing import check_export_roots
from ..remote.origins import Origins
from ..settings import Settings
from ..telemetry import log
from .lifecycle import Lifecycle
from .listener import claim


def serve(settings: Settings) -> None:
    credentials = Credentials(settings)
    _check(settings)
    log.start()
    credentials.watch()
    with ExitStack() as stack:
        stack.callback(log.flush)
        addresses = stack.enter_context(claim(settings.listen, settings.workers))
        lifecycle, started = Lifecycle(settings), threading.Event()
        supervisor = metrics_dir = metrics_address = None
        # Each branch imports its own libraries: a supervisor needs no gRPC, and most servers no probes.
        if settings.workers > 1:
            from .supervisor import Supervisor

            if settings.metrics_listen:
                metrics_dir = stack.enter_context(TemporaryDirectory(prefix="artifactd-metrics-"))
            supervisor = Supervisor(settings, credentials, addresses, metrics_dir)

        def is_ready() -> bool:
            return lifecycle.is_ready and (supervisor.is_serving if supervisor else started.is_set())

        if settings.metrics_listen:
            from .probes import serve_probes

            metrics_address = serve_probes(settings.metrics_listen, is_ready, metrics_dir)

        def on_started() -> None:
            started.set()
            place = {"address": addresses[0], "metrics_address": metrics_address, "pid": os.getpid()}
            log.event(
                "info", "listening", **place, artifact_root=settings.artifact_root.path, version=__version__
            )
            log.flush()

        if supervisor:
            supervisor.run(lifecycle, on_started)
        else:
            from .worker import work

            work(settings, credentials, addresses, lifecycle, on_started)
        log.event("info", "stopped")


def _check(settings: Settings) -> None:
    """Refuse bad flags before anything listens."""
    check_export_roots(settings.export_roots, settings.readable_roots)
    Origins(settings.allow_origins)
    is_protected = settings.tls_cert and (settings.token_file or settings.tls_client_ca)
    if not (is_local(settings.listen, "--listen") or is_protected or settings.trust_network):
        raise ConfigError(
            f"--listen {settings.listen} is open to the network. Add --tls-cert and --tls-key with "
            "--token-file or --tls-client-ca, or --trust-network if a mesh proxy guards this port."
        )
