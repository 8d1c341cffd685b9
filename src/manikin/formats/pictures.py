"""Photos in, pictures out."""

import io
import json
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from importlib import import_module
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
    'Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/{}"/></rdf:RDF></x:xmpmeta>'
)
_READ = "JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "HEIF", "PPM", "JPEG2000"


@cache
def _readable() -> list[str]:
    """Not all that Pillow knows: some of those formats start other programs."""
    with suppress(ImportError):
        import_module("pillow_heif").register_heif_opener()
    Image.init()
    return [kind for kind in _READ if kind in Image.OPEN]


def _unreadable(source: str | Path) -> InputError:
    with Path(source).open("rb") as file:
        if file.read(12)[4:] in (b"ftypheic", b"ftypheix", b"ftypmif1") and "HEIF" not in _readable():
            return InputError(f"{source} is a HEIC photo. Install manikin[heic] to read it, or save it as a JPEG.")
    return InputError(f"{source} is not a picture that Manikin reads. Use JPEG, PNG, WebP, AVIF or TIFF.")


@contextmanager
def _undecoded(source: PhotoLike) -> Iterator[tuple[Image.Image, str]]:
    if not isinstance(source, str | Path | Image.Image):
        raise InputError(f"A picture must be a path or a PIL image, not a {type(source).__name__}.")
    given = isinstance(source, Image.Image)
    name = str(getattr(source, "filename", "") or "the given picture") if given else str(source)
    too_large = InputError(f"{name} has over {MAX_PIXELS // 10**6} megapixels. Scale it down.")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            nullcontext(source)
            if isinstance(source, Image.Image)
            else Image.open(source, formats=_readable()) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image, name
    except UnidentifiedImageError as error:
        raise _unreadable(name) from error
    except Image.DecompressionBombError as error:
        raise too_large from error
    except ImageCms.PyCMSError as error:
        raise InputError(f"{name} has a damaged colour profile. Save it again as sRGB.") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None)
        raise InputError(
            f"Cannot read {name}: {cause or error}. {'Check its path' if cause else 'Copy or save it again'}."
        ) from error


def check_pixels(path: Path) -> None:
    """By the file's header alone."""
    with _undecoded(path):
        pass


@contextmanager
def opened(source: PhotoLike) -> Iterator[tuple[Image.Image, str]]:
    """The picture upright, and its name. What goes wrong in decoding it becomes an `InputError`."""
    with _undecoded(source) as (image, name):
        yield ImageOps.exif_transpose(image), name


def flattened(image: Image.Image, ground: str, managed: bool = False) -> Image.Image:
    """In 8-bit RGB, on a `ground` colour. If `managed`, its colour profile is honoured."""
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if profile and managed:
        embedded = ImageCms.getOpenProfile(io.BytesIO(profile))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(embedded.profile.xcolor_space.strip(), "RGB")
        if mode == "RGB" or Image.getmodebands(image.mode) != 3:
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image.convert(mode), embedded, srgb, outputMode="RGB") or image
    image = image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, ground), alpha) if alpha else image


def read_photo(source: PhotoLike) -> Photo:
    """The photo upright, in sRGB, and flattened on white."""
    with opened(source) as (image, name):
        return Photo(np.array(flattened(image, "white", managed=True)), name)


def names_picture(path: Path) -> bool:
    return path.suffix.lower() in _FORMATS and not path.is_dir()


def picture_format(path: Path, transparent: bool = False) -> str:
    """The format that `path` asks for by its suffix."""
    if (kind := _FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot tell the format of {path}. End its name in .png, .jpg or .webp.")
    if transparent and kind == "JPEG":
        raise InputError(f"{path} is a JPEG, which cannot be transparent. Use .png or .webp.")
    return kind


def _described(parameters: Mapping[str, object]) -> str:
    """The prompt and then the settings, in the form that other tools show."""
    settings = (
        f"{key.replace('_', ' ').capitalize()}: {value}"
        for key, value in parameters.items()
        if key not in ("prompt", "job")
    )
    return f"{parameters.get('prompt', '')}\n{', '.join(settings)}"


def encode_picture(image: Image.Image, path: Path, parameters: Mapping[str, object] | None = None) -> bytes:
    """The file's content: bare pixels, marked as AI-made. A PNG keeps the job's `parameters` too."""
    kind, buffer = picture_format(path, image.mode == "RGBA"), io.BytesIO()
    generated = (parameters or {}).get("job") == "generate"
    mark = _AI_MADE.format("trainedAlgorithmicMedia" if generated else "compositeWithTrainedAlgorithmicMedia")
    if kind == "PNG":
        (chunks := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", mark)
        if parameters:
            chunks.add_itxt("parameters", _described(parameters).encode(errors="replace"))
            chunks.add_itxt("manikin", json.dumps(parameters))
        image.save(buffer, kind, pnginfo=chunks, compress_level=2)
    else:
        image.save(buffer, kind, xmp=mark.encode(), quality=95, subsampling=0)
    return buffer.getvalue()


def write_picture(image: Image.Image, path: Path, parameters: Mapping[str, object] | None = None) -> None:
    write_atomically(path, encode_picture(image, path, parameters))


def parsing_image(labels: np.ndarray) -> Image.Image:
    """A palette picture whose indices are the classes."""
    image = Image.fromarray(labels)
    image.putpalette(PALETTE.tobytes())
    return image
