import importlib.util
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from manikin import EXAMPLE, InputError

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def nodes():
    """Loaded as ComfyUI loads a folder of custom nodes."""
    spec = importlib.util.spec_from_file_location("custom_nodes_manikin", ROOT / "__init__.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    assert set(module.NODE_DISPLAY_NAME_MAPPINGS) == set(module.NODE_CLASS_MAPPINGS)
    return module.NODE_CLASS_MAPPINGS


def load(*paths):
    return torch.from_numpy(np.stack([Image.open(path) for path in paths])) / 255


def call(node, **inputs):
    """Run a node, and hold it to the contract."""
    before = {name: value.clone() for name, value in inputs.items() if isinstance(value, torch.Tensor)}
    outputs = getattr(node(), node.FUNCTION)(**inputs)
    assert all(torch.equal(inputs[name], value) for name, value in before.items())
    assert isinstance(outputs, tuple) and len(outputs) == len(node.RETURN_NAMES)
    for kind, value in zip(node.RETURN_TYPES, outputs, strict=True):
        if kind in ("IMAGE", "MASK"):
            assert value.dtype == torch.float32 and 0 <= value.min() <= value.max() <= 1
            assert value.shape[3:] == ((3,) if kind == "IMAGE" else ()) and value.ndim >= 3
    return outputs


def test_the_example_workflow_runs(nodes):
    workflow, outputs = json.loads((ROOT / "example_workflows/manikin.json").read_bytes()), {}
    links = {link[0]: link for link in workflow["links"]}
    for node in workflow["nodes"]:
        if node["type"] == "LoadImage":
            outputs[node["id"]] = load(EXAMPLE[0]), torch.zeros(1, 64, 64)
        elif kind := nodes.get(node["type"]):
            inputs = {
                slot["name"]: outputs[links[slot["link"]][1]][links[slot["link"]][2]]
                for slot in node["inputs"]
                if slot["link"]
            }
            widgets = [name for name in kind.INPUT_TYPES()["required"] if name not in inputs]
            values = [value for value in node["widgets_values"] if value != "fixed"]
            outputs[node["id"]] = call(kind, **inputs, **dict(zip(widgets, values, strict=True)))
    assert {node["type"] for node in workflow["nodes"]} >= set(nodes)
    red, green, _ = outputs[max(outputs)][0][0, 200:330, 220:290].flatten(0, 1).median(0).values
    assert red > 2 * green  # the generated top, recoloured and tried on


def test_a_batch_is_views_of_one_person(nodes):
    views = load(EXAMPLE[0], EXAMPLE[2])
    keypoints, parsing, *masks = call(nodes["ManikinRead"], image=views)
    assert len(keypoints) == len(parsing) == 2 and (sum(masks) == 1).all() and masks[1][:, 250, 256].all()
    (person,) = call(nodes["ManikinCapture"], images=views)
    for frame in keypoints:  # in units of the canvas, as the OpenPose detector writes them
        body = frame["people"][0]
        body["pose_keypoints_2d"] = (np.reshape(body["pose_keypoints_2d"], (18, 3)) / (512, 768, 1)).ravel().tolist()
    images = call(nodes["ManikinRepose"], person=person, pose="walk", pose_keypoint=keypoints)[0]
    assert (images - views).abs().mean() < 0.01


def test_an_edit_keeps_the_floats_outside_its_mask(nodes):
    image, mask = load(EXAMPLE[0]) * 0.999, torch.zeros(768, 512)
    mask[150:330, :256] = 1
    edited, changed, *_ = call(nodes["ManikinEdit"], image=image, prompt="blue", mask=mask, seed=2**63)
    assert changed.sum() > 5000 and torch.equal(edited[:, mask == 0], image[:, mask == 0])
    with pytest.raises(InputError, match="one for each"):
        call(nodes["ManikinEdit"], image=image, prompt="blue", mask=mask.expand(2, -1, -1))


def test_installing_leaves_torch_and_opencv_alone():
    lines = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    assert all(">=" in line and "," not in line and not line.startswith(("torch", "opencv")) for line in lines)
