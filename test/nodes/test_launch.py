"""The launch file under `ros2 launch`, from a built and sourced workspace."""

import shutil
import signal
import subprocess

import pytest
from layouts import write_dataset
from ros_harness import PATIENCE  # first, since it skips these tests where there is no ROS

from radar_despeckle import topics

pytest.importorskip("launch_ros", reason="ros2 launch is not installed")
if (
    not shutil.which("ros2")
    or subprocess.run(["ros2", "pkg", "prefix", "radar_despeckle"]).returncode
):
    pytest.skip("no sourced workspace holds radar_despeckle", allow_module_level=True)


@pytest.mark.parametrize(("composed", "form"), [("true", "run: 1"), ("false", "a.mcap")])
def test_a_source_plays_through_the_nodes_with_its_own_sensor(probe, cli, tmp_path, composed, form):
    source = write_dataset(tmp_path / "run: 1", "oxford")
    cli("to-bag", source, tmp_path / "a.mcap")
    results = [probe.listen(name) for name in (topics.DESPECKLED_CARTESIAN, topics.EDGES_CARTESIAN)]
    command = ["ros2", "launch", "radar_despeckle", "pipeline.launch.py", "loop:=true"]
    command += [
        f"source:={tmp_path / form}",
        f"composed:={composed}",
        f"namespace:={probe.namespace}",
    ]
    launch = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    try:
        probe.until(lambda: all(len(messages) >= 3 for messages in results))
    finally:
        launch.send_signal(signal.SIGINT)
        output = launch.communicate(timeout=PATIENCE)[0]
        print(output)
    assert results[0][0].width == 1884  # Oxford's, where the parameter file says radiate
    assert "Traceback" not in output
    assert "process has died" not in output
