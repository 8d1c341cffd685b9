from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from manikin import EXAMPLE, InputError, Manikin, NoPersonError
from manikin.body.fusion import Fusion
from manikin.body.heels import FEET, on_heels
from manikin.body.postures import POSTURES, euler
from manikin.core.parsing import Label
from manikin.evaluation.metrics import psnr
from manikin.umfuse import render


def lettering(image):
    """The dark marks within the example's yellow shirt, cropped; None if there are none."""
    pixels = np.asarray(image.convert("RGB")).astype(int)
    yellow = np.uint8((pixels[..., 0] - pixels[..., 2] > 150) & (pixels[..., 1] > 140))
    rows = np.flatnonzero(yellow.sum(1) > 40)
    shirt = cv2.morphologyEx(yellow, cv2.MORPH_CLOSE, np.ones((31, 1)))
    shirt[: rows[0] + 25] = shirt[rows[-1] - 60 :] = 0
    marks = np.uint8(shirt & (pixels[..., 0] < 150) & (pixels[..., 2] > 0.4 * pixels[..., 0]))
    x, y, width, height = cv2.boundingRect(cv2.morphologyEx(marks, cv2.MORPH_OPEN, np.ones((2, 2))))
    return cv2.resize(np.float32(marks[y : y + height, x : x + width]), (96, 16)) if marks.sum() > 30 else None


@pytest.mark.parametrize("name", POSTURES)
def test_each_built_in_pose_gives_one_whole_person_in_frame(manikin, person, name):
    on_person = manikin.repose(person, name).sources > -2
    assert on_person.shape == (768, 512)
    areas = cv2.connectedComponentsWithStats(np.uint8(on_person))[2][1:, cv2.CC_STAT_AREA]
    assert areas.max() > 0.995 * areas.sum() > 20_000
    assert not on_person[[0, -1]].any() and not on_person[:, [0, -1]].any()


@pytest.mark.parametrize(("name", "front"), [("walk", True), ("hands-on-hips", True), ("back", False)])
def test_the_result_reads_as_a_dressed_person_facing_the_right_way(manikin, frontal, name, front):
    reading = manikin.read(manikin.repose(frontal, name).image)
    shown = np.bincount(reading.parsing.ravel(), minlength=len(Label))
    assert (reading.front > 0.5) == front == (shown[Label.FACE] > 500)
    assert shown[[Label.TOP, Label.PANTS]].min() > 10_000
    assert shown[Label.HAIR] > 300


def test_its_own_pose_gives_the_photo_back(manikin, person):
    for number, photo in enumerate(EXAMPLE):
        result = manikin.repose(person, photo)
        assert psnr(np.asarray(result.image), np.asarray(Image.open(photo))) > 33
        assert (result.sources == number).sum() > 0.97 * (result.sources > -2).sum()


@pytest.mark.parametrize("name", ["walk", "hands-on-hips", "wave"])
def test_lettering_stays_readable(manikin, person, name):
    original, found = lettering(Image.open(EXAMPLE[0])), lettering(manikin.repose(person, name).image)
    assert cv2.matchTemplate(np.pad(found, 3), original, cv2.TM_CCOEFF_NORMED).max() > 0.6


def test_a_print_is_never_mirrored(manikin):
    photo = Image.open(EXAMPLE[0])
    photo.paste("magenta", (215, 250, 245, 280))
    photo.paste("lime", (267, 250, 297, 280))
    person = manikin.capture(photo)
    for name in POSTURES:
        pixels = np.asarray(manikin.repose(person, name).image).astype(int)
        left, right = (np.nonzero(np.abs(pixels - c).sum(2) < 120)[1] for c in ((255, 0, 255), (0, 255, 0)))
        if POSTURES[name].turn > 120:
            assert len(left) == len(right) == 0
        elif abs(POSTURES[name].turn) < 45 and name != "arms-crossed":
            assert left.mean() < right.mean()


def test_lettering_is_not_repeated_on_an_unseen_back(manikin, frontal):
    assert lettering(manikin.repose(frontal, "back").image) is None


