"""deploy/kubernetes, against the schemas and against the server's own flags."""

import json
import socket
import subprocess

import pytest
import yaml
from kubernetes_validate import validate

from harness import REPO, SERVICE, free_address

FOLDER = REPO / "deploy/kubernetes"
FILES = yaml.safe_load((FOLDER / "kustomization.yaml").read_text())["resources"]
RESOURCES = [resource for name in FILES for resource in yaml.safe_load_all((FOLDER / name).read_text())]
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


def test_the_deployments_arguments_and_probes_work(start, site):
    [container] = BY_KIND["Deployment"]["spec"]["template"]["spec"]["containers"]
    local = {
        "[::]:50051": free_address(),
        "[::]:9090": "[::]:0",
        "/store": site.store,
        "/exports": site.out,
    }
    pairs = (argument.partition("=") for argument in container["args"][1:])
    server = start(*(f"{flag}={local[value]}" if value else flag for flag, _, value in pairs), bare=True)
    port = server.listening["metrics_address"].rpartition(":")[2]
    for host in ("127.0.0.1", "[::1]")[: 1 + socket.has_dualstack_ipv6()]:
        server.listening["metrics_address"] = f"{host}:{port}"
        for probe in ("readinessProbe", "livenessProbe"):
            assert server.http(container[probe]["httpGet"]["path"])[0] == 200
    assert server.outcome("ExportToPath", **site.put(), **site.to()) == "OK"


def test_the_mesh_never_retries_an_export():
    first, _ = BY_KIND["VirtualService"]["spec"]["http"]
    assert first["match"] == [{"uri": {"exact": f"/{SERVICE}/ExportToPath"}}]
    assert first["retries"] == {"attempts": 0}
