"""Bake the two rigs in `manikin/assets`. Needs `pip install --no-deps anny==0.6.2`."""

from dataclasses import asdict, replace

import numpy as np
from makehuman import BODY_VERTICES, full_rig, group, part_shares, spread, unroll
from remesh import decimate, onto_hull, smooth
from safetensors.numpy import save_file
from scipy.spatial import KDTree

from manikin.body.charts import to_uv
from manikin.body.mesh import grid_faces
from manikin.body.postures import POSTURES, euler, posture_turns
from manikin.body.raster import rasterise
from manikin.body.rig import LANDMARKS, LOOSENESS, Bone, Rig, blend_turns, rotate, skin, unit, vertex_normals
from manikin.core.files import ASSETS
from manikin.core.parsing import Part, among
from manikin.core.pose import Joint
from manikin.imaging.ops import ramp

RINGS, SPOKES = 36, 40
UNIT = 0.02


def hidden_in_head(rig: Rig) -> np.ndarray:
    """(V,) the mouth's and eyes' cavities, which no outside view shows."""
    head = rig.points - rig.points[LANDMARKS][Joint.NOSE]
    seen = rig.weights[:, Bone.HEAD] < 0.5
    eyes = head[np.concatenate([group("helper-l-eye"), group("helper-r-eye")])]
    for yaw in range(0, 360, 45):
        for pitch in (-50, 0, 50):
            view = head @ euler("yx", [yaw, pitch]).T * [1000, 1000, 1] + [300, 300, 0]
            fragments = rasterise(view[rig.faces], (600, 600))
            depth = fragments.image(fragments.interpolate(view[rig.faces][..., 2:]), -9)[..., 0]
            x, y = view[:, :2].astype(int).clip(0, 599).T
            seen |= view[:, 2] > depth[y, x] - 0.001
    return ~seen | (KDTree(eyes).query(head)[0] < 0.004)


def smoothed(rig: Rig, strength: np.ndarray, steps: int) -> Rig:
    """Smooth the surface and its shape controls alike."""
    stacked = np.concatenate([rig.points[None], rig.shapes]).swapaxes(0, 1)
    result = smooth(stacked.reshape(len(stacked), -1), rig.faces, strength, steps).reshape(stacked.shape)
    return replace(rig, points=result[:, 0], shapes=result[:, 1:].swapaxes(0, 1))


def dressed(rig: Rig) -> Rig:
    """The body with its cavities closed, its torso smoothed as cloth smooths it, and its feet in shoes."""
    shares, joints, bare = part_shares(rig.weights), rig.points[LANDMARKS], rig.points
    ears = KDTree(joints[[Joint.L_EAR, Joint.R_EAR]]).query(bare)[0]
    torso = shares[:, Part.TORSO] * ramp(bare[:, 1], joints[Joint.NECK, 1], joints[Joint.NECK, 1] - 0.1)
    tip = bare[among(rig.part, Part.L_FOOT), 2].max()
    feet = shares[:, [Part.L_FOOT, Part.R_FOOT]].sum(1)
    toes = feet * ramp(bare[:, 2], tip - 0.085, tip - 0.07)
    rig = smoothed(rig, 1.0 * hidden_in_head(rig), 400)
    rig = smoothed(rig, ramp(ears, 0.055, 0.04), 150)
    rig = smoothed(rig, torso**2, 50)
    rig = smoothed(rig, shares[:, [Part.L_LEG, Part.R_LEG, Part.L_ARM, Part.R_ARM]].sum(1), 3)
    rig = smoothed(rig, toes, 1500)
    points = rig.points.copy()
    for part in (Part.L_FOOT, Part.R_FOOT):
        foot = (np.arange(len(points)) < BODY_VERTICES) & (shares[:, part] > 0.5)
        cloud = np.concatenate([bare[foot], bare[foot & (toes > 0)] + [0, 0.008, 0]])
        x, y, z = points[foot].T
        axis = np.column_stack([0 * x + x.mean(), 0 * y + y.min() + 0.02, z.clip(z.min() + 0.05, tip - 0.1)])
        for _ in range(12):
            points = smooth(points, rig.faces, foot * (0.1 + 0.9 * toes), 12)
            points[foot] += ramp(feet[foot, None], 0.5, 1) * (onto_hull(points[foot], axis, cloud) - points[foot])
    for joint, part in (
        (Joint.L_WRIST, Part.L_HAND),
        (Joint.R_WRIST, Part.R_HAND),
        (Joint.L_HEEL, Part.L_FOOT),
        (Joint.R_HEEL, Part.R_FOOT),
    ):
        points -= 0.06 * shares[:, part, None] * (points - joints[joint])  # hm08's are large for its height
    return replace(rig, points=points, weights=smooth(rig.weights, rig.faces, 1 - shares[:, Part.HEAD], 5))


