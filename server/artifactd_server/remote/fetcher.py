"""Fetching for calls: a bounded number at once, and a bounded time for each call."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from yarl import URL

from .. import limits
from ..call import Call
from ..errors import overloaded
from ..formats.documents.document import SUFFIXES, Document, names_yaml
from .origins import Origins
from .urls import shown

if TYPE_CHECKING:
    from .http import Http


class Session:
    """The fetches of one call, which share one deadline."""

    def __init__(self, http: "Http", call: Call) -> None:
        self._http = http
        self._call = call
        self._deadline = asyncio.get_running_loop().time() + limits.FETCH_SECONDS

    async def get(self, url: URL) -> tuple[URL, Document]:
        """The URL after redirects, and what is there."""
        final_url, content = await self._http.get(url, self._deadline, self._call.buffer)
        # The requested URL's ending decides between JSON and YAML if it can, since a redirect may lead to a
        # blob whose name has no ending.
        name = url.path if url.path.lower().endswith(SUFFIXES) else final_url.path
        return final_url, Document(content, shown(final_url), names_yaml(name))


class Fetcher:
    """Hands out sessions, a bounded number at once."""

    def __init__(self, origins: Origins) -> None:
        self.origins = origins
        self._sessions = 0
        self._http: Http | None = None

    @asynccontextmanager
    async def session(self, call: Call) -> AsyncIterator[Session]:
        if self._sessions >= limits.FETCHES:
            raise overloaded("fetches in progress")
        if self._http is None:
            # Imported at the first fetch, so that a server that never fetches does not pay for aiohttp.
            from .http import Http

            self._http = Http(self.origins)
        self._sessions += 1
        try:
            yield Session(self._http, call)
        finally:
            self._sessions -= 1

    async def close(self) -> None:
        if self._http:
            await self._http.close()
