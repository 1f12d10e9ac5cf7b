"""Telling which local user is calling, and refusing other users."""

import os
import socket
import subprocess
import sys

import psutil
import pytest

from artifactd_server import local_users
from artifactd_server.addresses import Endpoint
from harness import Client

# Passes one connection on to the port in argv[1], as the user nobody.
RELAY = """
import encodings.idna, os, select, socket, sys
os.setuid(65534)
with socket.create_server(("127.0.0.1", 0)) as door:
    print(door.getsockname()[1], flush=True)
    near, far = door.accept()[0], socket.create_connection(("127.0.0.1", int(sys.argv[1])))
while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
    (far if ready is near else near).sendall(data)
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become another user")
@pytest.mark.parametrize("flag", [None, "--trust-network", "--token-file"])
def test_another_local_user_needs_the_operators_consent(start, site, flag):
    (site.top / "tokens").write_text("a export hush")
    server = start(*{None: [], "--token-file": [flag, site.top / "tokens"]}.get(flag, [flag]))
    command = [sys.executable, "-c", RELAY, server.address.split(":")[1]]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as relay:
        try:
            other = Client(f"127.0.0.1:{int(relay.stdout.readline())}")
            other.metadata = [("authorization", "Bearer hush")]
            outcomes = {
                other.outcome("ListArtifacts"),
                other.outcome("ExportToPath", **site.put(), **site.to()),
            }
            assert outcomes == {"OK" if flag else "PERMISSION_DENIED/USER_NOT_ALLOWED"}
            assert other.health() == "SERVING"
            assert (site.out / "a.md").exists() == bool(flag)
        finally:
            relay.kill()


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
@pytest.mark.parametrize("address", ["[::1]:0", "localhost:0", "127.0.0.2:0"])
def test_the_owner_is_known_on_any_loopback_address(start, address):
    assert start("--listen", address).outcome("ListArtifacts") == "OK"


@pytest.mark.parametrize(
    "owner", [local_users.psutil_owner, *([local_users.kernel_owner] if sys.platform == "linux" else [])]
)
def test_only_an_established_socket_has_an_owner(owner):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection(listener.getsockname())
        with listener.accept()[0]:
            ends = [Endpoint(socket.AF_INET, *one.getsockname()) for one in (client, listener)]
            assert owner(*ends) == os.geteuid()
            client.close()
            assert owner(*ends) is None
            assert not local_users.is_own_user(f"ipv4:{ends[0]}", (ends[1],))


@pytest.mark.parametrize("prefix", ["::ffff:", "::"])
def test_a_dual_stack_socket_is_known_by_its_ipv4_address(monkeypatch, prefix):
    def spelled_as_ipv6(process, kind):
        return [
            one._replace(
                **{
                    name: end._replace(ip=prefix + end.ip)
                    for name in ("laddr", "raddr")
                    if (end := getattr(one, name))
                }
            )
            for one in connections(process, kind)
        ]

    connections = psutil.Process.net_connections
    monkeypatch.setattr(psutil.Process, "net_connections", spelled_as_ipv6)
    monkeypatch.setattr(local_users, "_owner", local_users.psutil_owner)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as client,
    ):
        host, port = client.getsockname()
        for peer in (f"ipv4:{host}:{port}", f"ipv6:%5B{prefix}{host}%5D:{port}"):
            assert local_users.is_own_user(peer, (Endpoint(socket.AF_INET, *listener.getsockname()),))
