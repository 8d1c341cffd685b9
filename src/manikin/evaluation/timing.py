"""Seconds and memory."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import psutil

T = TypeVar("T")


def timed(job: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = job()
    return time.perf_counter() - started, result


@contextmanager
def memory_samples() -> Iterator[list[int]]:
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
