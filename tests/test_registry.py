"""Registries: choosing a release from the index, and checking the file that it names."""

import hashlib
import json

import pytest

from harness import EXAMPLES, cli, eventually, free_address
from origin import Origin, redirect
from samples import FORM

REGISTRY = EXAMPLES / "registry"


def ask(server, url, name="room-booking", **release):
    return server.call("InspectArtifact", registry={"registry_url": url, "artifact_name": name, **release})


@pytest.mark.parametrize(
    "release, served",
    [
        ({}, ("2026", "1.1.0")),
        ({"edition": "current", "version": "1.0.0"}, ("2026", "1.0.0")),
        ({"edition": "2027", "version": "latest"}, ("2027", "1.0.0")),
    ],
)
def test_the_publisher_names_the_default_release(server, origin, release, served):
    origin.publish(REGISTRY)
    reply = ask(server, origin.url, **release)
    assert (reply["sections"]["metadata"]["edition"]["key"], reply["version"]) == served


@pytest.mark.parametrize(
    "wanted, listed",
    [
        ({"name": "RoomBooking"}, "room-booking"),
        ({"edition": "1999"}, "2026, 2027"),
        ({"version": "9"}, "1.0.0, 1.1.0"),
    ],
)
def test_what_is_not_listed_is_not_found_and_what_is_is_named(server, origin, wanted, listed):
    origin.publish(REGISTRY)
    error = ask(server, origin.url, **wanted)["error"]
    assert error["code"] == "ARTIFACT_NOT_FOUND"
    assert listed in error["message"]
    assert origin.paths == ["/registry.json"]


def listing(content, **changes):
    release = {"path": "a.yml", "sha256": hashlib.sha256(content).hexdigest(), **changes}
    edition = {"latestVersion": "1.0.0", "versions": {"1.0.0": release}}
    return {"items": [{"name": "loan", "currentEdition": "e", "editions": {"e": edition}}]}


def test_a_file_must_be_the_one_that_is_listed(server, origin):
    def outcome(content, index):
        origin.routes["/reg/a.yml"] = content
        return from_registry(server, origin, index).get("error", {}).get("code", "OK")

    right = b"{kind: form, name: loan, version: 1.0.0, edition: {key: e}}"
    assert outcome(right, listing(right)) == "OK"
    assert outcome(right + b"\n", listing(right)) == "INTEGRITY_MISMATCH"
    for wrong in (right.replace(*change) for change in ((b"loan", b"b"), (b"1.0.0", b"1"), (b"key: e", b""))):
        assert outcome(wrong, listing(wrong)) == "INTEGRITY_MISMATCH"


@pytest.mark.parametrize(
    "index, key",
    [
        ({}, "/items"),
        (listing(b"", sha256=None), "/items/0/editions/e/versions/1.0.0/sha256"),
        (listing(b"", path="/a.json"), "/path"),
        (listing(b"", path="../a.json"), "/path"),
        (listing(b"", path="a.pdf"), "/path"),
        (
            {"items": [{"name": "loan", "latestVersion": "2", "versions": {"1": {}}}]},
            "/items/0/latestVersion",
        ),
        ({"items": [{"name": "loan", "latestVersion": "2"}]}, "/items/0/versions"),
    ],
)
def test_a_broken_index_is_refused_with_its_key(server, origin, index, key):
    error = from_registry(server, origin, index)["error"]
    assert error["code"] == "MALFORMED_ARTIFACT"
    assert f'{key}"' in error["message"]
    assert len(origin.paths) == 1


def test_an_old_registry_has_only_the_version_that_it_lists(server, origin):
    origin.routes |= {
        "/registry.json": b'{"items": [{"name": "a", "version": "1"}]}',
        "/a.json": FORM.read_bytes(),
    }
    assert "error" not in ask(server, origin.url, "a", version="1", edition="current")
    for release in ({"version": "2"}, {"edition": "2026"}):
        assert ask(server, origin.url, "a", **release)["error"]["code"] == "ARTIFACT_NOT_FOUND"


