"""The operations without the service around them, for tests that need very many calls or must patch `os`."""

import time

import pytest

from artifactd_server.call import Call
from artifactd_server.errors import Failure, Unsettled
from artifactd_server.guard.roots import Root
from artifactd_server.limits import WRITER_PAUSE_SECONDS
from artifactd_server.operations.wiring import Operations
from artifactd_server.settings import Grants
from harness import request


class InlineCall(Call):
    """Runs each step on the spot, so that an operation never yields."""

    async def run(self, kind, roots, step):
        try:
            return step()
        except Unsettled:
            time.sleep(WRITER_PAUSE_SECONDS)
            return step()

    hold = drop_documents = buffer = check = lambda *_: None


class Direct:
    def __init__(self, site):
        store, extra, out = roots = [Root(str(path), "--root") for path in (site.store, site.extra, site.out)]
        for root in roots:
            root.probe()
        self._operations = Operations(
            Grants(store, (extra,), (out,)), fetcher=None, new_call=InlineCall
        ).unary

    def call(self, method, **fields):
        """The response, or the name of the reason for which it failed."""
        call = InlineCall()
        with pytest.raises((StopIteration, Failure)) as ended:
            self._operations[method](request(method, **fields), call).send(None)
        self.warnings, self.failure = call.warnings, ended.value
        return ended.value.code if isinstance(ended.value, Failure) else ended.value.value
