"""Listing, searching and watching a large store."""

import random
import threading
import time
from functools import partial
from statistics import median

import psutil

from harness import Client, request

from ..lab import calling
from ..measuring import latencies, seconds
from ..report import Row
from .common import PEER, json_path


def listing(lab):
    store = lab.store(10_000)
    time.sleep(2)  # Until then the files are too young to be remembered.

    def lists():
        return calling(lab.ours(store), "ListArtifacts"), partial(lab.peer(store).call, "list")

    fresh = [lists() for _ in range(3)]
    firsts = [median(map(seconds, side)) for side in zip(*fresh, strict=True)]
    yield Row("list of 10,000, first call", PEER, *firsts, 10)
    yield Row("list of 10,000, later calls", PEER, *latencies(*fresh[0], calls=2, rounds=4), 100)


def watching(lab):
    for count, watchers in ((10_000, 1000), (100_000, 10)):
        store, is_main = lab.store(count), count == 10_000
        time.sleep(2)
        ours = lab.ours(store)
        [listing] = latencies(calling(ours, "ListArtifacts"), calls=1, rounds=2)
        stream = ours.stub.WatchArtifacts(request("WatchArtifacts"))
        first_sync = seconds(lambda stream=stream: next(reply for reply in stream if reply.synced))
        yield Row(f"a watcher's first sync of {count:,}", "a repeated listing", first_sync, listing)

        delay = median(arrival(store, stream) for _ in range(41 if is_main else 7))
        if is_main:
            [theirs] = latencies(partial(lab.peer(store).call, "list"), calls=1, rounds=2)
            yield Row(
                f"a new pack reaches a watcher, {count:,}", "one listing by the peer", delay, theirs, 35
            )
        else:
            yield Row(f"a new pack reaches a watcher, {count:,}", "a repeated listing", delay, listing)

        before = ours.memory("VmRSS")
        deaf = Client(ours.address, options=[("grpc.http2.bdp_probe", 0)]).stub.WatchArtifacts(
            request("WatchArtifacts")
        )
        for _ in range(10):
            arrival(store, stream)
        yield Row(
            f"memory with a watcher that never reads, {count:,}",
            "without it",
            ours.memory("VmRSS"),
            before,
            unit="MiB",
        )
        deaf.cancel()

        # They ask for a kind that the store lacks, so that this process need not take in its packs for each.
        idle = [
            ours.stub.WatchArtifacts(request("WatchArtifacts", pack="PACK_REPO")) for _ in range(watchers - 1)
        ]
        assert all(next(one).synced for one in idle)
        share = cpu_share(ours.process, 30 if is_main else 15)
        yield Row(
            f"CPU of {watchers:,} idle watchers, {count:,}",
            "a core",
            100 * share,
            100,
            20 if is_main else None,
            "%",
        )
        ours.stop()


def busy_store(lab):
    store, stop = lab.store(100_000), threading.Event()
    time.sleep(2)
    ours, content = lab.ours(store), json_path(store).read_bytes()

    def page_through():
        token = ""
        while token := ours.begin("ListArtifacts", page_size=500, page_token=token).result().next_page_token:
            pass

    def land():
        while not stop.wait(0.2):
            (store / "new.tmp").write_bytes(content)
            (store / "new.tmp").rename(store / f"incident/new-{time.time_ns()}.json")

    [quiet] = latencies(page_through, calls=1, rounds=3)
    (producer := threading.Thread(target=land)).start()
    [busy] = latencies(page_through, calls=1, rounds=3)
    stop.set()
    producer.join()
    yield Row("paging through 100,000 while five packs a second land", "a quiet store", busy, quiet, 0.5)

    stream = ours.stub.WatchArtifacts(request("WatchArtifacts"))
    next(reply for reply in stream if reply.synced)

    def edit():
        time.sleep(random.uniform(0.3, 0.6))
        with json_path(store).open("ab") as file:
            file.write(b"\n")
        return seconds(lambda: next(reply for reply in stream if reply.changed))

    [listing] = latencies(calling(ours, "ListArtifacts"), calls=1, rounds=2)
    delay = median(edit() for _ in range(7))
    yield Row("an edit in place reaches a watcher, 100,000", "a repeated listing", delay, listing)

    time.sleep(3)
    whole = cpu_share(ours.process, 30)
    for number in range(1000):
        (store / f"incident/new-empty-{number}.json").touch()
    time.sleep(5)
    share = cpu_share(ours.process, 30)
    yield Row("CPU of an idle watch, with 1,000 empty files", "with none", 100 * share, 100 * whole, unit="%")
    for path in store.glob("incident/new-*"):
        path.unlink()


def arrival(store, stream):
    """The seconds from a new pack's rename into the store to its reply. It is then taken out again."""
    path, waiting = store / "incident/new.json", store / "new.tmp"
    waiting.write_bytes(json_path(store).read_bytes())
    time.sleep(random.uniform(0.3, 0.6))
    taken = seconds(lambda: (waiting.rename(path), next(reply for reply in stream if reply.added)))
    path.unlink()
    next(reply for reply in stream if reply.removed)
    return taken


def cpu_share(process, duration):
    def used():
        return sum(psutil.Process(process.pid).cpu_times()[:2])

    before = used()
    time.sleep(duration)
    return (used() - before) / duration
