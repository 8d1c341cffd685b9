import pytest
import torch

from manikin import InputError
from manikin.core.parsing import Label
from manikin.humanmoe.config import MINILM
from manikin.humanmoe.text import minilm
from manikin.imaging.colours import BASIC, basic_name, from_hex
from manikin.jobs.prompts import read_prompt


def colours(prompt):
    return {label.name: [basic_name(c) for c in look.colours] for label, look in read_prompt(prompt).looks.items()}


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("a woman in a long red dress and black boots", {"DRESS": ["red"], "FOOTWEAR": ["black"]}),
        ("Green T-Shirt, purple trousers.", {"TOP": ["green"], "PANTS": ["purple"]}),
        ("a red and white striped shirt and jeans", {"TOP": ["red", "white"], "PANTS": []}),
        ("a blue dress with white dots and yellow shoes", {"DRESS": ["blue", "white"], "FOOTWEAR": ["yellow"]}),
        ("a skirt in pink, a dark blue coat", {"SKIRT": ["pink"], "OUTER": ["navy"]}),
        ("the shirt is orange and the shorts are grey", {"TOP": ["orange"], "PANTS": ["grey"]}),
        ("a man with black hair in a #c01d28 turtleneck sweater", {"HAIR": ["black"], "TOP": ["red"]}),
        ("a white shirt with a black tie", {"TOP": ["white"], "TIE": ["black"]}),
        ("an emerald green coat and charcoal grey trousers", {"OUTER": ["green"], "PANTS": ["grey"]}),
        ("change the white shirt to red", {"TOP": ["red"]}),
        ("women's red white striped top, nude heels", {"TOP": ["red", "white"], "FOOTWEAR": ["beige"]}),
        ("a redhead in a green dress, hands on her hips, full body", {"HAIR": ["brown"], "DRESS": ["green"]}),
        ("a man not wearing a hat or glasses, no beard red shirt", {"TOP": ["red"]}),
    ],
)
def test_colours_bind_to_their_garment(prompt, expected):
    assert colours(prompt) == expected
    assert not list(read_prompt(prompt).notes())


@pytest.mark.parametrize(
    ("prompt", "expected", "unused"),
    [
        ("a red wedding dress on a white background", {"DRESS": ["red"]}, {"wedding", "white", "background"}),
        ("blue eyes, black hair, in a green park", {"HAIR": ["black"]}, {"blue", "eyes", "green", "park"}),
        ("a white oxford shirt and black dress shoes", {"TOP": ["white"], "FOOTWEAR": ["black"]}, {"oxford", "dress"}),
        ("a white t-shirt under a red sweater", {"TOP": ["red"]}, {"white", "t-shirt"}),
        ("a deep v-neck red dress", {"DRESS": ["red"]}, {"deep"}),
        ("a woman with black hair in red", {"HAIR": ["black"]}, set()),
    ],
)
def test_a_colour_never_strays_to_another_noun(prompt, expected, unused):
    assert colours(prompt) == expected and set(read_prompt(prompt).unused) == unused


def test_lengths_follow_the_words():
    looks = read_prompt("a short dress with long sleeves and long hair").looks
    assert looks[Label.DRESS].cut["sleeve"] > 0.9 and looks[Label.DRESS].cut["hem"] > -0.3
    assert looks[Label.HAIR].cut["hem"] < 0.4


def test_words_without_effect_are_reported():
    wish = read_prompt("a famous astronaut in a curly red shirt on Mars <b>")
    assert set(wish.unused) == {"famous", "astronaut", "curly", "mars", "b"}


def test_free_wording_finds_a_known_word():
    wish = read_prompt("reddish sweaters")
    assert wish.guessed == {"reddish": "red", "sweaters": "sweater"}


def test_what_is_denied_is_left_out():
    wish = read_prompt("a bald man without a hat, no beard")
    assert wish.lacking == {Label.HAIR, Label.HEADWEAR} and not wish.bearded and not wish.looks


@pytest.mark.parametrize("prompt", ["a naked man", "Topless", "a girl in a dress", "x" * 3000])
def test_refusals(prompt):
    with pytest.raises(InputError):
        read_prompt(prompt)


def test_each_basic_colour_has_its_own_name():
    assert [basic_name(from_hex(code)) for code in BASIC.values()] == list(BASIC)


def test_the_text_encoder_is_minilm():
    from transformers import AutoModel, AutoTokenizer

    texts = ["jeans", "a striped woollen sweater"]
    tokens = AutoTokenizer.from_pretrained(MINILM)(texts, padding=True, return_tensors="pt")
    hidden = AutoModel.from_pretrained(MINILM)(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
    torch.testing.assert_close(minilm().embed(texts), torch.nn.functional.normalize(hidden.sum(1)), atol=1e-5, rtol=0)
