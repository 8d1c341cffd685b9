import numpy as np
import pytest

from manikin.core.parsing import Label, Part
from manikin.imaging.patches import uncovered
from manikin.imaging.quilt import quilt
from manikin.imaging.strays import claimed
from manikin.perception.scraps import absorbed


def test_a_horizon_and_the_grain_run_on_through_a_hole():
    scene = np.where(np.arange(300)[:, None, None] < 150, (90, 140, 220), (120, 110, 90)).repeat(200, 1)
    grain = np.random.default_rng(0).normal(0, 6, (300, 200, 1))
    photo, hole = (scene + grain).astype(np.uint8), np.zeros((300, 200), bool)
    hole[110:200, 70:130] = True
    filled = uncovered(np.where(hole[..., None], np.uint8(0), photo), hole, hole)
    assert (filled[~hole] == photo[~hole]).all()
    assert np.abs(filled[:, 70:130].mean(1) - scene[:, 0]).mean(1)[np.r_[110:147, 153:200]].max() < 6
    assert 4 < filled[160:190, 80:120, 0].std() < 8


@pytest.mark.parametrize("size", [(1, 1), (3, 40), (16, 16), (9, 900)])
def test_a_hole_with_little_round_it_is_filled(size):
    hole = np.ones(size, bool)
    hole[0, 0] = False
    assert uncovered(np.full((*size, 3), 80, np.uint8), hole, hole) == pytest.approx(80, abs=2)


@pytest.mark.parametrize(("colour", "expected"), [(20, Label.DRESS), (200, Label.SKIRT)])
def test_a_dress_takes_a_skirt_of_its_own_colour(colour, expected):
    labels, colours = np.full((90, 40), Label.DRESS, np.uint8), np.full((90, 40, 3), 20, np.uint8)
    labels[60:], colours[60:] = Label.SKIRT, colour
    assert (absorbed(labels, np.full_like(labels, Part.TORSO), labels > 0, colours)[60:] == expected).all()


def test_stripes_that_a_mask_gave_to_the_hair_are_claimed_back():
    rows, columns = np.indices((120, 120))
    colours = np.where(rows[..., None] % 6 < 3, np.uint8([240, 240, 240]), np.uint8([20, 30, 120]))
    colours[:, :50] = 130, 80, 40
    found = claimed(colours, columns >= 60, columns < 60, 15)
    assert found[:, 52:60].all() and not found[:, :48].any() and not found[:, 60:].any()


def test_a_print_is_quilted_from_a_narrow_strip():
    checks = np.repeat(np.uint8(255) * ((np.indices((200, 40)) // 3).sum(0) % 2 > 0)[..., None], 3, 2)
    strip = np.zeros((200, 40), bool)
    strip[:, 10:23] = True
    assert quilt(checks, strip, np.random.default_rng(0)).std() > 80
