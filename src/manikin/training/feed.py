"""How batches reach the loop: made ahead by a thread or by processes, and reused if the device outruns those."""

import itertools
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import torch
from torch import Tensor
from torch.utils.data import DataLoader

Batch = dict[str, Tensor]


def made(make: Callable[[int], Batch], first: int, workers: int, device: torch.device) -> Iterator[Batch]:
    """The batches from number `first` on, in order. Workers are forked, and so share what is loaded."""
    if not workers:
        return map(make, itertools.count(first))
    numbers, pinned = range(first, 1 << 62), device.type == "cuda"
    options: dict[str, Any] = {"collate_fn": make, "multiprocessing_context": "fork", "pin_memory": pinned}
    return iter(DataLoader(cast(Any, numbers), batch_size=None, num_workers=workers, **options))


def once(batches: Iterator[Batch], device: torch.device) -> Generator[Batch]:
    """Each batch in turn, while the next is made."""
    with ThreadPoolExecutor(1) as waiter:
        coming = waiter.submit(batches.__next__)
        while True:
            batch, coming = coming.result(), waiter.submit(batches.__next__)
            yield {name: column.to(device) for name, column in batch.items()}


def reused(batches: Iterator[Batch], device: torch.device, kept: int) -> Generator[Batch]:
    """Examples drawn at random from the last `kept` batches to arrive. Only the first is waited for."""
    first = next(batches)
    size, arrived = len(next(iter(first.values()))), 1
    store = {name: column.to(device).expand(kept, *column.shape).contiguous() for name, column in first.items()}
    with ThreadPoolExecutor(1) as waiter:
        coming = waiter.submit(batches.__next__)
        while True:
            if coming.done():
                for name, column in coming.result().items():
                    store[name][arrived % kept].copy_(column, non_blocking=column.is_pinned())
                coming, arrived = waiter.submit(batches.__next__), arrived + 1
            chosen = torch.randint(size * min(arrived, kept), (size,), device=device)
            yield {name: column.flatten(0, 1)[chosen] for name, column in store.items()}
