"""Real nodes in processes of their own, and a probe node that talks to them over DDS."""

import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress

import pytest

rclpy = pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticArray  # noqa: E402
from rcl_interfaces.srv import SetParameters  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.parameter import Parameter  # noqa: E402
from rclpy.qos import QoSProfile, ReliabilityPolicy  # noqa: E402
from sensor_msgs.msg import Image  # noqa: E402
from std_msgs.msg import Header  # noqa: E402

from radar_despeckle.formats.bags.message_fields import time_fields  # noqa: E402
from radar_despeckle.nodes._base.messages import image_message  # noqa: E402
from radar_despeckle.nodes._base.runner import use_large_image_profile  # noqa: E402

_namespaces = (f"/test_{os.getpid()}_{index}" for index in itertools.count())
PATIENCE = 60.0


def scan_message(image, stamp=10**9, frame_id="radar"):
    header = Header(frame_id=frame_id)
    header.stamp.sec, header.stamp.nanosec = time_fields(stamp).values()
    return image_message(image, header)


class NodeProcess:
    def __init__(self, name, namespace, arguments, parameters):
        command = [sys.executable, "-m", f"radar_despeckle.nodes.{name}", "--ros-args"]
        command += ["-r", f"__ns:={namespace}", *arguments]
        for key, value in parameters.items():
            command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(command, stdout=self._log, stderr=subprocess.STDOUT)

    @property
    def output(self):
        return os.pread(self._log.fileno(), 10**7, 0).decode()

    def close(self):
        self._log.close()

    def wait(self):
        return self.process.wait(PATIENCE)

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.wait()


class Probe:
    """A node in a fresh namespace, where it also starts the nodes under test."""

    def __init__(self):
        use_large_image_profile()
        self.namespace = next(_namespaces)
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context)
        self.node = rclpy.create_node("probe", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.received = defaultdict(list)
        self.statuses = {}
        self.processes = []
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._note_statuses, 50)

    def close(self):
        for started in self.processes:
            started.process.terminate()  # not a kill, which would leave shared memory behind
        for started in self.processes:
            with suppress(subprocess.TimeoutExpired):
                started.wait()
            started.process.kill()
            print(started.output)
            started.close()
        self.node.destroy_node()
        self.executor.shutdown()
        self.context.try_shutdown()

    def start(self, name, *arguments, **parameters):
        self.processes.append(NodeProcess(name, self.namespace, arguments, parameters))
        return self.processes[-1]

    def listen(self, topic, kind=Image, reliable=True, keep=lambda message: message):
        """The list that the topic's messages will go to."""
        messages = self.received[topic]
        self.node.create_subscription(
            kind, topic, lambda m: messages.append(keep(m)), _qos(reliable)
        )
        return messages

    def publisher(self, topic="radar/polar", kind=Image, reliable=True):
        return self.node.create_publisher(kind, topic, _qos(reliable))

    def connect(self, publisher, nodes):
        """Wait until that many nodes take the topic, and all that we listen to has a publisher."""

        def ready():
            found = self.node.get_subscriptions_info_by_topic(publisher.topic_name)
            sources = [self.node.count_publishers(f"{self.namespace}/{t}") for t in self.received]
            return len({each.node_name for each in found}) >= nodes and all(sources)

        self.until(ready)
        self.spin(1.0)

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left)

    def until(self, condition, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"timed out; diagnostics: {self.statuses}"
            self.executor.spin_once(timeout_sec=0.02)

    def status(self, node):
        """The node's latest diagnostic values, with its `level` and `message`."""
        return self.statuses.get(f"{self.namespace}/{node}", defaultdict(str))

    def set_parameter(self, node, name, value):
        client = self.node.create_client(SetParameters, f"{node}/set_parameters")
        self.until(client.service_is_ready)
        parameter = Parameter(name, value=value).to_parameter_msg()
        answer = client.call_async(SetParameters.Request(parameters=[parameter]))
        self.until(answer.done)
        self.node.destroy_client(client)
        return answer.result().results[0]

    def _note_statuses(self, report):
        for status in report.status:
            values = {value.key: value.value for value in status.values}
            self.statuses[status.name] = defaultdict(
                str, values, level=status.level, message=status.message
            )


@contextmanager
def open_probe():
    probe = Probe()
    try:
        yield probe
    finally:
        probe.close()


def _qos(reliable):
    way = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
    return QoSProfile(depth=100, reliability=way)