def test_each_side_comes_from_the_photo_that_shows_it(manikin, person):
    for name, photo in (("stand", 0), ("side-left", 1), ("back", 2)):
        result = manikin.repose(person, name)
        assert np.bincount(result.sources[result.sources >= 0]).argmax() == photo
        assert result.notes == ()


def test_it_says_what_is_unseen_and_which_view_would_help(manikin, frontal):
    result = manikin.repose(frontal, "back")
    assert result.unseen > 0.9
    assert "from the back" in result.notes[0]
    assert "their right side" in manikin.repose(frontal, "side").notes[0]
    assert "No photo shows the face" in manikin.repose(EXAMPLE[2], "stand").notes[1]
    assert manikin.repose(EXAMPLE[1], EXAMPLE[1]).notes == ()


def test_half_a_body_becomes_a_whole_one(manikin):
    result = manikin.repose(Image.open(EXAMPLE[0]).crop((60, 0, 452, 430)), "walk", size="512x768")
    assert "full-length" in result.notes[0]
    assert manikin.read(result.image).pose.known[[10, 13]].all()


def test_a_small_figure_in_a_large_scene_is_found(manikin):
    scene = Image.new("RGB", (2400, 1400), (232, 232, 234))
    scene.paste(Image.open(EXAMPLE[0]).resize((256, 384)), (1800, 800))
    assert np.abs(manikin.read(scene).pose.points[0] - (1928, 852)).max() < 15


def test_detail_comes_from_the_full_size_photo(manikin):
    large = np.array(Image.open(EXAMPLE[0]).resize((2048, 3072)))
    large[1050:1250:4, 900:1150] //= 2  # lines far finer than perception's maps
    result = np.asarray(manikin.repose(Image.fromarray(large), "hands-on-hips").image).astype(int)
    assert result.shape == large.shape
    assert (np.abs(np.diff(result[..., 0], axis=0)) > 35).sum() > 10_000


def test_size_and_framing(manikin, person):
    full, upper = (manikin.repose(person, "stand", size="300x200", framing=f) for f in ("full", "upper"))
    assert full.image.size == upper.image.size == (300, 200)
    assert (upper.sources[-1] > -2).any() and not (full.sources[-1] > -2).any()
    canvas = ImageOps.pad(Image.open(EXAMPLE[2]), (900, 600), color="white", centering=(0, 0))
    result = manikin.repose(person, canvas)
    assert result.image.size == (900, 600)
    assert np.flatnonzero((result.sources > -2).any(0)).max() < 400


def test_backgrounds(manikin, person, frontal):
    def corner(person, background):
        return manikin.repose(person, "wave", background=background).image.getpixel((3, 760))

    assert corner(person, None) == Image.open(EXAMPLE[0]).getpixel((3, 760))
    assert corner(person, "#102030") == (16, 32, 48)
    assert corner(person, Image.new("RGB", (40, 30), "red")) == (255, 0, 0)
    assert corner(person, "transparent")[3] == 0

    busy = Image.fromarray(np.random.default_rng(0).integers(60, 200, (48, 32, 3), np.uint8)).resize((512, 768))
    outdoors = manikin.capture(manikin.repose(frontal, "stand", background=busy).image)
    assert corner(outdoors, None) == (255, 255, 255)
    assert corner(outdoors, "keep") == busy.getpixel((3, 760))


@pytest.mark.parametrize("wall", ["gradient", "tilted floor", "grain"])
def test_walls_are_studio_backgrounds(manikin, frontal, wall):
    y, x = np.mgrid[:768, :512]
    grain = np.random.default_rng(0).normal(0, 8, y.shape)
    grey = {"gradient": 220 - y / 10 - x / 20, "tilted floor": 200 - 60 * (y > 600 + x / 20), "grain": 170 + grain}[
        wall
    ]
    photo = manikin.repose(frontal, "stand", background=Image.fromarray(np.uint8(grey))).image
    padded = ImageOps.pad(photo, (256, 256), color="white")
    assert manikin.repose(padded, "walk").image.getpixel((50, 128)) == padded.getpixel((50, 128))


