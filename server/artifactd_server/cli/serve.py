"""The flags of `artifactd serve`."""

import os
from collections.abc import Sequence
from typing import Any

import click

from artifactd.client import DEFAULT_SERVER

from ..errors import ConfigError
from ..guard.roots import Root
from ..settings import Grants, Settings
from . import params
from .help import Command, option, option_group

DEFAULT_ROOT = "~/.ollama-intern/artifacts"

_TYPES = {"DIR": params.Path(), "FILE": params.Path(), "ADDR": params.Address(), "URL": params.Text()}


def _flag(name: str, metavar: str | None, help: str, **more: Any) -> Any:
    variable = "ARTIFACTD_" + name.removeprefix("--").replace("-", "_").upper()
    if metavar in _TYPES:
        more["type"] = _TYPES[metavar]
    return option(name, metavar=metavar, help=help, envvar=variable, **more)


grant_options = option_group(
    "What callers may touch",
    _flag(
        "--artifact-root",
        "DIR",
        f"A store to read. Repeatable. [default: $INTERN_ARTIFACT_DIR, else {DEFAULT_ROOT}]",
        multiple=True,
    ),
    _flag("--read-root", "DIR", "Also allow reading under DIR. Repeatable.", multiple=True),
    _flag("--export-root", "DIR", "Allow writing .md files under DIR. Repeatable.", multiple=True),
    _flag(
        "--allow-origin", "URL", "Allow fetching from this scheme, host and port. Repeatable.", multiple=True
    ),
    _flag("--origin-headers", "FILE", "For private registries. One `ORIGIN Name: value` a line."),
)


def grants_from(
    artifact_root: Sequence[str],
    read_root: Sequence[str] = (),
    export_root: Sequence[str] = (),
    allow_origin: Sequence[str] = (),
    origin_headers: str | None = None,
) -> Grants:
    named = artifact_root or list(filter(None, [os.environ.get("INTERN_ARTIFACT_DIR")]))
    stores = dict.fromkeys(map(params.absolute, named or [DEFAULT_ROOT]))
    return Grants(
        tuple(Root(path, "--artifact-root", optional=not named) for path in stores),
        tuple(Root(path, "--read-root") for path in read_root),
        tuple(Root(path, "--export-root") for path in export_root),
        tuple(allow_origin),
        origin_headers,
    )


@click.command(
    cls=Command,
    epilog="Each flag also reads a variable, such as ARTIFACTD_READ_ROOT for --read-root. "
    "Separate repeated values with commas.",
)
@grant_options
@option_group(
    "Who may call",
    _flag("--listen", "ADDR", "HOST:PORT or unix:PATH.", default=DEFAULT_SERVER),
    _flag("--token-file", "FILE", "Require a bearer token. One `NAME read|export TOKEN` a line."),
    _flag("--tls-cert", "FILE", "Serve TLS with this PEM certificate chain."),
    _flag("--tls-key", "FILE", "The PEM key for --tls-cert."),
    _flag("--tls-client-ca", "FILE", "Require client certificates from this CA."),
    _flag("--trust-network", None, "Admit whoever can connect, as behind a mesh proxy.", is_flag=True),
)
@option_group(
    "Operation",
    _flag("--workers", "N", "Processes that share the listener.", type=click.IntRange(1, 256), default=1),
    _flag("--metrics-listen", "ADDR", "Serve /metrics, /healthz and /readyz over HTTP."),
    _flag(
        "--shutdown-grace",
        "SECONDS",
        "How long calls may go on after SIGTERM.",
        type=click.FloatRange(0, 86400),
        default=10,
    ),
    _flag(
        "--max-connection-age",
        "SECONDS",
        "When clients are asked to reconnect.",
        type=click.FloatRange(1, 86400),
        default=300,
    ),
)
def serve(
    artifact_root: Sequence[str],
    read_root: Sequence[str],
    export_root: Sequence[str],
    allow_origin: Sequence[str],
    origin_headers: str | None,
    **rest: Any,
) -> None:
    """Serve artifacts over gRPC."""
    from ..process.serve import serve  # Imported here so that the client commands start quickly.

    # click treats an empty variable as unset. Refuse these, so that a slip in a deployment template cannot
    # turn authentication or TLS off.
    for variable in ("ARTIFACTD_TOKEN_FILE", "ARTIFACTD_TLS_CERT", "ARTIFACTD_TLS_CLIENT_CA"):
        if os.environ.get(variable) == "":
            raise click.UsageError(f"{variable} is empty. Name a file, or unset it.")
    grants = grants_from(artifact_root, read_root, export_root, allow_origin, origin_headers)
    try:
        serve(Settings(grants, **rest))
    except ConfigError as error:
        raise click.ClickException(str(error)) from None
