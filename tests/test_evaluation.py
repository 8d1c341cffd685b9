import numpy as np
import pytest
import torch
from PIL import Image

from manikin import EXAMPLE, Pose
from manikin.data.photos import Street
from manikin.evaluation import mixes
from manikin.evaluation.metrics import (
    class_iou,
    colour_distance,
    confusion,
    frechet,
    kid,
    likeness_to,
    person_iou,
    pose_distance,
    psnr,
    semantic_intersection,
    ssim,
)
from manikin.evaluation.protocols import PROTOCOLS, Evaluation
from manikin.imaging.backdrop import is_studio
from manikin.perception.backbone import REPOSITORY, REVISION, Backbone, normalise


def test_iou_by_hand():
    counts = confusion(np.array([0, 0, 1, 1, 2, 255]), np.array([0, 1, 1, 2, 2, 2]))
    np.testing.assert_allclose(class_iou(counts)[:3], [1 / 2, 1 / 3, 1 / 2])
    assert person_iou(counts) == 3 / 4


def test_psnr_by_hand():
    assert psnr(np.zeros(4), np.full(4, 25.5)) == pytest.approx(20)


def test_ssim_of_flat_pictures_compares_their_light_alone():
    dark, light = np.full((2, 20, 20, 3), np.reshape([50, 100], (2, 1, 1, 1)))
    assert ssim(dark, light) == pytest.approx((2 * 50 * 100 + 6.5025) / (50**2 + 100**2 + 6.5025))
    noise = np.random.default_rng(0).integers(256, size=(40, 40, 3))
    assert ssim(noise, noise) == pytest.approx(1) and ssim(noise, 255 - noise) < -0.9


def test_kid_is_near_zero_only_for_one_distribution():
    first, second = torch.randn(2, 400, 16, generator=torch.Generator().manual_seed(0))
    assert abs(kid(first, second)) < 0.02 and kid(first, second + 0.5) > 0.5


def test_the_arithmetic_is_scikit_images_and_torchmetrics():
    from skimage.metrics import peak_signal_noise_ratio, structural_similarity
    from torchmetrics.image.fid import _compute_fid
    from torchmetrics.image.kid import poly_mmd

    a, b = (np.asarray(Image.open(path).resize((64, 96))) for path in EXAMPLE[::2])
    options = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False, "data_range": 255}
    assert ssim(a, b) == pytest.approx(structural_similarity(a, b, channel_axis=2, **options))
    assert psnr(a, b) == pytest.approx(peak_signal_noise_ratio(a, b))
    x, y = torch.randn(2, 60, 8, generator=torch.Generator().manual_seed(0)).double()
    y = 2 * y + 1
    assert frechet(x, y) == pytest.approx(float(_compute_fid(x.mean(0), x.T.cov(), y.mean(0), y.T.cov())))
    assert kid(x, y) == pytest.approx(float(poly_mmd(x, y)))


def test_pose_distance_and_semantic_intersection_by_hand():
    truth = Pose(np.zeros((18, 2)), [1, 0.5, 1] + [0] * 15)
    found = Pose([(3, 4), (0, 2)] + [(9, 9)] * 16, [1, 1, 0] + [1] * 15)
    assert pose_distance(truth, found) == pytest.approx({"pose_distance": 4, "lost_joints": 1 / 3})
    assert semantic_intersection(np.array([0, 1, 1, 2]), np.array([0, 1, 2, 2])) == 0.5


def test_colour_distance_from_black_to_white_is_100():
    assert colour_distance(*np.uint8([[[0, 0, 0]], [[255, 255, 255]]])) == pytest.approx(100)


def test_the_backbone_is_dinov2():
    from transformers import Dinov2Model

    image = np.array(Image.open(EXAMPLE[0]).resize((140, 210)))
    backbone, pixels = Backbone(torch.device("cpu"), torch.float32), torch.from_numpy(image)[None]
    with torch.inference_mode():
        reference = Dinov2Model.from_pretrained(REPOSITORY, revision=REVISION)(normalise(pixels))
    torch.testing.assert_close(backbone(pixels)[0], reference.last_hidden_state[:, 1:], atol=2e-3, rtol=0)
    likeness = likeness_to(backbone, image)
    assert likeness(image)["dino_distance"] < 1e-5 < likeness(image[::-1])["dino_distance"] - 0.2


@pytest.fixture(scope="module")
def evaluation(manikin, data):
    return Evaluation(manikin, data)


def test_parsing_of_real_photos(evaluation):
    scores = evaluation.parsing()
    assert scores["miou"] >= 0.63 and scores["person_iou"] >= 0.955


def test_joints_of_real_photos(evaluation):
    scores = evaluation.joints()
    assert scores["within_12px"] >= 0.92 and scores["front_back_swaps"] == 0


@pytest.fixture(scope="module")
def some(evaluation, manikin, data):
    """A quarter of the studio outfits."""
    part, groups = Evaluation(manikin, data), sorted({shot.group for shot in evaluation._readings})[::4]
    part._readings = {shot: reading for shot, reading in evaluation._readings.items() if shot.group in groups}
    return part


def test_real_photos_in_their_own_pose(some):
    scores = some.shifted()
    assert scores["psnr"] >= 28 and scores["psnr_from_all"] > scores["psnr"] - 0.5


def test_real_photos_from_the_other_side(some):
    scores = some.pairs()
    assert scores["psnr"] > scores["geometric_psnr"] > scores["unchanged_psnr"] + 1
    assert scores["dino_distance"] < min(0.16, 0.85 * scores["geometric_dino_distance"])


def test_the_table_of_views(manikin, data):
    scores = Evaluation(manikin, data, tuples=2, rivals={"same": manikin.umfuse}).views()
    assert scores["rival_same_psnr"] == scores["3_views_psnr"] and scores["rival_same_psnr_gap_margin"] == 0
    assert scores["3_views_psnr"] > scores["1_view_psnr"] > 15


def test_mixes_of_street_photos_keep_their_colours(evaluation, monkeypatch):
    monkeypatch.setattr(mixes, "COUNT", 2)
    scores = evaluation.mix()
    assert scores["mixes"] == scores["outfits"] == 2
    assert scores["lab_median"] < 6 and scores["joint_lab_median"] < 6


@pytest.mark.slow
def test_generation_and_edits_on_street_layouts(manikin, data, tmp_path):
    evaluation = Evaluation(manikin, data, tuples=4, sheets=tmp_path)
    scores = {name: PROTOCOLS[name](evaluation) for name in ("prompts", "generate", "guidance", "faces", "edit")}
    assert scores["prompts"]["colour_right"] > 0.7 and scores["edit"]["outside_identical"] == 1
    assert scores["generate"]["with_experts_dino_kid"] < scores["generate"]["guide_dino_kid"]


def test_streets_are_busy_backgrounds(data):
    examples = [Street(data).example(name) for name in Street(data).names(validation=True, masked=True)[:20]]
    assert not any(is_studio(example.image, example.labels > 0) for example in examples)
