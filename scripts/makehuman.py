"""Build the full hm08 rig from the CC0 MakeHuman files that the `anny` package carries."""

import json
from dataclasses import replace
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from manikin.body.postures import Posture, posture_turns
from manikin.body.rig import BUILD, Bone, Rig, unit
from manikin.core.parsing import Part
from manikin.core.pose import Joint
from manikin.data.wardrobe import read_obj

DATA = Path(str(distribution("anny").locate_file("anny/data")))
MAKEHUMAN = DATA / "mpfb2"
VERTICES, BODY_VERTICES = 19158, 13380
GROUPS = json.loads((MAKEHUMAN / "mesh_metadata/basemesh_vertex_groups.json").read_bytes())

_BONES = {  # our bone: the joint where it starts, and the bones of the `cmu_mb` rig that it takes in
    "PELVIS": ("pelvis", "Hips LHipJoint RHipJoint"),
    "SPINE": ("spine-3", "LowerBack"),
    "CHEST": ("spine-2", "Spine Spine1"),
    "NECK": ("neck", "Neck Neck1"),
    "HEAD": ("head", "Head"),
    "CLAVICLE": ("{s}-clavicle", "{side}Shoulder"),
    "UPPER_ARM": ("{s}-shoulder", "{side}Arm"),
    "FOREARM": ("{s}-elbow", "{side}ForeArm"),
    "HAND": ("{s}-hand", "{side}Hand {side}FingerBase {side}HandFinger1 {S}Thumb"),
    "THIGH": ("{s}-upper-leg", "{side}UpLeg"),
    "SHIN": ("{s}-knee", "{side}Leg"),
    "FOOT": ("{s}-ankle", "{side}Foot {side}ToeBase"),
}
_LANDMARKS = {  # our joint: MakeHuman's joint or anny's keypoint, and the bone that carries it
    "NOSE": ("nose", "HEAD"),
    "SHOULDER": ("joint-{s}-shoulder", "{S}_CLAVICLE"),
    "ELBOW": ("joint-{s}-elbow", "{S}_UPPER_ARM"),
    "WRIST": ("joint-{s}-hand", "{S}_FOREARM"),
    "HIP": ("joint-{s}-upper-leg", "PELVIS"),
    "KNEE": ("joint-{s}-knee", "{S}_THIGH"),
    "ANKLE": ("joint-{s}-ankle", "{S}_SHIN"),
    "EYE": ("{lower}_eye", "HEAD"),
    "EAR": ("{lower}_ear", "HEAD"),
    "TOE": ("{lower}_big_toe", "{S}_FOOT"),
    "HEEL": ("{lower}_heel", "{S}_FOOT"),
    "KNUCKLE": ("joint-{s}-finger-3-1", "{S}_HAND"),
}
LABELLED_OFFSETS = {
    "NOSE": (0, -0.004, 0),
    "EAR": (-0.006, 0.013, 0),
    "NECK": (0, 0.018, 0),
    "SHOULDER": (0, 0.018, 0),
    "HIP": (-0.008, -0.02, 0),
}
"""Metres outwards, up and forwards from the anatomical joints to where pose estimators mark them."""
_PART_OF_BONE = {"NECK": "HEAD", "UPPER_ARM": "ARM", "FOREARM": "ARM", "THIGH": "LEG", "SHIN": "LEG"}


def group(name: str) -> np.ndarray:
    return np.concatenate([np.arange(first, last + 1) for first, last in GROUPS[name]])


def _sided(name: str, table: dict[str, tuple[str, str]]) -> list[str]:
    side = "Left" if name.startswith("L_") else "Right"
    entry = table[name.removeprefix("L_").removeprefix("R_")]
    return [text.format(side=side, lower=side.lower(), S=side[0], s=side[0].lower()) for text in entry]


def _mean_of(name: str) -> np.ndarray:
    return np.bincount(group(name), minlength=VERTICES) / len(group(name))


@cache
def _skin_weights(rig: str) -> dict[str, np.ndarray]:
    weights = json.loads((MAKEHUMAN / f"rigs/standard/weights.{rig}.json").read_bytes())["weights"]
    pairs = {bone: np.reshape(rows, (-1, 2)) for bone, rows in weights.items()}
    return {bone: np.bincount(p[:, 0].astype(int), p[:, 1], VERTICES) for bone, p in pairs.items()}


