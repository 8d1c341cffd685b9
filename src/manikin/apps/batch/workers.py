"""Who carries out a batch's orders: this process, or a Ray cluster."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from manikin.apps.orders import Order, Outcome, Worker
from manikin.core.errors import InputError, ManikinError, WeightsError
from manikin.jobs.manikin import Manikin

Runner = Callable[[list[Order]], Iterator[tuple[Order, Outcome]]]
_CHUNK = 16  # the most orders that the loss of a worker can cost


class Hand:
    """Loads the models when the first order comes."""

    def __init__(self, weights: str | None, device: str) -> None:
        self.worker = cache(lambda: Worker(Manikin.from_pretrained(weights, device=device)))

    def run(self, order: Order) -> Outcome:
        worker = self.worker()
        try:
            return worker.run(order)
        except WeightsError:
            raise
        except (ManikinError, OSError) as error:
            return Outcome(error=str(error))
        except Exception as error:  # a fault of ours in one job must not cost the thousands after it
            return Outcome(error=f"Manikin failed on this job ({type(error).__name__}: {error}). Please report it.")
        finally:
            worker.forget(order.done_with)

    def run_all(self, orders: list[Order], folder: Path) -> list[Outcome]:
        """On a worker, which starts in a folder of its own."""
        os.chdir(folder)
        return list(map(self.run, orders))


@contextmanager
def in_process(weights: str | None, device: str) -> Iterator[Runner]:
    hand = Hand(weights, device)
    yield lambda orders: ((order, hand.run(order)) for order in orders)


def _chunks(orders: list[Order]) -> Iterator[list[Order]]:
    """A person's orders stay together, so that one worker captures them."""
    for _, group in itertools.groupby(orders, lambda order: order.subject or order.outputs):
        while chunk := list(itertools.islice(group, _CHUNK)):
            yield chunk


@contextmanager
def on_ray(address: str | None, weights: str | None, device: str) -> Iterator[Runner]:
    """A worker for each GPU, or else for each core. One that dies is started again, and its orders with it."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
        from ray.util import ActorPool
    except ImportError as error:
        raise InputError("--ray needs Ray. Install manikin[ray].") from error
    try:
        ray.init(
            address or "local",
            log_to_driver=False,
            logging_level="ERROR",
            **{} if address else {"include_dashboard": False},
        )
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot reach Ray at {address} ({error}). Check the address, or leave it out.") from error
    resources = ray.cluster_resources()
    gpus = int(resources.get("GPU", 0)) * (device != "cpu")
    count = gpus or max(int(min(resources["CPU"], resources.get("memory", 0) / 2e9)), 1)
    remote = ray.remote(num_cpus=1, num_gpus=min(gpus, 1), max_restarts=-1, max_task_retries=3)(Hand)
    hands: list = []

    def run(orders: list[Order]) -> Iterator[tuple[Order, Outcome]]:
        chunks = list(_chunks(orders))
        hands.extend(remote.remote(weights, device) for _ in range(min(count, len(chunks)) - len(hands)))
        results = ActorPool(hands).map(lambda hand, chunk: hand.run_all.remote(chunk, Path.cwd()), chunks)
        for chunk, outcomes in zip(chunks, results, strict=True):
            yield from zip(chunk, outcomes, strict=True)

    try:
        yield run
    except ray.exceptions.RayError as error:
        raise ManikinError(
            f"Ray gave up: {str(error).strip().splitlines()[-1]} Run the batch again to go on."
        ) from error
    finally:
        ray.shutdown()
