import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.hosts.real.conftest import loopback  # noqa: F401


@pytest.fixture
def page(loopback, world):  # noqa: F811
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 1000, "height": 530})
        browser.close()
