"""The network that training starts from."""

import torch
from torch import nn

from radar_despeckle.errors import RadarError
from radar_despeckle.networks.dggnet import DGGNet, SelfAttention
from radar_despeckle.networks.layers import Network
from radar_despeckle.networks.model_files import NETWORKS, load_model
from radar_despeckle.networks.spnet import SPNet
from radar_despeckle.training.networks.recipe import ArchitectureSettings


def starting_network(plan: ArchitectureSettings, seed: int) -> Network:
    if plan.start_from:
        network = load_model(plan.start_from)
        if type(network) is not NETWORKS[plan.network]:
            raise RadarError(f"start_from: model '{plan.start_from}' is not a {plan.network}")
        return network
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = _built(plan)
    with torch.no_grad():
        for name, layer in network.named_modules():
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                layer.bias.zero_()
                if "tail" in name:  # begin close to the identity
                    layer.weight *= 0.1
                elif name == "head":  # answer to contrast, so that no channel starts out dead
                    layer.weight.sub_(layer.weight.mean((2, 3), keepdim=True)).mul_(4)
    return network


def _built(plan: ArchitectureSettings) -> Network:
    without = plan.without.replace(",", " ").split()
    blocks = (SPNet if plan.network == "spnet" else DGGNet).BLOCKS
    if not set(without) <= set(blocks):
        raise RadarError(f"without = '{plan.without}': {plan.network} has {', '.join(blocks)}")
    if plan.network == "spnet":
        size = plan.fold, plan.outer, plan.inner, plan.cascades, plan.refine
        return SPNet(*size, plan.prior, plan.logarithm, without, plan.keep_peaks)
    widths = [int(width) for width in plan.widths.split()]
    if widths[-1] % SelfAttention.HEADS:
        raise RadarError(f"widths = '{plan.widths}': the last must be a multiple of 4")
    return DGGNet(plan.fold, widths, plan.blocks, plan.logarithm, without, plan.keep_peaks)
