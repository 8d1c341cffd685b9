from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from manikin import EXAMPLE, InputError, WeightsError
from manikin.body.solver import scale_of
from manikin.core.layout import Layout
from manikin.core.parsing import Label, Part, among
from manikin.core.pose import Joint
from manikin.formats.pictures import parsing_image
from manikin.humanmoe.windows import CLASSES
from manikin.imaging.colours import basic_name, to_lab
from manikin.imaging.detail import detail, run_on
from manikin.imaging.ops import dilate
from manikin.jobs.editing.editor import refuse_bare

FRONT = EXAMPLE[0]


@pytest.fixture(scope="module")
def reading(manikin):
    return manikin.read(FRONT)


@pytest.fixture(scope="module")
def edit(manikin, reading):
    """Edits of the example, which is read only once."""

    class Once:
        device = manikin.reader.device

        def read(self, photo, which=1):
            return reading if photo.name == str(FRONT) else manikin.reader.read(photo, which)

    return partial(replace(manikin, reader=Once()).edit, FRONT, seed=0, steps=3)


def changed(result, reading):
    return (np.asarray(result.image) != reading.photo.pixels).any(2)


def colour(result, mask):
    return basic_name(to_lab(np.median(np.asarray(result.image)[mask], 0)))


@pytest.mark.parametrize(
    ("region", "label", "prompt", "expected"),
    [
        ("top", Label.TOP, "red", "red"),
        ("jeans", Label.PANTS, "make it white", "white"),
        ("lower", Label.PANTS, "black leather trousers", "black"),
        ("t-shirt", Label.TOP, "green floral", "green"),
        ("top", Label.TOP, "striped", "yellow"),
        ("hair", Label.HAIR, "blue", "blue"),
        ("skin", Label.SKIN, "dark", "brown"),
        ("skin", Label.SKIN, "darker", "brown"),
        ("pants", Label.PANTS, "from blue to red", "red"),
    ],
)
def test_text_changes_its_region_alone(edit, reading, region, label, prompt, expected):
    result, own = edit(region=region, prompt=prompt), among(reading.parsing, label, *[Label.FACE] * (region == "skin"))
    assert colour(result, own) == expected and not result.notes
    assert not changed(result, reading)[~dilate(own, 12)].any()
    assert (result.seen == ~changed(result, reading)).all()


def test_words_about_anything_else_are_reported(edit):
    (note,) = edit(region="top", prompt="red, a slim man walking, a blue hat").notes
    assert set(note[:-1].partition(": ")[2].split(", ")) == {"slim", "man", "walking", "blue", "hat"}


def test_folds_survive_black_and_white(manikin, edit, reading):
    own = dilate(reading.parsing == Label.PANTS, -4)
    black = edit(region="pants", prompt="black").image
    white = manikin.edit(black, region="pants", prompt="white").image
    before, *after = (
        cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2GRAY)[own] for image in (reading.photo.pixels, black, white)
    )
    assert all(np.corrcoef(before, each)[0, 1] > 0.9 for each in after)


@pytest.mark.parametrize("shade", [1, 0.5])
def test_no_old_colour_stays_where_two_classes_meet(manikin, reading, shade):
    top = reading.parsing == Label.TOP
    part = top & (np.arange(768)[:, None] < 240)
    photo = replace(reading.photo, pixels=(reading.photo.pixels * np.where(part, shade, 1)[..., None]).astype(np.uint8))
    labels = np.where(reading.window.cut(np.uint8(255) * part) > 127, np.uint8(Label.OUTER), reading.labels)
    reader = SimpleNamespace(read=lambda *_: replace(reading, photo=photo, labels=labels))
    result = replace(manikin, reader=reader).edit(FRONT, region="upper", prompt="blue")
    yellowness = to_lab(np.asarray(result.image))[230:250, 215:295, 2]
    assert yellowness.max() < -15


def test_a_mask_is_a_hard_limit(edit, reading):
    mask = np.zeros((768, 512), bool)
    mask[150:330, :256] = True
    result = edit(mask=(Image.fromarray(mask)), prompt="purple")
    assert not changed(result, reading)[~mask].any()
    assert colour(result, mask & (reading.parsing == Label.TOP)) == "purple"
    assert not changed(result, reading)[dilate(reading.parsing == Label.SKIN, -6)].any()


