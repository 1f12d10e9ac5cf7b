"""Exports that meet a failing disk, a crash, or real permissions."""

import errno
import fcntl
import itertools
import os
import random
import resource
import shutil
import signal
import struct
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

from artifactd_server.guard import atomic, temporary
from direct import Direct
from harness import FAILED, MIB, SOAK, Server, eventually
from samples import Site

CALLS = [
    "open",
    "close",
    "write",
    "fsync",
    "fstat",
    "lstat",
    "mkdir",
    "link",
    "rename",
    "unlink",
    "fchmod",
    "listdir",
]
REASONS = {
    "ENOSPC": "STORAGE_FULL",
    "EIO": "STORAGE_FAILED",
    "EROFS": "STORAGE_FAILED",
    "EACCES": "STORAGE_FAILED",
}


def inject(patch, failing, error, has_link):
    """Make the system call numbered `failing` fail, and all writes short. Return the list of calls made."""
    made = []

    def wrap(name, real):
        def call(*arguments, **options):
            made.append("look for a rival" if str(arguments[0]).endswith(("/repo", "/change")) else name)
            if name == "link" and not has_link and len(made) != failing:
                raise OSError(errno.EPERM, "no hard links here")
            if name == "write":
                arguments = arguments[0], arguments[1][:200]
            if len(made) != failing:
                return real(*arguments, **options)
            if name == "close":  # As on Linux, the descriptor is gone whatever close reports.
                real(*arguments)
            raise OSError(error, os.strerror(error))

        return call

    for module, name in ((fcntl, "flock"), *((os, name) for name in CALLS)):
        patch.setattr(module, name, wrap(name, getattr(module, name)))
    return made


def open_descriptors():
    return len(os.listdir("/dev/fd"))


@pytest.mark.parametrize("error", REASONS)
@pytest.mark.parametrize("case", ["new", "overwrite", "overwrite_unedited", "no link"])
def test_a_failure_at_any_system_call_leaves_the_old_file_or_the_new(site, monkeypatch, error, case):
    direct, ref, target, descriptors = Direct(site), site.put(), site.out / "sub/a.md", open_descriptors()
    export, old = {**ref, **site.to("sub/a.md")}, None
    if case.startswith("overwrite"):
        export[case] = True
        direct.call("ExportToPath", **export | site.put("earlier", markdown=b"old"))
        old = target.read_text()
    for failing in itertools.count(1):
        shutil.rmtree(target.parent, ignore_errors=True)
        if old:
            target.parent.mkdir()
            target.write_text(old)
            target.chmod(0o640)
        temporary._next_sweeps.clear()
        with monkeypatch.context() as patch:
            made = inject(patch, failing, getattr(errno, error), has_link=case != "no link")
            reply = direct.call("ExportToPath", **export)
        content = target.read_text() if target.exists() else None
        is_new = bool(content) and content.startswith("<!--") and content.endswith("-->\n# Brief\n")
        # A target that it may not read is not known to be unedited.
        may_seem_edited = (case, error) == ("overwrite_unedited", "EACCES")
        if isinstance(reply, str):
            assert reply == REASONS[error] or (may_seem_edited and reply == "TARGET_EXISTS"), made
            assert is_new or content == old, made
        else:
            assert is_new, made
        if failing > len(made):
            break
        harmless = ["lstat", "flock", "unlink", "close"]
        if error == "EACCES":
            harmless.append("look for a rival")
        is_last_look = made[failing - 2 : failing] == ["fsync", "open"] and may_seem_edited
        assert isinstance(reply, str) or made[failing - 1] in harmless or is_last_look, made
        assert made[failing - 1] == "unlink" or not list(target.parent.glob(".*")), made
        assert open_descriptors() == descriptors, made
    publish = made.index("link" if case == "new" else "rename")
    assert made[:publish].count("write") > 1
    assert "fsync" in made[made.index("write") : publish]
    assert "fsync" in made[publish:]


