"""Prometheus metrics. No label holds anything that a caller chose."""

from collections.abc import Iterable

from prometheus_client import Counter, Histogram

from . import SERVICE, Outcome

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    def __init__(self, methods: Iterable[str]) -> None:
        labels = ["grpc_service", "grpc_method"]
        self._handled = Counter("grpc_server_handled", "Calls completed, by status.", [*labels, "grpc_code"])
        self._failures = Counter(
            "artifactd_failures", "Failures by reason, those in a ToolError included.", [*labels, "reason"]
        )
        seconds = Histogram(
            "grpc_server_handling_seconds", "Time from arrival to reply.", labels, buckets=_BUCKETS
        )
        self._seconds = {method: seconds.labels(SERVICE, method) for method in methods}
        self._ok = {method: self._handled.labels(SERVICE, method, "OK") for method in self._seconds}

    def record(self, outcome: Outcome) -> None:
        method = outcome.method
        (
            self._ok[method] if outcome.code == "OK" else self._handled.labels(SERVICE, method, outcome.code)
        ).inc()
        self._seconds[method].observe(outcome.seconds)
        if outcome.reason:
            self._failures.labels(SERVICE, method, outcome.reason).inc()
