"""The `studio` command."""

import os
import signal
import sys
from importlib.util import find_spec
from tempfile import TemporaryDirectory

from manikin.apps.options import Device, Weights
from manikin.core.errors import InputError


def studio(*, port: int = 7860, device: Device = "auto", weights: Weights = None) -> None:
    """Open all four jobs in the browser. Only this machine can reach the page.

    Args:
        port: The page is at http://127.0.0.1:PORT.
    """
    if find_spec("gradio") is None:
        raise InputError("The studio needs Gradio. Install manikin[studio].")
    if not 0 < port < 2**16:
        raise InputError(f"There is no port {port}. Choose one from 1024 to 65535.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with TemporaryDirectory(prefix="manikin-studio-") as folder:  # uploads and results go when the studio does
        os.environ |= {"GRADIO_TEMP_DIR": folder, "GRADIO_ANALYTICS_ENABLED": "False"}
        from manikin.apps.studio.page import serve

        serve(port, weights, device)
