"""Server reflection, v1 and v1alpha, with the comments from proto/."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.resources import files
from typing import Any

import grpc
from google.protobuf import descriptor_pool, text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from grpc_reflection.v1alpha import reflection, reflection_pb2

from .. import limits
from .pool import ElasticPool

_SERVICES = [f"grpc.reflection.{version}.ServerReflection" for version in ("v1", "v1alpha")]


class Reflection:
    def __init__(self, server: grpc.Server, other_services: list[str]) -> None:
        _declare_v1()
        self._servicer: Any = reflection.ReflectionServicer([*other_services, *_SERVICES])
        self._streams: set[grpc.ServicerContext] = set()
        # Generated Python drops comments, so our own files are served from protoc's full descriptors.
        full = FileDescriptorSet.FromString(files("artifactd.v1").joinpath("descriptors.binpb").read_bytes())
        self._commented = {file.name: file.SerializeToString() for file in full.file}

        # Tools leave these streams open, and each holds a thread that health must not be short of.
        behavior: Any = partial(self._reflect)
        behavior.experimental_thread_pool = ElasticPool(limits.THREADS)
        handler = grpc.stream_stream_rpc_method_handler(
            behavior,
            reflection_pb2.ServerReflectionRequest.FromString,
            reflection_pb2.ServerReflectionResponse.SerializeToString,
        )
        for name in _SERVICES:
            server.add_registered_method_handlers(name, {"ServerReflectionInfo": handler})

    def end_streams(self) -> None:
        for context in self._streams.copy():
            context.cancel()

    def _reflect(self, requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
        self._streams.add(context)
        try:
            for response in self._servicer.ServerReflectionInfo(map(_method_to_service, requests), context):
                served = response.file_descriptor_response.file_descriptor_proto
                for index, file in enumerate(served):
                    served[index] = self._commented.get(FileDescriptorProto.FromString(file).name, file)
                yield response
        finally:
            self._streams.discard(context)


def _declare_v1() -> None:
    """grpcio ships v1alpha alone. v1 is the same on the wire, and needs only a descriptor of its own."""
    alpha = text_format.MessageToString(
        FileDescriptorProto.FromString(reflection_pb2.DESCRIPTOR.serialized_pb)
    )
    renamed = text_format.Parse(alpha.replace("v1alpha", "v1"), FileDescriptorProto())
    renamed.ClearField("options")
    descriptor_pool.Default().AddSerializedFile(renamed.SerializeToString())


def _method_to_service(request: Any) -> Any:
    """The protocol lets a client ask for a method's file, but the descriptor pool finds no methods."""
    service, _, _ = request.file_containing_symbol.rpartition(".")
    with suppress(KeyError):
        descriptor_pool.Default().FindServiceByName(service)
        request.file_containing_symbol = service
    return request
