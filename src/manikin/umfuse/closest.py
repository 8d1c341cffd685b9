"""The closest view: the baseline that re-poses from the one photo whose pose is most like the target's."""

import numpy as np

from manikin.core.pose import OPENPOSE_JOINTS, Joint, Pose

_SIGMA = np.array([0.026, 1, *[0.079, 0.072, 0.062] * 2, *[0.107, 0.087, 0.089] * 2, 0.025, 0.025, 0.035, 0.035])


def similarity(source: Pose, target: Pose, rescale: bool = False) -> float:
    """COCO's object keypoint similarity, once the source is turned and shifted onto the target, unmirrored."""
    shared = np.flatnonzero((source.known & target.known)[:OPENPOSE_JOINTS])
    if len(shared := shared[shared != Joint.NECK]) < 3:
        return 0.0
    # As complex numbers about their centres, a turn and a scaling are one factor.
    ours, theirs = ((points - points.mean(0)) @ [1, 1j] for points in (source.points[shared], target.points[shared]))
    factor = np.vdot(ours, theirs) / (np.vdot(ours, ours) + 1e-9) + 1e-12
    gaps = np.abs(ours * (factor if rescale else factor / abs(factor)) - theirs)
    area = np.ptp(target.points[target.known], axis=0).prod() + 1e-9
    return float(np.exp(-(gaps**2) / (2 * area * (2 * _SIGMA[shared]) ** 2)).mean())


def closest(sources: list[Pose], target: Pose, rescale: bool = False) -> int:
    return int(np.argmax([similarity(source, target, rescale) for source in sources]))
