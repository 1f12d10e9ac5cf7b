import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import EXAMPLES, REPO

TOKENS = [
    "null",
    "true",
    "[]",
    "{}",
    "1e999",
    "NaN",
    "2147483648",
    "\\ud800",
    '"id":',
    '"fields":',
    '"item":',
    '"a":0,',
]


@pytest.mark.skipif(sys.platform != "linux", reason="atheris has wheels for Linux only")
def test_coverage_guided_fuzzing_finds_no_crash_and_no_loss(tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    for sample in [*EXAMPLES.glob("store/*/*.json"), *EXAMPLES.glob("definitions/*.json")]:
        (corpus / sample.name).write_text(json.dumps(json.loads(sample.read_text()), separators=(",", ":")))
    (corpus / "small").write_text(
        '{"pack":"repo_pack","brief":{"evidence":[{"score":1}]},"steps":[{"elapsed_ms":1}]}'
    )
    (tmp_path / "tokens").write_text("\n".join(map(json.dumps, TOKENS)))
    command = [
        sys.executable,
        Path(__file__).with_name("fuzz.py"),
        corpus,
        "-dict=tokens",
        "-seed=1",
        "-rss_limit_mb=4096",
        "-max_total_time=120",
    ]
    result = subprocess.run(
        command,
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(REPO / "tests")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    print("\natheris:", re.search(r"Done \d+ runs.*", result.stderr)[0])
