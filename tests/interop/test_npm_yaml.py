"""What npm's `yaml`, Asterdoc's library, writes is read as that library reads it."""

import json
import subprocess

import pytest

from artifactd_server.errors import Failure
from artifactd_server.formats.documents.document import Document
from harness import REPO

STYLES = ["default", "plain", "single", "double", "json", "literal", "folded", "flow", "mixed"]
COUNT = 1000


@pytest.mark.parametrize("seed, style", list(enumerate(STYLES)))
def test_generated_values_are_read_as_the_library_reads_them(seed, style):
    command = ["node", REPO / "tools/write-yaml.js", style, str(seed), str(COUNT)]
    cases = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    assert sum(not case["garbled"] for case in cases) > COUNT * 0.7
    assert any("*a1" in case["text"] for case in cases)
    for case in cases:
        try:
            value = Document(case["text"].encode(), "probe", is_yaml=True).value
        except Failure as failure:
            # Only where the library itself does not get back the value that it wrote.
            assert case["garbled"], case["text"]
            assert "at line" in str(failure)
        else:
            # As text, since in Python `True == 1`.
            assert canonical(value) == canonical(case["value"]), case["text"]


def canonical(value):
    return json.dumps(value, sort_keys=True)
