"""`artifactd mcp`: the service as tools for an agent."""

import gc
import signal
from importlib.util import find_spec
from typing import Any

import click
from click.core import ParameterSource

from .help import Command
from .serve import grant_options, grants_from
from .session import Session, connection_options, take_connection, was_typed


@click.command(cls=Command)
@grant_options
@connection_options
def mcp(**options: Any) -> None:
    """Serve an agent over MCP, on standard input and output.

    With --server or ARTIFACTD_SERVER, that server does the work. Otherwise this process does, and
    touches only what its flags grant.
    """
    if not find_spec("mcp"):
        raise click.ClickException(
            'This needs the `mcp` extra. In a clone of artifactd: pip install ".[mcp]"'
        )
    gc.disable()  # The SDK builds thousands of classes, which the collector would go through again and again.
    from ..mcp.server import serve

    gc.freeze()
    gc.enable()

    connection, has_grants = take_connection(options), was_typed(*options)
    if was_typed("server") and has_grants:
        raise click.UsageError("With --server, it is the server's own flags that grant.")
    has_server = click.get_current_context().get_parameter_source("server") is not ParameterSource.DEFAULT
    session = Session(connection if has_server and not has_grants else grants_from(**options))
    # Python's own handler would wait for the thread that reads standard input. An export is atomic anyway.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    session.run(lambda _: serve(session.client, session.own_grants))
