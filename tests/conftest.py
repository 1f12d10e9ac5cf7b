"""Fixtures that all the tests share: a tree of files, an HTTP origin and real servers."""

import os
import shutil

import hypothesis
import pytest

from harness import SOAK, Server, cli
from origin import Origin
from samples import Site

for name in [name for name in os.environ if name.startswith(("ARTIFACTD_", "OTEL_", "INTERN_"))]:
    del os.environ[name]

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=5000 if SOAK else 150,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def _top(tmp_path_factory):
    return tmp_path_factory.mktemp("site").resolve()


@pytest.fixture(scope="session")
def _origin():
    with Origin() as origin:
        yield origin
        origin.shutdown()


@pytest.fixture(scope="session")
def _server(_top, _origin):
    server = Server(*Site(_top).flags, "--allow-origin", _origin.url)
    yield server
    server.stop()


@pytest.fixture
def site(_top, request):
    """The folders of `server`, emptied. A test that mounts gets its own: a server remembers a lost volume."""
    if {"hang", "volume"} & set(request.fixturenames):
        return Site(request.getfixturevalue("tmp_path").resolve() / "site")
    shutil.rmtree(_top)
    return Site(_top)


@pytest.fixture
def origin(_origin):
    """The one origin that `server` may fetch from."""
    _origin.reset()
    yield _origin
    _origin.release.set()


@pytest.fixture
def server(_server, site):
    _server.metadata = []
    return _server


@pytest.fixture
def start(site):
    """Start servers of the test's own, on `site` unless `bare` is set."""
    started = []

    def start(*flags, bare=False, **options):
        started.append(Server(*([] if bare else site.flags), *flags, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def run(server, site):
    """Run a command against `server`, from the top of `site`."""
    return lambda *arguments, **options: cli(*arguments, "--server", server.address, cwd=site.top, **options)
