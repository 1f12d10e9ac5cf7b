"""What the flags asked for."""

from dataclasses import dataclass

from .guard.roots import Root


@dataclass(frozen=True)
class Grants:
    """The *grants*: the folders and origins that the operator lets callers use."""

    artifact_roots: tuple[Root, ...]
    read_roots: tuple[Root, ...] = ()
    export_roots: tuple[Root, ...] = ()
    allow_origins: tuple[str, ...] = ()
    origin_headers: str | None = None

    @property
    def readable_roots(self) -> tuple[Root, ...]:
        return (*self.artifact_roots, *self.read_roots)


@dataclass(frozen=True)
class Settings:
    """The flags of `artifactd serve`."""

    grants: Grants
    listen: str
    token_file: str | None
    tls_cert: str | None
    tls_key: str | None
    tls_client_ca: str | None
    trust_network: bool
    workers: int
    metrics_listen: str | None
    shutdown_grace: float
    max_connection_age: float
