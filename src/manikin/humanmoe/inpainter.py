"""Any diffusers inpainting pipeline, in place of the editing model."""

import numpy as np
import torch
from PIL import Image

from manikin.core.errors import WeightsError
from manikin.core.photo import size_of
from manikin.core.window import Window, mask_box

_QUALITY = "a sharp, natural photo of a person"


class Inpainter:
    def __init__(self, source: str, device: torch.device) -> None:
        from diffusers import AutoPipelineForInpainting

        try:
            self.pipeline = AutoPipelineForInpainting.from_pretrained(source, use_safetensors=True).to(device)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise WeightsError(
                f"Cannot load {source} as a diffusers inpainting pipeline in safetensors ({cause})."
            ) from error
        self.pipeline.set_progress_bar_config(disable=True)
        network = getattr(self.pipeline, "unet", None) or self.pipeline.transformer
        self.side = network.config.get("sample_size", 128) * self.pipeline.vae_scale_factor

    def paint(self, image: np.ndarray, hole: np.ndarray, prompt: str, seed: int, **options: float) -> np.ndarray:
        """The pipeline sees a square round the hole. It alters every pixel, so only the hole's are taken."""
        box = mask_box(hole)
        window = Window(box.mean(0) + np.array([[-1], [1]]) * (0.6 * np.ptp(box, axis=0).max() + 16), (self.side,) * 2)
        (drawn,) = self.pipeline(
            prompt=prompt or _QUALITY,
            image=Image.fromarray(window.cut(image, None)),
            mask_image=Image.fromarray(np.uint8(255) * (window.cut(np.uint8(255) * hole) > 0)),
            width=self.side,
            height=self.side,
            generator=torch.Generator().manual_seed(seed),
            **{"num_inference_steps": 20} | options,
        ).images
        laid = window.inverse(drawn.size, size_of(image)).cut(np.asarray(drawn), None, sharp=True)
        return np.where(hole[..., None], laid, image)

    def repair(self, image: np.ndarray, seams: np.ndarray, seed: int) -> np.ndarray:
        """With the released method's settings."""
        return self.paint(image, seams, _QUALITY, seed, guidance_scale=3, strength=0.6)
