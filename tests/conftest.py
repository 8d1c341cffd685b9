import os
from pathlib import Path

import pytest

from manikin import EXAMPLE, Manikin
from manikin.apps.cli import main


@pytest.fixture(scope="session")
def manikin():
    return Manikin.from_pretrained(device="cpu")


@pytest.fixture(scope="session")
def person(manikin):
    """The example person, from all three photos."""
    return manikin.capture(EXAMPLE)


@pytest.fixture(scope="session")
def frontal(manikin):
    """The example person, from the front alone."""
    return manikin.capture(EXAMPLE[0])


@pytest.fixture(scope="session")
def data():
    if "MANIKIN_DATA" not in os.environ:
        pytest.skip("set MANIKIN_DATA to the data folder")
    return Path(os.environ["MANIKIN_DATA"])


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a command in an empty folder; gives its exit status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def tiny_clip(tmp_path_factory):
    """A folder with a random CLIP, whose tokens are letters."""
    from transformers import CLIPConfig, CLIPModel, CLIPTokenizer

    folder, letters = tmp_path_factory.mktemp("clip"), [*"abcdefghijklmnopqrstuvwxyz,-"]
    tokens = [*letters, *(f"{letter}</w>" for letter in letters), "<|startoftext|>", "<|endoftext|>"]
    CLIPTokenizer({token: n for n, token in enumerate(tokens)}, [], model_max_length=77).save_pretrained(folder)
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = {"vocab_size": len(tokens), "bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1}
    CLIPModel(CLIPConfig(text_config=small | text, vision_config=small | {"image_size": 64})).save_pretrained(folder)
    return folder
