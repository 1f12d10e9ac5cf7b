"""ArtifactService: what every call passes through on its way to an operation and back."""

import random
import socket
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

import grpc
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from artifactd.v1 import service_pb2
from artifactd.v1.read_pb2 import ReadArtifactResponse

from .. import __version__, limits
from ..call import Call
from ..credentials import Reloading, Tokens
from ..errors import Abandoned, Failure, Reason, invalid, overloaded
from ..operations.table import Operation
from ..telemetry import SERVICE, Outcome
from ..telemetry.recorder import Recorder
from ..text import clip, one_line
from . import status
from .pool import ElasticPool

MAX_RUN_ID = 256

_BUG = Failure(Reason.INTERNAL, "The server has a bug.", "Report the run_id to its operator.")
_arrived: ContextVar[float] = ContextVar("arrived")


class _Method(NamedTuple):
    name: str
    parse: Callable[[bytes], Any]
    operation: Operation
    writes: bool


class ArtifactService(grpc.GenericRpcHandler):
    def __init__(
        self,
        operations: Mapping[str, Operation],
        tokens: Reloading[Tokens] | None,
        mutual_tls: bool,
        recorder: Recorder,
    ) -> None:
        self.pool = ElasticPool(limits.THREADS)
        self._tokens = tokens
        self._mutual_tls = mutual_tls
        self._recorder = recorder
        # The envelope is field 1 of every response, so any one of them can frame it.
        constant = ReadArtifactResponse()
        constant.envelope.tier_used, constant.envelope.backend = "instant", "local"
        constant.envelope.served_by = one_line(f"{socket.gethostname()} artifactd/{__version__}")
        self._blank_envelope = constant.SerializeToString()

        refusals = ElasticPool(max_threads=8)
        self._handlers = {}
        for described in service_pb2.DESCRIPTOR.services_by_name["ArtifactService"].methods:
            options = described.GetOptions()
            method = _Method(
                described.name,
                GetMessageClass(described.input_type).FromString,
                operations[described.name],
                writes=options.idempotency_level != options.NO_SIDE_EFFECTS,
            )
            self._handlers[f"/{SERVICE}/{method.name}"] = (
                _handler(partial(self._serve, method, True), self.pool),
                _handler(partial(self._serve, method, False), refusals),
            )

    def service(self, details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any] | None":
        """Admit or refuse a call. This runs on grpcio's one polling thread, so it does nothing else."""
        if (handlers := self._handlers.get(details.method)) is None:
            return None
        _arrived.set(time.perf_counter())
        admit, refuse = handlers
        return admit if self.pool.has_room(limits.BACKLOG) else refuse

    def _serve(self, method: _Method, admitted: bool, requests: Iterator[bytes], context: Any) -> bytes:
        metadata = dict(context.invocation_metadata())
        run_id = _run_id(metadata.get("x-request-id", ""))
        call, result, caller, reply, trace = Call(context), status.OK, "", b"", ""
        try:
            caller, may_export = self._identify(metadata, context)
            if method.writes and not may_export:
                hint = "Use a token that has the `export` scope in the server's --token-file."
                raise Failure(Reason.SCOPE_MISSING, "This token may only read.", hint)
            if not admitted:
                raise overloaded("calls")
            reply = method.operation(_receive(method, requests), call)
            reply = self._envelope(run_id, call.warnings) + reply
        except Abandoned:
            result = status.of_abandoned(context.time_remaining())
        except Failure as failure:
            call.reason, result = failure.reason, status.of_failure(failure, run_id)
        except Exception:
            call.reason, result, trace = _BUG.reason, status.of_failure(_BUG, run_id), traceback.format_exc()
        finally:
            call.release()

        reason, seconds = call.reason.name if call.reason else "", time.perf_counter() - _arrived.get()
        outcome = Outcome(method.name, result.name, reason, seconds, run_id, caller, call.path)
        self._recorder.record(outcome, result.number, metadata, trace)
        if result is not status.OK:
            # Only an abort sends the status alone, and clients and proxies retry no other kind.
            context.abort_with_status(result)
        return reply

    def _identify(self, metadata: Mapping[str, str], context: grpc.ServicerContext) -> tuple[str, bool]:
        """The caller's name, and whether it may export."""
        if self._tokens:
            return self._tokens.value.bearer(metadata.get("authorization", ""))
        names = context.peer_identities() if self._mutual_tls else None
        return next(iter(names or ()), b"").decode(errors="replace"), True

    def _envelope(self, run_id: str, warnings: list[str]) -> bytes:
        frame = ReadArtifactResponse.FromString(self._blank_envelope)
        envelope = frame.envelope
        envelope.run_id = run_id
        if warnings:
            if len(warnings) > limits.WARNINGS:
                warnings = [*warnings[: limits.WARNINGS - 1], "There are more warnings than fit here."]
            envelope.warnings.extend(clip(one_line(warning), limits.WARNING_BYTES) for warning in warnings)
        envelope.elapsed_ms = int((time.perf_counter() - _arrived.get()) * 1e6) / 1000
        return frame.SerializeToString()


def _handler(behavior: Any, pool: ElasticPool) -> "grpc.RpcMethodHandler[Any, Any]":
    behavior.experimental_thread_pool = pool
    # On the wire a unary request is a stream of one. Taking it as a stream lets us refuse a call
    # before its body arrives, and log one that was cancelled while it waited.
    return grpc.stream_unary_rpc_method_handler(behavior)


def _run_id(offered: str) -> str:
    return clip(one_line(offered), MAX_RUN_ID) if offered else f"run_{random.getrandbits(96):024x}"


def _receive(method: _Method, requests: Iterator[bytes]) -> Any:
    try:
        return method.parse(next(requests))
    except grpc.RpcError:
        raise Abandoned from None
    except (StopIteration, DecodeError):
        hint = "Send one message, built with stubs from this server's .proto files."
        raise invalid(f"The request is not a {method.name}Request.", hint) from None
