import pytest

pytest.register_assert_rewrite("tests.agent.scripted")

from tests.agent.provider import Provider  # noqa: E402


@pytest.fixture
def plain(world):
    """A repository without coedit, for what needs no daemon."""
    return world.repo(install=False)


@pytest.fixture
def provider(world):
    with Provider() as server:
        yield server
