"""Put a captured person into a pose. A pose gives directions and placement; the build stays their own."""

import numpy as np
from scipy.spatial.transform import Rotation

from manikin.body.camera import Camera, flatten
from manikin.body.fit import map_pose
from manikin.body.lifter import Lifter
from manikin.body.person import Person
from manikin.body.postures import POSTURES, Posture, euler, posture_turns
from manikin.body.priors import like
from manikin.body.rig import Bone, load_rig, to_global, to_local
from manikin.body.solver import JOINT_ERROR, Stance, joint_pulls, step
from manikin.body.view import View
from manikin.body.warp import likeness
from manikin.core.pose import FACE_JOINTS, Joint, Pose
from manikin.imaging.ops import ramp

J = Joint
_TRUNK = [J.NECK, J.R_SHOULDER, J.L_SHOULDER, J.R_HIP, J.L_HIP]
_LIMBS = [  # bones, and the joints that tell how they lie
    (slice(Bone.PELVIS, Bone.NECK), _TRUNK),
    (slice(Bone.NECK, Bone.L_CLAVICLE), FACE_JOINTS),
    (slice(Bone.L_CLAVICLE, Bone.R_CLAVICLE), [J.L_ELBOW, J.L_WRIST, J.L_KNUCKLE]),
    (slice(Bone.R_CLAVICLE, Bone.L_THIGH), [J.R_ELBOW, J.R_WRIST, J.R_KNUCKLE]),
    (slice(Bone.L_THIGH, Bone.R_THIGH), [J.L_KNEE, J.L_ANKLE, J.L_TOE, J.L_HEEL]),
    (slice(Bone.R_THIGH, None), [J.R_KNEE, J.R_ANKLE, J.R_TOE, J.R_HEEL]),
]
_IN_ONE_PIECE = {  # the joint that shows the piece, and the degrees of turn that it may be spared
    Bone.HEAD: (J.NOSE, 35), Bone.L_FOOT: (J.L_ANKLE, 42), Bone.R_FOOT: (J.R_ANKLE, 42),
    Bone.L_HAND: (J.L_KNUCKLE, 35), Bone.R_HAND: (J.R_KNUCKLE, 35),
}  # fmt: skip


