"""Real Envoy, with deploy/envoy.yaml, in front of two replicas."""

import os
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from harness import EXAMPLES, Client, eventually


@pytest.fixture
def mesh(start, envoy):
    replicas = [start(), start()]
    client = Client(envoy("envoy.yaml", 50050, replicas), options=[("grpc.enable_retries", 0)])
    grpc.channel_ready_future(client.channel).result(30)
    return client, replicas


def served(replica, method):
    return sum(line["method"] == method for line in replica.events("call"))


def test_restarting_a_replica_under_steady_reads_loses_no_call(mesh, start, site):
    (client, (replica, _)), ref, stop = mesh, site.put(), threading.Event()

    def read():
        codes = Counter()
        while not stop.is_set() and codes.total() < 100_000:
            call = client.begin("ReadArtifact", **ref)
            codes["OK" if call.code() is grpc.StatusCode.OK else call.details()] += 1
        return codes

    with ThreadPoolExecutor(8) as pool:
        readers = [pool.submit(read) for _ in range(8)]
        try:
            for _ in range(3):
                eventually(lambda replica=replica: served(replica, "ReadArtifact") > 200, 30)
                replica.process.terminate()
                assert replica.process.wait(20) == 0
                replica = start("--listen", replica.address)
            eventually(lambda: served(replica, "ReadArtifact") > 200, 30)
        finally:
            stop.set()
    answers = sum((reader.result() for reader in readers), Counter())
    assert set(answers) == {"OK"}, answers


def test_racing_exports_through_both_replicas_have_one_winner(mesh, site):
    (client, replicas), ref = mesh, site.put()
    for race in range(10):
        calls = [client.begin("ExportToPath", **ref, **site.to(f"{race}.md")) for _ in range(32)]
        assert Counter(call.code().name for call in calls) == {"OK": 1, "ALREADY_EXISTS": 31}
    assert len(os.listdir(site.out)) == 10
    eventually(lambda: all(served(replica, "ExportToPath") for replica in replicas))


def test_only_read_only_calls_are_retried(mesh, site):
    (client, replicas), ref = mesh, site.put()
    site.store.rename(site.top / "away")
    assert client.outcome("ExportToPath", **ref, **site.to()) == "UNAVAILABLE/STORAGE_FAILED"
    assert client.outcome("ReadArtifact", **ref) == "UNAVAILABLE/STORAGE_FAILED"
    eventually(lambda: sum(served(replica, "ReadArtifact") for replica in replicas) == 4)
    assert sum(served(replica, "ExportToPath") for replica in replicas) == 1


@pytest.mark.timeout(600)
def test_the_go_bot_misses_and_repeats_nothing_while_replicas_restart(mesh, start, site, tmp_path):
    (client, replicas), handled, slugs = mesh, tmp_path / "handled", [f"p{n:03}" for n in range(120)]
    subprocess.run(["go", "build", "-o", tmp_path / "bot", "./bot"], cwd=EXAMPLES / "clients/go", check=True)

    def produce():
        for n, slug in enumerate(slugs):
            # Some have dates from long ago, as when a file syncs late, and some are renamed later.
            site.put(slug, title=slug, generated_at=f"{2026 - n % 3 * 10}-01-01T00:00:00Z")
            time.sleep(0.06)
            if n % 10 == 9:
                (site.store / f"incident/{slugs[n - 9]}.json").rename(site.store / f"incident/moved{n}.json")

    def titles():
        return sorted(line.split('"')[1] for line in handled.read_text().splitlines())

    @contextmanager
    def bot():
        with subprocess.Popen(
            [tmp_path / "bot", client.address, tmp_path / "state"], stdout=output
        ) as process:
            try:
                yield
            finally:
                process.terminate()

    site.put("tour", "repo")
    with ThreadPoolExecutor(1) as pool, handled.open("a") as output:
        producer = pool.submit(produce)
        for turn in range(2):
            with bot():
                eventually(lambda turn=turn: len(titles()) > 10 + 30 * turn, 30)
                for index, replica in enumerate(replicas):
                    replica.process.terminate()
                    assert replica.process.wait(20) == 0
                    replicas[index] = start("--listen", replica.address)
        producer.result()
        with bot():
            site.put("last", title="z")
            eventually(lambda: len(titles()) > len(slugs) and "z" in titles(), 30)
    assert titles() == [*slugs, "z"]
