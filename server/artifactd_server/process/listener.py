"""Making sure that an address is ours. grpcio would share a port in use, and steal a live socket."""

import errno
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

from ..addresses import Endpoint, endpoints, unix_path
from ..errors import ConfigError


@contextmanager
def claim(address: str, workers: int) -> Iterator[list[str]]:
    """The addresses for gRPC to bind, with names resolved and a port of 0 chosen."""
    with ExitStack() as held:
        try:
            if (path := unix_path(address)) is not None:
                if workers > 1:
                    raise ConfigError(
                        "--workers needs a TCP address for --listen: a Unix socket has one owner."
                    )
                _check_unix(path)
                addresses = [f"unix:{quote(os.path.abspath(path))}"]
            else:
                addresses = list(map(str, _reserve(endpoints(address, "--listen"), held)))
        except OSError as error:
            why = error.strerror or error
            raise ConfigError(f"Cannot listen on {address}: {why}. Choose another with --listen.") from None
        if workers == 1:
            held.close()  # A lone worker does not set SO_REUSEPORT, so its own bind keeps others out.
        yield addresses


def _reserve(wanted: list[Endpoint], held: ExitStack) -> list[Endpoint]:
    reserved: list[Endpoint] = []
    for endpoint in wanted:
        try:
            holder = held.enter_context(socket.socket(endpoint.family))
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind((endpoint.host, reserved[0].port if reserved else endpoint.port))
        except OSError as error:
            # `localhost` can name ::1 on a machine that has no IPv6.
            absent = error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)
            if absent and (reserved or endpoint is not wanted[-1]):
                continue
            raise
        # The bind above fails if anyone has the port. These options then let our workers bind it too, while
        # the same check in another server still fails.
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        reserved.append(endpoint._replace(port=holder.getsockname()[1]))
    return reserved


def _check_unix(path: str) -> None:
    with socket.socket(socket.AF_UNIX) as probe:
        if not os.path.lexists(path):
            probe.bind(path)  # If this fails, its error says more than gRPC's would.
            os.unlink(path)
            return
        if not stat.S_ISSOCK(os.lstat(path).st_mode):
            raise OSError("a file that is no socket is there")
        probe.settimeout(1)
        if probe.connect_ex(path) != errno.ECONNREFUSED:
            raise OSError("the socket is in use")