def test_all_that_a_success_rests_on_is_synced(site, monkeypatch):
    def synced_by(**options):
        synced.clear()
        direct.call("ExportToPath", **ref, **site.to("new/sub/a.md", **options))
        names = {path.stat().st_ino: path.name for path in (site.out, *site.out.rglob("*"))}
        return [names[inode] for inode in synced]

    direct, ref, synced = Direct(site), site.put(), []
    monkeypatch.setattr(atomic.os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    monkeypatch.delattr(fcntl, "F_FULLFSYNC", raising=False)
    assert synced_by() == ["out", "new", "a.md", "sub"]
    assert synced_by() == ["sub"]  # The caller takes `same_content` for success.
    assert synced_by(overwrite_unedited=True) == ["a.md", "sub"]
    assert synced_by(overwrite_unedited=True) == ["sub"]


@pytest.mark.parametrize("moment", ["flock", "write", "fsync"])
@pytest.mark.parametrize("edit", ["in place", "by rename", "a new file"])
def test_an_edit_that_lands_during_the_call_is_kept(site, monkeypatch, moment, edit):
    direct, target, export = Direct(site), site.out / "a.md", site.to(overwrite_unedited=True)
    if edit != "a new file":
        direct.call("ExportToPath", **site.put("earlier"), **export)
    mine = target.read_bytes().replace(b"Brief", b"Grief") if target.exists() else b"Mine"
    module = fcntl if moment == "flock" else os
    real = getattr(module, moment)

    def edit_first(*arguments):
        monkeypatch.undo()
        (path := site.out / "saved" if edit == "by rename" else target).write_bytes(mine)
        path.rename(target)
        return real(*arguments)

    ref = site.put()
    monkeypatch.setattr(module, moment, edit_first)
    assert direct.call("ExportToPath", **ref, **export) == "TARGET_EXISTS"
    assert direct.failure.details["edited"]
    assert [path.read_bytes() for path in site.out.iterdir()] == [mine]


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_write_that_the_kernel_cuts_short_keeps_the_old_file(start, site):
    server = start()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (MIB, MIB))
    (site.out / "a.md").write_text("old")
    assert (
        server.outcome("ExportToPath", **site.put(markdown=b"x" * 2 * MIB), **site.to(overwrite=True))
        == FAILED
    )
    assert [(path.name, path.read_text()) for path in site.out.iterdir()] == [("a.md", "old")]


def freeze_in_mid_write(process, folder):
    def is_frozen_in_mid_write():
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        return list(folder.glob(".artifactd-*")) or process.send_signal(signal.SIGCONT)

    eventually(is_frozen_in_mid_write)


