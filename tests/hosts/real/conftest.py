import fcntl
import socket
import struct
from pathlib import Path

import pytest

from tests.hosts.real.model import Model
from tests.hosts.real.programs import PROGRAMS


def pytest_generate_tests(metafunc):
    """A test runs for each host, or for those that its `only` decorator names."""
    if "host" in metafunc.fixturenames:
        names, chosen = getattr(metafunc.function, "hosts", PROGRAMS), metafunc.config.getoption("host", None) or ()
        skip = pytest.mark.skip(reason="run scripts/test-hosts")
        metafunc.parametrize("name", [pytest.param(name, marks=() if name in chosen else skip) for name in names])


@pytest.fixture(scope="session")
def loopback():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == [], "not isolated"
    set_flags, up = 0x8914, 0x1
    with socket.socket() as probe:
        fcntl.ioctl(probe, set_flags, struct.pack("16sH22x", b"lo", up))


@pytest.fixture
def model(loopback):
    with Model() as model:
        yield model


@pytest.fixture
def host(name, world, model, pytestconfig):
    """A real agent, wired into a repository whose path needs quoting."""
    repo = world.repo("the user's repo", install=False)
    program = PROGRAMS[name](repo, model, Path(pytestconfig.getoption("hosts_in")))
    program.configure()
    repo.coedit("install", "--agent", name)
    program.trust()
    return program
