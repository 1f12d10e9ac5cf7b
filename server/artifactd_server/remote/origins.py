"""The origins that the operator allows, and the headers that go to each."""

import re
from collections.abc import Iterable

from yarl import URL

from ..errors import ConfigError, Failure, Reason, invalid
from ..reloading import Reloading, numbered_lines
from ..text import quoted
from . import urls

_HEADER_LINE = re.compile(r"(\S+)\s+([\w!#$%&'*+.^`|~-]+):\s*([ -~]+)", re.ASCII)

Headers = dict[urls.Origin, list[tuple[str, str]]]


class Origins:
    """Where fetches may go. `uses_proxies` is set only for a command with no server."""

    def __init__(
        self, allowed: Iterable[str], headers: Reloading[Headers] | None = None, uses_proxies: bool = False
    ) -> None:
        self.uses_proxies = uses_proxies
        self._headers = headers
        self._allowed = set()
        for text in allowed:
            if not (origin := urls.parse_origin(text)):
                raise ConfigError(
                    f"--allow-origin {text} is not an origin. "
                    "Give a scheme, a host and maybe a port, as in https://public.asterdoc.com."
                )
            self._allowed.add(origin)

    def requested(self, text: str, field: str) -> URL:
        if (url := urls.web_url(text)) is None:
            hint = f"Give an http or https URL with no user name, of {urls.MAX_LENGTH} characters at most."
            raise invalid(f"{field} is not a URL that can be fetched.", hint)
        self.check(url)
        return url

    def check(self, url: URL) -> None:
        if urls.origin_of(url) not in self._allowed:
            raise Failure(
                Reason.ORIGIN_NOT_ALLOWED,
                f"{quoted(urls.shown(url))} is not at an allowed origin.",
                "Have the operator grant its scheme, host and port with --allow-origin.",
            )

    def headers_for(self, url: URL) -> list[tuple[str, str]]:
        return self._headers.value.get(urls.origin_of(url), []) if self._headers else []


def load_headers(path: str | None) -> Reloading[Headers] | None:
    return Reloading({"--origin-headers": path}, _parse_headers) if path else None


def _parse_headers(content: bytes) -> Headers:
    headers: Headers = {}
    for number, line in numbered_lines(content, "--origin-headers"):
        match = _HEADER_LINE.fullmatch(line)
        if not (match and (origin := urls.parse_origin(match[1]))):
            raise ConfigError(f"Line {number} of the --origin-headers is not `ORIGIN Name: value` in ASCII.")
        headers.setdefault(origin, []).append((match[2], match[3]))
    return headers
