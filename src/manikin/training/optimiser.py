"""Muon for hidden matrices and Adam for the rest, behind one learning rate."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from manikin.core.devices import fast_dtype


def _orthogonalised(matrices: Tensor) -> Tensor:
    """(N, rows, columns) with every singular value brought near one, by Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(fast_dtype(matrices.device))
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.to(matrices.dtype)


class Muon(torch.optim.Optimizer):
    """Jordan et al. (2024), with updates scaled to Adam's size. `torch.optim.Muon` takes no convolutions.

    Parameters step together where they can, since a GPU would otherwise wait on thousands of small calls.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    def _averages(self, name: str, parameters: list[Tensor], values: list[Tensor], rate: float) -> list[Tensor]:
        for parameter in parameters:
            if name not in self.state[parameter]:
                self.state[parameter][name] = torch.zeros_like(parameter)
        averages = [self.state[parameter][name] for parameter in parameters]
        torch._foreach_lerp_(averages, values, rate)
        return averages

    def _adam(self, parameters: list[Tensor], gradients: list[Tensor], means: list[Tensor], rate: float) -> None:
        powers = self._averages("power", parameters, list(torch._foreach_mul(gradients, gradients)), 0.01)
        sizes = torch._foreach_div(powers, [1 - 0.99 ** self.state[parameter]["steps"] for parameter in parameters])
        torch._foreach_sqrt_(sizes)
        torch._foreach_add_(sizes, 1e-8)
        torch._foreach_addcdiv_(parameters, means, sizes, -rate)

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            alike = defaultdict(list)
            for p in (p for p in group["params"] if p.grad is not None):
                self.state[p]["steps"] = self.state[p].get("steps", 0) + 1
                alike[p.shape if p.ndim > 1 and min(len(p), p.numel() // len(p)) >= 16 else None].append(p)
            for shape, parameters in alike.items():
                gradients = [parameter.grad for parameter in parameters]
                means = self._averages("mean", parameters, gradients, 0.08)
                if shape is None:
                    self._adam(parameters, gradients, means, group["lr"])
                    continue
                matrices = torch.stack(gradients).lerp_(torch.stack(means), 0.92).flatten(2)
                updates = _orthogonalised(matrices).unflatten(2, shape[1:]).unbind()
                torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_sub_(parameters, updates, alpha=group["lr"] * 0.2 * max(matrices.shape[1:]) ** 0.5)
