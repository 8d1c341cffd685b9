"""Random plausible poses: motion capture, mixed with the built-in poses and the arms of street photos."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from manikin.body.postures import ARMS, LEGS, POSTURES, aim_arm, aim_limb, euler, posture_turns
from manikin.body.rig import Bone, load_rig, rotate, to_global, to_local, unit
from manikin.data.photos import Street

_TRUNK = {"PELVIS": "Hips", "SPINE": "Spine", "CHEST": "Spine1", "NECK": "Neck1", "HEAD": "Head"}
_JITTER = np.array([3, 3, 3, 5, 7] + [3, 7, 8, 16] * 2 + [3, 1, 8] * 2)
"""Degrees of noise on each bone."""


def _motion_capture(root: Path) -> np.ndarray:
    """(N, B, 3, 3) the recorded poses on our rig, as rotations relative to the parent, facing the camera."""
    data, rig = dict(np.load(root / "mocap/poses.npz")), load_rig()
    index = {name: i for i, name in enumerate(data["names"])}
    joints = data["joints"].astype(float)
    recorded = Rotation.from_quat(data["rotations"].reshape(-1, 4).astype(float)).as_matrix()
    recorded = recorded.reshape(len(joints), -1, 3, 3)
    for joint, parent in enumerate(data["parents"][1:], 1):
        recorded[:, joint] = recorded[:, parent] @ recorded[:, joint]
    moved = recorded @ Rotation.from_quat(data["tpose"]).inv().as_matrix()  # from the T-pose

    # Markers sit a little askew, so the mean of the walks is taken as upright.
    walking = data["kind"] == list(data["kinds"]).index("walk")
    heading = moved[:, 0, :, 2]
    unturn = euler("y", -np.degrees(np.arctan2(heading[:, :1], heading[:, 2:])))[:, None]
    moved, joints = unturn @ moved, rotate(unturn, joints)

    def levelled(name: str) -> np.ndarray:
        turns = moved[:, index[name]]
        return turns @ Rotation.from_matrix(turns[walking]).mean().inv().as_matrix()

    def directions(*names: str) -> np.ndarray:
        return np.diff(joints[:, [index[name] for name in names]], axis=1)

    turns = np.zeros((len(joints), len(Bone), 3, 3))
    for bone, name in _TRUNK.items():
        turns[:, Bone[bone]] = levelled(name)
    chest = turns[:, Bone.CHEST, None]
    for (arm, side), (leg, _), s in zip(ARMS, LEGS, ("Left", "Right"), strict=True):
        reach = rotate(chest.swapaxes(-1, -2), directions(f"{s}Arm", f"{s}ForeArm", f"{s}Hand"))
        turns[:, arm - 1 : arm + 3] = chest @ aim_arm(rig, arm, side, reach)
        stride = directions(f"{s}UpLeg", f"{s}Leg", f"{s}Foot")
        turns[:, leg : leg + 2] = aim_limb(rig, leg, stride, 3 * moved[:, index[f"{s}UpLeg"], :, 0])
        turns[:, leg + 2] = euler("y", 8 * side) @ levelled(f"{s}Foot")
    # Dancers watch the floor far more than people in photos do.
    local, head = to_local(turns), slice(Bone.NECK, Bone.HEAD + 1)
    nods = Rotation.from_matrix(local[:, head].reshape(-1, 3, 3)).as_rotvec() * [0.4, 1, 0.7]
    local[:, head] = Rotation.from_rotvec(nods).as_matrix().reshape(-1, 2, 3, 3)
    return local


def _street_arms(street: Street) -> np.ndarray:
    """(N, 8, 3, 3) both arms' rotations relative to the parent, from the training photos' 3D landmarks."""
    world = np.array([street.poses[name]["world"] for name in street.names(False) if name in street.poses])
    world *= [1, -1, -0.7]  # the labels overstate depth
    turns = np.tile(np.eye(3), (len(world), len(Bone), 1, 1))
    for (arm, side), landmarks in zip(ARMS, ([11, 13, 15], [12, 14, 16]), strict=True):
        turns[:, arm - 1 : arm + 3] = aim_arm(load_rig(), arm, side, unit(np.diff(world[:, landmarks], axis=1)))
    return to_local(turns)[:, Bone.L_CLAVICLE : Bone.L_THIGH]


def built_in_turns(count: int, rng: np.random.Generator) -> np.ndarray:
    """As `PoseSampler.sample`, where there is no motion capture."""
    turns = np.stack([posture_turns(load_rig(), posture) for posture in POSTURES.values()])
    return euler("y", rng.normal(0, 30, (count, 1)))[:, None] @ rng.choice(turns, count)


class PoseSampler:
    def __init__(self, root: Path) -> None:
        self.recorded = _motion_capture(root)
        self.street_arms = _street_arms(Street(root))
        self.built_in = to_local(
            np.stack([euler("y", -p.turn) @ posture_turns(load_rig(), p) for p in POSTURES.values()])
        )

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, B, 3, 3) rotations in camera space, seen from all round but most often from the front."""
        standing = rng.random(count) < 0.6
        local = rng.choice(self.recorded, count)
        local[standing] = rng.choice(self.built_in, standing.sum())
        flipped = rng.random(count) < 0.5
        order = [*range(5), *range(9, 13), *range(5, 9), *range(16, 19), *range(13, 16)]
        local[flipped] = local[flipped][:, order] * np.outer([-1, 1, 1], [-1, 1, 1])
        for arm in (slice(0, 4), slice(4, 8)):
            bones = slice(Bone.L_CLAVICLE + arm.start, Bone.L_CLAVICLE + arm.stop)
            sources = self.street_arms[:, arm], self.built_in[:, bones], self.recorded[:, bones]
            choice = rng.choice(4, count, p=[0.35, 0.25, 0.1, 0.3])
            for number, source in enumerate(sources):
                chosen = standing & (choice == number)
                local[chosen, bones] = rng.choice(source, chosen.sum())

        noise = rng.normal(size=(count, len(Bone), 3)) * _JITTER[:, None]
        noise[:, [Bone.L_FOREARM, Bone.R_FOREARM]] *= 0.5
        noise[:, Bone.NECK : Bone.HEAD + 1, 1] += rng.normal(0, 13, (count, 1))
        noise[:, [Bone.L_FOOT, Bone.R_FOOT], 0] += rng.choice([0, 0, 15, 30], (count, 1))  # heels
        local = local @ Rotation.from_rotvec(noise.reshape(-1, 3), degrees=True).as_matrix().reshape(local.shape)
        views = [rng.normal(0, 22, count), rng.normal(180, 25, count), rng.uniform(0, 360, count)]
        yaw = np.choose(rng.choice(3, count, p=[0.3, 0.25, 0.45]), views)
        return euler("yx", np.column_stack([yaw, rng.normal(3, 4, count)]))[:, None] @ to_global(local)
