"""SigLIP's reading of a region, for labelling and scoring. No job uses it."""

from functools import cache

import cv2
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from manikin.core.devices import fast_dtype
from manikin.core.errors import WeightsError
from manikin.core.window import mask_box

REPOSITORY, REVISION = "google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
_SIDE = 224
FABRICS = {
    "plain": "a plain solid colour {}", "striped": "a striped {}", "checked": "a plaid checked {}",
    "floral": "a floral print {}", "dotted": "a polka dot {}", "printed": "a {} with a graphic print",
    "denim": "a denim {}", "leather": "a shiny leather {}", "knitted": "a chunky knitted {}", "lace": "a lace {}",
    "fur": "a fur {}",
}  # fmt: skip


def region_picture(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The masked pixels alone, on white."""
    (left, top), (right, bottom) = mask_box(mask).astype(int)
    return np.where(mask[..., None], image, np.uint8(255))[top:bottom, left:right]


class SigLIP:
    def __init__(self, side: int = _SIDE) -> None:
        """A smaller `side` is quicker, and less sure."""
        from transformers import SiglipModel

        try:
            self.tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json", revision=REVISION))
            self.model = SiglipModel.from_pretrained(
                REPOSITORY, revision=REVISION, dtype=fast_dtype(torch.device("cpu")), attn_implementation="eager"
            )
        except OSError as error:
            raise WeightsError(f"Cannot download {REPOSITORY} (813 MB). Go online for the first run.") from error
        self.tokenizer.enable_padding(length=64, pad_id=1)
        self.tokenizer.enable_truncation(64)
        self.side, self.texts = side, cache(self._texts)

    @torch.inference_mode()
    def _texts(self, texts: tuple[str, ...]) -> Tensor:
        tokens = torch.tensor([text.ids for text in self.tokenizer.encode_batch(list(texts))])
        return F.normalize(self.model.text_model(tokens).pooler_output.float(), dim=1)

    @torch.inference_mode()
    def pictures(self, pictures: list[np.ndarray], closely: bool = False) -> Tensor:
        """(N, C) of unit length. Looked at `closely`, pictures have the side that SigLIP was trained on."""
        size = (_SIDE if closely else self.side,) * 2
        squares = np.stack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in pictures])
        pixels = (torch.from_numpy(squares).movedim(3, 1) / 127.5 - 1).to(self.model.dtype)
        return F.normalize(self.model.vision_model(pixels, interpolate_pos_encoding=True).pooler_output.float(), dim=1)

    def choose(self, picture: Tensor, choices: dict[str, str], noun: str = "", lead: float = 0) -> str:
        """The name of the description that suits the picture best. The first wins unless it trails by `lead`."""
        scores = self.texts(tuple(f"a photo of {text.format(noun)}." for text in choices.values())) @ picture
        return list(choices)[int(scores.argmax()) if scores.max() > scores[0] + lead else 0]
