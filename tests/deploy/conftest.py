import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import grpc
import pytest
import trustme
from deployment import OUTER_HOST, TOOLS, is_open, output

from harness import REPO, Client, eventually


@pytest.fixture(scope="session", autouse=True)
def _isolation(tmp_path_factory):
    """Leave the tools no network but loopback, and none of the user's settings or credentials."""
    if os.getpid() != 1 or output("ip", "address", "show", "up"):
        pytest.exit("Run these with `make test-deploy`, which gives them namespaces of their own.", 2)
    output("ip", "link", "set", "lo", "up")
    output("ip", "address", "add", OUTER_HOST, "dev", "lo")
    path = f"{TOOLS}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(tmp_path_factory.mktemp("home")))


@contextmanager
def _background():
    def start(*command, **options):
        process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
        stack.callback(end, process)
        return process

    def end(process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait(70)

    with ExitStack() as stack:
        yield start
    eventually(lambda: not is_open(50051))


@pytest.fixture
def background():
    """Start programs that run until the test ends."""
    with _background() as start:
        yield start


@pytest.fixture(scope="session")
def buildah(tmp_path_factory):
    """The buildah command, with a store of its own that holds the Dockerfile's image as `artifactd`."""
    top = tmp_path_factory.mktemp("images")
    output("mount", "-t", "tmpfs", "tmpfs", top)
    command = ["buildah", "--root", top / "root", "--runroot", top / "run", "--storage-driver", "vfs"]
    run = partial(output, *command, cwd=REPO)
    base = run("from", "scratch").strip()
    run("add", base, TOOLS / "base", "/")
    run("config", "--env", "PATH=/usr/local/bin:/usr/bin:/bin", base)
    run("commit", "--rm", base, "python:3.13-slim")
    run("build", "--pull-never", "--isolation", "chroot", "-f", "deploy/Dockerfile", "-t", "artifactd", ".")
    run("from", "--pull-never", "--name", "container", "artifactd")
    return command


@pytest.fixture
def container(buildah, background, site):
    """Run the image as its own user, with `volumes` from each path inside to a folder. Return the process."""
    config = json.loads(output(*buildah, "inspect", "--type", "image", "artifactd"))["OCIv1"]["config"]
    site.out.chmod(0o777)

    def run(volumes, args=config["Cmd"], entrypoint=config["Entrypoint"], env=(), **options):
        flags = [f"--volume={folder}:{path}" for path, folder in volumes.items()]
        flags += [f"--env={setting}" for setting in env]
        command = [*buildah, "run", "--isolation", "chroot", *flags, "container", *entrypoint, *args]
        process = background(*command, stdin=subprocess.DEVNULL, **options)
        eventually(lambda: is_open(50051) or process.poll() is not None, 30)
        return process

    return run


@pytest.fixture
def credentials(tmp_path):
    """A folder with tls.crt, tls.key and tokens, and the ca.crt that signed the certificate."""
    folder, ca = tmp_path / "credentials", trustme.CA()
    folder.mkdir()
    certificate = ca.issue_cert(OUTER_HOST)
    ca.cert_pem.write_to_path(folder / "ca.crt")
    certificate.cert_chain_pems[0].write_to_path(folder / "tls.crt")
    certificate.private_key_pem.write_to_path(folder / "tls.key")
    (folder / "tokens").write_text("dashboard read reading\npublisher export exporting\n")
    return folder


@pytest.fixture
def check_tls_and_tokens(credentials, site):
    """Check that the running server wants TLS and a token, and exports only for a token that may."""

    def check(exports):
        address = f"{OUTER_HOST}:50051"
        client = Client(address, grpc.ssl_channel_credentials((credentials / "ca.crt").read_bytes()))
        pack, target = site.put(), {"target_path": f"{exports}/a.md", "allowed_roots": [exports]}
        assert client.outcome("ReadArtifact", **pack) == "UNAUTHENTICATED/TOKEN_INVALID"
        client.metadata = [("authorization", "Bearer reading")]
        assert client.outcome("ReadArtifact", **pack) == "OK"
        assert client.outcome("ExportToPath", **pack, **target) == "PERMISSION_DENIED/SCOPE_MISSING"
        client.metadata = [("authorization", "Bearer exporting")]
        assert client.outcome("ExportToPath", **pack, **target) == "OK"
        client.channel.close()
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            Client(address).health()

    return check
