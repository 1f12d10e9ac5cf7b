"""The commands in the README and docs/, with the output that they show."""

import os
import re
import subprocess
import sys
from pathlib import Path

from harness import REPO

# What differs from call to call.
_VARYING = re.compile(r'("(?:elapsedMs|servedBy|runId|run_id)": )[^,\n]+')


def examples(program):
    for page in (REPO / "README.md", *sorted(REPO.glob("docs/*.md"))):
        for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.S):
            for command, output in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
                if command.startswith(program):
                    yield command, output


def assert_prints(server, command, expected):
    path = f"{Path(sys.executable).parent}:{REPO}/build/bin:{os.environ['PATH']}"
    result = subprocess.run(
        command.replace("127.0.0.1:50051", server.address),
        shell=True,
        cwd=REPO,
        env={**os.environ, "PATH": path, "ARTIFACTD_SERVER": server.address},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert _VARYING.sub(r"\1", result.stdout).split() == _VARYING.sub(r"\1", expected).split()
