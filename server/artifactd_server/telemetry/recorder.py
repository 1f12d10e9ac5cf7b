"""Sending each call's outcome to the log, the counters and any traces."""

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from . import Outcome, log
from .forwarded import forwarded_identity

if TYPE_CHECKING:
    from .tracing import Tracing

BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, float("inf"))

# The key is what is counted, the method, and one more label. The values are plain numbers, so that a
# supervisor can add up those of its workers.
Counts = dict[tuple[str, str, str | int], float]
OPEN_WATCHES = "open", "WatchArtifacts", ""


class Recorder:
    """One worker's telemetry."""

    def __init__(self, logs_every_call: bool = True, is_behind_proxy: bool = False) -> None:
        self._is_behind_proxy = is_behind_proxy
        self.counts: Counts = defaultdict(float)
        self._logs_every_call = logs_every_call
        self._tracing = _tracing() if logs_every_call else None

    def started(self, method: str) -> None:
        self.counts["started", method, ""] += 1

    def watching(self, count: int) -> None:
        self.counts[OPEN_WATCHES] = count

    def finished(self, outcome: Outcome, metadata: Mapping[str, str]) -> None:
        counts, method = self.counts, outcome.method
        counts["handled", method, outcome.code] += 1
        counts["bucket", method, bisect_left(BUCKETS, outcome.seconds)] += 1
        counts["seconds", method, ""] += outcome.seconds
        if outcome.reason not in ("", "SHUTTING_DOWN"):  # SHUTTING_DOWN is a watch's normal end.
            counts["failures", method, outcome.reason] += 1
        if self._logs_every_call or outcome.traceback:
            trace_id = self._tracing.record(outcome, metadata) if self._tracing else ""
            log.call(outcome, trace_id, forwarded_identity(metadata) if self._is_behind_proxy else "")

    def unreadable(self, path: str) -> None:
        if self._logs_every_call:
            _log_unreadable(path)

    def close(self) -> None:
        if self._tracing:
            self._tracing.close()


@lru_cache(10_000)  # Log each path once, even if several sets of folders include it.
def _log_unreadable(path: str) -> None:
    log.event("warning", "pack_unreadable", path=path)


def _tracing() -> "Tracing | None":
    setting = os.environ.get
    if setting("OTEL_SDK_DISABLED", "").lower() == "true" or setting("OTEL_TRACES_EXPORTER") == "none":
        return None
    names = ("OTEL_TRACES_EXPORTER", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    if not any(map(setting, names)):
        return None
    _drop_unknown_propagators()
    try:
        from .tracing import Tracing
    except ModuleNotFoundError:
        log.event("warning", "tracing_off", message="OTEL_* is set, but the `otel` extra is not installed.")
        return None
    return Tracing()


def _drop_unknown_propagators() -> None:
    """Warn of unknown propagators and drop them, or importing OpenTelemetry's API would raise."""
    from importlib.metadata import entry_points

    known = {"none", *entry_points(group="opentelemetry_propagator").names}
    asked = os.environ.get("OTEL_PROPAGATORS", "").lower().replace(",", " ").split()
    for name in set(asked) - known:
        log.event(
            "warning", "propagator_unknown", message=f"OTEL_PROPAGATORS has {name}, which is not installed."
        )
    os.environ["OTEL_PROPAGATORS"] = ",".join(name for name in asked if name in known)
