import os
from collections import Counter
from contextlib import ExitStack
from functools import cache

import pytest
from hypothesis import settings

from scrubjay import times
from scrubjay.assembly import embedder_for
from scrubjay.settings import Settings
from tests.model_server import ModelServer
from tests.world import World

pytest_plugins = ["tests.aws_fixtures"]

SLOW_FOLDERS = ("tests/benchmarks/", "tests/cli/", "tests/infra/", "tests/limits/", "tests/reliability/")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--long", action="store_true", help="run tests/reliability and tests/limits at length, with figures"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "long: runs only with --long")
    if config.getoption("long") and config.option.markexpr == "not cloud":
        config.option.markexpr = ""


def is_slow(item):
    """These are left to `make test-cloud`, so that `make test` stays under five minutes."""
    parameters = item.callspec.id.split("-") if hasattr(item, "callspec") else []
    return item.nodeid.startswith(SLOW_FOLDERS) or "on_aws" in (*item.fixturenames, *parameters)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in filter(is_slow, items):
        item.add_marker(pytest.mark.cloud)
    if config.getoption("long"):
        for item in items:
            item.add_marker(pytest.mark.timeout(1800))
    else:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


def pytest_terminal_summary(terminalreporter, config):
    for report in terminalreporter.getreports("") if config.getoption("long") else ():
        if figures := dict(report.user_properties).get("figures"):
            terminalreporter.write_line(f"{report.head_line}: {', '.join(f'{n:,} {k}' for k, n in figures.items())}")


@pytest.fixture(scope="session", autouse=True)
def no_settings_of_the_developer(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("SCRUBJAY_")]:
            patch.delenv(name)
        empty = tmp_path_factory.mktemp("settings") / "settings.toml"
        empty.touch()
        patch.setenv("SCRUBJAY_CONFIG_FILE", str(empty))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture(autouse=True)
def ids_from_the_real_clock(monkeypatch):
    """Ids never go back in time, so a test that moves the clock on would leave later tests' ids in the future."""
    monkeypatch.setattr("scrubjay.ids._last", 0)


@pytest.fixture
def size(request):
    """`size(quick, long)` gives the one that this run asks for."""
    return lambda quick, long: long if request.config.getoption("long") else quick


@pytest.fixture
def figures(request):
    """What the test counted. A long run prints it."""
    counted = Counter()
    yield counted
    request.node.user_properties.append(("figures", dict(counted)))


@pytest.fixture(scope="session")
def embedder():
    model = embedder_for(Settings())
    model.start().join()
    # Many tests store the same texts, and a text's vector never changes.
    loaded = model._model.get()
    loaded._embed_one = cache(loaded._embed_one)
    return model


@pytest.fixture
def local(tmp_path, embedder):
    """A deployment on a data folder."""
    with ExitStack() as cleanup:
        yield World(tmp_path / "data", embedder, None, cleanup)


@pytest.fixture
def on_aws(tmp_path, embedder, aws):
    """A deployment on the stand-ins for DynamoDB, S3, SQS and S3 Vectors."""
    with ExitStack() as cleanup:
        yield World(tmp_path / "data", embedder, aws, cleanup)


@pytest.fixture(params=["local", "on_aws"])
def world(request):
    """Each backend in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def agent(local):
    return local.agent()


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def skip(monkeypatch):
    """Moves the clock on by some seconds."""

    def forward(seconds):
        now = times.now
        monkeypatch.setattr(times, "now", lambda: now() + seconds * times.SECOND)

    return forward