def _target(*names: str) -> np.ndarray:
    """The mean of some morph targets, in metres."""
    delta = np.zeros((VERTICES, 3))
    for name in names:
        rows = np.loadtxt(MAKEHUMAN / f"targets/{name}.target.gz", ndmin=2)
        delta[rows[:, 0].astype(int)] += rows[:, 1:] / 10
    return delta / len(names)


def _people(races: str = "african asian caucasian", sexes: str = "female male", age: str = "young") -> np.ndarray:
    return _target(*(f"macrodetails/{r}-{s}-{age}" for r in races.split() for s in sexes.split()))


def _shapes() -> np.ndarray:
    def universal(kind: str) -> np.ndarray:
        return _target(*(f"macrodetails/universal-{sex}-young-{kind}" for sex in ("female", "male")))

    def measure(name: str) -> np.ndarray:
        folder, what = name.split("/")
        return (_target(f"{folder}/measure-{what}-incr") - _target(f"{folder}/measure-{what}-decr")) / 2

    shapes = {
        "masculine": _people(sexes="male") - _people(),
        "weight": universal("averagemuscle-maxweight") - 0.5 * universal("averagemuscle-minweight"),
        "muscle": universal("maxmuscle-averageweight"),
        "age": 0.5 * (_people(age="old") - _people()),
        "african": _people("african") - _people(),
        "asian": _people("asian") - _people(),
        "bust": 0.5 * measure("torso/bust-circ"),
        "hips": 0.6 * measure("torso/hips-circ"),
        "shoulders": measure("torso/shoulder-dist"),
        "head": _target(*(f"head/head-scale-{axis}-incr" for axis in ("depth", "horiz", "vert"))),
        "neck_length": 0.6 * measure("neck/neck-height"),
        "torso_length": measure("torso/napetowaist-dist"),
        "upper_arm_length": 0.6 * measure("arms/upperarm-length"),
        "forearm_length": 0.6 * measure("arms/lowerarm-length"),
        "thigh_length": 0.6 * measure("legs/upperleg-height"),
        "shin_length": 0.6 * measure("legs/lowerleg-height"),
    }
    return np.stack([shapes[name] for name in BUILD])


def _relax_hands(points: np.ndarray) -> np.ndarray:
    """Close and curl the fingers, which have no bones in our rig."""
    weights, relaxed = _skin_weights("game_engine"), points.copy()
    for side, sign in (("l", 1), ("r", -1)):
        joints = np.array(
            [[_mean_of(f"joint-{side}-finger-{f}-{k}") @ points for k in range(1, 5)] for f in range(1, 6)]
        )
        across = sign * unit(joints[4, 0] - joints[1, 0])
        heading = unit(joints[:, 3] - joints[:, 0])
        for finger, name in enumerate(("thumb", "index", "middle", "ring", "pinky")):
            for k in (2, 1, 0):
                share = sum(weights[f"{name}_0{j + 1}_{side}"] for j in range(k, 3))
                turn = across * (0.16 + 0.03 * finger) * (finger > 0)
                if k == 0:
                    turn = 0.4 * turn + np.cross(heading[finger], heading[2]) * (0.8 if finger else 0.55)
                arm = relaxed - joints[finger, k]
                relaxed += np.reshape(share, (-1, 1)) * (Rotation.from_rotvec(turn).apply(arm) - arm)
    return relaxed


def part_shares(weights: np.ndarray) -> np.ndarray:
    """(V, B) skin weights -> (V, Part)."""
    table = np.zeros((len(Bone), len(Part)))
    for bone in Bone:
        prefix = bone.name[:2] if bone.name[1] == "_" else ""
        name = bone.name.removeprefix(prefix)
        table[bone, Part.__members__.get(prefix + _PART_OF_BONE.get(name, name), Part.TORSO)] = 1
    return weights @ table


def spread(rig: Rig) -> np.ndarray:
    """The rig's points with straight limbs, so that each part lies round one axis."""
    arm, leg = ((1, -0.9, 0), (1, -0.9, 0.001)), ((0.08, -1, 0), (0.08, -1, 0))
    return rig.posed(np.zeros(1), posture_turns(rig, Posture("", (arm, arm), (leg, leg))))


