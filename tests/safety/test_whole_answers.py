"""An answer is whole, or it is an error: under I/O errors, and under writers that work in place."""

import os
import random
import resource
import shutil
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from operator import attrgetter

import psutil
import pytest

from artifactd_server.formats.documents import json_text
from artifactd_server.guard import reading
from artifactd_server.guard.reading import Folder, Reader
from artifactd_server.guard.roots import Root
from artifactd_server.store import scanner
from artifactd_server.store.scanner import Scanner
from direct import Direct, InlineCall
from harness import FAILED, SOAK, error_info, eventually
from samples import write

MALFORMED = "FAILED_PRECONDITION/MALFORMED_ARTIFACT"


def test_an_io_error_on_one_file_fails_a_listing_and_names_it(start, site, hang):
    server, ref = start(), site.put()
    site.put("other")
    site.put("probe", "repo")
    mount = hang(site.store / "repo/probe.json")
    mount.fail()
    assert server.outcome("ListArtifacts") == FAILED
    assert "repo/probe.json" in server.message
    assert server.outcome("ReadArtifact", **ref) == FAILED  # That file may be a rival.
    mount.remove()
    assert server.call("ListArtifacts")["total_size"] == 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_lack_of_descriptors_never_shortens_a_listing(start, site):
    server, answers = start(), set()
    server.call("ListArtifacts")
    in_use = len(os.listdir(f"/proc/{server.process.pid}/fd"))
    _, hard = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    for count, limit in enumerate(range(in_use - 1, in_use + 5), 1):
        site.put(str(limit))
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (limit, hard))
        answers.add(outcome := server.outcome("ListArtifacts"))
        assert outcome == FAILED or server.call("ListArtifacts")["total_size"] == count
    assert answers == {"OK", FAILED}


@pytest.mark.parametrize("replaced", [False, True], ids=["in place", "deleted and made again"])
def test_a_file_that_is_saved_during_page_one_is_on_its_later_page(server, site, replaced):
    for n in range(1100):
        site.put(f"p{n:04}")
    last = site.store / "incident/p1099.json"
    content = last.read_bytes()
    last.unlink() if replaced else last.write_bytes(content[:100])
    pages = [server.begin("ListArtifacts", page_size=500).result()]
    last.write_bytes(content)
    site.put("p0700", title="Edited")
    time.sleep(0.1)
    while pages[-1].next_page_token:
        pages.append(
            server.begin("ListArtifacts", page_size=500, page_token=pages[-1].next_page_token).result()
        )
    listed = [one for page in pages for one in page.artifacts]
    assert [one.slug for one in listed] == [f"p{n:04}" for n in range(1100)]
    assert listed[700].title == "Edited"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_scan_goes_on_past_its_callers_deadline(start, site):
    for n in range(3000):
        site.put(str(n))
    server = start()
    server.health()
    process, size = psutil.Process(server.process.pid), sum(map(os.path.getsize, site.store.glob("*/*.json")))
    before = process.io_counters().read_chars
    assert server.begin("ListArtifacts", timeout=0.03).code().name == "DEADLINE_EXCEEDED"
    eventually(lambda: process.io_counters().read_chars - before >= size)


def test_an_unchanged_file_is_parsed_once_whether_or_not_it_is_a_pack(site, monkeypatch):
    site.put()
    write(site.store / "repo", "other", {})
    write(site.store / "repo", "broken", b"nonsense")
    time.sleep(0.3)  # A broken file that is newer gets a few more looks.
    direct, parsed, parse = Direct(site), Counter(), json_text.parse
    monkeypatch.setattr(json_text, "parse", lambda text, path: parsed.update([path]) or parse(text, path))
    for _ in range(3):
        assert direct.call("ListArtifacts").total_size == 1
        assert len(direct.warnings) == 2
    assert list(parsed.values()) == [1, 1, 1]


@pytest.mark.parametrize("markdown", [b"", b"\xef\xbb\xbf", b"\xff\xfe"])
def test_empty_markdown_is_never_exported(server, site, markdown):
    ref = site.put(markdown=markdown)
    assert server.outcome("ReadArtifact", **ref, include_markdown=True) == MALFORMED
    assert server.outcome("ExportToPath", **ref, **site.to()) == MALFORMED
    assert server.info["retryable"] == "true"
    assert not os.listdir(site.out)


def test_a_pair_that_changes_between_its_two_reads_is_read_again(site, monkeypatch):
    ref, read, versions = site.put(title="old", markdown=b"old"), Reader.read, ["new"]

    def rewrite_before_the_markdown(reader, path, on_size):
        if path.endswith(".md") and versions:
            site.put(title=versions.pop(), markdown=b"new")
        return read(reader, path, on_size)

    monkeypatch.setattr(Reader, "read", rewrite_before_the_markdown)
    reply = Direct(site).call("ReadArtifact", **ref, include_markdown=True)
    assert (reply.metadata.title, reply.markdown) == ("new", "new")


