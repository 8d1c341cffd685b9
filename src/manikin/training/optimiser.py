"""Muon for hidden matrices and Adam for the rest, behind one learning rate."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from manikin.core.devices import fast_dtype


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring every singular value near one, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    x = (matrix / (matrix.norm() + 1e-12)).to(fast_dtype(matrix.device))
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.to(matrix.dtype)


class Muon(torch.optim.Optimizer):
    """Jordan et al. (2024), with updates scaled to Adam's size. `torch.optim.Muon` takes no convolutions."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in (p for p in group["params"] if p.grad is not None):
                state, gradient = self.state[parameter], parameter.grad
                state["steps"] = state.get("steps", 0) + 1
                mean = state.setdefault("mean", torch.zeros_like(parameter)).lerp_(gradient, 0.08)
                if parameter.ndim > 1 and min(len(parameter), parameter[0].numel()) >= 16:
                    matrix = gradient.lerp(mean, 0.92).flatten(1)
                    update = _orthogonalised(matrix).reshape(parameter.shape) * 0.2 * max(matrix.shape) ** 0.5
                    parameter.mul_(1 - group["lr"] * group["weight_decay"])
                else:
                    power = state.setdefault("power", torch.zeros_like(parameter)).lerp_(gradient.square(), 0.01)
                    update = mean / ((power / (1 - 0.99 ** state["steps"])).sqrt() + 1e-8)
                parameter.sub_(update, alpha=group["lr"])
