"""Parsing URLs without changing their encoding.

The HTTP client is given the same URL object that was checked, so the two cannot parse it differently.
"""

import re
from contextlib import suppress
from urllib.parse import quote, urljoin, urlsplit

from yarl import URL

from ..errors import Failure, Reason
from ..text import quoted

MAX_LENGTH = 8192

_STRAY_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")

Origin = tuple[str, str | None, int | None]


def origin_of(url: URL) -> Origin:
    return url.scheme, url.raw_host, url.port


def parse_origin(text: str) -> Origin | None:
    url = web_url(text)
    return origin_of(url) if url and url.raw_path_qs == "/" and "*" not in text else None


def web_url(text: str) -> URL | None:
    """An http or https URL with no user name, or else None."""
    with suppress(ValueError):
        url = _parse(text[:MAX_LENGTH])
        if url.scheme in ("http", "https") and url.raw_host and "@" not in url.raw_authority:
            return url if len(text) <= MAX_LENGTH else None
    return None


def redirected(url: URL, location: str) -> URL:
    return _parse(urljoin(str(url), location))


def under(folder: URL, encoded_path: str, query_from: URL) -> URL:
    """The URL of a path under `folder`. It gets the query of `query_from` only if their origins match.

    A query can hold a secret, which must not reach another origin.
    """
    query = query_from.raw_query_string if origin_of(folder) == origin_of(query_from) else ""
    return _with_target(folder, f"{folder.raw_path.rstrip('/')}/{encoded_path}", query)


def folder_of(url: URL) -> URL:
    return _with_target(url, url.raw_path.rpartition("/")[0], "")


def shown(url: URL) -> str:
    """A URL for messages, without the parts that can hold a secret."""
    return f"{url.scheme}://{url.raw_authority.rpartition('@')[2]}{url.raw_path}"


def fetch_failed(url: URL, why: str, retryable: bool, hint: str = "Check the URL and its origin.") -> Failure:
    cause = f"Could not fetch {quoted(shown(url))}: {why}."
    hint = "Check that the origin is up, then retry." if retryable else hint
    return Failure(Reason.FETCH_FAILED, cause, hint, retryable=retryable)


def _parse(text: str) -> URL:
    # yarl would decode `%2F` in a query, and break a signature. Only what cannot be sent is encoded.
    parts = urlsplit(text)
    path, query = (
        quote(_STRAY_PERCENT.sub("%25", part), safe="%/?:@!$&'()*+,;=[]", errors="surrogateescape")
        for part in (parts.path, parts.query)
    )
    return _with_target(URL(text), path, query)


def _with_target(url: URL, path: str, query: str) -> URL:
    return URL.build(
        scheme=url.scheme, authority=url.raw_authority, path=path, query_string=query, encoded=True
    )