def test_a_query_and_a_header_go_to_their_own_origin_alone(start, origin, tmp_path):
    query = "?ref=a%2Fb%7e+c"
    (headers := tmp_path / "headers").write_text(f"# Ours\n{origin.url}/ X-Api-Key: hush-1\n")
    with Origin() as other:
        server = start("--allow-origin", origin.url, "--allow-origin", other.url, "--origin-headers", headers)
        origin.publish(REGISTRY, query)
        other.publish(REGISTRY)
        origin.routes[f"/moved/registry.json{query}"] = redirect(f"{other.url}/registry.json")
        for folder in ("/", "/moved"):
            assert ask(server, origin.url + folder + query)["version"] == "1.1.0"
        other.shutdown()
    assert [{one.headers["X-Api-Key"] for one in web.requests} for web in (origin, other)] == [
        {"hush-1"},
        {None},
    ]
    headers.write_text("hush-2")
    eventually(lambda: server.events("reload_failed"))
    headers.write_text(f"{origin.url} X-Api-Key: hush-3")
    eventually(lambda: ask(server, origin.url) and origin.requests[-1].headers["X-Api-Key"] == "hush-3")
    server.stop()
    assert "hush" not in server.output()


def test_a_sign_in_page_is_called_a_web_page(server, origin):
    origin.routes |= dict.fromkeys(("/registry.json", "/a.yaml"), b"\n<!DOCTYPE html><title>Sign in</title>")
    origin.routes["/reg/a.yml"] = "<html>Accès refusé".encode("latin-1")
    listed = from_registry(server, origin, listing(b""))
    for reply in (
        ask(server, origin.url),
        server.call("InspectArtifact", url=f"{origin.url}/a.yaml"),
        listed,
    ):
        assert reply["error"]["code"] == "MALFORMED_ARTIFACT"
        assert "web page" in reply["error"]["message"]


def test_the_cli_chooses_a_release(server, origin):
    origin.publish(REGISTRY)
    options = ("--registry", origin.url, "--edition", "2027", "--artifact-version", "1.0.0")
    assert "2027 season" in cli("inspect", "room-booking", *options, "--server", server.address).stdout


def from_registry(server, origin, index, name="loan", folder="/reg"):
    origin.routes["/reg/registry.json"] = json.dumps(index).encode()
    return server.call(
        "InspectArtifact", registry={"registry_url": origin.url + folder, "artifact_name": name}
    )


@pytest.mark.parametrize(
    "index, name, path",
    [
        ({"artifactsPath": "/r", "items": [{"name": "loan"}]}, "loan", "/reg/r/loan.json"),
        (
            {"items": [7, {"name": "loan", "path": "v2/a b.json"}, {"name": "loan"}]},
            "loan",
            "/reg/v2/a%20b.json",
        ),
        ({"items": [{"name": "@org/é?#"}]}, "@org/é?#", "/reg/%40org%2F%C3%A9%3F%23.json"),
    ],
)
def test_a_registry_item_is_found_through_the_index(server, origin, index, name, path):
    origin.routes |= {path: FORM.read_bytes(), "/old/registry.json": redirect("/reg/registry.json")}
    for folder in ("/reg", "/reg/", "/reg/registry.json", "/old"):
        assert from_registry(server, origin, index, name, folder)["name"] == "equipment-loan"


@pytest.mark.parametrize(
    "path", ["../a.json", "x/%2e%2e/%2E%2e/a.json", "..\\a.json", "//127.0.0.1/a", "http://127.0.0.1/a", 7]
)
def test_an_index_cannot_point_outside_its_folder(server, origin, path):
    for index in (
        {"items": [{"name": "loan", "path": path}]},
        {"artifactsPath": path, "items": [{"name": "loan"}]},
    ):
        assert from_registry(server, origin, index)["error"]["code"] == "MALFORMED_ARTIFACT"
    assert set(origin.paths) == {"/reg/registry.json"}


