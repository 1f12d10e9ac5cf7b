"""Many packs in one call, and the Python client."""

import threading
from functools import partial

from artifactd.client import Client
from harness import request

from ..inputs import slug
from ..lab import calling
from ..measuring import IN_FLIGHT, latencies, medians, rate, seconds
from ..references import pipelined_rate
from ..report import Row
from .common import PEER, REF, json_path

BATCH = 100


def batch_of(store, first=0):
    return request(
        "BatchReadArtifacts", refs=[{"json_path": json_path(store, first + n)} for n in range(BATCH)]
    )


def batches(lab):
    store = lab.store(10_000)
    ours, both, peer = lab.ours(store), lab.ours(store, "--workers", 2), lab.peer(store)
    same, unseen = batch_of(store), (batch_of(store, first) for first in range(BATCH, 10_000, BATCH))
    theirs = partial(pipelined_rate, peer, "read", 3000, IN_FLIGHT, json_path=json_path(store))

    def one_caller(requests):
        return (
            BATCH * len(requests) / seconds(lambda: [ours.stub.BatchReadArtifacts(one) for one in requests])
        )

    for name, target, measure in (
        (
            "under load, `--workers 2`",
            10,
            lambda: BATCH * rate(both, "BatchReadArtifacts", same, calls=480, connections=16),
        ),
        ("one caller, repeated", 5, lambda: one_caller([same] * 100)),
        ("one caller, packs not seen before", 2, lambda: one_caller([next(unseen) for _ in range(14)])),
    ):
        yield Row(f"batches of {BATCH} by path, {name}", PEER, *medians(measure, theirs), target, "calls/s")

    read, stop = calling(ours, "ReadArtifact", **REF), threading.Event()

    def keep_busy():
        while not stop.is_set():
            ours.stub.BatchReadArtifacts(same)

    [alone] = latencies(read)
    crowd = [threading.Thread(target=keep_busy) for _ in range(8)]
    for thread in crowd:
        thread.start()
    [beside] = latencies(read, calls=50)
    stop.set()
    for thread in crowd:
        thread.join()
    yield Row("a read beside eight batches", "alone", beside, alone)


def python_client(lab):
    store = lab.store(1000)
    ours = lab.ours(store)
    with Client(ours.address) as client:
        reads = partial(client.read, "incident", slug(0)), calling(ours, "ReadArtifact", **REF)
        yield Row("read through the client", "the bare stubs", *latencies(*reads))
        packs = list(client.list(limit=BATCH))
        same = request("BatchReadArtifacts", refs=[{"json_path": one.json_path} for one in packs])
        reads = lambda: list(client.read_many(packs)), partial(ours.stub.BatchReadArtifacts, same)
        yield Row(f"`read_many` of {BATCH}", "the bare stubs", *latencies(*reads, calls=20))
