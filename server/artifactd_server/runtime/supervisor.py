"""Keeping several workers alive. Each is a fresh interpreter, since gRPC does not survive a fork."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe

from ..credentials import Credentials
from ..errors import ConfigError
from ..settings import Settings
from ..telemetry import log
from .lifecycle import Lifecycle

# The least time between starts, so that a worker that cannot start does not spin.
RESTART_SECONDS = 1


class _Worker:
    def __init__(self, briefing: object, environment: dict[str, str]) -> None:
        self._link, theirs = Pipe()
        with theirs:
            # -P keeps the working directory off the import path.
            command = [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())]
            self.process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=environment)
        with suppress(OSError):
            self._link.send(briefing)
        self.born = time.monotonic()
        self.is_serving = False
        self.problem = ""

    def has_died(self) -> bool:
        died = self.process.poll() is not None
        with suppress(EOFError, OSError):
            if not self.is_serving and self._link.poll():
                self.problem = self._link.recv() or ""
                self.is_serving = not self.problem
        self.is_serving &= not died
        return died


class Supervisor:
    def __init__(
        self, settings: Settings, credentials: Credentials, addresses: Sequence[str], metrics_dir: str | None
    ) -> None:
        self._settings = settings
        environment = {**os.environ, **({"PROMETHEUS_MULTIPROC_DIR": metrics_dir} if metrics_dir else {})}
        self._spawn = partial(_Worker, (settings, credentials, addresses), environment)
        self._workers: list[_Worker] = []

    @property
    def is_serving(self) -> bool:
        return any(worker.is_serving for worker in self._workers)

    def run(self, lifecycle: Lifecycle, on_started: Callable[[], None]) -> None:
        try:
            self._workers = [self._spawn() for _ in range(self._settings.workers)]
            while not all(worker.is_serving for worker in self._workers):
                if not lifecycle.keep_going():
                    return
                for worker in self._workers:
                    if worker.has_died():
                        raise ConfigError(worker.problem or "A worker died at start-up. Its output is above.")
            on_started()
            while lifecycle.keep_going():
                self._replace_the_dead()
        finally:
            self._stop()

    def _replace_the_dead(self) -> None:
        for index, worker in enumerate(self._workers):
            if worker.has_died() and time.monotonic() > worker.born + RESTART_SECONDS:
                process = worker.process
                log.event(
                    "error", "worker_died", pid=process.pid, status=process.returncode, message=worker.problem
                )
                self._workers[index] = self._spawn()

    def _stop(self) -> None:
        deadline = time.monotonic() + self._settings.shutdown_grace + 4
        for worker in self._workers:
            worker.process.terminate()
        for worker in self._workers:
            try:
                worker.process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                worker.process.kill()
