"""What the client commands share: reaching the service, on a server or in this process."""

import asyncio
import functools
import io
import os
import sys
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import click
import cloup
from click.core import ParameterSource

from ..errors import ConfigError
from ..guard.roots import Root
from ..settings import Connection, Grants
from . import DEFAULT_ADDRESS, params
from .failures import CallFailed
from .output import as_dict, echo, echo_json, warn
from .serve import grants_from

if TYPE_CHECKING:
    from .in_process import InProcessService
    from .remote import RemoteService

connection_options = cloup.option_group(
    "Reaching a server",
    cloup.option(
        "--server",
        metavar="ADDR",
        type=params.Address(),
        envvar="ARTIFACTD_SERVER",
        default=DEFAULT_ADDRESS,
        show_envvar=True,
        help="HOST:PORT or unix:PATH.",
    ),
    cloup.option(
        "--timeout",
        metavar="SECONDS",
        type=click.FloatRange(0, 86400, min_open=True),
        default=60,
        help="The deadline for each call.",
    ),
    cloup.option(
        "--token",
        envvar="ARTIFACTD_TOKEN",
        show_envvar=True,
        help="A bearer token. The variable keeps it out of `ps`.",
    ),
    cloup.option("--tls", is_flag=True, help="Use TLS, trusting $SSL_CERT_FILE or else the usual CAs."),
    cloup.option("--tls-ca", metavar="FILE", type=params.Path(), help="Use TLS, trusting this CA."),
    cloup.option(
        "--tls-cert", metavar="FILE", type=params.Path(), help="Use TLS, with this client certificate."
    ),
    cloup.option("--tls-key", metavar="FILE", type=params.Path(), help="The key for --tls-cert."),
    cloup.option(
        "--trust-network", is_flag=True, help="Send the token to another host without TLS, as in a mesh."
    ),
)
_no_server_options = cloup.option_group(
    "With no server",
    cloup.option("--no-server", is_flag=True, help="Do the work in this process, on the usual store."),
    cloup.option("--artifact-root", metavar="DIR", type=params.Path(), help="The same, on this store."),
)


class Client:
    def __init__(self, target: Connection | Grants, as_json: bool = False) -> None:
        """With grants in place of a connection, the service runs in this process."""
        self._target = target
        self._service: InProcessService | RemoteService | None = None
        self.as_json = as_json

    @property
    def own_store(self) -> Root | None:
        """The artifact root, if there is no server."""
        return self._target.artifact_root if isinstance(self._target, Grants) else None

    def grant(
        self, folders: Iterable[str] = (), origins: Sequence[str] = (), headers: str | None = None
    ) -> None:
        """With no server, grant what the person typed. It must come before the first call."""
        if isinstance(grants := self._target, Grants):
            roots = (*grants.read_roots, *(Root(folder, "folder", optional=True) for folder in folders))
            self._target = replace(
                grants, read_roots=roots, allow_origins=tuple(origins), origin_headers=headers
            )

    def open(self) -> "InProcessService | RemoteService":
        # Each is imported only if it is needed, so that a command starts quickly.
        if self._service is None:
            if isinstance(self._target, Grants):
                from .in_process import InProcessService

                self._service = InProcessService(self._target)
            else:
                from .remote import RemoteService

                self._service = RemoteService(self._target)
        return self._service

    async def call(self, method: str, request: Any) -> Any:
        return await self.open().call(method, request)

    async def watch(self, request: Any, take: Callable[[Any], Awaitable[None]]) -> None:
        await self.open().watch(request, take)

    def show(self, reply: Any, view: Callable[[Any], Iterable[str]]) -> None:
        if self.as_json:
            echo_json(as_dict(reply))
        else:
            warn(reply.envelope.warnings)
            echo(view(reply))

    def run(self, command: Callable[["Client"], Awaitable[Any]]) -> Any:
        async def run_and_close() -> Any:
            try:
                return await command(self)
            finally:
                if self._service:
                    await self._service.close()

        try:
            return asyncio.run(run_and_close())
        except ConfigError as error:
            raise click.UsageError(str(error)) from None


def was_typed(*names: str) -> bool:
    source_of = click.get_current_context().get_parameter_source
    return any(source_of(name) is ParameterSource.COMMANDLINE for name in names)


def take_connection(options: dict[str, Any]) -> Connection:
    return Connection(**{field.name: options.pop(field.name) for field in fields(Connection)})


def take_client(options: dict[str, Any]) -> Client:
    """A client made of the shared options, which it removes."""
    connection, as_json = take_connection(options), options.pop("as_json")
    no_server, store = options.pop("no_server"), options.pop("artifact_root")
    if not (no_server or store):
        return Client(connection, as_json)
    client = Client(grants_from(store or os.environ.get("ARTIFACTD_ARTIFACT_ROOT")), as_json)
    client.grant(options["extra_dirs"] or ())
    return client


def with_client(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Give a command the shared options, and pass it a Client made of them."""

    @cloup.option("--json", "as_json", is_flag=True, help="Print the reply, or the failure, as JSON.")
    @_no_server_options
    @connection_options
    @functools.wraps(command)
    def main(**options: Any) -> None:
        if sys.stdout is None:
            raise click.UsageError("Standard output is closed. To drop the output, send it to /dev/null.")
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        if was_typed("server") and was_typed("no_server", "artifact_root"):
            raise click.UsageError("--server goes with neither --no-server nor --artifact-root.")
        client = take_client(options)
        try:
            client.run(functools.partial(command, **options))
        except CallFailed as failure:
            if client.as_json:
                echo_json({"error": failure.as_dict()})
            raise click.ClickException(failure.for_a_person()) from None
        except UnicodeEncodeError:
            raise click.UsageError("An argument is not valid UTF-8.") from None
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects.
        except OSError as error:
            # Or Python would try the rest of the output again as it exits, and fail with a traceback.
            sys.stdout = io.StringIO()
            raise click.ClickException(f"{error}. Check the disk, and where the output goes.") from None

    return main
