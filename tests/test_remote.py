"""Fetching over HTTP: origins, redirects, deadlines and proxies."""

import gzip
import time

import pytest

from harness import INVALID, cli, eventually, free_address
from origin import Origin, redirect
from samples import FORM

NOT_ALLOWED = "PERMISSION_DENIED/ORIGIN_NOT_ALLOWED"


def test_fetches_share_a_connection_but_no_cookies(server, origin):
    origin.routes["/a"] = (
        200,
        {"Content-Encoding": "gzip", "Set-Cookie": "a=b"},
        gzip.compress(FORM.read_bytes()),
    )
    for _ in range(3):
        assert server.call("InspectArtifact", url=f"{origin.url}/a")["name"] == "equipment-loan"
    assert len({handler.client_address for handler in origin.requests}) == 1
    assert "Cookie" not in origin.requests[-1].headers


def test_three_redirects_are_followed_and_no_more(server, origin):
    origin.routes |= {"/0": FORM.read_bytes(), **{f"/{n}": redirect(str(n - 1)) for n in range(1, 5)}}
    assert server.call("InspectArtifact", url=f"{origin.url}/3")["name"] == "equipment-loan"
    assert server.call("InspectArtifact", url=f"{origin.url}/4")["error"]["code"] == "FETCH_FAILED"


def test_another_origin_is_never_contacted(server, origin):
    with Origin() as other:
        origin.routes |= {"/away": redirect(f"{other.url}/a"), "/file": redirect(FORM.as_uri())}
        for url in (
            f"{other.url}/a",
            f"{origin.url}/away",
            f"{origin.url}/file",
            origin.url.replace("http", "https"),
        ):
            assert server.outcome("InspectArtifact", url=url) == NOT_ALLOWED
        for url in (
            f"{origin.url}@{other.url[7:]}/a",
            FORM.as_uri(),
            "",
            "http://[",
            f"{origin.url}/{'a' * 9000}",
        ):
            assert server.outcome("InspectArtifact", url=url) == INVALID
        other.shutdown()
    assert not other.paths


@pytest.mark.parametrize(
    "answer, code, retryable",
    [
        ((404, {}, b""), "ARTIFACT_NOT_FOUND", False),
        ((403, {}, b""), "FETCH_FAILED", False),
        ((503, {}, b""), "FETCH_FAILED", True),
        (redirect("http://["), "FETCH_FAILED", False),
        (redirect("http://127.0.0.1:99999/"), "FETCH_FAILED", False),
        (b"<html>", "MALFORMED_ARTIFACT", False),
        (
            lambda handler: handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}"),
            "FETCH_FAILED",
            True,
        ),
    ],
)
def test_a_bad_answer_is_an_error_that_holds_no_query(server, origin, answer, code, retryable):
    origin.routes["/a?signature=hush"] = answer
    error = server.call("InspectArtifact", url=f"{origin.url}/a?signature=hush")["error"]
    assert (error["code"], error.get("retryable", False)) == (code, retryable)
    assert "hush" not in str(error)


def test_an_origin_that_is_down(start):
    url = f"http://{free_address()}"
    error = start("--allow-origin", url).call("InspectArtifact", url=url)["error"]
    assert (error["code"], error["retryable"]) == ("FETCH_FAILED", True)


def test_dripping_ends_at_the_callers_deadline_or_else_at_ours(server, origin):
    hung_up = []

    def drip(handler):
        try:
            handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            for _ in range(600):
                handler.wfile.write(b".")
                time.sleep(0.05)
        except OSError:
            hung_up.append(True)

    origin.routes["/drip"] = drip
    hasty, patient = (
        server.begin("InspectArtifact", timeout, url=f"{origin.url}/drip") for timeout in (0.5, 20)
    )
    assert hasty.code().name == "DEADLINE_EXCEEDED"
    eventually(lambda: hung_up, 5)
    assert not patient.done()
    assert patient.result().error.code == "FETCH_FAILED"


def test_a_url_is_sent_as_it_was_encoded(server, origin):
    origin.routes |= {"/a%2Fb%7e?x=%2F+%3a": redirect("c%2Fd?y=%2F"), "/c%2Fd?y=%2F": FORM.read_bytes()}
    assert "error" not in server.call("InspectArtifact", url=f"{origin.url}/a%2Fb%7e?x=%2F+%3a#top")
    server.call("InspectArtifact", url=f"{origin.url}/é 100%?a b")
    assert origin.paths[-1] == "/%C3%A9%20100%25?a%20b"


def test_only_a_fetch_with_no_server_takes_the_proxy_and_it_never_reads_netrc(start, origin, site):
    def inspect(url, **variables):
        result = cli("inspect", url, "--no-server", env={"HOME": site.top, **variables})
        return result.stdout + result.stderr

    (site.top / ".netrc").write_text("machine 127.0.0.1 login me password netrc")
    origin.routes["/a"] = b'{"kind": "form", "name": "direct"}'
    with Origin() as proxy:
        address, url = proxy.url.replace("//", "//me:hush@"), f"{origin.url}/a"
        proxy.routes[url] = b'{"kind": "form", "name": "proxied"}'
        assert "proxied" in inspect(url, http_proxy=address)
        assert "proxied" in inspect(url, HTTP_PROXY=address.removeprefix("http://"))
        assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic bWU6aHVzaA=="
        assert "direct" in inspect(url, HTTP_PROXY=address, no_proxy="example.com, 127.0.0.1")
        assert not any("Authorization" in one.headers for one in proxy.requests + origin.requests)
        server = start(
            "--allow-origin", origin.url, env={"http_proxy": address, "no_proxy": "", "NO_PROXY": ""}
        )
        assert server.call("InspectArtifact", url=url)["name"] == "direct"
        proxy.routes[url] = (407, {}, b"")
        for failure in (
            inspect(url, HTTP_PROXY=address),
            inspect(url.replace("http:", "https:"), HTTPS_PROXY=address),  # This proxy refuses to tunnel.
            inspect(url, HTTP_PROXY=f"http://me:hush@{free_address()}"),
            inspect(url, HTTP_PROXY=address.replace("http:", "socks5:")),
            inspect(url, HTTP_PROXY=address.replace("hush", "hush/hush")),
        ):
            assert "FETCH_FAILED" in failure
            assert "proxy" in failure
            assert "hush" not in failure
        proxy.shutdown()