def repainted(reading, where, label):
    return parsing_image(np.where(where, np.uint8(label), reading.parsing))


def test_a_longer_sleeve_continues_its_cloth(manikin, edit, reading):
    parts = reading.window.paste(reading.parts, reading.photo.size, smooth=False)
    arms = among(parts, Part.L_ARM, Part.R_ARM) & (reading.parsing == Label.SKIN)
    result = edit(parsing=repainted(reading, arms, Label.TOP))
    assert colour(result, arms) == "yellow" and not changed(result, reading)[~dilate(arms, 16)].any()
    assert (manikin.read(result.image).parsing[arms] == Label.TOP).mean() > 0.75


def test_a_new_class_takes_the_prompts_colour(edit, reading):
    bag = np.zeros((768, 512), bool)
    bag[470:560, 90:190] = True
    assert colour(edit(parsing=repainted(reading, bag, Label.BAG), prompt="a red bag"), bag) == "red"


def test_what_is_taken_away_leaves_the_wall(edit, reading):
    arm = (reading.parsing == Label.SKIN) & (np.arange(512) < 180)
    pixels = np.asarray(edit(parsing=repainted(reading, arm, Label.BACKGROUND)).image, int)
    below = dilate(arm, 3) & (np.arange(768)[:, None] > 300) & ~dilate((reading.parsing > 0) & ~arm, 3)
    assert np.percentile(np.abs(pixels - pixels[:, 100:101])[below], 99) < 6


@pytest.mark.parametrize("component", CLASSES)
def test_a_component_keeps_its_outline(edit, reading, component):
    difference = changed(edit(component=component), reading)
    assert difference.sum() > 500 and not difference[~dilate(among(reading.parsing, *CLASSES[component]), 12)].any()


def test_a_redrawn_garment_has_new_folds_and_is_as_crisp(edit, reading):
    own = dilate(reading.parsing == Label.PANTS, -4)
    before, after = (to_lab(np.asarray(image)) for image in (reading.photo.pixels, edit(component="lower").image))
    assert np.abs(after - before)[own, 0].mean() > 1 > np.abs((after - before)[own, 1:].mean(0)).max()
    assert (detail(after[..., 0], own) > 0.7 * detail(before[..., 0], own)).all()


def test_folds_run_on_past_the_edge_of_what_is_known():
    real = np.tile(np.sin(np.arange(60, dtype=np.float32) / 3)[:, None], (60, 1, 3))
    known = np.broadcast_to(np.arange(60)[:, None] < 20, (60, 60))
    joined = run_on(np.zeros_like(real), real * known[..., None], known, 30)
    assert np.abs(np.diff(joined, axis=0)).max() < 0.12 and not joined[50:].any() and joined[21].std() > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"region": "hat", "prompt": "red"}, "It has: top, pants, footwear, hair, face, skin"),
        ({"region": "top", "prompt": "cheerful"}, "names no colour"),
        ({"region": "top"}, "Give a prompt"),
        ({"region": "top", "prompt": "naked"}, "dressed"),
        ({"region": "top", "component": "face", "prompt": "red"}, "just one"),
        ({}, "just one"),
    ],
)
def test_errors(edit, options, message):
    with pytest.raises(InputError, match=message):
        edit(**options)


@pytest.mark.parametrize(("garment", "place"), [(Label.TOP, "chest"), (Label.PANTS, "hips")])
def test_nobody_is_undressed(edit, reading, garment, place):
    with pytest.raises(InputError, match=place):
        edit(parsing=repainted(reading, reading.parsing == garment, Label.SKIN))


