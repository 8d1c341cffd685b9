"""The page, and its server."""

from functools import partial

import gradio as gr

from manikin.apps.studio.backend import LIFETIME, Backend
from manikin.apps.studio.canvases import HERE
from manikin.apps.studio.tabs import TABS
from manikin.core.devices import pick_device
from manikin.core.errors import InputError
from manikin.core.weights import find_weights

LARGEST_UPLOAD = "40mb"


def _sent(title: str, several: bool, path: str | None) -> tuple[object, gr.Tabs]:
    if not path:
        raise gr.Error("There is no result to send yet.", print_exception=False)
    return [path] if several else path, gr.Tabs(selected=title)


def build(backend: Backend) -> gr.Blocks:
    with gr.Blocks(
        title="Manikin", analytics_enabled=False, delete_cache=(LIFETIME // 6, LIFETIME), fill_width=True
    ) as page:
        people, tabs = gr.State({}, time_to_live=LIFETIME), {}
        with gr.Tabs() as bar:
            for title, make in TABS.items():
                with gr.Tab(title, id=title):
                    tabs[title] = make(backend, people)
        for tab in tabs.values():
            for title, button in tab.output.onward.items():
                photo = tabs[title].photo
                button.click(partial(_sent, title, isinstance(photo, gr.Gallery)), tab.output.picture, [photo, bar])
    return page


def serve(port: int, weights: str | None, device: str) -> None:
    pick_device(device)
    page = build(Backend(str(find_weights(weights)), device))
    # Gradio polls its queue a thousand times a second, and each time takes a core from the job.
    page._queue.sleep_when_free = page._queue.progress_update_sleep_when_free = 0.04
    try:
        page.launch(
            server_name="127.0.0.1",
            server_port=port,
            share=False,
            max_file_size=LARGEST_UPLOAD,
            run_history=False,
            enable_monitoring=False,
            mcp_server=False,
            ssr_mode=False,
            footer_links=[],
            quiet=True,
            prevent_thread_lock=True,
            css_paths=HERE / "style.css",
            head=f"<script>{(HERE / 'busy.js').read_text()}</script>",
            theme=gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        )
    except OSError as error:
        raise InputError(f"Port {port} is in use. Choose another with --port.") from error
    print(f"http://127.0.0.1:{port}", flush=True)
    page.block_thread()