@pytest.mark.parametrize("path", [".", "%2e", "./%2E/"])
def test_an_index_cannot_name_its_folder_as_a_file(server, origin, path):
    index = {"items": [{"name": "loan", "path": path}]}
    assert from_registry(server, origin, index)["error"]["code"] == "MALFORMED_ARTIFACT"
    assert origin.paths == ["/reg/registry.json"]


def test_no_url_is_guessed_for_a_name_that_the_index_lacks(server, origin):
    assert (
        from_registry(server, origin, {"items": [{"name": "Loan"}]})["error"]["code"] == "ARTIFACT_NOT_FOUND"
    )
    assert origin.paths == ["/reg/registry.json"]


def list_registry(server, origin, index):
    origin.routes["/registry.json"] = json.dumps(index).encode()
    return server.call("ListRegistry", registry_url=origin.url)


def test_a_listing_has_the_default_first_and_says_what_it_left_out(server, origin):
    own = {"latestVersion": "2", "versions": {"1": {}, "3": {}, "2": {}}}
    editions = {"a": {"label": "A", "effectiveFrom": "e", **own}, "b": {"date": "d"}}
    items = [
        {"name": "own", "kind": "form", "tags": ["t", 7], **own},
        {"kind": "nameless"},
        {"name": "issued", "title": "T\ud800", "currentEdition": "b", "editions": editions},
        {"name": "old", "version": "0.1", "description": []},
    ]
    reply = list_registry(server, origin, {"name": "acme", "description": "Ours", "items": items})
    versions = {"latest_version": "2", "versions": ["2", "1", "3"]}
    editions = [{"key": "b", "date": "d"}, {"key": "a", "label": "A", "effective_from": "e", **versions}]
    assert (reply["name"], reply["description"]) == ("acme", "Ours")
    assert reply["items"] == [
        {"name": "own", "kind": "form", "tags": ["t"], **versions},
        {"name": "issued", "title": "T\ufffd", "current_edition": "b", "editions": editions},
        {"name": "old", "latest_version": "0.1", "versions": ["0.1"]},
    ]
    places = [warning.split('"')[1] for warning in reply["envelope"]["warnings"]]
    assert places == ["/items/0/tags/1", "/items/1", "/items/3/description"]


def test_a_listing_fits_a_default_client_and_fails_as_a_fetch_does(server, origin):
    items = [{"name": f"n{number}", "description": "x" * 1000} for number in range(5000)]
    reply = list_registry(server, origin, {"description": "界" * 2_000_000, "items": items})
    assert reply["truncated"]
    assert 3000 < len(reply["items"]) < 5000
    assert list_registry(server, origin, {"items": {}})["error"]["code"] == "MALFORMED_ARTIFACT"
    assert (
        server.call("ListRegistry", registry_url=f"{origin.url}/no")["error"]["code"] == "ARTIFACT_NOT_FOUND"
    )
    assert server.outcome("ListRegistry", registry_url=f"http://{free_address()}").endswith(
        "ORIGIN_NOT_ALLOWED"
    )


def test_a_fetch_says_where_its_bytes_came_from(server, origin):
    origin.routes |= {
        "/a?key=secret": redirect("/b.json?sig=secret"),
        "/b.json?sig=secret": FORM.read_bytes(),
    }
    reply = server.call("InspectArtifact", url=f"{origin.url}/a?key=secret")
    assert reply["source_url"] == f"{origin.url}/b.json"
    assert reply["source_sha256"] == hashlib.sha256(FORM.read_bytes()).hexdigest()
    origin.publish(REGISTRY)
    assert ask(server, origin.url)["source_url"] == f"{origin.url}/room-booking/2026/1.1.0/room-booking.yaml"
    assert "source_url" not in server.call("InspectArtifact", artifact_json=FORM.read_text())
