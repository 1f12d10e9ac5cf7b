"""Real servers on real folders, called with plain dicts."""

import json
import os
import socket
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import grpc
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_status import rpc_status

from artifactd.v1 import service_pb2, service_pb2_grpc

REPO = Path(__file__).resolve().parent.parent
EXAMPLES = REPO / "examples"
ARTIFACTD = [sys.executable, "-m", "artifactd_server"]
SERVICE = "artifactd.v1.ArtifactService"
METHODS = service_pb2.DESCRIPTOR.services_by_name["ArtifactService"].methods_by_name
SOAK = bool(os.environ.get("SOAK"))
MIB = 1 << 20

INVALID = "INVALID_ARGUMENT/INVALID_REQUEST"
DENIED = "PERMISSION_DENIED/PATH_NOT_ALLOWED"
NOT_FOUND = "NOT_FOUND/ARTIFACT_NOT_FOUND"
EXISTS = "ALREADY_EXISTS/TARGET_EXISTS"
FAILED = "UNAVAILABLE/STORAGE_FAILED"


def request(method, **fields):
    plain = json.loads(json.dumps(fields, default=str))
    return json_format.ParseDict(plain, GetMessageClass(METHODS[method].input_type)())


def framed(message):
    """A message as gRPC puts it in a request's body."""
    return struct.pack(">BI", 0, message.ByteSize()) + message.SerializeToString()


def memory(process, field="VmHWM"):
    """A figure from /proc, in MiB. The default is the peak resident size."""
    return int(Path(f"/proc/{process.pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def error_info(error):
    info, status = ErrorInfo(), rpc_status.from_call(error)
    assert status, f"no details: {error}"
    assert status.details[0].Unpack(info)
    return info


def eventually(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def cli(*arguments, **options):
    return subprocess.run(
        [*ARTIFACTD, *map(str, arguments)], capture_output=True, text=True, timeout=60, **options
    )


def cli_on_a_terminal(*arguments, columns=500, rows=500, **variables):
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (rows, columns))
    shown, env = b"", {"PATH": os.environ["PATH"], "TERM": "xterm", "LC_ALL": "C.UTF-8", **variables}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*ARTIFACTD, *map(str, arguments)], env=env, **streams):
        os.close(terminal)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while more := os.read(screen, 65536):
                shown += more
    os.close(screen)
    return shown.decode()


class Watch:
    """A stream that has synced, read in the background into `replies` and applied to `mirror`."""

    def __init__(self, call):
        self.call, self.replies, self.mirror, self.ending = call, [], {}, None
        threading.Thread(target=self._read, daemon=True).start()
        eventually(lambda: self.ending or any(reply.synced for reply in self.replies), 60)

    def _read(self):
        try:
            for reply in self.call:
                for pack in reply.removed:
                    assert self.mirror.pop(pack.json_path) == pack
                assert not any(pack.json_path in self.mirror for pack in reply.added)
                assert all(
                    self.mirror[pack.json_path].json_sha256 != pack.json_sha256 for pack in reply.changed
                )
                self.mirror.update({pack.json_path: pack for pack in (*reply.added, *reply.changed)})
                self.replies.append(reply)
        except grpc.RpcError as error:
            self.ending = (
                f"{error.code().name}/{error_info(error).reason if error.trailing_metadata() else ''}"
            )

    def slugs(self, change):
        return [pack.slug for reply in self.replies for pack in getattr(reply, change)]


class Client:
    def __init__(self, address, credentials=None, options=()):
        self.address, self.metadata = address, []
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0), *options]
        if credentials:
            self.channel = grpc.secure_channel(address, credentials, options)
        else:
            self.channel = grpc.insecure_channel(address, options)
        self.stub = service_pb2_grpc.ArtifactServiceStub(self.channel)

    def call(self, method, **fields):
        reply = getattr(self.stub, method)(request(method, **fields), timeout=60, metadata=self.metadata)
        return json_format.MessageToDict(reply, preserving_proto_field_name=True)

    def begin(self, method, timeout=60, **fields):
        return getattr(self.stub, method).future(
            request(method, **fields), timeout=timeout, metadata=self.metadata
        )

    def outcome(self, method, **fields):
        """OK or STATUS/REASON. A failure leaves its `message` and `info` behind."""
        try:
            self.call(method, **fields)
        except grpc.RpcError as error:
            info = error_info(error)
            assert info.domain == "artifactd"
            assert info.metadata["hint"]
            assert info.metadata["run_id"]
            self.message, self.info = error.details(), info.metadata
            return f"{error.code().name}/{info.reason}"
        return "OK"

    def watch(self, **fields):
        return Watch(self.stub.WatchArtifacts(request("WatchArtifacts", **fields), metadata=self.metadata))

    def health(self, service="", timeout=10):
        check = health_pb2_grpc.HealthStub(self.channel).Check
        status = check(health_pb2.HealthCheckRequest(service=service), timeout=timeout).status
        return health_pb2.HealthCheckResponse.ServingStatus.Name(status)


class Server(Client):
    def __init__(self, *flags, env=None, command=ARTIFACTD, credentials=None, options=()):
        self._output = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        any_port = [] if "--listen" in flags else ["--listen", "127.0.0.1:0"]
        self.process = subprocess.Popen(
            [*command, "serve", *any_port, *map(str, flags)],
            stdout=self._output,
            stderr=self._output,
            env={**os.environ, **(env or {})},
        )
        eventually(lambda: self.events("listening") or self.process.poll() is not None, 60)
        assert self.events("listening"), self.output()
        self.listening = self.events("listening")[0]
        super().__init__(self.listening["address"], credentials, options)

    def output(self):
        descriptor = self._output.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode()

    def events(self, name):
        return [json.loads(line) for line in self.output().split("\n")[:-1] if f'"event": "{name}"' in line]

    def http(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{self.listening['metrics_address']}{path}") as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, ""

    def memory(self, field="VmHWM"):
        return memory(self.process, field)

    def stop(self):
        self.channel.close()
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
