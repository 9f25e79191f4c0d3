"""Both papers' losses, on (N, 1, H, W) batches."""

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from radar_despeckle.networks.dggnet import DGGNet, sobel_magnitude
from radar_despeckle.networks.layers import Network
from radar_despeckle.training.networks.recipe import LossSettings

FRACTIONAL_TAPS = 16
PAPER_PIXELS = 256 * 256


def denoising_gain(output: Tensor, noisy: Tensor, target: Tensor, counted: Tensor) -> Tensor:
    """log10 of each image's squared error after over before: -1 is a gain of 10 dB."""
    after, before = (((x - target) ** 2 * counted).mean((1, 2, 3)) + 1e-6 for x in (output, noisy))
    return (after / before).log10().mean()


def total_variation(images: Tensor) -> Tensor:
    corner = images[..., :-1, :-1]
    down, across = images[..., 1:, :-1] - corner, images[..., :-1, 1:] - corner
    return (down**2 + across**2 + 1e-8).sqrt().mean()


def beta(output: Tensor, target: Tensor) -> Tensor:
    """The correlation between two batches' Laplacians: 1 if every edge is kept."""
    return cosine_similarity(_laplacian(output), _laplacian(target)).mean()


def _laplacian(images: Tensor) -> Tensor:
    values = (images.diff(2, 2)[..., 1:-1] + images.diff(2, 3)[..., 1:-1, :]).flatten(1)
    return values - values.mean(1, keepdim=True)


def fractional_total_variation(images: Tensor, order: float) -> Tensor:
    """The mean magnitude of the Grunwald-Letnikov derivatives along both axes."""
    taps = [1.0]
    for lag in range(1, FRACTIONAL_TAPS):
        taps.append(taps[-1] * (1 - (order + 1) / lag))

    def derivative(size: int) -> Tensor:
        matrix = images.new_zeros(size, size)
        for lag, tap in enumerate(taps):
            matrix.diagonal(-lag).fill_(tap)
        return matrix[FRACTIONAL_TAPS - 1 :]

    rows, columns = images.shape[2:]
    down = derivative(rows) @ images[..., FRACTIONAL_TAPS - 1 :]
    across = images[..., FRACTIONAL_TAPS - 1 :, :] @ derivative(columns).T
    return (down**2 + across**2 + 1e-8).sqrt().mean()


def training_loss(network: Network, batch: Tensor, weights: LossSettings, half: bool) -> Tensor:
    """The loss of the network's own paper, on an (N, 3, H, W) batch of `Example`s."""
    noisy, target, counted = (part.contiguous() for part in batch.split(1, 1))
    with torch.autocast(batch.device.type, torch.bfloat16, enabled=half):
        if isinstance(network, DGGNet):
            output, edges = network.image_and_edges(noisy)
        else:
            output = network(noisy)
    if isinstance(network, DGGNet):
        loss = ((output - target).abs() * counted).mean()
        if weights.gradient_weight and network.gradient is not None:
            loss = loss + weights.gradient_weight * (edges - sobel_magnitude(target)).abs().mean()
        if weights.ftv_weight:
            loss = loss + weights.ftv_weight * fractional_total_variation(output, weights.ftv_order)
    else:
        loss = denoising_gain(output, noisy, target, counted)
        if weights.tv_weight:
            pixels = PAPER_PIXELS if weights.tv_summed else 1
            loss = loss + weights.tv_weight * pixels * total_variation(output)
        if weights.beta_weight:
            loss = loss + weights.beta_weight * (1 - beta(output, target))
    return loss
