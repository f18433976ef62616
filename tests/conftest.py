import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

import jtt
from jtt.cli.main import main


def pytest_configure(config):
    """Test processes share compiled kernels with each other, but not with the user's own runs."""
    if not hasattr(config, "workerinput"):
        cache = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        config.add_cleanup(cache.cleanup)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = cache.name
    jtt.tune_runtime()


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(scope="session")
def test_data():
    if "JTT_TEST_DATA" not in os.environ:
        pytest.skip("JTT_TEST_DATA does not name a folder of real corpora")
    return Path(os.environ["JTT_TEST_DATA"])


@pytest.fixture(scope="session")
def calls(tmp_path_factory):
    """The manifest of a small simulated corpus with audio."""
    return jtt.write_simulation(tmp_path_factory.mktemp("calls") / "calls", conversations=8, seconds=40)


@pytest.fixture(scope="session")
def small_corpus(calls):
    return jtt.load_corpus(calls)


@pytest.fixture(scope="session")
def small_sweep(small_corpus, tmp_path_factory):
    """The folder and results of a sweep with every kind of model."""
    out = tmp_path_factory.mktemp("sweep") / "run"
    grid = [
        *jtt.Grid(("mlp", "ngram"), ("q", "q+z-floor5+memory+turn-rates"), context=3, hidden=(1, 5)),
        *jtt.Grid("esn", context=3, units=20, connectivity=0.2),
    ]
    return out, jtt.sweep(small_corpus, grid, out, mix=len(grid))


@pytest.fixture
def jtt_cli(capsys):
    """Run the command line in this process, as a shell would see it."""

    def run(*arguments):
        capsys.readouterr()
        code, message = 0, ""
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code, message = (1, stop.code) if isinstance(stop.code, str) else (stop.code, "")
        out, err = capsys.readouterr()
        return Outcome(code, out, err + message)

    return run
