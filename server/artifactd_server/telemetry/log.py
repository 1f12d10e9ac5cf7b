"""JSON lines on stderr.

A thread writes them in batches, a moment after their calls, so that a stalled reader stalls no call.
"""

import json
import logging
import os
import select
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NoReturn
from urllib.parse import unquote

from . import Outcome, flush_briefly

BATCH_SECONDS = 0.05
# If nobody reads stderr, lines past this many are counted and dropped, and the service goes on.
MAX_PENDING = 10_000

_pending: deque[dict[str, Any]] = deque()
_has_pending = threading.Event()
_writing = threading.Lock()
_dropped = 0


def start() -> None:
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()])
    logging.captureWarnings(True)
    threading.Thread(target=_write_batches, name="log", daemon=True).start()


def event(level: str, name: str, **fields: Any) -> None:
    _add({"time": time.time(), "level": level, "event": name, **fields})


def call(outcome: Outcome, trace_id: str, forwarded_identity: str) -> None:
    line = {
        "time": time.time(),
        "level": "error" if outcome.code == "INTERNAL" else "info",
        "event": "call",
        "method": outcome.method,
        "code": outcome.code,
        "elapsed_ms": int(outcome.seconds * 1e6) / 1e3,
        "run_id": outcome.run_id,
    }
    if outcome.reason:
        line["reason"] = outcome.reason
    if outcome.caller:
        line["caller"] = outcome.caller
    if forwarded_identity:
        line["forwarded_identity"] = forwarded_identity
    if outcome.method == "ExportToPath":
        line["peer"] = unquote(outcome.peer)
    if outcome.source:
        line["source"] = outcome.source
    if outcome.path:
        line["path"] = outcome.path
    if trace_id:
        line["trace_id"] = trace_id
    if outcome.traceback:
        line["traceback"] = outcome.traceback
    _add(line)


def flush() -> None:
    flush_briefly(_flush)


def _flush() -> None:
    global _dropped
    with _writing:
        batch = ""
        while _pending:
            fields = _pending.popleft()
            fields["time"] = datetime.fromtimestamp(fields["time"], UTC).isoformat(timespec="milliseconds")
            line = json.dumps(fields) + "\n"
            # Workers share stderr, and a pipe keeps only writes of this size in one piece.
            if len(batch) + len(line) > select.PIPE_BUF:
                _write(batch)
                batch = ""
            batch += line
        _write(batch)
        if dropped := _dropped:
            _dropped -= dropped
            event("error", "log_dropped", lines=dropped)


def _add(fields: dict[str, Any]) -> None:
    global _dropped
    if len(_pending) >= MAX_PENDING:
        _dropped += 1
        return
    _pending.append(fields)
    if not _has_pending.is_set():
        _has_pending.set()


def _write(text: str) -> None:
    rest = text.encode()
    with suppress(OSError):  # A closed or full log must not take the service with it.
        while rest:
            rest = rest[os.write(2, rest) :]


def _write_batches() -> NoReturn:
    while True:
        _has_pending.wait()
        time.sleep(BATCH_SECONDS)
        _has_pending.clear()
        _flush()


class _LibraryHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        event(record.levelname.lower(), "library", logger=record.name, message=self.format(record))
