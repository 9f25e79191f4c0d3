"""The mosaicker node on the road array at 60 km/h, fed by the player in another process."""

import re
import tempfile
import time
from pathlib import Path

import psutil
from std_srvs.srv import Trigger
from timing import print_header, print_row

from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr.simulator import random_road, survey
from radar_despeckle.nodes._demo.processes import demo_node, node_process, spin_until

LENGTHS, PATIENCE = (100, 1000), 200


def measure(node, folder, length):
    (lane,) = survey(random_road(length, seed=11, bend_radius=400.0), lanes=1)
    write_mala(folder / "in" / "lane.rd3", lane.line)
    recorded, began, peak = lane.scan_times[-1] - lane.scan_times[0], time.perf_counter(), 0
    parameters = {"output": str(folder / "out"), "permittivity": 6.0, "max_depth": 0.8}
    with node_process("gpr_mosaicker", parameters) as mosaicker:
        save = node.create_client(Trigger, "gpr_mosaicker/save")
        spin_until(node, [mosaicker], save.service_is_ready, PATIENCE)
        start_up, watched = time.perf_counter() - began, psutil.Process(mosaicker.pid)
        before = sum(watched.cpu_times()[:2])
        with node_process("player", {"source": str(folder / "in")}) as player:
            while player.poll() is None:
                peak = max(peak, watched.memory_info().rss)
                time.sleep(0.05)
        ended, answer = time.perf_counter(), save.call_async(Trigger.Request())
        spin_until(node, [mosaicker], answer.done, PATIENCE)
        behind, cpu = time.perf_counter() - ended, sum(watched.cpu_times()[:2]) - before
        node.destroy_client(save)
    placed = re.search(r"Placed (.*?) scans", answer.result().message)[1]
    figures = f"{cpu / recorded:.2f}", f"{behind:.1f} s", f"{start_up:.1f} s", round(peak / 2**20)
    return f"{length:,} m", placed, *figures


def main():
    rows = []
    with demo_node() as node:
        for length in LENGTHS:
            with tempfile.TemporaryDirectory() as folder:
                rows.append(measure(node, Path(folder), length))
    print_header(
        "Road",
        "Scans placed",
        "Cores used",
        "From the end to the last tile",
        "Start-up",
        "Peak MiB",
    )
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    main()
