import signal
import subprocess
import sys

import pytest
from interrupting import signalled_in_import
from ros_harness import PATIENCE

TWO_NODES = """
import sys
from radar_despeckle import RadarError
from radar_despeckle.nodes._base.parameters import SettingsNode
from radar_despeckle.nodes._base.runner import run
from radar_despeckle.settings import Settings

failing, error = sys.argv[1].split(), {"radar": RadarError, "os": OSError}[sys.argv[2]]

class Healthy(SettingsNode):
    def __init__(self, name):
        super().__init__(name, Settings)
        self.cleanup.callback(print, name)

    def finished(self):
        return "finished" not in failing

class Failing(SettingsNode):
    def __init__(self):
        super().__init__("failing", Settings)
        self.cleanup.callback(self.fail, "destroy_node")

    def fail(self, method):
        if method in failing:
            raise error("the disk is full")

    def finished(self):
        self.fail("finished")
        return True

run(lambda: Healthy("before"), Failing, lambda: Healthy("after"))
"""


@pytest.mark.parametrize(
    ("methods", "error"),
    [("finished", "radar"), ("destroy_node", "os"), ("finished destroy_node", "radar")],
)
def test_a_node_that_ends_badly_is_one_line_and_the_others_are_cleaned_up(methods, error):
    command = [sys.executable, "-c", TWO_NODES, methods, error]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert line.endswith("the disk is full")
    assert sorted(result.stdout.split()) == ["after", "before"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "start",
    [
        ("-m", "radar_despeckle.nodes.pipeline"),
        ("-c", "from radar_despeckle.nodes._base.executables import gpr_mosaicker as main; main()"),
    ],
)
def test_a_signal_during_a_nodes_imports_ends_it_quietly(tmp_path, start, number):
    assert signalled_in_import(start, "numpy", number, tmp_path) == (0, "")


def test_importing_a_node_leaves_a_programs_signals_alone():
    program = "import signal; signal.signal(2, print); import radar_despeckle.nodes.despeckler;"
    program += "assert signal.getsignal(2) is print"
    subprocess.run([sys.executable, "-c", program], check=True)
