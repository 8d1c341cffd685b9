"""The papers' own figures, on DeepFashion."""

from manikin.evaluation.metrics import Scores


def _table(names: str, rows: dict[str, tuple[float, ...]]) -> dict[str, Scores]:
    return {title: dict(zip(names.split(), values, strict=True)) for title, values in rows.items()}


_UMFUSE_1 = _table("ssim psnr lpips fid", {
    "umfuse 1_view": (0.716, 17.16, 0.204, 13.52),
    "umfuse closest_view": (0.729, 17.88, 0.181, 13.15),
    "umfuse 2_views": (0.730, 17.96, 0.179, 12.16),
    "umfuse 3_views": (0.737, 18.32, 0.168, 12.00),
})  # fmt: skip
_HUMANMOE_A = _table("fid clip_score ssim pose_distance semantic_intersection", {
    "guidance all": (21.64, 0.261, 0.826, 1.50, 0.943),
    "guidance without_pose": (22.71, 0.255, 0.817, 1.62, 0.943),
    "guidance without_text": (26.30, 0.231, 0.811, 1.46, 0.944),
    "guidance without_text_pose": (25.63, 0.230, 0.809, 1.52, 0.943),
})  # fmt: skip
_HUMANMOE_B = _table("fid clip_score ssim lpips", {
    "guidance joint_1_text_0": (26.47, 0.228, 0.803, 0.075),
    "guidance joint_3_text_0": (24.06, 0.230, 0.808, 0.074),
    "guidance joint_5_text_0": (24.50, 0.231, 0.808, 0.074),
    "guidance joint_7_text_0": (24.91, 0.231, 0.808, 0.074),
    "guidance joint_3_text_1": (23.79, 0.239, 0.813, 0.072),
    "guidance joint_3_text_3": (21.64, 0.261, 0.826, 0.067),
    "guidance joint_3_text_5": (21.27, 0.260, 0.820, 0.068),
    "guidance joint_3_text_7": (21.04, 0.262, 0.818, 0.069),
})  # fmt: skip
PUBLISHED = {
    **_UMFUSE_1,
    **_HUMANMOE_A,
    **_HUMANMOE_B,
    "mixmatch joint": {"fid": 14.71},
    "humanmoe without_experts": _HUMANMOE_A["guidance all"] | _HUMANMOE_B["guidance joint_3_text_3"],
}
