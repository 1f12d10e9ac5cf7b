"""A process that serves calls. Run as a module, it is one of a supervisor's children."""

import asyncio
import ctypes
import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

import uvloop

from ..addresses import endpoints, unix_path
from ..credentials import Credentials
from ..errors import ConfigError
from ..guard.mounts import MOUNTS
from ..remote.origins import Origins
from ..rpc.server import Server
from ..service.identity import Identities
from ..service.service import Service
from ..settings import Settings
from ..telemetry import log
from ..telemetry.recorder import Counts, Recorder
from . import SILENT_SECONDS, TICK_SECONDS, Report

_M_ARENA_MAX = -8  # From malloc.h.


class Worker:
    """One event loop, with the service and a gRPC server on it."""

    def __init__(self, settings: Settings, credentials: Credentials, addresses: Sequence[str]) -> None:
        self._settings = settings
        self._credentials = credentials
        self._addresses = addresses
        self._recorder = Recorder(is_behind_proxy=settings.trust_network)
        self._stopping = asyncio.Event()
        self._is_serving = False
        self._ticked = time.monotonic()

    def is_alive(self) -> bool:
        return time.monotonic() < self._ticked + SILENT_SECONDS

    def is_ready(self) -> bool:
        return self._is_serving and self.is_alive()

    def counts(self) -> Counts:
        return dict(self._recorder.counts)

    def child_pids(self) -> list[int]:
        return []

    def stop(self) -> None:
        self._stopping.set()

    def run(self, on_started: Callable[[], None]) -> None:
        # docs/performance.md has what each of these settings earns.
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_ARENA_MAX, 1)  # Or glibc keeps what each thread has freed for that thread alone.
        gc.set_threshold(20_000)  # Parsed documents have many containers, and no cycles.
        # The event loop waits this long for a parsing thread to release the GIL, many times in each call.
        sys.setswitchinterval(0.001)
        uvloop.run(self._serve(on_started))
        self._recorder.close()

    async def _serve(self, on_started: Callable[[], None]) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self.stop)
        grants = self._settings.grants
        origins = Origins(grants.allow_origins, self._credentials.origin_headers)
        service = Service(grants, origins, self._identities(), self._recorder)
        server = Server(self._settings, service, self._credentials.tls, self._addresses)
        ticking = asyncio.create_task(self._tick(service, server))
        await asyncio.sleep(0)  # So that health is right from the first call.
        await server.start()
        on_started()
        await self._stopping.wait()
        self._is_serving = False
        await server.drain()
        ticking.cancel()
        await service.close()

    async def _tick(self, service: Service, server: Server) -> None:
        reported: list[str] = []
        while True:
            if (unusable := service.unusable_roots()) != reported:
                log.event("error" if unusable else "info", "roots", missing=unusable)
                reported = unusable
            self._is_serving = not unusable and not self._stopping.is_set()
            server.health.report(self._is_serving)
            service.review_watches()
            self._ticked = time.monotonic()
            await asyncio.sleep(TICK_SECONDS)

    def _identities(self) -> Identities:
        settings = self._settings
        if settings.token_file or settings.tls_client_ca or settings.trust_network:
            return Identities(self._credentials.tokens)
        # A Unix socket has permissions of its own.
        tcp = [address for address in self._addresses if unix_path(address) is None]
        return Identities(private=[one for address in tcp for one in endpoints(address, "--listen")])


def _child(parent: Connection) -> None:
    (settings, credentials, addresses), mounts = parent.recv()
    MOUNTS.recall(mounts)
    credentials.watch()

    def answer_parent() -> None:
        """Report to the supervisor. This runs on the event loop, so a report shows that it is not stuck."""
        try:
            parent.recv()
            parent.send(Report(worker.is_ready(), worker.counts()))
        except (EOFError, OSError):  # The parent is gone, however it ended.
            asyncio.get_running_loop().remove_reader(parent)
            worker.stop()

    try:
        worker = Worker(settings, credentials, addresses)
        worker.run(on_started=lambda: asyncio.get_running_loop().add_reader(parent, answer_parent))
    except ConfigError as error:
        with suppress(OSError):
            parent.send(Report(False, {}, problem=str(error)))


if __name__ == "__main__":
    log.start()
    _child(Connection(int(sys.argv[1])))
    log.flush()
    os._exit(0)  # A thread that a dead mount has hung would block a normal exit.
