"""Run the manual's examples, on the bundled photos."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from manikin import DONORS, EXAMPLE

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["README.md", "docs/repose.md", "docs/mix.md"])
def test_examples_run(cli, page):
    for photo in (*EXAMPLE, *DONORS.values()):
        shutil.copy(photo, ".")
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    for language, code in blocks:
        if language == "python":
            exec(code, {})
        for command in re.findall(r"^manikin (.*)", code, re.MULTILINE):
            assert cli(*shlex.split(command))[0] == 0
    assert len(list(Path().glob("*.png"))) >= 4
