"""deploy/kubernetes, applied to a real API server.

No kubelet runs, so `run_pod` does its part: it starts the image as the stored Deployment describes.
"""

import base64
import json
import os
import socket
import subprocess
import urllib.request

import pytest
from deployment import OUTER_HOST, TOOLS, documented, is_open, output

from harness import REPO, Client, eventually

ADMISSION = """
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: PodSecurity
    configuration:
      apiVersion: pod-security.admission.config.k8s.io/v1
      kind: PodSecurityConfiguration
      defaults: {enforce: restricted}
"""
APPLY_ISTIO, APPLY_TLS = documented("Apply the Istio variant"), documented("Apply the TLS variant")


@pytest.fixture(autouse=True)
def _cluster(background, credentials, tmp_path, monkeypatch):
    """An empty cluster that enforces the restricted pod security level in every namespace."""
    monkeypatch.chdir(credentials)
    (credentials / "deploy").symlink_to(REPO / "deploy")
    (tmp_path / "admission.yaml").write_text(ADMISSION)
    (tmp_path / "users.csv").write_text("admin-token,admin,admin,system:masters\n")
    etcd = "http://127.0.0.1:2379"
    background("etcd", "--data-dir", tmp_path / "etcd", "--logger=zap", "--log-level=error")
    background(
        "kube-apiserver",
        f"--etcd-servers={etcd}",
        "--bind-address=127.0.0.1",
        f"--advertise-address={OUTER_HOST}",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--service-account-issuer=https://127.0.0.1:6443",
        "--service-account-key-file=tls.key",
        "--service-account-signing-key-file=tls.key",
        f"--cert-dir={tmp_path}",
        f"--token-auth-file={tmp_path}/users.csv",
        f"--admission-control-config-file={tmp_path}/admission.yaml",
    )
    eventually(lambda: is_open(6443), 60)
    monkeypatch.setitem(os.environ, "KUBECONFIG", str(tmp_path / "kubeconfig"))
    server = ["--server=https://127.0.0.1:6443", f"--certificate-authority={tmp_path}/apiserver.crt"]
    output("kubectl", "config", "set-cluster", "test", *server)
    output("kubectl", "config", "set-credentials", "admin", "--token=admin-token")
    output("kubectl", "config", "set-context", "test", "--cluster=test", "--user=admin")
    output("kubectl", "config", "use-context", "test")
    eventually(lambda: attempt("kubectl", "get", "--raw=/readyz").returncode == 0, 60)


def attempt(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def stored(kind, name="artifactd"):
    return json.loads(output("kubectl", "get", kind, name, "--namespace=artifactd", "--output=json"))


def refusal(template):
    """What admission says against a pod made from `template`."""
    pod = {"apiVersion": "v1", "kind": "Pod", **template, "metadata": {**template["metadata"], "name": "a"}}
    command = "kubectl", "create", "--namespace=artifactd", "--dry-run=server", "--filename=-"
    return attempt(*command, input=json.dumps(pod)).stderr


@pytest.fixture
def run_pod(container, site, tmp_path):
    """Check the stored pod template against admission, run it, and check its probes."""

    def folder_of(volume):
        if claim := volume.get("persistentVolumeClaim"):
            name = stored("persistentvolumeclaim", claim["claimName"])["spec"]["volumeName"]
            return {"artifactd-store": site.store, "artifactd-exports": site.out}[name]
        (folder := tmp_path / volume["name"]).mkdir()
        for name, content in stored("secret", volume["secret"]["secretName"])["data"].items():
            (folder / name).write_bytes(base64.b64decode(content))
        return folder

    def run():
        template = stored("deployment")["spec"]["template"]
        assert refusal(template) == ""
        spoiled = {**template, "spec": {**template["spec"], "securityContext": {}}}
        assert 'violates PodSecurity "restricted' in refusal(spoiled)

        [spec] = template["spec"]["containers"]
        folders = {volume["name"]: folder_of(volume) for volume in template["spec"]["volumes"]}
        container(
            {mount["mountPath"]: folders[mount["name"]] for mount in spec["volumeMounts"]}, spec["args"]
        )
        ports = {port["name"]: port["containerPort"] for port in spec["ports"]}
        for probe in (spec["readinessProbe"]["httpGet"], spec["livenessProbe"]["httpGet"]):
            for host in (OUTER_HOST, "[::1]")[: 1 + socket.has_dualstack_ipv6()]:
                urllib.request.urlopen(f"http://{host}:{ports[probe['port']]}{probe['path']}").close()

    return run


def test_without_istio_nobody_gets_in(run_pod):
    assert "no matches for kind" in attempt(*APPLY_ISTIO).stderr
    run_pod()
    assert not is_open(50051, OUTER_HOST)


def test_with_istios_resources_only_a_sidecar_gets_in(run_pod, site):
    output("kubectl", "create", "--filename", TOOLS / "istio-crds.yaml")
    output("kubectl", "wait", "--for=condition=Established", "customresourcedefinitions", "--all")
    applied = [line.split(".")[0] for line in output(*APPLY_ISTIO).splitlines()]
    assert applied.index("sidecar") > max(map(applied.index, ["peerauthentication", "authorizationpolicy"]))
    run_pod()
    assert not is_open(50051, OUTER_HOST)

    [ingress] = stored("sidecar")["spec"]["ingress"]
    assert ingress["port"]["number"] == stored("service")["spec"]["ports"][0]["port"]
    target = {"target_path": "/exports/a.md", "allowed_roots": ["/exports"]}
    assert Client(ingress["defaultEndpoint"]).outcome("ExportToPath", **site.put(), **target) == "OK"


def test_the_variant_for_no_mesh_wants_tls_and_a_token(run_pod, check_tls_and_tokens):
    output(*APPLY_TLS)
    run_pod()
    check_tls_and_tokens("/exports")
