"""Fetching for one call: a bounded number at once, and a bounded time for each call."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from yarl import URL

from .. import limits
from ..call import Call
from ..errors import overloaded
from ..formats.document import Document
from .origins import Origins, fetch_failed, shown

if TYPE_CHECKING:
    from .client import Client


class Fetcher:
    def __init__(self, origins: Origins) -> None:
        self.origins = origins
        self._slots = threading.BoundedSemaphore(limits.WAITERS)
        self._client: Client | None = None
        self._client_lock = threading.Lock()

    @contextmanager
    def session(self, call: Call) -> Iterator["Session"]:
        if not self._slots.acquire(blocking=False):
            raise overloaded("fetches")
        try:
            yield Session(self._shared_client(), call)
        finally:
            self._slots.release()

    def _shared_client(self) -> "Client":
        with self._client_lock:
            if self._client is None:
                # Loaded by the first fetch: it would add a quarter to a server that never makes one.
                from .client import Client

                self._client = Client(self.origins)
            return self._client


class Session:
    def __init__(self, client: "Client", call: Call) -> None:
        self._client = client
        self._call = call
        self._deadline = time.monotonic() + limits.FETCH_SECONDS

    def get(self, url: URL) -> tuple[URL, Document]:
        """The URL after redirects, and its body."""
        fetch = self._client.start(url)
        try:
            while (left := self._deadline - time.monotonic()) > 0:
                try:
                    final, body = fetch.result(timeout=min(left, 0.1))
                    return final, Document(body, shown(final))
                except TimeoutError:
                    self._call.check()
            raise fetch_failed(url, f"it took more than {limits.FETCH_SECONDS} seconds", retryable=True)
        finally:
            fetch.cancel()
