import json

import numpy as np
import pytest
from PIL import Image, ImageCms

from manikin import InputError, NoPersonError, WeightsError
from manikin.body.lifter import Lifter
from manikin.core.pose import Joint
from manikin.core.weights import find_weights
from manikin.formats.keypoints import encode_pose, read_pose
from manikin.formats.pictures import read_photo, write_picture

POINTS = np.random.default_rng(0).uniform(20, 180, (18, 2)).round()
POINTS[Joint.NECK] = POINTS[[Joint.L_SHOULDER, Joint.R_SHOULDER]].mean(0)
PAIRS = ["EYE", "EAR", "SHOULDER", "ELBOW", "WRIST", "HIP", "KNEE", "ANKLE"]
COCO = POINTS[[Joint.NOSE, *(Joint[f"{side}_{name}"] for name in PAIRS for side in "LR")]]


def flat(points, confidence=1):
    return np.column_stack([points, np.full(len(points), confidence)]).ravel().tolist()


def openpose(*bodies, **canvas):
    return {"people": [{"pose_keypoints_2d": flat(body), "face_keypoints_2d": None} for body in bodies], **canvas}


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "pose.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_pose(path, (200, 400))

    return load


@pytest.mark.parametrize(
    ("content", "size"),
    [
        (openpose(POINTS), None),
        (openpose(np.vstack([POINTS[:8], [(5, 5)], POINTS[8:], np.full((6, 2), 9)])), None),
        (openpose(POINTS / 4, POINTS), None),
        ([openpose(POINTS, canvas_width=300, canvas_height=500)], (300, 500)),
        ([openpose(POINTS / (300, 500), canvas_width=300, canvas_height=500)], (300, 500)),
        (openpose(POINTS / (200, 400)), (200, 400)),
        ({"annotations": [{"keypoints": flat(COCO, 2)}], "images": [{"width": 640, "height": 480}]}, (640, 480)),
        ([{"image_id": 1, "keypoints": flat(COCO, 0.9)}], None),
        ({"keypoints": flat(COCO, 2)}, None),
        ([{"keypoints": flat(COCO), "score": 0.9}, {"keypoints": flat(2 * COCO), "score": 0.01}], None),
        (
            {
                "annotations": [{"image_id": 7, "keypoints": flat(COCO)}, {"image_id": 8, "keypoints": flat(2 * COCO)}],
                "images": [{"id": 8, "width": 9, "height": 9}, {"id": 7, "width": 640, "height": 480}],
            },
            (640, 480),
        ),
        (b"\xef\xbb\xbf" + json.dumps(openpose(POINTS)).encode(), None),
    ],
    ids=[
        "18",
        "25",
        "largest",
        "dwpose",
        "units",
        "bare-units",
        "coco",
        "coco-results",
        "coco-one",
        "doubtful",
        "two-images",
        "bom",
    ],
)
def test_every_pose_format_gives_the_same_joints(load, content, size):
    pose = load(content)
    np.testing.assert_allclose(pose.points[:18], POINTS)
    assert pose.known[:18].all()
    assert pose.size == size


def test_missing_joints_stay_missing_through_a_file(load):
    content = openpose(POINTS, canvas_width=300, canvas_height=500)
    content["people"][0]["pose_keypoints_2d"][12:15] = 0, 0, 0
    pose = load(encode_pose(load(content)))
    assert np.flatnonzero(~pose.known[:18]).tolist() == [Joint.R_WRIST]
    assert pose.size == (300, 500)


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (openpose(), NoPersonError),
        ([], NoPersonError),
        (openpose(0 * POINTS), NoPersonError),
        (openpose(POINTS[:12]), InputError),
        (openpose(POINTS + 500, canvas_width=99, canvas_height=99), InputError),
        ({"hello": 1}, InputError),
        (b"{not json", InputError),
        (b"\xff\xd8\xff\xe0", InputError),
    ],
)
def test_bad_pose_files_are_named(load, content, error):
    with pytest.raises(error, match=r"pose\.json"):
        load(content)


def test_photos_come_upright_and_on_white(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 255, (6, 4, 4), np.uint8)
    pixels[..., 3], pixels[0, :, 3] = 255, 0
    exif = Image.Exif()
    exif[0x0112] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.fromarray(np.rot90(pixels)).save(tmp_path / "a.png", exif=exif, icc_profile=profile)
    photo = read_photo(tmp_path / "a.png")
    np.testing.assert_allclose(photo.pixels[1:], pixels[1:, :, :3], atol=1)
    assert (photo.pixels[0] == 255).all()


def test_sixteen_bit_grey_is_scaled_not_clipped():
    assert (read_photo(Image.fromarray(np.full((4, 4), 100 * 257, np.uint16))).pixels == 100).all()


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp"])
def test_outputs_are_marked_as_ai_made(tmp_path, suffix):
    write_picture(Image.new("RGB", (8, 8)), path := tmp_path / f"a.{suffix}")
    assert b"compositeWithTrainedAlgorithmicMedia" in Image.open(path).info["xmp"]
    assert list(tmp_path.iterdir()) == [path]


def test_damaged_later_or_absent_weights_are_refused(tmp_path):
    with pytest.raises(WeightsError, match="holds no weights"):
        find_weights(tmp_path)
    Lifter.load().save(tmp_path)
    (tmp_path / "lifter/model.safetensors").write_bytes(b"nonsense")
    with pytest.raises(WeightsError, match="Cannot load"):
        Lifter.load(tmp_path)
    (tmp_path / "lifter/config.json").write_text('{"format_version": 2}')
    with pytest.raises(WeightsError, match="Upgrade"):
        Lifter.load(tmp_path)
