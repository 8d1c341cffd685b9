"""A tab for each job. Each opens on an example, and gives its output and the input that takes a photo."""

from typing import Any, NamedTuple

import gradio as gr
from PIL import Image

from manikin import DONORS, EXAMPLE
from manikin.apps.studio.backend import Backend, plainly
from manikin.apps.studio.canvases import Painter, PosePicker, Value
from manikin.apps.studio.panels import MODELS, Advanced, Output, as_read, gallery, photo_input
from manikin.core.errors import InputError
from manikin.core.roles import CLASSES
from manikin.formats.pictures import parsing_image
from manikin.humanmoe.windows import CLASSES as COMPONENTS
from manikin.jobs.editing.regions import present

_BACKGROUNDS = [("automatic", ""), "white", "keep", "transparent"]


class Tab(NamedTuple):
    output: Output
    photo: gr.Image | gr.Gallery | None


def _needed(photo: str | None) -> str:
    if not photo:
        raise InputError("Drop in a photo of the person first.")
    return photo


def _switch(control: gr.Radio | gr.Checkbox, panels: dict) -> None:
    control.change(
        lambda value: {panel: gr.update(visible=key == value) for key, panel in panels.items()},
        control,
        list(panels.values()),
        queue=False,
    )


def repose_tab(backend: Backend, people: gr.State) -> Tab:
    with gr.Row():
        with gr.Column():
            with gr.Row():
                photos, read = (
                    gallery("Photos of one person", "repose-photos", list(EXAMPLE)),
                    gallery("What was read", "repose-read"),
                )
            picker = PosePicker(backend, "repose")
            background = gr.Radio(_BACKGROUNDS, value="", label="Background")
        with gr.Column():
            output = Output("repose", "Re-pose", "Which photo gave what")

    @plainly
    def capture(given: list | None, known: dict) -> list[Image.Image]:
        return (
            [as_read(reading) for reading in backend.captured([path for path, _ in given], known).readings]
            if given
            else []
        )

    def run(values: dict) -> dict:
        person = backend.captured([path for path, _ in values[photos] or [(_needed(None), None)]], values[people])
        result = backend.manikin.repose(
            person, picker.pose(values[picker.canvas]), background=values[background] or None
        )
        return output.shown(result, result.explanation)

    gr.on([photos.change, gr.context.Context.root_block.load], capture, [photos, people], read, **MODELS)
    output.on(run, {photos, picker.canvas, background, people})
    return Tab(output, photos)


def mix_tab(backend: Backend, people: gr.State) -> Tab:
    with gr.Row():
        with gr.Column():
            with gr.Row():
                person = photo_input("Person", "mix-person", EXAMPLE[0])
                donors = {
                    kind: photo_input(kind.capitalize(), f"mix-{kind}", DONORS["sweater"] if kind == "top" else None)
                    for kind in CLASSES
                }
            read = gallery("What was read", "mix-read")
            posed = gr.Checkbox(label="In a new pose")
            with gr.Column(visible=False) as poses:
                picker = PosePicker(backend, "mix")
        with gr.Column():
            output = Output("mix", "Mix", "Which photo gave what")

    @plainly
    def capture(known: dict, *paths: str | None) -> list[Image.Image]:
        return [as_read(backend.captured([path], known).readings[0]) for path in paths if path]

    def run(values: dict) -> dict:
        wearer = backend.captured([_needed(values[person])], values[people])
        given: dict[str, Any] = {
            kind: backend.captured([values[donor]], values[people]) for kind, donor in donors.items() if values[donor]
        }
        result = backend.manikin.mix(
            wearer, **given, pose=picker.pose(values[picker.canvas]) if values[posed] else None
        )
        return output.shown(result, result.explanation)

    given = [person, *donors.values()]
    gr.on(
        [*(photo.change for photo in given), gr.context.Context.root_block.load],
        capture,
        [people, *given],
        read,
        **MODELS,
    )
    _switch(posed, {True: poses})
    output.on(run, {*given, posed, picker.canvas, people})
    return Tab(output, person)


def generate_tab(backend: Backend, people: gr.State) -> Tab:
    with gr.Row():
        with gr.Column():
            prompt = gr.Textbox(
                "a woman in a long red dress and black boots", label="Prompt", elem_id="generate-prompt"
            )
            shapes = gr.Radio(["the prompt", "a pose", "a parsing map"], value="the prompt", label="Shapes come from")
            with gr.Column(visible=False) as poses:
                picker = PosePicker(backend, "generate", "relaxed")
            with gr.Column(visible=False) as painting:
                painter = Painter("generate")
            advanced = Advanced("generate", experts=True)
        with gr.Column():
            output = Output("generate", "Generate", "Parsing map")

    def run(values: dict) -> dict:
        pose = picker.pose(values[picker.canvas]) if values[shapes] == "a pose" else None
        parsing = painter.picture(values[painter.canvas]) if values[shapes] == "a parsing map" else None
        result = backend.manikin.generate(values[prompt], pose=pose, parsing=parsing, **advanced.options(values))
        assert result.parsing is not None
        # The map of a result is a better start for painting than an empty canvas.
        start = {} if parsing else {painter.canvas: painter.value(result.parsing)}
        return output.shown(result, parsing_image(result.parsing)) | start

    _switch(shapes, {"a pose": poses, "a parsing map": painting})
    output.on(run, {prompt, shapes, picker.canvas, painter.canvas, *advanced.fields.values()}, painter.canvas)
    return Tab(output, None)


def edit_tab(backend: Backend, people: gr.State) -> Tab:
    with gr.Row():
        with gr.Column():
            photo = photo_input("Photo", "edit-photo", EXAMPLE[0])
            mode = gr.Radio(["text", "parsing map", "component"], value="text", label="Edit by")
            region = gr.Dropdown(["top"], value="top", label="Region", allow_custom_value=True, elem_id="edit-region")
            with gr.Column(visible=False) as painting:
                painter = Painter("edit")
            component = gr.Radio(list(COMPONENTS), value="face", label="Component", visible=False)
            prompt = gr.Textbox("blue striped", label="Prompt", elem_id="edit-prompt")
            advanced = Advanced("edit", experts=False)
        with gr.Column():
            output = Output("edit", "Edit", "Before")

    @plainly
    def read(path: str | None) -> tuple[Value, gr.Dropdown]:
        if not path:
            return {}, gr.Dropdown()
        reading = backend.manikin.read(path)
        names = [label.name.lower() for label in present(reading.parsing)]
        return painter.value(reading.parsing, reading.photo.pixels), gr.Dropdown(names, value=names[0])

    def run(values: dict) -> dict:
        ways = {
            "text": ("region", region),
            "parsing map": ("parsing", painter.canvas),
            "component": ("component", component),
        }
        name, field = ways[values[mode]]
        way: dict[str, Any] = {name: painter.picture(values[field]) if name == "parsing" else values[field]}
        result = backend.manikin.edit(_needed(values[photo]), prompt=values[prompt], **way, **advanced.options(values))
        return output.shown(result, values[photo])

    gr.on([photo.change, gr.context.Context.root_block.load], read, photo, [painter.canvas, region], **MODELS)
    mode.input(lambda: "", None, prompt, queue=False)
    _switch(mode, {"text": region, "parsing map": painting, "component": component})
    output.on(run, {photo, mode, region, painter.canvas, component, prompt, *advanced.fields.values()})
    return Tab(output, photo)


TABS = {"Re-pose": repose_tab, "Mix": mix_tab, "Generate": generate_tab, "Edit": edit_tab}