def test_nobody_is_undressed_by_steps_or_under_a_long_top(manikin, reading):
    layout = Layout.of(reading, reading.parsing, scale_of(reading.pose, manikin.lifter), reading.window)
    neck, hips = layout.pose.points[[Joint.NECK, Joint.L_HIP], 1]
    along, labels = (np.arange(layout.size[1])[:, None] - neck) / (hips - neck), layout.labels
    long_top = np.where((labels == Label.PANTS) & (along < 1.15), np.uint8(Label.TOP), labels)
    with pytest.raises(InputError, match="hips"):
        refuse_bare(replace(layout, labels=np.where(long_top == Label.PANTS, np.uint8(Label.SKIN), long_top)), long_top)
    with pytest.raises(InputError, match="chest"):
        for depth in np.arange(0.1, 0.4, 0.02):
            before, labels = labels, np.where((labels == Label.TOP) & (along < depth), np.uint8(Label.SKIN), labels)
            refuse_bare(replace(layout, labels=labels), before)


def test_a_thin_belt_is_drawn(edit, reading):
    belt = (reading.parsing == Label.TOP) & (np.abs(np.arange(768) - 300) < 2)[:, None]
    result = edit(parsing=repainted(reading, belt, Label.BELT), prompt="a black belt")
    assert np.asarray(result.image)[belt].mean() < 0.6 * reading.photo.pixels[belt].mean()


def test_ten_edits_in_a_row_leave_the_rest(manikin, reading):
    image, mask = Image.open(FRONT), dilate(reading.parsing == Label.TOP, 6)
    for seed, prompt in enumerate(["red", "white striped", "black", "green floral", "blue denim"] * 2):
        image = manikin.edit(image, mask=Image.fromarray(mask), prompt=prompt, seed=seed, steps=2).image
    assert (np.asarray(image) == reading.photo.pixels)[~mask].all()


def test_a_large_photo_keeps_its_size_and_its_grain(manikin):
    photo = np.asarray(Image.open(FRONT).resize((1536, 2304))) + np.random.default_rng(0).normal(0, 3, (2304, 1536, 1))
    photo, chest = photo.clip(0, 255).astype(np.uint8), np.s_[750:810, 740:800, 0]
    for way in ({"region": "top", "prompt": "red"}, {"component": "upper"}):
        result = np.asarray(manikin.edit(Image.fromarray(photo), **way, seed=0, steps=2).image)
        assert result.shape == photo.shape and (result[1400:] == photo[1400:]).all()
        assert np.corrcoef(*(np.diff(each[chest].astype(int)).ravel() for each in (result, photo)))[0, 1] > 0.8


def test_an_unchanged_map_is_an_error_at_any_size(edit, reading):
    with pytest.raises(InputError, match="Repaint"):
        edit(parsing=(parsing_image(reading.parsing).resize((341, 512))))


def test_any_diffusers_pipeline_can_inpaint(manikin, edit, reading, tmp_path, tiny_clip):
    from diffusers import AutoencoderKL, DDIMScheduler, StableDiffusionInpaintPipeline, UNet2DConditionModel
    from transformers import AutoTokenizer, CLIPTextModel

    torch.manual_seed(0)
    small = {"block_out_channels": (8, 8), "layers_per_block": 1, "norm_num_groups": 4}
    unet = UNet2DConditionModel(
        16,
        9,
        down_block_types=("DownBlock2D",) * 2,
        up_block_types=("UpBlock2D",) * 2,
        cross_attention_dim=16,
        attention_head_dim=2,
        **small,
    )
    vae = AutoencoderKL(down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **small)
    text = CLIPTextModel.from_pretrained(tiny_clip), AutoTokenizer.from_pretrained(tiny_clip)
    StableDiffusionInpaintPipeline(
        vae, *text, unet, DDIMScheduler(steps_offset=1), None, None, None, False
    ).save_pretrained(tmp_path)

    hair = reading.parsing == Label.HAIR
    theirs = edit(region="hair", prompt="blue", inpainter=tmp_path)
    assert not changed(theirs, reading)[~dilate(hair, 12)].any() and colour(theirs, hair) != "blue"
    options = {"seed": 0, "steps": 2, "experts": "face"}
    ours, repaired = (np.asarray(manikin.generate(**options, inpainter=each).image) for each in (None, tmp_path))
    assert (ours != repaired)[:150].any() and (ours == repaired)[200:].all()
    with pytest.raises(WeightsError, match="inpainting pipeline"):
        edit(region="hair", prompt="blue", inpainter=tiny_clip)
