"""The counters as Prometheus metrics. No label holds anything that a caller chose."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate

from prometheus_client import ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from . import METHODS, SERVICE
from .recorder import BUCKETS, OPEN_WATCHES, Counts

_LABELS = ["grpc_type", "grpc_service", "grpc_method"]


class Metrics(Collector):
    """The counters of all calls, and whether the server is ready."""

    def __init__(self, counts: Callable[[], Counts], is_ready: Callable[[], bool]) -> None:
        self._counts = counts
        self._is_ready = is_ready

    def collect(self) -> Iterator[Metric]:
        counts = {("handled", name, "OK"): 0.0 for name in METHODS} | self._counts()
        started = CounterMetricFamily("grpc_server_started", "Calls begun.", labels=_LABELS)
        handled = CounterMetricFamily(
            "grpc_server_handled", "Calls completed, by status.", labels=[*_LABELS, "grpc_code"]
        )
        failures = CounterMetricFamily(
            "artifactd_failures",
            "Failures by reason, those in a ToolError included.",
            labels=[*_LABELS, "reason"],
        )
        seconds = HistogramMetricFamily(
            "grpc_server_handling_seconds", "Time from arrival to reply.", labels=_LABELS
        )
        for name in METHODS:
            started.add_metric(_labels(name), counts.get(("started", name, ""), 0))
            totals = accumulate(counts.get(("bucket", name, index), 0) for index in range(len(BUCKETS)))
            buckets = list(zip(map(floatToGoString, BUCKETS), totals, strict=True))
            seconds.add_metric(_labels(name), buckets, counts.get(("seconds", name, ""), 0))
        for (what, name, label), count in counts.items():
            if family := {"handled": handled, "failures": failures}.get(what):
                family.add_metric([*_labels(name), str(label)], count)
        yield from (started, handled, seconds, failures)
        yield GaugeMetricFamily(
            "artifactd_open_watches", "Open WatchArtifacts streams.", counts.get(OPEN_WATCHES, 0)
        )
        yield GaugeMetricFamily("artifactd_ready", "1 while /readyz passes, else 0.", self._is_ready())


class ProcessMetrics(Collector):
    """The usual `process_*` metrics, summed over this process and its workers."""

    def __init__(self, worker_pids: Callable[[], list[int]]) -> None:
        self._worker_pids = worker_pids

    def collect(self) -> Iterator[Metric]:
        # Workers that have died count too, or the CPU counter would go down.
        times = os.times()
        added = defaultdict(float, process_cpu_seconds=times.children_user + times.children_system)
        for pid in self._worker_pids():
            for family in ProcessCollector(pid=partial(int, pid), registry=None).collect():
                added[family.name] += family.samples[0].value
        added["process_start_time_seconds"] = 0
        for family in ProcessCollector(registry=None).collect():
            family.samples = [one._replace(value=one.value + added[family.name]) for one in family.samples]
            yield family


def _labels(method: str) -> list[str]:
    return ["server_stream" if METHODS[method].server_streaming else "unary", SERVICE, method]
