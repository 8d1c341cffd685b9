"""Run the manual's examples, on the bundled photos."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from manikin import DONORS, EXAMPLE
from manikin.apps.batch.lines import from_file

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["README.md", "docs/repose.md", "docs/mix.md", "docs/generate.md", "docs/edit.md"])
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


def test_the_job_file_example_is_valid(cli):
    (jobs,) = re.findall(r"```jsonl\n(.*?)```", (ROOT / "docs/batch.md").read_text("utf-8"), re.DOTALL)
    Path("jobs.jsonl").write_text(jobs)
    assert [len(line.orders) for line in from_file(Path("jobs.jsonl"))] == [2, 1, 1, 1, 1]


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), (page, link)
