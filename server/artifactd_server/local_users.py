"""Which user of this machine owns the far end of a loopback connection."""

import os
import re
import socket
import struct
import sys
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, starmap
from typing import Any
from urllib.parse import unquote

from .addresses import Endpoint

# From sock_diag(7): a netlink header, then inet_diag_req_v2 or inet_diag_msg.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, _TCP_ESTABLISHED = 4, 20, 1, 1
_REQUEST = struct.Struct("=IHH8x BB2xI 2s2s16s16s4x8s")
_REPLY = struct.Struct("=4xH10x xB2x48x12xI")
_ANY_COOKIE = b"\xff" * 8

# What a dual-stack socket puts before an IPv4 address: `::ffff:`, or on macOS a bare `::`.
_MAPPED = re.compile(r"^::(?:ffff:)?(?=\d+\.)")

_last_caller: list[Any] = []


def is_own_user(peer: str, listeners: tuple[Endpoint, ...]) -> bool:
    """Whether `peer`, as gRPC spells it, is connected to us as our own user or as root.

    Only an established socket counts, because the kernel says that root owns a closed one. If the look-up
    fails, the answer is False.
    """
    try:
        owners = set(starmap(_owner, _connections(peer, listeners)))
    except (OSError, ValueError):
        return False
    owners.discard(None)
    return bool(owners) and owners <= {0, os.geteuid()}


def kernel_owner(client: Endpoint, listener: Endpoint) -> int | None:
    netlink = _netlink()
    netlink.send(_request(client, listener))
    reply = netlink.recv(4096)
    if len(reply) < _REPLY.size:
        return None
    kind, state, user = _REPLY.unpack_from(reply)
    return user if (kind, state) == (_SOCK_DIAG_BY_FAMILY, _TCP_ESTABLISHED) else None


def psutil_owner(client: Endpoint, listener: Endpoint) -> int | None:
    """Find the owner without sock_diag, by listing the connections of each process that we may inspect."""
    import psutil

    def is_the_client(connection: Any) -> bool:
        ends = [(_MAPPED.sub("", end.ip), end.port) for end in (connection.laddr, connection.raddr) if end]
        wanted = [(end.host, end.port) for end in (client, listener)]
        return bool(connection.status == psutil.CONN_ESTABLISHED and ends == wanted)

    # Try the last caller's process first, since going through all of them takes far longer than a call.
    for process in chain(_last_caller, psutil.process_iter()):
        with suppress(psutil.Error):
            if any(map(is_the_client, process.net_connections("tcp"))):
                _last_caller[:] = [process]
                return int(process.uids().effective)
    return None


_owner = kernel_owner if sys.platform == "linux" else psutil_owner


@cache
def _netlink() -> socket.socket:
    return socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK, _NETLINK_SOCK_DIAG)


@lru_cache(1024)
def _request(client: Endpoint, listener: Endpoint) -> bytes:
    ports = (end.port.to_bytes(2) for end in (client, listener))
    hosts = (socket.inet_pton(end.family, end.host) for end in (client, listener))
    header = _REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST
    states = 1 << _TCP_ESTABLISHED
    return _REQUEST.pack(*header, client.family, socket.IPPROTO_TCP, states, *ports, *hosts, _ANY_COOKIE)


@lru_cache(1024)
def _connections(peer: str, listeners: tuple[Endpoint, ...]) -> list[tuple[Endpoint, Endpoint]]:
    """The two ends of each connection that `peer` may be. gRPC does not say which listener it called."""
    address, _, port = unquote(peer).partition(":")[2].rpartition(":")
    host = _MAPPED.sub("", address.strip("[]"))
    client = Endpoint(socket.AF_INET6 if ":" in host else socket.AF_INET, host, int(port))
    return [(client, listener) for listener in listeners if listener.family == client.family]
