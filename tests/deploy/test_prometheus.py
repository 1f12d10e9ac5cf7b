"""deploy/alerts.yaml, on made-up series and in a real Prometheus that scrapes a server."""

import json
import shutil
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
from deployment import is_open, output

from harness import FAILED, REPO, eventually

RULES = REPO / "deploy/alerts.yaml"


def query(expression):
    url = f"http://127.0.0.1:9091/api/v1/query?query={urllib.parse.quote(expression)}"
    try:
        with urllib.request.urlopen(url) as response:
            return json.load(response)["data"]["result"]
    except urllib.error.HTTPError as error:
        if error.code != 503:  # It is still starting.
            raise
        return []


def test_each_alert_fires_only_for_its_own_trouble():
    output("promtool", "test", "rules", Path(__file__).with_name("alert_cases.yaml"))


@pytest.mark.parametrize("workers", [1, 2])
def test_the_ready_gauge_follows_the_store(start, site, workers):
    server = start("--metrics-listen", "127.0.0.1:0", "--workers", workers)
    eventually(lambda: "\nartifactd_ready 1.0\n" in server.http("/metrics")[1])
    site.store.rmdir()
    eventually(lambda: "\nartifactd_ready 0.0\n" in server.http("/metrics")[1])
    site.store.mkdir()
    eventually(lambda: "\nartifactd_ready 1.0\n" in server.http("/metrics")[1])


def test_prometheus_scrapes_a_server_and_notices_a_lost_store(start, site, background, tmp_path):
    server, pack = start("--metrics-listen", "127.0.0.1:0"), site.put()
    target = {"targets": [server.listening["metrics_address"]]}
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(RULES)],
        "scrape_configs": [{"job_name": "artifactd", "static_configs": [target]}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    flags = "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:9091"
    background("prometheus", *flags, cwd=tmp_path)
    assert server.outcome("ReadArtifact", **pack) == "OK"
    eventually(lambda: is_open(9091) and query('grpc_server_handled_total{grpc_code="OK"} == 1'), 30)
    assert not query("ALERTS")

    def pending_after_a_failed_call():
        assert server.outcome("ReadArtifact", **pack) == FAILED
        return {alert["metric"]["alertname"] for alert in query("ALERTS")}

    shutil.rmtree(site.store)
    eventually(lambda: pending_after_a_failed_call() == {"ArtifactdErrors", "ArtifactdUnready"})