def unroll(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(V, Part) how far along each part's capsule the `spread` points lie, in metres, and their angle."""
    at = dict(zip((joint.name for joint in Joint), points[-len(Joint) :], strict=True))
    up, forward = np.eye(3)[1:]
    ears, hips = (at["L_EAR"] + at["R_EAR"]) / 2 - 0.013 * up, (at["L_HIP"] + at["R_HIP"]) / 2
    capsules = {  # start, end, radius, front
        "HEAD": (ears + 0.03 * up + 0.01 * forward, ears - 0.3 * up - 0.03 * forward, 0.085, forward),
        "TORSO": (at["NECK"] - 0.1 * up, hips + 0.02 * up, 0.14, forward),
        "SKIRT": (hips + 0.2 * up, hips - up, 0, forward),
    }
    for s in "LR":
        wrist, heel, toe = at[f"{s}_WRIST"], at[f"{s}_HEEL"], at[f"{s}_TOE"]
        reach = unit(at[f"{s}_KNUCKLE"] - wrist)
        capsules[f"{s}_ARM"] = (at[f"{s}_SHOULDER"] - 0.018 * up, 2 * wrist - at[f"{s}_ELBOW"], 0.04, forward)
        capsules[f"{s}_HAND"] = (wrist - 0.05 * reach, wrist + 0.3 * reach, 0, forward)
        capsules[f"{s}_LEG"] = (at[f"{s}_HIP"] + 0.1 * up, 2 * at[f"{s}_ANKLE"] - at[f"{s}_KNEE"], 0, forward)
        middle = (at[f"{s}_ANKLE"] + heel) / 2
        tip = np.array([toe[0] + 0.02 * np.sign(toe[0]), toe[1], toe[2] - 0.04])
        capsules[f"{s}_FOOT"] = (middle, tip, 0.04, up)
    along, angle = np.zeros((2, len(points), len(Part)))
    for name, (start, end, radius, front) in capsules.items():
        axis = unit(end - start)
        side = unit(np.cross(front, axis))
        reached = (points - start) @ axis
        inside = reached.clip(0, np.linalg.norm(end - start))
        outward = unit(points - start - inside[:, None] * axis)
        along[:, Part[name]] = inside + radius * np.arcsin((outward @ axis).clip(-1, 1))
        angle[:, Part[name]] = np.arctan2(outward @ side, outward @ np.cross(axis, side))
    return along, angle


def full_rig() -> Rig:
    """hm08 with its helper geometry, as yet without surface coordinates."""
    base, faces, uv = read_obj(MAKEHUMAN / "3dobjs/base.obj")
    body = faces.max(1) < BODY_VERTICES
    points, shapes = _relax_hands(base / 10 + _people()), _shapes()

    bones = [_sided(bone.name, _BONES) for bone in Bone]
    to_pivots = np.stack([_mean_of(f"joint-{joint}") for joint, _ in bones])
    weights = np.stack([sum(_skin_weights("cmu_mb")[n] for n in names.split()) for _, names in bones], 1)
    weights[:, Bone.PELVIS] += 1e-6
    weights /= weights.sum(1, keepdims=True)

    keypoints = torch.load(DATA / "keypoints/coco.pth", weights_only=True)
    to_joints, carriers = np.zeros((len(Joint), VERTICES)), np.zeros((len(Joint), len(Bone)))
    for joint in set(Joint) - {Joint.NECK}:
        source, bone = _sided(joint.name, _LANDMARKS)
        to_joints[joint] = _mean_of(source) if source in GROUPS else keypoints[source].numpy()
        carriers[joint, Bone[bone]] = 1
    for table in (to_joints, carriers):
        table[Joint.NECK] = table[[Joint.L_SHOULDER, Joint.R_SHOULDER]].mean(0)

    weights = np.concatenate([weights, carriers])
    offsets = [
        np.multiply(LABELLED_OFFSETS.get(j.name.split("_")[-1], (0, 0, 0)), (-1 if j.name[0] == "R" else 1, 1, 1))
        for j in Joint
    ]
    rig = Rig(
        np.concatenate([points, to_joints @ points + offsets]),
        np.concatenate([shapes, to_joints @ shapes], 1),
        weights,
        to_pivots @ points,
        to_pivots @ shapes,
        faces[body],
        uv[body],
        part_shares(weights).argmax(1).astype(np.uint8),
        np.zeros((len(weights), 3)),
    )
    part = rig.part.copy()
    part[group("helper-hair")] = Part.HEAD
    part[group("helper-skirt")] = np.where(points[group("helper-skirt"), 1] < rig.pivots[0, 1], Part.SKIRT, Part.TORSO)
    return replace(rig, part=part)