def compact(rig: Rig) -> Rig:
    """The body with few, even triangles; finer on the face and hands."""
    to_nose = np.linalg.norm(rig.points - rig.points[LANDMARKS][Joint.NOSE], axis=1)
    edge = np.interp(to_nose, [0.04, 0.11, 0.3], [0.005, 0.008, 0.014])
    edge[among(rig.part, Part.L_HAND, Part.R_HAND)] = 0.0052
    edge[among(rig.part, Part.L_FOOT, Part.R_FOOT)] = 0.011
    kept, faces = np.unique(decimate(rig.points, rig.faces, edge), return_inverse=True)
    kept = np.concatenate([kept, np.arange(len(rig.points))[LANDMARKS]])
    rig = replace(rig.subset(kept), faces=faces.reshape(-1, 3))
    # Fine detail survives smoothing where the full mesh is dense, as on the chest.
    chest = ramp(rig.points[:, 2], 0.05, 0.1) * ramp(
        np.abs(rig.points[:, 1] - rig.points[LANDMARKS][Joint.NECK, 1] + 0.15), 0.12, 0.06
    )
    rig = smoothed(rig, chest * (rig.part == Part.TORSO), 14)
    # Lids and lips would fold over in the atlas, and a photo supplies them anyway.
    joints = rig.points[LANDMARKS]
    lips = joints[Joint.NOSE] + np.array([[x, -0.036, -0.022] for x in (-0.015, 0, 0.015)])
    folds = KDTree([*joints[[Joint.L_EYE, Joint.R_EYE]], *lips]).query(rig.points)[0]
    rig = smoothed(rig, ramp(folds, 0.026, 0.017), 5)
    # What is left of the mouth's cavity would gape in profile.
    x, y, z = (rig.points - joints[Joint.NOSE]).T
    mouth = (np.abs(x) < 0.024) & (np.abs(y + 0.035) < 0.0065) & (z > -0.12)
    rig = smoothed(rig, 1.0 * mouth, 300)
    x, _, z = (rig.points - joints[Joint.NOSE]).T
    return replace(rig, points=rig.points + np.outer(mouth * (-0.0045 - 28 * x**2 - z).clip(0), [0, 0, 1]))


