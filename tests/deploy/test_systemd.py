"""deploy/artifactd.service. The image has the program where the unit expects it, so it serves as the host."""

import shutil
from pathlib import Path

from deployment import output

from harness import REPO

UNIT = REPO / "deploy/artifactd.service"


def values(key):
    lines = UNIT.read_text().splitlines()
    return [line.removeprefix(f"{key}=") for line in lines if line.startswith(f"{key}=")]


def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    [command] = values("ExecStart")
    program = Path(f"{tmp_path}{command.split()[0]}")
    program.parent.mkdir(parents=True)
    program.touch(0o755)
    units = shutil.copytree("/usr/lib/systemd/system", tmp_path / "usr/lib/systemd/system", symlinks=True)
    shutil.copy(UNIT, units)
    # Without --recursive-errors, a misspelled setting is only a warning.
    output("systemd-analyze", "verify", f"--root={tmp_path}", "--recursive-errors=no", UNIT.name)


def test_the_unit_is_hardened():
    # The threshold is in tenths, on a scale from 0 to 10.
    output("systemd-analyze", "security", "--offline=true", "--threshold=16", UNIT)


def test_the_units_command_wants_tls_and_a_token(container, credentials, site, check_tls_and_tokens):
    [command], [state] = values("ExecStart"), values("StateDirectory")
    volumes = {"/srv/packs": site.store, f"/var/lib/{state}": site.out, "/etc/artifactd": credentials}
    container(volumes, args=[], entrypoint=command.split(), env=values("Environment"))
    check_tls_and_tokens(f"/var/lib/{state}")
