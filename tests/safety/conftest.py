"""Fixtures for the safety tests: a weakened guard, a hung mount and a volume to unmount."""

import ctypes
import errno
import os
import stat
import subprocess
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace

import pytest


@pytest.fixture
def weakened(monkeypatch):
    """A guard that looks for a link and then opens by name, as most path checks do."""
    real_open = os.open

    def check_then_open(name, flags, mode=0o777, *, dir_fd=None):
        if flags & os.O_NOFOLLOW:
            if os.lstat(name, dir_fd=dir_fd).st_mode >> 12 == 0o12:
                raise OSError(errno.ELOOP, "a link")
            os.sched_yield()
        return real_open(name, flags & ~os.O_NOFOLLOW, mode, dir_fd=dir_fd)

    @contextmanager
    def weaken():
        with monkeypatch.context() as patch:
            patch.setattr(os, "open", check_then_open)
            yield

    return weaken


@pytest.fixture
def hang():
    """Cover a path with a mount whose server never answers. Its `fail` turns every hang into an I/O error."""
    libc = ctypes.CDLL(None)

    def hang(path):
        try:
            device = cleanup.enter_context(open("/dev/fuse", "r+b", buffering=0))  # noqa: SIM115
        except OSError:
            pytest.skip("needs FUSE")
        options = f"fd={device.fileno()},rootmode={stat.S_IFMT(path.stat().st_mode):o},user_id=0,group_id=0"
        if libc.mount(b"dead", bytes(path), b"fuse", 0, options.encode()):
            pytest.skip("needs root")
        remove = partial(libc.umount2, bytes(path), 2)  # MNT_DETACH
        cleanup.callback(lambda: (device.close(), remove()))
        time.sleep(1)  # For the server to see what its root now lies on.
        return SimpleNamespace(fail=device.close, remove=remove)

    with ExitStack() as cleanup:
        yield hang


@pytest.fixture
def volume():
    """Mount a folder over another, as a container's volume is mounted. It has `unmount` and `mount`."""

    def volume(point):
        (disk := point.with_name(f"{point.name}-disk")).mkdir()
        point.mkdir(exist_ok=True)
        mount = partial(subprocess.call, ["mount", "--bind", disk, point], stderr=subprocess.DEVNULL)
        unmount = partial(subprocess.call, ["umount", "--lazy", point], stderr=subprocess.DEVNULL)
        if mount():
            pytest.skip("needs root")
        cleanup.callback(unmount)
        return SimpleNamespace(mount=mount, unmount=unmount)

    with ExitStack() as cleanup:
        yield volume
