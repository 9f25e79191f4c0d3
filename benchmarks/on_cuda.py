"""The CUDA path, host to host, beside the same weights in eager fp32."""

import copy
from functools import partial

import numpy as np
import torch
from timing import median_seconds, print_header, print_row, whole_scan

from radar_despeckle.navtech.simulator.drive import StreetDrive
from radar_despeckle.networks.runtime import make_runtime
from radar_despeckle.training.networks.recipe import load_recipe
from radar_despeckle.training.networks.untrained import starting_network


def main(device="cuda"):
    network = starting_network(load_recipe("spnet-paper").architecture, seed=0).eval()
    plain = copy.deepcopy(network).to(device)
    image, scan = np.random.default_rng(0).random((256, 256), np.float32), StreetDrive().scan(0)
    print_header("Work", "`fuse_kernels`", "ms", "Eager fp32, ms", "Times as fast")
    for fused in (False, True):
        tuned = make_runtime(network, network, torch.device(device), reduced=True, fused=fused)
        with torch.inference_mode():
            ours, eager = median_seconds(
                partial(tuned, image),
                lambda: plain(torch.from_numpy(image)[None, None].to(device)).cpu(),
            )
        figures = f"{1000 * ours:.2f}", f"{1000 * eager:.2f}", f"{eager / ours:.1f}"
        print_row("Paper-size SP-Net, 256 x 256", fused, *figures)
        whole = whole_scan("radiate", device=device, fuse_kernels=fused)
        (ours,) = median_seconds(partial(whole, scan))
        print_row("Despeckle, edges, both Cartesian", fused, f"{1000 * ours:.2f}", "", "")


if __name__ == "__main__":
    main() if torch.cuda.is_available() else print("No CUDA device: nothing measured.")
