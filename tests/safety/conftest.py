import errno
import os
from contextlib import contextmanager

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
