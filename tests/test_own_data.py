"""Small trees in the layouts of the data sets, from preparing to the papers' tables."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from manikin import DONORS, EXAMPLE
from manikin.core.parsing import Label
from manikin.data import prepare_portraits
from manikin.data.layouts import open_catalogue
from manikin.data.portraits import Portrait, portrait_paths
from manikin.evaluation.layouts import ABLATIONS
from manikin.evaluation.published import PUBLISHED
from manikin.formats.pictures import parsing_image
from manikin.training import recipes

SHOTS = dict(zip(("1_front", "2_side", "3_back", "7_additional"), (*EXAMPLE, EXAMPLE[0]), strict=True))


@pytest.fixture(scope="module")
def readings(manikin):
    return {path: manikin.read(path) for path in EXAMPLE}


@pytest.fixture(scope="module")
def in_shop(tmp_path_factory, readings):
    root = tmp_path_factory.mktemp("in_shop")
    for split, number in (("train", 1), ("test", 2)):
        (folder := root / f"img/WOMEN/Tees_Tanks/id_0000000{number}").mkdir(parents=True)
        names, rows = [], ["name:keypoints_y:keypoints_x"]
        for shot, path in [*SHOTS.items(), ("6_flat", EXAMPLE[0])]:
            ImageOps.pad(Image.open(path), (256, 256), color="white").save(folder / f"05_{shot}.jpg", quality=95)
            x, y = (
                (readings[path].pose.points[:18] / 3 + (2.67, 0)).astype(int).T
                if "flat" not in shot
                else np.full((2, 18), -1)
            )
            names.append(f"fashionWOMENTees_Tanksid0000000{number}05_{shot.replace('_', '')}.jpg")
            rows.append(f"{names[-1]}: {y.tolist()}: {x.tolist()}")
        (root / f"{split}.lst").write_text("\n".join(names))
        (root / f"fasion-resize-annotation-{split}.csv").write_text("\n".join(rows))
    return root


@pytest.fixture(scope="module")
def multimodal(tmp_path_factory, readings):
    root, reading = tmp_path_factory.mktemp("multimodal"), readings[EXAMPLE[0]]
    for name in ("images", "segm", "keypoints"):
        (root / name).mkdir()
    names = [f"MEN-Tees_Tanks-id_{number:08d}-01_1_front" for number in (1, 2, 14)]
    points = np.full((21, 2), -1)
    points[[7, 8]] = reading.pose.points[[2, 5]] * (750 / 512, 1101 / 768)
    for name in names:
        Image.open(EXAMPLE[0]).resize((750, 1101)).save(root / f"images/{name}.jpg")
        labels = np.where(reading.parsing == Label.TOP, np.uint8(Label.OUTER), reading.parsing)
        parsing_image(labels).resize((750, 1101)).save(root / f"segm/{name}_segm.png")
    (root / "captions.json").write_text(json.dumps({f"{name}.jpg": "His jacket is yellow." for name in names}))
    (root / "keypoints/keypoints_loc.txt").write_text(
        "\n".join(f"{n}.jpg {' '.join(map(str, points.ravel()))}" for n in names)
    )
    return root


@pytest.fixture
def no_siglip(monkeypatch):
    """SigLIP is 813 MB. The slow tests use it; here every choice is the first."""

    class First:
        def __init__(self, side):
            self.side = side

        def pictures(self, pictures):
            return pictures

        def choose(self, picture, choices, noun="", lead=0):
            return next(iter(choices))

    monkeypatch.setattr(prepare_portraits, "SigLIP", First)


def test_in_shop_tuples_and_joints(in_shop, readings):
    catalogue = open_catalogue(in_shop)
    train, test = (list(catalogue.tuples(side)) for side in (False, True))
    assert (len(catalogue.items), len(train), len(test)) == (8, 4 * (3 + 6 + 6), 4)
    assert all(item.outfit == each.target.outfit and item is not each.target for each in train for item in each.sources)
    assert test == list(catalogue.tuples(True)) != list(catalogue.tuples(True, seed=1))
    expected = readings[EXAMPLE[0]].pose.points[:18] / 3 + (128 - 256 / 3, 0)
    np.testing.assert_allclose(catalogue.items[0].example().joints[:18, :2], expected, atol=1)


def test_in_shop_from_the_download_to_table_1(cli, in_shop, tiny_clip):
    assert cli("prepare", "umfuse", "--data", in_shop, "-o", "tuples", "--count", 2, "--preset", "tiny")[0] == 0
    rows = list(csv.DictReader(Path("tuples/tuples-train.csv").read_text().splitlines()))
    assert len(rows) == 60 and rows[0]["source1"] == rows[0]["source3"] != rows[0]["target"]
    assert (
        cli("train", "umfuse", "--data", "tuples", "-o", "run", "--preset", "tiny", "--steps", 1, "--batch", 2)[0] == 0
    )

    status, output, _ = cli(
        "evaluate",
        "umfuse",
        "mixmatch",
        "--data",
        in_shop,
        "--weights",
        "run",
        "--tuples",
        2,
        "--sheets",
        "s",
        "-o",
        "a.json",
    )
    scores = json.loads(Path("a.json").read_bytes())
    assert status == 0 and "published 18.32" in output and "fid 14.71" in output
    assert (
        scores["umfuse 3_views"]["psnr"] > 17
        and "fid" not in scores["mixmatch joint"]
        and "dino_fid" in scores["mixmatch joint"]
    )
    assert scores["method"]["umfuse"]["reference_set"] == "4 photos of the training split"
    assert Path("s/umfuse.html").read_text().count("<img") == 10

    theirs = "evaluate", "umfuse", "--data", in_shop, "--outputs", "s/umfuse/1_view"
    assert cli(*theirs, "--tuples", 2, "-o", "b.json")[0] == 0
    assert json.loads(Path("b.json").read_bytes())["umfuse outputs"] == scores["umfuse 1_view"]
    assert "lack tuple" in cli(*theirs)[2]


def test_multimodal_from_the_download_to_its_table(cli, multimodal, no_siglip, tiny_clip):
    tested = [item for item in open_catalogue(multimodal).items if item.test]
    assert cli("prepare", "humanmoe", "--data", multimodal, "-o", "people")[0] == 0
    portrait = Portrait.read((paths := portrait_paths(Path("people")))[0])
    assert len(paths) == 3 - len(tested) == 2 and Label.OUTER in portrait.layout.labels
    assert {"yellow plain jacket", "His jacket is yellow."} <= set(map(str, portrait.phrases))

    assert (
        cli("evaluate", "humanmoe", "--data", multimodal, "--clip", tiny_clip, "--clip", tiny_clip, "-o", "a.json")[0]
        == 0
    )
    scores = json.loads(Path("a.json").read_bytes())["humanmoe with_experts"]
    assert scores["ssim"] > 0.7 and scores["manikin_pose_distance"] < 8 and -1 <= scores["clip_score"] <= 1


def test_tables_a_and_b_stand_beside_the_published_ones(cli, multimodal, no_siglip, monkeypatch):
    assert {f"guidance {row}" for row in ABLATIONS} <= set(PUBLISHED)
    monkeypatch.setattr("manikin.evaluation.papers.ABLATIONS", {row: ABLATIONS[row] for row in ("all", "without_text")})
    status, output, _ = cli("evaluate", "guidance", "--data", multimodal, "-o", "a.json")
    scores = json.loads(Path("a.json").read_bytes())
    assert status == 0 and "published 0.811" in output
    assert scores["guidance all"]["ssim"] != scores["guidance without_text"]["ssim"]


def test_a_plain_folder_skips_bad_files_and_resumes(cli):
    for outfit, photos in {
        "train/one": EXAMPLE[::2],
        "train/two": [DONORS["dress"]],
        "test/two": [DONORS["sweater"]],
    }.items():
        Path("shop", outfit).mkdir(parents=True)
        for photo in photos:
            shutil.copy(photo, Path("shop", outfit))
    Path("shop/train/one/broken.jpg").write_text("not a photo")
    assert {item.outfit: item.test for item in open_catalogue(Path("shop")).items} == {"one": False, "two": True}
    command = "prepare", "umfuse", "--data", "shop", "-o", "tuples", "--preset", "tiny"
    status, _, errors = cli(*command)
    made = {path: path.stat().st_mtime_ns for path in Path("tuples").glob("*.npy")}
    assert (status, len(made), errors.count("skipped")) == (0, 4, 1) and "broken.jpg" in errors
    lost = max(made)
    lost.unlink()
    assert cli(*command)[0] == 0
    assert [path for path, time in made.items() if path.stat().st_mtime_ns != time] == [lost]
    assert cli("prepare", "perception", "--data", "shop", "-o", "crops", "--count", 2)[0] == 0
    assert len(np.load(next(Path("crops").glob("*.npy")))) == 2


def test_umfuse_has_the_published_schedules():
    seen, joint = (recipes._published(stage, 2400) for stage in ("visibility", "joint"))
    assert seen == {"optimiser": "adam", "batch": 32, "learning_rate": 1e-4, "steps": 3 * 2400 // 32}
    assert joint == {"optimiser": "adam", "batch": 24, "learning_rate": 3e-4, "steps": 10 * 2400 // 24}


@pytest.mark.slow
def test_umfuses_paper_preset_takes_a_real_step(cli, in_shop, monkeypatch):
    monkeypatch.setitem(recipes.OBJECTIVES, "paper", recipes.OBJECTIVES["default"])  # VGG-19 needs torchvision
    assert cli("prepare", "umfuse", "--data", in_shop, "-o", "tuples", "--count", 2, "--preset", "paper")[0] == 0
    assert (
        cli("train", "umfuse", "--data", "tuples", "-o", "run", "--preset", "paper", "--steps", 1, "--batch", 2)[0] == 0
    )
    losses = json.loads(Path("run/umfuse/log.jsonl").read_text())
    assert np.isfinite(list(losses.values())).all() and losses["l1"] > 0
    assert cli("repose", EXAMPLE[0], "--pose", "walk", "--weights", "run", "-o", "a.png")[0] == 0
