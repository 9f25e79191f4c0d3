"""The CUDA path, host to host, beside the same weights in eager fp32."""

import copy

import numpy as np
import torch
from timing import median_seconds, print_header, print_row

from radar_despeckle import Despeckler, EdgeMapper, PolarToCartesian
from radar_despeckle.navtech.simulation.drive import Drive
from radar_despeckle.networks.runtime import make_runtime
from radar_despeckle.networks.spnet import SPNet


def main(device="cuda"):
    network = SPNet(fold=1, outer=64, inner=112, cascades=3, refine=1).eval()  # the paper's size
    plain = copy.deepcopy(network).to(device)
    tuned = make_runtime(network, network, torch.device(device), reduced=True)
    image = np.random.default_rng(0).random((256, 256), np.float32)
    with torch.inference_mode():
        ours, eager = median_seconds(
            lambda: tuned(image),
            lambda: plain(torch.from_numpy(image)[None, None].to(device)).cpu(),
        )
    scan, convert = Drive().scan(0), PolarToCartesian()
    despeckle, edges = Despeckler(device=device), EdgeMapper(device=device)
    (whole,) = median_seconds(lambda: (convert(despeckle(scan)), convert(edges(scan))))
    print_header("Work", "ms", "Eager fp32, ms")
    print_row("Paper-size SP-Net, 256 x 256", f"{1000 * ours:.2f}", f"{1000 * eager:.2f}")
    print_row("Despeckle, edges, both Cartesian", f"{1000 * whole:.2f}", "")


if __name__ == "__main__":
    main() if torch.cuda.is_available() else print("No CUDA device: nothing measured.")
