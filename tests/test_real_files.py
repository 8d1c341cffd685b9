"""The files that people have give the clean file's result, or one line that says what is wrong."""

import io
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageFilter, ImageOps

from manikin import DONORS, EXAMPLE, InputError, NoPersonError, Pose
from manikin.core.parsing import PALETTE, Label
from manikin.core.window import mask_box
from manikin.formats.parsing_maps import read_mask, read_parsing
from manikin.formats.pictures import parsing_image, read_photo
from manikin.formats.skeleton import draw_skeleton

FRONT = Image.open(EXAMPLE[0])
SMALL = FRONT.resize((128, 192))


def saved(image, path, kind=None, **options):
    image.save(path, kind, **options)
    return path


@pytest.fixture(scope="module")
def reading(manikin):
    return manikin.read(FRONT)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
def test_a_photo_is_known_by_its_content(tmp_path, kind):
    if kind == "HEIF":
        pytest.importorskip("pillow_heif").register_heif_opener()
    path = saved(SMALL, tmp_path / "фото 写真 1.png", kind, **{"quality": 95} if kind != "TIFF" else {})
    assert np.abs(read_photo(path).pixels.astype(int) - SMALL).mean() < 2


def test_heic_without_its_extra_names_it(tmp_path, monkeypatch):
    monkeypatch.setattr("manikin.formats.pictures._readable", lambda: ["JPEG"])
    (path := tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    with pytest.raises(InputError, match=r"manikin\[heic\]"):
        read_photo(path)


def test_a_wide_gamut_profile_is_honoured(tmp_path):
    """sRGB's profile with its red and green primaries exchanged is as far from sRGB as any."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    other = srgb.replace(b"rXYZ", b"_XYZ").replace(b"gXYZ", b"rXYZ").replace(b"_XYZ", b"gXYZ")
    path = saved(Image.fromarray(np.asarray(SMALL)[..., [1, 0, 2]]), tmp_path / "a.png", icc_profile=other)
    assert np.abs(read_photo(path).pixels.astype(int) - SMALL).max() <= 2


@pytest.mark.parametrize("size", [(700, 700), (1280, 720), (301, 903), (2000, 1500)])
def test_no_shape_of_photo_is_stretched(manikin, reading, size):
    zoom = 0.45 if size[0] == 2000 else min(size[1] / 768, size[0] / 512)
    scene, person = Image.new("RGB", size, FRONT.getpixel((5, 300))), ImageOps.scale(FRONT, zoom)
    scene.paste(person, corner := ((size[0] - person.width) // 3, (size[1] - person.height) // 2))
    found = manikin.read(scene)
    assert not found.notes
    np.testing.assert_allclose((mask_box(found.parsing > 0) - corner) / zoom, mask_box(reading.parsing > 0), atol=12)


def test_of_several_people_the_largest_is_taken(manikin):
    scene = Image.new("RGB", (1000, 768), FRONT.getpixel((5, 300)))
    scene.paste(ImageOps.scale(Image.open(DONORS["sweater"]), 0.8), (0, 140))
    scene.paste(FRONT, (480, 0))
    first, second = (manikin.read(scene, which=which) for which in (1, 2))
    assert first.pose.points[0, 0] > 700 and "2 people. Took the largest" in first.notes[0]
    assert second.pose.points[0, 0] < 300 and not second.parsing[:, 480:].any()
    with pytest.raises(InputError, match="from 1 to 2"):
        manikin.read(scene, which=3)


@pytest.mark.parametrize("openpose", [False, True])
def test_a_skeleton_picture_is_a_pose(manikin, reading, tmp_path, openpose):
    pose = Pose(reading.pose.points[:18], np.arange(18) != 16, (512, 768))
    picture = draw_skeleton(pose, pose.size)
    if openpose:  # each joint has the colour of the one before
        hsv = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV)
        hsv[..., 0] = (hsv[..., 0].astype(int) + 170) % 180
        picture = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)
    for finger in range(5):  # a hand, with its thin lines and blue dots
        cv2.line(picture, (60, 500), tip := (30 + 15 * finger, 550), (255, 50 * finger, 0), 2)
        cv2.circle(picture, tip, 4, (0, 0, 255), -1)
    for image in (
        Image.fromarray(picture),
        saved(Image.fromarray(picture), tmp_path / "a.jpg", quality=95, subsampling=0),
    ):
        found = manikin.load_pose(image, (64, 64))
        assert found.size == pose.size and (found.known == pose.known).all()
        np.testing.assert_allclose(found.points[pose.known], pose.points[pose.known], atol=2.5)


def test_of_two_skeletons_the_larger_is_taken(manikin, reading):
    picture = sum(draw_skeleton(reading.pose.moved(zoom, x, None), (900, 768)) for zoom, x in ((1, 0), (0.7, (500, 0))))
    found = manikin.load_pose(Image.fromarray(np.dstack([picture, 255 * picture.any(2)]).astype(np.uint8)), (64, 64))
    assert found.points[found.known, 0].max() < 400 and "several people" in found.notes[0]


@pytest.mark.parametrize("form", ["palette", "grey", "rgb", "rgba", "requantised", "grey as rgb"])
def test_every_form_of_a_map(reading, tmp_path, form):
    labels, image = reading.parsing, parsing_image(reading.parsing)
    forms = {
        "palette": image,
        "grey": Image.fromarray(labels),
        "rgb": image.convert("RGB"),
        "rgba": Image.fromarray(
            np.dstack([np.where(labels[..., None], PALETTE[labels], 77), 255 * (labels > 0)]).astype(np.uint8)
        ),
        "requantised": image.convert("RGB").quantize(),
        "grey as rgb": Image.fromarray(labels).convert("RGB"),
    }
    assert (read_parsing(saved(forms[form], tmp_path / "a.png")) == labels).all()


def test_a_soft_or_resized_map_gains_no_class(reading):
    colours = parsing_image(reading.parsing).convert("RGB")
    colours.save(lossy := io.BytesIO(), "JPEG", quality=90)
    soft = colours.filter(ImageFilter.GaussianBlur(1.2)), Image.fromarray(reading.parsing).resize((768, 1152), 2)
    for image in (*soft, colours.resize((768, 1152)).quantize(64), Image.open(lossy)):
        labels = read_parsing(image, size=(512, 768))
        assert (labels == reading.parsing).mean() > 0.99 and set(np.unique(labels)) <= set(np.unique(reading.parsing))


@pytest.mark.parametrize(("scheme", "indices"), [("atr", [0, 4, 6, 11, 15]), ("lip", [0, 5, 9, 13, 15])])
def test_other_parsers_labels(scheme, indices):
    expected = [Label.BACKGROUND, Label.TOP, Label.PANTS, Label.FACE, Label.SKIN]
    assert read_parsing(Image.fromarray(np.uint8([indices])), scheme)[0].tolist() == expected
    assert read_parsing(Image.new("RGB", (4, 4), (0, 0, 128)), "atr")[0, 0] == Label.TOP


def test_bad_maps(reading):
    colours = PALETTE[reading.parsing]
    colours[300:330, 240:270] = 200, 0, 200
    with pytest.raises(InputError, match="#c800c8"):
        read_parsing(Image.fromarray(colours))
    with pytest.raises(InputError, match="class 22"):
        read_parsing(Image.new("L", (4, 4), 22), "atr")
    with pytest.raises(InputError, match="not the shape"):
        read_parsing(parsing_image(reading.parsing), size=(768, 512))


def test_every_form_of_a_mask():
    mask = np.zeros((192, 128), np.uint8)
    mask[40:90, 30:80] = 255
    strokes = Image.fromarray(np.dstack([0 * mask] * 3 + [mask]))
    erased = Image.fromarray(np.dstack([np.asarray(SMALL), ~mask]))
    for image in (
        Image.fromarray(mask > 0),
        Image.fromarray(mask).convert("RGBA"),
        strokes,
        erased,
        Image.fromarray(np.dstack([0 * mask] * 3 + [~mask])),
        Image.fromarray(np.dstack([mask] * 3 + [np.pad(np.full((180, 116), 255, np.uint8), 6)])),
        strokes.resize((256, 384), 0),
    ):
        assert (read_mask(image, (128, 192)) == mask / 255).all()
    assert read_mask(Image.fromarray(mask).filter(ImageFilter.BoxBlur(2)), (128, 192))[60, 30] == pytest.approx(0.6)
    with pytest.raises(InputError, match="marks nothing"):
        read_mask(Image.new("L", (128, 192)), (128, 192))


def test_a_garment_laid_flat_is_nobody(manikin, reading):
    shirt = np.where((reading.parsing == Label.TOP)[..., None], np.asarray(FRONT), np.uint8(255))
    with pytest.raises(NoPersonError):
        manikin.read(Image.fromarray(shirt[100:400]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generate x --pose nobody.json", "No person found in nobody.json"),
        ("generate x --pose huge.json", "huge.json is over 10 MB"),
        ("generate x --parsing text.png", "text.png is not a picture"),
        ("generate x --size 20000x20000", "Cannot make a picture"),
        ("generate x --weights pickled", "Cannot load the weights in pickled"),
        ("generate x --weights later", "Upgrade Manikin"),
        ("edit cut.png --component face", "Cannot read cut.png"),
        ("edit speck.png --component face", "speck.png is too small"),
        ("edit bomb.png --component face", "bomb.png has over 100 megapixels"),
        ("edit speck.png --mask out.png --prompt red", "one of the inputs"),
        ("repose" + " speck.png" * 33 + " --pose walk", "32 photos"),
    ],
)
def test_one_line_and_no_damage(cli, arguments, message):
    Path("nobody.json").write_text(json.dumps({"people": []}))
    Path("huge.json").write_bytes(b" " * (10**7 + 1))
    Path("text.png").write_text("text")
    Path("cut.png").write_bytes(saved(SMALL, Path("cut.png")).read_bytes()[:900])
    SMALL.resize((8, 12)).save("speck.png")
    if "bomb" in arguments:
        Image.new("1", (11000, 11000)).save("bomb.png")
    for name, version in (("pickled", 1), ("later", 2)):
        Path(name, "lifter").mkdir(parents=True)
        Path(name, "lifter/config.json").write_text(json.dumps({"format_version": version}))
        Path(name, "lifter/model.safetensors").write_bytes(b"\x80\x04cos\nsystem\n.")
    Path("out.png").write_text("old")
    status, output, errors = cli(*arguments.split(), "-o", "out.png")
    assert (status, output, errors.count("\n"), Path("out.png").read_text()) == (1, "", 1, "old") and message in errors


def test_limits_are_checked_before_torch_loads(tmp_path):
    Image.new("1", (10001, 10000)).save(tmp_path / "a.png")
    code = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules)); import manikin.__main__"
    run = subprocess.run(
        [sys.executable, "-c", code, "edit", "a.png", "--component", "face", "-o", "b.png"],
        cwd=tmp_path,
        capture_output=True,
    )
    assert (run.returncode, run.stdout.strip()) == (1, b"False") and b"100 megapixels" in run.stderr


def test_a_full_disk_leaves_the_old_file(cli, monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    Path("out.png").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", full)
    status, _, errors = cli("poses", "-o", "out.png")
    assert status == 1 and "No space left" in errors and [path.read_text() for path in Path().iterdir()] == ["old"]


def test_the_first_run_needs_the_network_and_later_ones_do_not(cli, manikin, monkeypatch):
    from huggingface_hub import constants

    from manikin.humanmoe.text import MiniLM, minilm

    minilm()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert cli("read", EXAMPLE[0], "-o", ".")[0] == 0 and MiniLM().embed(["red"]).shape == (1, 384)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", "empty")
    status, _, errors = cli("read", EXAMPLE[0], "-o", ".")
    assert (status, errors.count("\n")) == (1, 1) and "Go online" in errors
