"""Bearer tokens and TLS files, reloaded when they change."""

import hashlib
import hmac
import ssl
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, NoReturn, TypeVar

from .errors import ConfigError, Failure, Reason
from .settings import Settings
from .telemetry import log

RELOAD_SECONDS = 0.5

Value = TypeVar("Value")


class Reloading(Generic[Value]):
    """The last value that `parse` could make of some files, given as flag -> path."""

    def __init__(self, files: dict[str, str], parse: Callable[..., Value]) -> None:
        self._files = files
        self._parse = parse
        self._contents = self._read()
        self.value = parse(*self._contents)

    def watch(self) -> NoReturn:
        reported = ""
        while True:
            time.sleep(RELOAD_SECONDS)
            try:
                # By content, since a rotation can keep the size and the time.
                if (contents := self._read()) != self._contents:
                    self.value, self._contents = self._parse(*contents), contents
                    log.event("info", "reloaded", flags=list(self._files))
                reported = ""
            except ConfigError as error:
                if reported != (reported := str(error)):
                    log.event("error", "reload_failed", message=f"{error} The last good set stays in use.")

    def _read(self) -> list[bytes]:
        contents = []
        for flag, path in self._files.items():
            try:
                contents.append(Path(path).read_bytes())
            except OSError as error:
                raise ConfigError(f"Cannot read {flag} {path}: {error.strerror}.") from None
        return contents


class Bearer(NamedTuple):
    name: str
    may_export: bool


class Tokens:
    def __init__(self, content: bytes) -> None:
        self._bearers: dict[bytes, Bearer] = {}
        lines = content.decode("utf-8-sig", errors="replace").splitlines()
        if not "".join(lines).strip():  # As a file is for an instant while it is rewritten.
            raise ConfigError("The --token-file is empty. To admit nobody, leave a # comment in it.")
        for number, words in enumerate(map(str.split, lines), 1):
            if not words or words[0].startswith("#"):
                continue
            # The messages quote nothing from the line, since any word of it may be the token.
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
        # Digests have one length and all are compared, so the time taken tells nothing of any token.
        offered = _digest(token.strip())
        matches = [bearer for digest, bearer in self._bearers.items() if hmac.compare_digest(digest, offered)]
        if scheme.lower() != "bearer" or not matches:
            hint = "Send `authorization: Bearer TOKEN`, with a token from the server's --token-file."
            raise Failure(Reason.TOKEN_INVALID, "The bearer token is missing or unknown.", hint)
        return matches[0]


class TlsFiles(NamedTuple):
    cert: bytes
    key: bytes
    client_ca: bytes | None = None


class Credentials:
    """A supervisor watches these too, and hands the last good set to each worker that it starts."""

    def __init__(self, settings: Settings) -> None:
        self.tokens = (
            Reloading({"--token-file": settings.token_file}, Tokens) if settings.token_file else None
        )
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
        for files in (self.tokens, self.tls):
            if files:
                threading.Thread(target=files.watch, name="reload", daemon=True).start()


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
