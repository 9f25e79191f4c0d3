"""A GPU, or 16-bit floats, are used only once they have given the CPU's result on test scans."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from radar_despeckle.errors import RadarError
from radar_despeckle.networks.devices import Choice, describe, first_line, has_bfloat16
from radar_despeckle.networks.layers import Forward, Network
from radar_despeckle.networks.runtime import CpuRuntime, Runtime, make_runtime

TOLERANCE = 2.0  # counts of 255
_CPU_TRIAL_SIDE = 64  # enough to show what rounding does
Candidates = dict[str, Callable[[], Runtime]]  # by name, the fastest first
log = logging.getLogger(__name__)


class Chosen(NamedTuple):
    run: Runtime
    device: str
    name: str
    reason: str  # why no faster one was taken


class Trial:
    """Inputs, with what `reference` makes of them. White is 1."""

    def __init__(self, reference: Runtime, inputs: Sequence[np.ndarray]) -> None:
        self._cases = [(image, reference(image)) for image in inputs]

    def check(self, run: Runtime) -> float:
        """The largest difference in counts. Raises ArithmeticError if that is too much."""
        # A graph runs eagerly, is captured and is replayed, each time on another input.
        differences = [abs(run(image) - expected).max() for image, expected in self._cases * 2]
        counts = 255 * float(np.max(differences))
        if not counts <= TOLERANCE:
            raise ArithmeticError(f"a test scan differs from the CPU's by {counts:.3g} counts")
        return counts

    def first_to_pass(self, candidates: Candidates) -> tuple[tuple[str, Runtime] | None, str]:
        """That candidate's name and runtime, and what was wrong with those before it."""
        passed, names_by_fault = None, dict[str, list[str]]()
        for name, make in candidates.items():
            try:
                self.check(run := make())
            except RadarError:  # a setting that cannot work
                raise
            except Exception as error:
                names_by_fault.setdefault(first_line(error), []).append(name)
            else:
                passed = name, run
                break
        return passed, "; ".join(f"{', '.join(n)}: {fault}" for fault, n in names_by_fault.items())


def trial_scans(shape: tuple[int, ...]) -> list[np.ndarray]:
    """Noise and bright blocks. No value lies between them, where Otsu's threshold may round."""
    rng = np.random.default_rng(0)
    bright = (rng.random((2, shape[0] // 4 + 1, shape[1] // 4 + 1)) < 0.1).repeat(4, 1).repeat(4, 2)
    scans = rng.uniform(0.05, 0.25, (2, *shape)) + 0.5 * bright[:, : shape[0], : shape[1]]
    return list(scans.astype(np.float32))


def candidates_on(
    network: Network, forward: Forward, device: torch.device, reduced: bool, fused: bool = False
) -> Candidates:
    def make(half: bool, graphs: bool) -> Runtime:
        return make_runtime(network, forward, device, half, fused, graphs)

    if device.type == "cpu":
        bfloat16 = {"eager bf16": partial(make, True, False)} if has_bfloat16(device) else {}
        return (bfloat16 if reduced else {}) | {"eager fp32": partial(make, False, False)}
    return {
        f"{'graphs' if graphs else 'eager'} {'fp16' if half else 'fp32'}": partial(
            make, half, graphs
        )
        for half in ((True, False) if reduced else (False,))
        for graphs in (True, False)
    }


def trusted_runtime(
    network: Network,
    forward: Forward,
    choice: Choice,
    shape: tuple[int, int],
    reduced: bool,
    fused: bool,
    or_cpu: bool,
) -> Chosen:
    """The fastest runtime that passes on scans of `shape`. With `or_cpu`, the CPU comes last."""
    (device, reason), cpu = choice, torch.device("cpu")
    if device != cpu:
        trial = Trial(make_runtime(network, forward, cpu, reduced=False), trial_scans(shape))
        candidates = candidates_on(network, forward, device, reduced, fused)
        passed, faults = trial.first_to_pass(candidates)
        reason = faults and f"on {describe(device)}, {faults}"
        if not (passed or or_cpu):
            raise RadarError(f"device {device} failed its test, so set device to cpu: {reason}")
        if reason:
            log.warning("stepping down to %s: %s", passed[0] if passed else "the CPU", reason)
        if passed:
            return Chosen(passed[1], str(device), passed[0], reason)
    reduced = reduced and _bfloat16_is_enough(network, forward)
    name = "eager bf16" if reduced else "eager fp32"
    return Chosen(make_runtime(network, forward, cpu, reduced, fused), "cpu", name, reason)


def _bfloat16_is_enough(network: Network, forward: Forward) -> bool:
    cpu = torch.device("cpu")
    make = candidates_on(network, forward, cpu, reduced=True).get("eager bf16")
    if make is None:
        return False
    side = _CPU_TRIAL_SIDE + -_CPU_TRIAL_SIDE % network.stride
    trial = Trial(CpuRuntime(forward), trial_scans((side, side)))
    passed, fault = trial.first_to_pass({"eager bf16": make})
    if fault:
        log.info("using fp32: %s", fault)
    return passed is not None
