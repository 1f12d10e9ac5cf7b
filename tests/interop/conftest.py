"""The fixture that puts Envoy in front of a server."""

import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import REPO, eventually, free_address


@pytest.fixture
def envoy(tmp_path):
    """Run real Envoy on a file from deploy/, with only its ports changed. Return its address."""

    def run(name, port, replicas):
        front = free_address()
        addresses = zip((port, 50051, 50052), (front, *(one.address for one in replicas)), strict=False)
        ports = {str(old): address.split(":")[1] for old, address in addresses}
        config = (REPO / "deploy" / name).read_text()
        (tmp_path / name).write_text(re.sub("|".join(ports), lambda match: ports[match[0]], config))
        command = [Path(sys.executable).with_name("envoy"), "-c", tmp_path / name, "--disable-hot-restart"]
        process = running.enter_context(subprocess.Popen([*command, "-l", "error"], cwd=REPO))
        running.callback(process.terminate)

        def is_up():
            assert process.poll() is None, "Envoy refused the file"
            with socket.socket() as probe:
                return not probe.connect_ex(("127.0.0.1", int(front.split(":")[1])))

        eventually(is_up, 30)
        return front

    with ExitStack() as running:
        yield run
