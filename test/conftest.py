import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from radar_despeckle.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Test traffic stays on this machine, in a domain of this run's own.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("RADAR_DESPECKLE_DATA")
    if not folder:
        pytest.skip("set RADAR_DESPECKLE_DATA to the folder of real recordings")
    return Path(folder)


@pytest.fixture(scope="session")
def radiate(real_data):
    return real_data / "navtech" / "radiate" / "tiny_foggy"


@pytest.fixture(scope="session")
def oxford(real_data):
    return real_data / "navtech" / "oxford"


@pytest.fixture
def one_thread():
    """What each of a command's two workers has with `--threads 2`, so that sums round alike."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield "--threads", 2
    torch.set_num_threads(before)


@pytest.fixture
def probe():
    from ros_harness import open_probe

    with open_probe() as probe:
        yield probe


@pytest.fixture
def cli(caplog):
    """Runs a command in this process. Returns all that it printed or logged."""

    def run(*words, exit_code=0):
        caplog.clear()
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        text = result.output + caplog.text
        assert result.exit_code == exit_code, text
        return text

    return run
