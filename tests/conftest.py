import os
from pathlib import Path
from typing import NamedTuple

import pytest

from jtt.cli.main import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(scope="session")
def test_data():
    if "JTT_TEST_DATA" not in os.environ:
        pytest.skip("JTT_TEST_DATA does not name a folder of real corpora")
    return Path(os.environ["JTT_TEST_DATA"])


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
