"""Where networks run, and at which precision."""

from contextlib import AbstractContextManager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

from manikin.core.errors import InputError

_thread_pools = cache(ThreadpoolController)


def pick_device(name: str = "auto") -> torch.device:
    """The named device; `auto` takes CUDA, then MPS, then the CPU."""
    present = ["cuda"] * torch.cuda.is_available()
    present += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name != "auto" and name not in present:
        raise InputError(f"There is no device {name!r} here. Choose from: auto, {', '.join(present)}.")
    return torch.device(present[0] if name == "auto" else name)


def one_blas_thread() -> AbstractContextManager:
    """NumPy's idle BLAS threads spin, and on a few cores that starves torch and OpenCV."""
    return _thread_pools().limit(limits=1, user_api="blas")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it, since it is then about three times as fast; else float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