def _resemblance(view: View, pose: Pose, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How closely `pose` repeats a photo's, 0 to 1 by bone and by joint; and that photo's misfit in its pixels."""
    own, bones, joints = map_pose(view.reading), np.zeros(len(Bone)), np.zeros(len(Joint))
    shared = own.known & pose.known
    anchors = shared & np.isin(np.arange(len(Joint)), _TRUNK)
    anchors = anchors if anchors.sum() > 3 else shared
    if shared.sum() < 3 or not np.ptp(pose.points[anchors], axis=0).any():
        return bones, joints, np.zeros_like(pose.points)
    camera = Camera.matching(own.points, pose.points, 1.0 * anchors)
    gaps = np.linalg.norm(own.points * camera.scale + camera.origin - pose.points, axis=1) / (camera.scale * view.scale)
    for chain, members in _LIMBS:
        worst = gaps[members][shared[members]].max(initial=0)
        unseen = (pose.known & ~own.known)[members[:2]].any() and members is not _TRUNK
        bones[chain] = joints[members] = ramp(worst, 0.06, 0.02) * (not unseen)
    misfit = (own.points - view.stance.project(load_rig().skeleton, shape)[:, :2]) * shared[:, None]
    return bones * bones[0], joints * bones[0], misfit * camera.scale


def _between(start: np.ndarray, end: np.ndarray, share: np.ndarray) -> np.ndarray:
    way = Rotation.from_matrix(start.swapaxes(-1, -2) @ end).as_rotvec()
    return start @ Rotation.from_rotvec(way * share[..., None]).as_matrix()


def _lifted(pose: Pose, lifter: Lifter) -> np.ndarray:
    """Turns relative to the parent. A limb of which no joint is known stands at ease."""
    lifted, at_ease = to_local(lifter.lift(pose)), to_local(posture_turns(load_rig(), POSTURES["stand"]))
    for chain, members in _LIMBS[1:]:
        if not pose.known[members].any():
            lifted[chain] = at_ease[chain]
    return lifted


def _fitted(shape: np.ndarray, pose: Pose, prior: np.ndarray) -> np.ndarray:
    """Turns that suit the joints. A body that is free to change goes first, so other proportions bend no limb."""
    free, stances = shape, [Stance.over(pose, prior, shape)]
    pulls = joint_pulls(pose, stances[0].camera.scale)
    for _ in range(5):
        free, stances = step(free, stances, [pulls], [prior], like(shape, 0.8))
    for _ in range(2):  # then the figure's own limbs close a little of the gap that is left
        _, stances = step(shape, stances, [pulls], [stances[0].turns], like(shape, 0.01))
    return stances[0].turns


def _placed(shape: np.ndarray, turns: np.ndarray, pose: Pose) -> Stance:
    flat = flatten(load_rig().skeleton.posed(shape, turns))
    return Stance(turns, Camera.matching(flat, pose.points, pose.confidence / JOINT_ERROR.clip(0.016)))


def stance_for(shape: np.ndarray, pose: Pose, lifter: Lifter) -> Stance:
    """The stance that 2D joints ask of a figure that no photo shows."""
    return _placed(shape, _fitted(shape, pose, to_global(_lifted(pose, lifter))), pose)


def follow(person: Person, pose: Pose, lifter: Lifter) -> Stance:
    """The stance that 2D joints ask for. Limbs that lie as in one of the photos keep that photo's fit."""
    shape = person.figure.shape
    matches = [(*_resemblance(view, pose, shape), view) for view in person.views]
    bones, joints, misfit, view = max(matches, key=lambda match: match[0].sum())
    prior = to_global(_between(_lifted(pose, lifter), to_local(view.stance.turns), bones))
    pose = Pose(
        pose.points - joints[:, None] * misfit, pose.confidence, pose.size, None if bones[0] > 0.5 else pose.depth
    )
    return _placed(shape, in_one_piece(person, _fitted(shape, pose, prior)), pose)


def strike(person: Person, posture: Posture) -> np.ndarray:
    """(B, 3, 3) the turns of a built-in pose, suited to this person's bulk."""
    turns = posture_turns(load_rig(), posture, person.figure.shape, person.figure.vertices())
    return in_one_piece(person, turns, free_head=True)


def in_one_piece(person: Person, turns: np.ndarray, free_head: bool = False) -> np.ndarray:
    """Let head, hands and feet face as in a photo, where that is close, so that they move as they are.

    With `free_head`, a face that is turned to the camera keeps its photographed turn as far as a neck allows.
    """
    turns, alike = turns.copy(), likeness(person, turns)
    for bone, (joint, limit) in _IN_ONE_PIECE.items():
        cosines = alike[:, bone] * [view.reading.pose.known[joint] for view in person.views]
        photographed = person.views[cosines.argmax()].stance.turns[bone]
        if bone == Bone.HEAD and free_head and turns[bone, 2, 2] > 0.5:
            reach = 0.2 if person.texture.face_is_made_up else 0.4  # a strained neck beats a stranger's face
            limit = 80 if photographed[:, 2] @ turns[Bone.CHEST, :, 2] > reach else limit
        if bone == Bone.HEAD and cosines.max() <= np.cos(np.radians(limit)):  # its outline serves from behind too
            cosines, limit = -cosines, 25
            photographed = euler("y", 180) @ person.views[cosines.argmax()].stance.turns[bone]
        if cosines.max() > np.cos(np.radians(limit)):
            change = turns[bone] @ photographed.T
            roll = np.arctan2(change[1, 0] - change[0, 1], change[0, 0] + change[1, 1])
            turns[bone] = Rotation.from_rotvec([0, 0, roll]).as_matrix() @ photographed
    return turns
