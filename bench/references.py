"""What artifactd is measured beside. Run as a module, this is the grpcio server with an empty handler."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from harness import METHODS, SERVICE, Client


class Empty(Client):
    def __init__(self):
        self.process = subprocess.Popen([sys.executable, "-m", __name__], stdout=subprocess.PIPE, text=True)
        super().__init__(self.process.stdout.readline().strip())

    def stop(self):
        self.process.kill()
        self.process.wait()


def pipelined_rate(agent, tool, calls, in_flight, **arguments):
    """Calls a second over MCP. Replies are checked but not parsed, so that this caller is not the limit."""
    window = threading.Semaphore(in_flight)

    def send():
        for _ in range(calls):
            window.acquire()
            agent.send("tools/call", name=f"ollama_artifact_{tool}", arguments=arguments)

    began = time.perf_counter()
    threading.Thread(target=send, daemon=True).start()
    for _ in range(calls):
        line = agent.process.stdout.readline()
        assert b"root_cause_hypotheses" in line
        assert b'"isError":true' not in line
        window.release()
    return calls / (time.perf_counter() - began)


if __name__ == "__main__":
    handlers = dict.fromkeys(METHODS, grpc.unary_unary_rpc_method_handler(lambda request, context: b""))
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler(SERVICE, handlers)])
    print(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}", flush=True)
    server.start()
    server.wait_for_termination(3600)
