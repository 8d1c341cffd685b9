"""Speed and memory."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import psutil
import torch

from manikin.body.postures import POSTURES
from manikin.jobs.manikin import Manikin

T = TypeVar("T")


def _timed(job: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = job()
    return time.perf_counter() - started, result


@contextmanager
def _memory_samples() -> Iterator[list[int]]:
    """The process's resident bytes, sampled every 5 ms."""
    samples, done, process = [], threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.005):
            samples.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def benchmark(photos: Sequence[Path], size: str, weights: str | None, device: str) -> dict[str, float]:
    """Seconds and gigabytes. Poses are every built-in one, and then the joints of each photo."""
    with _memory_samples() as memory:
        loading, manikin = _timed(partial(Manikin.from_pretrained, weights, device=device))
        captures, people = zip(*(_timed(partial(manikin.capture, photos)) for _ in range(4)), strict=True)
        targets = [*POSTURES, *(view.reading.pose for view in people[0].views)]
        poses = [_timed(partial(manikin.repose, people[0], target, size=size))[0] for target in targets]
    return {
        "threads": torch.get_num_threads(),
        "photos": len(photos),
        "load_s": loading,
        "first_capture_s": captures[0],
        "capture_s": statistics.median(captures[1:]),
        "pose_s": statistics.median(poses),
        "slowest_pose_s": max(poses),
        "peak_memory_gb": max(memory) / 1e9,
    }
