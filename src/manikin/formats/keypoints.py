"""Pose files: OpenPose (18 or 25 joints), DWPose and ComfyUI, and COCO-17."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, PositiveInt, TypeAdapter, ValidationError

from manikin.core.errors import InputError, NoPersonError
from manikin.core.pose import FEWEST_JOINTS, OPENPOSE_JOINTS, Joint, Pose, Size, several_in

MAX_JSON = 10_000_000
_LAYOUTS = {  # for each count of points, the file's index of each of our joints; -1 if it has none
    17: [0, -1, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3],
    18: list(range(18)),
    25: [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 22, 24, 19, 21],
}


class _Body(BaseModel):
    numbers: list[FiniteFloat | None] | None = Field(validation_alias=AliasChoices("pose_keypoints_2d", "keypoints"))
    image_id: int | str | None = None
    score: FiniteFloat = 1


class _Canvas(BaseModel):
    id: int | str | None = None
    width: PositiveInt | None = Field(None, validation_alias=AliasChoices("canvas_width", "width"))
    height: PositiveInt | None = Field(None, validation_alias=AliasChoices("canvas_height", "height"))


class _Frame(_Canvas):
    bodies: list[_Body] = Field(validation_alias=AliasChoices("people", "annotations"))
    images: list[_Canvas] = []


_FILE: TypeAdapter[Any] = TypeAdapter(_Frame | list[_Body] | list[_Frame] | _Body)


def check_json(path: Path) -> None:
    if path.stat().st_size > MAX_JSON:
        raise InputError(f"{path} is over {MAX_JSON // 10**6} MB. Split it into smaller files.")


def read_pose(path: Path, default_size: Size) -> Pose:
    try:
        check_json(path)
        return parse_pose(json.loads(path.read_bytes()), default_size, str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its path.") from error
    except (ValueError, RecursionError) as error:
        raise _unknown(str(path)) from error


def _unknown(name: str) -> InputError:
    return InputError(f"{name} is not an OpenPose, DWPose or COCO keypoint file. Save the pose in one of those forms.")


def parse_pose(data: object, default_size: Size, name: str) -> Pose:
    """The largest person of the first frame. Units of 0 to 1 with no canvas span `default_size`."""
    try:
        content = _FILE.validate_python(data)
    except ValidationError as error:
        raise _unknown(name) from error
    bodies, size = content if isinstance(content, list) else [content], None
    canvases: list[_Canvas] = []
    if bodies and isinstance(frame := bodies[0], _Frame):
        canvases, bodies = frame.images or [frame], frame.bodies
    bodies = [body for body in bodies if body.numbers and body.image_id == bodies[0].image_id]
    for canvas in canvases:
        if canvas.width and canvas.height and (len(canvases) == 1 or (bodies and canvas.id == bodies[0].image_id)):
            size = canvas.width, canvas.height
    surest = max((body.score for body in bodies), default=0)
    poses = [_pose(body.numbers, size, default_size, name) for body in bodies if body.score >= surest / 2]
    if not any(pose.extent for pose in poses):
        raise NoPersonError(f"No person found in {name}. A pose needs at least {FEWEST_JOINTS} joints.")
    pose = max(poses, key=lambda pose: pose.extent)
    if size and not pose.within(size).any():
        raise InputError(f"The pose in {name} lies outside its canvas. Check the file's canvas size.")
    return replace(pose, notes=(several_in(name),) * (sum(each.extent > 0 for each in poses) > 1))


def _pose(numbers: list[float | None], size: Size | None, default_size: Size, name: str) -> Pose:
    if (layout := _LAYOUTS.get(len(numbers) / 3)) is None:  # type: ignore[call-overload]
        raise InputError(
            f"{name} has {len(numbers)} numbers for a body. Give x, y and confidence of 17, 18 or 25 joints."
        )
    given = np.array([*numbers, 0, 0, 0], float).reshape(-1, 3)[layout + [-1] * (len(Joint) - len(layout))]
    known = np.isfinite(given).all(1) & (given[:, 2] > 0.05) & (given[:, :2] != 0).any(1) & (given[:, :2] != -1).any(1)
    points, confidence = (np.where(known[:, None], given[:, :2], 0), np.where(known, given[:, 2].clip(0.3, 1), 0))
    shoulders = [Joint.L_SHOULDER, Joint.R_SHOULDER]
    if known[shoulders].all() and not known[Joint.NECK]:
        points[Joint.NECK], confidence[Joint.NECK] = points[shoulders].mean(0), confidence[shoulders].min()
    if np.abs(points).max() < 4:  # no body is that few pixels across
        size = size or default_size
        points = points * size
    return Pose(points, confidence, size)


def pose_frame(pose: Pose) -> dict[str, Any]:
    """OpenPose's 18 joints in pixels, with the canvas as ComfyUI writes it. Unknown joints are zeros."""
    rows = np.column_stack([pose.points, pose.confidence]) * pose.known[:, None]
    frame: dict[str, Any] = {
        "version": 1.3,
        "people": [{"pose_keypoints_2d": (rows[:OPENPOSE_JOINTS].round(3) + 0).ravel().tolist()}],
    }
    if pose.size:
        frame["canvas_width"], frame["canvas_height"] = pose.size
    return frame


def encode_pose(pose: Pose) -> bytes:
    return json.dumps(pose_frame(pose)).encode() + b"\n"
