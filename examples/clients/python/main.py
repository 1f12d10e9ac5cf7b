"""Usage: python main.py SERVER INCIDENT_SLUG EXPORT_DIR

The client has the retry policy, and no limit on a reply's size. bare_stubs.py does the same without it.
"""

import sys

from artifactd.client import ArtifactError, Client

server, slug, folder = sys.argv[1:]

with Client(server) as client:
    artifact = client.read("incident", slug).artifact
    match artifact.WhichOneof("pack"):
        case "incident_pack":
            print("incident:", artifact.incident_pack.title)
        case "repo_pack":
            print("repo:", artifact.repo_pack.brief.repo_thesis)
        case "change_pack":
            print("change:", artifact.change_pack.brief.change_summary)

    print("findings:", client.inspect("incident", slug).sections.totals["items"])

    try:
        written = client.export("incident", slug, target_path=f"{folder}/python.md", allowed_roots=[folder])
        print("exported:", written.bytes_written, "bytes")
    except ArtifactError as error:
        if error.reason != "TARGET_EXISTS":
            raise
        print(f"{error.reason}: same_content={str(error.details['same_content']).lower()}")
