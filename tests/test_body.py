from types import SimpleNamespace

import numpy as np
import pytest

from manikin.body.atlas import ANGLE, PART, load_atlas
from manikin.body.camera import Camera
from manikin.body.charts import BAND, HEIGHT, WIDTH
from manikin.body.cloth import Material, Observed, base_colours
from manikin.body.outfit import complete_labels, in_place
from manikin.body.postures import POSTURES, euler, posture_turns
from manikin.body.priors import anyone
from manikin.body.retarget import follow
from manikin.body.rig import SHAPES, Bone, load_rig, to_global, to_local
from manikin.body.solver import Stance, joint_pulls, step
from manikin.core.parsing import CLOTH, Label, Part, among
from manikin.core.pose import OPENPOSE_JOINTS, Joint, Pose

CAMERA = Camera(380, np.array([256.0, 380]))


def joints_of(name, shape=None):
    shape = anyone().mean if shape is None else shape
    turns = posture_turns(load_rig(), POSTURES[name])
    points = Stance(turns, CAMERA).project(load_rig().skeleton, shape)[:, :2].astype(float)
    return turns, Pose(points, 1.0 * (np.arange(len(Joint)) < OPENPOSE_JOINTS), (512, 768))


def degrees_apart(first, second):
    return np.degrees(np.arccos(((first * second).sum((-1, -2)).clip(-1, 3) - 1) / 2))


def test_the_body_is_closed():
    rig = load_rig()
    faces = rig.faces[rig.part[rig.faces[:, 0]] != Part.SKIRT]
    edges = np.sort(np.stack([faces, np.roll(faces, 1, 1)], -1).reshape(-1, 2))
    assert set(np.unique(edges, axis=0, return_counts=True)[1]) == {2}


def test_turning_every_bone_alike_turns_the_body_rigidly():
    rig, turn = load_rig(), euler("yx", [70, 20])
    posed = rig.posed(np.zeros(len(SHAPES)), np.tile(turn, (len(Bone), 1, 1)))
    np.testing.assert_allclose(posed, (rig.points - rig.pivots[0]) @ turn.T, atol=2e-3)


def test_local_and_global_turns_are_inverses():
    turns, _ = joints_of("walk")
    np.testing.assert_allclose(to_global(to_local(turns)), turns, atol=1e-5)


def test_the_solver_recovers_joints_from_another_pose():
    _, pose = joints_of("hand-on-hip")
    prior, shape = joints_of("stand")[0], anyone().mean
    stances = [Stance.over(pose, prior, shape)]
    for _ in range(12):
        shape, stances = step(shape, stances, [joint_pulls(pose, CAMERA.scale)], [prior], anyone())
    misses = np.linalg.norm(stances[0].project(load_rig().skeleton, shape)[:, :2] - pose.points, axis=1)
    assert misses[pose.known].max() < 0.025 * CAMERA.scale


@pytest.mark.parametrize("name", POSTURES)
def test_flat_joints_give_back_the_depth_of_each_built_in_pose(manikin, frontal, name):
    turns, pose = joints_of(name)
    found = follow(frontal, pose, manikin.lifter).turns
    assert degrees_apart(found, turns)[[Bone.PELVIS, Bone.CHEST, Bone.L_THIGH, Bone.R_THIGH]].max() < 25


def test_a_taller_broader_poser_leaves_the_build_alone(manikin, frontal):
    giant = anyone().mean.copy()
    giant[[SHAPES.index(name) for name in ("masculine", "shoulders", "thigh_length", "shin_length")]] = 1.5, 2, 2, 2

    def proportions(shape):
        on_person = manikin.repose(frontal, joints_of("hands-on-hips", shape)[1], framing="full").sources > -2
        height = on_person.any(1).sum()
        return on_person.sum() / height**2, on_person.any(0).sum() / height

    np.testing.assert_allclose(proportions(giant), proportions(None), rtol=0.05)


def chest_and_hips():
    rise = load_atlas().above(Joint.L_HIP)
    return (PART == Part.TORSO) & (rise > -0.1) & (rise < 0.35)


def complete(seen):
    nowhere = np.zeros((HEIGHT, WIDTH), bool)
    return complete_labels(seen.astype(np.uint8), nowhere, nowhere, skirted=False)


