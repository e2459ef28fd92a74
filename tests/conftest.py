import os
from pathlib import Path

import pytest
from hypothesis import settings

from support.workflow import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def samples():
    """Real sample data, which lies beside the checkout and is not part of it."""
    if not SAMPLES.is_dir():
        pytest.skip(f"no sample data at {SAMPLES}")
    return SAMPLES


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("MEDPODIUM_NO_SKIPS"):
        print(f"\n{len(skipped)} tests were skipped, and MEDPODIUM_NO_SKIPS is set")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo, run once for all the tests that read its results."""
    project = Project(tmp_path_factory.mktemp("demo"))
    project.run()
    return project
