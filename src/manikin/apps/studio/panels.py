"""Pieces that several tabs have."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np
from PIL import Image, ImageOps

from manikin.apps.studio.backend import plainly, published
from manikin.core.parsing import PALETTE
from manikin.core.reading import Reading
from manikin.formats.skeleton import draw_skeleton
from manikin.humanmoe.windows import CLASSES
from manikin.jobs.result import Result

HEIGHT = 500
MODELS: dict[str, Any] = {"concurrency_id": "models", "concurrency_limit": 1}
"""Jobs wait for one another, since each uses every core."""


def photo_input(label: str, name: str, value: Path | None = None, height: int = 220) -> gr.Image:
    """It passes the file on untouched, so that Manikin reads it as the command line would."""
    look: dict[str, Any] = {"height": height, "min_width": 88, "buttons": [], "elem_id": name}
    return gr.Image(value, label=label, type="filepath", image_mode=None, sources=["upload"], **look)


def gallery(label: str, name: str, photos: list[Path] | None = None) -> gr.Gallery:
    """One that starts with photos takes uploads."""
    look: dict[str, Any] = {"columns": 3, "height": 200, "object_fit": "contain", "elem_classes": "photos"}
    return gr.Gallery(photos, label=label, interactive=bool(photos), elem_id=name, buttons=[], format="png", **look)


def as_read(reading: Reading) -> Image.Image:
    """The photo under its classes and its skeleton."""
    window = reading.window
    picture = 0.45 * window.cut(reading.photo.pixels) + 0.55 * PALETTE[reading.labels * reading.person]
    skeleton = draw_skeleton(window.pose(reading.pose), window.size, 3)
    return ImageOps.contain(
        Image.fromarray(np.where(skeleton.any(2, keepdims=True), skeleton, picture).astype(np.uint8)), (384, 384)
    )


class Advanced:
    def __init__(self, name: str, experts: bool) -> None:
        with gr.Accordion("Advanced", open=False):
            self.fields: dict[str, gr.components.Component] = {
                "seed": gr.Textbox(label="Seed", placeholder="a new one each time", elem_id=f"{name}-seed"),
                "guidance": gr.Textbox(label="Guidance of all conditions", placeholder="the weights' own; 1 is none"),
                "text_guidance": gr.Textbox(label="Guidance of the text", placeholder="the weights' own; 0 is none"),
            }
            if experts:
                self.fields["experts"] = gr.CheckboxGroup(list(CLASSES), value=list(CLASSES), label="Experts")

    def options(self, values: dict) -> dict[str, Any]:
        options = {name: values[field] for name, field in self.fields.items()}
        try:
            for name, kind in (("seed", int), ("guidance", float), ("text_guidance", float)):
                options[name] = kind(options[name]) if (options[name] or "").strip() else None
        except ValueError:
            raise gr.Error(
                "The seed must be a whole number, and each guidance scale a number.", print_exception=False
            ) from None
        return options


class Output:
    """A job's button, its result and notes, and what can be done with it next."""

    def __init__(self, name: str, title: str, beside: str) -> None:
        self.name, self.go = name, gr.Button(title, variant="primary", elem_id=f"{name}-go")
        with gr.Row():
            self.beside, self.picture = (
                gr.Image(
                    label=label,
                    type="filepath",
                    image_mode=None,
                    interactive=False,
                    height=HEIGHT,
                    buttons=["fullscreen"],
                    elem_id=f"{name}-{role}",
                    min_width=140,
                )
                for label, role in ((beside, "beside"), ("Result", "result"))
            )
        self.notes = gr.Textbox(
            show_label=False, interactive=False, container=False, max_lines=5, elem_id=f"{name}-notes"
        )
        with gr.Row():
            self.download = gr.DownloadButton(
                "Download PNG", size="sm", interactive=False, elem_id=f"{name}-download", min_width=100
            )
            self.onward = {
                tab: gr.Button(f"Send to {tab}", size="sm", elem_id=f"{name}-to-{tab.lower()}", min_width=100)
                for tab in ("Re-pose", "Mix", "Edit")
            }

    def shown(self, result: Result, beside: Image.Image | str) -> dict:
        path, seed = published(result.image, self.name, result.parameters), result.parameters.get("seed")
        return {
            self.picture: path,
            self.beside: beside if isinstance(beside, str) else published(beside, "map"),
            self.notes: "\n".join([*result.notes, *[f"Seed {seed}."] * (seed is not None)]),
            self.download: gr.DownloadButton(value=path, interactive=True),
        }

    def on(self, job: Callable[[dict], dict], inputs: set, *more: gr.components.Component) -> None:
        outputs = [self.picture, self.beside, self.notes, self.download, *more]
        begun, ended = (f"() => busy('{self.go.elem_id}', {working})" for working in ("true", "false"))
        self.go.click(None, js=begun)
        running = self.go.click(
            plainly(job), inputs, outputs, show_progress="hidden", scroll_to_output=True, api_name=self.name, **MODELS
        )
        running.success(None, js=ended)
        running.failure(None, js=ended)
