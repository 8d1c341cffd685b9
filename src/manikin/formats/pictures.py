"""Photos in, pictures out."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, PngImagePlugin, UnidentifiedImageError

from manikin.core.errors import InputError
from manikin.core.files import write_atomically
from manikin.core.parsing import PALETTE
from manikin.core.photo import Photo

PhotoLike = str | Path | Image.Image
MAX_PIXELS = 100_000_000
_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_AI_MADE = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
    'Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/'
    'compositeWithTrainedAlgorithmicMedia"/></rdf:RDF></x:xmpmeta>'
)


def read_photo(source: PhotoLike) -> Photo:
    """The photo upright, in sRGB, and flattened on white."""
    if not isinstance(source, str | Path | Image.Image):
        raise InputError(f"A picture must be a path or a PIL image, not a {type(source).__name__}.")
    name = (
        str(getattr(source, "filename", "") or "the given picture") if isinstance(source, Image.Image) else str(source)
    )
    try:
        if isinstance(source, Image.Image):
            return Photo(_pixels(source, name), name)
        with Image.open(source) as image:
            return Photo(_pixels(image, name), name)
    except UnidentifiedImageError as error:
        raise InputError(f"{name} is not a picture that Manikin reads. Use JPEG, PNG, WebP, AVIF or TIFF.") from error
    except ImageCms.PyCMSError as error:
        raise InputError(f"{name} has a damaged colour profile. Save it again as sRGB.") from error
    except (OSError, SyntaxError, Image.DecompressionBombError, ValueError) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from error


def _pixels(image: Image.Image, name: str) -> np.ndarray:
    if image.width * image.height > MAX_PIXELS:
        raise InputError(f"{name} has over {MAX_PIXELS // 10**6} megapixels. Scale it down.")
    image = ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I;16"):  # 16-bit grey, which `convert` would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if profile:
        embedded = ImageCms.getOpenProfile(io.BytesIO(profile))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(embedded.profile.xcolor_space.strip(), "RGB")
        if mode == "RGB" or Image.getmodebands(image.mode) != 3:
            image = (
                ImageCms.profileToProfile(
                    image.convert(mode), embedded, ImageCms.createProfile("sRGB"), outputMode="RGB"
                )
                or image
            )
    image = image.convert("RGB")
    if alpha:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return np.array(image)


def names_picture(path: Path) -> bool:
    return path.suffix.lower() in _FORMATS and not path.is_dir()


def picture_format(path: Path, transparent: bool = False) -> str:
    """The format that `path` asks for by its suffix."""
    if (kind := _FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot tell the format of {path}. End its name in .png, .jpg or .webp.")
    if transparent and kind == "JPEG":
        raise InputError(f"{path} is a JPEG, which cannot be transparent. Use .png or .webp.")
    return kind


def encode_picture(image: Image.Image, path: Path) -> bytes:
    """The file's content: bare pixels, marked as AI-made."""
    kind, buffer = picture_format(path, image.mode == "RGBA"), io.BytesIO()
    if kind == "PNG":
        (chunks := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", _AI_MADE)
        image.save(buffer, kind, pnginfo=chunks, compress_level=2)
    else:
        image.save(buffer, kind, xmp=_AI_MADE.encode(), quality=95, subsampling=0)
    return buffer.getvalue()


def write_picture(image: Image.Image, path: Path) -> None:
    write_atomically(path, encode_picture(image, path))


def parsing_image(labels: np.ndarray) -> Image.Image:
    """A palette picture whose indices are the classes."""
    image = Image.fromarray(labels)
    image.putpalette(PALETTE.tobytes())
    return image
