"""deploy/kubernetes, against the schemas. tests/deploy applies and runs each variant."""

import json
import subprocess

import pytest
import yaml
from kubernetes_validate import validate

from harness import REPO, SERVICE

FOLDER = REPO / "deploy/kubernetes"
FILES = sorted(file for file in FOLDER.rglob("*.yaml") if file.name != "kustomization.yaml")
RESOURCES = [resource for file in FILES for resource in yaml.safe_load_all(file.read_text())]
BY_KIND = {resource["kind"]: resource for resource in RESOURCES}


def check(resource):
    if "istio.io" in resource["apiVersion"]:
        subprocess.run(
            ["node", REPO / "tools/validate-istio.js"], input=json.dumps(resource), text=True, check=True
        )
    else:
        validate(resource, "1.33", strict=True)


@pytest.mark.parametrize("resource", RESOURCES, ids=lambda resource: resource["kind"])
def test_a_resource_meets_its_schema_and_a_spoiled_one_does_not(resource):
    check(resource)
    with pytest.raises(Exception, match=r"is not of type|non-zero exit"):
        check({**resource, "metadata": {"name": 7}})


def test_the_mesh_never_retries_an_export():
    first, _ = BY_KIND["VirtualService"]["spec"]["http"]
    assert first["match"] == [{"uri": {"exact": f"/{SERVICE}/ExportToPath"}}]
    assert first["retries"] == {"attempts": 0}
