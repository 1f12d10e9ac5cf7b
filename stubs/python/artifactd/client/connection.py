"""The rules for reaching a server: its address, the token, TLS, proxies and retries."""

import ipaddress
import os
import socket
from importlib.resources import files
from pathlib import Path
from typing import Any, Unpack

import grpc

from .errors import SetupError
from .requests import Options
from .transport import DEFAULT_SERVER

DEFAULT_TIMEOUT = 60


class Connection:
    """A client's options, checked."""

    def __init__(self, server: str | None, **options: Unpack[Options]) -> None:
        self.server = server or os.environ.get("ARTIFACTD_SERVER") or DEFAULT_SERVER
        self.timeout = options.get("timeout", DEFAULT_TIMEOUT)
        self._credentials = _credentials(options)
        token = options.get("token")
        token = (os.environ.get("ARTIFACTD_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise _unusable(
                "The token is not one line of ASCII.", "Copy it again from the server's token file."
            )
        if token and not (self._credentials or options.get("trust_network") or _is_this_host(self.server)):
            raise _unusable(
                "The token would cross the network unencrypted.", "Add `tls`, or `trust_network`."
            )
        self.metadata = (("authorization", f"Bearer {token}"),) if token else ()

    def channel(self, api: Any) -> Any:
        """`api` is `grpc` or `grpc.aio`."""
        options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.max_reconnect_backoff_ms", 2000),
            ("grpc.service_config", files("artifactd.v1").joinpath("service_config.json").read_text()),
        ]
        if self._credentials:
            return api.secure_channel(self.server, self._credentials, options)
        # A proxy from the environment would see the call, and any token, in the clear.
        return api.insecure_channel(self.server, [*options, ("grpc.enable_http_proxy", 0)])


def _credentials(options: Options) -> grpc.ChannelCredentials | None:
    ca, cert, key = options.get("tls_ca"), options.get("tls_cert"), options.get("tls_key")
    if bool(cert) != bool(key):
        raise _unusable("`tls_cert` and `tls_key` go together.", "Give both, or neither.")
    if not (options.get("tls") or ca or cert):
        return None
    ca = ca or os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH") or os.environ.get("SSL_CERT_FILE")
    try:
        return grpc.ssl_channel_credentials(
            *(Path(one).read_bytes() if one else None for one in (ca, key, cert))
        )
    except OSError as error:
        raise _unusable(f"Cannot read {error.filename}: {error.strerror}.", "Name a PEM file.") from None


def _is_this_host(server: str) -> bool:
    if server.startswith("unix:"):
        return True
    try:
        found = socket.getaddrinfo(server.rpartition(":")[0].strip("[]"), None)
    except (OSError, UnicodeError):
        return False
    return all(ipaddress.ip_address(place[0]).is_loopback for *_, place in found)


def _unusable(cause: str, hint: str) -> SetupError:
    return SetupError("INVALID_REQUEST", cause, hint)
