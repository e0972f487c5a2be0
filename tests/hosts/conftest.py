import pytest

pytest.register_assert_rewrite("tests.hosts.recorded")

collect_ignore = ["real"]  # They need the agents themselves: run scripts/test-hosts.
