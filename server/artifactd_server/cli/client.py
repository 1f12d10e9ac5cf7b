"""What the client commands share: reaching a server, and showing its replies and failures."""

import functools
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click
import cloup
import grpc

from artifactd.v1.service_pb2_grpc import ArtifactServiceStub

from ..addresses import is_local
from ..errors import ConfigError
from ..text import one_line
from . import DEFAULT_ADDRESS

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

_CONNECTION_OPTIONS = cloup.option_group(
    "Reaching the server",
    cloup.option(
        "--server",
        metavar="ADDR",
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
    cloup.option("--tls", is_flag=True, help="Use TLS, trusting the usual CAs."),
    cloup.option("--tls-ca", type=_FILE, help="Use TLS, trusting this CA."),
    cloup.option("--tls-cert", type=_FILE, help="Use TLS, with this client certificate."),
    cloup.option("--tls-key", type=_FILE, help="The key for --tls-cert."),
    cloup.option(
        "--trust-network", is_flag=True, help="Send the token to another host without TLS, as in a mesh."
    ),
)


# The server's hints name request fields. These are the same things on the command line.
_OUR_WORDS = {
    "Set overwrite": "Pass --overwrite",
    "to extra_artifact_dirs": "with --extra-dir",
    "to allowed_roots": "with --allowed-root",
    "ListArtifacts": "`artifactd list`",
    "InspectArtifact with its json_path": "`artifactd inspect`",
    "Send `authorization: Bearer TOKEN`,": "Set ARTIFACTD_TOKEN, or pass --token,",
    "target_path": "target",
}


class CallFailed(click.ClickException):
    def __init__(self, reason: str, message: str, hint: str = "", same_content: bool = False) -> None:
        cause = one_line(f"{message.removesuffix(hint).strip()} ({reason})")
        for theirs, ours in _OUR_WORDS.items():
            hint = hint.replace(theirs, ours)
        super().__init__(f"{cause}\nHint: {one_line(hint)}" if hint else cause)
        self.same_content = same_content


@dataclass
class Client:
    server: str
    timeout: float
    token: str | None
    tls: bool
    tls_ca: Path | None
    tls_cert: Path | None
    tls_key: Path | None
    trust_network: bool
    as_json: bool

    def call(self, method: str, request: Any) -> Any:
        metadata = [("authorization", f"Bearer {self.token.strip()}")] if self.token else []
        try:
            return getattr(self._stub, method)(request, timeout=self.timeout, metadata=metadata)
        except grpc.RpcError as error:
            raise self._explain(error) from None

    def show(self, reply: Any, render: Callable[[Any], Iterable[str]]) -> None:
        if self.as_json:
            from google.protobuf.json_format import MessageToJson

            click.echo(MessageToJson(reply, preserving_proto_field_name=True))
            return
        for warning in reply.envelope.warnings:
            click.echo(f"Warning: {one_line(warning)}", err=True)
        if lines := list(render(reply)):
            click.echo("\n".join(lines), color=False if os.environ.get("NO_COLOR") else None)

    @functools.cached_property
    def _stub(self) -> ArtifactServiceStub:
        options = [("grpc.max_receive_message_length", -1)]
        if bool(self.tls_cert) != bool(self.tls_key):
            raise click.UsageError("--tls-cert and --tls-key go together.")
        if self.token and not (self.token.isascii() and self.token.strip().isprintable()):
            raise click.UsageError("The token is not one line of ASCII.")
        if self.tls or self.tls_ca or self.tls_cert:
            pems = (
                path.read_bytes() if path else None for path in (self.tls_ca, self.tls_key, self.tls_cert)
            )
            return ArtifactServiceStub(
                grpc.secure_channel(self.server, grpc.ssl_channel_credentials(*pems), options)
            )
        if self.token and not self.trust_network and not is_local(self.server, "--server"):
            raise click.UsageError(
                "The token would cross the network unencrypted. Add --tls, or --trust-network."
            )
        # A proxy from the environment would see the call, and any token, in the clear.
        return ArtifactServiceStub(
            grpc.insecure_channel(self.server, [*options, ("grpc.enable_http_proxy", 0)])
        )

    def _explain(self, error: Any) -> CallFailed:
        from google.rpc.error_details_pb2 import ErrorInfo
        from grpc_status.rpc_status import from_call

        info, status = ErrorInfo(), from_call(error)
        if status and any(detail.Unpack(info) for detail in status.details):
            same_content = info.metadata["same_content"] == "true"
            return CallFailed(info.reason, error.details(), info.metadata["hint"], same_content)
        if error.code() is grpc.StatusCode.UNAVAILABLE:
            hint = "Start one with `artifactd serve`, or check --server and the --tls options."
            return CallFailed("UNAVAILABLE", f"No server answers at {self.server}: {error.details()}", hint)
        late = error.code() is grpc.StatusCode.DEADLINE_EXCEEDED
        return CallFailed(error.code().name, error.details(), "Raise --timeout." if late else "")


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options, and pass it a Client made of them."""

    @cloup.option("--json", "as_json", is_flag=True, help="Print the reply as JSON.")
    @_CONNECTION_OPTIONS
    @functools.wraps(command)
    def run(**options: Any) -> None:
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        client = Client(**{field.name: options.pop(field.name) for field in fields(Client)})
        try:
            command(client, **options)
        except ConfigError as error:
            raise click.UsageError(str(error)) from None
        except UnicodeEncodeError:
            raise click.UsageError("An argument is not valid UTF-8.") from None

    return run
