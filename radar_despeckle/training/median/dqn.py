"""Deep Q-learning of the median filter's windows.

An episode is a noisy slice in reading order: a state is a pixel's, and the next state the next
pixel's. Each epoch puts agents on many pixels. Each keeps its pixel or takes a window's median, and
is told only the reward of the action it took.
"""

import copy
import functools
import itertools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from radar_despeckle.gpr.median_filter import pixel_states
from radar_despeckle.gpr.median_filter.policy import ACTIONS, policy_bytes
from radar_despeckle.training.median.examples import Example, examples
from radar_despeckle.training.median.settings import MedianRecipe

_HIDDEN = (64, 128, 64)
_LEAST_STAKE = 0.02  # so that pixels where all actions are alike are still visited
_ADVANTAGE_SCALE = 0.3  # lets differences between actions move in finer steps than their sum
_RARITY = 0.6  # 0 would visit states as often as they matter, and 1 all equally often
_AVERAGED = 0.08  # the last share of the epochs, since a batch jolts more than actions differ


class QNetwork(nn.Module):
    """From flat state indices to the value of each action."""

    inputs: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        # Each level becomes a row of steps, so neighbouring levels share most of their input.
        levels = np.unravel_index(np.arange(pixel_states.COUNT), pixel_states.SHAPE)
        steps = [
            level[:, None] >= np.arange(1, count)
            for level, count in zip(levels, pixel_states.SHAPE, strict=True)
        ]
        steps[0] = levels[0][:, None] == np.arange(pixel_states.SHAPE[0])  # these have no order
        self.register_buffer(
            "inputs", torch.tensor(np.hstack(steps)).float() - 0.5, persistent=False
        )
        widths = (self.inputs.shape[1], *_HIDDEN)
        hidden = [(nn.Linear(*pair), nn.ReLU()) for pair in itertools.pairwise(widths)]
        self.layers = nn.Sequential(
            *itertools.chain(*hidden), nn.Linear(widths[-1], 1 + len(ACTIONS))
        )

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        # A value that all actions share, and what each adds: errors in the first then cancel.
        outputs: torch.Tensor = self.layers(self.inputs[states])
        return outputs[:, :1] + _ADVANTAGE_SCALE * outputs[:, 1:]

    @torch.no_grad()
    def every_value(self) -> torch.Tensor:
        """State x action."""
        return torch.cat([self(part) for part in torch.arange(pixel_states.COUNT).split(4096)])


class Progress(NamedTuple):
    epoch: int
    epsilon: float
    validation_reward: float
    """The mean over pixels. 0 would be the best action at every one."""


