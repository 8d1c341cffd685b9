from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from test_repose import lettering

from manikin import DONORS, EXAMPLE, InputError
from manikin.body.atlas import PART, load_atlas
from manikin.body.dressing import dress
from manikin.body.person import Person
from manikin.body.wearer import Wearer
from manikin.core.parsing import Label, Part, among
from manikin.core.pose import Joint
from manikin.evaluation.metrics import colour_distance
from manikin.imaging.ops import dilate


@pytest.fixture(scope="module")
def dotted(manikin):
    return manikin.capture(DONORS["dress"])


@pytest.fixture(scope="module")
def sweater(manikin):
    return manikin.capture(DONORS["sweater"])


def pixels(person, *labels):
    return person.photos[0].pixels[among(person.readings[0].parsing, *labels)]


def changed(result, person):
    return (np.asarray(result.image) != person.photos[0].pixels).any(2)


def test_a_try_on_changes_the_garment_and_nothing_else(manikin, frontal, sweater):
    result, before = manikin.mix(frontal, top=sweater), frontal.readings[0].parsing
    new = result.sources == 1
    assert colour_distance(np.asarray(result.image)[new], pixels(sweater, Label.TOP)) < 6
    assert new[before == Label.TOP].mean() > 0.8
    assert not changed(result, frontal)[among(before, Label.FACE, Label.HAIR, Label.FOOTWEAR)].any()
    assert not changed(result, frontal)[~dilate(new | (before == Label.TOP), 32)].any()


def test_a_short_sleeve_bares_the_arm_in_the_persons_own_tone(manikin, frontal, sweater):
    result, reading = manikin.mix(sweater, top=frontal), sweater.readings[0]
    image = np.asarray(result.image)
    forearms = reading.pose.points[[[3, 4], [6, 7]]].mean(1).astype(int)
    for x, y in forearms:
        assert colour_distance(image[y - 4 : y + 4, x - 3 : x + 3].reshape(-1, 3), pixels(sweater, Label.FACE)) < 10
    assert lettering(result.image) is not None
    assert ((image[..., 0] > 130) & (image[..., 1] < 60)).sum() < 100  # nothing is left of the red sweater


@pytest.mark.parametrize("pose", [None, "walk"])
def test_a_long_dress_replaces_top_and_trousers_and_has_no_legs(manikin, frontal, dotted, pose):
    result = manikin.mix(frontal, dress=dotted, pose=pose)
    image, cloth = np.asarray(result.image).astype(int), result.retrieval[1] > 127
    for row in cloth[450:620]:
        assert row.sum() > max(0.97 * np.ptp(np.flatnonzero(row)), 80)
    assert (image[..., 2] - image[..., 0] > 45)[~cloth].sum() < 100  # jeans
    assert ((image[..., 0] - image[..., 2] > 150) & (image[..., 1] > 140)).sum() < 100  # the yellow shirt
    assert 0.05 < (image[cloth].min(1) > 170).mean() < 0.3  # the dots are still there


def test_hands_and_hair_that_were_in_front_stay_in_front(manikin, frontal, dotted):
    person = manikin.capture(manikin.repose(frontal, "hands-on-hips", method="geometric").image)
    reading = person.readings[0]
    parts = reading.window.paste(reading.parts, reading.photo.size, smooth=False)
    front = among(parts, Part.L_HAND, Part.R_HAND) & (reading.parsing == Label.SKIN) | (reading.parsing == Label.HAIR)
    assert dilate(front, -3).sum() > 400
    assert changed(manikin.mix(person, dress=dotted), person)[dilate(front, -3)].mean() < 0.03


def test_each_garment_comes_from_its_own_photo_in_one_pass(manikin, person, frontal, dotted, sweater):
    result = manikin.mix(dotted, top=sweater, bottom=person, shoes=sweater, pose="stand", size="256x384")
    explanation, heights = np.asarray(result.explanation), np.arange(384)[:, None]
    assert result.image.size == (256, 384)
    middles = [np.average(heights * np.ones(256), weights=result.retrieval[index]) for index in (1, 2, 3)]
    assert 80 < middles[0] < 170 < middles[1] < 320 < middles[2]
    assert explanation[int(middles[0]), 128].tolist() == [0, 255, 0]
    assert colour_distance(np.asarray(result.image)[result.sources == 2], pixels(frontal, Label.PANTS)) < 6


def test_new_shoes_change_only_the_feet(manikin, frontal, sweater):
    rows = np.flatnonzero(changed(manikin.mix(frontal, shoes=sweater), frontal).any(1))
    assert 620 < rows[0] < 690 < rows[-1]


