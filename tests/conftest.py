import os
import shutil

import pytest
from hypothesis import settings

from rparity.runtime.location import cache_folder

# pytester moves HOME, and with it the default place of R.
os.environ["RPARITY_HOME"] = str(cache_folder())

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_configure(config):
    config.addinivalue_line("markers", "browser: opens a page in Chromium")


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    # Playwright's event loop would block other tests' asyncio, so it lives for one test only.
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser.new_page(viewport={"width": 1100, "height": 900})


@pytest.fixture
def cluster(tmp_path_factory):
    """The executor of a local Dask cluster."""
    from dask.distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": None}
    options = {"n_workers": 2, "threads_per_worker": 1, "local_directory": tmp_path_factory.mktemp("dask")}
    with LocalCluster(**loopback, **options) as workers, Client(workers) as client:
        yield client.get_executor()
