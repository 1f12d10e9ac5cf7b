"""Bearer tokens and TLS files."""

import hashlib
import hmac
import ssl
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .errors import ConfigError, Failure, Reason
from .reloading import Reloading, numbered_lines
from .remote.origins import load_headers
from .settings import Settings


class Bearer(NamedTuple):
    """Whom a token stands for, and whether they may export."""

    name: str
    may_export: bool


class Tokens:
    """The tokens in a --token-file, for looking up who sent one."""

    def __init__(self, content: bytes) -> None:
        self._bearers: dict[bytes, Bearer] = {}
        for number, line in numbered_lines(content, "--token-file"):
            words = line.split()
            if len(words) != 3 or words[1] not in ("read", "export") or not words[2].isascii():
                raise ConfigError(
                    f"Line {number} of the --token-file is not `NAME read|export TOKEN` in ASCII."
                )
            if (digest := _digest(words[2])) in self._bearers:
                raise ConfigError(
                    f"Line {number} of the --token-file repeats a token. Give each line its own."
                )
            self._bearers[digest] = Bearer(words[0], words[1] == "export")

    def bearer(self, authorization: str) -> Bearer:
        scheme, _, token = authorization.partition(" ")
        # Every digest is compared, and all have the same length, so timing reveals nothing about a token.
        offered = _digest(token.strip())
        matches = [bearer for digest, bearer in self._bearers.items() if hmac.compare_digest(digest, offered)]
        if scheme.lower() != "bearer" or not matches:
            hint = "Send `authorization: Bearer TOKEN`, with a token from the server's --token-file."
            raise Failure(Reason.TOKEN_INVALID, "The bearer token is missing or unknown.", hint)
        return matches[0]


class TlsFiles(NamedTuple):
    """The contents of the server's PEM files."""

    cert: bytes
    key: bytes
    client_ca: bytes | None = None


class Credentials:
    """The server's tokens, TLS files and origin headers, which are reloaded when they change.

    A supervisor reloads them too, so that each worker that it starts gets the last good set.
    """

    def __init__(self, settings: Settings) -> None:
        self.tokens = (
            Reloading({"--token-file": settings.token_file}, Tokens) if settings.token_file else None
        )
        self.origin_headers = load_headers(settings.grants.origin_headers)
        self.tls = None
        given = {
            "--tls-cert": settings.tls_cert,
            "--tls-key": settings.tls_key,
            "--tls-client-ca": settings.tls_client_ca,
        }
        if files := {flag: path for flag, path in given.items() if path}:
            if not (settings.tls_cert and settings.tls_key):
                raise ConfigError("TLS needs both --tls-cert and --tls-key, and so does --tls-client-ca.")
            self.tls = Reloading(files, partial(_checked_tls, files))

    def watch(self) -> None:
        for files in (self.tokens, self.tls, self.origin_headers):
            if files:
                files.watch()


def _checked_tls(files: dict[str, str], *contents: bytes) -> TlsFiles:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(files["--tls-cert"], files["--tls-key"], password="")
        if "--tls-client-ca" in files:
            context.load_verify_locations(files["--tls-client-ca"])
        # OpenSSL read the files for itself, so make sure that it saw what we did.
        if contents == tuple(Path(path).read_bytes() for path in files.values()):
            return TlsFiles(*contents)
        problem = "they changed while being read"
    except OSError as error:
        problem = str(error)
    raise ConfigError(
        f"Cannot use {', '.join(files)}: {problem}. Give PEM files, the key unencrypted and matching."
    )


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
