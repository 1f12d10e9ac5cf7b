"""One call in progress, as an operation sees it. The `service` package implements it.

An operation hands its call *steps*: plain functions that read files or parse them.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from enum import Enum, auto
from typing import TypeVar

from .guard.roots import Root

Result = TypeVar("Result")


class Work(Enum):
    """The kinds of step. Each has threads of its own, so that a slow kind cannot hold up a quick one."""

    READ = auto()  # The only kind that may run on the event loop.
    BATCH = auto()
    LINKED_READ = auto()  # A READ or a BATCH that has met a link, which can lead to any mount.
    WRITE = auto()
    # The only kind that is finished after its caller has left, since the next caller can use its result.
    SCAN = auto()
    SEARCH = auto()
    WATCH = auto()


class Call(ABC):
    """Runs an operation's steps, and collects what the log should say of them."""

    def __init__(self) -> None:
        self.arrived = time.monotonic()
        self.path = ""  # The file that the call was about.
        self.source = ""  # The pack that an export copied.
        self.reason = ""  # Why it failed, if it failed with the status OK.
        self.follows_links = True  # If False, a step that meets a link must raise `LinkMet`.
        self.watched_roots: Collection[Root] = ()

    @abstractmethod
    async def run(self, work: Work, roots: Collection[Root], step: Callable[[], Result]) -> Result:
        """Run a step on files under `roots`. A READ or a BATCH may run again, so it must change nothing."""

    @abstractmethod
    def hold(self, size: int) -> None:
        """In a step, wait until there is memory to read and parse one more document of `size` bytes."""

    @abstractmethod
    def let_go(self) -> None:
        """In a step, give back all the memory that `hold` has reserved."""

    @abstractmethod
    def check(self) -> None:
        """In a step, stop if nobody is waiting for the answer."""

    @abstractmethod
    def buffer(self, size: int) -> None:
        """Claim memory for a fetched body, as it grows to `size` bytes."""
