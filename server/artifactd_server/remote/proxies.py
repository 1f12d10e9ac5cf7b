"""The proxy that the environment names for a URL. aiohttp's own `trust_env` would also read `.netrc`."""

from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from .urls import fetch_failed


def proxy_for(url: URL) -> URL | None:
    text = getproxies().get(url.scheme)
    if not text or proxy_bypass(f"{url.raw_host}:{url.port}"):
        return None
    with suppress(ValueError):
        proxy = URL(text if "://" in text else f"http://{text}")
        # If the URL has a path, its password has an unencoded slash, and part of the password would be taken
        # for the host.
        if (
            proxy.scheme in ("http", "https")
            and proxy.raw_host
            and proxy.port
            and str(proxy.relative()) in ("", "/")
        ):
            return proxy
    why = f"the proxy in {url.scheme.upper()}_PROXY is not an http or https URL"
    hint = "Set it as in http://USER:PASSWORD@HOST:PORT, with the password percent-encoded, or unset it."
    raise fetch_failed(url, why, retryable=False, hint=hint)
