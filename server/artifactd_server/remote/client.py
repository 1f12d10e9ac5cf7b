"""The HTTP client. It runs on an event loop of its own, because only cancelling a task bounds the
whole of a fetch: a socket timeout starts again with each byte that a slow origin sends."""

import asyncio
import io
import threading
from concurrent.futures import Future

import aiohttp
from yarl import URL

from .. import __version__, limits
from ..errors import Failure, Reason, too_large
from ..text import quoted
from .origins import Origins, fetch_failed, shown

_REDIRECTS = {301, 302, 303, 307, 308}


class Client:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="fetch", daemon=True).start()
        self._http = asyncio.run_coroutine_threadsafe(self._connect(), self._loop).result()

    def start(self, url: URL) -> Future[tuple[URL, bytes]]:
        """Begin a GET. Its result is the URL after redirects, and the body."""
        return asyncio.run_coroutine_threadsafe(self._get(url), self._loop)

    async def _connect(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            # The session is shared, and one caller's cookies must not reach another's fetch.
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Accept": "application/json, */*", "User-Agent": f"artifactd/{__version__}"},
        )

    async def _get(self, url: URL) -> tuple[URL, bytes]:
        try:
            for _ in range(limits.REDIRECTS + 1):
                self._origins.check(url)
                async with self._http.get(url, allow_redirects=False) as response:
                    if response.status not in _REDIRECTS or "Location" not in response.headers:
                        return url, await _body(response, url)
                    url = url.join(URL(response.headers["Location"]))
        except aiohttp.ClientSSLError as error:
            raise fetch_failed(url, f"TLS failed ({error.os_error})", retryable=False) from None
        except aiohttp.ClientConnectorError as error:
            raise fetch_failed(url, f"no connection ({error.strerror})", retryable=True) from None
        except (aiohttp.ClientError, OSError) as error:
            raise fetch_failed(
                url, f"the answer was broken ({type(error).__name__})", retryable=True
            ) from None
        except ValueError:
            raise fetch_failed(url, "it redirects to an invalid URL", retryable=False) from None
        raise fetch_failed(url, f"there are more than {limits.REDIRECTS} redirects", retryable=False)


async def _body(response: aiohttp.ClientResponse, url: URL) -> bytes:
    status = response.status
    if status in (404, 410):
        raise Failure(Reason.ARTIFACT_NOT_FOUND, f"{quoted(shown(url))} answered {status}.", "Check the URL.")
    if not 200 <= status < 300:
        raise fetch_failed(url, f"it answered {status}", retryable=status >= 500 or status in (408, 429))
    if (response.content_length or 0) > limits.FILE_BYTES:
        raise too_large(shown(url))
    body = io.BytesIO()
    async for chunk in response.content.iter_any():  # Counted after any decompression.
        if body.tell() + len(chunk) > limits.FILE_BYTES:
            raise too_large(shown(url))
        body.write(chunk)
    return body.getvalue()
