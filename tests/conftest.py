import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from support import USER_ENV

from karplint.sources.programs import Programs

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Most tests run karplint in this process, so it gets the setting that the command line gives itself.
gc.set_threshold(1_000_000, 50, 100)
# Without cached bytecode, each start of karplint would compile all of it again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Several tests install karplint, and then use little of what came with it. pip takes "0" here to mean --no-compile.
os.environ["PIP_NO_COMPILE"] = "0"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI sets KARPLINT_REQUIRE_ALL, so that missing data or programs cannot pass as skips."""
    report = yield
    if report.skipped and os.environ.get("KARPLINT_REQUIRE_ALL"):
        report.outcome = "failed"
        report.longrepr = f"skipped, but KARPLINT_REQUIRE_ALL is set: {report.longrepr}"
    return report


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """An empty working directory."""
    folder = tmp_path / "repo"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """Each test has a cache of its own, which is empty at first."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("KARPLINT_CACHE_DIR", str(folder))
    monkeypatch.setitem(USER_ENV, "KARPLINT_CACHE_DIR", str(folder))
    return folder


@pytest.fixture
def renders(monkeypatch):
    """The runs of helm and kustomize so far."""
    started, really_run = [], Programs.run
    monkeypatch.setattr(Programs, "run", lambda *arguments: started.append(arguments[1:3]) or really_run(*arguments))
    return started
