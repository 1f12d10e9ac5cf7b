"""Network addresses as flags spell them: `host:port` or `unix:PATH`."""

import ipaddress
import socket
from typing import NamedTuple

from .errors import ConfigError


class Endpoint(NamedTuple):
    """An IP address and a port, with any host name already resolved."""

    family: socket.AddressFamily
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if self.family == socket.AF_INET6 else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        return ipaddress.ip_address(self.host).is_loopback


def unix_path(address: str) -> str | None:
    return address.removeprefix("unix:").removeprefix("//") if address.startswith("unix:") else None


def endpoints(address: str, flag: str) -> list[Endpoint]:
    """What `host:port` resolves to. With no host or `[::]`, that is every interface, in IPv4 and IPv6."""
    host, colon, port = address.rpartition(":")
    if not (colon and port.isascii() and port.isdigit() and int(port) < 2**16):
        raise ConfigError(f"{flag} {address} is not HOST:PORT, as in 127.0.0.1:50051.")
    if (host := host.strip("[]")) in ("", "::"):
        host = "::" if socket.has_dualstack_ipv6() else "0.0.0.0"
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ConfigError(f"{flag} {address} names a host that does not resolve.") from None
    return list(dict.fromkeys(Endpoint(family, str(place[0]), int(port)) for family, *_, place in found))


def is_local(address: str, flag: str) -> bool:
    return unix_path(address) is not None or all(
        endpoint.is_loopback for endpoint in endpoints(address, flag)
    )
