"""What the client commands share: reaching the service, on a server or in this process."""

import asyncio
import functools
import io
import os
import re
import sys
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import click
from click.core import ParameterSource

from artifactd.client import DEFAULT_SERVER, ArtifactError, AsyncClient, SetupError

from ..errors import ConfigError, Failure
from ..guard.roots import Root
from ..settings import Grants
from . import params
from .failures import explained, for_a_person, for_a_script
from .help import option, option_group
from .output import as_dict, echo, echo_json, note, warn
from .serve import grants_from

_CONNECTION = "server", "timeout", "token", "tls", "tls_ca", "tls_cert", "tls_key", "trust_network"

connection_options = option_group(
    "Reaching a server",
    option(
        "--server",
        metavar="ADDR",
        type=params.Address(),
        envvar="ARTIFACTD_SERVER",
        default=DEFAULT_SERVER,
        show_envvar=True,
        help="HOST:PORT or unix:PATH.",
    ),
    option(
        "--timeout",
        metavar="SECONDS",
        type=click.FloatRange(0, 86400, min_open=True),
        default=60,
        help="The deadline for each call.",
    ),
    option(
        "--token",
        envvar="ARTIFACTD_TOKEN",
        show_envvar=True,
        help="A bearer token. The variable keeps it out of `ps`.",
    ),
    option("--tls", is_flag=True, help="Use TLS, trusting $SSL_CERT_FILE or else the usual CAs."),
    option("--tls-ca", metavar="FILE", type=params.Path(), help="Use TLS, trusting this CA."),
    option("--tls-cert", metavar="FILE", type=params.Path(), help="Use TLS, with this client certificate."),
    option("--tls-key", metavar="FILE", type=params.Path(), help="The key for --tls-cert."),
    option("--trust-network", is_flag=True, help="Send the token to another host without TLS, as in a mesh."),
)
_no_server_options = option_group(
    "With no server",
    option("--no-server", is_flag=True, help="Do the work in this process, on the usual store."),
    option(
        "--artifact-root",
        metavar="DIR",
        type=params.Path(),
        multiple=True,
        help="The same, on this store. Repeatable.",
    ),
)


class Session:
    """One command's client, and how it prints. `target` has a client's options, or grants for no server."""

    def __init__(self, target: dict[str, Any] | Grants, as_json: bool = False) -> None:
        self._target = target
        self._client: AsyncClient | None = None
        self.as_json = as_json

    @property
    def own_grants(self) -> Grants | None:
        """What this process may touch, if there is no server."""
        return self._target if isinstance(self._target, Grants) else None

    @property
    def own_stores(self) -> list[Root]:
        return list(self.own_grants.artifact_roots) if self.own_grants else []

    @property
    def client(self) -> AsyncClient:
        if self._client is None:
            if isinstance(self._target, Grants):
                from ..in_process import InProcess  # Only if it is needed, so that a command starts quickly.

                self._client = AsyncClient(InProcess(self._target), on_warning=warn)
            else:
                self._client = AsyncClient(**self._target, on_warning=warn)
        return self._client

    def grant(
        self, folders: Iterable[str] = (), origins: Sequence[str] = (), headers: str | None = None
    ) -> None:
        """With no server, grant what the person typed. It must come before the first call."""
        if grants := self.own_grants:
            roots = (*grants.read_roots, *(Root(folder, "folder", optional=True) for folder in folders))
            self._target = replace(
                grants, read_roots=roots, allow_origins=tuple(origins), origin_headers=headers
            )

    def show(self, reply: Any, view: Callable[[Any], Iterable[str]]) -> None:
        if self.as_json:
            echo_json(as_dict(reply))
        else:
            warn(*reply.envelope.warnings)
            echo(view(reply))

    def run(self, command: Callable[["Session"], Awaitable[Any]]) -> Any:
        async def run_and_close() -> Any:
            try:
                return await command(self)
            finally:
                if self._client:
                    await self._client.close()

        try:
            return asyncio.run(run_and_close())
        except ConfigError as error:
            raise click.UsageError(str(error)) from None
        except SetupError as error:  # It names the client's options, which are our flags.
            as_flags = re.sub(
                r"`(\w+)`", lambda name: "--" + name[1].replace("_", "-"), f"{error.cause} {error.hint}"
            )
            raise click.UsageError(as_flags) from None


def was_typed(*names: str) -> bool:
    source_of = click.get_current_context().get_parameter_source
    return any(source_of(name) is ParameterSource.COMMANDLINE for name in names)


def take_connection(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in _CONNECTION}


def take_session(options: dict[str, Any]) -> Session:
    """A session made of the shared options, which it removes."""
    connection, as_json = take_connection(options), options.pop("as_json")
    no_server, stores = options.pop("no_server"), options.pop("artifact_root")
    if not (no_server or stores):
        return Session(connection, as_json)
    stores = stores or params.Path().split_envvar_value(os.environ.get("ARTIFACTD_ARTIFACT_ROOT", ""))
    session = Session(grants_from(stores), as_json)
    session.grant(options["extra_dirs"] or ())
    return session


def with_session(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Give a command the shared options, and pass it a Session made of them."""

    @_no_server_options
    @connection_options
    @click.option("--json", "as_json", is_flag=True, help="Print the reply, or the failure, as JSON.")
    @functools.wraps(command)
    def main(**options: Any) -> None:
        if sys.stdout is None:
            raise click.UsageError("Standard output is closed. To drop the output, send it to /dev/null.")
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        if was_typed("server") and was_typed("no_server", "artifact_root"):
            raise click.UsageError("--server goes with neither --no-server nor --artifact-root.")
        session = take_session(options)
        try:
            session.run(functools.partial(command, **options))
        except (ArtifactError, Failure) as error:
            if session.as_json:
                echo_json({"error": for_a_script(explained(error))})
            note(f"Error: {for_a_person(explained(error))}")
            raise click.exceptions.Exit(1) from None
        except UnicodeEncodeError:
            raise click.UsageError("An argument is not valid UTF-8.") from None
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects.
        except OSError as error:
            # Or Python would try the rest of the output again as it exits, and fail with a traceback.
            sys.stdout = io.StringIO()
            raise click.ClickException(f"{error}. Check the disk, and where the output goes.") from None

    return main
