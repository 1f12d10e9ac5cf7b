"""Every RPC is in each file that has a rule for it, so that a new one cannot be forgotten."""

import json
import re

import yaml

from harness import METHODS, REPO, SERVICE

PATHS = {f"/{SERVICE}/{method}" for method in METHODS}
READ_ONLY = PATHS - {f"/{SERVICE}/ExportToPath"}


def routes(name):
    [listener] = yaml.safe_load((REPO / "deploy" / name).read_text())["static_resources"]["listeners"]
    manager = listener["filter_chains"][0]["filters"][0]["typed_config"]
    return manager["route_config"]["virtual_hosts"][0]["routes"]


def test_envoy_retries_every_read_only_rpc():
    pattern = routes("envoy.yaml")[0]["match"]["safe_regex"]["regex"]
    assert {path for path in PATHS if re.fullmatch(pattern, path)} == READ_ONLY


def test_envoy_offers_every_read_only_rpc_to_the_web():
    assert {route["match"]["path"] for route in routes("envoy-web.yaml")} == READ_ONLY


def test_clients_retry_every_read_only_rpc_but_a_watch_which_grpc_can_hang_on():
    [config] = json.loads((REPO / "proto/artifactd/v1/service_config.json").read_text())["methodConfig"]
    assert {f"/{name['service']}/{name['method']}" for name in config["name"]} == READ_ONLY - {
        f"/{SERVICE}/WatchArtifacts"
    }


def test_istio_covers_every_rpc_and_keeps_export_to_named_callers():
    resources = yaml.safe_load_all((REPO / "deploy/kubernetes/istio.yaml").read_text())
    [policy] = (one for one in resources if one["kind"] == "AuthorizationPolicy")
    callers = {
        path: rule["from"][0]["source"]["principals"]
        for rule in policy["spec"]["rules"]
        for path in rule["to"][0]["operation"]["paths"]
    }
    assert {path for path in PATHS if callers[path] == ["*"]} == READ_ONLY