def with_skirt(rig: Rig) -> Rig:
    """Add a tube from the waist to the floor. Each half follows its leg, so a stride spreads it."""
    turns = posture_turns(rig, POSTURES["stand"])
    standing = rig.posed(np.zeros(1), turns)
    trunk = among(rig.part, Part.TORSO, Part.L_LEG, Part.R_LEG)
    height = np.linspace(0.11, standing[:, 1].min() + 0.02, RINGS).repeat(SPOKES)
    angle = np.tile(np.arange(SPOKES) * 2 * np.pi / SPOKES, RINGS)
    hips = standing[trunk & (np.abs(standing[:, 1] + 0.03) < 0.16)]
    axis = np.stack([0 * height, height.clip(-0.07), 0 * height + hips[:, 2].mean()], 1)
    outward = np.stack([np.sin(angle), 0 * angle, np.cos(angle)], 1)
    tube = onto_hull(axis + outward, axis, hips) + outward * np.interp(height, [0, 0.11], [0.006, -0.012])[:, None]
    tube[:, 1] = height
    tube[:, 2] -= 0.03 * ramp(height, -0.2, -0.5)  # the calves lie behind the hips

    nearest = np.flatnonzero(trunk)[KDTree(standing[trunk]).query(tube, 24)[1]]
    left, knee = 0.5 + 0.5 * np.sin(angle), standing[LANDMARKS][Joint.L_KNEE, 1]
    shin, hanging = ramp(height, knee + 0.08, knee - 0.15), ramp(height, 0.02, -0.2)
    weights = rig.weights[nearest].mean(1) * (1 - hanging[:, None])
    for thigh, share in ((Bone.L_THIGH, left * hanging), (Bone.R_THIGH, (1 - left) * hanging)):
        weights[:, thigh] += share * (1 - shin)
        weights[:, thigh + 1] += share * shin
    unturn = np.linalg.inv(blend_turns(weights, turns))
    points = rotate(unturn, tube - skin(0 * tube, rig.pivots, weights, turns))

    first = len(rig.points) - len(Joint)
    grid = first + np.arange(RINGS * SPOKES).reshape(RINGS, SPOKES)
    faces = grid_faces(np.column_stack([grid, grid[:, 0]]))
    shapes = [smooth(s, faces - first, 1, 20) for s in rig.shapes[:, nearest].mean(2)]
    where = [first] * len(points)
    return replace(
        rig,
        points=np.insert(rig.points, where, points, 0),
        shapes=np.insert(rig.shapes, where, np.stack(shapes), 1),
        weights=np.insert(rig.weights, where, weights, 0),
        part=np.insert(rig.part, where, Part.SKIRT),
        faces=np.concatenate([rig.faces, faces]),
    )


def with_charts(figure: Rig, full: Rig) -> tuple[Rig, Rig]:
    """Give both rigs their surface coordinates, and the figure's faces their places in the atlas."""
    shares = part_shares(figure.weights)
    shares[figure.part == Part.SKIRT] = np.eye(len(Part))[Part.SKIRT]
    face_part = shares[figure.faces].sum(1).argmax(1)
    along, angle = unroll(spread(figure))
    extents = [along[figure.faces[face_part == part], part] for part in list(Part)[1:]]
    low, high = np.array([(0, 1)] + [(extent.min(), extent.max()) for extent in extents]).T

    corner = figure.faces, face_part[:, None]
    turn = angle[corner]
    turn += 2 * np.pi * ((np.ptp(turn, axis=1, keepdims=True) > np.pi) & (turn < 0))  # faces across the seam
    uv = to_uv(corner[1], ((along - low) / (high - low))[corner], turn)

    def labelled(rig: Rig) -> Rig:
        along, angle = unroll(spread(rig))
        own = np.arange(len(rig.part)), rig.part
        share = ((along - low) / (high - low))[own].clip(0, 1)
        return replace(rig, surface=np.stack([share, np.cos(angle[own]), np.sin(angle[own])], 1))

    return replace(labelled(figure), uv=uv), labelled(full)


