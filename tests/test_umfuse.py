"""The networks, at the tiny size."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional as F

from manikin import EXAMPLE, Pose
from manikin.body.fusion import composite, prior_logits
from manikin.training import losses
from manikin.umfuse.blocks import displaced
from manikin.umfuse.closest import closest, similarity
from manikin.umfuse.config import PRESETS
from manikin.umfuse.gfla import LocalAttention
from manikin.umfuse.inputs import Inputs
from manikin.umfuse.model import UMFuse
from manikin.umfuse.swin import SwinBlock
from manikin.umfuse.vgflow import convex_upsampled

TINY = PRESETS["tiny"]
PLAIN = replace(TINY, scale=None, side=64, reach=64, widths=(8,) * 5, fusion_stride=4)
FORMS = [
    replace(base, backbone=backbone, fusion=fusion)
    for base in (TINY, PLAIN)
    for backbone, fusion in (("vgflow", "swin"), ("vgflow", "unet"), ("vgflow", "vismap"), ("gfla", "swin"))
]
every_form = pytest.mark.parametrize("config", FORMS, ids=lambda c: f"{c.backbone}-{c.fusion}-{c.scale}")


def record(config, photos):
    torch.manual_seed(0)

    def pixels(*shape):
        return torch.randint(256, (2, *shape), dtype=torch.uint8)

    arrays = {
        "photos": pixels(photos, 64, 64, 4),
        "evidence": pixels(photos, 64, 64, 3),
        "noise": torch.randn(2, 2, 64, 64),
    }
    if config.prior:
        return arrays | {"fill": pixels(64, 64, 4), "relief": pixels(64, 64, 4), "places": pixels(64, 64, 4) % 24}
    return arrays | {"joints": 64 * torch.rand(2, photos + 1, 18, 2)}


def picked(arrays, photos):
    chosen = {name: arrays[name][:, photos] for name in ("photos", "evidence")}
    return arrays | chosen | ({"joints": arrays["joints"][:, [0, *np.add(photos, 1)]]} if "joints" in arrays else {})


def shaken(config):
    """A model in which no layer is still at zero."""
    torch.manual_seed(1)
    model = UMFuse(config).requires_grad_(False)
    for parameter in model.parameters():
        parameter += 0.05 * torch.randn_like(parameter)
    return model


@every_form
def test_one_photo_repeated_is_the_backbone_alone(config):
    model, arrays = shaken(config), record(config, 1)
    alone, thrice = (model(Inputs.of(picked(arrays, [0] * n), [0, 1 % n, 2 % n])) for n in (1, 3))
    torch.testing.assert_close(thrice.image, alone.image, atol=1e-4, rtol=0)
    assert alone.image.shape == (2, 4, 64, 64) and alone.image.std() > 0.01


@every_form
def test_the_retrieval_map_is_a_distribution_and_every_photo_counts(config):
    model, arrays = shaken(config), record(config, 4)
    drawing = model(Inputs.of(picked(arrays, [0, 1, 2]), [0, 1, 2]))
    torch.testing.assert_close(drawing.retrieval.sum(1), torch.ones_like(drawing.retrieval[:, 0]))
    for photos in ([3, 1, 2], [0, 3, 2], [0, 1, 3]):
        assert (model(Inputs.of(picked(arrays, photos), [0, 1, 2])).image - drawing.image).abs().max() > 1e-4


def test_two_photos_are_three_with_one_repeated():
    model, arrays = shaken(PLAIN), record(PLAIN, 2)
    two, three = model(Inputs.of(arrays, [0, 1, 0])), model(Inputs.of(picked(arrays, [0, 1, 0]), [0, 1, 2]))
    torch.testing.assert_close(two.image, three.image, atol=5e-3, rtol=0)


@pytest.mark.parametrize("backbone", ["vgflow", "gfla"])
def test_an_untrained_model_gives_the_geometric_result(backbone, manikin, person):
    model, inputs = UMFuse(replace(TINY, backbone=backbone)).eval(), Inputs.of(record(TINY, 3), [0, 1, 2])
    geometric = composite(inputs.photos, inputs.fills, inputs.poses, prior_logits(inputs.poses).softmax(1))
    torch.testing.assert_close(model(inputs).image, geometric, atol=1e-4, rtol=0)
    untrained = replace(manikin, umfuse=model).repose(person, "three-quarter")
    np.testing.assert_array_equal(untrained.image, manikin.repose(person, "three-quarter", method="geometric").image)


def test_a_model_without_the_prior_draws_a_whole_job(manikin, person):
    result = replace(manikin, umfuse=shaken(PLAIN)).repose(person, "walk", size="200x300")
    assert result.image.size == result.explanation.size == (200, 300) and set(result.retrieval) == {0, 1, 2}


def test_the_order_of_the_photos_changes_only_the_colours_of_the_map(manikin, person):
    shuffled = manikin.capture([EXAMPLE[2], EXAMPLE[0], EXAMPLE[1]])
    first, second = (manikin.repose(p, "three-quarter", background="white") for p in (person, shuffled))
    np.testing.assert_array_equal(first.image, second.image)
    np.testing.assert_array_equal(np.asarray(first.explanation)[..., [2, 0, 1]], second.explanation)


def test_of_many_photos_the_three_that_cover_the_pose_are_used(manikin):
    front, side, back = (Image.open(path) for path in EXAMPLE)
    many = manikin.capture([front, front.resize((480, 720)), front.resize((448, 672)), side, back])
    used = set(manikin.repose(many, "side-left").retrieval)
    assert len(used) == 3 and {3, 4} < used


def test_the_paper_preset_has_the_published_sizes():
    with torch.device("meta"):
        model = UMFuse(PRESETS["paper"])
    assert model.fusion.trunk.merges[0][0].in_channels == 81
    assert [layer[0].conv.out_channels for layer in model.backbone.layers] == [128, 256, 512, 512, 512]
    assert [len(stage) for stage in model.fusion.trunk.stages] == [2, 2, 6, 2]


def test_flows_point_from_target_to_source():
    picture, flow = torch.rand(1, 3, 8, 9), torch.tensor([2.0, 1])[None, :, None, None].expand(1, 2, 8, 9)
    torch.testing.assert_close(displaced(picture, flow)[..., :-1, :-2], picture[..., 1:, 2:])


def test_convex_upsampling_mixes_the_nine_neighbours():
    flow, logits = torch.randn(1, 2, 5, 6), torch.zeros(1, 9, 16, 5, 6)
    logits[:, 5] = 50  # the one to the right
    wanted = F.interpolate(F.pad(flow[..., 1:], (0, 1, 0, 0), "replicate"), scale_factor=4)
    torch.testing.assert_close(convex_upsampled(flow, logits.flatten(1, 2)), wanted)


def test_local_attention_moves_a_whole_patch_by_its_centres_flow():
    attention, source, flow = LocalAttention(2, 3), torch.randn(1, 2, 9, 9), torch.zeros(1, 2, 9, 9)
    torch.nn.init.zeros_(attention.scores.weight)
    torch.nn.init.zeros_(attention.scores.bias)
    flow[0, :, 2, 2] = torch.tensor([4.0, 3])
    torch.testing.assert_close(attention(source, source, flow)[0, :, 2, 2], source[0, :, 4:7, 5:8].mean((1, 2)))


@pytest.mark.parametrize(("shift", "reached"), [(0, np.s_[0:4, 4:8]), (2, np.s_[0:2, 2:6])])
def test_swin_attends_within_its_windows(shift, reached):
    x = torch.randn(1, 7, 9, 8, requires_grad=True)
    SwinBlock(8, 4, shift)(x)[0, 1, 5].square().sum().backward()
    wanted = np.zeros((7, 9), bool)
    wanted[reached] = True
    np.testing.assert_array_equal(x.grad[0].abs().sum(2) > 0, wanted)


def test_gflas_flow_losses_vanish_for_the_right_flow():
    y, x = torch.meshgrid(torch.arange(12.0), torch.arange(12.0), indexing="ij")
    assert losses.affine_regularisation(torch.stack([0.3 * x - y, 2 + 0.1 * y])[None], 3) < 1e-8
    assert losses.affine_regularisation(torch.stack([x * y, y])[None], 3) > 1
    source, flow = torch.rand(1, 16, 12, 12), torch.ones(1, 2, 12, 12)
    target = displaced(source, flow)
    assert losses.sampling_correctness(source, target, flow) < 1e-4 < losses.sampling_correctness(source, target, -flow)


def test_the_closest_view_may_be_turned_and_shifted_but_not_mirrored(person):
    front, side, back = (reading.pose for reading in person.readings)
    turned = Pose(front.points @ np.array([[0.8, 0.6], [-0.6, 0.8]]) + 40, front.confidence)
    assert similarity(turned, front) == pytest.approx(1)
    assert similarity(Pose(front.points * (-1, 1), front.confidence), front) < 0.8
    halved = front.moved(0.5, np.zeros(2), None)
    assert similarity(halved, front) < 0.5 and similarity(halved, front, rescale=True) == pytest.approx(1)
    assert closest([side, turned, back], front) == 1
