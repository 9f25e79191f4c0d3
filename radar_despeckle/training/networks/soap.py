"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each kernel's gradient covariance."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.95, 0.99
BASIS_LIFETIME = 20  # steps


class Soap(torch.optim.Optimizer):
    """Weights of one shape are stacked and stepped as one, which keeps small networks quick."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for parameter in parameters:
            by_shape[parameter.shape].append(parameter)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        # `eigh` gives column-major bases and a file row-major ones, whose products round otherwise.
        for state in self.state.values():
            state |= {k: v.mT.contiguous().mT for k, v in state.items() if k.startswith("basis")}

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights = group["params"]
            gradient = torch.stack([weight.grad for weight in weights])
            # Output channels, input channels and taps each have a basis. Biases have none.
            factored = gradient.flatten(3) if gradient.ndim == 5 else gradient.flatten()[:, None]
            update = _direction(self.state[weights[0]], factored.contiguous())
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, update.view(gradient.shape).unbind(), alpha=-group["lr"])


def _direction(state: dict[str, Any], gradient: Tensor) -> Tensor:
    axes = [axis for axis in range(1, gradient.ndim) if gradient.shape[axis] > 1]
    if not state:
        state.update(step=torch.zeros(()), mean=0 * gradient, square=0 * gradient)
    state["step"] += 1
    step = int(state["step"])
    for axis in axes:
        rows = gradient.movedim(axis, 1).flatten(2)
        covariance = rows @ rows.mT
        covariance = state.setdefault(f"covariance{axis}", covariance).lerp_(covariance, 1 - MEMORY)
        if step < BASIS_LIFETIME or step % BASIS_LIFETIME == 0:
            # Eigenvalues come sorted, so `square` still fits the new basis.
            scale = covariance.amax((1, 2), keepdim=True) + 1e-30
            state[f"basis{axis}"] = torch.linalg.eigh((covariance / scale).double())[1].float()
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    both = torch.stack([gradient, state["mean"]], 1)
    for axis in axes:
        both = _rotated(both, state[f"basis{axis}"], axis + 1)
    state["square"].lerp_(both[:, 0].square(), 1 - MEMORY)
    spread = (state["square"] / (1 - MEMORY**step)).sqrt_().add_(1e-12)
    direction = (both[:, 1] / spread.mul_(1 - MOMENTUM**step)).clamp_(-2, 2)
    for axis in axes:
        direction = _rotated(direction, state[f"basis{axis}"].mT, axis)
    return direction.contiguous()


def _rotated(stack: Tensor, bases: Tensor, axis: int) -> Tensor:
    moved = stack.movedim(axis, -1)
    return (moved.flatten(1, -2) @ bases).view(moved.shape).movedim(-1, axis)
