"""Sending each call's outcome to whichever of the log, metrics and traces are on."""

import os
from collections.abc import Iterable, Mapping

from . import Outcome, log


class Recorder:
    # Both libraries are imported only when asked for: they are slow to load, and one is an extra.
    def __init__(self, methods: Iterable[str], with_metrics: bool) -> None:
        self._metrics = self._tracing = None
        if with_metrics:
            from .metrics import Metrics

            self._metrics = Metrics(methods)
        if _tracing_is_asked_for():
            try:
                from .tracing import Tracing
            except ModuleNotFoundError:
                log.event(
                    "warning", "tracing_off", message="OTEL_* is set, but the `otel` extra is not installed."
                )
            else:
                self._tracing = Tracing()

    def record(
        self, outcome: Outcome, status_number: int, metadata: Mapping[str, str], traceback: str
    ) -> None:
        if self._metrics:
            self._metrics.record(outcome)
        trace_id = self._tracing.record(outcome, status_number, metadata) if self._tracing else ""
        log.call(outcome, trace_id, traceback)

    def close(self) -> None:
        if self._tracing:
            self._tracing.close()


def _tracing_is_asked_for() -> bool:
    setting = os.environ.get
    if setting("OTEL_SDK_DISABLED", "").lower() == "true" or setting("OTEL_TRACES_EXPORTER") == "none":
        return False
    names = ("OTEL_TRACES_EXPORTER", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    return any(map(setting, names))
