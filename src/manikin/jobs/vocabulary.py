"""The words that a prompt may use. Alternatives are separated by `|`."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from manikin.core.parsing import Label
from manikin.imaging.colours import NAMED

T = TypeVar("T")
Changes = dict[str, Any]
"""Fields of `Cut`."""
L = Label


def _spelt(table: dict[str, T]) -> dict[str, T]:
    return {word.replace("-", " "): value for words, value in table.items() for word in words.split("|")}


@dataclass(frozen=True)
class Noun:
    label: Label
    caption: str
    """What the training captions call it."""
    cut: Changes = field(default_factory=dict)
    fabric: str = "plain"


_LEGS: Changes = {"hem": -0.765, "flare": 0.15}
_JACKET: Changes = {"hem": -0.02, "ease": 1.0, "gap": 0.05, "neck": -0.02}
_COAT = _JACKET | {"hem": -0.34, "ease": 1.2, "flare": 0.6}
_DRESS: Changes = {"hem": -0.34, "sleeve": 0, "neck": 0.06, "ease": 0.15, "flare": 0.6}
_SHOES: Changes = {"hem": -0.755}
NOUNS = _spelt({
    "t-shirt|tshirt|tee|tee shirt": Noun(L.TOP, "t-shirt", {"sleeve": 0.3, "hem": 0.01}),
    "polo|polo shirt": Noun(L.TOP, "shirt", {"sleeve": 0.3, "neck": 0.03, "pointed": True}),
    "top": Noun(L.TOP, "top", {"sleeve": 0.25, "hem": 0.04, "neck": 0.04, "ease": 0.3}),
    "tank top|tank|camisole|vest top": Noun(L.TOP, "top", {"sleeve": 0, "hem": 0.04, "neck": 0.07, "ease": 0.1}),
    "crop top": Noun(L.TOP, "top", {"sleeve": 0.2, "hem": 0.2, "ease": 0.1}),
    "shirt|dress shirt": Noun(L.TOP, "shirt", {"hem": 0.05, "neck": 0.03, "pointed": True}),
    "blouse": Noun(L.TOP, "blouse", {"hem": 0.07, "neck": 0.06, "pointed": True, "ease": 0.7}),
    "tunic": Noun(L.TOP, "blouse", {"hem": -0.16, "sleeve": 0.7, "ease": 0.8}),
    "sweater|jumper|pullover|jersey": Noun(L.TOP, "sweater", {"neck": 0, "ease": 0.8}),
    "turtleneck|polo neck": Noun(L.TOP, "sweater", {"neck": -0.06, "ease": 0.3}),
    "sweatshirt": Noun(L.TOP, "sweatshirt", {"neck": 0, "ease": 1.2, "hem": -0.02}),
    "hoodie|hoody": Noun(L.TOP, "hoodie", {"pointed": True, "ease": 1.2, "hem": -0.02, "hood": True}),
    "jacket|bomber|bomber jacket|anorak": Noun(L.OUTER, "jacket", _JACKET | {"hem": 0.02}),
    "blazer": Noun(L.OUTER, "blazer", _JACKET | {"hem": -0.08, "ease": 0.7}),
    "suit|tuxedo": Noun(L.OUTER, "suit", _JACKET | {"hem": -0.08, "ease": 0.7, "gap": 0.035, "pointed": True}),
    "cardigan": Noun(L.OUTER, "cardigan", _JACKET | {"hem": -0.05, "neck": 0.02}, "knitted"),
    "vest|waistcoat|gilet": Noun(L.OUTER, "vest", _JACKET | {"sleeve": 0, "ease": 0.5, "hem": 0.03}),
    "coat|overcoat|trench|trench coat|parka|cape|raincoat": Noun(L.OUTER, "coat", _COAT),
    "dress|frock|sundress": Noun(L.DRESS, "dress", _DRESS),
    "gown": Noun(L.DRESS, "dress", _DRESS | {"hem": -0.81, "flare": 1.0}),
    "jumpsuit|overalls|dungarees": Noun(L.ROMPERS, "romper", _DRESS | _LEGS | {"ease": 0.6}),
    "romper|rompers|playsuit": Noun(L.ROMPERS, "romper", _DRESS | {"hem": -0.2, "ease": 0.6}),
    "skirt": Noun(L.SKIRT, "skirt", {"hem": -0.32, "waist": 0.17, "flare": 0.6}),
    "miniskirt": Noun(L.SKIRT, "skirt", {"hem": -0.2, "waist": 0.15}),
    "trousers|pants|slacks|chinos|khakis|joggers": Noun(L.PANTS, "pants", _LEGS | {"ease": 0.8}),
    "jeans": Noun(L.PANTS, "jeans", _LEGS | {"ease": 0.4}, "denim"),
    "shorts": Noun(L.PANTS, "shorts", {"hem": -0.25, "ease": 0.9}),
    "leggings": Noun(L.LEGGINGS, "leggings", {"hem": -0.73}),
    "tights|stockings": Noun(L.LEGGINGS, "stockings", {"hem": -1}),
    "shoes|loafers|oxfords|clogs|footwear": Noun(L.FOOTWEAR, "shoes", _SHOES),
    "sneakers|trainers": Noun(L.FOOTWEAR, "sneakers", _SHOES),
    "boots": Noun(L.FOOTWEAR, "boots", {"hem": -0.62}),
    "heels|high heels|pumps|stilettos|wedges": Noun(L.FOOTWEAR, "pumps", _SHOES | {"pointed": True, "flare": 1}),
    "sandals": Noun(L.FOOTWEAR, "sandals", _SHOES | {"straps": True}),
    "flats": Noun(L.FOOTWEAR, "flats", _SHOES | {"pointed": True}),
    "socks": Noun(L.SOCKS, "socks", {"hem": -0.62}),
    "hat|fedora": Noun(L.HEADWEAR, "hat", {"brim": 0.055}),
    "sun hat": Noun(L.HEADWEAR, "hat", {"brim": 0.1}),
    "beanie|cap|beret": Noun(L.HEADWEAR, "hat"),
    "sunglasses|shades": Noun(L.EYEGLASS, "sunglasses"),
    "glasses|spectacles|eyeglasses|eyeglass": Noun(L.EYEGLASS, "glasses"),
    "scarf": Noun(L.NECKWEAR, "scarf"),
    "belt": Noun(L.BELT, "belt"),
    "tie|necktie": Noun(L.TIE, "tie"),
    "necklace": Noun(L.NECKLACE, "necklace"),
    "gloves": Noun(L.GLOVES, "gloves"),
    "bag|handbag|purse|tote|clutch|wallet": Noun(L.BAG, "bag"),
    "hair|haired|haircut": Noun(L.HAIR, "hair"),
    "bob": Noun(L.HAIR, "hair", {"hem": 0.57}),
    "afro": Noun(L.HAIR, "hair", {"hem": 0.655, "flare": 1.8}, "curly"),
    "skin|skinned|complexion|skin tone": Noun(L.SKIN, "skin"),
})  # fmt: skip

_UPPER, _SKIRTS = (L.TOP, L.OUTER, L.DRESS, L.ROMPERS), (L.DRESS, L.SKIRT)
_WORN = (*_UPPER, L.SKIRT, L.PANTS)
CUTS: dict[str, dict[tuple[Label, ...], Changes]] = _spelt({
    "long|maxi|full-length|floor-length|ankle-length": {
        (*_SKIRTS, L.PANTS): {"hem": -0.765}, (L.OUTER,): {"hem": -0.5, "flare": 0.6}, (L.TOP,): {"hem": -0.15},
        (L.HAIR,): {"hem": 0.36}, (L.FOOTWEAR, L.SOCKS): {"hem": -0.45},
    },
    "short|mini": {
        (*_SKIRTS, L.PANTS): {"hem": -0.21}, (L.OUTER, L.TOP): {"hem": 0.09}, (L.HAIR,): {"hem": 0.7},
        (L.FOOTWEAR, L.SOCKS): {"hem": -0.7},
    },
    "midi|calf-length": {(*_SKIRTS, L.OUTER, L.PANTS): {"hem": -0.55}},
    "knee-length|knee-high|tall|bermuda": {
        (*_SKIRTS, L.OUTER, L.PANTS): {"hem": -0.37}, (L.FOOTWEAR, L.SOCKS): {"hem": -0.43},
    },
    "ankle": {(L.FOOTWEAR, L.SOCKS, L.PANTS): {"hem": -0.7}},
    "shoulder-length": {(L.HAIR,): {"hem": 0.5}},
    "cropped|crop": {(L.TOP, L.OUTER): {"hem": 0.19}, (L.PANTS, L.LEGGINGS): {"hem": -0.6}},
    "tucked|tucked-in": {(L.TOP,): {"hem": 0.12, "ease": 0.3}},
    "sleeveless|no sleeves|without sleeves": {_UPPER: {"sleeve": 0}},
    "short-sleeved|short-sleeve|short sleeves|cap sleeve|cap sleeves": {_UPPER: {"sleeve": 0.3}},
    "three-quarter sleeves|elbow-length sleeves|rolled sleeves": {_UPPER: {"sleeve": 0.65}},
    "long-sleeved|long-sleeve|long sleeves": {_UPPER: {"sleeve": 0.92}},
    "v-neck|v-necked": {_UPPER: {"neck": 0.1, "pointed": True}},
    "crew-neck|round-neck": {_UPPER: {"neck": 0, "pointed": False}},
    "scoop-neck": {_UPPER: {"neck": 0.08, "pointed": False}},
    "high-neck|high-necked": {_UPPER: {"neck": -0.05}},
    "tight|skinny|fitted|slim|slim-fit|pencil|bodycon": {_WORN: {"ease": 0, "flare": -0.1}},
    "loose|oversized|baggy": {_WORN: {"ease": 1.6, "flare": 0.8}},
    "flared|boot cut|bootcut|wide|wide-leg|a-line|flowing|full": {(*_SKIRTS, L.PANTS, L.OUTER): {"flare": 1.5}},
    "high-waisted": {(L.SKIRT, L.PANTS, L.LEGGINGS): {"waist": 0.21}},
    "open|unbuttoned": {(L.OUTER,): {"gap": 0.075, "pointed": False}},
    "closed|buttoned|zipped": {(L.OUTER,): {"gap": 0}},
})  # fmt: skip
FABRICS = _spelt({
    "plain|solid|cotton": "plain", "striped|stripes|stripe|stripy": "striped",
    "pinstriped|pinstripe|pinstripes": "pinstriped", "checked|checkered|check|checks|plaid|tartan|gingham": "checked",
    "dotted|dots|polka dot|polka dots|spotted": "dotted",
    "floral|flowers|flowery|flowered|flower": "floral", "leopard|animal": "leopard", "camouflage|camo": "camouflage",
    "denim|jean": "denim", "knitted|knit|wool|woollen|woolen|ribbed": "knitted", "lace|lacy": "lace",
    "leather|shiny|silk|satin": "leather", "fur|furry": "fur",
    "straight": "straight", "wavy": "wavy", "curly": "curly",
})  # fmt: skip
PRINTS = ("striped", "pinstriped", "checked", "dotted", "floral", "leopard", "camouflage")
COLOURS = _spelt(NAMED)
HAIR_FABRICS = ("straight", "wavy", "curly")
SHADES = _spelt({"dark|deep|darker": -1, "light|pale|pastel|lighter": 1, "bright|vivid": 0})
HAIR_COLOURS = _spelt({
    "black|dark": "#211b1b", "brown|brunette|chestnut": "#4d3425", "blonde|blond|fair|light|golden": "#bd9c6c",
    "red|ginger|auburn|redhead": "#86411f", "grey|gray|silver": "#9c9996", "white|platinum": "#d8d2c6",
})  # fmt: skip
SKIN_TONES = _spelt({
    "pale|fair|light|white": "#cfa087", "olive|medium": "#bf9271", "tan|tanned": "#bb8866", "brown": "#936046",
    "dark|black|deep": "#63402f",
})  # fmt: skip
PEOPLE = _spelt({
    "woman|women|lady|female|she|businesswoman": "woman", "man|men|gentleman|male|guy|he|businessman": "man",
    "person|model|someone|adult": "",
})  # fmt: skip
BUILDS: dict[str, dict[str, float]] = _spelt({
    "slim|thin|slender|skinny": {"weight": -0.5}, "plus-size|heavy|large|stout": {"weight": 1.3},
    "curvy": {"weight": 0.5, "hips": 0.7}, "muscular|athletic": {"muscle": 0.8, "shoulders": 0.5},
    "tall": {"thigh_length": 0.5, "shin_length": 0.5, "head": -0.3},
    "short|petite": {"thigh_length": -0.5, "shin_length": -0.5},
})  # fmt: skip
POSES = _spelt({
    "standing": "stand", "walking": "walk", "waving": "wave", "arms crossed|crossed arms|arms folded": "arms-crossed",
    "legs crossed|crossed legs": "legs-crossed",
    "hands on hips|hands on her hips|hands on his hips": "hands-on-hips",
    "hand on hip|hand on her hip|hand on his hip": "hand-on-hip",
    "from behind|back view": "back", "in profile|side view": "side", "arms up|arms raised": "arms-up",
})  # fmt: skip
LACKING = _spelt({"bald": L.HAIR, "barefoot|bare feet": L.FOOTWEAR})
BEARDS = ("beard", "bearded")
SMILES = ("smile", "smiles", "smiling", "laughing", "happy")
NEGATIONS = ("no", "not", "without")
AFTERWORDS = ("with", "in", "is", "are")
"""What follows one of these may describe the garment before it."""
BREAKS = (
    "and", "or", "nor", ",", ".", ";", "a", "an", "the", "her", "his", "wearing", "wears", "carrying", "holding",
    "over", "under", "on", "at", "against", "to", "into",
)  # fmt: skip
FILLERS = _spelt({
    "of|pair|photo|picture|print|pattern|coloured|colored|colour|color|dressed|who|has|their|make|it|change|from": None,
    "full body|full length photo|full length shot": None,
}).keys()  # fmt: skip
HAIRED = ("blonde", "blond", "brunette", "redhead")
"""By themselves, these are people."""
UNGUESSED = _spelt({
    "hand|hands|hips|arms|legs|feet|eyes|head|park|swimsuit|bikini|earrings|bracelet|tie-dye|buttons|sleeves": None
}).keys()  # fmt: skip
"""Like a known word to the text encoder, but not in meaning."""
UNDRESSED = frozenset(["naked", "nude", "nudity", "topless", "bottomless", "shirtless", "undressed", "unclothed"])
MINORS = _spelt({"child|children|kid|kids|boy|boys|girl|girls|toddler|minor|schoolgirl|schoolboy": None})
MINORS |= _spelt({"teen|teens|teenage|teenager": None})
HARMLESS = {
    r"\bnude(?= (high )?(heels|pumps|shoes|sandals|flats|boots|bag|belt|tights|stockings)\b)": "beige",
    r"\bboy(?= shorts\b)|\bkid(?= gloves\b)": "",
}
"""Phrases that hold a refused word, and what to read in its place."""
