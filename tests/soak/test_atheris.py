"""Coverage-guided fuzzing, with Atheris."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import EXAMPLES, REPO

JSON_TOKENS = ["null", "true", "[]", "{}", "1e999", "NaN", "2147483648", "\\ud800", '"a":0,', "../", "%2e"]
KEYS = [f'"{key}":' for key in ("id", "fields", "item", "edition", "versions", "path", "artifactsPath")]
YAML_TOKENS = ["&a ", "*a", "!!int ", "!!map ", "<<: ", "? ", "|\n", "---\n", "%TAG ", "0x1F", ".inf", "~"]
SEEDS = {
    "check": ["store/*/*.json", "definitions/*.json"],
    "check_yaml": ["definitions/*.yaml", "registry/**/*.yaml"],
    "check_index": ["registry/registry.json"],
}


@pytest.mark.skipif(sys.platform != "linux", reason="atheris has wheels for Linux only")
@pytest.mark.parametrize("check", SEEDS)
def test_coverage_guided_fuzzing_finds_no_crash_and_no_loss(tmp_path, check):
    (corpus := tmp_path / "corpus").mkdir()
    for number, sample in enumerate(path for pattern in SEEDS[check] for path in EXAMPLES.glob(pattern)):
        (corpus / str(number)).write_text(
            re.sub(r"\n *", "", sample.read_text()) if sample.suffix == ".json" else sample.read_text()
        )
    (corpus / "pack").write_text(
        '{"pack":"repo_pack","brief":{"evidence":[{"score":1}]},"steps":[{"elapsed_ms":1}]}'
    )
    (corpus / "index").write_text('{"artifactsPath":"/r","items":[{"name":"a","version":"1","path":"b/c"}]}')
    tokens = [
        token.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\x0a")
        for token in JSON_TOKENS + KEYS + YAML_TOKENS
    ]
    (tmp_path / "tokens").write_text("".join(f'"{token}"\n' for token in tokens))
    command = [
        sys.executable,
        Path(__file__).with_name("fuzz.py"),
        check,
        corpus,
        "-dict=tokens",
        "-seed=1",
        "-rss_limit_mb=4096",
        "-max_total_time=60",
    ]
    result = subprocess.run(
        command,
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(REPO / "tests")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    print(f"\natheris, {check}:", re.search(r"Done \d+ runs.*", result.stderr)[0])
