import json
import os
import shutil
import signal
import threading
import time
import weakref
from pathlib import Path

import psutil
import pytest

from manikin import DONORS, EXAMPLE, Manikin
from manikin.apps.batch.ledger import Ledger
from manikin.apps.orders import Order

SMALL = {"size": "64x96", "method": "geometric"}
GENERATE = {"job": "generate", "prompt": "a <b>man</b> in a red shirt", "steps": 2, "experts": "none"}


def write(*jobs, path="shop/jobs.jsonl"):
    lines = [job if isinstance(job, str) else json.dumps(job) for job in jobs]
    Path(path).write_bytes(b"\xef\xbb\xbf" + "\r\n".join(lines).encode())


def repose(photo, pose, out):
    return {"job": "repose", "photos": [photo], "pose": pose, "out": out, **SMALL}


@pytest.fixture
def shop(cli):
    Path("shop").mkdir()
    shutil.copy(EXAMPLE[0], "shop/a.jpg")
    shutil.copy(DONORS["sweater"], "shop/b 人.jpg")
    return Path("shop")


def test_a_person_leaves_memory_after_their_last_job(cli, shop, monkeypatch):
    people, alive, capture = weakref.WeakSet(), [], Manikin.capture

    def counted(self, photos, **options):
        alive.append(len(people))
        people.add(person := capture(self, photos, **options))
        return person

    monkeypatch.setattr(Manikin, "capture", counted)
    shutil.copy(EXAMPLE[0], "shop/c.jpg")
    mix = {"job": "mix", "person": "c.jpg", "top": "a.jpg", "pose": "walk", "out": "3.png", **SMALL}
    write(mix, repose("a.jpg", "walk", "1.png"), repose("b 人.jpg", "walk", "2.png"))
    assert cli("batch", "shop/jobs.jsonl")[0] == 0
    assert alive == [0, 1, 1]  # the first stays as a donor, and the second goes


def test_a_job_file(cli, shop, monkeypatch):
    captured, capture = [], Manikin.capture
    monkeypatch.setattr(
        Manikin, "capture", lambda self, photos, **o: captured.append(photos) or capture(self, photos, **o)
    )
    jobs = [
        repose("a.jpg", "walk", "out/1.png"),
        "",
        "{not json",
        {"job": "mix", "person": "a.jpg", "top": "b 人.jpg", "pose": "back", "out": "out/2.webp", **SMALL},
        GENERATE | {"out": "out/3.png"},
        {"job": "edit", "photo": "out/3.png", "region": "top", "prompt": "blue", "out": "out/4.png"},
        repose("gone.jpg", "walk", "out/5.png"),
        repose("a.jpg", "back", "out/1.png"),
        repose("a.jpg", "walk", "b 人.jpg"),
        repose("a.jpg", "walk", "out/6.png") | {"colour": "red"},
        repose("a.jpg", ["wave", "side"], "out/more"),
    ]
    write(*jobs)
    status, output, errors = cli("batch", "shop/jobs.jsonl")
    assert (
        status == 1 and len(output.split()) == 6 and (shop / "b 人.jpg").read_bytes() == DONORS["sweater"].read_bytes()
    )
    assert sorted(int(line.split()[2][:-1]) for line in errors.splitlines() if line.startswith("error")) == [
        3,
        7,
        8,
        9,
        10,
    ]
    assert len(captured) == len(set(captured)) == 3
    page = (shop / "jobs.html").read_text("utf-8")
    assert page.index("line 3") < page.index("out/2.webp") < page.index("out/1.png")

    assert cli("batch", "shop/jobs.jsonl")[1] == ""
    (shop / "out/more/wave.png").unlink()
    jobs[4] |= {"seed": 1}
    write(*jobs)
    assert sorted(cli("batch", "shop/jobs.jsonl")[1].split()) == [
        "shop/out/3.png",
        "shop/out/4.png",
        "shop/out/more/wave.png",
    ]


def test_a_page_of_the_users_is_not_replaced(cli, shop):
    write(GENERATE | {"out": "a.png"})
    (shop / "jobs.html").write_text("mine")
    assert "not one" in cli("batch", "shop/jobs.jsonl")[2] and (shop / "jobs.html").read_text() == "mine"


def test_a_folder_of_outfits(cli, shop):
    for name in ("<i>one", "empty"):
        (shop / name).mkdir()
    (shop / "a.jpg").rename(shop / "<i>one/a.jpg")
    (shop / "<i>one/.DS_Store").touch()
    command = "batch", "shop", "--pose", "walk", "-o", "shop/done", "--size", "64x96"
    status, output, errors = cli(*command)
    assert (status, output) == (1, "shop/done/<i>one/walk.png\n") and "empty holds no photos" in errors
    assert "<i>" not in Path("shop/done/index.html").read_text()
    assert cli(*command)[1] == ""
    shutil.copy(EXAMPLE[2], shop / "<i>one/a.jpg")
    assert cli(*command)[1] == output


def test_ray_outlives_a_worker_and_draws_the_same(cli, shop):
    pytest.importorskip("ray")
    jobs = [repose("a.jpg", "walk", "0.png"), *(GENERATE | {"out": f"{n}.png"} for n in range(1, 4))]
    write(*jobs)
    assert cli("batch", "shop/jobs.jsonl")[0] == 0
    expected = [(shop / f"{n}.png").read_bytes() for n in range(4)]
    for path in shop.glob("*.png"):
        path.unlink()
    workers = []

    def kill_one():
        deadline = time.monotonic() + 200
        while not any(shop.glob("*.png")) and time.monotonic() < deadline:
            time.sleep(0.02)
        workers.extend(p for p in psutil.Process().children(recursive=True) if p.name().startswith("ray::Hand"))
        os.kill(max(workers, key=lambda worker: "run_all" in worker.name()).pid, signal.SIGKILL)

    threading.Thread(target=kill_one, daemon=True).start()
    assert cli("batch", "shop/jobs.jsonl", "--ray")[0] == 0
    assert len(workers) >= 2 and [(shop / f"{n}.png").read_bytes() for n in range(4)] == expected


def test_a_rerun_notices_the_settings_of_its_weights(tmp_path):
    (tmp_path / "face").mkdir()
    order, recipes = Order("generate", {"prompt": "a man"}, (tmp_path / "a.png",)), []
    for temperature in (1, 1, 2):
        (tmp_path / "face/config.json").write_text(json.dumps({"temperature": temperature}))
        recipes.append(Ledger(tmp_path / "done.jsonl", tmp_path).recipe(order))
    assert recipes[0] == recipes[1] != recipes[2]
