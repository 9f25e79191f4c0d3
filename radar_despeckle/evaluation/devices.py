"""How each device agrees with the CPU on the bundled networks, and how long it takes."""

import statistics
import timeit
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import torch

from radar_despeckle.errors import RadarError
from radar_despeckle.networks.devices import choose_device, first_line
from radar_despeckle.networks.model_files import load_model
from radar_despeckle.networks.runtime import CpuRuntime
from radar_despeckle.networks.trial import Trial, candidates_on, trial_scans

SHAPE = 576, 432  # a RADIATE scan, with its overlap
_METHODS = {"spnet-navtech": "forward", "dggnet-navtech": "edges"}


class Outcome(NamedTuple):
    subject: str
    text: str
    works: bool


def device_outcomes() -> Iterator[Outcome]:
    for name in "cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count())):
        try:
            device = choose_device(name).device
        except RadarError as error:
            yield Outcome(name, str(error), False)
        else:
            yield from outcomes_on(device)


def outcomes_on(device: torch.device) -> Iterator[Outcome]:
    scans = trial_scans(SHAPE)
    for model, method in _METHODS.items():
        plain, network = load_model(model), load_model(model)
        reference, forward = CpuRuntime(getattr(plain, method)), getattr(network, method)
        trial = Trial(reference, scans)
        for name, make in candidates_on(network, forward, device, reduced=True).items():
            subject = f"{device} {model} {name}"
            try:
                counts = trial.check(run := make())
                seconds = statistics.median(timeit.repeat(partial(run, scans[0]), number=1))
            except Exception as error:
                yield Outcome(subject, first_line(error), False)
            else:
                yield Outcome(subject, f"{1000 * seconds:.1f} ms, within {counts:.2f} counts", True)
