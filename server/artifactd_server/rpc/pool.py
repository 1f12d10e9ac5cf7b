"""A thread pool that runs few threads, and replaces those that get stuck.

Under the GIL, every extra runnable thread slows the rest: two serve more small reads a second than
eight. But a call can also wait on a disk, an origin or a slow client. So when work is queued, a
thread that has been on one job too long is left to finish it, and a new thread takes its place.
"""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, NoReturn

RUNNERS = 2
PATIENCE_SECONDS = 0.003
# While threads are queueing for the GIL, every job is slow and more threads would only lengthen the queue.
CROWDED_PATIENCE_SECONDS = 0.25

# grpcio wants a job's future only to enforce maximum_concurrent_rpcs, which we do not set.
_UNTRACKED: Future[None] = Future()
_UNTRACKED.set_result(None)


class ElasticPool(ThreadPoolExecutor):  # grpcio accepts no other type. Only `submit` is used.
    def __init__(self, max_threads: int) -> None:
        self._jobs: SimpleQueue[tuple[Callable[..., Any], tuple[Any, ...]]] = SimpleQueue()
        self._max_stuck = max_threads - RUNNERS
        self._began: dict[int, float] = {}  # For each runner that is on a job, since when.
        self._stuck: set[int] = set()
        self._has_work = threading.Event()
        for target in (self._supervise, *[self._run] * RUNNERS):
            _start(target)

    def has_room(self, backlog: int) -> bool:
        return self._jobs.qsize() < backlog and len(self._stuck) < self._max_stuck

    @property
    def is_idle(self) -> bool:
        return self._jobs.empty() and not self._began and not self._stuck

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        self._jobs.put((function, arguments))
        if not self._has_work.is_set():
            self._has_work.set()
        return _UNTRACKED

    def _run(self) -> None:
        me = threading.get_ident()
        while True:
            function, arguments = self._jobs.get()
            self._began[me] = time.monotonic()
            try:
                function(*arguments)
            except Exception:
                logging.exception("A call failed outside its handler")
            del function, arguments  # They can hold a large request.
            if self._began.pop(me, None) is None:  # Replaced meanwhile.
                self._stuck.discard(me)
                return

    def _supervise(self) -> NoReturn:
        while True:
            self._has_work.wait()
            due = time.monotonic() + PATIENCE_SECONDS
            time.sleep(PATIENCE_SECONDS)
            is_crowded = time.monotonic() > due + PATIENCE_SECONDS / 2  # We had to queue for it too.
            self._has_work.clear()
            if self._jobs.empty():
                continue
            self._has_work.set()
            overdue = time.monotonic() - (CROWDED_PATIENCE_SECONDS if is_crowded else PATIENCE_SECONDS)
            for runner, began in self._began.copy().items():
                if began < overdue and len(self._stuck) < self._max_stuck:
                    self._replace(runner)

    def _replace(self, runner: int) -> None:
        # Whichever of us and the runner pops its entry decides whether it was replaced.
        self._stuck.add(runner)
        if self._began.pop(runner, None) is None:
            self._stuck.discard(runner)
            return None
        while True:
            try:
                return _start(self._run)
            except RuntimeError:  # The system's thread limit. A stuck thread will end.
                time.sleep(0.1)


def _start(target: Callable[[], Any]) -> None:
    threading.Thread(target=target, name="call", daemon=True).start()
