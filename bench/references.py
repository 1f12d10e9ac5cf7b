"""What artifactd is measured beside. Run as a module, this is the grpcio server with an empty handler."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from harness import METHODS, SERVICE, Client

PEER = Path(__file__).parent / "peer/node_modules/ollama-intern-mcp/dist/index.js"


class Empty(Client):
    def __init__(self):
        self.process = subprocess.Popen([sys.executable, "-m", __name__], stdout=subprocess.PIPE, text=True)
        super().__init__(self.process.stdout.readline().strip())

    def stop(self):
        self.process.kill(), self.process.wait()


class Peer:
    """ollama-intern-mcp, over MCP on its standard input and output."""

    def __init__(self, store, home, ollama_url):
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "INTERN_ARTIFACT_DIR": str(store),
            "OLLAMA_HOST": ollama_url,
        }
        env |= {"INTERN_SKIP_STARTUP_PROBE": "1", "INTERN_PREWARM": "off"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process, self._id = subprocess.Popen(["node", PEER], env=env, **pipes), 0
        hello = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "0"},
        }
        self._send("initialize", hello), self.process.stdout.readline()
        self.process.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')

    def call(self, tool, **arguments):
        self._send("tools/call", {"name": f"ollama_artifact_{tool}", "arguments": arguments})
        result = json.loads(self.process.stdout.readline())["result"]
        assert not result.get("isError"), result
        return json.loads(result["content"][0]["text"])["result"]

    def rate(self, tool, calls, in_flight, **arguments):
        """Calls a second. Replies are checked but not parsed, so that this caller is not the limit."""
        window = threading.Semaphore(in_flight)

        def send():
            for _ in range(calls):
                window.acquire()
                self._send("tools/call", {"name": f"ollama_artifact_{tool}", "arguments": arguments})

        began = time.perf_counter()
        threading.Thread(target=send, daemon=True).start()
        for _ in range(calls):
            line = self.process.stdout.readline()
            assert b"root_cause_hypotheses" in line and b'"isError":true' not in line
            window.release()
        return calls / (time.perf_counter() - began)

    def stop(self):
        self.process.kill(), self.process.wait()

    def _send(self, method, params):
        self._id += 1
        message = {"jsonrpc": "2.0", "id": self._id, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message, default=str).encode() + b"\n")
        self.process.stdin.flush()


if __name__ == "__main__":
    handlers = dict.fromkeys(METHODS, grpc.unary_unary_rpc_method_handler(lambda request, context: b""))
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler(SERVICE, handlers)])
    print(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}", flush=True)
    server.start()
    server.wait_for_termination(3600)
