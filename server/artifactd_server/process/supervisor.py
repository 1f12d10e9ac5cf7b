"""Keeping several workers alive. Each is a fresh interpreter, since gRPC does not survive a fork."""

import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from ..credentials import Credentials
from ..errors import ConfigError
from ..guard.mounts import MOUNTS
from ..settings import Settings
from ..telemetry import log
from ..telemetry.recorder import OPEN_WATCHES, Counts
from . import SILENT_SECONDS, TICK_SECONDS, Report

# The least time between starts, so that a worker that cannot start does not spin.
RESTART_SECONDS = 1
# The server is announced only once every worker has started, so until then they are polled more often.
START_TICK_SECONDS = 0.01
# A frozen worker still gets its share of new connections, so it is replaced.
FROZEN_SECONDS = 3 * SILENT_SECONDS


class _Child:
    def __init__(self, briefing: object) -> None:
        self._link, theirs = Pipe()
        with theirs:
            # -P keeps the working directory off the import path.
            command = [sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())]
            self.process = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        with suppress(OSError):
            self._link.send((briefing, MOUNTS.fullest))  # A new worker must know of a volume that is lost.
        self.born = time.monotonic()
        self.report: Report | None = None
        # Counted in ticks and not by the clock, so that a pause of the whole machine does not make a worker
        # look frozen.
        self.silent_seconds = 0.0
        self._is_asked = False

    @property
    def is_answering(self) -> bool:
        return bool(self.report) and self.silent_seconds < SILENT_SECONDS and self.process.poll() is None

    def poll(self, seconds: float = 0) -> None:
        """Ask for a report, unless one is on its way, and take it if it comes in time."""
        with suppress(EOFError, OSError):
            if not self._is_asked:
                self._is_asked = True
                self._link.send(None)
            if self._link.poll(seconds):
                self.report, self.silent_seconds, self._is_asked = self._link.recv(), 0, False


class Supervisor:
    """Starts the workers, replaces any that dies or freezes, and adds up their reports."""

    def __init__(self, settings: Settings, credentials: Credentials, addresses: Sequence[str]) -> None:
        self._settings = settings
        self._briefing = settings, credentials, addresses
        self._children: list[_Child] = []
        self._counts_of_the_dead: Counter[Any] = Counter()
        self._is_stopping = False
        self._lock = threading.Lock()

    def is_alive(self) -> bool:
        return self._is_stopping or any(child.is_answering for child in self._children)

    def is_ready(self) -> bool:
        reports = [child.report for child in self._children if child.is_answering]
        return not self._is_stopping and any(report and report.is_ready for report in reports)

    def child_pids(self) -> list[int]:
        return [child.process.pid for child in self._children]

    def counts(self) -> Counts:
        with self._lock:
            total, deadline = self._counts_of_the_dead.copy(), time.monotonic() + 1
            for child in self._children:
                if child.is_answering:
                    for _ in range(2):  # The first report may answer an earlier request.
                        child.poll(max(deadline - time.monotonic(), 0))
                total.update(child.report.counts if child.report else {})
        return dict(total)

    def run(self, on_started: Callable[[], None]) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        try:
            self._children = [_Child(self._briefing) for _ in range(self._settings.workers)]
            is_starting = True
            while not self._is_stopping:
                tick = START_TICK_SECONDS if is_starting else TICK_SECONDS
                MOUNTS.lost_points()  # This rereads the mount table if it has changed.
                with self._lock:
                    self._children = [self._tended(child, tick, is_starting) for child in self._children]
                if is_starting and all(child.report and not child.report.problem for child in self._children):
                    is_starting = False
                    on_started()
                time.sleep(tick)
        finally:
            self._end_children()

    def _stop(self, *_: object) -> None:
        self._is_stopping = True

    def _tended(self, child: _Child, seconds: float, is_starting: bool) -> _Child:
        """Check on a child, `seconds` after the last check. Return it, or its replacement."""
        process = child.process
        has_died = process.poll() is not None  # First, so that its last report is not missed.
        child.silent_seconds += seconds
        child.poll()
        report = child.report or Report(False, {})
        if is_starting and (report.problem or has_died) and not self._is_stopping:
            raise ConfigError(report.problem or "A worker died at start-up. Its output is above.")
        if child.silent_seconds > FROZEN_SECONDS:
            process.kill()
            with suppress(subprocess.TimeoutExpired):  # A process stuck on a dead mount cannot be killed.
                process.wait(TICK_SECONDS)
            report = report._replace(problem="It stopped answering.")
        elif not has_died or time.monotonic() < child.born + RESTART_SECONDS:
            return child
        log.event("error", "worker_died", pid=process.pid, status=process.returncode, message=report.problem)
        self._counts_of_the_dead.update(report.counts | {OPEN_WATCHES: 0})
        return _Child(self._briefing)

    def _end_children(self) -> None:
        deadline = time.monotonic() + self._settings.shutdown_grace + 4
        for child in self._children:
            child.process.terminate()
        for child in self._children:
            try:
                child.process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                child.process.kill()
