import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from manikin import EXAMPLE
from manikin.body.postures import POSTURES
from manikin.core.parsing import PALETTE, Label
from manikin.evaluation import baselines, bench
from manikin.humanmoe.config import PRESETS as HUMANMOE
from manikin.umfuse.config import PRESETS as UMFUSE

FRONT, SIDE, BACK = EXAMPLE


def files():
    return sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())


def test_help_loads_nothing_heavy():
    code = "import sys, manikin.apps.cli; print({'torch', 'numpy', 'cv2', 'pydantic', 'gradio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_repose_and_explain(cli):
    assert cli("repose", FRONT, BACK, "--pose", "walk", "-o", "out.png", "--explain", "map.png") == (0, "out.png\n", "")
    assert Image.open("out.png").size == (512, 768)
    colours = [colour for _, colour in sorted(Image.open("map.png").getcolors(), reverse=True)]
    assert colours[:2] == [(0, 0, 0), (255, 0, 0)]


def test_several_poses_go_to_a_folder(cli):
    status, _, errors = cli("repose", FRONT, "--pose", "wave", "--pose", "back", "-o", "poses", "--size", "128x192")
    assert (status, files()) == (0, ["poses/back.png", "poses/wave.png"])
    assert errors.startswith("note: back.png") and "from the back" in errors


def test_outputs_carry_no_exif(cli):
    exif = Image.Exif()
    exif[0x010F] = "Secret Camera"
    Image.open(FRONT).save("photo.jpg", exif=exif)
    assert cli("repose", "photo.jpg", "--pose", "walk", "-o", "out.jpg")[0] == 0
    assert b"Secret" not in Path("out.jpg").read_bytes()


def test_read_goes_on_past_a_bad_photo_and_its_joints_are_a_pose(cli):
    Path("broken.jpg").write_bytes(FRONT.read_bytes()[:3000])
    status, _, errors = cli("read", "broken.jpg", BACK, "-o", "read")
    assert status == 1 and "broken.jpg" in errors
    parsing = Image.open("read/back.parsing.png")
    assert parsing.size == (512, 768) and parsing.getpalette()[:72] == PALETTE.ravel().tolist()
    assert parsing.getpixel((256, 250)) == Label.TOP
    frame = json.loads(Path("read/back.pose.json").read_bytes())
    assert (frame["canvas_width"], len(frame["people"][0]["pose_keypoints_2d"])) == (512, 54)

    assert cli("repose", BACK, "--pose", "read/back.pose.json", "-o", "same.png")[0] == 0
    assert np.abs(np.asarray(Image.open("same.png"), int) - Image.open(BACK)).mean() < 1


def test_read_does_not_overwrite_a_namesake(cli):
    Image.open(BACK).save("front.png")
    status, _, errors = cli("read", FRONT, "front.png", "-o", ".")
    assert status == 1 and "would overwrite" in errors
    assert Label.FACE in np.asarray(Image.open("front.parsing.png"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["me.jpg", "wall.png", "--pose", "walk", "-o", "out.png"], "No person found in wall.png"),
        (["me.jpg", "--pose", "walk", "--pose", "wall.png", "-o", "out"], "No person found in wall.png"),
        (["gone.jpg", "--pose", "walk", "-o", "out.png"], "gone.jpg"),
        (["me.jpg", "--pose", "walk", "-o", "me.jpg"], "one of the inputs"),
        (["me.jpg", "--pose", "walk", "-o", "out.png", "--explain", "out.png"], "Two outputs"),
        (["me.jpg", "--pose", "walk", "-o", "out.bmp"], ".png, .jpg or .webp"),
        (["me.jpg", "--pose", "walk", "-o", "out.jpg", "--background", "transparent"], "cannot be transparent"),
        (["me.jpg", "--pose", "walk", "--pose", "back", "-o", "out.png"], "must be a folder"),
        (["me.jpg", "--pose", "walk", "-o", "me.jpg/out.png"], "Cannot write"),
        (["me.jpg", "--pose", "walk", "-o", "out.png", "--device", "tpu"], "no device 'tpu'"),
    ],
)
def test_errors_are_one_line_and_write_nothing(cli, arguments, message):
    shutil.copy(FRONT, "me.jpg")
    Image.new("RGB", (300, 400), "grey").save("wall.png")
    status, output, errors = cli("repose", *arguments)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert message in errors
    assert files() == ["me.jpg", "wall.png"] and Path("me.jpg").read_bytes() == FRONT.read_bytes()


def test_poses_lists_and_draws(cli):
    status, output, _ = cli("poses", "-o", "poses.png")
    assert status == 0 and [line.split()[0] for line in output.splitlines()] == list(POSTURES)
    assert len(POSTURES) >= 12 and np.asarray(Image.open("poses.png")).std() > 10
    cli("poses", "-o", "each")
    assert len(files()) == len(POSTURES) + 1


def test_bench_never_writes_over_a_photo(cli):
    shutil.copy(FRONT, "me.jpg")
    assert cli("bench", "me.jpg", "-o", "me.jpg")[0] != 0
    assert Path("me.jpg").read_bytes() == FRONT.read_bytes()


def test_bench_reports_its_figures(cli, monkeypatch):
    blocks = {"down_block_types": ("DownBlock2D",) * 4, "up_block_types": ("UpBlock2D",) * 4, "layers_per_block": 1}
    monkeypatch.setattr(baselines, "SD_15", blocks | {"block_out_channels": (32,) * 4, "cross_attention_dim": 8})
    small = {"coder_widths": (8,) * 4, "stem": 8, "down": (8, 8), "up": (8,), "layers": (1, 1)}
    base = replace(HUMANMOE["paper"]["base"], size=(64, 64), **small)
    monkeypatch.setitem(HUMANMOE, "paper", {"base": base, "edit": base})
    monkeypatch.setitem(UMFUSE, "paper", UMFUSE["tiny"])
    monkeypatch.setattr(bench, "POSTURES", ["walk"])
    monkeypatch.setattr(bench, "_usual", lambda job: bench.timed(job)[0])
    assert cli("bench", FRONT, "--size", "64x96", "-o", "bench.json")[0] == 0
    figures = json.loads(Path("bench.json").read_bytes())
    assert min(figures["bench"][name] for name in ("capture_s", "pose_s", "generate_s", "peak_memory_gb")) > 0
    assert 3 < figures["stage: synthesis"]["parameters_m"] < 4
    ratio = figures["baselines"]["stable_diffusion_s"] / figures["bench"]["pose_s"]
    assert figures["times as fast as Stable Diffusion"]["pose"] == ratio
