"""The blocks that fold their weights together give what the separate, stored steps mean."""

import pytest
import torch
from torch.nn.functional import normalize, pixel_shuffle

from radar_despeckle.networks.dggnet import SelfAttention
from radar_despeckle.networks.layers import UnfoldingTail, Upsample, conv


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def features(channels, rows, columns):
    return torch.randn(2, channels, rows, columns).to(memory_format=torch.channels_last)


def assert_same_values_and_gradients(ours, plain, *modules):
    torch.testing.assert_close(ours, plain, atol=1e-5, rtol=1e-4)
    weights, slope = [p for m in modules for p in m.parameters()], torch.randn(plain.shape)
    gradients = (torch.autograd.grad(result, weights, slope) for result in (ours, plain))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("fold", [1, 2, 3])
def test_the_tail_is_a_convolution_and_a_pixel_shuffle(fold):
    tail, given = UnfoldingTail(5, fold), features(5, 6, 8)
    assert_same_values_and_gradients(tail(given), pixel_shuffle(tail[0](given), fold), tail)


@pytest.mark.parametrize(("size", "sides", "rows"), [(3, 1, 5), (3, 1, 1), (1, 1, 5), (1, 2, 5)])
def test_upsampling_joins_as_after_a_pixel_shuffle_up_to_the_borders(size, sides, rows):
    up, join = Upsample(6, 4), conv(4 * (1 + sides), 4, size)
    deep, others = features(6, rows, 3), [features(4, 2 * rows, 6) for _ in range(sides)]
    plain = join(torch.cat([pixel_shuffle(up[0](deep), 2), *others], 1))
    assert_same_values_and_gradients(up.joined(join, deep, *others), plain, up, join)


def test_attention_mixes_the_values_by_their_cosine_similarity():
    block, given = SelfAttention(12), features(12, 5, 7)
    torch.nn.init.uniform_(block.temperature, 1, 8)
    query, key, value = block.qkv(given).reshape(2, 3, block.HEADS, 3, -1).unbind(1)
    similarity = normalize(query, dim=3) @ normalize(key, dim=3).mT
    attended = (similarity * block.temperature).softmax(3) @ value
    plain = given + block.out(attended.reshape(given.shape))
    assert_same_values_and_gradients(block(given), plain, block)
