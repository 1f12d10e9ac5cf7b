"""Another process swaps folders and files for links while the guard works."""

import os
import shutil
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager

import pytest

from direct import Direct
from harness import SOAK

ROUNDS = 50_000 if SOAK else 10_000

# Moves each of two things in turn to the name in argv[1]. It ends with its parent, or after ten minutes.
SWAPPER = """
import os, sys, time
name, *things = sys.argv[1:]
parent, deadline = os.getppid(), time.monotonic() + 600
print(flush=True)
while os.getppid() == parent and time.monotonic() < deadline:
    for thing in things:
        try:
            os.rename(thing, name)
            os.sched_yield()
            os.rename(name, thing)
        except OSError:  # An export has made the folder itself.
            os.rename(name, f"{name}-{time.monotonic_ns()}")
"""


@contextmanager
def swapping(name, real, outside):
    (link := name.with_name("link")).symlink_to(outside)
    with subprocess.Popen(
        [sys.executable, "-c", SWAPPER, name, real, link], stdout=subprocess.PIPE
    ) as process:
        try:
            process.stdout.readline()
            yield
            assert process.poll() is None
        finally:
            process.kill()


def race_reads(site, swapped):
    direct, answers = Direct(site), Counter()
    site.put(folder=site.store / "real/deep", title="inside")
    for slug in ("probe", "hidden"):
        site.put(slug, folder=site.secret / "deep", title="outside")
    folder = site.store / ("sub/deep" if swapped == "folder" else "real/deep")
    if swapped == "folder":
        swap = swapping(folder.parent, site.store / "real", site.secret)
    else:
        swap = swapping(
            folder / "probe.json",
            (folder / "probe.json").rename(folder / "aside"),
            site.secret / "deep/probe.json",
        )
    with swap:
        for _ in range(ROUNDS):
            reply = direct.call("ReadArtifact", json_path=folder / "probe.json")
            answers[reply if isinstance(reply, str) else reply.metadata.title] += 1
            assert "outside" not in answers
            assert direct.call("ReadArtifact", json_path=folder / "hidden.json") in (
                "ARTIFACT_NOT_FOUND",
                "PATH_NOT_ALLOWED",
            )
            listing = direct.call("ListArtifacts", extra_artifact_dirs=[folder])
            if not isinstance(listing, str):
                assert "outside" not in f"{listing.artifacts} {direct.warnings}".replace("outside the", "")
    return answers


def race_exports(site):
    direct, answers, ref = Direct(site), Counter(), site.put()
    (site.out / "real").mkdir()
    (site.secret / "taken.md").mkdir()
    with swapping(site.out / "sub", site.out / "real", site.secret):
        for round_ in range(ROUNDS):
            reply = direct.call(
                "ExportToPath",
                **ref,
                **site.to("sub/new/a.md" if round_ % 2 else "sub/a.md", overwrite=round_ % 8 < 2),
            )
            answers[reply if isinstance(reply, str) else "OK"] += 1
            assert os.listdir(site.secret) == ["taken.md"]
    return answers


@pytest.mark.parametrize("swapped", ["folder", "file"])
def test_nothing_outside_is_read_or_revealed(site, swapped):
    answers = race_reads(site, swapped)
    print(f"\n{ROUNDS} rounds of reads while a {swapped} is swapped: {dict(answers)}")
    assert set(answers) == {"inside", "PATH_NOT_ALLOWED", "ARTIFACT_NOT_FOUND"}


def test_updates_by_swap_or_rename_never_hide_or_double_a_pack(server, site):
    """A ConfigMap update swaps `..data` and deletes the old tree. An alias reaches the same file twice."""
    folder, stop = site.store / "incident", threading.Event()
    ref = site.put(folder=folder / "0")
    (folder / "..data").symlink_to("0")
    (folder / "probe.json").symlink_to("..data/probe.json")
    plain = site.put("plain")
    (site.extra / "alias").symlink_to(folder)

    def update():
        for n in range(1, 20_000):
            if stop.wait(0.001):
                return
            site.put(folder=folder / str(n))
            (folder / "next").symlink_to(str(n))
            (folder / "next").rename(folder / "..data")
            shutil.rmtree(folder / str(n - 1))
            site.put("plain", folder=site.extra)
            (site.extra / "plain.json").rename(folder / "plain.json")

    (thread := threading.Thread(target=update)).start()
    try:
        for _ in range(500):
            assert server.outcome("ReadArtifact", **ref) == "OK"
            assert server.outcome("ReadArtifact", **plain, extra_artifact_dirs=[site.extra / "alias"]) == "OK"
            listing = server.call("ListArtifacts", query="plain", extra_artifact_dirs=[site.extra / "alias"])
            assert listing["total_size"] == 1
    finally:
        stop.set()
        thread.join()


def test_nothing_outside_is_written(site):
    answers = race_exports(site)
    print(f"\n{ROUNDS} exports while a folder is swapped: {dict(answers)}")
    assert {"OK", "PATH_NOT_ALLOWED"} <= set(answers)


@pytest.mark.parametrize(
    "race", [race_exports, lambda site: race_reads(site, "folder")], ids=["exports", "reads"]
)
def test_the_races_catch_a_guard_that_checks_and_then_opens(site, weakened, race):
    with weakened(), pytest.raises(AssertionError, match=r"outside|taken\.md|hidden"):
        race(site)
