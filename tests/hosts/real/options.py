"""The options that `scripts/test-hosts` passes. Without them, the tests of this folder are skipped."""


def pytest_addoption(parser):
    parser.addoption("--hosts-in", help="The folder in which the agents are installed")
    parser.addoption("--host", action="append", help="An agent to test")
