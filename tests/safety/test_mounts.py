"""A volume that is unmounted leaves a bare folder, which must not pass for an empty store."""

import psutil
import pytest

from harness import FAILED, Client, eventually

PROBES = ("--metrics-listen", "127.0.0.1:0")


@pytest.mark.parametrize("mounted_first", [True, False], ids=["before the server starts", "afterwards"])
def test_a_lost_store_fails_until_it_is_back(start, site, volume, mounted_first):
    server = None if mounted_first else start(*PROBES)
    disk, ref = volume(site.store), site.put()
    server = server or start(*PROBES)
    watch = server.watch()
    disk.unmount()
    assert server.outcome("ListArtifacts") == server.outcome("ReadArtifact", **ref) == FAILED
    for kind in ("incident", "repo", "change"):  # The producer goes on, in the bare mount point.
        site.put(kind=kind)
    assert server.outcome("ListArtifacts") == server.outcome("ReadArtifact", **ref) == FAILED
    assert eventually(lambda: watch.ending) == FAILED
    assert not watch.slugs("removed")
    eventually(lambda: server.http("/readyz")[0] == 503)
    disk.mount()
    assert server.outcome("ListArtifacts") == server.outcome("ReadArtifact", **ref) == "OK"
    eventually(lambda: server.http("/readyz")[0] == 200)


def test_nothing_is_exported_into_a_bare_mount_point(start, site, volume):
    disk, ref = volume(site.out), site.put()
    server = start()
    disk.unmount()
    assert server.outcome("ExportToPath", **ref, **site.to()) == FAILED
    assert not list(site.out.iterdir())
    assert server.outcome("ReadArtifact", **ref) == "OK"


def test_a_volume_inside_a_root_fails_only_the_calls_that_use_it(start, site, volume):
    disk = volume(site.extra / "team")
    server = start(*PROBES)
    disk.unmount()
    assert server.outcome("ListArtifacts", extra_artifact_dirs=[site.extra / "team"]) == FAILED
    assert server.outcome("ListArtifacts", extra_artifact_dirs=[site.extra]) == "OK"
    assert server.http("/readyz")[0] == 200


def test_a_worker_that_starts_after_the_loss_knows_of_it(start, site, volume):
    disk = volume(site.store)
    server = start(*PROBES, "--workers", 2)
    disk.unmount()
    for worker in psutil.Process(server.process.pid).children():
        worker.kill()
    eventually(lambda: len(server.events("worker_died")) == 2 and server.http("/healthz")[0] == 200)
    assert Client(server.address).outcome("ListArtifacts") == FAILED
