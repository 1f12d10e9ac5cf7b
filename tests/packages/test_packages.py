"""Each package, installed outside the checkout as docs/packages.md says, and used with a real server.

`make check-packages` builds dist/ first. The git URLs and the clone hold the last commit, not the work tree.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from artifactd_server import __version__
from example_clients import MAVEN, assert_it_works
from harness import EXAMPLES, REPO

pytestmark = pytest.mark.timeout(900)

# Naming them by the server's version checks that every package has it.
SERVER_WHEEL = REPO / f"dist/artifactd-{__version__}-py3-none-any.whl"
CLIENT_WHEEL = REPO / f"dist/artifactd_client-{__version__}-py3-none-any.whl"
JAR = REPO / f"dist/artifactd-stubs-{__version__}.jar"
TARBALL = REPO / f"dist/artifactd-stubs-{__version__}.tgz"

CALL_SERVER = Path(__file__).with_name("call_server.py")
GIT_URL = f"git+{REPO.as_uri()}"
UV = Path(sys.executable).with_name("uv")
# An old grpcio has no wheel for a new Python, and takes very long to compile.
OLDEST = ("--resolution", "lowest-direct", "--only-binary", "grpcio", "--requirements")


@pytest.fixture
def project(tmp_path):
    """The folder of a user's own project."""
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def shell(project):
    """Run a command in `project`, with its virtual environment first on PATH. Return what it printed."""

    def run(*command, stderr=subprocess.PIPE):
        env = {**os.environ, "PATH": f"{project}/.venv/bin:{os.environ['PATH']}"}
        result = subprocess.run(
            command, cwd=project, env=env, stdout=subprocess.PIPE, stderr=stderr, text=True
        )
        assert result.returncode == 0, f"{result.stdout}{result.stderr or ''}"
        return result.stdout

    return run


@pytest.fixture
def install(shell):
    shell(UV, "venv", "--python", sys.executable)
    return lambda *arguments: shell(UV, "pip", "install", "--python", ".venv", *arguments)


@pytest.fixture
def clone(shell, tmp_path):
    """A fresh clone, in which nothing is built or installed."""
    shell("git", "clone", REPO, tmp_path / "clone")
    return tmp_path / "clone"


@pytest.fixture
def assert_python_calls(shell, server, site):
    def check():
        site.put(title="Restarts")
        # gRPC's own warnings, and any raised in a finalizer, only reach stderr.
        command = "python", "-W", "error", CALL_SERVER, server.address, site.out
        assert shell(*command, stderr=subprocess.STDOUT) == "ARTIFACT_NOT_FOUND\nTARGET_EXISTS\n"

    return check


def copy_example(language, project, *leave):
    ignore = shutil.ignore_patterns("node_modules", "dist", "target", *leave)
    shutil.copytree(EXAMPLES / "clients" / language, project, ignore=ignore, dirs_exist_ok=True)


@pytest.mark.parametrize(
    "arguments",
    [
        (*OLDEST, REPO / "pyproject.toml", "--extra", "mcp", f"{SERVER_WHEEL}[mcp]"),
        (f"artifactd[mcp] @ {GIT_URL}",),
    ],
    ids=["wheel-and-oldest-libraries", "git-url-and-newest"],
)
def test_the_server(project, shell, install, assert_python_calls, arguments):
    install(*arguments)
    shutil.copytree(
        EXAMPLES, project, ignore=shutil.ignore_patterns("clients", "exports"), dirs_exist_ok=True
    )
    assert shell("artifactd", "--version") == f"artifactd {__version__}\n"
    assert "\nWrote " in shell("python", "demo.py")
    assert "Rules" in shell("artifactd", "inspect", "definitions/room-booking.yaml", "--no-server")
    assert "Incident" in shell("python", "agent.py", "store", "resize.py")
    assert_python_calls()


@pytest.mark.parametrize(
    "arguments",
    [
        (*OLDEST, REPO / "stubs/python/pyproject.toml", CLIENT_WHEEL),
        # 6.31 is the last to warn about stubs from protobuf 5.
        *((CLIENT_WHEEL, f"protobuf=={version}.*") for version in ("5.29", "6.31", "6", "7")),
        (f"artifactd-client @ {GIT_URL}#subdirectory=stubs/python",),
    ],
    ids=["oldest-libraries", "protobuf-5.29", "protobuf-6.31", "protobuf-6", "protobuf-7", "git-url"],
)
def test_the_python_client_calls_with_no_warning(project, install, assert_python_calls, arguments):
    install(*arguments)
    assert not list(project.glob(".venv/lib/*/site-packages/artifactd_server"))
    assert_python_calls()


def test_a_type_checker_reads_the_python_clients_types(project, shell, install):
    install(CLIENT_WHEEL, "types-protobuf")
    shutil.copy(CALL_SERVER, project)
    shell(
        sys.executable, "-m", "mypy", "--strict", "--python-executable", ".venv/bin/python", CALL_SERVER.name
    )


def test_the_python_client_resolves_to_wheels_for_windows(install):
    install(
        CLIENT_WHEEL, "--python-platform", "x86_64-pc-windows-msvc", "--only-binary", ":all:", "--dry-run"
    )


def test_the_java_jar(project, shell, server, site):
    shell(*MAVEN, "install:install-file", f"-Dfile={JAR}", f"-DpomFile={JAR.with_suffix('.pom')}")
    copy_example("java", project)
    assert f"<version>{__version__}</version>" in (project / "pom.xml").read_text()
    assert_it_works("java", project, server, site)


@pytest.mark.parametrize("source", ["tarball", "folder"])
def test_the_typescript_package(project, shell, clone, server, site, source):
    copy_example("typescript", project, "package-lock.json")
    shell("npm", "pkg", "delete", "dependencies.@artifactd/stubs")
    shell("npm", "install", TARBALL if source == "tarball" else clone / "stubs/typescript")
    assert_it_works("typescript", project, server, site)


def test_the_go_module_with_its_oldest_libraries(project, shell, clone, server, site):
    def go_lines(*modules):
        return shell("go", "list", "-m", "-f", "{{.GoVersion}}", *modules).split()

    module = "example.com/artifactd/stubs/go"
    copy_example("go", project, "go.mod", "go.sum", "bot")
    shell("go", "mod", "init", "project")
    shell("go", "mod", "edit", f"-require={module}@v0.0.0", f"-replace={module}={clone}/stubs/go")
    shell("go", "mod", "tidy")
    assert go_lines(module) == go_lines("google.golang.org/grpc")
    # This fails on any use of the standard library that is newer than the module's `go` line.
    shell("go", "-C", clone / "stubs/go", "vet", "./...")
    assert_it_works("go", project, server, site)
