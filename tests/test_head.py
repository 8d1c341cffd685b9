"""The head, from sides that no photo shows."""

import numpy as np
import pytest

from manikin.body.atlas import ANGLE, finer
from manikin.body.charts import ROWS, WIDTH
from manikin.body.rig import LANDMARKS, load_rig
from manikin.body.stitch import Piece, stitched
from manikin.core.parsing import Label, Part
from manikin.core.pose import Joint


def piece(turn, light, label=Label.FACE):
    """An evenly lit head, photographed from `turn` degrees round."""
    facing = np.tile(np.cos(np.radians(ANGLE - turn), dtype=np.float32), (int(ROWS[Part.HEAD]), 1))
    return Piece(np.uint8(label) * (facing > 0.2), facing, finer(np.full((*facing.shape, 3), light, np.float32)))


def test_photos_in_different_lights_meet_without_a_step():
    joined = stitched([piece(0, 100), piece(80, 160)])
    row = joined.fine[100, np.abs(ANGLE).repeat(2) < 120, 0]
    assert np.ptp(row) > 55 and np.abs(np.diff(row)).max() < 6


@pytest.mark.parametrize(("label", "behind"), [(Label.FACE, Label.FACE), (Label.HEADWEAR, Label.BACKGROUND)])
def test_one_side_of_a_head_serves_for_the_other_but_of_a_hat_it_does_not(label, behind):
    assert stitched([piece(90, 100, label)]).labels[50, [3 * WIDTH // 4, WIDTH // 4]].tolist() == [label, behind]


def test_the_mouth_is_closed():
    rig = load_rig()
    x, y, z = (rig.points - rig.points[LANDMARKS][Joint.NOSE]).T
    assert z[(np.abs(x) < 0.006) & (np.abs(y + 0.035) < 0.008) & (z > -0.12)].min() > -0.01


def head(result, rows):
    """The top rows of the person, and which of their pixels they fill."""
    on_person = result.sources > -2
    top = on_person.any(1).argmax()
    return np.asarray(result.image)[top : top + rows], on_person[top : top + rows]


def test_the_networks_leave_the_features_of_a_profile_alone(manikin, frontal):
    results = [manikin.repose(frontal, "side", method=method) for method in ("geometric", "umfuse")]
    y, x = np.nonzero(results[0].sources[:140] > -2)
    nose = np.s_[y[x.argmax()] - 8 : y[x.argmax()] + 14, x.max() - 8 : x.max() + 3]
    gap = np.abs(np.subtract(*(result.image for result in results), dtype=int))
    assert gap[nose].mean() < 0.3  # only the soft rim may differ
    assert gap[nose].max() < 12 < 30 < gap.max()


def test_a_topknot_stays_in_profile(manikin, data):
    person = manikin.capture(data / "street/photos/0037.jpg")
    on_person = head(manikin.repose(person, "side", size="512x768"), 50)[1]
    assert 10 < on_person[8].sum() < on_person[18].sum() < 0.5 * on_person[-1].sum()


def test_a_bald_head_is_bald_from_behind(manikin, data):
    person = manikin.capture(data / "street/photos/0467.jpg")
    image, on_person = head(manikin.repose(person, "back", size="512x768"), 60)
    assert not (person.texture.labels == Label.HAIR).any()
    assert np.median(image[30:][on_person[30:]]) < 180  # the shine, which it would take for hair, is 230
