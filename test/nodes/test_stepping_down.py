import torch
from layouts import simulated_scan
from ros_harness import scan_message  # first, since it skips these tests where there is no ROS

from radar_despeckle import topics
from radar_despeckle.networks.devices import Choice, has_bfloat16

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus

from radar_despeckle.nodes.despeckler import DespecklerNode


def test_a_node_whose_gpu_fails_its_test_works_on_the_cpu_and_says_why(
    probe, monkeypatch, one_thread
):
    broken = Choice(torch.device("meta"))  # which holds no data
    monkeypatch.setattr(
        "radar_despeckle.navtech.stages.padded_network.choose_device", lambda _: broken
    )
    node = DespecklerNode(namespace=probe.namespace, context=probe.context)
    probe.executor.add_node(node)
    results, publisher = probe.listen(topics.DESPECKLED_CARTESIAN), probe.publisher()
    probe.connect(publisher, nodes=1)
    publisher.publish(scan_message(simulated_scan()))
    probe.until(lambda: results and probe.status("despeckler")["level"] == DiagnosticStatus.WARN)
    status = probe.status("despeckler")
    precision = "bf16" if has_bfloat16(torch.device("cpu")) else "fp32"
    assert (status["device"], status["runtime"]) == ("cpu", f"eager {precision}")
    assert "meta tensor" in status["stepped_down"]
    assert status["message"] == f"running on the CPU: {status['stepped_down']}"
    node.destroy_node()
