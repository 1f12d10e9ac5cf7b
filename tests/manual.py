"""The commands in the README and docs/, with the output that they show."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness import EXAMPLES, REPO
from origin import Origin
from samples import STORE

# What differs from call to call.
_VARYING = re.compile(r'("(?:elapsedMs|servedBy|runId|run_id)": )[^,\n]+')
_STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)


def assert_the_docs_show_what_it_prints(programs, server, site):
    """Run the `console` blocks that start with one of `programs`, in order, beside a copy of examples/."""
    shutil.copytree(STORE, site.store, dirs_exist_ok=True)
    shutil.copytree(EXAMPLES, site.secret / "examples", ignore=shutil.ignore_patterns("clients", "exports"))
    pages = (page.read_text() for page in (REPO / "README.md", *sorted(REPO.glob("docs/*.md"))))
    blocks = [block for page in pages for block in re.findall(r"```console\n(.*?)```", page, re.S)]
    steps = [step for block in blocks if block[2:].startswith(programs) for step in _STEP.findall(block)]
    assert steps
    path = f"{Path(sys.executable).parent}:{REPO}/build/bin:{os.environ['PATH']}"
    with Origin() as registry:
        registry.publish(EXAMPLES / "registry")
        for command, expected in steps:
            result = subprocess.run(
                command.replace("127.0.0.1:50051", server.address).replace(
                    "http://127.0.0.1:8000", registry.url
                ),
                shell=True,
                cwd=site.secret,
                env={**os.environ, "PATH": path, "ARTIFACTD_SERVER": server.address},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=60,
            )
            printed = result.stdout.replace(str(site.secret), "/home/you/artifactd")
            assert _VARYING.sub(r"\1", printed).split() == _VARYING.sub(r"\1", expected).split(), command
        registry.shutdown()
