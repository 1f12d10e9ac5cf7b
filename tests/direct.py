"""The operations without gRPC around them, for tests that need very many calls or must patch `os`."""

from types import SimpleNamespace

from google.protobuf.message_factory import GetMessageClass

from artifactd_server.call import Call
from artifactd_server.errors import Failure
from artifactd_server.guard.roots import Root
from artifactd_server.operations.table import operations
from harness import METHODS, request


class Direct:
    def __init__(self, site):
        store, extra, out = (Root(str(path), "--root") for path in (site.store, site.extra, site.out))
        grants = {
            "artifact_root": store,
            "read_roots": [extra],
            "readable_roots": [store, extra],
            "export_roots": [out],
        }
        self._operations = operations(SimpleNamespace(**grants, allow_origins=[]))

    def call(self, method, **fields):
        """The response, or the name of the reason for which it failed."""
        call = Call(SimpleNamespace(is_active=lambda: True))
        try:
            wire = self._operations[method](request(method, **fields), call)
        except Failure as failure:
            return failure.reason.name
        finally:
            call.release()
        self.warnings = call.warnings
        return GetMessageClass(METHODS[method].output_type).FromString(wire)
