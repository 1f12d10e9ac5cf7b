"""One GET, with its redirects, from allowed origins alone."""

import asyncio
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import aiohttp
from yarl import URL

from .. import __version__, limits
from ..errors import Failure, Reason, too_large
from ..text import quoted
from .origins import Origins
from .proxies import proxy_for
from .urls import fetch_failed, redirected, shown

_REDIRECTS = {301, 302, 303, 307, 308}


class Http:
    """The connections of one worker."""

    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._session = aiohttp.ClientSession(
            # The session is shared, and one caller's cookies must not reach another's fetch.
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Accept": "application/json, */*", "User-Agent": f"artifactd/{__version__}"},
        )

    async def close(self) -> None:
        await self._session.close()

    async def get(self, url: URL, deadline: float, on_growth: Callable[[int], None]) -> tuple[URL, bytes]:
        """The URL after redirects, and the body. `on_growth` is told its size as it arrives."""
        for _ in range(limits.REDIRECTS + 1):
            self._origins.check(url)
            proxy = proxy_for(url) if self._origins.uses_proxies else None
            request = self._session.get(
                url, headers=self._origins.headers_for(url), proxy=proxy, allow_redirects=False
            )
            with _explained(url, proxy):
                async with asyncio.timeout_at(deadline), request as response:
                    if response.status not in _REDIRECTS or "Location" not in response.headers:
                        return url, await _body(response, url, on_growth)
                    url = redirected(url, response.headers["Location"])
        raise fetch_failed(url, f"there are more than {limits.REDIRECTS} redirects", retryable=False)


class _Refused(Exception):
    """An answer whose status is no success."""

    def __init__(self, status: int) -> None:
        self.status = status


@contextmanager
def _explained(url: URL, proxy: URL | None) -> Iterator[None]:
    """Turn an error into a `Failure`. aiohttp's own message is left out: it may hold a proxy's password."""
    hint = "Check the URL and its origin."
    try:
        yield
        return
    except (_Refused, aiohttp.ClientHttpProxyError) as error:
        why, retryable = f"it answered {error.status}", error.status >= 500 or error.status in (408, 429)
        if error.status in (401, 403):
            hint = "If it is private, have the operator give its credentials with --origin-headers."
    except TimeoutError:
        why, retryable = f"it took more than {limits.FETCH_SECONDS} seconds", True
    except aiohttp.ClientSSLError as error:
        why, retryable = f"TLS failed ({error.os_error})", False
    except aiohttp.ClientConnectorError as error:
        why, retryable = f"no connection ({error.strerror})", True
    except (aiohttp.ClientError, OSError) as error:
        why, retryable = f"the answer was broken ({type(error).__name__})", True
    except ValueError:
        why, retryable = "it redirects to an invalid URL", False
    if proxy:
        why += f", through the proxy {proxy.raw_host}:{proxy.port}"
        hint += f" Check {url.scheme.upper()}_PROXY too, or add the host to NO_PROXY."
    raise fetch_failed(url, why, retryable, hint) from None


async def _body(response: aiohttp.ClientResponse, url: URL, on_growth: Callable[[int], None]) -> bytes:
    status = response.status
    if status in (404, 410):
        raise Failure(Reason.ARTIFACT_NOT_FOUND, f"{quoted(shown(url))} answered {status}.", "Check the URL.")
    if not 200 <= status < 300:
        raise _Refused(status)
    if (response.content_length or 0) > limits.FILE_BYTES:
        raise too_large(shown(url))
    with io.BytesIO() as body:
        async for chunk in response.content.iter_any():  # Counted after any decompression.
            if (size := body.tell() + len(chunk)) > limits.FILE_BYTES:
                raise too_large(shown(url))
            on_growth(size)
            body.write(chunk)
        return body.getvalue()
