"""Whatever is thrown at the readers gives a value or an InputError, and the geometry's maps undo one another."""

import contextlib
import json
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from manikin import InputError, Pose
from manikin.apps.batch.lines import from_file
from manikin.body.camera import Camera
from manikin.body.postures import euler
from manikin.body.rig import Bone, load_rig, to_global, to_local
from manikin.core.parsing import PALETTE, Label
from manikin.core.window import Window
from manikin.formats.keypoints import parse_pose, pose_frame
from manikin.formats.parsing_maps import read_parsing
from manikin.jobs.prompts import read_prompt
from manikin.jobs.vocabulary import BREAKS, CUTS, FABRICS, NEGATIONS, NOUNS, PEOPLE, SHADES

quickly = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def anything(*keys):
    leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(keys), inner)
    )


def floats(shape, low, high):
    return arrays(float, shape, elements=st.floats(low, high))


@quickly
@given(floats((18, 2), 5, 500), st.booleans())
def test_a_pose_survives_its_file_in_either_unit(points, relative):
    points[:2] = (5, 5), (400, 400)
    frame = pose_frame(Pose(points, np.ones(18), (512, 512)))
    body = frame["people"][0]
    body["pose_keypoints_2d"] = (
        (np.reshape(body["pose_keypoints_2d"], (18, 3)) / ((512, 512, 1) if relative else 1)).ravel().tolist()
    )
    np.testing.assert_allclose(parse_pose([frame], (9, 9), "it").points[:18], points, atol=1e-3)


@quickly
@given(
    anything("people", "keypoints", "annotations", "canvas_width")
    | st.fixed_dictionaries({"keypoints": st.lists(st.none() | st.floats(), min_size=51, max_size=51)})
)
def test_any_json_is_a_pose_or_refused(content):
    with contextlib.suppress(InputError):
        assert np.isfinite(parse_pose(content, (64, 64), "it").points).all()


@quickly
@given(arrays(np.uint8, (6, 5), elements=st.integers(0, len(Label) - 1)), st.integers(1, 4))
def test_a_map_survives_colour_and_enlarging(labels, zoom):
    large = PALETTE[labels].repeat(zoom, 0).repeat(zoom, 1)
    assert (read_parsing(Image.fromarray(large), size=(5, 6)) == labels).all()


@quickly
@given(arrays(np.uint8, st.sampled_from([(9, 9), (9, 9, 3), (1, 3, 4)])))
def test_any_picture_is_a_map_or_refused(pixels):
    with contextlib.suppress(InputError):
        assert read_parsing(Image.fromarray(pixels)).max() < len(Label)


@quickly
@given(
    st.sampled_from([{"job": "repose", "photos": ["a.jpg"], "pose": "walk"}, {"job": "generate"}, {"job": "read"}, {}]),
    st.dictionaries(
        st.sampled_from(["job", "out", "pose", "photos", "seed", "count", "background"]), anything("a"), max_size=2
    ),
)
def test_any_line_is_orders_or_an_error(tmp_path_factory, job, changes):
    path = Path(tmp_path_factory.getbasetemp(), "jobs.jsonl")
    path.write_text(json.dumps(job | {"out": "a.png"} | changes))
    (line,) = from_file(path)
    assert bool(line.orders) != bool(line.error)


@quickly
@given(
    st.lists(
        st.sampled_from([*NOUNS, *CUTS, *FABRICS, *PEOPLE, *SHADES, *BREAKS, *NEGATIONS, "red", "with"] + ["red"] * 40)
    )
)
def test_known_words_in_any_order_are_read(words):
    assert all(np.isfinite(look.colours).all() for look in read_prompt(" ".join(words)).looks.values())


@quickly
@given(floats((5, 3), -1, 1), floats(2, -500, 500), st.floats(10, 5000))
def test_cameras_and_windows_undo_themselves(points, corner, scale):
    camera, window = Camera(scale, corner), Window(np.stack([corner, corner + scale]), (30, 70))
    np.testing.assert_allclose(camera.unproject(camera.project(points)), points, atol=1e-4)
    np.testing.assert_allclose(window.outward(window.inward(points[:, :2])), points[:, :2], atol=1e-6)


@quickly
@given(floats((len(Bone), 3), -180, 180))
def test_turns_undo_themselves_and_turn_the_figure_rigidly(angles):
    turns, skeleton = euler("xyz", angles), load_rig().skeleton
    np.testing.assert_allclose(to_global(to_local(turns)), turns, atol=1e-9)
    posed, turned = (skeleton.posed(np.zeros(1), each) for each in (turns, turns[0] @ turns))
    np.testing.assert_allclose(posed @ turns[0].T, turned, atol=1e-5)
