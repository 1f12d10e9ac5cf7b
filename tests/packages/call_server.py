"""What each Python install runs: python call_server.py SERVER

It prints the title of the incident "probe", and then the reason why "absent" cannot be read.
"""

import sys
from importlib.resources import files

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status

from artifactd.v1.common_pb2 import PACK_INCIDENT
from artifactd.v1.read_pb2 import ReadArtifactRequest
from artifactd.v1.service_pb2_grpc import ArtifactServiceStub

config = files("artifactd.v1").joinpath("service_config.json").read_text()
options = [("grpc.service_config", config), ("grpc.enable_http_proxy", 0)]
with grpc.insecure_channel(sys.argv[1], options) as channel:
    read = ArtifactServiceStub(channel).ReadArtifact
    print(read(ReadArtifactRequest(pack=PACK_INCIDENT, slug="probe"), timeout=10).metadata.title)
    try:
        read(ReadArtifactRequest(pack=PACK_INCIDENT, slug="absent"), timeout=10)
    except grpc.RpcError as error:
        status = Status.FromString(dict(error.trailing_metadata())["grpc-status-details-bin"])
        print(ErrorInfo.FromString(status.details[0].value).reason)
