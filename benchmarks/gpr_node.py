"""The mosaicker node on the road array at 60 km/h, fed by the player in another process."""

import re
import resource
import tempfile
import time
from pathlib import Path

import click
import psutil
from nav_msgs.msg import OccupancyGrid
from std_srvs.srv import Trigger
from timing import print_header, print_row
from visualization_msgs.msg import MarkerArray

from radar_despeckle import topics
from radar_despeckle.formats.gpr.mala import write_mala
from radar_despeckle.gpr.simulator import random_road, survey
from radar_despeckle.nodes._demo.processes import demo_node, node_process, spin_until

PATIENCE = 200


def measure(node, folder, length, full_disk):
    (lane,) = survey(random_road(length, seed=11, bend_radius=400.0), lanes=1)
    write_mala(folder / "in" / "lane.rd3", lane.line)
    recorded, began = lane.scan_times[-1] - lane.scan_times[0], time.perf_counter()
    parameters = {"output": str(folder / "out"), "permittivity": 6.0, "max_depth": 0.8}
    with node_process("gpr_mosaicker", parameters) as mosaicker:
        save = node.create_client(Trigger, "gpr_mosaicker/save")
        spin_until(node, [mosaicker], save.service_is_ready, PATIENCE)
        start_up, watched = time.perf_counter() - began, psutil.Process(mosaicker.pid)
        before, usual = sum(watched.cpu_times()[:2]), watched.rlimit(resource.RLIMIT_FSIZE)
        if full_disk:
            watched.rlimit(resource.RLIMIT_FSIZE, (2**20, usual[1]))
        with node_process("player", {"source": str(folder / "in")}) as player:
            player.wait()
        watched.rlimit(resource.RLIMIT_FSIZE, usual)
        ended, answer = time.perf_counter(), save.call_async(Trigger.Request())
        spin_until(node, [mosaicker], answer.done, PATIENCE)
        behind, cpu = time.perf_counter() - ended, sum(watched.cpu_times()[:2]) - before
        status = Path(f"/proc/{mosaicker.pid}/status").read_text()
        node.destroy_client(save)
    peak = int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) / 2**10
    size = sum(path.stat().st_size for path in (folder / "out").iterdir()) / 1e6
    said = answer.result().message
    placed, lost = re.search(r"Placed (.*?) scans", said)[1], re.search(r"saved: ([\d,]+)", said)
    figures = f"{cpu / recorded:.2f}", f"{behind:.1f} s", f"{start_up:.1f} s", f"{peak:,.0f}"
    return (
        f"{length:,.0f} m",
        placed + (f", {lost[1]} lost" if lost else ""),
        *figures,
        f"{size:,.0f}",
    )


@click.command(help=__doc__)
@click.option("--length", "lengths", type=float, multiple=True, default=(100.0, 1000.0))
@click.option("--views", is_flag=True, help="Subscribe to the slice and the cracks, as rviz2 does.")
@click.option("--full-disk", is_flag=True, help="No file can pass 1 MiB until the road has ended.")
def main(lengths, views, full_disk):
    rows = []
    with demo_node() as node:
        if views:
            node.create_subscription(OccupancyGrid, topics.GPR_MAP, lambda _: None, 1, raw=True)
            node.create_subscription(MarkerArray, topics.GPR_CRACKS, lambda _: None, 1, raw=True)
        for length in lengths:
            with tempfile.TemporaryDirectory() as folder:
                rows.append(measure(node, Path(folder), length, full_disk))
    print_header(
        "Road",
        "Scans placed",
        "Cores used",
        "From the end to the last tile",
        "Start-up",
        "Peak MiB",
        "MB on disk",
    )
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    main()
