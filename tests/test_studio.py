import io
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from manikin import EXAMPLE
from manikin.core.parsing import PALETTE, Label
from manikin.formats.pictures import parsing_image

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=90_000)
FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    temporary = tmp_path_factory.mktemp("studio")
    command = [sys.executable, "-m", "manikin", "studio", "--port", str(port)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(temporary)}
    ) as server:
        try:
            address = server.stdout.readline().strip()
            listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
            assert listening == ["127.0.0.1"]
            yield address
        finally:
            server.terminate()
    assert not [path for path in temporary.rglob("*") if path.suffix in (".jpg", ".png")]


@pytest.fixture(scope="module")
def visit(studio):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("install Chromium")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=FLAGS.split())

        def visit():
            page = browser.new_context(viewport={"width": 1366, "height": 900}).new_page()
            page.route(lambda url: not url.startswith((studio, "data:", "blob:")), lambda route: route.abort())
            page.goto(studio)
            expect(page.locator("#repose-read img")).to_have_count(3)
            return page

        yield visit


@pytest.fixture(scope="module")
def page(visit):
    return visit()


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def run(page, job):
    """Click the job's button, and give the picture that it then offers for download."""
    image = page.locator(f"#{job}-result img")
    before = image.get_attribute("src") if image.count() else ""
    (button := page.locator(f"#{job}-go")).click()
    expect(button).to_have_attribute("data-busy", re.compile("working"))
    expect(image).not_to_have_attribute("src", before)
    expect(button).to_have_attribute("aria-busy", "false")
    with page.expect_download() as download:
        page.locator(f"#{job}-download").click()
    picture = Image.open(io.BytesIO(Path(download.value.path()).read_bytes()))
    assert picture.format == "PNG" and "XML:com.adobe.xmp" in picture.info
    return np.asarray(picture, int)


def drag(page, canvas, start, end):
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    for (x, y), press in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
        press()


def test_repose_with_a_dragged_joint(page):
    walking = run(page, "repose")
    assert walking.shape == (768, 512, 3) and walking.std() > 20
    expect(page.locator("#repose-beside img")).to_be_visible()
    page.get_by_text("Drag the joints").first.click()
    drag(page, page.locator("#repose-joints canvas"), (0.34, 0.5), (0.08, 0.3))
    dragged = run(page, "repose")
    assert dragged[150:350, :120].std() > 10 > walking[150:350, :120].std()


def test_mix(page):
    tab(page, "Mix")
    expect(page.locator("#mix-read img")).to_have_count(2)
    red, green, _ = run(page, "mix")[300, 256]
    assert red > 2 * green


def test_generate_keeps_text_as_text_and_sends_its_result_on(page):
    tab(page, "Generate")
    page.locator("#generate-prompt textarea").fill("a man in a green shirt <img src=x onerror=window.hit=1>")
    generated = run(page, "generate")
    assert generated.shape == (512, 256, 3) and page.evaluate("window.hit") is None
    page.locator("#generate-to-edit").click()
    expect(page.locator("#edit-photo img")).to_have_attribute("src", re.compile("generate"))
    edited = run(page, "edit")
    assert 0.02 < (edited != generated).any(2).mean() < 0.3


def test_painting_a_map_and_another_visitor(page, visit):
    other = visit()
    tab(other, "Edit")
    expect(other.locator("#edit-photo img")).to_have_attribute("src", re.compile("front"))
    assert other.locator("#edit-result img").count() == 0
    other.get_by_label("parsing map", exact=True).click()
    canvas = other.locator("#edit-painter canvas")
    expect(canvas).to_have_attribute("height", "768")
    other.locator("#edit-painter").get_by_role("button", name="bag").click()
    drag(other, canvas, (0.15, 0.6), (0.15, 0.7))
    drag(other, canvas, (0.85, 0.6), (0.85, 0.7))
    other.locator("#edit-painter").get_by_role("button", name="Undo").click()
    with other.expect_download() as download:
        other.locator("#edit-save").click()
    saved = Image.open(download.value.path()).convert("RGB")
    assert [saved.getpixel((x, 500)) for x in (77, 435)] == [tuple(PALETTE[Label.BAG]), (0, 0, 0)]
    changed = (run(other, "edit") != np.asarray(Image.open(EXAMPLE[0]))).any(2)
    assert changed[500, 77] and not changed[:, 150:].any()


def test_a_loaded_map_and_a_seed_repeat_a_picture(page, manikin, tmp_path):
    parsing_image(manikin.read(EXAMPLE[0]).parsing[::3, 64:448:3].copy()).save(tmp_path / "map.png")
    tab(page, "Generate")
    page.get_by_label("a parsing map").click()
    with page.expect_file_chooser() as chooser:
        page.locator("#generate-load").click()
    chooser.value.set_files(tmp_path / "map.png")
    expect(page.locator("#generate-painter canvas")).to_have_attribute("height", "256")
    page.get_by_role("button", name="Advanced").click()
    page.locator("#generate-seed textarea, #generate-seed input").fill("7")
    first = run(page, "generate")
    assert first.shape == (256, 128, 3) and (run(page, "generate") == first).all()


def test_a_large_upload_is_refused(studio, page):
    file = {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": bytes(41 << 20)}
    assert page.request.post(f"{studio}/gradio_api/upload", multipart={"files": file}).status == 413


def test_a_failed_job_frees_its_button(page):
    tab(page, "Edit")
    page.locator("#edit-prompt textarea").fill("nicer")
    page.locator("#edit-go").click()
    expect(page.get_by_text("names no colour")).to_be_visible()
    expect(page.locator("#edit-go")).to_have_attribute("aria-busy", "false")


def test_errors_are_plain_text(page):
    tab(page, "Re-pose")
    name = "<img src=x onerror=window.hit=1>.json"
    page.locator("input[type=file]#repose-pose, #repose-pose ~ input, input:has(+ #repose-pose)").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": b"{"}
    )
    expect(page.get_by_text("is not an OpenPose")).to_be_visible()
    assert (
        page.evaluate("window.hit") is None
        and "manikin-studio" not in page.get_by_text("is not an OpenPose").inner_text()
    )
