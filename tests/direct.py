"""The operations without the service around them, for tests that need very many calls or must patch `os`."""

import asyncio

from google.protobuf.message_factory import GetMessageClass

from artifactd_server.call import Call
from artifactd_server.errors import Failure
from artifactd_server.guard.roots import Root
from artifactd_server.operations.wiring import Operations
from artifactd_server.settings import Grants
from harness import METHODS, request

_LOOP = asyncio.new_event_loop()


class InlineCall(Call):
    """Runs each step on the spot."""

    async def run(self, work, roots, step):
        return step()

    hold = let_go = buffer = check = lambda *_: None


class Direct:
    def __init__(self, site):
        store, extra, out = roots = [Root(str(path), "--root") for path in (site.store, site.extra, site.out)]
        for root in roots:
            root.probe()
        self._operations = Operations(
            Grants((store,), (extra,), (out,)), None, InlineCall, lambda _: None
        ).unary

    def call(self, method, **fields):
        """The response, or the name of the reason for which it failed."""
        try:
            answering = self._operations[method](request(method, **fields), InlineCall())
            wire, self.warnings = _LOOP.run_until_complete(answering)
        except Failure as failure:
            self.failure = failure
            return failure.code
        return GetMessageClass(METHODS[method].output_type).FromString(wire)
