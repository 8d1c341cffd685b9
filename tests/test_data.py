import numpy as np
import pytest

from manikin.body.camera import Camera
from manikin.body.postures import POSTURES, posture_turns
from manikin.body.rig import load_rig
from manikin.core.parsing import Label, Part
from manikin.core.pose import Joint
from manikin.data.materials import Materials
from manikin.data.photos import Street, Studio
from manikin.data.skirts import reskirted
from manikin.data.synthetic import Light
from manikin.data.tailor import random_person
from manikin.data.teacher import teach


@pytest.fixture(scope="module")
def render(data):
    materials = Materials(data)

    def render(seed, pose):
        person = random_person(data, materials, np.random.default_rng(seed))
        turns = posture_turns(load_rig(), POSTURES[pose])
        return person.render(turns, Camera(200, np.array([128, 190])), np.zeros((400, 256, 3), np.uint8), Light())

    return render


def at(maps, example, joint):
    x, y, _ = example.joints[joint].astype(int)
    return maps[y, x]


@pytest.mark.parametrize("seed", range(8))
def test_synthetic_people_are_dressed_and_their_labels_agree(render, seed):
    front, back = render(seed, "arms-out"), render(seed, "back")
    assert (front.front, back.front) == (1, 0)
    assert at(front.surface[..., 0], front, Joint.L_ELBOW) == Part.L_ARM
    for example in (front, back):
        assert at(example.labels, example, Joint.L_HIP) not in (Label.SKIN, Label.BACKGROUND)
        assert ((example.surface[..., 0] > 0) == example.person).all()
    facing = [np.median(e.surface[e.surface[..., 0] == Part.TORSO][:, 2]) for e in (front, back)]
    assert facing[0] > 180 and facing[1] < 75


def test_a_seed_repeats_a_person(render):
    np.testing.assert_array_equal(render(3, "walk").image, render(3, "walk").image)


def test_mirroring_swaps_left_and_right(render):
    mirrored = render(0, "arms-out").mirrored()
    assert mirrored.joints[Joint.L_WRIST, 0] > mirrored.joints[Joint.R_WRIST, 0]
    assert at(mirrored.surface[..., 0], mirrored, Joint.L_ELBOW) == Part.L_ARM


def test_a_pasted_skirt_takes_the_facing_of_the_photo_under_it(manikin, data):
    studio = Studio(data)
    shot = next(shot for shot in studio.shots(False) if (shot.view, shot.framing) == ("back", "lower"))
    red = np.full((40, 20, 4), (255, 0, 0, 255), np.uint8)
    example = reskirted(teach(manikin, studio.example(shot)), red, np.random.default_rng(0))
    skirt = example.labels == Label.SKIRT
    assert skirt.mean() > 0.05 and (example.surface[skirt][:, 0] == Part.SKIRT).all()
    assert example.front == 0 and np.median(example.surface[skirt][:, 2]) < 75


def test_training_never_sees_validation(data):
    assert not any(name.endswith("7") for name in Street(data).names(validation=False))
    assert {shot.split for shot in Studio(data).shots(validation=False)} == {"train"}
