import os
from pathlib import Path

import pytest

from manikin import EXAMPLE, Manikin
from manikin.apps.cli import main


@pytest.fixture(scope="session")
def manikin():
    return Manikin.from_pretrained(device="cpu")


@pytest.fixture(scope="session")
def person(manikin):
    """The example person, from all three photos."""
    return manikin.capture(EXAMPLE)


@pytest.fixture(scope="session")
def frontal(manikin):
    """The example person, from the front alone."""
    return manikin.capture(EXAMPLE[0])


@pytest.fixture(scope="session")
def data():
    if "MANIKIN_DATA" not in os.environ:
        pytest.skip("set MANIKIN_DATA to the data folder")
    return Path(os.environ["MANIKIN_DATA"])


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a command in an empty folder; gives its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code or 0, *capsys.readouterr()

    return run
