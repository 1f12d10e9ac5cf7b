"""Publish every incident brief into a docs folder. Safe to run again and again.

    python examples/publish_incidents.py DOCS_FOLDER [SERVER]

DOCS_FOLDER is on the server, under an --export-root. The exit status is 1 if a person should look.
"""

import os
import sys

from artifactd.client import ArtifactError, Client


def publish(client: Client, slug: str, docs: str) -> str:
    try:
        client.export("incident", slug, target_path=f"{docs}/{slug}.md", allowed_roots=[docs])
    except ArtifactError as error:
        if error.reason == "TARGET_EXISTS":
            return "up to date" if error.details["same_content"] else "edited, left alone"
        return f"failed: {error}"
    return "published"


def main(docs: str, server: str | None = None) -> int:
    needs_a_person = False
    with Client(server) as client:
        # All of them, every time: a "since the last run" filter would miss a file that syncs late.
        for pack in client.list("incident"):
            outcome = publish(client, pack.slug, os.path.abspath(docs))
            needs_a_person |= outcome not in ("published", "up to date")
            print(f"{pack.slug!r}: {outcome}")  # Quoted, since a file name can hold anything.
    return int(needs_a_person)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
