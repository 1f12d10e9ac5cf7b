"""deploy/Dockerfile, built by buildah on a stand-in for its base image."""

import shutil
import subprocess

from harness import Client
from samples import FORM


def test_the_image_reads_exports_and_inspects_as_a_user_other_than_root(container, site):
    pack = site.put()
    shutil.copy(FORM, site.store / "form.json")
    flags = ["--trust-network", "--export-root=/exports"]
    container({"/store": site.store, "/exports": site.out}, ["serve", *flags])
    client = Client("127.0.0.1:50051")
    assert client.call("ReadArtifact", **pack)["metadata"]["slug"] == pack["slug"]
    client.call("ExportToPath", **pack, target_path="/exports/a.md", allowed_roots=["/exports"])
    assert (site.out / "a.md").read_text().endswith("# Brief\n")
    assert (site.out / "a.md").stat().st_uid == 65532
    assert (
        client.call("InspectArtifact", json_path="/store/form.json")["artifact_kind"] == "ARTIFACT_KIND_FORM"
    )


def test_the_image_refuses_to_start_with_no_way_to_check_callers(container, site):
    process = container({"/store": site.store}, stderr=subprocess.PIPE, text=True)
    assert process.poll()
    assert "is open to the network" in process.stderr.read()