def with_looseness(rig: Rig) -> Rig:
    """Add the controls that stand hair and clothes off the body."""
    points, joints, along = rig.points, rig.points[LANDMARKS], rig.surface[:, 0]
    normals = unit(smooth(vertex_normals(points, rig.faces), rig.faces, 1, 12))
    skirt = rig.part == Part.SKIRT
    shares = part_shares(rig.weights) * ~skirt[:, None]
    torso, head = shares[:, Part.TORSO], shares[:, Part.HEAD]
    arms, legs, feet = (shares[:, part : part + 2].sum(1) for part in (Part.L_ARM, Part.L_LEG, Part.L_FOOT))
    y, (eye, neck, hip) = points[:, 1], joints[[Joint.L_EYE, Joint.NECK, Joint.L_HIP], 1]
    ear_z = joints[Joint.L_EAR, 2]

    def bands(values: np.ndarray, knots: list[float]) -> list[np.ndarray]:
        return [np.interp(values, knots, row) for row in np.eye(len(knots))]

    def outwards(amount: np.ndarray) -> np.ndarray:
        return UNIT * amount[:, None] * normals

    skull = head * np.interp(y, eye + np.array([-0.11, -0.05, 0.02, 0.1]), [0, 1, 1, 0])
    seat, waist, chest, collar = (torso * b for b in bands(y, [hip, hip + 0.17, neck - 0.12, neck + 0.04]))
    sideways = np.array([1, 0, 0])
    # Long hair fills the hollow between the skull and the shoulders.
    nape = (head + torso > 0.5) & (y > neck - 0.1) & (y < eye + 0.03)
    cloud = points[(head + torso > 0.5) & (y > neck - 0.14) & (np.abs(points[:, 0]) < 0.10)]
    axis = np.stack([0 * y, y, 0 * y + ear_z - 0.01], 1)[nape]
    curtain = np.zeros_like(points)
    curtain[nape] = onto_hull(points[nape], axis, cloud) - points[nape]
    curtain *= ((curtain * normals).sum(1) > 0)[:, None] * ramp(points[:, 2], ear_z + 0.03, ear_z - 0.01)[:, None]

    curtain = smooth(curtain, rig.faces, 1, 3)

    controls = [
        outwards(head * ramp(y, eye + 0.02, eye + 0.08)),
        outwards(skull * ramp(points[:, 2], ear_z + 0.06, ear_z + 0.01)) * sideways,
        outwards(skull * ramp(points[:, 2], ear_z, ear_z - 0.05)) * [0, 1, 1],
        UNIT
        * (head * np.interp(y, eye + np.array([0.03, 0.05, 0.07]), [0, 1.6, 0]))[:, None]
        * unit(normals * [1, 0, 1]),
        curtain,
        *(outwards(amount) for amount in (0.6 * collar, chest, waist, seat)),
        *(outwards(amount) * sideways for amount in (chest, waist)),
        *(outwards(arms * band) for band in bands(along, [0.15, 0.55, 0.9])),
        *(outwards(legs * band) for band in bands(along, [0.2, 0.5, 0.72, 0.95])),
        outwards(0.5 * feet),
        *(
            outwards(skirt * band) * [1, 0, 0.7] * gain
            for band, gain in zip(bands(along, [0, 0.14, 0.35, 0.6, 1])[1:], (1, 1.5, 2, 2.5), strict=True)
        ),
    ]
    # The skirt's top edge moves with the waist that it hangs from.
    below = KDTree(points[torso > 0.5]).query(points[skirt])[1]
    for control in controls[LOOSENESS.index("collar") : LOOSENESS.index("upper_sleeve")]:
        control[skirt] = control[torso > 0.5][below] * ramp(along[skirt], 0.3, 0.1)[:, None]
    shapes = np.stack(
        [smooth(c, rig.faces, 1, 1 if name == "brim" else 4) for name, c in zip(LOOSENESS, controls, strict=True)]
    )
    shapes[:, LANDMARKS] = 0
    still = np.zeros((len(LOOSENESS), *rig.pivots.shape))
    return replace(
        rig, shapes=np.concatenate([rig.shapes, shapes]), pivot_shapes=np.concatenate([rig.pivot_shapes, still])
    )


def save(rig: Rig, name: str) -> None:
    types = {"shapes": np.float16, "weights": np.float16, "surface": np.float16, "faces": np.int32, "part": np.uint8}
    arrays = {key: np.ascontiguousarray(a, types.get(key, np.float32)) for key, a in asdict(rig).items()}
    save_file(arrays, ASSETS / f"{name}.safetensors", {"format_version": "1"})


if __name__ == "__main__":
    hm08 = full_rig()
    figure, hm08 = with_charts(with_skirt(compact(dressed(hm08))), hm08)
    save(with_looseness(figure), "figure")
    save(hm08, "hm08")
