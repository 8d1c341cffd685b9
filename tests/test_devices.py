import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from manikin import DONORS, EXAMPLE, Manikin
from manikin.evaluation.metrics import psnr

MPS = torch.device("mps")
QUICK = {"seed": 0, "steps": 3}


def is_mps(value):
    return isinstance(value, torch.device) and value.type == "mps"


class PretendMPS(TorchFunctionMode):
    """Computes on the CPU, but keeps track of what would be on the device, and refuses what MPS would."""

    calls = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, given = getattr(func, "__name__", ""), tree_leaves((args, kwargs))
        tensors = [value for value in given if isinstance(value, torch.Tensor)]
        there, sent = any(hasattr(tensor, "there") for tensor in tensors), any(map(is_mps, given))
        if name == "_parse_to" or not (there or sent):
            return func(*args, **kwargs or {})
        if name == "__get__" and (field := func.__self__.__name__) in ("device", "is_cpu", "is_mps"):
            return {"device": MPS, "is_cpu": False, "is_mps": True}[field]
        assert name not in ("numpy", "__array__"), "NumPy cannot read the device"
        if name not in ("to", "copy_", "__set__", "__getitem__", "_has_compatible_shallow_copy_type"):
            assert all(hasattr(tensor, "there") or not tensor.ndim for tensor in tensors), f"{name} mixes devices"
        args, kwargs = tree_map(lambda value: torch.device("cpu") if is_mps(value) else value, (args, kwargs or {}))
        result = func(*args, **kwargs)
        if name == "cpu":
            return result.clone()
        result = result.clone() if sent and tensors and result is tensors[0] else result
        for tensor in tensors[:1] if name == "__set__" else tree_leaves(result):
            if isinstance(tensor, torch.Tensor):
                assert tensor.dtype != torch.float64, f"{name} puts float64 on the device"
                tensor.there = True
        self.calls += 1
        return result


def pictures(manikin):
    person = manikin.capture(EXAMPLE[0])
    results = (
        manikin.repose(person, "walk", size="256x384"),
        manikin.mix(person, top=DONORS["sweater"]),
        manikin.generate("a man in a suit", **QUICK),
        manikin.edit(EXAMPLE[0], component="upper", **QUICK),
    )
    return [np.asarray(result.image) for result in results]


@pytest.mark.parametrize("mistake", [lambda x: x.double(), lambda x: x + torch.ones(2), lambda x: x.numpy()])
def test_the_pretence_refuses_what_the_device_would(mistake):
    with PretendMPS(), pytest.raises(AssertionError):
        mistake(torch.ones(2).to(MPS) * 2)


def test_every_job_keeps_to_what_mps_allows(manikin, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    with PretendMPS() as device:
        theirs = pictures(Manikin.from_pretrained(device="mps"))
    assert device.calls > 1000 and min(map(psnr, theirs, pictures(manikin))) > 30


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_gives_the_cpus_pictures(manikin):
    assert min(map(psnr, pictures(Manikin.from_pretrained(device="cuda")), pictures(manikin))) > 30
