"""An MCP client on a server's standard input and output."""

import json
import os
import subprocess

from harness import ARTIFACTD, REPO

PEER = REPO / "bench/peer/node_modules/ollama-intern-mcp/dist/index.js"


class Agent:
    def __init__(self, command, **options):
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
        )
        self._id = 0
        self.hello = self.ask(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "test", "version": "0"},
        )
        self.process.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')

    def send(self, method, **params):
        self._id += 1
        message = {"jsonrpc": "2.0", "id": self._id, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message, default=str).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        self.send(method, **params)
        return json.loads(self.process.stdout.readline())["result"]

    def tool(self, name, **arguments):
        result = self.ask("tools/call", name=name, arguments=arguments)
        self.is_error = result.get("isError", False)
        return json.loads(result["content"][0]["text"])

    def call(self, short_name, **arguments):
        reply = self.tool(f"ollama_artifact_{short_name}", **arguments)
        assert not self.is_error, reply
        return reply["result"]

    def stop(self):
        self.process.kill()
        self.process.wait()


def ours(*flags):
    return Agent([*ARTIFACTD, "mcp", *flags])


def peer(store, home, ollama_url):
    """ollama-intern-mcp itself. It calls no model here, but gets an address of ours all the same."""
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "INTERN_ARTIFACT_DIR": str(store),
        "OLLAMA_HOST": ollama_url,
    }
    env |= {"INTERN_SKIP_STARTUP_PROBE": "1", "INTERN_PREWARM": "off"}
    return Agent(["node", PEER], env=env, stderr=subprocess.DEVNULL)
