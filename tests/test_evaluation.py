import numpy as np
import pytest
import torch
from PIL import Image

from manikin import EXAMPLE
from manikin.data.photos import Street
from manikin.evaluation.metrics import class_iou, confusion, dino_distance, person_iou, psnr
from manikin.evaluation.protocols import Evaluation
from manikin.imaging.backdrop import is_studio
from manikin.perception.backbone import REPOSITORY, REVISION, Backbone, normalise


def test_iou_by_hand():
    counts = confusion(np.array([0, 0, 1, 1, 2, 255]), np.array([0, 1, 1, 2, 2, 2]))
    np.testing.assert_allclose(class_iou(counts)[:3], [1 / 2, 1 / 3, 1 / 2])
    assert person_iou(counts) == 3 / 4


def test_psnr_by_hand():
    assert psnr(np.zeros(4), np.full(4, 25.5)) == pytest.approx(20)


def test_the_backbone_is_dinov2():
    from transformers import Dinov2Model

    image = np.array(Image.open(EXAMPLE[0]).resize((140, 210)))
    backbone, pixels = Backbone(torch.device("cpu"), torch.float32), torch.from_numpy(image)[None]
    with torch.inference_mode():
        reference = Dinov2Model.from_pretrained(REPOSITORY, revision=REVISION)(normalise(pixels))
    torch.testing.assert_close(backbone(pixels)[0], reference.last_hidden_state[:, 1:], atol=2e-3, rtol=0)
    assert dino_distance(backbone, image, image) < 1e-5 < dino_distance(backbone, image, image[::-1]) - 0.2


@pytest.fixture(scope="module")
def evaluation(manikin, data):
    return Evaluation(manikin, data)


def test_parsing_of_real_photos(evaluation):
    scores = evaluation.parsing()
    assert scores["miou"] >= 0.63 and scores["person_iou"] >= 0.955


def test_joints_of_real_photos(evaluation):
    scores = evaluation.joints()
    assert scores["within_12px"] >= 0.92 and scores["front_back_swaps"] == 0


def test_real_photos_in_their_own_pose(evaluation):
    assert evaluation.shifted()["psnr"] >= 28


def test_real_photos_from_the_other_side(evaluation):
    scores = evaluation.pairs()
    assert scores["psnr"] > scores["unchanged_psnr"] + 1.5
    assert scores["dino_distance"] < scores["unchanged_dino_distance"]


def test_streets_are_busy_backgrounds(data):
    examples = [Street(data).example(name) for name in Street(data).names(validation=True, masked=True)[:20]]
    assert not any(is_studio(example.image, example.labels > 0) for example in examples)
