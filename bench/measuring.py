"""Timing calls. The sides of a ratio take turns, so that a busy moment on the machine falls on both."""

import re
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from harness import SERVICE, Server, framed

ROUNDS = 7
IN_FLIGHT = 32


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def latencies(*actions, calls=200, rounds=ROUNDS):
    """The median seconds of each action, after a round that warms up."""
    samples = [[] for _ in actions]
    for round_ in range(rounds + 1):
        for action, taken in zip(actions, samples, strict=True):
            timed = [seconds(action) for _ in range(calls)]
            taken += timed if round_ else []
    return [median(taken) for taken in samples]


def medians(*measurements, rounds=ROUNDS):
    results = [[measure() for measure in measurements] for _ in range(rounds)]
    return [median(column) for column in zip(*results, strict=True)]


def rate(server, method, request, **shape):
    return load(server, method, request, **shape)[0]


def tail(server, method, request):
    return load(server, method, request)[1]


def load(server, method, request, calls=6000, connections=4):
    """Calls a second under h2load, and their 99th percentile in seconds."""
    answered = _answers(server)
    with tempfile.TemporaryDirectory() as folder:
        body, log = Path(folder, "body"), Path(folder, "log")
        body.write_bytes(framed(request))
        shape = f"-n {calls} -c {connections} -m {IN_FLIGHT // connections}".split()
        files = ["-d", body, "--log-file", log]
        headers = ["-H", "content-type: application/grpc", "-H", "te: trailers"]
        url = f"http://{server.address}/{SERVICE}/{method}"
        report = subprocess.check_output(["h2load", *shape, *files, *headers, url], text=True, timeout=120)
        times = [int(line.split()[2]) / 1e6 for line in log.read_text().splitlines()]
    assert f"{calls} succeeded" in report, report
    # h2load sees only HTTP, where a gRPC error is a 200 too. An error has no message, though.
    assert int(re.search(r"\((\d+)\) data", report)[1]) >= 5 * calls, report
    assert answered is None or _answers(server) - answered == calls
    return float(re.search(r"([\d.]+) req/s", report)[1]), quantiles(times, n=100)[98]


def _answers(server):
    if not isinstance(server, Server):
        return None
    page = server.http("/metrics")[1]
    assert "artifactd_failures_total{" not in page
    return sum(map(float, re.findall(r'^grpc_server_handled_total\{grpc_code="OK".* (\S+)$', page, re.M)))
