"""`artifactd serve`, from checking the flags to the last call."""

import os
import signal
from typing import TYPE_CHECKING, NoReturn

from .. import __version__
from ..addresses import is_local
from ..credentials import Credentials
from ..errors import ConfigError
from ..settings import Settings
from ..telemetry import log
from .listener import claim

if TYPE_CHECKING:
    from .supervisor import Supervisor
    from .worker import Worker


def serve(settings: Settings) -> NoReturn:
    # SIGHUP asks for a reload, but our files reload by themselves, so ignore it. Workers inherit this.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    credentials = Credentials(settings)
    _check_listener(settings)
    log.start()
    credentials.watch()
    with claim(settings.listen, settings.workers) as addresses:
        workers, metrics_address = _workers(settings, credentials, addresses), None
        if settings.metrics_listen:
            from .probes import serve_probes  # Most servers have no probes, and need not load their library.

            metrics_address = serve_probes(settings.metrics_listen, workers)

        def on_started() -> None:
            place = {"address": addresses[0], "metrics_address": metrics_address, "pid": os.getpid()}
            store = ",".join(root.path for root in settings.grants.artifact_roots)
            log.event("info", "listening", **place, artifact_root=store, version=__version__)
            log.flush()

        workers.run(on_started)
    log.event("info", "stopped")
    log.flush()
    os._exit(0)  # A thread that a dead mount has hung would block a normal exit.


def _workers(settings: Settings, credentials: Credentials, addresses: list[str]) -> "Supervisor | Worker":
    # Each is imported only if it is needed: a supervisor has no use for gRPC.
    if settings.workers > 1:
        from .supervisor import Supervisor

        return Supervisor(settings, credentials, addresses)
    from .worker import Worker

    return Worker(settings, credentials, addresses)


def _check_listener(settings: Settings) -> None:
    is_protected = settings.tls_cert and (settings.token_file or settings.tls_client_ca)
    if not (is_local(settings.listen, "--listen") or is_protected or settings.trust_network):
        raise ConfigError(
            f"--listen {settings.listen} is open to the network. Add --tls-cert and --tls-key with "
            "--token-file or --tls-client-ca, or --trust-network if a mesh proxy guards this port."
        )
