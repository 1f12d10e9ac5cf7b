"""One call in progress, as an operation sees it. `service.admission` implements it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from enum import Enum, auto
from typing import TypeVar

from .guard.roots import Root

Result = TypeVar("Result")


class Work(Enum):
    """Each kind has threads of its own, so that a slow kind cannot hold up a quick one."""

    READ = auto()  # The only kind that may run on the event loop.
    LINKED_READ = auto()  # A link can lead to any mount.
    WRITE = auto()
    SCAN = auto()
    WATCH = auto()


class Call(ABC):
    def __init__(self) -> None:
        self.arrived = time.monotonic()
        self.warnings: list[str] = []
        # For the log and the metrics: the file that the call was about, and the reason that it failed.
        self.path = ""
        self.reason = ""
        self.is_on_loop = False
        self.watched_roots: Collection[Root] = ()

    @abstractmethod
    async def run(self, kind: Work, roots: Collection[Root], step: Callable[[], Result]) -> Result:
        """Run a step that reads files under `roots`, or parses.

        The step starts again if it turns out to need a thread, or memory that is not free, or a
        file that is still being written. So it must change nothing until it has all that it needs.
        """

    @abstractmethod
    def hold(self, size: int) -> None:
        """In a step, before taking up a document of `size` bytes."""

    @abstractmethod
    def drop_documents(self) -> None:
        """In a step, when it has finished with the documents that it held."""

    @abstractmethod
    def buffer(self, size: int) -> None:
        """As a fetched body grows to `size` bytes."""

    @abstractmethod
    def check(self) -> None:
        """In a step, stop if nobody is waiting for the answer."""
