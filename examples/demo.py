"""`make demo`: start a server on the sample store, then read, inspect and export through it."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
ARTIFACTD = [sys.executable, "-m", "artifactd_server"]
SLUG = "2026-11-03-0915-worker-restarts"


def show(address: str, arguments: list[str], method: str, request: dict[str, object]) -> None:
    print(f"\n$ artifactd {shlex.join(arguments)}", flush=True)
    subprocess.run([*ARTIFACTD, *arguments, "--server", address], check=True)
    grpcurl = ["grpcurl", "-plaintext", "-d", json.dumps(request), "127.0.0.1:50051"]
    print("\n# The same call, while `make serve` runs:")
    print(shlex.join(grpcurl), f"artifactd.v1.ArtifactService/{method}")


def main() -> None:
    exports, definitions = EXAMPLES / "exports", EXAMPLES / "definitions"
    exports.mkdir(exist_ok=True)
    grants = ["--artifact-root", EXAMPLES / "store", "--read-root", definitions, "--export-root", exports]
    # Port 0 takes any free port, so the demo also works beside a running server.
    with subprocess.Popen(
        [*ARTIFACTD, "serve", "--listen", "127.0.0.1:0", *grants], stderr=subprocess.PIPE
    ) as server:
        try:
            for line in server.stderr:
                if b'"listening"' in line:
                    address = json.loads(line)["address"]
                    break
                sys.stderr.buffer.write(line)
            else:
                sys.exit("The server did not start.")
            pack = {"pack": "PACK_INCIDENT", "slug": SLUG}
            form, target = definitions / "equipment-loan.json", exports / "incident.md"
            show(address, ["read", "incident_pack", SLUG], "ReadArtifact", pack)
            by_path = {"json_path": str(form), "extra_artifact_dirs": [str(definitions)]}
            show(address, ["inspect", os.path.relpath(form)], "InspectArtifact", by_path)
            export = {**pack, "target_path": str(target), "allowed_roots": [str(exports)], "overwrite": True}
            arguments = ["export", "incident_pack", SLUG, os.path.relpath(target), "--overwrite"]
            show(address, arguments, "ExportToPath", export)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
