"""A small network that guesses a 3D pose from 2D joints, from which each fit starts."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.body.rig import Bone
from manikin.core.pose import Joint, Pose
from manikin.core.weights import Model


@dataclass(frozen=True, kw_only=True)
class LifterConfig:
    width: int = 384
    blocks: int = 3


def encode_joints(points: np.ndarray, known: np.ndarray, depth: np.ndarray | None) -> np.ndarray:
    """(..., J, 2) joints, (..., J) flags and depths -> the lifter's input, free of place and scale."""
    weights = known / known.sum(-1, keepdims=True)
    centred = (points - (weights[..., None] * points).sum(-2, keepdims=True)) * known[..., None]
    spread = np.sqrt((weights * np.square(centred).sum(-1)).sum(-1))[..., None, None] + 1e-9
    # The face and the feet turn within a few pixels, so each joint is also given relative to a neighbour.
    neighbour = [1, 8, 5, 2, 3, 1, 5, 6, 11, 8, 9, 1, 11, 12, 0, 0, 0, 0, 10, 18, 13, 20, 4, 7]
    gain = np.array([4] + [2] * 13 + [10] * 4 + [6] * 6)[:, None]
    steps = (centred - centred[..., neighbour, :]) * (known & known[..., neighbour])[..., None] * gain
    depth = np.zeros(known.shape) if depth is None else 5 * depth * known
    columns = centred / spread, steps / spread, known[..., None], depth[..., None]
    return np.concatenate(columns, -1, dtype=np.float32).reshape(*known.shape[:-1], -1)


class Lifter(Model):
    name = "lifter"
    config_class = LifterConfig

    def __init__(self, config: LifterConfig) -> None:
        super().__init__(config)
        width = config.width
        self.embed = nn.Linear(6 * len(Joint), width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width))
            for _ in range(config.blocks)
        )
        self.to_turns = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 6 * len(Bone)))

    def forward(self, joints: Tensor) -> Tensor:
        """(N, 6 J) from `encode_joints` -> (N, B, 3, 3) rotations in camera space."""
        x = self.embed(joints)
        for block in self.blocks:
            x = x + block(x)
        first, second = self.to_turns(x).float().unflatten(1, (len(Bone), 2, 3)).unbind(2)
        first = F.normalize(first, dim=2)
        third = F.normalize(first.cross(second, dim=2), dim=2)
        return torch.stack([first, third.cross(first, dim=2), third], 3)

    @torch.inference_mode()
    def lift(self, pose: Pose) -> np.ndarray:
        """(B, 3, 3) rotations for one pose. The network is too small to gain from any device but the CPU."""
        # It knows upright people only, so one who lies or hangs is stood up first.
        hips = [joint for joint in (Joint.L_HIP, Joint.R_HIP) if pose.known[joint]]
        x, y = pose.points[hips].mean(0) - pose.points[Joint.NECK] if hips and pose.known[Joint.NECK] else (0, 1)
        roll = Rotation.from_rotvec([0, 0, np.arctan2(x, y) * (abs(x) > y)]).as_matrix()
        joints = encode_joints(pose.points @ roll[:2, :2].T, pose.known, pose.depth)
        return roll @ self(torch.from_numpy(joints)[None])[0].double().numpy()