@pytest.mark.parametrize("shown", [Label.BACKGROUND, Label.SKIN])
def test_an_unseen_chest_and_hips_are_clothed(shown):
    back = np.broadcast_to(np.abs(ANGLE) > 110, (HEIGHT, WIDTH))
    assert among(complete(back * shown)[chest_and_hips() & ~back], *CLOTH).all()


def test_an_open_jacket_is_closed_behind():
    jacket = chest_and_hips() & (load_atlas().above(Joint.L_HIP) > -0.05)  # any lower, and it hangs as a skirt
    front = np.select([np.abs(ANGLE) < 35, np.abs(ANGLE) < 65], [Label.TOP, Label.OUTER]) * jacket
    assert (complete(front)[jacket & (np.abs(ANGLE) > 90)] == Label.OUTER).all()


def test_a_hand_on_the_hip_lies_before_a_full_skirt():
    rig, shape = load_rig(), anyone().mean.copy()
    shape[SHAPES.index("skirt_hip") :] = 3
    points = rig.posed(shape, posture_turns(rig, POSTURES["hands-on-hips"], shape, np.arange(len(rig.points))))
    hand, skirt = points[rig.weights[:, Bone.L_HAND] > 0.9], points[rig.part == Part.SKIRT]
    over = np.abs(skirt[:, None, :2] - hand[:, :2]).max(2) < 0.01
    assert (skirt[:, 2:] - hand[:, 2])[over].max() < 0.03


def back_of(front):
    """The greys down the back of a dress whose front has these."""
    labels, colours = np.full((HEIGHT, WIDTH), Label.DRESS, np.uint8), np.dstack([front] * 3).astype(np.float32)
    observed = Observed(labels * (np.abs(ANGLE) < 70), np.ones(labels.shape), colours, colours)
    return base_colours(observed, labels, {Label.DRESS: Material(np.full(3, 100.0), colours)})[0][
        BAND[Part.TORSO], 0, 0
    ]


def test_two_bands_of_colour_meet_sharply_behind_but_a_shadow_makes_none():
    below = np.indices((HEIGHT, WIDTH))[0] - BAND[Part.TORSO].start - 80
    bands, shadow = back_of(200 * (below >= 0)), back_of(100 - 50 * (np.abs(below) < 15) * (ANGLE > -50))
    assert bands[82] - bands[77] > 170 and np.ptp(shadow) < 15


def test_a_jackets_opening_runs_on_behind_a_hand():
    rows, trunk = np.indices((HEIGHT, WIDTH))[0] - BAND[Part.TORSO].start, PART == Part.TORSO
    seen = np.uint8(np.where(np.abs(ANGLE) < 12, Label.TOP, Label.OUTER) * trunk * (np.abs(ANGLE) < 70))
    hidden = trunk & (np.abs(rows - 60) < 16) & (np.abs(ANGLE - 10) < 40)
    seen[hidden] = Label.BACKGROUND
    seen[trunk & (np.abs(rows - 60) < 2) & (np.abs(ANGLE - 45) < 4)] = Label.TOP  # a cuff
    labels = complete_labels(seen, trunk, np.zeros_like(trunk), False)[BAND[Part.TORSO]][60]
    assert (labels[np.abs(ANGLE) < 8] == Label.TOP).all() and (labels[np.abs(ANGLE - 28) < 8] == Label.OUTER).all()


def test_a_photo_of_the_legs_alone_bares_no_midriff_that_another_shows_clothed():
    def view(label, neck):
        labels, pose = np.uint8(label) * midriff, SimpleNamespace(known=np.full(len(Joint), neck))
        return SimpleNamespace(
            labels=labels, seen=midriff, reading=SimpleNamespace(pose=pose), figure=SimpleNamespace(hem=0)
        )

    midriff = (PART == Part.TORSO) & (np.abs(load_atlas().above(Joint.L_HIP) - 0.17) < 0.05)
    legs, whole = view(Label.SKIN, neck=False), view(Label.TOP, neck=True)
    assert in_place([legs])[0][midriff].all()
    assert in_place([legs, whole])[:, midriff].mean(1).tolist() == [0, 1]
