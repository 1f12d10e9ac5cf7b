"""Usage: python bare_stubs.py SERVER INCIDENT_SLUG EXPORT_DIR

What main.py does, with the generated stubs alone.
"""

import sys
from importlib.resources import files

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status.rpc_status import from_call

from artifactd.v1.common_pb2 import PACK_INCIDENT, ArtifactRef
from artifactd.v1.export_pb2 import ExportToPathRequest
from artifactd.v1.inspect_pb2 import InspectArtifactRequest
from artifactd.v1.read_pb2 import ReadArtifactRequest
from artifactd.v1.service_pb2_grpc import ArtifactServiceStub

server, slug, folder = sys.argv[1:]

options = [
    ("grpc.service_config", files("artifactd.v1").joinpath("service_config.json").read_text()),  # Retries.
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),  # Or even a loopback call would go to the environment's https_proxy.
]

with grpc.insecure_channel(server, options) as channel:
    client = ArtifactServiceStub(channel)

    artifact = client.ReadArtifact(ReadArtifactRequest(pack=PACK_INCIDENT, slug=slug), timeout=10).artifact
    match artifact.WhichOneof("pack"):
        case "incident_pack":
            print("incident:", artifact.incident_pack.title)
        case "repo_pack":
            print("repo:", artifact.repo_pack.brief.repo_thesis)
        case "change_pack":
            print("change:", artifact.change_pack.brief.change_summary)

    stored = ArtifactRef(pack=PACK_INCIDENT, slug=slug)
    outline = client.InspectArtifact(InspectArtifactRequest(stored=stored), timeout=10)
    if outline.HasField("error"):
        sys.exit(outline.error.message)
    print("findings:", outline.sections.totals["items"])

    export = ExportToPathRequest(
        pack=PACK_INCIDENT, slug=slug, target_path=f"{folder}/python.md", allowed_roots=[folder]
    )
    try:
        print("exported:", client.ExportToPath(export, timeout=10).bytes_written, "bytes")
    except grpc.RpcError as error:
        info, status = ErrorInfo(), from_call(error)
        if not (status and status.details[0].Unpack(info) and info.reason == "TARGET_EXISTS"):
            raise
        print(f"{info.reason}: same_content={info.metadata['same_content']}")
