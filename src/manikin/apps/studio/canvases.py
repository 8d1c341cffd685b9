"""The two things that are drawn by hand: a parsing map, and a pose."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np
from PIL import Image, ImageOps

from manikin.apps.studio.backend import Backend, plainly
from manikin.body.postures import POSTURES, posture_turns
from manikin.body.preview import draw_posture
from manikin.body.rig import LANDMARKS, SHAPES, load_rig
from manikin.core.errors import InputError
from manikin.core.parsing import PALETTE, Label
from manikin.core.photo import size_of
from manikin.core.pose import OPENPOSE_JOINTS, Pose
from manikin.core.window import Window, whole
from manikin.formats.parsing_maps import read_parsing
from manikin.formats.pictures import parsing_image
from manikin.formats.skeleton import LIMBS
from manikin.jobs.staging import frame

Value = dict[str, Any]
HERE = Path(__file__).parent
_LONGEST = 1024  # a larger canvas makes the brush lag
_CANVAS = (512, 768)


def _data_url(image: Image.Image, kind: str) -> str:
    image.save(buffer := io.BytesIO(), kind)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


class Painter:
    def __init__(self, name: str) -> None:
        brushes = "".join(
            f'<button class="brush" data-colour="#{bytes(PALETTE[label]).hex()}" '
            f'aria-pressed="{str(label == Label.TOP).lower()}">'
            f'<i style="background: #{bytes(PALETTE[label]).hex()}"></i>{label.name.lower()}</button>'
            for label in Label
        )
        tools = (
            '<label>Brush <input type="range" min="3" max="80" value="25"></label><button class="undo">Undo</button>'
        )
        self.canvas = gr.HTML(
            {},
            html_template=f'<div class="sheet"><canvas></canvas></div><div class="tools">{tools}</div>'
            f'<div class="tools">{brushes}</div>',
            js_on_load=(HERE / "painter.js").read_text(),
            elem_classes="painter",
            elem_id=f"{name}-painter",
        )
        with gr.Row():
            load = gr.UploadButton("Load map", size="sm", elem_id=f"{name}-load")
            save = gr.Button("Save map", size="sm", elem_id=f"{name}-save")
        load.upload(self._load, [load, self.canvas], self.canvas)
        save.click(
            None,
            self.canvas,
            js="(v) => { if (v.map) Object.assign(document.createElement('a'), "
            "{href: v.map, download: 'parsing.png'}).click() }",
        )

    @staticmethod
    def value(labels: np.ndarray, photo: np.ndarray | None = None) -> Value:
        window = Window.fitted(whole(size_of(labels)), min(_LONGEST, max(labels.shape)))
        backdrop = None if photo is None else _data_url(ImageOps.contain(Image.fromarray(photo), window.size), "jpeg")
        return {"map": _data_url(parsing_image(window.cut_classes(labels)), "png"), "photo": backdrop}

    @staticmethod
    @plainly
    def _load(path: str, value: Value) -> Value:
        return Painter.value(read_parsing(path)) | {"photo": value.get("photo")}

    @staticmethod
    def picture(value: Value) -> Image.Image:
        if not value.get("map"):
            raise InputError("There is no parsing map yet. Paint one, or load one.")
        return Image.open(io.BytesIO(base64.b64decode(value["map"].partition(",")[2])), formats=["PNG"])


def _joints(pose: Pose, name: str | None = None) -> Value:
    points = [point.tolist() if known else None for point, known in zip(pose.points, pose.known, strict=True)]
    size = pose.size or (pose.points.max(0) * 1.1).astype(int).tolist()
    return {"name": name, "size": list(size), "points": points[:OPENPOSE_JOINTS]}


def _built_in(name: str) -> Value:
    points = load_rig().posed(np.zeros(len(SHAPES)), posture_turns(load_rig(), POSTURES[name]))
    joints = frame(points, "full", _CANVAS).project(points[LANDMARKS])[:, :2]
    return _joints(Pose(joints, np.ones(len(joints)), _CANVAS), name)


_previews = cache(plainly(lambda: [draw_posture(name) for name in POSTURES]))


class PosePicker:
    def __init__(self, backend: Backend, name: str, first: str = "walk") -> None:
        pictures = gr.Gallery(
            _previews(),
            show_label=False,
            columns=8,
            allow_preview=False,
            interactive=False,
            height="auto",
            selected_index=list(POSTURES).index(first),
            object_fit="contain",
            buttons=[],
            elem_classes="postures",
            elem_id=f"{name}-postures",
        )
        with gr.Accordion("Drag the joints, or upload a pose", open=False):
            self.canvas = gr.HTML(
                _built_in(first),
                html_template="<canvas></canvas>",
                js_on_load=(HERE / "joints.js").read_text(),
                elem_classes="joints",
                elem_id=f"{name}-joints",
                limbs=LIMBS,
            )
            upload = gr.UploadButton("Upload a photo, a skeleton or keypoints", size="sm", elem_id=f"{name}-pose")

        def pick(event: gr.SelectData) -> Value:
            return _built_in(list(POSTURES)[event.index])

        @plainly
        def load(path: str) -> Value:
            pose = backend.manikin.load_pose(Path(path), _CANVAS)
            assert isinstance(pose, Pose)
            return _joints(pose)

        pictures.select(pick, None, self.canvas, queue=False)
        upload.upload(load, upload, self.canvas, concurrency_id="models")

    @staticmethod
    def pose(value: Value) -> str | Pose:
        if value["name"] in POSTURES:
            return str(value["name"])
        points = np.array([point or (np.nan, np.nan) for point in value["points"]], float)
        return Pose(points, np.ones(len(points)), tuple(value["size"]))