def test_a_padded_grey_wall_is_kept(manikin):
    padded = ImageOps.pad(Image.open(EXAMPLE[0]).point(lambda value: 0.8 * value), (256, 256), color="white")
    result = manikin.repose(padded, "walk").image
    for place in ((5, 100), (52, 20), (204, 200)):
        assert result.getpixel(place) == padded.getpixel(place)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pose": "moonwalk"}, "neither a file nor one of: stand"),
        ({"pose": 3}, "a path or a PIL image"),
        ({"size": "big"}, "512x768"),
        ({"size": (99999, 99999)}, "megapixels"),
        ({"framing": "legs"}, "full or upper"),
        ({"background": "no-such-colour"}, "neither a file nor a colour"),
    ],
)
def test_bad_options(manikin, person, options, message):
    with pytest.raises(InputError, match=message):
        manikin.repose(person, **{"pose": "walk", **options})


@pytest.mark.parametrize("colour", ["white", "black", "tan"])
def test_a_blank_has_no_person(manikin, colour):
    with pytest.raises(NoPersonError):
        manikin.read(Image.new("RGB", (300, 400), colour))


def test_saved_weights_give_the_same_picture(manikin, frontal, tmp_path):
    manikin.save_pretrained(tmp_path)
    again = Manikin.from_pretrained(tmp_path, device="cpu").repose(EXAMPLE[0], "walk")
    np.testing.assert_array_equal(again.image, manikin.repose(frontal, "walk").image)


def test_a_photo_that_a_pose_hardly_needs_is_spared(manikin, person):
    weights = manikin.repose(person, "back").retrieval
    assert [weights[index].any() for index in range(3)] == [False, False, True]


def test_a_piece_of_a_photo_that_lands_apart_from_the_figure_is_dropped():
    image, coverage = np.zeros((40, 60, 4), np.uint8), np.zeros((40, 60), np.uint8)
    image[5:35, 5:25] = image[20:35, 40:55] = coverage[8:30, 8:20] = 255
    matte = Fusion(image, coverage[None], coverage).finished((60, 40), coverage).image[..., 3]
    assert matte[5:35, 5:25].all() and not matte[:, 30:].any()


def arch(result):
    """The most rows by which the sole rises between its two ends."""
    on_person = result.sources > -2
    lowest = (on_person * np.arange(len(on_person))[:, None]).max(0)
    before, after = np.maximum.accumulate(lowest), np.maximum.accumulate(lowest[::-1])[::-1]
    return (np.minimum(before, after) - lowest)[lowest > lowest.max() - 40].max()


@pytest.mark.parametrize(("name", "heeled"), [("0097", True), ("0107", True), ("0087", False), ("0207", False)])
def test_high_heels_stay_high_from_the_side_and_flat_shoes_flat(manikin, data, name, heeled):
    side = manikin.repose(data / f"street/photos/{name}.jpg", "side", size="512x768", method="geometric")
    assert (arch(side) > 8) == heeled


def test_one_photo_in_three_does_not_put_a_person_on_heels(person):
    def tiptoe(view):
        stance = replace(view.stance, turns=view.stance.turns.copy())
        stance.turns[FEET] = euler("x", 40)
        return replace(view, stance=stance, reading=replace(view.reading, heeled=True))

    assert [on_heels([*map(tiptoe, person.views[:n]), *person.views[n:]]) for n in (1, 2)] == [False, True]


def test_a_wide_pose_drawn_in_two_bands_is_as_if_drawn_whole(manikin, frontal, monkeypatch):
    banded = manikin.repose(frontal, "arms-out").image
    monkeypatch.setattr(render, "_bands", lambda matte: [np.s_[:, :]])
    assert 40 < psnr(np.asarray(banded), np.asarray(manikin.repose(frontal, "arms-out").image)) < 100
