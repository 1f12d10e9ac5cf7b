"""A process that serves calls. Run as a module, it is one of a supervisor's children."""

import gc
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from ..credentials import Credentials
from ..errors import ConfigError
from ..rpc.server import Server
from ..settings import Settings
from ..telemetry import log
from .lifecycle import Lifecycle

# With collections made rare below, the cycles that calls leave behind would pile up for many minutes.
COLLECT_SECONDS = 10


def work(
    settings: Settings,
    credentials: Credentials,
    addresses: Sequence[str],
    lifecycle: Lifecycle,
    on_started: Callable[[], None],
) -> None:
    server = Server(settings, credentials, addresses)
    server.health.report(lifecycle.is_ready)
    # Parsed JSON has no cycles, yet by default a large document sets off hundreds of collections.
    gc.freeze()
    gc.set_threshold(50_000, 50, 100)
    # A small call gives up the GIL a dozen times. Beside a large one, it waits this long each time.
    sys.setswitchinterval(0.001)
    server.start()
    on_started()
    collected = time.monotonic()
    while lifecycle.keep_going():
        server.health.report(lifecycle.is_ready)
        if time.monotonic() > collected + COLLECT_SECONDS:
            gc.collect()
            collected = time.monotonic()
    server.drain()


def _child(parent: Connection) -> None:
    settings, credentials, addresses = parent.recv()
    credentials.watch()
    lifecycle = Lifecycle(settings)

    def stop_with_parent() -> None:
        with suppress(EOFError, OSError):
            parent.recv()  # Nothing more is sent. This ends when the parent does, however it dies.
        if settings.metrics_listen:
            shutil.rmtree(os.environ["PROMETHEUS_MULTIPROC_DIR"], ignore_errors=True)
        lifecycle.stop()

    def on_started() -> None:
        threading.Thread(target=stop_with_parent, name="parent", daemon=True).start()
        with suppress(OSError):
            parent.send(None)

    try:
        work(settings, credentials, addresses, lifecycle, on_started)
    except ConfigError as error:
        parent.send(str(error))


if __name__ == "__main__":
    log.start()
    try:
        _child(Connection(int(sys.argv[1])))
    finally:
        log.flush()