@pytest.mark.parametrize("mode", ["overwrite", "overwrite_unedited"])
def test_sigkill_leaves_whole_files_and_no_pile_of_temporary_ones(site, mode):
    chance, kills, caught = random.Random(1), 100 if SOAK else 5, 0
    bodies = {name: name.encode() * (3 * MIB // 2) for name in "ab"}
    refs = [site.put(name, markdown=body) for name, body in bodies.items()]
    small = site.put("small")

    def export(server):
        for n in range(1000):
            target = site.to("same.md", **{mode: True}) if n % 3 != 2 else site.to(f"{n}.md")
            if server.begin("ExportToPath", **refs[n % 2], **target).exception():
                return

    for _ in range(kills):
        server = Server(*site.flags)
        server.call("ExportToPath", **small, **site.to("same.md", **{mode: True}))
        server.call("ExportToPath", **refs[0], **site.to("same.md", **{mode: True}))
        assert not list(site.out.glob(".*"))
        (thread := threading.Thread(target=export, args=(server,))).start()
        time.sleep(chance.uniform(0, 0.08))
        freeze_in_mid_write(server.process, site.out)
        server.process.send_signal(signal.SIGKILL)
        thread.join()
        server.stop()
        caught += len(list(site.out.glob(".*")))
        assert (site.out / "same.md").exists()
        for path in site.out.glob("*.md"):
            assert path.read_bytes().partition(b"-->\n")[2] in bodies.values()
            if path.name != "same.md":
                path.unlink()
    print(f"\n{mode}: {kills} SIGKILLs, {caught} of them in mid-write")
    assert caught == kills


def test_a_sweep_spares_a_live_writer_and_other_peoples_files(site):
    (folder := site.out / os.urandom(4).hex()).mkdir()
    live, dead, theirs = (
        folder / name
        for name in (f".artifactd-{'a' * 24}.tmp", f".artifactd-{'b' * 24}.tmp", ".artifactd-notes.tmp")
    )
    dead.touch()
    theirs.touch()
    temporary._next_sweeps.clear()
    with live.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        Direct(site).call("ExportToPath", **site.put(), **site.to(f"{folder.name}/a.md"))
    assert set(folder.iterdir()) == {live, theirs, folder / "a.md"}


# The interpreter may live where only root can read, so it loads everything before it gives up root.
UNPRIVILEGED = """
import concurrent.futures.thread, encodings.idna, os, sys
import artifactd_server.process.serve, artifactd_server.process.worker
from artifactd_server.cli.main import main
from artifactd_server.rpc.server import Server
start = Server.start
def start_as_nobody(server):
    if os.getuid() == 0:
        os.setgroups([])
        os.setgid(65534)
        os.setuid(65534)
    return start(server)
Server.start = start_as_nobody
main()
"""


def test_permissions_are_real_for_a_user_other_than_root():
    with tempfile.TemporaryDirectory() as top:
        site = Site(Path(top).resolve())
        ref, unreadable = site.put(), site.put("private")
        (site.out / "locked").mkdir()
        (site.out / "locked/a.md").write_text("old")
        modes = {"": 0o755, "out": 0o777, "out/locked": 0o555, "store/incident/private.json": 0, "secret": 0}
        for name, mode in modes.items():
            (site.top / name).chmod(mode)
        server = Server(*site.flags, command=[sys.executable, "-c", UNPRIVILEGED])
        try:
            assert server.outcome("ExportToPath", **ref, **site.to("new/a.md")) == "OK"
            assert (site.out / "new/a.md").stat().st_uid != 0
            for name in ("locked/a.md", "locked/b.md", "locked/new/a.md"):
                assert server.outcome("ExportToPath", **ref, **site.to(name, overwrite=True)) == FAILED
            assert [path.read_text() for path in (site.out / "locked").iterdir()] == ["old"]
            (site.out / "theirs.md").write_text("old")
            (site.out / "theirs.md").chmod(0o444)
            assert server.outcome("ExportToPath", **ref, **site.to("theirs.md", overwrite=True)) == "OK"
            assert (site.out / "theirs.md").stat().st_mode & 0o777 == 0o444
            assert server.outcome("ReadArtifact", **unreadable) == FAILED
            listing = server.call("ListArtifacts")
            assert listing["total_size"] == 1
            assert "private.json" in listing["envelope"]["warnings"][0]
        finally:
            server.stop()


def test_where_the_group_cannot_be_kept_nobody_gains_access():
    with tempfile.TemporaryDirectory() as top:
        site = Site(Path(top).resolve())
        site.top.chmod(0o755)
        site.out.chmod(0o777)
        plain, shared = site.out / "plain.md", site.out / "shared.md"
        for path in (plain, shared):
            path.write_text("old")
            path.chmod(0o664)
        set_acl(shared, owner=6, user=6, group=4, others=0)
        if os.getuid():
            pytest.skip("needs root")
        server = Server(*site.flags, command=[sys.executable, "-c", UNPRIVILEGED])
        try:
            for path in (plain, shared):
                server.call("ExportToPath", **site.put(), **site.to(path.name, overwrite=True))
        finally:
            server.stop()
        assert plain.stat().st_mode & 0o777 == 0o644
        assert os.getxattr(shared, ACL) == acl(owner=6, user=6, group=0, others=0)


ACL = "system.posix_acl_access"


def acl(owner, user, group, others):
    entries = [(1, owner, -1), (2, user, 1001), (4, group, -1), (0x10, user | 4, -1), (0x20, others, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_acl(path, name=ACL, **rights):
    try:
        os.setxattr(path, name, acl(**rights))
    except (AttributeError, OSError):
        pytest.skip("needs Linux, and a file system with ACLs")


def test_a_replaced_file_keeps_its_acl_and_attributes_and_gains_no_default(server, site):
    plain, shared = site.out / "plain.md", site.out / "shared.md"
    for path in (plain, shared):
        path.write_text("old")
        path.chmod(0o640)
    set_acl(shared, owner=4, user=6, group=0, others=0)
    os.setxattr(shared, "user.note", b"kept")
    set_acl(site.out, "system.posix_acl_default", owner=7, user=7, group=7, others=7)
    for path in (plain, shared):
        before = path.stat().st_mode, {name: os.getxattr(path, name) for name in os.listxattr(path)}
        assert server.call("ExportToPath", **site.put(), **site.to(path.name, overwrite=True))["overwrote"]
        assert (path.stat().st_mode, {name: os.getxattr(path, name) for name in os.listxattr(path)}) == before


def test_a_file_whose_acl_cannot_be_kept_is_left_to_its_owner(site, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "an ID that this container cannot name")

    (target := site.out / "a.md").write_text("old")
    set_acl(target, owner=6, user=0, group=4, others=4)
    monkeypatch.setattr(os, "setxattr", refuse)
    assert Direct(site).call("ExportToPath", **site.put(), **site.to(overwrite=True)).overwrote
    assert target.stat().st_mode & 0o777 == 0o600
