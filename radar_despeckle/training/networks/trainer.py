"""The training loop. A batch depends on the seed and the step alone, so runs resume exactly."""

import copy
import json
import logging
import math
import time
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from radar_despeckle.errors import RadarError
from radar_despeckle.formats.atomic import atomic_output
from radar_despeckle.networks.devices import choose_device, has_bfloat16
from radar_despeckle.networks.model_files import model_bytes
from radar_despeckle.networks.tf32 import without_tf32
from radar_despeckle.training.networks.checkpoints import restore_checkpoint, save_checkpoint
from radar_despeckle.training.networks.examples import Source
from radar_despeckle.training.networks.losses import training_loss
from radar_despeckle.training.networks.recipe import Recipe, RunSettings
from radar_despeckle.training.networks.soap import Soap
from radar_despeckle.training.networks.untrained import starting_network

CHECKPOINT_SECONDS = 60
log = logging.getLogger(__name__)


def learning_rate(schedule: Recipe, step: int) -> float:
    warm_up = schedule.warm_up * schedule.steps
    if step + 1 < warm_up:
        return schedule.learning_rate * (step + 1) / warm_up
    done = max(step - warm_up, 0) / max(schedule.steps - warm_up, 1)
    left = {"linear": 1 - done, "cosine": (1 + math.cos(math.pi * done)) / 2, "none": 1}
    return schedule.learning_rate * (0.01 + 0.99 * left[schedule.decay])


class Batches(Dataset[Tensor]):
    """Item `step` is that step's (N, 3, H, W) batch of examples."""

    def __init__(self, source: Source, schedule: Recipe, stride: int) -> None:
        self._source, self._schedule, self._stride = source, schedule, stride

    def __getitem__(self, step: int) -> Tensor:
        plan = self._schedule
        final = step >= plan.steps * (1 - plan.final_share)
        count, size = (plan.final_batch, plan.final_patch) if final else (plan.batch, plan.patch)
        rng = np.random.default_rng([plan.seed, step])
        batch = np.array([self._source.example(size, rng) for _ in range(count)], np.float32)
        rows, columns = (side - side % self._stride for side in batch.shape[2:])
        if min(rows, columns) < 16:
            raise RadarError(f"patches of {size} are too small for a stride of {self._stride}")
        return torch.from_numpy(batch[..., :rows, :columns])


class Trainer:
    def __init__(self, recipe: Recipe, settings: RunSettings) -> None:
        self.recipe, self._settings, self.step = recipe, settings, 0
        self._device = choose_device(settings.device).device
        log.info("training on %s", self._device)
        self._half = settings.precision == "auto" and has_bfloat16(self._device)
        self.network = starting_network(recipe.architecture, recipe.seed)
        self.network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        kind = Soap if recipe.optimiser == "soap" else torch.optim.AdamW
        self._optimiser = kind(
            self.network.parameters(), lr=recipe.learning_rate, weight_decay=recipe.weight_decay
        )

    def resume(self, checkpoint: Path) -> None:
        self.step = restore_checkpoint(checkpoint, self.recipe, self.network, self._optimiser)

    def run(self, source: Source, checkpoint: Path | None = None) -> bool:
        """Train until the recipe or the time budget ends, and say whether it was the recipe."""
        batches = DataLoader(
            Batches(source, self.recipe, self.network.stride),
            batch_size=None,
            sampler=range(self.step, self.recipe.last_step),
            num_workers=self._settings.workers,
            pin_memory=self._device.type == "cuda",
        )
        saved = time.monotonic()
        deadline = saved + (60 * self._settings.minutes or math.inf)
        average = None
        with tqdm(
            total=self.recipe.last_step, initial=self.step, unit="step", mininterval=2
        ) as bar:
            for batch in batches:
                loss = self._learn(batch.to(self._device, non_blocking=True))
                average = loss if average is None else 0.99 * average + 0.01 * loss
                bar.set_postfix_str(f"loss {average:.4f}", refresh=False)
                bar.update()
                now = time.monotonic()
                if checkpoint and now > min(deadline, saved + CHECKPOINT_SECONDS):
                    saved = now
                    save_checkpoint(
                        checkpoint, self.recipe, self.network, self._optimiser, self.step
                    )
                if now > deadline:
                    break
        return self.step == self.recipe.last_step

    def save_model(self, path: Path) -> None:
        """Write the network in fp16, with its recipe."""
        notes = {"recipe": json.dumps(self.recipe.values()), "steps_done": str(self.step)}
        with atomic_output(path) as draft:
            draft.write_bytes(model_bytes(copy.deepcopy(self.network).half(), **notes))

    def _learn(self, batch: Tensor) -> float:
        self._optimiser.zero_grad()
        with without_tf32() if self._settings.precision == "fp32" else nullcontext():
            loss = training_loss(self.network, batch, self.recipe.loss, self._half)
            loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        if not norm.isfinite():
            raise RadarError(f"training diverged at step {self.step}: lower learning_rate")
        for group in self._optimiser.param_groups:
            group["lr"] = learning_rate(self.recipe, self.step)
        self._optimiser.step()
        self.step += 1
        return loss.item()
