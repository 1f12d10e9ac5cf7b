"""BatchReadArtifacts: many reads in one call, each with its own reply or error."""

from functools import partial

from artifactd.v1.common_pb2 import ArtifactRef, Envelope
from artifactd.v1.read_pb2 import BatchReadArtifactsRequest, BatchReadArtifactsResponse, BatchReadResult

from .. import limits
from ..call import Call, Work
from ..encoded import Encoded, as_field, bounded
from ..errors import Failure, Unsettled, invalid
from ..store.pairs import when_settled
from ..store.resolver import Location, Resolver
from .read import PackReader


async def read_batch(
    resolver: Resolver, reader: PackReader, request: BatchReadArtifactsRequest, call: Call
) -> Encoded:
    if not 1 <= len(request.refs) <= limits.MAX_BATCH:
        raise invalid(f"refs has {len(request.refs)} entries.", f"Send 1 to {limits.MAX_BATCH}.")
    extra_dirs = resolver.reader.extra_dirs(request.extra_artifact_dirs)

    def located(ref: ArtifactRef) -> Location | Failure:
        try:
            return resolver.locate(ref, extra_dirs)
        except Failure as failure:
            return failure

    def read(location: Location | Failure) -> Encoded | Failure:
        if isinstance(location, Failure):
            return location
        try:
            return reader.reply(resolver.load(location, call), request, call)
        except Failure as failure:
            if failure.is_io_error:
                raise
            return failure.without_frames()
        finally:
            call.let_go()

    def step(is_last_try: bool) -> Encoded:
        results, room, unsettled = list[bytes](), limits.REPLY_BYTES, None
        call.reason = ""
        for outcome in map(read, locations):
            room -= len(result := _result(outcome))
            if room < 0 and results:
                break
            results.append(result)
            if isinstance(outcome, Failure):
                call.reason = call.reason or outcome.code
                unsettled = outcome if isinstance(outcome, Unsettled) else unsettled
            call.check()
        call.path = ""
        # Raised only after every ref has been tried, so that all the half-written packs share one wait.
        if unsettled and not is_last_try:
            raise unsettled
        return Encoded(b"".join(results))

    locations = list(map(located, request.refs))
    roots = {root for one in locations if isinstance(one, Location) for root in one.roots}
    attempt, last_attempt = (
        partial(call.run, Work.BATCH, roots, partial(step, last)) for last in (False, True)
    )
    return await when_settled(attempt, last_attempt)


def _result(outcome: Encoded | Failure) -> bytes:
    if isinstance(outcome, Failure):
        result = BatchReadResult(error=outcome.as_tool_error()).SerializeToString()
    else:
        wire, warnings = outcome
        envelope = as_field(1, Envelope(warnings=bounded(warnings)).SerializeToString()) if warnings else b""
        result = as_field(BatchReadResult.ARTIFACT_FIELD_NUMBER, envelope + wire)
    return as_field(BatchReadArtifactsResponse.RESULTS_FIELD_NUMBER, result)