class Pixels:
    """Many slices' pixels, end to end."""

    def __init__(self, slices: Iterable[Example]) -> None:
        states, rewards = zip(*slices, strict=True)
        self.states = np.concatenate(states).astype(np.int32)
        self.rewards = np.concatenate(rewards)
        self.last = np.zeros(len(self.states), bool)
        self.last[np.cumsum([len(part) for part in states]) - 1] = True

    def starts(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Pixels to put agents on, more often those with much at stake or in a rare state."""
        stakes = self.stakes(slice(None))
        mass = np.bincount(self.states, stakes).clip(_LEAST_STAKE)
        total = np.cumsum(stakes * (mass**-_RARITY)[self.states])
        return rng.permutation(np.searchsorted(total, np.sort(rng.random(count)) * total[-1]))

    def reward(self, pixels: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Divided by the stake, which undoes how `starts` favours it.

        A state's best action stays the same, but a missed impulse no longer costs ten thousand
        times a blurred grain, and one step size suits both.
        """
        return self.rewards[pixels, actions] / self.stakes(pixels)

    def stakes(self, pixels: np.ndarray | slice) -> np.ndarray:
        return _LEAST_STAKE - functools.reduce(np.minimum, self.rewards[pixels].T)

    def summed_rewards(self) -> np.ndarray:
        """State x action, over all pixels and divided by their number."""
        sums = [np.bincount(self.states, column, pixel_states.COUNT) for column in self.rewards.T]
        return np.column_stack(sums) / len(self.states)


class Replay:
    """The latest transitions, as a pixel and the action taken there."""

    def __init__(self, capacity: int) -> None:
        self._memory = np.empty((capacity, 2), np.int64)
        self._added = 0

    def add(self, pixels: np.ndarray, actions: np.ndarray) -> None:
        places = (self._added + np.arange(len(pixels))) % len(self._memory)
        self._memory[places] = np.column_stack([pixels, actions])
        self._added += len(pixels)

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self._memory[rng.integers(min(self._added, len(self._memory)), size=count)].T


def train_policy(recipe: MedianRecipe, report: Callable[[Progress], None]) -> bytes:
    """The policy file of the network that did best on the validation roads."""
    training = Pixels(examples("training", recipe.roads, recipe.slices_per_road, recipe.seed))
    held_out = math.ceil(recipe.roads / 4)
    validation = Pixels(examples("validation", held_out, recipe.slices_per_road, recipe.seed))
    return learn(training, validation, recipe, report)


def learn(
    training: Pixels, validation: Pixels, recipe: MedianRecipe, report: Callable[[Progress], None]
) -> bytes:
    rng = np.random.default_rng(recipe.seed)
    torch.manual_seed(recipe.seed)
    network = QNetwork()
    average = copy.deepcopy(network).requires_grad_(False)
    optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate, fused=True)
    replay, earned = Replay(recipe.replay), validation.summed_rewards()
    agents = recipe.updates * recipe.batch
    starts = training.starts(rng, min(recipe.epochs * agents, 5 * recipe.replay))
    target_values = np.zeros(pixel_states.COUNT, np.float32)  # the target network's best, by state
    best_reward, best_policy = -np.inf, b""

    for epoch in range(recipe.epochs):
        epsilon = max(recipe.epsilon_decay**epoch, recipe.least_epsilon)
        pixels = starts.take(epoch * agents + np.arange(agents), mode="wrap")
        replay.add(pixels, _act(network, training.states[pixels], epsilon, rng))

        pixels, actions = replay.sample(rng, agents)
        following = target_values[training.states.take(pixels + 1, mode="clip")]
        targets = training.reward(pixels, actions) + recipe.discount * np.where(
            training.last[pixels], 0, following
        )
        columns = (training.states[pixels], actions[:, None], targets[:, None].astype(np.float32))
        for states, taken, wanted in zip(
            *(torch.from_numpy(column).split(recipe.batch) for column in columns), strict=True
        ):
            optimiser.zero_grad()
            nn.functional.mse_loss(network(states).gather(1, taken), wanted).backward()
            optimiser.step()
        for mean, latest in zip(average.parameters(), network.parameters(), strict=True):
            mean.lerp_(latest.detach(), 1 / (1 + _AVERAGED * epoch))

        if (epoch + 1) % recipe.target_renewal == 0 or epoch + 1 == recipe.epochs:
            target_values = network.every_value().amax(dim=1).numpy()
            choices = average.every_value().argmax(dim=1).numpy()
            reward = float(earned[np.arange(len(choices)), choices].sum())
            if reward > best_reward:
                weights = {k: v.numpy() for k, v in average.state_dict().items()}
                best_policy = policy_bytes(ACTIONS[choices], weights, recipe.model_dump_json())
                best_reward = reward
            report(Progress(epoch + 1, epsilon, reward))
    return best_policy


@torch.no_grad()
def _act(
    network: QNetwork, states: np.ndarray, epsilon: float, rng: np.random.Generator
) -> np.ndarray:
    greedy = network(torch.from_numpy(states)).argmax(dim=1).numpy()
    explore = rng.random(len(states)) < epsilon
    return np.where(explore, rng.integers(len(ACTIONS), size=len(states)), greedy)
