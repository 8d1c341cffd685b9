"""What ComfyUI loads when this repository is cloned into its `custom_nodes` folder."""

import sys
from pathlib import Path

# The clone itself may be named manikin, so the package in it must come first.
sys.path.insert(0, str(Path(__file__).parent / "src"))
if __name__ == "manikin":
    sys.modules.pop(__name__, None)

from manikin.apps.comfy import NODE_CLASS_MAPPINGS, NODE_DISPLAY_NAME_MAPPINGS

__all__ = ["NODE_CLASS_MAPPINGS", "NODE_DISPLAY_NAME_MAPPINGS"]
