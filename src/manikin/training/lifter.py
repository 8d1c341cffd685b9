"""The lifter learns from projections of random poses, with the gaps and noise of real keypoints."""

from pathlib import Path

import numpy as np
from PIL import Image
from torch import Tensor, nn

from manikin.body.camera import flatten
from manikin.body.lifter import encode_joints
from manikin.body.preview import draw_figure
from manikin.body.rig import BUILD, LANDMARKS, load_rig
from manikin.core.pose import FACE_JOINTS, OPENPOSE_JOINTS, Joint
from manikin.data.poses import PoseSampler
from manikin.imaging.sheet import contact_sheet
from manikin.training.feed import Batch


class LifterTask:
    critic: nn.Module | None = None

    def __init__(self, root: Path) -> None:
        self.poses = PoseSampler(root)

    def batch(self, size: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        turns = self.poses.sample(size, rng)
        joints = load_rig().skeleton.posed(rng.normal(0, 0.6, (size, len(BUILD))), turns)[:, LANDMARKS]
        noise = np.where(np.isin(np.arange(len(Joint)), FACE_JOINTS), 0.005, 0.014)[:, None]
        points = flatten(joints) + rng.normal(size=(size, len(Joint), 2)) * noise * rng.uniform(0.3, 1.5, (size, 1, 1))
        # Labellers put hips and shoulders nearer together or further apart than the rig does.
        for pair, breadth in (
            ([Joint.L_HIP, Joint.R_HIP], (0.75, 1.2)),
            ([Joint.L_SHOULDER, Joint.R_SHOULDER], (0.85, 1.1)),
        ):
            middle = points[:, pair].mean(1, keepdims=True)
            points[:, pair] = middle + (points[:, pair] - middle) * rng.uniform(*breadth, (size, 1, 1))

        def chance(share: float) -> np.ndarray:
            return rng.random((size, 1)) < share

        framing, height = rng.random((size, 1)), points[..., 1]
        known = (framing > 0.35) | (height < rng.uniform(-0.3, 0.6, (size, 1)))
        known &= (framing < 0.88) | (height > rng.uniform(-0.35, -0.1, (size, 1)))
        from_file = chance(0.5)
        known[:, OPENPOSE_JOINTS:] &= ~(from_file & chance(0.8))
        hidden = joints[:, FACE_JOINTS, 2] < joints[:, [Joint.L_EAR, Joint.R_EAR], 2].mean(1, keepdims=True) - 0.025
        known[:, FACE_JOINTS] &= ~(hidden & from_file & chance(0.6))
        known[:, FACE_JOINTS] &= ~chance(0.03)
        known &= rng.random(known.shape) > 0.12 * chance(0.3)
        known |= known.sum(1, keepdims=True) < 4
        depth = joints[..., 2] - joints[:, [Joint.L_HIP, Joint.R_HIP], 2].mean(1, keepdims=True)
        depth = (depth * rng.uniform(0.6, 1, (size, 1)) + rng.normal(0, 0.04, depth.shape)) * ~from_file
        return {"joints": encode_joints(points, known, depth), "turns": turns.astype(np.float32)}

    def losses(self, model: nn.Module, batch: Batch) -> dict[str, Tensor]:
        # A distance, not its square, so that an ambiguous pose gets one answer and not a mean of two.
        return {"turns": (model(batch["joints"]) - batch["turns"]).flatten(2).norm(dim=2).mean()}

    def sheet(self, model: nn.Module, batch: Batch) -> Image.Image:
        rows = batch["turns"][:8], model(batch["joints"][:8])
        return contact_sheet([[draw_figure(turns) for turns in row.cpu().numpy()] for row in rows], height=256)
