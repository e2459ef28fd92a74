import os
from pathlib import Path

import pytest
from hypothesis import settings

from support.install import install, wheel
from support.lab import make_lab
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
    """The demo, run once in an empty folder by a copy that was installed from a wheel."""
    folder = tmp_path_factory.mktemp("from_wheel")
    medpodium = install(wheel(folder), folder / "venv")
    project = Project(tmp_path_factory.mktemp("demo"), installed=medpodium)
    project.run()
    return project


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A small project after a clean run. Tests work on copies of it."""
    project = make_lab(tmp_path_factory.mktemp("lab"))
    project.run()
    return project


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture, or a file, run in one of xdist's workers and in order."""
    groups = {i.path: name for i in items for name in ("demo", "lab") if name in i.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups.get(item.path, item.path.stem)))
