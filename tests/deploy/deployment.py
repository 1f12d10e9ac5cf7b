"""What the deployment tests share: the installed tools, and the commands that the docs give."""

import re
import socket
import subprocess

from harness import REPO

TOOLS = REPO / "build/deploy"
# A second address on the loopback device. It stands for a pod's or a host's own, which is what others call.
OUTER_HOST = "198.51.100.10"


def output(*command, **options):
    """Run a command that must succeed, and return what it printed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def documented(comment):
    """A command that runs the shell block in the docs whose first line is `comment`."""
    page = (REPO / "docs/running-for-a-team.md").read_text()
    [block] = re.findall(rf"^```sh\n# {re.escape(comment)}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return "bash", "-ec", block


def is_open(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
