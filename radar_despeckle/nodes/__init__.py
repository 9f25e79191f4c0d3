"""The ROS 2 nodes. Nothing outside this package imports ROS."""

import sys

from radar_despeckle.interrupts import exit_on_signal

# Under `python -m radar_despeckle.nodes.NAME`, only this file runs before the node's imports.
if sys.argv[:1] == ["-m"] and any(word.startswith(f"{__name__}.") for word in sys.orig_argv):
    exit_on_signal()