def test_a_donor_cannot_bare_a_chest_or_a_hip(frontal, dotted):
    wearer, donor = Wearer.of(frontal), Wearer.of(dotted)
    rise = load_atlas().above(Joint.L_HIP)
    donor.observed.labels[(PART == Part.TORSO) & (rise > -0.2)] = Label.SKIN
    labels = dress(wearer, {"dress": donor}).person.texture.labels
    assert not (labels == Label.SKIN)[
        (PART == Part.TORSO) & ((abs(rise - 0.32) < 0.04) | (abs(rise + 0.04) < 0.08))
    ].any()


def test_the_kept_half_of_a_dress_goes_on_round_the_back(manikin, frontal, dotted):
    result = manikin.mix(dotted, top=frontal, pose="back")
    assert colour_distance(np.asarray(result.image)[450:600, 230:280].reshape(-1, 3), pixels(dotted, Label.DRESS)) < 15
    assert any("of the top is not shown by" in note for note in result.notes)


def test_a_garment_out_of_frame_is_noted(manikin, frontal, sweater):
    result = manikin.mix(frontal, shoes=sweater, pose="stand", framing="upper", size="128x192")
    assert result.notes == ("The new shoes would be out of frame, or under another garment.",)


def test_half_a_dress_stays_on_with_a_new_top(manikin, frontal, dotted):
    assert not changed(manikin.mix(dotted, top=frontal), dotted)[460:].any()


@pytest.mark.parametrize("kind", ["dress", "outer"])
def test_a_donor_without_the_garment_is_named(manikin, frontal, sweater, kind):
    with pytest.raises(InputError, match=r"No .* found in .*sweater\.jpg.*top, bottom, shoes"):
        manikin.mix(frontal, **{kind: sweater})


def test_bad_mixes(manikin, frontal, dotted, sweater):
    for options, message in [
        ({}, "at least one of: top"),
        ({"dress": dotted, "top": sweater}, "both top and bottom"),
        ({"top": sweater, "size": "200x300"}, "Give a pose"),
        ({"top": sweater, "method": "magic"}, "umfuse or geometric"),
    ]:
        with pytest.raises(InputError, match=message):
            manikin.mix(frontal, **options)
    with pytest.raises(InputError, match="does not show where"):
        manikin.mix(Image.open(EXAMPLE[0]).crop((60, 0, 452, 430)), shoes=sweater)


def test_the_command_keeps_its_inputs(cli):
    Image.open(DONORS["dress"]).save("dress.png")
    status, _, error = cli("mix", "--person", EXAMPLE[0], "--dress", "dress.png", "-o", "dress.png")
    assert status == 1 and "one of the inputs" in error


def relabelled(manikin, person, new, *old):
    reading = person.readings[0]
    labels = np.where(among(reading.labels, *old), np.uint8(new), reading.labels)
    return Person.capture([replace(reading, labels=labels)], manikin.lifter)


def test_a_jumpsuit_keeps_its_legs(manikin, frontal, sweater):
    jumpsuit = relabelled(manikin, frontal, Label.ROMPERS, Label.TOP, Label.PANTS)

    def shins(image, person):
        middles = person.readings[0].pose.points[[[9, 10], [12, 13]]].mean(1).astype(int)
        return np.concatenate([np.asarray(image)[y - 9 : y + 9, x - 6 : x + 6].reshape(-1, 3) for x, y in middles])

    worn = shins(manikin.mix(sweater, dress=jumpsuit).image, sweater)
    assert colour_distance(worn, shins(frontal.photos[0].pixels, frontal)) < 8


def test_tights_under_a_dress_stay_on_and_are_no_bottom(manikin, frontal, dotted):
    wearer = Wearer.of(relabelled(manikin, dotted, Label.LEGGINGS, Label.SOCKS, Label.FOOTWEAR))
    assert wearer.areas[Label.LEGGINGS] > 0.02 and "bottom" not in wearer.kinds
    assert Label.LEGGINGS not in dress(wearer, {"dress": Wearer.of(dotted)}).taken_off
    assert Label.LEGGINGS in dress(Wearer.of(frontal), {"dress": Wearer.of(dotted)}).taken_off


def test_an_open_coat_hangs_behind_the_legs_with_no_gaps(manikin, data):
    photos = data / "street/photos"
    result = manikin.mix(photos / "0197.jpg", outer=photos / "0937.jpg", pose="stand", size="300x600")
    assert (result.sources[390:420, 100:210] > -2).mean() > 0.99
