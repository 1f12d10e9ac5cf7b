"""From laptops to a shared server through an S3 bucket, by the commands that the docs give."""

import os
import time
from pathlib import Path

import pytest
from deployment import documented, is_open, output

from harness import Client, eventually
from samples import pack, write

REMOTE = {
    "TYPE": "s3",
    "PROVIDER": "Rclone",
    "ENDPOINT": "http://127.0.0.1:9000",
    "ENV_AUTH": "false",
    "ACCESS_KEY_ID": "key",
    "SECRET_ACCESS_KEY": "secret",
}
# The docs' --dir-cache-time, a second for the kernel's own cache, and some slack.
FRESH_SECONDS = 5 + 1 + 3


@pytest.fixture
def laptop(background, tmp_path, monkeypatch):
    """Write a pack on a user's laptop, and upload it."""
    (tmp_path / "s3/packs").mkdir(parents=True)
    background("rclone", "serve", "s3", "--addr=127.0.0.1:9000", "--auth-key=key,secret", tmp_path / "s3")
    eventually(lambda: is_open(9000))
    for name, value in REMOTE.items():
        monkeypatch.setenv(f"RCLONE_CONFIG_TEAM_{name}", value)

    def upload(user, slug, title="First"):
        write(tmp_path / user / ".ollama-intern/artifacts/incident", slug, pack(title=title))
        output(*documented("On each laptop"), env={**os.environ, "HOME": str(tmp_path / user), "USER": user})

    return upload


@pytest.fixture
def team(laptop, background):
    """A client of the shared server, once each user has uploaded a pack."""
    laptop("user1", "one")
    laptop("user2", "two")
    output("mount", "-t", "tmpfs", "tmpfs", "/srv")
    output(*documented("On the server, mount the bucket"))
    background(*documented("On the server, give each person a root"))
    eventually(lambda: is_open(50051))
    client = Client("127.0.0.1:50051")
    yield client
    client.channel.close()
    output("umount", "--lazy", "/srv")


def titles(client):
    return {one["slug"]: one["title"] for one in client.call("ListArtifacts")["artifacts"]}


def test_the_server_has_everyones_packs_and_cannot_change_them(team):
    assert titles(team) == {"one": "First", "two": "First"}
    assert team.outcome("ReadArtifact", pack="PACK_INCIDENT", slug="two", include_markdown=True) == "OK"
    with pytest.raises(OSError, match="Read-only"):
        Path("/srv/packs/user1/incident/one.json").unlink()
    # The systemd unit's user is not the one that mounted the bucket.
    output("cat", "/srv/packs/user1/incident/one.json", user=65532)


@pytest.mark.parametrize(
    ("slug", "text"), [("new", "First"), ("one", "Later"), ("one", "A longer title")], ids=str
)
def test_an_upload_shows_once_the_directory_cache_expires(team, laptop, slug, text):
    watch = team.watch()
    time.sleep(3)  # A listing reads a file again anyway while it is under two seconds old.
    laptop("user1", slug, text)

    def has_arrived():
        watched = {one.slug: one.title for one in list(watch.mirror.values())}
        return titles(team).get(slug) == watched.get(slug) == text

    eventually(has_arrived, FRESH_SECONDS)
    # The read comes last, because it makes rclone look at the file again whatever its cache says.
    assert team.call("ReadArtifact", pack="PACK_INCIDENT", slug=slug)["metadata"]["title"] == text


def test_a_slug_that_two_people_use_is_read_by_its_path(team, laptop):
    laptop("user2", "one", "Another")
    name = {"pack": "PACK_INCIDENT", "slug": "one"}
    eventually(lambda: team.outcome("ReadArtifact", **name) == "FAILED_PRECONDITION/AMBIGUOUS_IDENTITY")
    reply = team.call("ReadArtifact", json_path="/srv/packs/user2/incident/one.json")
    assert reply["metadata"]["title"] == "Another"