@pytest.mark.parametrize("pause", [0.002, 0.1])
def test_an_export_waits_for_a_writer_that_pauses(server, site, pause):
    ref, lines = site.put(), [b"One\n", b"Two\n", b"Three\n"]
    with (site.store / "incident/probe.md").open("wb", buffering=0) as file:
        file.write(lines[0])
        export = server.begin("ExportToPath", **ref, **site.to())
        for line in lines[1:]:
            time.sleep(pause)
            file.write(line)
    assert export.result()
    assert (site.out / "a.md").read_bytes().endswith(b"".join(lines))


@contextmanager
def rewriting(path, lines, pauses, rests):
    """Write `path` in place again and again, with a pause before each line and a rest after the last."""
    chance, stop = random.Random(1), threading.Event()

    def rewrite():
        while not stop.wait(chance.choice(rests)):
            with path.open("wb", buffering=0) as file:
                for line in lines:
                    time.sleep(chance.choice(pauses))
                    file.write(line)

    (writer := threading.Thread(target=rewrite)).start()
    try:
        yield
    finally:
        stop.set()
        writer.join()


def test_markdown_that_is_never_still_is_not_exported(server, site):
    ref, path = site.put(), site.store / "incident/probe.md"
    with rewriting(path, [b"One\n", b"Two\n"], pauses=[0.02], rests=[0]):
        eventually(lambda: path.read_bytes() == b"One\n")
        assert server.outcome("ExportToPath", **ref, **site.to()) == MALFORMED
    assert server.info["retryable"] == "true"
    assert not os.listdir(site.out)


def test_exports_under_a_writer_that_works_in_place_are_whole(server, site):
    lines = [b"%d\n" % n * 2000 for n in range(3)]
    ref, exports = site.put(markdown=b"".join(lines)), []
    with rewriting(site.store / "incident/probe.md", lines, pauses=[0, 0.001, 0.03], rests=[0, 0.02, 0.3]):
        for n in range(1000 if SOAK else 100):
            exports.append(server.begin("ExportToPath", **ref, **site.to(f"{n}.md")))
            time.sleep(0.02)
        answers = Counter(error_info(one).reason if one.exception() else "OK" for one in exports)
    print(f"\nExports under a writer that works in place: {dict(answers)}")
    assert answers.keys() <= {"OK", "MALFORMED_ARTIFACT"}
    bodies = [path.read_bytes().partition(b"-->\n")[2] for path in site.out.iterdir()]
    assert len(bodies) == answers["OK"]
    assert set(bodies) == {b"".join(lines)}


def test_a_root_that_is_swapped_and_deleted_in_mid_scan_loses_no_pack(site, monkeypatch):
    site.put("a")
    site.put("b")
    shutil.copytree(site.store, site.top / "new")
    inodes = Folder.inodes

    def swap_first(folder):
        monkeypatch.undo()
        site.store.rename(site.top / "old")
        (site.top / "new").rename(site.store)
        (site.top / "old/incident/a.json").unlink()
        return inodes(folder)

    monkeypatch.setattr(Folder, "inodes", swap_first)
    assert Direct(site).call("ListArtifacts").total_size == 2


def test_a_new_timestamp_is_not_trusted_and_an_old_one_is(site, monkeypatch):
    def titles():
        return [one.title for one in direct.call("ListArtifacts").artifacts]

    # A disk whose clock is too coarse to show an edit.
    monkeypatch.setattr(reading, "version", coarse := attrgetter("st_ino", "st_size"))
    monkeypatch.setattr(scanner, "version", coarse)
    direct = Direct(site)
    for title in ("one", "two"):
        site.put(title=title)
        assert titles() == [title]
    site.put("other")
    (site.store / "incident/other.json").rename(site.store / "incident/moved.json")
    assert len(titles()) == 2
    time.sleep(2.1)
    titles()
    monkeypatch.setattr(Folder, "read", None)
    assert len(titles()) == 2


def test_between_scans_a_broken_file_is_looked_at_only_while_it_is_new(site, monkeypatch):
    root, call, looks = Root(str(site.store), "--root"), InlineCall(), []
    path = write(site.store / "incident", "a", b"")
    folder = Scanner(Reader([root], []), str(path.parent))
    assert folder.contents(0, [], call).problems
    site.put("a")
    assert folder.contents(0, [], call).packs
    write(path.parent, "b", b"")
    time.sleep(2.1)
    assert folder.contents(time.monotonic(), [], call).problems
    for name in ("read", "status", "inodes"):
        monkeypatch.setattr(Folder, name, lambda *arguments: looks.append(arguments))
    folder.contents(0, [], call)
    assert not looks
